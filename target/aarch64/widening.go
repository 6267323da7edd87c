package aarch64

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// wider returns the arrangement whose elements are twice the size of v's, and the first of v's
// elements that stand for them: those of a Q register are its upper half.
func (v arrangement) wider() (wide arrangement, first int) {
	wide = arrangement{min(v.count, 8/v.size), 2 * v.size}
	return wide, v.count - wide.count
}

func addWidening(isa *target.ISA, v arrangement) {
	wide, first := v.wider()
	suffix := v.name() + "_" + wide.name()
	for _, s := range signs {
		addLongPairs(isa, v, s)
	}
	define(isa, "SHLL"+v.name(), v.text("%d:q = # %a:V"), func(x *target.Exec) {
		wide.fill(x, func(k int) word.Word { return v.get(x, 1, first+k).Shl(v.bits()) })
	})
	for _, s := range signs {
		narrow := func(x *target.Exec, i, k int) word.Word { return v.get(x, i, first+k).Extend(v.bits(), s.signed) }
		picked := func(x *target.Exec, i int) word.Word { return v.element(x, i).Extend(v.bits(), s.signed) }
		def := func(feature, name, operands string, element func(x *target.Exec, k int) word.Word) {
			addReal(isa, feature, s.letter+name, v.text("%d:q = # "+operands), func(x *target.Exec) {
				wide.fill(x, func(k int) word.Word { return element(x, k) })
			})
		}
		def("vectors", "SHLL"+v.shiftName(), "%a:V, range(0, TOP)", func(x *target.Exec, k int) word.Word { return narrow(x, 1, k).Shl(x.Field(2, v.bits())) })
		def("vectors", "MULL"+suffix, "%a:V, %b:V", func(x *target.Exec, k int) word.Word { return narrow(x, 1, k).Mul(narrow(x, 2, k)) })
		for i, op := range []word.NamedOp{{Name: "ADD", F: word.Plus}, {Name: "SUB", F: word.Minus}} {
			def("vectors", op.Name+"L"+suffix, "%a:V, %b:V", func(x *target.Exec, k int) word.Word { return op.F(narrow(x, 1, k), narrow(x, 2, k), 64) })
			def("vectors", op.Name+"W"+suffix, "%a:q, %b:V", func(x *target.Exec, k int) word.Word { return op.F(wide.get(x, 1, k), narrow(x, 2, k), 64) })
			accumulate := []string{"MLAL", "MLSL"}[i]
			def("vectors", accumulate+suffix, "%d, %a:V, %b:V", func(x *target.Exec, k int) word.Word {
				return op.F(wide.get(x, 1, k), narrow(x, 2, k).Mul(narrow(x, 3, k)), 64)
			})
			if v.size > 1 {
				def(unselected, accumulate+v.name()+"_indexed", "%d, %a:V, "+v.elementText(), func(x *target.Exec, k int) word.Word {
					return op.F(wide.get(x, 1, k), narrow(x, 2, k).Mul(picked(x, 3)), 64)
				})
			}
		}
		if v.size > 1 {
			def(unselected, "MULL"+v.name()+"_indexed", "%a:V, "+v.elementText(), func(x *target.Exec, k int) word.Word { return narrow(x, 1, k).Mul(picked(x, 2)) })
		}
		distance := func(x *target.Exec, i, k int) word.Word {
			return word.SignedDistance(narrow(x, i, k), narrow(x, i+1, k), 64)
		}
		def(unselected, "ABDL"+suffix, "%a:V, %b:V", func(x *target.Exec, k int) word.Word { return distance(x, 1, k) })
		def(unselected, "ABAL"+suffix, "%d, %a:V, %b:V", func(x *target.Exec, k int) word.Word { return wide.get(x, 1, k).Add(distance(x, 2, k)) })
	}
}

// addLongPairs adds the opcodes that sum neighbours into an element of twice their size.
func addLongPairs(isa *target.ISA, v arrangement, s sign) {
	pairs, feature := arrangement{v.count / 2, 2 * v.size}, "vectors"
	if s.signed {
		feature = unselected
	}
	sum := func(x *target.Exec, i, k int) word.Word {
		return v.get(x, i, 2*k).Extend(v.bits(), s.signed).Add(v.get(x, i, 2*k+1).Extend(v.bits(), s.signed))
	}
	addReal(isa, feature, s.letter+"ADDLP"+v.name()+"_"+pairs.name(), v.text(unaryShape), func(x *target.Exec) {
		pairs.fill(x, func(k int) word.Word { return sum(x, 1, k) })
	})
	addReal(isa, feature, s.letter+"ADALP"+v.name()+"_"+pairs.name(), v.text("%d:V = # %d, %a:V"), func(x *target.Exec) {
		pairs.fill(x, func(k int) word.Word { return pairs.get(x, 1, k).Add(sum(x, 2, k)) })
	})
}

// defNarrowing adds an opcode that halves elements. One with a Q result fills its upper half, and keeps
// the lower half of a tied source. f gets a wide element, and that of the second source or the immediate.
func (v arrangement) defNarrowing(isa *target.ISA, feature, name, second string, f word.BinaryOp) {
	wide, first := v.wider()
	text, src := "%d:V = # ", 1
	if first > 0 {
		text, src = text+"%d, ", 2
	}
	if text += "%a:" + wide.class(); second != "" {
		text += ", " + second
	}
	addReal(isa, feature, name, v.text(text), func(x *target.Exec) {
		v.fill(x, func(k int) word.Word {
			var b word.Word
			switch {
			case k < first:
				return v.get(x, 1, k)
			case second == "":
			case second[0] == '%':
				b = wide.get(x, src+1, k-first)
			default:
				b = x.Get(src + 1)
			}
			return f(wide.get(x, src, k-first), b, wide.bits())
		})
	})
}

func addNarrowing(isa *target.ISA, v arrangement) {
	wide, _ := v.wider()
	v.defNarrowing(isa, "vectors", "XTN"+v.name(), "", func(a, _ word.Word, _ int) word.Word { return a })
	v.defNarrowing(isa, "vectors", "SHRN"+v.shiftName(), "range(1, TOP)", word.ShiftRight)
	v.defNarrowing(isa, unselected, "RSHRN"+v.shiftName(), "range(1, BITS)", sign{}.shiftRounding)
	for _, op := range []word.NamedOp{{Name: "ADDHN", F: word.Plus}, {Name: "SUBHN", F: word.Minus}} {
		name := op.Name + wide.name() + "_" + v.name()
		v.defNarrowing(isa, "vectors", name, "%b:q", func(a, b word.Word, n int) word.Word { return op.F(a, b, n).Shr(n / 2) })
		v.defNarrowing(isa, unselected, "R"+name, "%b:q", func(a, b word.Word, n int) word.Word {
			return op.F(a, b, n).Add(word.Known(1 << (n/2 - 1))).Shr(n / 2)
		})
	}
}
