package x86

import (
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A encoding is one of the ways in which a vector opcode is spelled.
type encoding struct {
	needs, prefix, suffix string
	bits                  int
}

var encodings = []encoding{
	{"sse", "", "", 128},
	{"vex", "V", "", 128}, {"vex", "V", "Y", 256},
	{"evex", "V", "Z128", 128}, {"evex", "V", "Z256", 256}, {"evex", "V", "Z", 512},
}

// stems returns the names that an operation has in this encoding. EVEX gives an element size to
// some that have none.
func (e encoding) stems(name, evexSizes string) []string {
	if e.needs != "evex" || evexSizes == "" {
		return []string{e.prefix + name + e.suffix}
	}
	return target.Each(e.prefix+name+"#"+e.suffix, evexSizes)
}

// lanewise returns the Eval that applies f to each pair of elements of n bits.
func lanewise(f word.BinaryOp, n int) func(exec) {
	return func(x exec) {
		a, b, size := x.value(0), x.value(1), n/8
		for off := 0; off < len(a.Bits); off += size {
			x.Values[0].Slice(off, size).SetWord(f(a.Slice(off, size).Word(), b.Slice(off, size).Word(), n))
		}
	}
}

func addVector(isa *target.ISA) {
	for _, e := range encodings {
		r := row{isa: isa, Shape: target.Shape{Feature: "moves", Needs: e.needs}}
		class := ofBits("r#", e.bits)
		for name, sizes := range target.Pairs("MOVAPS", "", "MOVAPD", "", "MOVDQA", "32 64", "MOVUPS", "", "MOVUPD", "", "MOVDQU", "8 16 32 64") {
			r.aligned = !strings.Contains(name, "U")
			for _, stem := range e.stems(name, sizes) {
				r.moves(stem+"*", class, e.bits)
			}
		}
		r.Feature, r.aligned = "vectors", e.needs == "sse"
		addLanewise(r, e)
		if e.bits == 128 {
			r.aligned = false
			addScalars(r, e)
		}
	}
	addVectorConstants(isa)
}

func addLanewise(r row, e encoding) {
	sources := "r# *#"
	if e.needs == "sse" {
		sources = "t *#"
	}
	def := func(name, evexSizes string, f word.BinaryOp, n int) {
		for _, stem := range e.stems(name, evexSizes) {
			r.defFolded(stem+"r*", ofBits("r# = "+sources, e.bits), lanewise(f, n))
		}
	}
	for _, op := range []word.NamedOp{{Name: "AND", F: word.BitAnd}, {Name: "OR", F: word.BitOr}, {Name: "XOR", F: word.BitXor}, {Name: "ANDN", F: word.Swapped(word.AndNot)}} {
		def("P"+op.Name, "D Q", op.F, 64)
		def(op.Name+"PS", "", op.F, 64)
		def(op.Name+"PD", "", op.F, 64)
	}
	for i, n := range widths {
		letter := "BWDQ"[i : i+1]
		def("PADD"+letter, "", word.Plus, n)
		def("PSUB"+letter, "", word.Minus, n)
		if n < 64 && e.needs != "evex" {
			r.Compares = true
			def("PCMPEQ"+letter, "", func(a, b word.Word, n int) word.Word { return word.Equal(a, b, n).Sext(1) }, n)
			r.Compares = false
		}
	}
	r.imm = "range(0, 255)"
	r.defFolded(e.stems("PSHUFD", "")[0]+"*i", ofBits("r# = *# i", e.bits), func(x exec) {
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
	r.defFolded("VPBLENDD"+e.suffix+"r*i", ofBits("r# = r# *# i", e.bits), func(x exec) {
		from, mask := [...]target.Value{x.value(0), x.value(1)}, x.arg(2).Bits
		for k := range e.bits / 32 {
			x.Values[0].Slice(4*k, 4).Copy(from[mask>>k&1].Slice(4*k, 4))
		}
	})
}

// addScalars adds the moves of the lowest element. The classes "f32" and "f64" hold that alone.
func addScalars(r row, e encoding) {
	name := func(stem, form string) string { return e.prefix + stem + strings.TrimSuffix(e.suffix, "128") + form }
	for _, m := range [][3]string{
		{"MOVDI2PDI", "rr", "r128 = r32"}, {"MOVDI2PDI", "rm", "r128 = m32"}, {"MOV64toPQI", "rr", "r128 = r64"}, {"MOVQI2PQI", "rm", "r128 = m64"},
		{"MOVPDI2DI", "rr", "r32 = r128"}, {"MOVPDI2DI", "mr", "m32 = r128"}, {"MOVPQIto64", "rr", "r64 = r128"}, {"MOVPQI2QI", "mr", "m64 = r128"},
		{"MOVSS", "rm", "r128 = m32"}, {"MOVSD", "rm", "r128 = m64"},
	} {
		if r.Kind = target.Real; m[1] == "rr" {
			r.Kind = target.Move // what a COPY between banks becomes
		}
		r.def(name(m[0], m[1]), m[2], moveWord)
	}
	// These two are what spills of the moves above may be folded into.
	r.needing(unselected).def(name("MOV64toPQI", "rm"), "r128 = m64", moveWord)
	r.needing(unselected).def(name("MOVPQIto64", "mr"), "m64 = r128", moveWord)
	r = r.beforeAllocation()
	for _, s := range []struct {
		memory, in, out string
		bits            int
	}{{"MOVSS", "MOVDI2SS", "MOVSS2DI", 32}, {"MOVSD", "MOV64toSD", "MOVSDto64", 64}} {
		// An asm that named such a register would see all of it once it is allocated, so it stays a temporary.
		opcodes, in, out := r, name(s.in, "rr"), name(s.out, "rr")
		opcodes.noShapes = true
		opcodes.def(in, ofBits("f# = r#", s.bits), moveWord)
		opcodes.def(out, ofBits("r# = f#", s.bits), moveWord)
		opcodes.def(name(s.memory, "rm_alt"), ofBits("f# = m#", s.bits), moveWord)
		opcodes.Kind = target.Move
		opcodes.def(name(s.memory, "mr"), ofBits("m# = f#", s.bits), moveWord)
		const address = " %p:r64, 1, $noreg, oneof(0 | 4), $noreg"
		r.Feature = "vectors"
		r.use(ofBits("%t:f# = "+in+" %a:r#\n%d:r# = "+out+" %t", s.bits),
			ofBits("%t:f# = COPY %a:r128\n%d:r# = "+out+" %t", s.bits))
		r.Feature = "memory"
		r.use(ofBits("%t:f# = "+name(s.memory, "rm_alt")+address+" :: (load (s#), align 1)\n%d:r# = "+out+" %t", s.bits),
			ofBits("%t:f# = "+in+" %a:r#\n"+name(s.memory, "mr")+address+", %t :: (store (s#), align 1)", s.bits))
	}
}

// addVectorConstants adds the pseudos for all zeros and all ones, which are rematerialized,
// folded as loads from the constant pool, and expanded after allocation.
func addVectorConstants(isa *target.ISA) {
	r := row{isa: isa, Shape: target.Shape{Feature: "moves"}}
	allOnes := func(x exec) {
		for off := 0; off < len(x.Values[0].Bits); off += 8 {
			x.Values[0].Slice(off, 8).SetWord(word.Known(word.Ones(64)))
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
