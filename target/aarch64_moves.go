package target

import (
	"fmt"
	"math"
)

// addAArch64Moves adds what moves registers, elements and immediates without computing.
func addAArch64Moves(isa *instructionSet) {
	for name, text := range ordered(
		"FMOVSr", "%d:s = # %a:s", "FMOVWSr", "%d:s = # %a:w", "FMOVSWr", "%d:w = # %a:s",
		"FMOVDr", "%d:d = # %a:d", "FMOVXDr", "%d:d = # %a:x", "FMOVDXr", "%d:x = # %a:d") {
		isa.def("moves", name, text, Opcode{Kind: Move, Eval: move})
	}
	isa.real("moves", "FMOVS0", "%d:s = #", func(x *Exec) { x.Values[0].zero() })
	isa.real("moves", "FMOVD0", "%d:d = #", func(x *Exec) { x.Values[0].zero() })
	isa.use("moves", "%d:x = ORRXrs $xzr, %a:x, 0", "%d:w = ORRWrs $wzr, %a:w, 0", "%d:q = ORRv16i8 %a:q, %a", "%d:d = ORRv8i8 %a:d, %a")
	isa.use("zero-extends", "%d:w = ORRWrs $wzr, %a:w, 0", "%d:w = ORRWrr $wzr, %a:w", "%d:x = ORRXrs $xzr, %a:x, 0",
		"%d:w = MOVi32imm any(32)", "%d:d = FMOVDr %a:d", "%d:s = FMOVWSr %a:w", "%d:w = COPY $wzr", "%d:x = COPY $xzr")
	addAArch64VectorConstants(isa)
	for _, v := range arrangements {
		addAArch64Permutes(isa, v)
		addAArch64Elements(isa, v)
	}
}

// byteMask makes a byte of each bit of n.
func byteMask(n int) (mask uint64) {
	for i := range 8 {
		mask |= uint64(n>>i&1) * 0xFF << (8 * i)
	}
	return mask
}

// smallFloat decodes the eight bits of a floating-point immediate.
func smallFloat(n int) float64 {
	return math.Ldexp(float64((1-n>>7*2)*(16+n&15)), (n>>4&7^4)-7)
}

func addAArch64VectorConstants(isa *instructionSet) {
	def := func(name string, v arrangement, shift string, value func(x *Exec, n int) uint64) {
		isa.real("vectors", name, v.text("%d:V = # range(0, 255)"+shift), func(x *Exec) {
			w := known(value(x, x.field(1, 256)))
			v.fill(x, func(int) Word { return w })
		})
	}
	mask := func(_ *Exec, n int) uint64 { return byteMask(n) }
	plain := func(_ *Exec, n int) uint64 { return uint64(n) }
	single := func(_ *Exec, n int) uint64 { return uint64(math.Float32bits(float32(smallFloat(n)))) }
	def("MOVID", v1i64, "", mask)
	def("MOVIv2d_ns", v2i64, "", mask)
	def("MOVIv8b_ns", v8i8, "", plain)
	def("MOVIv16b_ns", v16i8, "", plain)
	def("FMOVv2f32_ns", v2i32, "", single)
	def("FMOVv4f32_ns", v4i32, "", single)
	def("FMOVv2f64_ns", v2i64, "", func(_ *Exec, n int) uint64 { return math.Float64bits(smallFloat(n)) })
	isa.use("moves", "%d:q = MOVIv2d_ns range(0, 255)", "%d:d = MOVID range(0, 255)")
	for name, invert := range ordered("MOVI", "", "MVNI", "not") {
		flip := truth(invert != "").sext(1).Bits
		for _, v := range []arrangement{v4i16, v8i16, v2i32, v4i32} {
			def(name+v.name(), v, ", "+oneOf([]int{0, 8, 16, 24}[:v.size]...), func(x *Exec, n int) uint64 { return uint64(n)<<x.field(2, 32) ^ flip })
			if v.size == 4 { // these shift ones in
				def(fmt.Sprintf("%sv%ds_msl", name, v.count), v, ", oneof(264 | 272)", func(x *Exec, n int) uint64 { return (uint64(n+1)<<(x.imm(2)&63) - 1) ^ flip })
			}
		}
	}
	// Negating a constant gives some that no move does.
	for _, v := range []arrangement{v2i32, v4i32, v2i64} {
		isa.real("vectors", fmt.Sprintf("FNEGv%df%d", v.count, v.bits()), v.text("%d:V = # %a:V"), func(x *Exec) {
			v.fill(x, func(k int) Word { return v.get(x, 1, k).xor(known(1 << (v.bits() - 1))) })
		})
	}
}

// A permute gives, for element k of a result of n, its index in two sources laid end to end.
type permute struct {
	name  string
	index func(k, n int) int
}

