package campaign_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/corpus"
	"mirfuzz/internal/testenv"
)

// against starts a run of a patched llc against the plain one. Few functions fail in its pipelines on any release.
func against(t *testing.T, patched, dir, pipelines string, args ...string) *process {
	t.Helper()
	return startProgram(t, mirfuzz, slices.Concat([]string{"run", "--llc", patched, "--base", testenv.LLC(t), "--out", dir,
		"--target=aarch64", "--mcpu=generic", "--pipeline=" + pipelines, "--seed=1", "-j1"}, args)...)
}

func TestTheBaseAgainstItselfIsNotExercised(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	// The coalescer has bugs of its own, which these functions reach.
	against(t, wrapper(t, ""), dir, "coalescer", "--count=200").ends(0).says("The patch was not exercised")
	if r := read(t, dir); len(r.Findings) > 0 || r.Patches[0].Functions < 190 || r.Patches[0].Differed > 0 {
		t.Errorf("the report has %d findings, and %+v", len(r.Findings), r.Patches[0])
	}
}

func TestAHarmlessPatchPassesAndItsPassIsNamed(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	patched := wrapper(t, `case "$*" in *-run-pass=*) set -- -disable-adv-copy-opt -disable-peephole "$@";; esac`)
	against(t, patched, dir, "peephole,dead-lanes", "--count=120").ends(0).says("No regression.")
	if p := read(t, dir).Patches[0]; len(p.Passes) != 1 || p.Passes["peephole-opt"] != p.Differed || p.Differed == 0 {
		t.Errorf("got %+v, want differences in peephole-opt alone", p)
	}
}

func TestWrongCodeOfAPatchIsARegression(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	patched := wrapper(t, `case "$*" in *machine-cse*) "$llc" "$@" | sed 's/= EORXrr/= ORRXrr/'; exit;; esac`)
	p := against(t, patched, dir, "ssa-opt", "--count=60").ends(1)
	p.says("Regressions:")
	r := read(t, dir)
	if len(r.Findings) != 1 || !r.Findings[0].Regression || r.Findings[0].Pass != "machine-cse" || r.Findings[0].Instructions > 6 {
		t.Fatalf("got %+v, want one small regression in machine-cse", r.Findings)
	}
	test := filepath.Join(r.Findings[0].Dir, corpus.Reduced)
	startProgram(t, mirfuzz, "check", "--llc", patched, test).ends(1)
	startProgram(t, mirfuzz, "check", "--llc", testenv.LLC(t), test).ends(0)

	// The folder's regression counts for as long as the patch has the bug.
	against(t, patched, dir, "dead-lanes", "--count=1").ends(1)
	again := against(t, wrapper(t, ""), dir, "dead-lanes", "--count=1").ends(0)
	if !strings.Contains(again.errOut.String(), "no longer fails") {
		t.Errorf("the fix is not named:\n%s", &again.errOut)
	}
}

func TestAPatchThatFixesABugSaysSo(t *testing.T) {
	t.Parallel()
	base := wrapper(t, `case "$*" in *machine-cse*) "$llc" "$@" | sed 's/= EORXrr/= ORRXrr/'; exit;; esac`)
	p := startProgram(t, mirfuzz, "run", "--llc", testenv.LLC(t), "--base", base, "--out", t.TempDir(),
		"--target=aarch64", "--mcpu=generic", "--pipeline=ssa-opt", "--seed=1", "-j1", "--count=60").ends(0)
	p.says("Fixed by the patch")
	p.says("miscompile: machine-cse")
}

func TestOutputThatVariesFromRunToRunIsNoChange(t *testing.T) {
	t.Parallel()
	// It marks the first function of its first batch, and none after that.
	once := filepath.Join(t.TempDir(), "marked")
	patched := wrapper(t, `case "$*" in *machine-cse*) if grep -q '^name: *f5$' "$file" && mkdir `+once+`; then "$llc" "$@" | sed '0,/^alignment: .*/s//alignment: 64/'; exit; fi;; esac`)
	against(t, patched, t.TempDir(), "ssa-opt", "--count=20").ends(0).says("The patch was not exercised")
	if _, err := os.Stat(once); err != nil {
		t.Errorf("no output was marked: %v", err)
	}
}

func TestAPatchThatHangsDoesNotPass(t *testing.T) {
	t.Parallel()
	// The run ends before the hang can be confirmed, unless the machine is quick.
	patched := wrapper(t, `case "$*" in *detect-dead-lanes*) if grep -q '^name: *f[0-9]' "$file"; then sleep 100; fi;; esac`)
	against(t, patched, t.TempDir(), "dead-lanes,mi-peephole", "--time=18s").ends(1, 3).says("hang")
}
