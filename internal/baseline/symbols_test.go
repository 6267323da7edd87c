package baseline

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGuessPatch(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only ELF is read")
	}
	const source = `
struct MachineSinking { int sink(int); };
int MachineSinking::sink(int x) { return x + 1; }
int helper(int x) { return x + 2; }
struct X86InstrInfo { int copyPhysReg(int); int other(int); };
int X86InstrInfo::other(int x) { return x + 3; }
int X86InstrInfo::copyPhysReg(int x) { return x + 4; }
int main() {}
`
	build := func(text string) string {
		path := filepath.Join(t.TempDir(), "llc")
		cmd := exec.CommandContext(t.Context(), "c++", "-x", "c++", "-", "-o", path)
		cmd.Stdin = strings.NewReader(text)
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, out)
		}
		return path
	}
	base := build(source)
	for _, c := range []struct {
		old, new string
		want     Guess
	}{
		{"x + 1", "x + 1", Guess{}},
		{"x + 1", "x ? x * x : 7", Guess{Passes: []string{"machine-sink"}}},
		{"x + 1", "x + 9", Guess{Passes: []string{"machine-sink"}}}, // the same size
		{"x + 2", "x + 9", Guess{Passes: []string{"machine-sink"}}}, // a neighbour
		{"x + 4", "x + 9", Guess{Passes: []string{"postrapseudos"}, Targets: []string{"x86"}}},
	} {
		got := GuessPatch(build(strings.Replace(source, c.old, c.new, 1)), base)
		if diff := cmp.Diff(c.want, got); diff != "" {
			t.Errorf("%s to %s:\n%s", c.old, c.new, diff)
		}
	}
	script := filepath.Join(t.TempDir(), "llc")
	if err := os.WriteFile(script, []byte("#!/bin/sh\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, got := range []Guess{GuessPatch(script, base), GuessPatch(base, script)} {
		if len(got.Passes)+len(got.Targets) > 0 {
			t.Errorf("with a script, the guess is %+v", got)
		}
	}
}
