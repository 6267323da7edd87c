package target

import "strings"

// An x86Encoding is one of the ways in which a vector opcode is spelled.
type x86Encoding struct {
	needs, prefix, suffix string
	bits                  int
}

var x86Encodings = []x86Encoding{
	{"sse", "", "", 128},
	{"vex", "V", "", 128}, {"vex", "V", "Y", 256},
	{"evex", "V", "Z128", 128}, {"evex", "V", "Z256", 256}, {"evex", "V", "Z", 512},
}

// stems returns the names that an operation has in this encoding. EVEX gives an element size to
// some that have none.
func (e x86Encoding) stems(name, evexSizes string) []string {
	if e.needs != "evex" || evexSizes == "" {
		return []string{e.prefix + name + e.suffix}
	}
	return each(e.prefix+name+"#"+e.suffix, evexSizes)
}

// lanewise returns the Eval that applies f to each pair of elements of n bits.
func lanewise(f binaryOp, n int) func(x86Exec) {
	return func(x x86Exec) {
		a, b, size := x.value(0), x.value(1), n/8
		for off := 0; off < len(a.Bits); off += size {
			x.Values[0].Slice(off, size).SetWord(f(a.Slice(off, size).Word(), b.Slice(off, size).Word(), n))
		}
	}
}

func addX86Vector(isa *instructionSet) {
	for _, e := range x86Encodings {
		r := x86Row{isa: isa, Shape: Shape{Feature: "moves", Needs: e.needs}}
		class := ofBits("r#", e.bits)
		for name, sizes := range ordered("MOVAPS", "", "MOVAPD", "", "MOVDQA", "32 64", "MOVUPS", "", "MOVUPD", "", "MOVDQU", "8 16 32 64") {
			r.aligned = !strings.Contains(name, "U")
			for _, stem := range e.stems(name, sizes) {
				r.moves(stem+"*", class, e.bits)
			}
		}
		r.Feature, r.aligned = "vectors", e.needs == "sse"
		addX86Lanewise(r, e)
		if e.bits == 128 {
			r.aligned = false
			addX86Scalars(r, e)
		}
	}
	addX86VectorConstants(isa)
}

func addX86Lanewise(r x86Row, e x86Encoding) {
	sources := "r# *#"
	if e.needs == "sse" {
		sources = "t *#"
	}
	def := func(name, evexSizes string, f binaryOp, n int) {
		for _, stem := range e.stems(name, evexSizes) {
			r.defFolded(stem+"r*", ofBits("r# = "+sources, e.bits), lanewise(f, n))
		}
	}
	for _, op := range []namedOp{{"AND", bitAnd}, {"OR", bitOr}, {"XOR", bitXor}, {"ANDN", swapped(andNot)}} {
		def("P"+op.name, "D Q", op.f, 64)
		def(op.name+"PS", "", op.f, 64)
		def(op.name+"PD", "", op.f, 64)
	}
	for i, n := range x86Widths {
		letter := "BWDQ"[i : i+1]
		def("PADD"+letter, "", plus, n)
		def("PSUB"+letter, "", minus, n)
		if n < 64 && e.needs != "evex" {
			r.Compares = true
			def("PCMPEQ"+letter, "", func(a, b Word, n int) Word { return equal(a, b, n).sext(1) }, n)
			r.Compares = false
		}
	}
	r.imm = "range(0, 255)"
	r.defFolded(e.stems("PSHUFD", "")[0]+"*i", ofBits("r# = *# i", e.bits), func(x x86Exec) {
		a, order := x.value(0), int(x.arg(1).Bits)
		for k := range e.bits / 32 {
			x.Values[0].Slice(4*k, 4).Copy(a.Slice(4*(k&^3|order>>(k&3*2)&3), 4))
		}
	})
	if e.needs != "vex" {
		return
	}
	// Commuting a blend inverts its mask.
	if e.bits == 128 {
		r.imm = "range(0, 15)"
	}
	r.defFolded("VPBLENDD"+e.suffix+"r*i", ofBits("r# = r# *# i", e.bits), func(x x86Exec) {
		from, mask := [...]Value{x.value(0), x.value(1)}, x.arg(2).Bits
		for k := range e.bits / 32 {
			x.Values[0].Slice(4*k, 4).Copy(from[mask>>k&1].Slice(4*k, 4))
		}
	})
}

