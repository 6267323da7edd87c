package campaign_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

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
