package riscv

import (
	"fmt"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A binary is an operation on two general registers, with the opcodes that do it.
type binary struct {
	feature string
	// names lists the opcodes. One with a W at its end works on 32 bits and extends the sign, and only
	// RV64 has it. One with an I there, or just before the W, takes an immediate.
	names string
	f     word.BinaryOp
	// shifts says that the second operand is the number of a bit.
	shifts bool
}

var binaries = []binary{
	{"arithmetic", "ADD ADDI ADDW ADDIW", plus, false},
	{"arithmetic", "SUB SUBW", word.Minus, false},
	{"arithmetic", "MUL MULW", word.Times, false},
	{"arithmetic", "AND ANDI", word.BitAnd, false},
	{"arithmetic", "OR ORI", word.BitOr, false},
	{"arithmetic", "XOR XORI", word.BitXor, false},
	{"arithmetic", "SLL SLLI SLLW SLLIW", word.ShiftLeft, true},
	{"arithmetic", "SRL SRLI SRLW SRLIW", word.ShiftRight, true},
	{"arithmetic", "SRA SRAI SRAW SRAIW", word.ShiftArithmetic, true},
	{"arithmetic", "SH1ADD", shiftAdd(1, 64), false},
	{"arithmetic", "SH2ADD", shiftAdd(2, 64), false},
	{"arithmetic", "SH3ADD", shiftAdd(3, 64), false},
	{"compares", "SLT SLTI", word.Predicates["slt"], false},
	{"compares", "SLTU SLTIU", word.Predicates["ult"], false},
	{"compares", "MIN", word.SignedMin, false},
	{"compares", "MAX", word.SignedMax, false},
	{"compares", "MINU", word.UnsignedMin, false},
	{"compares", "MAXU", word.UnsignedMax, false},
	{"divisions", "MULH", word.ProductHigh(true), false},
	{"divisions", "MULHU", word.ProductHigh(false), false},
	{"divisions", "MULHSU", mixedProductHigh, false},
	{"divisions", "DIV DIVW", quotient(word.SignedDivide), false},
	{"divisions", "DIVU DIVUW", quotient(word.UnsignedDivide), false},
	{"divisions", "REM REMW", remainder(word.SignedDivide), false},
	{"divisions", "REMU REMUW", remainder(word.UnsignedDivide), false},
	{"bit-ops", "ANDN", word.AndNot, false},
	{"bit-ops", "ORN", word.OrNot, false},
	{"bit-ops", "XNOR", word.XorNot, false},
	{"bit-ops", "ROR RORI RORW RORIW", word.RotateRight, true},
	{"bit-ops", "ROL ROLW", func(a, b word.Word, n int) word.Word { return word.FunnelLeft(a, a, b, n) }, true},
	{"bit-ops", "BSET BSETI", withBit(word.BitOr), true},
	{"bit-ops", "BCLR BCLRI", withBit(word.AndNot), true},
	{"bit-ops", "BINV BINVI", withBit(word.BitXor), true},
	{"bit-ops", "BEXT BEXTI", func(a, b word.Word, n int) word.Word { return word.ShiftRight(a, b, n).Zext(1) }, true},
}

// plus keeps each bit's poison in its place if b is 0, since that is how a register is moved.
func plus(a, b word.Word, _ int) word.Word {
	if b == (word.Word{}) {
		return a
	}
	return a.Add(b)
}

// shiftAdd returns the operation that shifts the low bits of a, and adds b.
func shiftAdd(shift, bits int) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word { return plus(a.Zext(bits).Shl(shift), b, n) }
}

func withBit(f word.BinaryOp) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word { return f(a, word.ShiftLeft(word.Known(1), b, n), n) }
}

var unsignedProductHigh = word.ProductHigh(false)

// mixedProductHigh takes a as signed and b as unsigned.
func mixedProductHigh(a, b word.Word, n int) word.Word {
	return unsignedProductHigh(a, b, n).Sub(a.Sext(n).Sar(63).And(b))
}

// quotient gives all ones for a divisor of 0.
func quotient(divide word.BinaryOp) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word {
		if b.Bits == 0 {
			return word.Derived(^uint64(0), b)
		}
		return divide(a, b, n)
	}
}

func remainder(divide word.BinaryOp) word.BinaryOp {
	return func(a, b word.Word, n int) word.Word { return a.Sub(divide(a, b, n).Mul(b)) }
}

// A computation gives a result from the operands that start at an index.
type computation func(x *target.Exec, first int) word.Word

