package gen

import "mirfuzz/mir"

// debugMetadata is what debugStep refers to. The functions themselves have no subprogram, as after
// code with debug information is inlined into code without. Without "!used", llc prints the nodes
// as addresses, which it cannot read back.
const debugMetadata = `  !llvm.dbg.cu = !{!0}
  !llvm.module.flags = !{!2}
  !used = !{!4, !5}
  !0 = distinct !DICompileUnit(language: DW_LANG_C, file: !1, emissionKind: FullDebug)
  !1 = !DIFile(filename: "f.c", directory: "")
  !2 = !{i32 2, !"Debug Info Version", i32 3}
  !3 = distinct !DISubprogram(name: "f", isDefinition: true, unit: !0)
  !4 = !DILocalVariable(name: "v", scope: !3)
  !5 = !DILocation(line: 1, scope: !3)
`

// debugStep says that a variable is in some register that has a value.
func (b *builder) debugStep() {
	if len(b.unread) == 0 {
		return
	}
	r := pick(b.ch, b.unread)
	if !b.accepts(r, value, false) || r.sub != "" && !b.use(subregs, 100) {
		return
	}
	b.debugValue(b.operand(r))
}

func (b *builder) debugValue(o mir.Operand) {
	o.Flags, o.Class = mir.DebugUse, "" // llc 7 needs the flag, and later ones take it
	b.emit("DBG_VALUE", 0, o, mir.Operand{Kind: mir.NoReg, Flags: mir.DebugUse, Text: "$noreg"},
		mir.Operand{Kind: mir.Meta, Text: "!4"}, mir.Operand{Kind: mir.Meta, Text: "!DIExpression()"},
		mir.Operand{Kind: mir.Attr, Text: "debug-location !5"})
}
