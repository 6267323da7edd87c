package riscv

import (
	"math"
	"math/big"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A format is a size of floating-point value, with its letter in opcodes and its key in shapes.
type format struct {
	letter, class string
	bits          int
}

var formats = []format{{"H", "", 16}, {"S", "f", 32}, {"D", "d", 64}}

// The rounding modes. The dynamic one is that in FRM, which is taken to be nearestEven.
const (
	nearestEven = iota
	towardZero
	down
	up
	nearestAway
	dynamic = 7
)

var (
	toInteger = [...]func(float64) float64{math.RoundToEven, math.Trunc, math.Floor, math.Ceil, math.Round}
	bigModes  = [...]big.RoundingMode{big.ToNearestEven, big.ToZero, big.ToNegativeInf, big.ToPositiveInf, big.ToNearestAway}
)

// mode returns the rounding mode in operand k. Older releases give none to a conversion that is exact.
func mode(x *target.Exec, k int) int {
	if ops := x.Instr.Ops; k >= len(ops) || ops[k].Kind != mir.Imm || ops[k].Imm == dynamic {
		return nearestEven
	}
	return x.Field(k, len(toInteger))
}

// nearest refuses any other rounding mode in operand k.
func nearest(x *target.Exec, k int) {
	if mode(x, k) != nearestEven {
		x.Unsupported(k)
	}
}

const (
	roundsDynamically = ", 7, implicit $frm"
	roundsAnyWay      = ", range(0, 4)"
)

// addFloats is compute for an opcode on these formats. The generator has no half-precision registers.
func (i isa) addFloats(name, text string, f func(*target.Exec) word.Word, on ...format) {
	for _, each := range on {
		if each.class == "" {
			i.Define(target.Opcode{Operands: countOperands(text), Eval: func(x *target.Exec) { x.Set(0, f(x)) }}, name)
			return
		}
	}
	i.compute("floats", name, text, f)
}

func (i isa) addFloat() {
	for _, f := range formats {
		i.addArithmetic(f)
		i.addConversions(f)
	}
	i.Use("moves", "%d:f = FSGNJ_S %a:f, %a", "%d:d = FSGNJ_D %a:d, %a")
	if i.xlen == 32 {
		i.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).Or(x.Get(2).Shl(32))) }}, "BuildPairF64Pseudo", "FMVP_D_X")
		i.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) {
			x.Set(0, x.Get(2))
			x.Set(1, x.Get(2).Shr(32))
		}}, "SplitF64Pseudo")
	}
}

func (i isa) addArithmetic(f format) {
	n := f.bits
	a, b, c, result := "%a:"+f.class, ", %b:"+f.class, ", %c:"+f.class, "%d:"+f.class+" = # "
	def := func(name, text string, eval func(*target.Exec) word.Word) {
		i.addFloats(name+"_"+f.letter, text, eval, f)
	}
	for _, op := range []word.NamedOp{{Name: "FADD", F: word.FAdd}, {Name: "FSUB", F: word.FSub}, {Name: "FMUL", F: word.FMul}, {Name: "FDIV", F: word.FDiv}} {
		def(op.Name, result+a+b+roundsDynamically, func(x *target.Exec) word.Word {
			nearest(x, 3)
			return op.F(x.Get(1), x.Get(2), n)
		})
	}
	root := word.FloatUnary(math.Sqrt)
	def("FSQRT", result+a+roundsDynamically, func(x *target.Exec) word.Word {
		nearest(x, 2)
		return root(x.Get(1), n)
	})
	sign := word.Known(1 << (n - 1))
	// Bit 0 of the index negates the addend, and bit 1 the product.
	for negated, name := range []string{"FMADD", "FMSUB", "FNMSUB", "FNMADD"} {
		product, addend := sign.Mul(word.Known(uint64(negated>>1))), sign.Mul(word.Known(uint64(negated&1)))
		def(name, result+a+b+c+roundsDynamically, func(x *target.Exec) word.Word {
			nearest(x, 4)
			return word.FMA(x.Get(1).Xor(product), x.Get(2), x.Get(3).Xor(addend), n)
		})
	}
	for _, op := range []word.NamedOp{
		{Name: "FSGNJ", F: func(a, b word.Word, _ int) word.Word { return word.Blend(sign, b, a) }},
		{Name: "FSGNJN", F: func(a, b word.Word, _ int) word.Word { return word.Blend(sign, b.Not(), a) }},
		{Name: "FMIN", F: ignoringNaN(math.Min)}, {Name: "FMAX", F: ignoringNaN(math.Max)},
	} {
		def(op.Name, result+a+b, func(x *target.Exec) word.Word { return op.F(x.Get(1), x.Get(2), n) })
	}
	i.Lookup("FSGNJ_" + f.letter).IsMove = readsOneValueTwice
	def("FSGNJX", result+a+b, func(x *target.Exec) word.Word {
		if p, q := &x.Instr.Ops[1], &x.Instr.Ops[2]; p.Text == q.Text && p.Sub == q.Sub { // even an unknown sign cancels itself
			return word.FAbs(x.Get(1), n)
		}
		return x.Get(1).Xor(x.Get(2).And(sign))
	})
	for _, name := range []string{"FEQ", "FLT", "FLE"} {
		ifLess, ifEqual := word.Truth(name != "FEQ"), word.Truth(name != "FLT")
		def(name, "%d:x = # "+a+b, func(x *target.Exec) word.Word {
			x.Compare(x.Get(1), x.Get(2), n)
			less, same, _ := word.FCompare(x.Get(1), x.Get(2), n)
			return less.And(ifLess).Or(same.And(ifEqual))
		})
		i.Lookup(name + "_" + f.letter).Compares = true
	}
	def("FCLASS", "%d:x = # "+a, func(x *target.Exec) word.Word { return classify(x.Get(1).Zext(n), n) })
}

