package aarch64

import (
	"fmt"
	"math"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addMoves adds what moves registers, elements and immediates without computing.
func addMoves(isa *target.ISA) {
	for name, text := range target.Pairs(
		"FMOVSr", "%d:s = # %a:s", "FMOVWSr", "%d:s = # %a:w", "FMOVSWr", "%d:w = # %a:s",
		"FMOVDr", "%d:d = # %a:d", "FMOVXDr", "%d:d = # %a:x", "FMOVDXr", "%d:x = # %a:d") {
		addOpcode(isa, "moves", name, text, target.Opcode{Kind: target.Move, Eval: target.CopyValue})
	}
	addReal(isa, "moves", "FMOVS0", "%d:s = #", func(x *target.Exec) { x.Values[0].Zero() })
	addReal(isa, "moves", "FMOVD0", "%d:d = #", func(x *target.Exec) { x.Values[0].Zero() })
	define(isa, "FMOVH0", "%d:h = #", func(x *target.Exec) { x.Values[0].Zero() })
	for name, text := range target.Pairs(
		"FMOVHr", "%d:h = # %a:h", "FMOVWHr", "%d:h = # %a:w", "FMOVXHr", "%d:h = # %a:x", "FMOVHWr", "%d:w = # %a:h", "FMOVHXr", "%d:x = # %a:h") {
		addOpcode(isa, unselected, name, text, target.Opcode{Kind: target.Move, Eval: func(x *target.Exec) { x.Set(0, x.Get(1)) }})
	}
	define(isa, "FMOVDXHighr", "%d:x = # %a:q, 1", func(x *target.Exec) { x.Set(0, x.Elem(1, 1, 8)) })
	isa.Use("moves", "%d:x = ORRXrs $xzr, %a:x, 0", "%d:w = ORRWrs $wzr, %a:w, 0", "%d:q = ORRv16i8 %a:q, %a", "%d:d = ORRv8i8 %a:d, %a")
	isa.Use("zero-extends", "%d:w = ORRWrs $wzr, %a:w, 0", "%d:w = ORRWrr $wzr, %a:w", "%d:x = ORRXrs $xzr, %a:x, 0",
		"%d:w = MOVi32imm any(32)", "%d:d = FMOVDr %a:d", "%d:s = FMOVWSr %a:w", "%d:w = COPY $wzr", "%d:x = COPY $xzr")
	addVectorConstants(isa)
	for _, v := range arrangements {
		addPermutes(isa, v)
		addElements(isa, v)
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

func addVectorConstants(isa *target.ISA) {
	def := func(name string, v arrangement, shift string, value func(x *target.Exec, n int) uint64) {
		addReal(isa, "vectors", name, v.text("%d:V = # range(0, 255)"+shift), func(x *target.Exec) {
			w := word.Known(value(x, x.Field(1, 256)))
			v.fill(x, func(int) word.Word { return w })
		})
	}
	mask := func(_ *target.Exec, n int) uint64 { return byteMask(n) }
	plain := func(_ *target.Exec, n int) uint64 { return uint64(n) }
	single := func(_ *target.Exec, n int) uint64 { return uint64(math.Float32bits(float32(smallFloat(n)))) }
	def("MOVID", v1i64, "", mask)
	def("MOVIv2d_ns", v2i64, "", mask)
	def("MOVIv8b_ns", v8i8, "", plain)
	def("MOVIv16b_ns", v16i8, "", plain)
	def("FMOVv2f32_ns", v2i32, "", single)
	def("FMOVv4f32_ns", v4i32, "", single)
	def("FMOVv2f64_ns", v2i64, "", func(_ *target.Exec, n int) uint64 { return math.Float64bits(smallFloat(n)) })
	isa.Use("moves", "%d:q = MOVIv2d_ns range(0, 255)", "%d:d = MOVID range(0, 255)")
	for name, invert := range target.Pairs("MOVI", "", "MVNI", "not") {
		flip := word.Truth(invert != "").Sext(1).Bits
		for _, v := range []arrangement{v4i16, v8i16, v2i32, v4i32} {
			def(name+v.name(), v, ", "+target.OneOf([]int{0, 8, 16, 24}[:v.size]...), func(x *target.Exec, n int) uint64 { return uint64(n)<<x.Field(2, 32) ^ flip })
			if v.size == 4 { // these shift ones in
				def(fmt.Sprintf("%sv%ds_msl", name, v.count), v, ", oneof(264 | 272)", func(x *target.Exec, n int) uint64 { return (uint64(n+1)<<(x.Imm(2)&63) - 1) ^ flip })
			}
		}
	}
	for _, v := range []arrangement{v4i16, v8i16, v2i32, v4i32} {
		for _, op := range []word.NamedOp{{Name: "ORR", F: word.BitOr}, {Name: "BIC", F: word.AndNot}} {
			define(isa, op.Name+v.name(), v.text("%d:V = # %d, range(0, 255), oneof(0 | 8)"), func(x *target.Exec) {
				w := x.Get(2).Shl(x.Field(3, 32))
				v.fill(x, func(k int) word.Word { return op.F(v.get(x, 1, k), w, v.bits()) })
			})
		}
	}
	for name, v := range map[string]arrangement{"FMOVHi": v1i16, "FMOVSi": v1i32, "FMOVDi": v1i64, "FMOVv4f16_ns": v4i16, "FMOVv8f16_ns": v8i16} {
		define(isa, name, v.text("%d:V = # range(0, 255)"), func(x *target.Exec) {
			w := word.FromFloat(smallFloat(x.Field(1, 256)), v.bits(), true)
			v.fill(x, func(int) word.Word { return w })
		})
	}
	// Negating a constant gives some that no move does.
	for _, v := range []arrangement{v2i32, v4i32, v2i64} {
		isa.Use("vectors", named("FNEG"+v.floatName(), v.text("%d:V = # %a:V")))
	}
}

// either returns element k of operands 1 and 2 laid end to end.
func (v arrangement) either(x *target.Exec, k int) word.Word {
	return v.get(x, 1+k/v.count%2, k%v.count)
}

func (v arrangement) permute(x *target.Exec, p word.Permute) {
	v.fill(x, func(k int) word.Word { return v.either(x, p.Index(k, v.count)) })
}

// reverse reverses the elements within each group of this many bits.
func (v arrangement) reverse(x *target.Exec, group int) {
	v.fill(x, func(k int) word.Word { return v.get(x, 1, k^max(0, group/v.bits()-1)) })
}

func addPermutes(isa *target.ISA, v arrangement) {
	for _, p := range word.Permutes {
		addReal(isa, "shuffles", p.Name+v.name(), v.text("%d:V = # %a:V, %b:V"), func(x *target.Exec) { v.permute(x, p) })
	}
	for group := 64; group > v.bits(); group /= 2 {
		addReal(isa, "shuffles", fmt.Sprint("REV", group, v.name()), v.text("%d:V = # %a:V"), func(x *target.Exec) { v.reverse(x, group) })
	}
	if v.size > 1 {
		return
	}
	addReal(isa, "shuffles", "EXT"+v.name(), v.text("%d:V = # %a:V, %b:V, range(0, LAST)"), func(x *target.Exec) {
		first := x.Field(3, v.count)
		v.fill(x, func(k int) word.Word { return v.either(x, first+k) })
	})
	for count, table := range target.Pairs("One", "q", "Two", "qq", "Three", "qqq", "Four", "qqqq") {
		// Random bytes would nearly all be past the table's end.
		text := fmt.Sprintf("%%t1:V = MOVIv%db_ns oneof(15 | 31 | 127)\n%%t2:V = AND%s %%b:V, %%t1\n%%d:V = # %%a:%s, %%t2", v.count, v.name(), table)
		addReal(isa, "shuffles", "TBL"+v.name()+count, v.text(text), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word {
				index := v.get(x, 2, k)
				w := v.get(x, 1, int(index.Bits))
				w.Poison |= word.Derived(0, index).Poison
				return w
			})
		})
		define(isa, "TBX"+v.name()+count, v.text("%d:V = # %d, %a:"+table+", %b:V"), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word {
				index := v.get(x, 3, k)
				return word.Choose(word.Truth(index.Bits < uint64(16*len(table)), index), v.get(x, 2, int(index.Bits)), v.get(x, 1, k))
			})
		})
	}
}

