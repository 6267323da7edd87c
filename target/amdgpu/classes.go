package amdgpu

import (
	"strconv"
	"strings"

	"mirfuzz/target"
)

// generatorClasses returns the tuples of each bank. The physical registers are few and low, so that
// tuples overlap often and those that llc reserves stay free.
func generatorClasses(t *target.Target, cpu target.CPU) []*target.Class {
	var classes []*target.Class
	align := map[*target.Class]int{}
	for _, bank := range []string{"vgpr", "sgpr", "agpr"} {
		for _, lanes := range []int{1, 2, 3, 4, 5, 6, 8, 16} {
			if bank == "agpr" && !cpu.Can("agprs") {
				continue
			}
			c, step := class(t, bank, lanes, cpu)
			first := 0
			if bank == "sgpr" {
				first = 8
			}
			for i := first; i+lanes <= first+max(12, lanes+4); i += step {
				c.Regs = append(c.Regs, "$"+target.TupleName(bank, i, lanes))
			}
			classes, align[c] = append(classes, c), step
		}
	}
	for _, c := range classes {
		for _, other := range classes {
			if other.Lanes == c.Lanes && (c.Bank != "sgpr" || other.Bank == "sgpr") {
				c.From = append(c.From, other)
			}
			for i := 0; other.Bank == c.Bank && other.Lanes < c.Lanes && i+other.Lanes <= c.Lanes; i += align[other] {
				t.AddSub(c, target.TupleName("sub", i, other.Lanes), other)
			}
		}
	}
	return classes
}

// class returns a class, and the number that its first register's must be a multiple of.
func class(t *target.Target, bank string, lanes int, cpu target.CPU) (c *target.Class, align int) {
	var name, variant string
	var subclasses []string
	width, letter := strconv.Itoa(32*lanes), strings.ToUpper(bank[:1])
	align = 1
	switch {
	case bank == "sgpr" && lanes == 1:
		name, subclasses = "SReg_32", []string{"sgpr_32", "sreg_32_xm0"}
	case bank == "sgpr" && lanes == 2:
		name, subclasses, align = "SReg_64", []string{"sgpr_64", "sreg_64_xexec"}, 2
	case bank == "sgpr":
		name, align = "SGPR_"+width, 4
	case lanes == 1:
		name = letter + "GPR_32"
	default:
		name = letter + "Reg_" + width
	}
	if bank != "sgpr" && lanes > 1 && cpu.Can("aligned") {
		variant, align = "_Align2", 2
	}
	c = t.NewClass(name+variant, strings.ToLower(name), lanes)
	c.Subclasses = subclasses
	if bank != "vgpr" {
		c.Feature = bank + "s"
	}
	return c, align
}

// pressure returns the VGPRs from 20 of the 64 that a function has by default, less the two that
// one release or another reserves for copies between AGPRs.
func pressure() []string {
	var regs []string
	for _, s := range []target.Span{{Off: 20, Len: 4}, {Off: 24, Len: 8}, {Off: 33, Len: 1}, {Off: 34, Len: 16}, {Off: 50, Len: 8}, {Off: 58, Len: 4}, {Off: 62, Len: 1}} {
		regs = append(regs, "$"+target.TupleName("vgpr", s.Off, s.Len))
	}
	return regs
}
