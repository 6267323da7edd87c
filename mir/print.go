package mir

import (
	"slices"
	"strconv"
	"strings"
)

// Bytes returns the file's text.
func (file *File) Bytes() []byte {
	buf := make([]byte, 0, len(file.Head)+len(file.IR)+80*file.NumInstrs()+256*len(file.Funcs))
	buf = appendLines(append(buf, file.Head...), file.IR)
	for i, f := range file.Funcs {
		buf = f.append(buf, i == 0)
	}
	return appendLines(buf, file.Tail)
}

func (file *File) String() string { return string(file.Bytes()) }

// String returns the function's document.
func (f *Func) String() string { return string(f.append(nil, false)) }

// String returns the instruction in llc's spelling, without indentation or comments.
func (in *Instr) String() string { return string(in.append(nil)) }

// String returns the operand as it is written right of an opcode.
func (o Operand) String() string { return string(o.append(nil, false)) }

// appendLines appends text so that it starts a line.
func appendLines(buf []byte, text string) []byte {
	if text == "" {
		return buf
	}
	return append(endLine(buf), text...)
}

func endLine(buf []byte) []byte {
	if len(buf) > 0 && buf[len(buf)-1] != '\n' {
		return append(buf, '\n')
	}
	return buf
}

var newFuncSource = &funcSource{lead: "---\n", bodyKey: "body: |\n", indent: "  ", end: "...\n"}

// append prints f. Only a file's first function may do without a "---" line.
func (f *Func) append(buf []byte, first bool) []byte {
	src := f.source()
	buf = appendLines(buf, src.lead)
	if !first && !strings.HasPrefix(src.lead, "---") && !strings.Contains(src.lead, "\n---") && !endsDocument(buf, src.lead) {
		buf = appendLines(buf, "---\n")
	}
	bodyAt := max(0, len(f.Fields)-src.afterBody)
	for _, field := range f.Fields[:bodyAt] {
		buf = appendLines(buf, field.Text)
	}
	indent := src.indent
	if indent == "" && len(f.Blocks) > 0 {
		buf, indent = appendLines(buf, src.keyIndent+"body: |\n"), src.keyIndent+"  "
	} else {
		buf = appendLines(buf, src.bodyKey)
	}
	for i, b := range f.Blocks {
		// The first line sets the YAML block's indentation, so another block's may not take its place.
		moved := i == 0 && b.Lead+b.src != src.first
		buf = b.append(buf, indent, i == 0, moved)
	}
	buf = appendLines(buf, src.bodyTail)
	for _, field := range f.Fields[bodyAt:] {
		buf = appendLines(buf, field.Text)
	}
	return appendLines(buf, src.end)
}

// endsDocument reports whether buf ends with a "..." line and then lead.
func endsDocument(buf []byte, lead string) bool {
	before := strings.TrimRight(string(buf[max(0, len(buf)-len(lead)-16):len(buf)-len(lead)]), " \r\n")
	return strings.HasSuffix(before, "\n...")
}

func (f *Func) source() *funcSource {
	if f.src == nil {
		return newFuncSource
	}
	return f.src
}

func (b *Block) append(buf []byte, indent string, first, moved bool) []byte {
	if !moved {
		buf = appendLines(buf, b.Lead)
	}
	if !moved && b.headerUnchanged() {
		buf = appendSource(buf, b.src, indent)
	} else {
		if buf = endLine(buf); b.src == "" && !first {
			buf = append(buf, '\n')
		}
		buf = b.appendHeader(buf, indent)
	}
	inBundle := false
	for i, in := range b.Instrs {
		var braces brace
		more := i+1 < len(b.Instrs) && b.Instrs[i+1].Bundled
		switch {
		case more && !inBundle:
			braces = opens
		case !more && inBundle:
			braces = closes
		case !more && in.brace == opens|closes:
			braces = in.brace
		}
		buf = in.appendLine(appendLines(buf, in.Lead), indent, inBundle, braces)
		inBundle = more
	}
	return buf
}

// appendSource appends a node's source, which did not start its line if it followed a brace or label.
func appendSource(buf []byte, src, indent string) []byte {
	if buf[len(buf)-1] == '\n' && !strings.HasPrefix(src, indent) {
		buf = append(buf, indent...)
	}
	return append(buf, src...)
}

func (b *Block) headerUnchanged() bool {
	if b.src == "" {
		return false
	}
	var was Block
	p := parser{text: b.src, end: len(b.src)}
	p.skipSpace()
	return p.blockHeader(&was) == nil && was.ID == b.ID && was.Name == b.Name && was.Attrs == b.Attrs &&
		was.ListsSuccs == b.ListsSuccs && slices.Equal(was.Succs, b.Succs) && slices.Equal(was.LiveIns, b.LiveIns)
}

