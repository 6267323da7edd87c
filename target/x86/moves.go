package x86

import (
	"fmt"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

func move(x exec)     { x.putValue(x.value(0)) }
func moveWord(x exec) { x.put(x.arg(0)) }

func zeroResult(x exec) { x.put(word.Known(0)) }

// moveForms yields the names and layouts of a load, a move between registers and a store. In the
// name, "*" becomes "rm", "rr" and "mr".
func moveForms(name, class string, n int) func(yield func(name, layout string) bool) {
	return target.Pairs(
		strings.Replace(name, "*", "rm", 1), ofBits(class+" = m#", n),
		strings.Replace(name, "*", "rr", 1), class+" = "+class,
		strings.Replace(name, "*", "mr", 1), ofBits("m# = "+class, n))
}

// moves adds the three moveForms. They may carry undefined lanes along, as copies and spills do.
func (r row) moves(name, class string, n int) {
	for name, layout := range moveForms(name, class, n) {
		r.as(target.Move).def(name, layout, move)
	}
}

// addMoves adds the moves and extensions of general registers.
func addMoves(isa *target.ISA) {
	r := row{isa: isa, Shape: target.Shape{Feature: "moves"}}
	indexed := row{isa: isa, Shape: target.Shape{Feature: "memory"}}
	for _, n := range widths {
		r.moves(ofBits("MOV#*", n), ofBits("r#", n), n)
		name := ofBits("MOV#*i", n)
		if r.imm = fmt.Sprintf("any(%d)", min(n, 32)); n == 64 {
			name += "32"
		}
		r.defFolded(name, ofBits("*# = i", n), moveWord)
		const address = "%p:r64, oneof(1 | 2 | 8), %i:i64, oneof(0 | 3), $noreg"
		indexed.use(ofBits("%d:r# = MOV#rm "+address+" :: (load (s#), align 1)", n), ofBits("MOV#mr "+address+", %a:r# :: (store (s#), align 1)", n))
	}
	r.imm = "any(64)"
	r.def("MOV64ri", "r64 = i", moveWord)
	r.imm = "range(0, 2147483647)"
	r.def("MOV32ri64", "r64 = i", func(x exec) { x.put(x.arg(0).Zext(32)) })
	r.needing(unselected).moves("MOV8*_NOREX", "h8", 8)
	r.implicit = deadFlags
	r.def("MOV32r0", "r32 =", zeroResult)
	r.use("%d:r32 = MOV32r0 " + deadFlags) // twice, since it is what is rematerialized most

	r = row{isa: isa, Shape: target.Shape{Feature: "extensions"}}
	r.use("%d:r32 = MOV32rr %a:r32")
	for _, sign := range []string{"Z", "S"} {
		extend := func(x exec) { x.put(x.arg(0).Extend(x.sources[0].bits, sign == "S")) }
		for i, to := range widths {
			for _, from := range widths[:i] {
				if from < 32 || sign == "S" {
					r.defFolded(fmt.Sprintf("MOV%sX%dr*%d", sign, to, from), fmt.Sprintf("r%d = *%d", to, from), extend)
				}
			}
		}
		r.def("MOV"+sign+"X32rr8_NOREX", "a32 = h8", extend)
		r.needing(unselected).def("MOV"+sign+"X32rm8_NOREX", "a32 = m8", extend)
	}
}

// addSpecialMoves adds the short spellings of constants, and the moves that swap bytes or bypass the cache.
func addSpecialMoves(isa *target.ISA) {
	r := opcodes(isa)
	r.def("MOV32r1", "r32 =", func(x exec) { x.put(word.Known(1)) })
	r.def("MOV32r_1", "r32 =", func(x exec) { x.put(word.Known(0).Not()) })
	r.def("MOV32ImmSExti8", "r32 = i", moveWord)
	r.def("MOV64ImmSExti8", "r64 = i", moveWord)
	r.def("MOVNTImr", "m32 = r32", move)
	r.def("MOVNTI_64mr", "m64 = r64", move)
	for _, n := range widths[1:] {
		for name, layout := range moveForms(ofBits("MOVBE#*", n), ofBits("r#", n), n) {
			r.def(name, layout, func(x exec) { x.put(word.ReverseBytes(x.arg(0), n)) })
		}
	}
}

// addMaskMoves adds what copies and spills AVX-512's mask registers, which the generator lacks.
func addMaskMoves(isa *target.ISA) {
	r := row{isa: isa, Shape: target.Shape{Feature: "moves", Needs: "evex"}, Opcode: target.Opcode{Kind: target.Move}}
	for _, n := range widths {
		name, general := "KMOV"+letter(n), ofBits("r#", max(n, 32))
		for suffix, layout := range target.Pairs("kk", "k# = k#", "km", "k# = m#", "mk", "m# = k#", "kr", "k# = "+general, "rk", general+" = k#") {
			r.def(name+suffix, ofBits(layout, n), moveWord)
		}
	}
}

// addMMXMoves does the same for MMX registers.
func addMMXMoves(isa *target.ISA) {
	r := row{isa: isa, Shape: target.Shape{Feature: "moves"}}
	r.moves("MMX_MOVQ64*", "v64", 64)
	r.Kind = target.Move
	r.def("MMX_MOVD64to64rr", "v64 = r64", moveWord)
	r.def("MMX_MOVD64from64rr", "r64 = v64", moveWord)
}
