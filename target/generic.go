package target

// genericOpcodes are GlobalISel's.
var genericOpcodes = func() opcodeTable {
	t := opcodeTable{}
	t.add(Opcode{Kind: Pseudo, Eval: move, Operands: 2}, "G_CONSTANT")
	t.add(Opcode{Kind: Branch, Eval: always, Operands: 1}, "G_BR")
	t.add(Opcode{Kind: Branch, Eval: func(x *Exec) { x.Taken = x.get(0) }, Operands: 2}, "G_BRCOND")
	return t
}()
