package target

import (
	"encoding/hex"
	"fmt"
	"testing"
)

func describeLoc(loc *Loc) string {
	if loc == nil {
		return "unknown"
	}
	return fmt.Sprint(loc.Spans, loc.Rest)
}

func TestAArch64Registers(t *testing.T) {
	tg := aarch64()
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
	tg := aarch64()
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

func TestParseConstant(t *testing.T) {
	for text, want := range map[string]string{
		"i32 -2":                       "feffffff/00000000",
		"<2 x i16> <i16 1, i16 undef>": "01005a5a/0000ffff",
		"<2 x i8> splat (i8 7)":        "0707/0000",
		"<2 x i8> zeroinitializer":     "0000/0000",
		"double 2.000000e+00":          "0000000000000040/0000000000000000",
		"double 0x0000000000000102":    "0201000000000000/0000000000000000",
		"float 1.000000e+00":           "",
		"ptr @g":                       "",
	} {
		got := ""
		if v := parseConstant(text); v != nil {
			got = hex.EncodeToString(v.Bits) + "/" + hex.EncodeToString(v.Poison)
		}
		if got != want {
			t.Errorf("%s is %q, want %q", text, got, want)
		}
	}
}