func addElements(isa *target.ISA, v arrangement) {
	gpr, wide := "w", arrangement{16 / v.size, v.size}
	if v.size == 8 {
		gpr = "x"
	}
	lane := func(x *target.Exec, i int) word.Word { return wide.get(x, i, x.Field(i+1, wide.count)) }
	from := wide.text("%a:q, range(0, LAST)")
	addReal(isa, "shuffles", "DUP"+v.name()+"gpr", v.text("%d:V = # %a:"+gpr), func(x *target.Exec) { v.fill(x, func(int) word.Word { return x.Get(1) }) })
	addReal(isa, "shuffles", "DUP"+v.name()+"lane", v.text("%d:V = # "+from), func(x *target.Exec) { v.fill(x, func(int) word.Word { return lane(x, 1) }) })
	if v != wide {
		return
	}
	insert := func(x *target.Exec, w word.Word) {
		x.Values[0].Copy(x.Values[1])
		x.SetElem(0, x.Field(2, v.count), v.size, w)
	}
	size := fmt.Sprint("i", v.bits())
	addReal(isa, "tied", "INSv"+size+"gpr", v.text("%d:q = # %d, range(0, LAST), %a:"+gpr), func(x *target.Exec) { insert(x, x.Get(3)) })
	addReal(isa, "tied", "INSv"+size+"lane", v.text("%d:q = # %d, range(0, LAST), "+from), func(x *target.Exec) { insert(x, lane(x, 3)) })
	extract := func(x *target.Exec) { x.Set(0, lane(x, 1)) }
	addReal(isa, "shuffles", "UMOVv"+size, "%d:"+gpr+" = # "+from, extract)
	addReal(isa, "shuffles", "DUP"+size, "%d:"+v.letter()+" = # "+from, extract)
	define(isa, "UMOVv"+size+"_idx0", "%d:"+gpr+" = # %a:q, 0", extract)
	isa.Define(target.Opcode{Operands: 3, Eval: extract}, "CPY"+size) // its name before LLVM 14
	for _, r := range gprSizes {
		if v.bits() < r.bits {
			name, extend := fmt.Sprint("SMOVv", size, "to", r.bits), func(x *target.Exec) { x.Set(0, lane(x, 1).Sext(v.bits())) }
			addReal(isa, "shuffles", name, r.text("%d:R = # "+from), extend)
			define(isa, name+"_idx0", r.text("%d:R = # %a:q, 0"), extend)
		}
	}
}
