package target

import (
	"slices"
	"strings"
)

func x86() *Target {
	isa := &instructionSet{opcodes: opcodeTable{}}
	addX86Flow(isa)
	addX86Integer(isa)
	addX86Conditionals(isa)
	addX86Moves(isa)
	addX86MaskMoves(isa)
	addX86MMXMoves(isa)
	addX86Vector(isa)
	return &Target{
		Name:   "x86",
		Arches: []string{"x86_64", "x86-64", "x86_64h", "amd64", "i386", "i486", "i586", "i686"},
		CPUs: []CPU{
			{Name: "generic", Has: []string{"sse"}},
			{Name: "haswell", Has: []string{"vex", "bmi"}, Like: []string{"broadwell", "alderlake", "x86-64-v3", "znver1", "znver2", "znver3"}},
			{Name: "skylake-avx512", Has: []string{"evex", "bmi"}, Like: []string{"skx", "cascadelake", "icelake", "sapphirerapids", "x86-64-v4", "znver4", "znver5"}},
		},
		Pipelines: x86Pipelines(),
		Features: []Feature{
			{"high-bytes", "AH to DH, and the four registers that have them", Selected},
			{"extensions", "zero and sign extensions", Selected},
			{"compares", "compares, and the conditional moves that read their flags", Selected},
			{"fixed-registers", "shifts by CL and multiplications in RAX and RDX", SSA | Virtual},
			{"vector-registers", "XMM, YMM and ZMM registers", Selected},
			{"vectors", "vector arithmetic, shuffles, and moves between banks", Selected},
		},
		Shapes:    isa.shapes,
		Flow:      x86Flow,
		classes:   x86Classes,
		FileSize:  x86FileSize,
		classSize: x86ClassSize,
		subreg:    x86Subreg,
		phys:      func(name string) *PhysReg { return x86Registers[name] },
		copyOK:    x86CopyOK,
		pointer:   func(int) int { return 64 },
		opcodes:   isa.opcodes,
		masks:     x86RegMasks(),
		fixed:     each("$#", "rsp ssp cr0 "+strings.Join(x86Modes, " ")),
	}
}

// x86Pipelines lack the passes that need subregister liveness. X86 cannot have it, since no lane
// stands for the top half of a 64-bit register or of a vector.
func x86Pipelines() []Pipeline {
	pipelines := slices.DeleteFunc(commonPipelines(5, 1), func(p Pipeline) bool { return p.Name == "rename-subregs" || p.Name == "dead-lanes" })
	pipelines = append(pipelines,
		Pipeline{Name: "widen-moves", Doc: "widening of 8-bit and 16-bit moves", Form: Physical, Args: runPass("postrapseudos,x86-fixup-bw-insts")},
		Pipeline{Name: "fixup-leas", Doc: "rewriting of LEAs as additions", Form: Physical, Args: runPass("x86-fixup-LEAs")},
		Pipeline{
			Name: "cmov-conversion", Doc: "conversion of conditional moves to branches", Form: SSA,
			Args: runPass("x86-cmov-conversion", "-x86-cmov-converter-force-all"), Without: asSelected,
		},
		Pipeline{Name: "fixup-setcc", Doc: "zeroing of a register before SETCC", Form: SSA, Args: runPass("x86-fixup-setcc"), Without: asSelected})
	for i := range pipelines {
		pipelines[i].MaxLanes = 1 // only four registers have a second byte
	}
	return onCPUs(pipelines, func(Form) []string { return []string{"generic", "haswell", "skylake-avx512"} })
}

func x86Flow(Form) Flow {
	const branch = "JCC_1 %bb.0, " + x86AnyCode + ", " + x86ReadsFlags
	return Flow{Jump: "JMP_1 %bb.0", Return: "RET 0", Branches: append(
		slices.Repeat([]string{x86AnyFlags + branch}, 4),
		"CMP32rr %a:r32, %b:r32, "+x86SetsFlags+"\n"+branch,
		"TEST8rr %a:r8, %a, "+x86SetsFlags+"\n"+branch,
		"TEST64rr %a:r64, %a, "+x86SetsFlags+"\n"+branch,
	)}
}

func addX86Flow(isa *instructionSet) {
	t := isa.opcodes
	t.add(Opcode{Kind: Return}, "RET", "RET64", "RET32", "RETQ", "RETL")
	t.add(Opcode{Kind: Ignored}, "ADJCALLSTACKDOWN64", "ADJCALLSTACKUP64", "ADJCALLSTACKDOWN32", "ADJCALLSTACKUP32")
	t.add(Opcode{Kind: Branch, Eval: always}, "JMP_1")
	t.add(Opcode{Kind: Branch, Operands: 2, Eval: func(x *Exec) { x.Taken = x86Holds(x, x.field(1, 16)) }}, "JCC_1")
	for code, name := range x86Conditions {
		t.add(Opcode{Kind: Branch, Operands: 1, Eval: func(x *Exec) { x.Taken = x86Holds(x, code) }}, "J"+name+"_1")
	}
	t.add(Opcode{Kind: Nop}, "NOOP")
	t.add(Opcode{Kind: Call}, "CALL64pcrel32", "CALL64r", "CALLpcrel32", "CALL32r")
	const call = "CALL64pcrel32 &callee, csr_64, implicit $rsp, implicit $ssp"
	r := x86Row{isa: isa, Shape: Shape{Feature: "calls"}}
	r.use(call, "NOOP")
	r.beforeAllocation().use(
		"$rdi = COPY %a:r64\n"+call+", implicit $rdi, implicit-def $eax\n%d:r32 = COPY $eax",
		"$edi = COPY %a:r32\n"+call+", implicit $edi, implicit-def $al\n%d:r8 = COPY $al",
		"$xmm0 = COPY %a:r128\n"+call+", implicit $xmm0, implicit-def $xmm0\n%d:r128 = COPY $xmm0")
}
