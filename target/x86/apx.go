package x86

import (
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addAPX adds the variants of integer opcodes that have a new destination (ND) or set no flags
// (NF), and the conditional compares.
func addAPX(isa *target.ISA, extended []definition) {
	for _, d := range extended {
		r := row{isa: isa, Opcode: d.Opcode}
		variant := func(suffix, layout string) {
			r.define(d.name+suffix, parseLayout(layout), d.eval)
			if !strings.HasPrefix(d.name, "ADC") && !strings.HasPrefix(d.name, "SBB") && !strings.HasPrefix(d.name, "NOT") {
				l := parseLayout(layout)
				l.noFlags = true
				r.define(d.name+"_NF"+strings.TrimPrefix(suffix, "_EVEX"), l, d.eval)
			}
		}
		variant("_EVEX", d.layout)
		if result, others, tied := strings.Cut(d.layout, " = t"); tied {
			variant("_ND", "r"+result[1:]+" = "+result+others)
		}
	}
	r := opcodes(isa)
	for _, n := range widths {
		if n > 8 {
			r.defFolded(ofBits("CMOV#r*_ND", n), ofBits("r# = r# *# i", n), conditionalMove)
		}
		immediate := "i"
		if n == 64 {
			immediate = "i32"
		}
		for _, op := range binaryOps {
			if op.flagsOnly {
				name, eval := ofBits("C"+op.name+"#", n), conditionalCompare(op.f, n)
				r.defFolded(name+"*r", ofBits("= *# r# i i", n), eval)
				r.defFolded(name+"*"+immediate, ofBits("= *# i i i", n), eval)
				if op.name == "CMP" {
					r.def(name+"rm", ofBits("= r# m# i i", n), eval)
				}
			}
		}
	}
}

// conditionalCompare returns the eval of CCMP or CTEST. If the condition fails, an immediate gives
// OF, SF, ZF and CF, and PF is CF. The codes of the parity conditions mean true and false.
func conditionalCompare(f arithmetic, n int) func(exec) {
	return func(x exec) {
		_, flags := f(x, x.arg(0), x.arg(1), word.Known(0), n)
		given, condition := x.arg(2), x.holds(3)
		if code := x.imm8(); code>>1 == 5 {
			condition = word.Truth(code&1 == 0)
		}
		x.setFlags(word.Choose(condition, flags, flagAt(given, carryFlag).Or(flagAt(given, parityFlag)).
			Or(flagAt(given.Shr(1), zeroFlag)).Or(flagAt(given.Shr(2), signFlag)).Or(flagAt(given.Shr(3), overflowFlag))))
	}
}
