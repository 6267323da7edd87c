package cli

import (
	"os"
	"regexp"
	"slices"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

// TestBisectCases checks bisect's verdicts on real failures, on a release that has each and on one
// that does not. Without MIR_CASES_ALL it takes every sixth.
func TestBisectCases(t *testing.T) {
	// The fixed release reads these only with other operands.
	unreadable := []string{"family3-follow-copy-chain", "amdgpu-optimize-negated-cond-exec-masking"}
	for i, tc := range testenv.AllCases(t) {
		if tc.Kind == "miscompile" || i%6 != 1 && os.Getenv("MIR_CASES_ALL") == "" {
			continue
		}
		t.Run(tc.Name, func(t *testing.T) {
			t.Parallel()
			file, err := loadFuncs(tc.Input)
			if err != nil {
				t.Fatal(err)
			}
			cases, err := casesOf(tc.Input, file, tc.Args)
			if err != nil {
				t.Fatal(err)
			}
			paths, want := []string{tc.Failing(t)}, []verdict.Kind{verdict.Kind(tc.Kind)}
			if tc.FixedBy != 0 {
				paths, want = append(paths, testenv.Version(t, tc.FixedBy)), append(want, verdict.OK)
			}
			if slices.Contains(unreadable, tc.Name) {
				want[1] = verdict.Invalid
			}
			var releases []release
			for _, path := range paths {
				l, err := backend.Find(t.Context(), path)
				if err != nil {
					t.Fatal(err)
				}
				r, err := judgeRelease(t.Context(), l, cases, regexp.MustCompile(""), false)
				if err != nil {
					t.Fatal(err)
				}
				releases = append(releases, r)
			}
			settleReleases(releases, false)
			for i, r := range releases {
				if r.Verdict != want[i] {
					t.Errorf("%s: got %s (%s), want %s", r.name(), r.Verdict, r.Reason, want[i])
				}
			}
		})
	}
}
