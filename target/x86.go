package target

func x86() *Target {
	isa := &instructionSet{opcodes: opcodeTable{}}
	addX86Flow(isa)
	return &Target{
		Name:      "x86",
		Arches:    []string{"x86_64", "x86-64", "x86_64h", "amd64", "i386", "i486", "i586", "i686"},
		Shapes:    isa.shapes,
		FileSize:  x86FileSize,
		classSize: x86ClassSize,
		subreg:    x86Subreg,
		phys:      func(name string) *PhysReg { return x86Registers[name] },
		copyOK:    x86CopyOK,
		pointer:   func(int) int { return 64 },
		opcodes:   isa.opcodes,
		masks:     x86RegMasks(),
		fixed:     append(each("$#", "rsp ssp"), each("$#", "rip mxcsr fpcw cs ds es fs gs ss")...),
	}
}

func addX86Flow(isa *instructionSet) {
	t := isa.opcodes
	t.add(Opcode{Kind: Return}, "RET", "RET64", "RET32", "RETQ", "RETL")
	t.add(Opcode{Kind: Ignored}, "ADJCALLSTACKDOWN64", "ADJCALLSTACKUP64", "ADJCALLSTACKDOWN32", "ADJCALLSTACKUP32")
	t.add(Opcode{Kind: Branch, Eval: always}, "JMP_1")
	t.add(Opcode{Kind: Nop}, "NOOP")
	t.add(Opcode{Kind: Call}, "CALL64pcrel32", "CALL64r", "CALLpcrel32", "CALL32r")
}
