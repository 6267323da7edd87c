package check_test

import (
	"os"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// TestPipelines runs generated functions through every pipeline. llc must accept them, seldom run
// out of registers, and give the oracle something to compare. Set $LLC for another release, and
// -functions for a larger sample.
func TestPipelines(t *testing.T) {
	ck := checkerFor(t, testenv.LLC(t))
	for _, tg := range target.All() {
		for _, p := range tg.Pipelines {
			t.Run(tg.Name+"/"+p.Name, func(t *testing.T) {
				t.Parallel()
				if err := ck.Supports(t.Context(), tg, p, cpuFor(p)); err != nil {
					skipIfLLCLacks(t, ck, tg, p, err)
				}
				c := sample(t, ck, tg, p, *functions, "debug-values")
				var rejected, discarded, through, compared int
				gate := c
				if p.Form == target.Virtual {
					gate.Args = backend.WithPasses(c.Args, "liveintervals")
				}
				for i, r := range judge(t, ck, c) {
					if r.Failure != nil && r.Verdict.Failed() && p.Form == target.Virtual {
						gate.File = &mir.File{Funcs: c.File.Funcs[i : i+1]}
						if judge(t, ck, gate)[0].Failure != nil {
							r.Verdict = verdict.Invalid
						}
					}
					switch {
					case r.Verdict == verdict.Invalid:
						rejected++
						t.Logf("%s is rejected: %s", r.Name, r.Reason)
					case r.Discarded:
						discarded++
					case r.Failure == nil:
						if through++; r.Compared {
							compared++
						}
						if strings.Contains(r.Uninterpreted, "no semantics") || strings.Contains(r.Uninterpreted, "no lanes") {
							t.Logf("%s: %s", r.Name, r.Uninterpreted)
						}
					}
				}
				n := *functions
				t.Logf("%d functions: %d rejected, %d out of registers, %d through, %d compared", n, rejected, discarded, through, compared)
				if 100*rejected >= n || 100*discarded >= 5*n || 100*compared < 90*through || through == 0 {
					t.Error("want under 1% rejected, under 5% out of registers, and 90% of the rest compared")
				}
			})
		}
	}
}

// skipIfLLCLacks ends a test whose pipeline did not run on a generated function. It skips only if
// llc is older than 19, for which the pipelines are written, and cannot run them on an empty function
// either, which shows that the generator is not at fault.
func skipIfLLCLacks(t *testing.T, ck *check.Checker, tg *target.Target, p target.Pipeline, unsupported error) {
	t.Helper()
	if !ck.LLC.HasTarget(tg.Arches[0]) {
		t.Skip(unsupported)
	}
	empty := mir.Case{File: parseText(t, "name: f\nbody: |\n  bb.0:\n"), Args: backend.PipelineArgs(tg, p, cpuFor(p))}
	lacks := true // unless it is translated and runs
	if empty, err := ck.LLC.Translate(t.Context(), empty); err == nil {
		result, err := ck.LLC.Run(t.Context(), empty, ck.Limits)
		if err != nil {
			t.Fatal(err)
		}
		lacks = result.Failure != nil || strings.Contains(result.Stderr, "is not a recognized processor")
	}
	if lacks && ck.LLC.Major < 19 {
		t.Skip(unsupported)
	}
	t.Fatal(unsupported)
}

// TestKnownMiscompiles checks real bugs on a release that has each, and on one that has fixed it.
func TestKnownMiscompiles(t *testing.T) {
	for name, want := range map[string]verdict.Kind{
		"family1-size-mismatched-copy-crash":                                verdict.Crash,
		"family1-size-mismatched-copy-noreg":                                verdict.Lint,
		"family2-fold-through-physreg-copy":                                 verdict.Miscompile,
		"family4-rename-tied-pairs":                                         verdict.Miscompile,
		"aarch64-gisel-and-or-miscompile":                                   verdict.Miscompile,
		"aarch64-machine-cp-sub-reg-miscompile":                             verdict.Miscompile,
		"amdgpu-agpr-copy-reuse-writes-miscompile":                          verdict.Miscompile,
		"amdgpu-accvgpr-copy-miscompile":                                    verdict.Miscompile,
		"amdgpu-live-interval-bug-in-rename-independent-subregs-miscompile": verdict.Miscompile,
		"x86-machine-copy-prop-miscompile":                                  verdict.Miscompile,
		"x86-pr86880-miscompile":                                            verdict.Miscompile,
		"amdgpu-mcp-use-before-def-miscompile":                              verdict.Lint,
	} {
		t.Run(name, func(t *testing.T) {
			known := testenv.ReadCase(t, name)
			text, err := os.ReadFile(known.Input)
			if err != nil {
				t.Fatal(err)
			}
			c := mir.Case{File: parseText(t, string(text)), Args: known.Args}
			if r := judge(t, checkerFor(t, known.Failing(t)), c)[0]; r.Verdict != want {
				t.Errorf("on llc %d it is %s, want %s: %s", known.LLC, r.Verdict, want, r.Reason)
			}
			if known.FixedBy == 0 {
				return
			}
			if r := judge(t, checkerFor(t, testenv.Version(t, known.FixedBy)), c)[0]; r.Verdict.Failed() || r.Verdict == verdict.Invalid {
				t.Errorf("on llc %d it is %s: %s", known.FixedBy, r.Verdict, r.Reason)
			}
		})
	}
}
