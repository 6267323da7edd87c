package aarch64

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/target"
)

// generatorClasses returns the generator's classes. A key has a letter for each register of a
// tuple. The keys "wsp" and "xsp" are for the operands
// that could be the stack pointer, and so cannot be the zero register.
func generatorClasses(t *target.Target, _ target.CPU) []*target.Class {
	var classes []*target.Class
	byKey := map[string]*target.Class{}
	add := func(key, name, feature string, subclasses ...string) {
		c := t.NewClass(name, key, strings.Count(key, key[:1]))
		c.Feature, c.Subclasses, c.Regs = feature, subclasses, registerNames(key[:1], c)
		classes, byKey[key] = append(classes, c), c
	}
	add("w", "GPR32", "", "gpr32common")
	add("x", "GPR64", "", "gpr64common", "gpr64noip", "tcgpr64")
	add("wsp", "GPR32common", "")
	add("xsp", "GPR64common", "", "tcgpr64")
	add("b", "FPR8", "fprs")
	add("h", "FPR16", "fprs")
	add("s", "FPR32", "fprs")
	add("d", "FPR64", "fprs")
	add("q", "FPR128", "fprs", "fpr128_lo")
	add("ww", "WSeqPairsClass", "pairs")
	add("xx", "XSeqPairsClass", "pairs")
	for _, key := range []string{"dd", "ddd", "dddd", "qq", "qqq", "qqqq"} {
		add(key, strings.ToUpper(key), "vector-tuples")
	}
	sub := func(key, index, part string) { t.AddSub(byKey[key], index, byKey[part]) }
	sub("x", "sub_32", "w")
	sub("xsp", "sub_32", "wsp")
	for _, half := range []string{"sube", "subo"} {
		sub("ww", half+"32", "w")
		sub("xx", half+"64", "x")
	}
	sub("xx", "sub_32", "w")
	for _, c := range classes {
		for _, other := range classes {
			if other == c || c.Lanes == 1 && other.Lanes == 1 && c.Bytes == other.Bytes {
				c.From = append(c.From, other)
			}
			switch {
			case c.Bank != "fpr" || other.Bank != "fpr":
			case c.Lanes == 1 && other.Lanes == 1 && other.Bytes < c.Bytes:
				sub(c.Key, other.Key+"sub", other.Key)
			case c.Key[0] == other.Key[0] && other.Lanes < c.Lanes:
				for first := 0; first+other.Lanes <= c.Lanes; first++ {
					sub(c.Key, target.TupleName(c.Key[:1]+"sub", first, other.Lanes), other.Key)
				}
			}
		}
	}
	sub("dd", "ssub", "s")
	sub("qq", "ssub", "s")
	return append(classes, types()...)
}

// registerNames returns the few registers that the generator names. Some are callee-saved, and some
// tuples wrap around from 31 to 0.
func registerNames(letter string, c *target.Class) []string {
	numbers, step := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 30, 31}, 1
	if c.Bank == "gpr" {
		numbers, step = []int{0, 1, 2, 3, 4, 5, 6, 7, 20, 21}, 2
	}
	var regs []string
	for _, first := range numbers {
		var names []string
		for i := 0; i < c.Lanes && slices.Contains(numbers, (first+i)%32); i++ {
			names = append(names, fmt.Sprint(letter, (first+i)%32))
		}
		if len(names) == c.Lanes && (c.Lanes == 1 || first%step == 0) {
			regs = append(regs, "$"+strings.Join(names, "_"))
		}
	}
	return regs
}
