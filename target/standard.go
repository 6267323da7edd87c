package target

import "mirfuzz/mir"

// standardOpcodes are those that every target has.
var standardOpcodes = func() opcodeTable {
	t := opcodeTable{}
	t.add(Opcode{Kind: Copy, Eval: copyRegister, Operands: 2}, "COPY")
	t.add(Opcode{Kind: Pseudo, Eval: func(*Exec) {}}, "IMPLICIT_DEF", "INIT_UNDEF", "G_IMPLICIT_DEF")
	t.add(Opcode{Kind: Pseudo, Eval: regSequence, Operands: 3}, "REG_SEQUENCE")
	t.add(Opcode{Kind: Pseudo, Eval: insertSubreg, Operands: 4}, "INSERT_SUBREG")
	t.add(Opcode{Kind: Pseudo, Eval: extractSubreg, Operands: 3}, "EXTRACT_SUBREG")
	t.add(Opcode{Kind: Pseudo, Eval: subregToReg, Operands: 3}, "SUBREG_TO_REG")
	t.add(Opcode{Kind: Kill}, "KILL")
	t.add(Opcode{Kind: Phi, Operands: 1}, "PHI", "G_PHI")
	t.add(Opcode{Kind: Asm, Operands: 2}, "INLINEASM")
	t.add(Opcode{Kind: Ignored}, "BUNDLE", "DBG_VALUE", "DBG_VALUE_LIST", "DBG_INSTR_REF", "DBG_PHI", "DBG_LABEL",
		"CFI_INSTRUCTION", "ANNOTATION_LABEL", "LIFETIME_START", "LIFETIME_END", "PSEUDO_PROBE", "FAKE_USE")
	return t
}()

// move copies operand 1, a register or an immediate, to operand 0.
func move(x *Exec) {
	if x.Instr.Operands[1].IsReg() {
		x.Values[0].Copy(x.Values[1])
	} else {
		x.set(0, x.get(1))
	}
}

// copyRegister is a move. What a copy of flags leaves in the rest of a wider register is unclear,
// but selection counts on the zeros that AMDGPU puts above SCC.
func copyRegister(x *Exec) {
	if !x.Input && x.Instr.Operands[1].Role == Status {
		x.Values[0].zero()
	}
	move(x)
}

// always is the Eval of an unconditional branch.
func always(x *Exec) { x.Taken = known(1) }

// insert writes operand src to the subregister of the result that operand index names.
func insert(x *Exec, src, index int) {
	loc, from := x.Instr.Operands[index].Loc, x.Values[src]
	if loc == nil || !x.Instr.Operands[src].IsReg() {
		x.unsupported(index)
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
		x.unsupported(2)
		return
	}
	for _, s := range loc.Spans {
		to.Copy(x.Values[1].Slice(s.Off, s.Len))
		to = to.Slice(s.Len, loc.Size)
	}
}

// subregToReg claims that the other lanes are zero. The oracle checks whether an input may claim so.
func subregToReg(x *Exec) {
	x.Values[0].zero()
	src := x.Instr.SubregToRegSource()
	if src+1 >= len(x.Values) {
		x.unsupported(1)
		return
	}
	insert(x, src, src+1)
}

// Widen is an INSERT_SUBREG into zeros.
var Widen = &Opcode{Kind: Pseudo, Operands: 4, Eval: func(x *Exec) {
	x.Values[0].zero()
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
