package riscv

import (
	"fmt"
	"strings"

	"mirfuzz/target"
)

// generatorClasses returns the generator's classes. The key "xj" is for the destination of
// a call. A vector class's key is its name.
func generatorClasses(t *target.Target, _ target.CPU) []*target.Class {
	var classes []*target.Class
	add := func(key, name, feature string, lanes int, regs string, subclasses ...string) *target.Class {
		c := t.NewClass(name, key, lanes)
		c.Feature, c.Subclasses, c.Regs, c.From = feature, subclasses, strings.Fields(regs), []*target.Class{c}
		classes = append(classes, c)
		return c
	}
	const general = "$x10 $x11 $x12 $x13 $x14 $x15 $x6 $x7 $x18 $x19"
	x := add("x", "GPR", "", 1, general, "gprnox0", "gprc", "gprtc")
	jalr := add("xj", "GPRJALR", "", 1, general)
	x.From, jalr.From = append(x.From, jalr), append(jalr.From, x)
	const floats = "$f0_# $f1_# $f8_# $f9_# $f10_# $f11_# $f12_#"
	// A double's low half is no float: unless the high half is all ones, an instruction reads it as a NaN.
	add("f", "FPR32", "fprs", 1, strings.ReplaceAll(floats, "#", "f"), "fpr32c")
	add("d", "FPR64", "fprs", 1, strings.ReplaceAll(floats, "#", "d"), "fpr64c")
	// GPRPair itself has the pair of X0, whose odd half is no register.
	pair := add("xx", "GPRPair_with_sub_gpr_even_in_GPRJALR", "pairs", 2, "$x10_x11 $x12_x13 $x14_x15 $x6_x7 $x18_x19")
	t.AddSub(pair, "sub_gpr_even", x)
	t.AddSub(pair, "sub_gpr_odd", x)

	groups := map[int]*target.Class{}
	vector := func(name, feature string, count, group int) *target.Class {
		c := add(strings.ToLower(name), name, feature, count*group, vectorNames(count, group), strings.ToLower(name)+"nov0")
		for part := 1; part <= group && part < c.Lanes; part *= 2 {
			for i := range c.Lanes / part {
				t.AddSub(c, fmt.Sprintf("sub_vrm%d_%d", part, i), groups[part])
			}
		}
		return c
	}
	groups[1] = vector("VR", "vector-groups", 1, 1)
	for _, group := range []int{2, 4, 8} {
		groups[group] = vector(fmt.Sprint("VRM", group), "vector-groups", 1, group)
	}
	for _, tuple := range [][2]int{{2, 1}, {3, 1}, {4, 1}, {5, 1}, {7, 1}, {8, 1}, {2, 2}, {3, 2}, {4, 2}, {2, 4}} {
		vector(fmt.Sprintf("VRN%dM%d", tuple[0], tuple[1]), "vector-tuples", tuple[0], tuple[1])
	}
	return classes
}

// vectorNames returns the tuples of count groups that lie within V8 to V23.
func vectorNames(count, group int) string {
	suffix := ""
	if group > 1 {
		suffix = fmt.Sprint("m", group)
	}
	var regs []string
	for first := 8; first+count*group <= 24; first += group {
		names := make([]string, count)
		for i := range names {
			names[i] = fmt.Sprintf("v%d%s", first+i*group, suffix)
		}
		regs = append(regs, "$"+strings.Join(names, "_"))
	}
	return strings.Join(regs, " ")
}
