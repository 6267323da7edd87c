package x86

import (
	"fmt"
	"strings"

	"mirfuzz/target"
)

// generatorClasses returns the generator's classes. Each key ends in its bits:
//
//	r8 to r512   general and vector registers
//	i64          an index, which cannot be the stack pointer
//	a16 to a64   the four registers that have a second byte
//	h8           such a byte
//	f32, f64     a scalar in a vector register
func generatorClasses(t *target.Target, cpu target.CPU) []*target.Class {
	var classes []*target.Class
	byKey := map[string]*target.Class{}
	add := func(key, name, feature string, regs []string, subclasses ...string) {
		c := t.NewClass(name, key, 1)
		c.Feature, c.Regs, c.Subclasses = feature, regs, subclasses
		classes, byKey[key] = append(classes, c), c
	}
	// R14 is callee-saved, and from 6 on a low byte needs a REX prefix. RBX is left to the allocator,
	// which would else too often find no register with a second byte.
	general, abcd := []int{0, 1, 2, 6, 7, 8, 14}, []int{0, 1, 2}
	add("r32", "GR32", "", gprNames(general, 4), "gr32_nosp", "gr32_norex")
	// GR64 itself holds RIP, so it has no subregisters that an instruction could use.
	add("r64", "GR64_with_sub_8bit", "", gprNames(general, 8), "gr64_nosp", "gr64_norex_nosp")
	add("i64", "GR64_NOSP", "", gprNames(general, 8))
	add("r16", "GR16", "", gprNames(general, 2), "gr16_norex")
	add("r8", "GR8", "", gprNames(general, 1), "gr8_abcd_l")
	add("h8", "GR8_NOREX", "high-bytes", target.Each("$#h", "a c d"))
	for _, n := range widths[1:] {
		add(ofBits("a#", n), ofBits("GR#_ABCD", n), "high-bytes", gprNames(abcd, n/8))
	}
	extended, numbers := "", "0 1 2 3 8 15"
	if cpu.Can("evex") {
		extended, numbers = "X", "0 1 2 15 16 31"
	}
	add("r128", "VR128"+extended, "vector-registers", target.Each("$xmm#", numbers))
	if cpu.Can("vex") || cpu.Can("evex") {
		add("r256", "VR256"+extended, "vector-registers", target.Each("$ymm#", numbers))
	}
	if cpu.Can("evex") {
		add("r512", "VR512", "vector-registers", target.Each("$zmm#", numbers))
	}
	relateClasses(t, classes, byKey)
	for _, n := range widths[2:] {
		add(ofBits("f#", n), fmt.Sprint("FR", n, extended), "vector-registers", nil)
		byKey[ofBits("f#", n)].Forms = target.SSA | target.Virtual
	}
	return append(classes, types()...)
}

func gprNames(numbers []int, size int) (names []string) {
	for _, n := range numbers {
		names = append(names, "$"+x86GPR(n, size))
	}
	return names
}

// x86GPR returns the name of the low size bytes of the general register with this encoding.
func x86GPR(n, size int) string {
	if n >= 8 {
		return fmt.Sprint("r", n, [...]string{1: "b", 2: "w", 4: "d", 8: ""}[size])
	}
	word := [...]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}[n]
	return [...]string{1: strings.TrimSuffix(word, "x") + "l", 2: word, 4: "e" + word, 8: "r" + word}[size]
}

// relateClasses fills in the subregisters and the copies. A second byte never meets another
// kind of byte, since no instruction with a REX prefix can name it.
func relateClasses(t *target.Target, classes []*target.Class, byKey map[string]*target.Class) {
	for _, c := range classes {
		word, double := "r16", "r32"
		if c.Key[0] == 'a' {
			word, double = "a16", "a32"
		}
		for index, key := range target.Pairs("sub_8bit", "r8", "sub_8bit_hi", "h8", "sub_16bit", word, "sub_32bit", double, "sub_xmm", "r128", "sub_ymm", "r256") {
			if part := byKey[key]; part != nil && part.Bank == c.Bank && part.Bytes < c.Bytes && (key != "h8" || c.Key[0] == 'a') {
				t.AddSub(c, index, part)
			}
		}
		for _, other := range classes {
			if other.Bytes == c.Bytes && (other.Key == "h8") == (c.Key == "h8") {
				c.From = append(c.From, other)
			}
		}
	}
}
