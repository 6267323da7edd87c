package target

import (
	"mirfuzz/mir"
	"mirfuzz/target/word"
)

// standardOpcodes are those that every target has.
var standardOpcodes = func() *ISA {
	t := new(ISA)
	t.Define(Opcode{Kind: Copy, Eval: copyRegister, Operands: 2}, "COPY")
	t.Define(Opcode{Kind: Pseudo, Eval: func(*Exec) {}}, "IMPLICIT_DEF", "INIT_UNDEF", "G_IMPLICIT_DEF")
	t.Define(Opcode{Kind: Pseudo, Eval: regSequence, Operands: 3}, "REG_SEQUENCE")
	t.Define(Opcode{Kind: Pseudo, Eval: insertSubreg, Operands: 4}, "INSERT_SUBREG")
	t.Define(Opcode{Kind: Pseudo, Eval: extractSubreg, Operands: 3}, "EXTRACT_SUBREG")
	t.Define(Opcode{Kind: Pseudo, Eval: subregToReg, Operands: 3}, "SUBREG_TO_REG")
	t.Define(Opcode{Kind: Kill}, "KILL")
	t.Define(Opcode{Kind: Phi, Operands: 1}, "PHI", "G_PHI")
	t.Define(Opcode{Kind: Asm, Operands: 2}, "INLINEASM", "INLINEASM_BR")
	t.Define(Opcode{Kind: Label}, "EH_LABEL")
	t.Define(Opcode{Kind: LifetimeStart}, "LIFETIME_START")
	t.Define(Opcode{Kind: LifetimeEnd}, "LIFETIME_END")
	t.Define(Opcode{Kind: Ignored}, "BUNDLE", "DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL",
		"CFI_INSTRUCTION", "ANNOTATION_LABEL", "GC_LABEL", "MEMBARRIER", "JUMP_TABLE_DEBUG_INFO", "G_INVOKE_REGION_START", "PSEUDO_PROBE", "FAKE_USE")
	return t
}()

// CopyValue copies operand 1, a register or an immediate, to operand 0.
func CopyValue(x *Exec) {
	if x.Instr.Operands[1].IsReg() {
		x.Values[0].Copy(x.Values[1])
	} else {
		x.Set(0, x.Get(1))
	}
}

// copyRegister is a move. What a copy of flags leaves in the rest of a wider register is unclear,
// but selection counts on the zeros that AMDGPU puts above SCC.
func copyRegister(x *Exec) {
	if !x.Input && x.Instr.Operands[1].Role == Status {
		x.Values[0].Zero()
	}
	CopyValue(x)
}

// Always is the Eval of an unconditional branch.
func Always(x *Exec) { x.Taken = word.Known(1) }

// insert writes operand src to the subregister of the result that operand index names.
func insert(x *Exec, src, index int) {
	loc, from := x.Instr.Operands[index].Loc, x.Values[src]
	if loc == nil || !x.Instr.Operands[src].IsReg() {
		x.Unsupported(index)
		return
	}
	for _, s := range loc.Spans {
		x.Values[0].Slice(s.Off, s.Len).Copy(from)
		from = from.Slice(s.Len, loc.Size)
	}
}

func regSequence(x *Exec) {
	for i := 1; i+1 < len(x.Values) && !x.Instr.Ops[i].Has(mir.Implicit); i += 2 {
		insert(x, i, i+1)
	}
}

// insertSubreg leaves the Rest of the subregister undefined, as the COPY that it becomes does.
func insertSubreg(x *Exec) {
	x.Values[0].Copy(x.Values[1])
	insert(x, 2, 3)
	if loc := x.Instr.Operands[3].Loc; loc != nil && x.Input {
		for _, s := range loc.Rest {
			poison := x.Values[0].Slice(s.Off, s.Len).Poison
			for i := range poison {
				poison[i] = 0xFF
			}
		}
	}
}

func extractSubreg(x *Exec) {
	loc, to := x.Instr.Operands[2].Loc, x.Values[0]
	if loc == nil {
		x.Unsupported(2)
		return
	}
	for _, s := range loc.Spans {
		to.Copy(x.Values[1].Slice(s.Off, s.Len))
		to = to.Slice(s.Len, loc.Size)
	}
}

// subregToReg claims that the other lanes have the bits of its immediate, which is 0 as a rule.
// The oracle checks whether an input may claim so.
func subregToReg(x *Exec) {
	x.Values[0].Zero()
	src := x.Instr.SubregToRegSource()
	if src == 2 {
		x.Set(0, x.Get(1))
	}
	if src+1 >= len(x.Values) {
		x.Unsupported(1)
		return
	}
	insert(x, src, src+1)
}

// Widen is an INSERT_SUBREG into zeros.
var Widen = &Opcode{Kind: Pseudo, Operands: 4, Eval: func(x *Exec) {
	x.Values[0].Zero()
	insert(x, 2, 3)
}}

// SubregToRegSource returns which operand of a SUBREG_TO_REG is its source. The immediate before
// it is gone from later releases.
func (in *Instr) SubregToRegSource() int {
	if in.Ops[1].IsReg() {
		return 1
	}
	return 2
}
