package target

import "slices"

// An Opcode is what an instruction does.
type Opcode struct {
	Kind OpKind
	// Eval computes the defs from the uses. It is nil for the kinds that the oracle handles itself.
	Eval func(*Exec)
	// Operands is the least number of operands that Eval needs.
	Operands int
	// Compares says that the result turns on special values, which random inputs seldom hit.
	Compares bool
	// Reads and Writes name the data registers that Eval reaches through implicit operands.
	Reads, Writes []string
}

// Touches reports whether in really reads or writes its implicit operand o, which else only
// declares that a register is live.
func (t *Target) Touches(in *Instr, o *Operand) bool {
	switch {
	case !o.IsDef():
		return o.Role == Status || slices.Contains(in.Op.Reads, o.Text)
	case o.Role != Status:
		return slices.Contains(in.Op.Writes, o.Text)
	}
	// A Status register may be built in parts, as in "$vcc_lo = S_MOV_B32 0, implicit-def $vcc".
	d := t.Describe(in.Opcode)
	return d == nil || in.Op.Kind > Copy || slices.ContainsFunc(d.Defs, func(r *PhysReg) bool { return Overlap(r.Spans, o.Loc.Spans) })
}

// An OpKind says how an opcode differs from one that computes values.
type OpKind uint8

// The kinds of opcode.
const (
	Real    OpKind = iota // computes its defs, and zeroes the Rest of each
	Move                  // a Real that copies its source, undefined lanes and all
	Pseudo                // computes its defs, and leaves the Rest of each undefined
	Copy                  // COPY and its like
	Kill                  // changes no value
	Ignored               // carries no values: a label, a debug value, the head of a bundle
	Phi
	Asm    // inline asm
	Nop    // does nothing, but its implicit operands are observed and defined
	Call   // its implicit operands are observed and defined, and its mask clobbers
	Branch // goes to its block operand if Eval sets Taken
	Return // its register operands are observed
)

// opcodeTable is a table under construction.
type opcodeTable map[string]*Opcode

// add gives each of the names the same meaning.
func (t opcodeTable) add(op Opcode, names ...string) {
	for _, name := range names {
		t[name] = &op
	}
}

// Opcodes returns the names of the opcodes that the tables give a meaning to.
func (t *Target) Opcodes() []string {
	var names []string
	for _, table := range []map[string]*Opcode{t.opcodes, standardOpcodes, genericOpcodes} {
		for name := range table {
			names = append(names, name)
		}
	}
	return names
}

func (t *Target) opcode(name string) *Opcode {
	if op := standardOpcodes[name]; op != nil {
		return op
	}
	if op := t.opcodes[name]; op != nil {
		return op
	}
	return genericOpcodes[name]
}
