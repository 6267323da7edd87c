package backend

import (
	"os"
	"slices"
	"strings"
	"testing"

	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// needOperands are the cases that their fixed release reads only with other operands.
var needOperands = []string{"family3-follow-copy-chain", "amdgpu-optimize-negated-cond-exec-masking"}

// TestCases checks each real failure on the release that has it and on one that does not.
// Without MIR_CASES_ALL it takes every fifth.
func TestCases(t *testing.T) {
	for i, tc := range testenv.AllCases(t) {
		if tc.Kind == "miscompile" || i%5 != 0 && os.Getenv("MIR_CASES_ALL") == "" {
			continue
		}
		t.Run(tc.Name, func(t *testing.T) {
			t.Parallel()
			data, err := os.ReadFile(tc.Input)
			if err != nil {
				t.Fatal(err)
			}
			c := mir.Case{File: parse(t, string(data)), Args: tc.Args}
			failures := func(l *LLC) (all []*Failure) {
				for _, o := range runBatch(t, l, translate(t, l, c), Limits{}) {
					if o.Failure != nil {
						t.Logf("%v: %s: %s", l, o.Failure.Func, o.Failure.Signature)
						all = append(all, o.Failure)
					}
				}
				return all
			}

			bad := find(t, tc.Failing(t))
			if got := translate(t, bad, c); got.File != c.File || !slices.Equal(got.Args, c.Args) {
				t.Errorf("translation changed a case that %v reads: %v", bad, got.Args)
			}
			if !slices.ContainsFunc(failures(bad), func(f *Failure) bool {
				return string(f.Kind) == tc.Kind && strings.Contains(f.Stderr, tc.Match) && f.Pass != ""
			}) {
				t.Errorf("%v has no %s in a named pass that prints %q", bad, tc.Kind, tc.Match)
			}
			if tc.FixedBy == 0 {
				return
			}
			good := find(t, testenv.Version(t, tc.FixedBy))
			for _, f := range failures(good) {
				if f.Kind != verdict.Invalid || !slices.Contains(needOperands, tc.Name) {
					t.Errorf("%v: %v", good, f)
				}
			}
		})
	}
}