func readsOneValueTwice(in *target.Instr) bool {
	if len(in.Ops) < 3 {
		return false
	}
	a, b := &in.Ops[1], &in.Ops[2]
	return a.Text == b.Text && a.Sub == b.Sub && a.Has(mir.Undef) == b.Has(mir.Undef)
}

// ignoringNaN returns the operation that gives the other value if one is a NaN, and else f of both.
func ignoringNaN(f func(a, b float64) float64) word.BinaryOp {
	return word.FloatOp(func(a, b float64) float64 {
		switch {
		case math.IsNaN(a):
			return b
		case math.IsNaN(b):
			return a
		}
		return f(a, b)
	})
}

// classify sets one of ten bits. The first eight go from minus to plus infinity, and the others are
// for a signalling and a quiet NaN.
func classify(a word.Word, n int) word.Word {
	f, defined := a.Float(n)
	quiet := word.NaN(n).Bits
	quietBit := quiet & -quiet
	bit := 6
	switch {
	case math.IsNaN(f):
		if bit = 8; a.Bits&quietBit != 0 {
			bit = 9
		}
	case math.IsInf(f, 0):
		bit = 7
	case f == 0:
		bit = 4
	case a.Bits&(quiet-quietBit) == 0:
		bit = 5
	}
	if bit < 8 && math.Signbit(f) {
		bit = 7 - bit
	}
	if !defined {
		return word.Derived(1<<bit, a).Zext(10)
	}
	return word.Known(1 << bit)
}

func (i isa) addConversions(f format) {
	n, source, result := f.bits, " = # %a:"+f.class, "%d:"+f.class
	for _, integer := range []struct {
		letters string
		bits    int
		signed  bool
	}{{"W", 32, true}, {"WU", 32, false}, {"L", 64, true}, {"LU", 64, false}} {
		bits, signed := integer.bits, integer.signed
		if bits > i.xlen {
			continue
		}
		i.addFloats("FCVT_"+integer.letters+"_"+f.letter, "%d:x"+source+roundsAnyWay, func(x *target.Exec) word.Word {
			return floatToInt(x.Get(1), n, bits, signed, mode(x, 2)).Sext(bits)
		}, f)
		name := "FCVT_" + f.letter + "_" + integer.letters
		i.addFloats(name, result+" = # %a:x"+roundsAnyWay, func(x *target.Exec) word.Word {
			if n == 16 {
				nearest(x, 2)
			}
			return intToFloat(x.Get(1).Extend(bits, signed), signed, n, mode(x, 2))
		}, f)
		i.Lookup(name).Operands = 2
	}
	for _, from := range formats {
		if name := "FCVT_" + f.letter + "_" + from.letter; from != f {
			rounds := roundsDynamically
			if from.bits < n {
				rounds = ", 0"
			}
			i.addFloats(name, result+" = # %a:"+from.class+rounds, func(x *target.Exec) word.Word {
				nearest(x, 2)
				return word.FConvert(x.Get(1), from.bits, n)
			}, f, from)
			i.Lookup(name).Operands = 2
		}
	}
	if letter := map[int]string{16: "H", 32: "W", 64: "D"}[n]; n <= i.xlen {
		i.addFloats("FMV_X_"+letter, "%d:x"+source, func(x *target.Exec) word.Word { return x.Get(1).Sext(n) }, f)
		i.addFloats("FMV_"+letter+"_X", result+" = # %a:x", func(x *target.Exec) word.Word { return x.Get(1) }, f)
	}
}

// floatToInt saturates, and gives the largest integer for a NaN.
func floatToInt(a word.Word, from, to int, signed bool, mode int) word.Word {
	f, defined := a.Float(from)
	if math.IsNaN(f) {
		f = math.Inf(1)
	}
	w, _ := word.FloatToInt(word.FromFloat(toInteger[mode](f), 64, defined), 64, to, signed)
	return w
}

func intToFloat(a word.Word, signed bool, to, mode int) word.Word {
	if mode == nearestEven {
		return word.IntToFloat(a, 64, signed, to)
	}
	var rounded big.Float
	if rounded.SetMode(bigModes[mode]).SetPrec(53); to == 32 {
		rounded.SetPrec(24)
	}
	if signed {
		rounded.SetInt64(int64(a.Bits))
	} else {
		rounded.SetUint64(a.Bits)
	}
	f, _ := rounded.Float64()
	return word.FromFloat(f, to, a.Poison == 0)
}
