package ir

import "regexp"

// traits are what can stand out in a function. Those that need more of a backend come first.
var traits = []struct {
	name    string
	pattern *regexp.Regexp
}{
	{"a landing pad", regexp.MustCompile(`= landingpad `)},
	{"a calling convention", regexp.MustCompile(`(?m)^define [a-z_ ]*cc `)},
	{"an early-clobber output", regexp.MustCompile(` asm .*=&`)},
	{"a tied operand", regexp.MustCompile(` asm .*", "[^"]*,\d`)},
	{"a named register", regexp.MustCompile(` asm .*", "[^"]*\{`)},
	{"an atomic", regexp.MustCompile(`= (atomicrmw|cmpxchg) `)},
	{"a lifetime marker", regexp.MustCompile(`@llvm\.lifetime\.`)},
	{"an alloca", regexp.MustCompile(`= alloca `)},
	{"a tail call", regexp.MustCompile(`tail call `)},
	{"a switch", regexp.MustCompile(` switch `)},
	{"a freeze", regexp.MustCompile(`= freeze `)},
	{"an inttoptr", regexp.MustCompile(`= inttoptr `)},
	{"a funnel shift", regexp.MustCompile(`@llvm\.fsh[lr]\.`)},
	{"an overflow", regexp.MustCompile(`@llvm\.\w+\.(with\.overflow|sat)\.`)},
	{"a count or reversal of bits", regexp.MustCompile(`@llvm\.(ct\w+|bswap|bitreverse)\.`)},
	{"a reduction", regexp.MustCompile(`@llvm\.vector\.reduce\.`)},
	{"an intrinsic", regexp.MustCompile(`call .*@llvm\.`)},
	{"a division", regexp.MustCompile(`= [su](div|rem) `)},
	{"floating point", regexp.MustCompile(`\b(float|double)\b`)},
	{"an odd width", regexp.MustCompile(`\bi(24|48)\b`)},
	{"a flag", poisonFlag},
	{"poison", poisonConstant},
	{"a shuffle", regexp.MustCompile(`= shufflevector `)},
	{"a lane of a vector", regexp.MustCompile(`= (insert|extract)element `)},
	{"a PHI", regexp.MustCompile(`= phi `)},
	{"a call", regexp.MustCompile(`call [^"\n]*@`)},
	{"inline asm", regexp.MustCompile(` asm `)},
	{"a select", regexp.MustCompile(`= select `)},
	{"a compare", regexp.MustCompile(`= icmp `)},
	{"a load", regexp.MustCompile(`= load `)},
	{"a multiplication", regexp.MustCompile(`= mul `)},
	{"a shift", regexp.MustCompile(`= (shl|lshr|ashr) `)},
	{"a cast", regexp.MustCompile(`= (trunc|zext|sext|bitcast) `)},
	{"an addition", regexp.MustCompile(`= (add|sub) `)},
	{"logic", regexp.MustCompile(`= (and|or|xor) `)},
	{"a store", regexp.MustCompile(` store `)},
}

// Traits returns what stands out in a text of IR, such as "a funnel shift", the rarest first. The first
// trait of a reduced test tells apart the bugs of one pass.
func Traits(text string) (names []string) {
	for _, t := range traits {
		if t.pattern.MatchString(text) {
			names = append(names, t.name)
		}
	}
	return names
}
