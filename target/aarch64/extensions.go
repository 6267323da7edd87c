package aarch64

import (
	"hash/crc32"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addExtensions adds the integer opcodes that only some CPUs have.
func addExtensions(isa *target.ISA) {
	for _, r := range gprSizes {
		addShortSequences(isa, r)
	}
	addChecksums(isa)
	addDotProducts(isa, v2i32)
	addDotProducts(isa, v4i32)
	threeWay := func(name string, f func(a, b, c word.Word) word.Word) {
		define(isa, name, "%d:q = # %a:q, %b:q, %c:q", func(x *target.Exec) {
			v2i64.fill(x, func(k int) word.Word { return f(v2i64.get(x, 1, k), v2i64.get(x, 2, k), v2i64.get(x, 3, k)) })
		})
	}
	threeWay("EOR3", func(a, b, c word.Word) word.Word { return a.Xor(b).Xor(c) })
	threeWay("BCAX", func(a, b, c word.Word) word.Word { return a.Xor(b.And(c.Not())) })
	define(isa, "RAX1", "%d:q = # %a:q, %b:q", v2i64.binary(func(a, b word.Word, n int) word.Word { return a.Xor(word.RotateRight(b, word.Known(63), n)) }))
	define(isa, "XAR", "%d:q = # %a:q, %b:q, range(0, 63)", func(x *target.Exec) {
		v2i64.fill(x, func(k int) word.Word {
			return word.RotateRight(v2i64.get(x, 1, k).Xor(v2i64.get(x, 2, k)), x.Get(3), 64)
		})
	})
}

// addShortSequences adds FEAT_CSSC, which qemu 7 cannot run.
func addShortSequences(isa *target.ISA, r gprSize) {
	for _, op := range []word.NamedUnary{{Name: "ABS", F: word.Absolute}, {Name: "CNT", F: word.CountOnes}, {Name: "CTZ", F: word.TrailingZeros}} {
		isa.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) { x.Set(0, op.F(x.Get(1), r.bits)) }}, op.Name+r.letter+"r")
	}
	for _, op := range []word.NamedOp{
		{Name: "SMAX", F: word.SignedMax}, {Name: "SMIN", F: word.SignedMin}, {Name: "UMAX", F: word.UnsignedMax}, {Name: "UMIN", F: word.UnsignedMin},
	} {
		eval := func(x *target.Exec) { x.Set(0, op.F(x.Get(1), x.Get(2).Zext(r.bits), r.bits)) }
		isa.Define(target.Opcode{Operands: 3, Eval: eval}, op.Name+r.letter+"rr", op.Name+r.letter+"ri")
	}
}

func addChecksums(isa *target.ISA) {
	for name, polynomial := range map[string]uint64{"CRC32": crc32.IEEE, "CRC32C": crc32.Castagnoli} {
		for _, w := range widths {
			define(isa, name+w.letter+"rr", "%d:w = # %a:w, %b:"+w.class, func(x *target.Exec) {
				old, data := x.Get(1), x.Get(2).Zext(8*w.size)
				crc := old.Bits ^ data.Bits
				for range 8 * w.size {
					crc = crc>>1 ^ crc&1*polynomial
				}
				x.Set(0, word.Derived(crc, old, data))
			})
		}
	}
}

// addDotProducts adds the opcodes that add four products of bytes to each element of v.
func addDotProducts(isa *target.ISA, v arrangement) {
	bytes := arrangement{4 * v.count, 1}
	for name, signed := range map[string][2]bool{"UDOT": {false, false}, "SDOT": {true, true}, "USDOT": {false, true}} {
		dot := func(x *target.Exec, k int, b word.Word) word.Word {
			sum, a := v.get(x, 1, k), v.get(x, 2, k)
			for at := 0; at < 32; at += 8 {
				sum = sum.Add(a.Shr(at).Extend(8, signed[0]).Mul(b.Shr(at).Extend(8, signed[1])))
			}
			return sum
		}
		define(isa, name+bytes.name(), v.text(accumulatorShape), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return dot(x, k, v.get(x, 3, k)) })
		})
		define(isa, name+"lane"+bytes.name(), v.text("%d:V = # %d, %a:V, ")+v.elementText(), func(x *target.Exec) {
			v.fill(x, func(k int) word.Word { return dot(x, k, v.element(x, 3)) })
		})
	}
}
