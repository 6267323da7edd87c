package triage_test

import (
	"os"
	"testing"

	"mirfuzz/check"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/testenv"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
)

// TestMiscompiles reduces real wrong code. By its own RUN line each result must be wrong in the same
// way, and right on the release that fixed the bug, of which the reducer is not told.
func TestMiscompiles(t *testing.T) {
	for _, test := range []struct {
		name string
		most int // instructions
		slow bool
	}{
		{name: "amdgpu-agpr-copy-reuse-writes-miscompile", most: 1},
		{name: "amdgpu-mcp-use-before-def-miscompile", most: 6},
		{name: "x86-machine-copy-prop-miscompile", most: 3},
		{name: "aarch64-gisel-and-or-miscompile", most: 7, slow: true},
		{name: "aarch64-machine-cp-sub-reg-miscompile", most: 4, slow: true},
		{name: "amdgpu-accvgpr-copy-miscompile", most: 3, slow: true},
		{name: "amdgpu-live-interval-bug-in-rename-independent-subregs-miscompile", most: 36, slow: true},
		{name: "x86-pr86880-miscompile", most: 3, slow: true},
		{name: "family4-rename-tied-pairs", most: 4, slow: true},
	} {
		t.Run(test.name, func(t *testing.T) {
			if test.slow && os.Getenv("MIR_CASES_ALL") == "" {
				t.Skip("MIR_CASES_ALL is not set")
			}
			c := testenv.ReadCase(t, test.name)
			broken, fixed := find(t, c.Failing(t)), find(t, testenv.Version(t, c.FixedBy))
			input := read(t, c)
			r, err := triage.Reduce(t.Context(), triage.Options{LLC: broken}, input)
			if err != nil {
				t.Fatal(err)
			}
			t.Logf("%d to %d instructions:\n%s", input.File.NumInstrs(), r.Case.File.NumInstrs(), r.Text)
			file, err := mir.Parse("result", string(r.Text))
			if err != nil || len(file.Funcs) != 1 || file.NumInstrs() > test.most {
				t.Fatalf("want one function of at most %d instructions; error %v", test.most, err)
			}
			result := mir.Case{File: file, Args: lit.Commands(string(r.Text))[0]}
			if again, err := (&check.Checker{LLC: broken}).Blame(t.Context(), result); err != nil || again.Signature != r.Signature {
				t.Errorf("by its RUN line it gives %q, %v, not %q", again.Signature, err, r.Signature)
			}
			if after, err := (&check.Checker{LLC: fixed}).Blame(t.Context(), result); err != nil || after.Verdict.Failed() || after.Failure != nil {
				t.Errorf("%v gives %s: %s, %v", fixed, after.Verdict, after.Reason, err)
			}
		})
	}
}
