package target

import (
	"fmt"
	"strings"
)

func x86Move(x x86Exec)     { x.putValue(x.value(0)) }
func x86MoveWord(x x86Exec) { x.put(x.arg(0)) }
func x86Clear(x x86Exec)    { x.put(known(0)) }

// moves adds a move between registers, a load and a store. In the name, "*" becomes "rr", "rm" or "mr".
// All three may carry undefined lanes along, as copies and spills do.
func (r x86Row) moves(name, class string, n int) {
	r.def(strings.Replace(name, "*", "rm", 1), ofBits(class+" = m#", n), x86Move)
	r.Kind = Move
	r.def(strings.Replace(name, "*", "rr", 1), class+" = "+class, x86Move)
	r.def(strings.Replace(name, "*", "mr", 1), ofBits("m# = "+class, n), x86Move)
}

// addX86Moves adds the moves and extensions of general registers.
func addX86Moves(isa *instructionSet) {
	r := x86Row{isa: isa, Shape: Shape{Feature: "moves"}}
	indexed := x86Row{isa: isa, Shape: Shape{Feature: "memory"}}
	for _, n := range x86Widths {
		r.moves(ofBits("MOV#*", n), ofBits("r#", n), n)
		name := ofBits("MOV#*i", n)
		if r.imm = fmt.Sprintf("any(%d)", min(n, 32)); n == 64 {
			name += "32"
		}
		r.defFolded(name, ofBits("*# = i", n), x86MoveWord)
		const address = "%p:r64, oneof(1 | 2 | 8), %i:i64, oneof(0 | 3), $noreg"
		indexed.use(ofBits("%d:r# = MOV#rm "+address+" :: (load (s#), align 1)", n), ofBits("MOV#mr "+address+", %a:r# :: (store (s#), align 1)", n))
	}
	r.imm = "any(64)"
	r.def("MOV64ri", "r64 = i", x86MoveWord)
	r.imm = "range(0, 2147483647)"
	r.def("MOV32ri64", "r64 = i", func(x x86Exec) { x.put(x.arg(0).zext(32)) })
	r.needing(unselected).moves("MOV8*_NOREX", "h8", 8)
	r.implicit = x86DeadFlags
	r.def("MOV32r0", "r32 =", x86Clear)
	r.use("%d:r32 = MOV32r0 " + x86DeadFlags) // twice, since it is what is rematerialized most

	r = x86Row{isa: isa, Shape: Shape{Feature: "extensions"}}
	r.use("%d:r32 = MOV32rr %a:r32")
	for _, sign := range []string{"Z", "S"} {
		extend := func(x x86Exec) { x.put(x.arg(0).extend(x.sources[0].bits, sign == "S")) }
		for i, to := range x86Widths {
			for _, from := range x86Widths[:i] {
				if from < 32 || sign == "S" {
					r.defFolded(fmt.Sprintf("MOV%sX%dr*%d", sign, to, from), fmt.Sprintf("r%d = *%d", to, from), extend)
				}
			}
		}
		r.def("MOV"+sign+"X32rr8_NOREX", "a32 = h8", extend)
		r.needing(unselected).def("MOV"+sign+"X32rm8_NOREX", "a32 = m8", extend)
	}
}

// addX86MaskMoves adds what copies and spills AVX-512's mask registers, which the generator lacks.
func addX86MaskMoves(isa *instructionSet) {
	r := x86Row{isa: isa, Shape: Shape{Feature: "moves", Needs: "evex"}, Opcode: Opcode{Kind: Move}}
	for i, n := range x86Widths {
		name, gpr := "KMOV"+"BWDQ"[i:i+1], ofBits("r#", max(n, 32))
		for suffix, layout := range ordered("kk", "k# = k#", "km", "k# = m#", "mk", "m# = k#", "kr", "k# = "+gpr, "rk", gpr+" = k#") {
			if r.Kind = Move; suffix == "km" {
				r.Kind = Real
			}
			r.def(name+suffix, ofBits(layout, n), x86MoveWord)
		}
	}
}

// addX86MMXMoves does the same for MMX registers.
func addX86MMXMoves(isa *instructionSet) {
	r := x86Row{isa: isa, Shape: Shape{Feature: "moves"}}
	r.moves("MMX_MOVQ64*", "v64", 64)
	r.Kind = Move
	r.def("MMX_MOVD64to64rr", "v64 = r64", x86MoveWord)
	r.def("MMX_MOVD64from64rr", "r64 = v64", x86MoveWord)
}
