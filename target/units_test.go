package target_test

import (
	"slices"
	"testing"

	"mirfuzz/target"
	_ "mirfuzz/target/all"
)

func TestUnitsOf(t *testing.T) {
	for _, test := range []struct {
		triple, a, b string
		overlap      bool
	}{
		{"x86_64", "$al", "$rax", true},
		{"x86_64", "$al", "$ah", false},
		{"x86_64", "$eip", "$rip", true},
		{"aarch64", "$w3", "$x3", true},
		{"aarch64", "$w30", "$lr", true},
		{"aarch64", "$w29", "$fp", true},
		{"aarch64", "$wsp", "$sp", true},
		{"amdgcn", "$vgpr1", "$vgpr0_vgpr1", true},
		{"amdgcn", "$vcc_hi", "$vcc", true},
		{"amdgcn", "$exec_lo", "$exec_hi", false},
		{"no such target", "$r3", "$x3", true},
		{"no such target", "$r3", "$x4", false},
	} {
		tg := target.ForTriple(test.triple)
		b := target.UnitsOf(tg, test.b)
		if got := slices.ContainsFunc(target.UnitsOf(tg, test.a), func(u string) bool { return slices.Contains(b, u) }); got != test.overlap {
			t.Errorf("%s: %s and %s overlap: got %v", test.triple, test.a, test.b, got)
		}
	}
}
