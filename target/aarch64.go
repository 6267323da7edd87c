package target

import "slices"

func aarch64() *Target {
	isa := &instructionSet{opcodes: opcodeTable{}}
	addAArch64Integer(isa)
	addAArch64Flags(isa)
	addAArch64Flow(isa)
	addAArch64Memory(isa)
	addAArch64Moves(isa)
	addAArch64Vector(isa)
	addAArch64Generic(isa)
	addAArch64Scalable(isa.opcodes)
	return &Target{
		Name:   "aarch64",
		Arches: []string{"aarch64", "arm64", "arm64e"},
		// Cyclone copies a W register by moving its X, and an S or a D by moving its Q.
		CPUs: []CPU{{Name: "generic"}, {Name: "cyclone"}},
		Pipelines: onCPUs(aarch64Pipelines(), func(form Form) []string {
			if form == Generic {
				return []string{"generic"}
			}
			return []string{"generic", "cyclone"}
		}),
		Features: []Feature{
			{"fprs", "floating-point and vector registers, B to Q", Selected},
			{"vector-tuples", "tuples of D and of Q registers", Selected},
			{"pairs", "sequential pairs of W and of X registers", Selected},
			{"zero-extends", "moves that zero the rest of their register, and reads of the zero registers", Selected},
			{"compares", "compares, carries and selects", AnyForm},
			{"vectors", "vector arithmetic", AnyForm},
			{"shuffles", "shuffles, splats, and inserts and extracts of elements", AnyForm},
			{"extensions", "extensions, truncations, and scalars of 8 and 16 bits", Generic},
			{"bit-ops", "counts, reversals, rotations and funnel shifts", Generic},
			{"overflows", "arithmetic that carries, reports overflow or saturates", Generic},
			{"divisions", "divisions and remainders", Generic},
		},
		Shapes:    isa.shapes,
		Flow:      aarch64Flow,
		Selector:  aarch64Selector(),
		FileSize:  aarch64FileSize,
		classes:   aarch64Classes,
		classSize: aarch64ClassSize,
		subreg:    aarch64Subreg,
		phys:      aarch64Phys,
		copyOK:    func(dst, src *Operand) bool { return dst.Role == Status || src.Role == Status },
		pointer:   func(int) int { return 64 },
		opcodes:   isa.opcodes,
		masks:     aarch64Masks(),
		fixed:     []string{"$sp", "$xzr", "$fpcr", "$vg", "$fpsr", "$ffr", "$fpmr"},
	}
}

// aarch64Pipelines runs the passes that look at lanes both with and without subregister liveness,
// which most releases leave off on AArch64. Two passes do nothing without it.
func aarch64Pipelines() []Pipeline {
	const lanes = "-enable-subreg-liveness"
	var pipelines []Pipeline
	for _, p := range commonPipelines(7, 3) {
		switch p.Name {
		case "rename-subregs", "dead-lanes":
			p.Args = append(p.Args, lanes)
		case "coalescer", "scheduler", "greedy-stress", "allocate", "stock":
			pipelines = append(pipelines, p)
			p.Name, p.Doc = p.Name+"-lanes", "the same, with subregister liveness"
			p.Args, p.Stock = append(slices.Clone(p.Args), lanes), false
		}
		pipelines = append(pipelines, p)
	}
	pipelines = append(pipelines,
		Pipeline{Name: "mi-peephole", Doc: "AArch64's own peephole pass", Form: SSA, Args: runPass("aarch64-mi-peephole-opt"), Without: asSelected},
		Pipeline{Name: "load-store", Doc: "pairing of loads and stores", Form: Physical, Args: runPass("aarch64-ldst-opt")},
		Pipeline{Name: "expand-pseudos", Doc: "expansion of pseudo instructions, such as moves of any immediate", Form: Physical, Args: runPass("aarch64-expand-pseudo")})
	return append(pipelines, aarch64GenericPipelines()...)
}

