package mir

import (
	"regexp"
	"slices"
	"strings"
)

const irName = `("[^"]*"|[-\w$.]+)`

var (
	memValue     = regexp.MustCompile(` (from|into|on) (%ir\.` + irName + `|@` + irName + "|`[^`]*`)( [-+] \\d+)?")
	memMetadata  = regexp.MustCompile(`, ![\w.]+ (!\d+|<0x\w+>)`)
	memBaseAlign = regexp.MustCompile(`, basealign \d+`)
	stackName    = regexp.MustCompile(`(%stack\.\d+)\.` + irName)
	irBlockAttr  = regexp.MustCompile(`(^|, *)(ir-block-address-taken )?%ir-block\.` + irName)
	irReference  = regexp.MustCompile(`%ir(-block)?\.|!\d|(^|[^(])@|blockaddress\(`)
)

// DetachIR removes what ties f to the body of its IR function and means nothing without it: the
// names of blocks and stack objects, and the values and metadata of memory operands.
//
//	bb.0.entry:                                   bb.0:
//	  ... :: (load (s32) from %ir.p, !tbaa !3)  =>  ... :: (load (s32))
func (f *Func) DetachIR() {
	for _, b := range f.Blocks {
		if b.Name = ""; b.Attrs != "" {
			b.Attrs = strings.TrimLeft(irBlockAttr.ReplaceAllString(b.Attrs, ""), ", ")
		}
		for _, in := range b.Instrs {
			if strings.ContainsAny(in.Mem, "%@!`") {
				mem := memValue.ReplaceAllString(in.Mem, "")
				if mem != in.Mem {
					mem = memBaseAlign.ReplaceAllString(mem, "")
				}
				in.Mem = stackName.ReplaceAllString(memMetadata.ReplaceAllString(mem, ""), "$1")
			}
			for i := range in.Ops {
				if o := &in.Ops[i]; o.Kind == Stack {
					o.Text = stackName.ReplaceAllString(o.Text, "$1")
				}
			}
		}
	}
	f.Prune("stack", func(_, key, _ string) bool { return key == "name" })
	if field := f.Field("frameInfo"); field != nil {
		field.Text = stackName.ReplaceAllString(field.Text, "$1")
	}
}

// DropDebugInfo removes the debug instructions, locations and variables of f, and the source
// locations of its inline asm.
func (f *Func) DropDebugInfo() {
	for _, b := range f.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, (*Instr).IsDebug)
		for _, in := range b.Instrs {
			in.Ops = slices.DeleteFunc(in.Ops, func(o Operand) bool {
				return o.Kind == Attr && strings.HasPrefix(o.Text, "debug-") || o.Kind == Meta && in.IsAsm()
			})
		}
	}
	for _, key := range []string{"stack", "fixedStack"} {
		f.Prune(key, func(_, key, _ string) bool {
			return strings.HasPrefix(key, "debug-info-") || strings.HasPrefix(key, "di-")
		})
	}
	for _, key := range []string{"debugInstrRef", "debugValueSubstitutions", "entry_values", "callSites"} {
		f.Delete(key)
	}
}

// NeedsIR reports whether an instruction of f names a global, a value or metadata of the IR section.
func (f *Func) NeedsIR() bool {
	for in := range f.Instrs {
		if in.Mem != "" && irReference.MatchString(in.Mem) {
			return true
		}
		for i := range in.Ops {
			if o := &in.Ops[i]; !o.IsReg() && o.Kind != Symbol && o.Text != "" && irReference.MatchString(o.Text) {
				return true
			}
		}
	}
	return false
}
