package check_test

import (
	"strings"
	"testing"

	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// TestRightOutputsOfOtherTargets has functions that llc 22 compiles rightly in a way that looks wrong.
// The output must have the text in shows, and must lack that in lacks, so that the case is really met.
func TestRightOutputsOfOtherTargets(t *testing.T) {
	ck := checkerFor(t, testenv.Version(t, 22))
	for _, test := range []struct{ rule, args, body, shows, lacks string }{
		{
			rule: "a write of a float ends the double, so its def is dead",
			args: "-mtriple=riscv64 -mattr=+d -run-pass=machine-cp", lacks: "COPY", body: `
			liveins: $f1_d
			$f0_d = COPY $f1_d
			$f0_f = IMPLICIT_DEF
			USE 1, $f0_d, 9, $f1_d`,
		},
		{
			rule: "a copy may overwrite what it defines implicitly",
			args: "-mtriple=armv7 -run-pass=postrapseudos", shows: "$d8 = VMOVD", body: `
			liveins: $s0
			DEF 1, def $q4_q5
			$s16 = COPY $s0, implicit-def $q3_q4
			$d16_d17_d18 = COPY $d8_d9_d10`,
		},
		{
			rule: "a write of a pair of doubles ends the vector registers that hold them",
			args: "-mtriple=s390x -mcpu=z13 -run-pass=machine-cp", lacks: "COPY", body: `
			liveins: $v1
			$v0 = COPY $v1
			$f0q = IMPLICIT_DEF
			USE 1, $v0, 9, $v1`,
		},
	} {
		t.Run(test.rule, func(t *testing.T) {
			r := judge(t, ck, mir.Case{File: returning(t, test.body, ""), Args: strings.Fields(test.args)})[0]
			output := body(r.Output)
			if r.Verdict != verdict.OK {
				t.Errorf("%s: %s\n%s", r.Verdict, r.Reason, output)
			}
			if !strings.Contains(output, test.shows) || test.lacks != "" && strings.Contains(output, test.lacks) {
				t.Errorf("llc's output should have %q and lack %q\n%s", test.shows, test.lacks, output)
			}
		})
	}
}
