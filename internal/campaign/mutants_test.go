package campaign_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/corpus"
	"mirfuzz/mir"
)

const seedBody = `
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $x0
    %0:gpr64 = COPY $x0
    $x0 = COPY %0
    RET_ReallyLR implicit $x0
...
`

// userFolder returns a new folder with a file of two functions.
func userFolder(t *testing.T) string {
	dir := t.TempDir()
	text := "# RUN: llc -mtriple=aarch64 -run-pass=register-coalescer -o - %s\n---\nname: first" + seedBody + "---\nname: second" + seedBody
	must(t, os.WriteFile(filepath.Join(dir, "two.mir"), []byte(text), 0o666))
	return dir
}

func mutate(t *testing.T, llc, out string, args ...string) *process {
	return startProgram(t, mirfuzz, slices.Concat([]string{"run", "--llc", llc, "--out", out, "--corpus", userFolder(t), "--no-feedback"}, args)...)
}

func TestTheSeedAloneDecidesTheMutants(t *testing.T) {
	t.Parallel()
	log := filepath.Join(t.TempDir(), "log")
	llc := wrapper(t, `case "$*" in *-run-pass=*coalesc*) cp "$file" '`+log+`'.$$
		exec "$llc" -mtriple=aarch64 -run-pass=none -x mir -o - "$file";; esac`)
	mutants := func() (all []string, processes int) {
		paths, err := filepath.Glob(log + ".*")
		must(t, err)
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			must(t, os.Remove(path))
			file, err := mir.Parse(path, string(text))
			must(t, err)
			for _, f := range file.Funcs {
				if f.NumInstrs() > 3 {
					_, body, _ := strings.Cut(f.String(), "body:")
					all = append(all, body)
				}
			}
		}
		slices.Sort(all)
		return all, len(paths)
	}

	mutate(t, llc, t.TempDir(), "--count=60", "-j1").ends(0)
	want, processes := mutants()
	if len(want) != 60 || processes > 4 {
		t.Fatalf("llc got %d mutants in %d processes, want 60 in a few", len(want), processes)
	}
	// Each run has the folder in another place. The last does what the shard has left.
	out := t.TempDir()
	mutate(t, llc, out, "--count=60", "--shard=2/3", "-j3").ends(0)
	mutate(t, llc, out, "--count=40", "-j3").ends(0)
	got, _ := mutants()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("a shard and a resumed run differ: %s", diff)
	}
}

// This llc crashes on any file that lacks one of the two functions, as a pass on a whole module might.
func TestAFailureThatNeedsNoMutationIsNoFinding(t *testing.T) {
	t.Parallel()
	llc := wrapper(t, `case "$*" in *-run-pass=*coalesc*) [ $(grep -cE '^name: *(first|second)' "$file") = 2 ] || ! grep -q COPY "$file" || kill -SEGV $$;; esac`)
	out := t.TempDir()
	mutate(t, llc, out, "--count=4", "-j1").ends(3)
	if r := read(t, out); len(r.Findings) > 0 || r.Inconclusive != 4 {
		t.Errorf("%d findings and %d inconclusive, want 0 and 4", len(r.Findings), r.Inconclusive)
	}
}

const seedProgram = `; RUN: llc -mtriple=aarch64 -o - %s
define i32 @sum(i32 %a, i32 %b) {
  %c = add i32 %a, %b
  %d = xor i32 %c, 12345
  ret i32 %d
}
`

func TestAFileOfIRIsMutated(t *testing.T) {
	t.Parallel()
	dir, out := t.TempDir(), t.TempDir()
	put(t, seedProgram, dir, "sum.ll")
	run := func(llc, out string) *process {
		return command(t, "run", "--llc", llc, "--out", out, "--corpus", dir, "--no-feedback", "--count=8", "-j1")
	}
	run(wrapper(t, ""), out).ends(0).says("functions taken up: 1; skipped: 0")
	if r := read(t, out); r.Functions != 8 || r.Inconclusive == 8 {
		t.Errorf("%d functions and %d inconclusive, want 8 with some judged", r.Functions, r.Inconclusive)
	}

	// This llc crashes on the function once its add has changed.
	out = t.TempDir()
	run(wrapper(t, `if [ -f "$file" ] && [ $(grep -c 'xor i32 .*, 12345' "$file") -gt $(grep -c '= add i32 %a, %b$' "$file") ]; then kill -SEGV $$; fi`), out).ends(1)
	c, err := corpus.Read(out)
	must(t, err)
	if len(c.Findings) != 1 {
		t.Fatalf("%d findings, want 1", len(c.Findings))
	}
	for _, f := range c.Findings {
		if !f.FromIR || !f.Reduced || filepath.Base(f.Source) != "sum.ll" || !strings.Contains(content(t, out, "findings", f.ID, corpus.WitnessFile), "12345") {
			t.Errorf("got %+v", f)
		}
	}
}
