package target

import (
	"fmt"
	"strings"

	"mirfuzz/mir"
)

// A Form says what a function may contain. Forms are bits, so a Form can also be a set of them.
type Form uint8

// The forms, in the order in which a function passes through them.
const (
	Generic  Form = 1 << iota // GlobalISel's typed registers and G_ opcodes
	SSA                       // virtual registers with one whole def each
	Virtual                   // virtual registers, no PHI
	Physical                  // no virtual registers
	// IR is LLVM IR, which comes before them all. It is not one of AnyForm, the forms of MIR.
	IR

	Selected = SSA | Virtual | Physical
	AnyForm  = Generic | Selected
)

var formNames = [...]string{"generic", "ssa", "virtual", "physical", "ir"}

func (f Form) String() string {
	var names []string
	for i, name := range formNames {
		if f&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

// ParseForm returns the form with this name.
func ParseForm(name string) (Form, error) {
	for i, n := range formNames {
		if n == name {
			return 1 << i, nil
		}
	}
	return 0, fmt.Errorf("no form %q; the forms are %s", name, AnyForm|IR)
}

// FormOf returns the form of f.
func FormOf(f *mir.Func) Form {
	form := Physical
	defined := map[string]bool{}
	for in := range f.Instrs {
		if strings.HasPrefix(in.Opcode, "G_") {
			return Generic
		}
		for i := range in.Ops {
			o := &in.Ops[i]
			switch {
			case o.Kind != mir.Virt:
				continue
			case o.Type != "":
				return Generic
			case o.IsDef() && (o.Sub != "" || defined[o.Text]):
				form = Virtual
			case form == Physical:
				form = SSA
			}
			if o.IsDef() {
				defined[o.Text] = true
			}
		}
	}
	if form == SSA && f.Get("isSSA") == "false" {
		return Virtual
	}
	return form
}
