package target

import (
	"fmt"
	"maps"
	"strings"

	"mirfuzz/mir"
)

// A Shape is one or a few instructions with holes, which the generator fills.
//
// Its text is MIR, an instruction a line, in which each virtual register has a name and, the first
// time, a class (by its Key) or a type. One that is first read is any value at hand. One that is
// first written is a new value; if the same instruction also reads it, the two are tied. A name
// that starts with "%t" is a temporary: no other instruction uses it. "%p" is a pointer, and is
// often the one that was last used. It and "%i", an index, have a value in every lane.
// Other holes are:
//
//	range(0, 31)      an immediate in that range
//	any(32)           an immediate of that many bits, often a special one
//	const(32)         the same with its type: "i32 7"
//	oneof(a | b)      one of these operands
//	%bb.0             the block that a branch goes to
//	$scc = OPAQUE     an instruction that gives its def a value which no pass can know
type Shape struct {
	// Feature is the generator's feature that the shape belongs to.
	Feature string
	Text    string
	// Forms are the forms that it may appear in. 0 is all but Generic.
	Forms Form
	// Needs lists what the CPU must have, or with "!" must lack.
	Needs string
	// Old marks a spelling that LLVM 19 does not read.
	Old bool
}

// Flow holds a target's terminators, as the text of shapes.
type Flow struct {
	Jump, Return string
	// Branches are conditional. The first one's condition, at least, is OPAQUE.
	Branches []string
}

// ParseShape returns the instructions of a shape's text.
func ParseShape(text string) []*mir.Instr {
	var instrs []*mir.Instr
	for line := range strings.Lines(strings.TrimSpace(text)) {
		in, err := mir.ParseInstr(line)
		if err != nil {
			panic(fmt.Sprintf("target: bad shape %q: %v", text, err))
		}
		instrs = append(instrs, in)
	}
	return instrs
}

// Shapes returns a row for each text.
func Shapes(row Shape, texts ...string) []Shape {
	rows := make([]Shape, len(texts))
	for i, text := range texts {
		row.Text = text
		rows[i] = row
	}
	return rows
}

// Each returns the text once for each word, which takes the place of "#".
func Each(text, words string) []string {
	var texts []string
	for word := range strings.FieldsSeq(words) {
		texts = append(texts, strings.ReplaceAll(text, "#", word))
	}
	return texts
}

// Fits reports whether the shape may appear in a form on a CPU.
func (s Shape) Fits(form Form, cpu CPU) bool {
	if s.Forms == 0 {
		s.Forms = Selected
	}
	return s.Forms&form != 0 && cpu.Can(s.Needs)
}

// A Dialect says which classes and shapes an llc accepts. Its keys are the names of classes and the
// texts of shapes. What it does not list is taken to be as in LLVM 19.
type Dialect map[string]bool

// HasClass reports whether the llc has the class with this name.
func (d Dialect) HasClass(name string) bool {
	has, probed := d[name]
	return has || !probed
}

// HasShape reports whether the llc reads the shape.
func (d Dialect) HasShape(s Shape) bool {
	has, probed := d[s.Text]
	return has || !probed && !s.Old
}

// Union returns the dialect that lacks whatever d or other lacks.
func (d Dialect) Union(other Dialect) Dialect {
	both := Dialect{}
	maps.Copy(both, d)
	for key, has := range other {
		had, probed := d[key]
		both[key] = has && (had || !probed)
	}
	return both
}

// OneOf returns the hole that is filled with one of the options.
func OneOf[T any](options ...T) string {
	texts := make([]string, len(options))
	for i, o := range options {
		texts[i] = fmt.Sprint(o)
	}
	return "oneof(" + strings.Join(texts, " | ") + ")"
}

// Pairs yields its arguments two at a time, for a table whose order matters.
func Pairs(pairs ...string) func(yield func(a, b string) bool) {
	return func(yield func(a, b string) bool) {
		for i := 0; i < len(pairs) && yield(pairs[i], pairs[i+1]); i += 2 {
		}
	}
}