var permutes = []permute{
	{"ZIP1", func(k, n int) int { return k/2 + k%2*n }},
	{"ZIP2", func(k, n int) int { return k/2 + k%2*n + n/2 }},
	{"UZP1", func(k, _ int) int { return 2 * k }},
	{"UZP2", func(k, _ int) int { return 2*k + 1 }},
	{"TRN1", func(k, n int) int { return k&^1 + k%2*n }},
	{"TRN2", func(k, n int) int { return k | 1 + k%2*n }},
}

// either returns element k of operands 1 and 2 laid end to end.
func (v arrangement) either(x *Exec, k int) Word { return v.get(x, 1+k/v.count%2, k%v.count) }

func (v arrangement) permute(x *Exec, p permute) {
	v.fill(x, func(k int) Word { return v.either(x, p.index(k, v.count)) })
}

// reverse reverses the elements within each group of this many bits.
func (v arrangement) reverse(x *Exec, group int) {
	v.fill(x, func(k int) Word { return v.get(x, 1, k^max(0, group/v.bits()-1)) })
}

func addAArch64Permutes(isa *instructionSet, v arrangement) {
	for _, p := range permutes {
		isa.real("shuffles", p.name+v.name(), v.text("%d:V = # %a:V, %b:V"), func(x *Exec) { v.permute(x, p) })
	}
	for group := 64; group > v.bits(); group /= 2 {
		isa.real("shuffles", fmt.Sprint("REV", group, v.name()), v.text("%d:V = # %a:V"), func(x *Exec) { v.reverse(x, group) })
	}
	if v.size > 1 {
		return
	}
	isa.real("shuffles", "EXT"+v.name(), v.text("%d:V = # %a:V, %b:V, range(0, LAST)"), func(x *Exec) {
		first := x.field(3, v.count)
		v.fill(x, func(k int) Word { return v.either(x, first+k) })
	})
	for count, table := range ordered("One", "q", "Two", "qq", "Three", "qqq", "Four", "qqqq") {
		// Random bytes would nearly all be past the table's end.
		text := fmt.Sprintf("%%t1:V = MOVIv%db_ns oneof(15 | 31 | 127)\n%%t2:V = AND%s %%b:V, %%t1\n%%d:V = # %%a:%s, %%t2", v.count, v.name(), table)
		isa.real("shuffles", "TBL"+v.name()+count, v.text(text), func(x *Exec) {
			v.fill(x, func(k int) Word {
				index := v.get(x, 2, k)
				w := v.get(x, 1, int(index.Bits))
				w.Poison |= all(0, index).Poison
				return w
			})
		})
	}
}

func addAArch64Elements(isa *instructionSet, v arrangement) {
	gpr, wide := "w", arrangement{16 / v.size, v.size}
	if v.size == 8 {
		gpr = "x"
	}
	lane := func(x *Exec, i int) Word { return wide.get(x, i, x.field(i+1, wide.count)) }
	from := wide.text("%a:q, range(0, LAST)")
	isa.real("shuffles", "DUP"+v.name()+"gpr", v.text("%d:V = # %a:"+gpr), func(x *Exec) { v.fill(x, func(int) Word { return x.get(1) }) })
	isa.real("shuffles", "DUP"+v.name()+"lane", v.text("%d:V = # "+from), func(x *Exec) { v.fill(x, func(int) Word { return lane(x, 1) }) })
	if v != wide {
		return
	}
	insert := func(x *Exec, w Word) {
		x.Values[0].Copy(x.Values[1])
		x.setElem(0, x.field(2, v.count), v.size, w)
	}
	size := fmt.Sprint("i", v.bits())
	isa.real("tied", "INSv"+size+"gpr", v.text("%d:q = # %d, range(0, LAST), %a:"+gpr), func(x *Exec) { insert(x, x.get(3)) })
	isa.real("tied", "INSv"+size+"lane", v.text("%d:q = # %d, range(0, LAST), "+from), func(x *Exec) { insert(x, lane(x, 3)) })
	extract := func(x *Exec) { x.set(0, lane(x, 1)) }
	isa.real("shuffles", "UMOVv"+size, "%d:"+gpr+" = # "+from, extract)
	isa.real("shuffles", "DUP"+size, "%d:"+v.letter()+" = # "+from, extract)
	isa.opcodes["CPY"+size] = isa.opcodes["DUP"+size] // its name before LLVM 14
	for _, r := range gprSizes {
		if v.bits() < r.bits {
			isa.real("shuffles", fmt.Sprint("SMOVv", size, "to", r.bits), r.text("%d:R = # "+from), func(x *Exec) { x.set(0, lane(x, 1).sext(v.bits())) })
		}
	}
}