// addX86Scalars adds the moves of the lowest element. The classes "f32" and "f64" hold that alone.
func addX86Scalars(r x86Row, e x86Encoding) {
	name := func(stem, form string) string { return e.prefix + stem + strings.TrimSuffix(e.suffix, "128") + form }
	for _, m := range [][3]string{
		{"MOVDI2PDI", "rr", "r128 = r32"}, {"MOVDI2PDI", "rm", "r128 = m32"}, {"MOV64toPQI", "rr", "r128 = r64"}, {"MOVQI2PQI", "rm", "r128 = m64"},
		{"MOVPDI2DI", "rr", "r32 = r128"}, {"MOVPDI2DI", "mr", "m32 = r128"}, {"MOVPQIto64", "rr", "r64 = r128"}, {"MOVPQI2QI", "mr", "m64 = r128"},
		{"MOVSS", "rm", "r128 = m32"}, {"MOVSD", "rm", "r128 = m64"},
	} {
		if r.Kind = Real; m[1] == "rr" {
			r.Kind = Move // what a COPY between banks becomes
		}
		r.def(name(m[0], m[1]), m[2], x86MoveWord)
	}
	// These two are what spills of the moves above may be folded into.
	r.needing(unselected).def(name("MOV64toPQI", "rm"), "r128 = m64", x86MoveWord)
	r.needing(unselected).def(name("MOVPQIto64", "mr"), "m64 = r128", x86MoveWord)
	r = r.beforeAllocation()
	for _, s := range []struct {
		memory, in, out string
		bits            int
	}{{"MOVSS", "MOVDI2SS", "MOVSS2DI", 32}, {"MOVSD", "MOV64toSD", "MOVSDto64", 64}} {
		// An asm that named such a register would see all of it once it is allocated, so it stays a temporary.
		opcodes, in, out := r, name(s.in, "rr"), name(s.out, "rr")
		opcodes.isa = &instructionSet{opcodes: r.isa.opcodes}
		opcodes.def(in, ofBits("f# = r#", s.bits), x86MoveWord)
		opcodes.def(out, ofBits("r# = f#", s.bits), x86MoveWord)
		opcodes.def(name(s.memory, "rm_alt"), ofBits("f# = m#", s.bits), x86MoveWord)
		opcodes.Kind = Move
		opcodes.def(name(s.memory, "mr"), ofBits("m# = f#", s.bits), x86MoveWord)
		const address = " %p:r64, 1, $noreg, oneof(0 | 4), $noreg"
		r.Feature = "vectors"
		r.use(ofBits("%t:f# = "+in+" %a:r#\n%d:r# = "+out+" %t", s.bits),
			ofBits("%t:f# = COPY %a:r128\n%d:r# = "+out+" %t", s.bits))
		r.Feature = "memory"
		r.use(ofBits("%t:f# = "+name(s.memory, "rm_alt")+address+" :: (load (s#), align 1)\n%d:r# = "+out+" %t", s.bits),
			ofBits("%t:f# = "+in+" %a:r#\n"+name(s.memory, "mr")+address+", %t :: (store (s#), align 1)", s.bits))
	}
}

// addX86VectorConstants adds the pseudos for all zeros and all ones, which are rematerialized,
// folded as loads from the constant pool, and expanded after allocation.
func addX86VectorConstants(isa *instructionSet) {
	r := x86Row{isa: isa, Shape: Shape{Feature: "moves"}}
	allOnes := func(x x86Exec) {
		for off := 0; off < len(x.Values[0].Bits); off += 8 {
			x.Values[0].Slice(off, 8).SetWord(known(ones(64)))
		}
	}
	r.needing("!evex").def("V_SET0", "r128 =", x86Clear)
	r.needing("!evex").def("V_SETALLONES", "r128 =", allOnes)
	r.needing("vex").def("AVX_SET0", "r256 =", x86Clear)
	r.needing("vex").def("AVX2_SETALLONES", "r256 =", allOnes)
	for _, n := range []int{128, 256, 512} {
		r.needing("evex").def(ofBits("AVX512_#_SET0", n), ofBits("r# =", n), x86Clear)
	}
}
