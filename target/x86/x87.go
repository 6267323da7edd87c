package x86

import (
	"math/big"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// defaultControlWord is FPCW at the entry: round to nearest, at full precision.
const defaultControlWord = 0x37F

// x87Conditions are those of FCMOV, with their codes.
var x87Conditions = map[string]int{"B": 2, "NB": 3, "E": 4, "NE": 5, "BE": 6, "NBE": 7, "P": 10, "NP": 11}

func (x exec) roundingMode() int { return int(x.Fixed("$fpcw", false).Word().Bits >> 10 & 3) }

func (x exec) float80(i int) float80 { return readFloat80(x.value(i)) }

// compute80 sets the result to source 0 op b.
func (x exec) compute80(op operation80, b float80) {
	mode := x.roundingMode()
	op.apply(x.float80(0), b, mode).write(x.Values[0], mode)
}

// addX87 adds the pseudos that name their registers. The opcodes that use the stack are rewritten to
// these: see unstack. The names end in the bits of the type, but a register always has 80.
//
// Arithmetic on the types of 32 and 64 bits has no meaning. It keeps 80 bits unless its result is
// spilled, so a correct allocator may change what it computes. See widenArithmetic.
func addX87(isa *target.ISA) {
	r := opcodes(isa).touching("$fpcw", "")
	for _, n := range []int{32, 64, 80} {
		addX87Moves(r, n)
		sign := func(name string, f func(top word.Word) word.Word) {
			r.def(ofBits(name+"_Fp#", n), "r80 = r80", func(x exec) {
				move(x)
				setElement(x.Values[0], 4, 16, f(element(x.Values[0], 4, 16)))
			})
		}
		sign("CHS", func(top word.Word) word.Word { return word.FNeg(top, 16) })
		sign("ABS", func(top word.Word) word.Word { return word.FAbs(top, 16) })
		for name, code := range x87Conditions {
			r.def(ofBits("CMOV"+name+"_Fp#", n), "r80 = t r80", func(x exec) { x.choose(holds(x.Exec, code)) })
		}
		r.as(target.Pseudo).def(ofBits("CMOV_RFP#", n), "r80 = r80 r80 i", func(x exec) { x.choose(x.holds(2)) })
		compare := func(x exec) word.Word {
			x.Compare(x.arg(0), x.arg(1), 64)
			return floatFlags(compare80(x.float80(0), x.float80(1)))
		}
		r.defEach(ofBits("UCOM_FpIr# COM_FpIr#", n), "= r80 r80", func(x exec) { x.setFlags(compare(x)) })
		r.defEach(ofBits("UCOM_Fpr# COM_Fpr#", n), "= r80 r80", func(x exec) {
			const outcome = 1<<carryFlag | 1<<parityFlag | 1<<zeroFlag
			status := x.Fixed("$fpsw", true)
			status.SetWord(word.Blend(word.Known(outcome<<8), compare(x).Shl(8), status.Word()))
		})
	}
	addX87Arithmetic(r)

	r.def("FNSTCW16m", "m16 =", func(x exec) { x.put(x.Fixed("$fpcw", false).Word()) })
	r.touching("", "$fpcw").def("FLDCW16m", "= m16", func(x exec) { x.Fixed("$fpcw", true).SetWord(x.arg(0)) })
	r.touching("", "$ax").def("FNSTSW16r", "=", func(x exec) { x.Fixed("$ax", true).Copy(x.Fixed("$fpsw", false)) })
	r.touching("$ah", "").def("SAHF", "=", func(x exec) { x.setFlags(x.Fixed("$ah", false).Word().And(word.Known(0xC5)), overflowFlag) })
	isa.Define(target.Opcode{Kind: target.Ignored}, "WAIT")
}

func addX87Moves(r row, n int) {
	for digit := range uint64(2) {
		r.def(ofBits("LD_Fp#", int(digit))+ofBits("#", n), "r80 =", func(x exec) { fromInteger(word.Known(digit), 64).write(x.Values[0], 0) })
	}
	for _, size := range widths[1:] {
		form := ofBits("_Fp#m", size) + ofBits("#", n)
		if size < n { // the others round, or do not
			r.def("ILD"+form, ofBits("r80 = m#", size), func(x exec) { fromInteger(x.arg(0), size).write(x.Values[0], 0) })
		}
		r.def("IST"+form, ofBits("m# = r80", size), func(x exec) { x.put(x.float80(0).integer(size, x.roundingMode())) })
		r.def("ISTT"+form, ofBits("m# = r80", size), func(x exec) { x.put(x.float80(0).integer(size, 3)) })
		if size == 16 || size > n {
			continue
		}
		load, store := "LD"+form, ofBits("ST_Fp#m", n)
		if size == n {
			load = ofBits("LD_Fp#m", n)
		} else {
			store += ofBits("#", size)
		}
		r.def(load, ofBits("r80 = m#", size), func(x exec) { widen(x.arg(0), size).write(x.Values[0], 0) })
		r.def(store, ofBits("m# = r80", size), func(x exec) { x.put(x.float80(0).narrow(size, x.roundingMode())) })
	}
	if n == 80 {
		r.as(target.Move).def("LD_Fp80m", "r80 = m80", move)
		r.as(target.Move).def("ST_FpP80m", "m80 = r80", move)
	}
}

func addX87Arithmetic(r row) {
	reversed := func(op operation80) operation80 {
		return func(result, a, b *big.Float) *big.Float { return op(result, b, a) }
	}
	for name, op := range map[string]operation80{
		"ADD": (*big.Float).Add, "SUB": (*big.Float).Sub, "MUL": (*big.Float).Mul, "DIV": (*big.Float).Quo,
		"SUBR": reversed((*big.Float).Sub), "DIVR": reversed((*big.Float).Quo),
	} {
		def := func(form, source string, second func(x exec) float80) {
			r.def(name+form, "r80 = r80 "+source, func(x exec) { x.compute80(op, second(x)) })
		}
		if len(name) == 3 {
			def("_Fp80", "r80", func(x exec) float80 { return x.float80(1) })
		}
		for _, n := range widths[2:] {
			def(ofBits("_Fp80m#", n), ofBits("m#", n), func(x exec) float80 { return widen(x.arg(1), n) })
			def(ofBits("_FpI#m80", n/2), ofBits("m#", n/2), func(x exec) float80 { return fromInteger(x.arg(1), n/2) })
		}
	}
	root := operation80(func(result, a, _ *big.Float) *big.Float { return result.SetMode(big.ToNearestEven).Sqrt(a) })
	r.def("SQRT_Fp80", "r80 = r80", func(x exec) { x.compute80(root, x.float80(0)) })
}