func aarch64Flow(form Form) Flow {
	if form == Generic {
		return aarch64GenericFlow()
	}
	return Flow{Jump: "B %bb.0", Return: "RET_ReallyLR", Branches: slices.Concat(
		slices.Repeat([]string{anyFlags + "Bcc range(0, 13), %bb.0" + useFlags}, 5),
		each("%t:w = OPAQUE\n# %t, range(0, 31), %bb.0", "TBZW TBNZW"),
		each("# %a:x, range(32, 63), %bb.0", "TBZX TBNZX"),
		each("# %a:w, %bb.0", "CBZW CBNZW"),
		each("# %a:x, %bb.0", "CBZX CBNZX"),
		[]string{"%t:w = SUBSWrr %a:w, %b:w, implicit-def $nzcv\nBcc range(0, 13), %bb.0, implicit $nzcv"},
	)}
}

func addAArch64Flow(isa *instructionSet) {
	t := isa.opcodes
	t.add(Opcode{Kind: Return}, "RET_ReallyLR", "RET")
	t.add(Opcode{Kind: Ignored}, "ADJCALLSTACKDOWN", "ADJCALLSTACKUP")
	t.add(Opcode{Kind: Branch, Eval: always}, "B")
	t.add(Opcode{Kind: Branch, Operands: 2, Eval: func(x *Exec) { x.Taken = condition(x, 0) }}, "Bcc")
	for _, r := range gprSizes {
		isZero := func(x *Exec) Word { return equal(x.get(0), known(0), r.bits) }
		bit := func(x *Exec) Word { return x.get(0).shr(x.field(1, r.bits)) }
		t.add(Opcode{Kind: Branch, Operands: 2, Compares: true, Eval: func(x *Exec) { x.Taken = isZero(x) }}, "CBZ"+r.letter)
		t.add(Opcode{Kind: Branch, Operands: 2, Compares: true, Eval: func(x *Exec) { x.Taken = isZero(x).not() }}, "CBNZ"+r.letter)
		t.add(Opcode{Kind: Branch, Operands: 3, Eval: func(x *Exec) { x.Taken = bit(x).not() }}, "TBZ"+r.letter)
		t.add(Opcode{Kind: Branch, Operands: 3, Eval: func(x *Exec) { x.Taken = bit(x) }}, "TBNZ"+r.letter)
	}
	t.add(Opcode{Kind: Nop}, "HINT")
	t.add(Opcode{Kind: Call}, "BL", "BLR")
	isa.shapes = append(isa.shapes, shapes(Shape{Feature: "calls"},
		"BL &callee"+aarch64Call,
		"BLR %f:x"+aarch64Call,
		"HINT 0")...)
	// With physical registers, a copy to or from an argument could be an identity copy.
	isa.shapes = append(isa.shapes, shapes(Shape{Feature: "calls", Forms: SSA | Virtual},
		"$x0 = COPY %a:x\nBL &callee"+aarch64Call+", implicit $x0, implicit-def $w0\n%d:w = COPY $w0",
		"$d0 = COPY %a:d\nBL &callee"+aarch64Call+", implicit $d0, implicit-def $q0\n%d:q = COPY $q0")...)
}

const aarch64Call = ", csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp"

// aarch64Masks gives the masks of the C and the vector calling conventions.
func aarch64Masks() map[string]Mask {
	masks := map[string]Mask{"csr_aarch64_noregs": {}}
	preserve := func(name string, first, last, size int, more ...Span) {
		spans := append(more, Span{gprBase + 8*19, 8 * 12})
		for n := first; n <= last; n++ {
			spans = append(spans, Span{fprBase + 16*n, size})
		}
		masks["csr_aarch64_"+name] = Mask{spans, spans}
		masks["csr_darwin_aarch64_"+name] = Mask{spans, spans}
	}
	preserve("aapcs", 8, 15, 8)
	preserve("aapcs_thisreturn", 8, 15, 8, Span{gprBase, 8})
	preserve("aavpcs", 8, 23, 16)
	return masks
}