func (b *Block) appendHeader(buf []byte, indent string) []byte {
	buf = strconv.AppendInt(append(append(buf, indent...), "bb."...), int64(b.ID), 10)
	if b.Name != "" {
		buf = append(append(buf, '.'), b.Name...)
	}
	if b.Attrs != "" {
		buf = append(append(append(buf, " ("...), b.Attrs...), ')')
	}
	buf = append(buf, ":\n"...)
	if b.ListsSuccs || len(b.Succs) > 0 {
		buf = append(append(buf, indent...), "  successors:"...)
		for i, s := range b.Succs {
			buf = strconv.AppendInt(append(appendSeparator(buf, i), "%bb."...), int64(s.ID), 10)
			if s.Prob != "" {
				buf = append(append(append(buf, '('), s.Prob...), ')')
			}
		}
		buf = append(buf, '\n')
	}
	if len(b.LiveIns) > 0 {
		buf = append(append(buf, indent...), "  liveins:"...)
		for i, l := range b.LiveIns {
			if buf = append(appendSeparator(buf, i), l.Reg...); l.Mask != "" {
				buf = append(append(buf, ':'), l.Mask...)
			}
		}
		buf = append(buf, '\n')
	}
	return buf
}

// appendSeparator appends what comes before item i of a list.
func appendSeparator(buf []byte, i int) []byte {
	if i > 0 {
		buf = append(buf, ',')
	}
	return append(buf, ' ')
}

// appendLine prints an instruction's line: its source if that still says the same, else a new one.
func (in *Instr) appendLine(buf []byte, indent string, inBundle bool, braces brace) []byte {
	before := len(buf)
	buf = append(append(endLine(buf), indent...), "  "...)
	if inBundle {
		buf = append(buf, "  "...)
	}
	start := len(buf)
	buf = in.append(buf)
	if in.src != "" && in.brace == braces && sameInstr(in.src, buf[start:]) {
		return appendSource(buf[:before], in.src, indent)
	}
	if braces&opens != 0 {
		buf = append(buf, " {"...)
	}
	if braces&closes != 0 {
		buf = append(append(append(buf, '\n'), indent...), "  }"...)
	}
	return append(buf, '\n')
}

// sameInstr reports whether src is a spelling of the instruction that prints as text.
func sameInstr(src string, text []byte) bool {
	if strings.TrimSpace(src) == string(text) {
		return true
	}
	was, err := ParseInstr(src)
	return err == nil && was.String() == string(text)
}

func (in *Instr) append(buf []byte) []byte {
	for i := range in.Ops[:in.NumDefs] {
		if i > 0 {
			buf = append(buf, ", "...)
		}
		buf = in.Ops[i].append(buf, true)
	}
	if in.NumDefs > 0 {
		buf = append(buf, " = "...)
	}
	if in.Flags != "" {
		buf = append(append(buf, in.Flags...), ' ')
	}
	buf = append(buf, in.Opcode...)
	for i := range in.Ops[in.NumDefs:] {
		buf = in.Ops[in.NumDefs+i].append(appendSeparator(buf, i), false)
	}
	if in.Mem != "" {
		buf = append(append(buf, " :: "...), in.Mem...)
	}
	return buf
}

// flagWords are the register flags after "def" and "implicit", in the order that llc prints them.
var flagWords = [...]struct {
	flag Flags
	word string
}{
	{Internal, "internal "}, {Dead, "dead "}, {Killed, "killed "}, {Undef, "undef "},
	{EarlyClobber, "early-clobber "}, {Renamable, "renamable "}, {DebugUse, "debug-use "},
}

func (o *Operand) append(buf []byte, left bool) []byte {
	switch o.Kind {
	case Imm:
		buf = strconv.AppendInt(buf, o.Imm, 10)
	case BlockRef:
		buf = strconv.AppendInt(append(buf, "%bb."...), o.Imm, 10)
	case Virt, Phys, NoReg:
		buf = o.appendRegister(buf, left)
	default:
		buf = append(buf, o.Text...)
	}
	if o.Comment != "" {
		buf = append(append(append(buf, " /* "...), o.Comment...), " */"...)
	}
	return buf
}

func (o *Operand) appendRegister(buf []byte, left bool) []byte {
	switch {
	case o.Has(Implicit) && o.Has(Def):
		buf = append(buf, "implicit-def "...)
	case o.Has(Implicit):
		buf = append(buf, "implicit "...)
	case o.Has(Def) && !left:
		buf = append(buf, "def "...)
	}
	if o.Has(^(Def | Implicit)) {
		for _, w := range flagWords {
			if o.Has(w.flag) {
				buf = append(buf, w.word...)
			}
		}
	}
	buf = append(buf, o.Text...)
	if o.Sub != "" {
		buf = append(append(buf, '.'), o.Sub...)
	}
	if o.Class != "" {
		buf = append(append(buf, ':'), o.Class...)
	}
	if o.Tied > 0 {
		buf = append(strconv.AppendInt(append(buf, "(tied-def "...), int64(o.Tied-1), 10), ')')
	}
	if o.Type != "" {
		buf = append(append(append(buf, '('), o.Type...), ')')
	}
	return buf
}
