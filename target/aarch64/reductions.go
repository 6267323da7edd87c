package aarch64

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// pairwise returns the Eval that applies f to the neighbours in two vectors laid end to end.
func (v arrangement) pairwise(f word.BinaryOp) func(*target.Exec) {
	return func(x *target.Exec) {
		v.fill(x, func(k int) word.Word { return f(v.either(x, 2*k), v.either(x, 2*k+1), v.bits()) })
	}
}

// across returns the Eval that reduces a vector with f, half by half.
func (v arrangement) across(f word.BinaryOp) func(*target.Exec) {
	var reduce func(x *target.Exec, first, n int) word.Word
	reduce = func(x *target.Exec, first, n int) word.Word {
		if n == 1 {
			return v.get(x, 1, first)
		}
		return f(reduce(x, first, n/2), reduce(x, first+n/2, n/2), v.bits()).Zext(v.bits())
	}
	return func(x *target.Exec) { x.Set(0, reduce(x, 0, v.count)) }
}

// longSum returns the Eval that sums a vector's extended elements.
func (v arrangement) longSum(signed bool) func(*target.Exec) {
	return func(x *target.Exec) {
		var sum word.Word
		for k := range v.count {
			sum = sum.Add(v.get(x, 1, k).Extend(v.bits(), signed))
		}
		x.Set(0, sum)
	}
}

// addReductions adds the opcodes that combine the elements of one vector.
func addReductions(isa *target.ISA) {
	pairwise := func(name string, v arrangement, f word.BinaryOp) {
		define(isa, name, v.text(binaryShape), v.pairwise(f))
	}
	across := func(name string, v arrangement, f word.BinaryOp) {
		define(isa, name, v.text("%d:"+v.letter()+" = # %a:V"), v.across(f))
	}
	for _, op := range []word.NamedOp{
		{Name: "ADD", F: word.Plus}, {Name: "SMAX", F: word.SignedMax}, {Name: "SMIN", F: word.SignedMin},
		{Name: "UMAX", F: word.UnsignedMax}, {Name: "UMIN", F: word.UnsignedMin},
	} {
		for _, v := range arrangements {
			if v.size < 8 || op.Name == "ADD" {
				pairwise(op.Name+"P"+v.name(), v, op.F)
			}
			if v.count > 2 {
				across(op.Name+"V"+v.name()+"v", v, op.F)
			}
		}
	}
	across("ADDPv2i64p", v2i64, word.Plus)
	for _, op := range append([]word.NamedOp{{Name: "FADD", F: word.FAdd}}, floatExtremes...) {
		for _, v := range floatVectors {
			pairwise(op.Name+"P"+v.floatName(), v, op.F)
			switch {
			case v.count == 2:
				across(op.Name+"P"+v.name()+"p", v, op.F)
			case op.Name != "FADD":
				across(op.Name+"V"+v.name()+"v", v, op.F)
			}
		}
		define(isa, op.Name+"Pv2i16p", "%d:h = # %a:d", arrangement{2, 2}.across(op.F))
	}
}