// eachBinary visits the opcodes of the table, with the shape of their two sources.
func (i isa) eachBinary(visit func(feature, name, sources string, f computation)) {
	for _, b := range binaries {
		for name := range strings.FieldsSeq(b.names) {
			n := i.xlen
			base, narrow := strings.CutSuffix(name, "W")
			if narrow {
				if n = 32; i.xlen == 32 {
					continue
				}
			}
			second, mask := "%b:x", word.Known(word.Ones(n))
			if b.shifts {
				mask = word.Known(uint64(n - 1))
			}
			if strings.HasSuffix(base, "I") || name == "SLTIU" {
				if second = "any(12)"; b.shifts {
					second = fmt.Sprintf("range(0, %d)", n-1)
				}
			}
			compares := b.feature == "compares"
			visit(b.feature, name, "%a:x, "+second, func(x *target.Exec, first int) word.Word {
				p, q := get(x, first).Zext(n), get(x, first+1).And(mask)
				if compares {
					x.Compare(p, q, n)
				}
				return b.f(p, q, n).Sext(n)
			})
		}
	}
}

func (i isa) addInteger() {
	i.eachBinary(func(feature, name, sources string, f computation) {
		i.compute(feature, name, "%d:x = # "+sources, func(x *target.Exec) word.Word { return f(x, 1) })
	})
	i.Lookup("ADDI").IsMove = func(in *target.Instr) bool { return len(in.Ops) > 2 && in.Ops[2].Kind == mir.Imm && in.Ops[2].Imm == 0 }
	unary := func(name string, n int, f word.UnaryOp) {
		i.compute("bit-ops", name, "%d:x = # %a:x", func(x *target.Exec) word.Word { return f(x.Get(1).Zext(n), n) })
	}
	for _, count := range []word.NamedUnary{{Name: "CLZ", F: word.LeadingZeros}, {Name: "CTZ", F: word.TrailingZeros}, {Name: "CPOP", F: word.CountOnes}} {
		small := func(a word.Word, n int) word.Word { return count.F(a, n).Zext(7) }
		if unary(count.Name, i.xlen, small); i.xlen == 64 {
			unary(count.Name+"W", 32, small)
		}
	}
	unary("SEXT_B", 8, word.Word.Sext)
	unary("SEXT_H", 16, word.Word.Sext)
	unary(fmt.Sprint("ZEXT_H_RV", i.xlen), 16, word.Word.Zext)
	unary(fmt.Sprint("REV8_RV", i.xlen), i.xlen, word.ReverseBytes)
	unary("ORC_B", i.xlen, orWithinBytes)
	i.compute("moves", "LUI", "%d:x = # range(0, 1048575)", func(x *target.Exec) word.Word { return get(x, 1).Shl(12).Sext(32) })
	i.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) { x.Set(0, x.Get(1)) }}, "PseudoMovImm", "PseudoLI")
	i.Define(target.Opcode{Kind: target.Move, Operands: 2, Eval: target.CopyValue}, "PseudoMV_FPR16INX", "PseudoMV_FPR32INX")
	i.Use("moves", "%d:x = ADDI $x0, any(12)", "%d:x = ADDI %a:x, 0", "%d:x = COPY $x0")
	if i.xlen == 64 {
		i.addUnsignedWords()
	}
}

// orWithinBytes sets all bits of each byte that is not 0.
func orWithinBytes(a word.Word, n int) (r word.Word) {
	for at := 0; at < n; at += 8 {
		r = r.Or(notEqual(a.Shr(at).Zext(8), word.Word{}, 8).Sext(1).Zext(8).Shl(at))
	}
	return r
}

// addUnsignedWords adds Zba's opcodes that take the low 32 bits of their first source.
func (i isa) addUnsignedWords() {
	for shift, name := range []string{"ADD_UW", "SH1ADD_UW", "SH2ADD_UW", "SH3ADD_UW"} {
		f := shiftAdd(shift, 32)
		i.compute("arithmetic", name, "%d:x = # %a:x, %b:x", func(x *target.Exec) word.Word { return f(x.Get(1), x.Get(2), 64) })
	}
	i.compute("arithmetic", "SLLI_UW", "%d:x = # %a:x, range(0, 63)", func(x *target.Exec) word.Word { return x.Get(1).Zext(32).Shl(x.Field(2, 64)) })
	i.Use("arithmetic", "%d:x = ADDIW %a:x, 0", "%d:x = ADD_UW %a:x, $x0")
	i.Use("bit-ops", "%d:x = ADDIW %a:x, 0")
}
