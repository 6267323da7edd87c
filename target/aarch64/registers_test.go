package aarch64

import (
	"fmt"
	"testing"

	"mirfuzz/target"
)

func describeLoc(loc *target.Loc) string {
	if loc == nil {
		return "unknown"
	}
	return fmt.Sprint(loc.Spans, loc.Rest)
}

func TestAArch64Registers(t *testing.T) {
	tg := New()
	for name, want := range map[string]string{
		"$w1":     "[{8 4}] [{12 4}]",
		"$w1_hi":  "[{12 4}] []",
		"$lr":     "[{240 8}] []",
		"$x28_fp": "[{224 16}] []",
		"$w2_w3":  "[{16 4} {24 4}] [{20 4} {28 4}]",
		"$h1":     "[{280 2}] [{282 14}]",
		"$s1_hi":  "[{284 4}] []",
		"$q31_q0": "[{760 16} {264 16}] []",
		"$d0_d1":  "[{264 8} {280 8}] [{272 8} {288 8}]",
		"$x31":    "unknown",
		"$za0":    "unknown",
		"$z0":     "[{264 16} {776 1}] []",
		"$q0_d1":  "unknown",
		"$_hi":    "unknown",
	} {
		got := "unknown"
		if r := tg.Phys(name); r != nil {
			got = describeLoc(&r.Loc)
		}
		if got != want {
			t.Errorf("%s lies at %s, want %s", name, got, want)
		}
	}
}

func TestAArch64Lanes(t *testing.T) {
	tg := New()
	for _, test := range []struct{ class, index, want string }{
		{"gpr64common_and_gpr64noip", "sub_32", "[{0 4}] [{4 4}]"},
		{"dd", "dsub1", "[{8 8}] []"},
		{"qq", "dsub1", "[{16 8}] [{24 8}]"},
		{"ddd_with_dsub0_in_fpr64_lo", "dsub2_then_hsub", "[{16 2}] [{18 6}]"},
		{"qqqq", "qsub1_qsub2", "[{16 32}] []"},
		{"qq", "dsub_qsub1_then_dsub", "[{0 8} {16 8}] [{8 8} {24 8}]"},
		{"xseqpairsclass", "sub_32_subo64_then_sub_32", "[{0 4} {8 4}] [{4 4} {12 4}]"},
		{"wseqpairsclass", "subo32", "[{4 4}] []"},
		{"dd", "dsub2", "unknown"},
		{"dddd", "qsub0", "unknown"},
		{"gpr64x8class", "sub_32", "unknown"},
		{"zpr", "dsub", "[{0 8}] [{8 9}]"},
		{"mpr", "dsub", "unknown"},
	} {
		if got := describeLoc(tg.Lanes(test.class, test.index)); got != test.want {
			t.Errorf("%s of %s lies at %s, want %s", test.index, test.class, got, test.want)
		}
	}
}
