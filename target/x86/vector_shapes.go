package x86

import (
	"strings"

	"mirfuzz/target"
)

// stems returns the names that an operation has in this encoding. EVEX gives an element size to
// some that have none.
func (e encoding) stems(name, evexSizes string) []string {
	if e.set&evex == 0 || evexSizes == "" {
		return []string{e.prefix + name + e.suffix}
	}
	return target.Each(e.prefix+name+"#"+e.suffix, evexSizes)
}

// addVectorShapes adds the vector instructions that the generator uses.
func addVectorShapes(isa *target.ISA) {
	for _, e := range encodings {
		r := row{isa: isa, Shape: target.Shape{Feature: "moves", Needs: e.needs}}
		for name, sizes := range target.Pairs("MOVAPS", "", "MOVAPD", "", "MOVDQA", "32 64", "MOVUPS", "", "MOVUPD", "", "MOVDQU", "8 16 32 64") {
			r.aligned = !strings.Contains(name, "U")
			for _, stem := range e.stems(name, sizes) {
				for name, layout := range moveForms(stem+"*", ofBits("r#", e.bits), e.bits) {
					r.shape(name, layout)
				}
			}
		}
		r.Feature, r.aligned = "vectors", e.set == sse
		addLanewiseShapes(r, e)
		if e.bits == 128 {
			r.aligned = false
			addScalarShapes(r, e)
		}
	}
	r := row{isa: isa, Shape: target.Shape{Feature: "moves"}}
	r.needing("!evex").shape("V_SET0", "r128 =")
	r.needing("!evex").shape("V_SETALLONES", "r128 =")
	r.needing("vex").shape("AVX_SET0", "r256 =")
	r.needing("vex").shape("AVX2_SETALLONES", "r256 =")
	for _, n := range []int{128, 256, 512} {
		r.needing("evex").shape(ofBits("AVX512_#_SET0", n), ofBits("r# =", n))
	}
}

func addLanewiseShapes(r row, e encoding) {
	sources := "r# *#"
	if e.set == sse {
		sources = "t *#"
	}
	binary := func(name, evexSizes string) {
		for _, stem := range e.stems(name, evexSizes) {
			r.shapeFolded(stem+"r*", ofBits("r# = "+sources, e.bits))
		}
	}
	for _, op := range vectorLogic {
		binary("P"+op.Name, "D Q")
		binary(op.Name+"PS", "")
		binary(op.Name+"PD", "")
	}
	for _, n := range widths {
		binary("PADD"+letter(n), "")
		binary("PSUB"+letter(n), "")
		if n < 64 && e.set&evex == 0 {
			binary("PCMPEQ"+letter(n), "")
		}
	}
	r.imm = "range(0, 255)"
	r.shapeFolded(e.stems("PSHUFD", "")[0]+"*i", ofBits("r# = *# i", e.bits))
	if e.set&vex == 0 {
		return
	}
	// Commuting a blend inverts its mask.
	if e.bits == 128 {
		r.imm = "range(0, 15)"
	}
	r.shapeFolded("VPBLENDD"+e.suffix+"r*i", ofBits("r# = r# *# i", e.bits))
}

// addScalarShapes adds the moves of the lowest element. The classes "f32" and "f64" hold that alone.
func addScalarShapes(r row, e encoding) {
	name := func(stem, form string) string { return e.prefix + stem + strings.TrimSuffix(e.suffix, "128") + form }
	for _, m := range [][3]string{
		{"MOVDI2PDI", "rr", "r128 = r32"}, {"MOVDI2PDI", "rm", "r128 = m32"}, {"MOV64toPQI", "rr", "r128 = r64"}, {"MOVQI2PQI", "rm", "r128 = m64"},
		{"MOVPDI2DI", "rr", "r32 = r128"}, {"MOVPDI2DI", "mr", "m32 = r128"}, {"MOVPQIto64", "rr", "r64 = r128"}, {"MOVPQI2QI", "mr", "m64 = r128"},
		{"MOVSS", "rm", "r128 = m32"}, {"MOVSD", "rm", "r128 = m64"},
	} {
		r.shape(name(m[0], m[1]), m[2])
	}
	// These two are what spills of the moves above may be folded into.
	r.needing(unselected).shape(name("MOV64toPQI", "rm"), "r128 = m64")
	r.needing(unselected).shape(name("MOVPQIto64", "mr"), "m64 = r128")
	r = r.beforeAllocation()
	for _, s := range []struct {
		memory, in, out string
		bits            int
	}{{"MOVSS", "MOVDI2SS", "MOVSS2DI", 32}, {"MOVSD", "MOV64toSD", "MOVSDto64", 64}} {
		// An asm that named such a register would see all of it once it is allocated, so it stays a temporary.
		in, out := name(s.in, "rr"), name(s.out, "rr")
		const address = " %p:r64, 1, $noreg, oneof(0 | 4), $noreg"
		r.Feature = "vectors"
		r.use(ofBits("%t:f# = "+in+" %a:r#\n%d:r# = "+out+" %t", s.bits),
			ofBits("%t:f# = COPY %a:r128\n%d:r# = "+out+" %t", s.bits))
		r.Feature = "memory"
		r.use(ofBits("%t:f# = "+name(s.memory, "rm_alt")+address+" :: (load (s#), align 1)\n%d:r# = "+out+" %t", s.bits),
			ofBits("%t:f# = "+in+" %a:r#\n"+name(s.memory, "mr")+address+", %t :: (store (s#), align 1)", s.bits))
	}
}
