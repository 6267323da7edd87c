package backend

import (
	"slices"
	"strings"
	"testing"

	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
)

func TestWithVerifiers(t *testing.T) {
	for args, added := range map[string]string{
		"-run-pass=machine-cp":                                    " -verify-machineinstrs",
		"-run-pass simple-register-coalescing,greedy":             " -verify-machineinstrs -verify-coalescing -verify-regalloc",
		"-passes=machine-function(greedy<all>)":                   " -verify-machineinstrs -verify-regalloc",
		"-start-before=greedy --verify-machineinstrs=0":           " -verify-coalescing -verify-regalloc",
		"-run-pass=greedy -verify-machineinstrs -verify-regalloc": "",
	} {
		if got := strings.Join(WithVerifiers(strings.Fields(args)), " "); got != args+added {
			t.Errorf("%s: got %s", args, got)
		}
	}
}

func TestPrefixOfList(t *testing.T) {
	l := find(t, testenv.LLC(t))
	c := mir.Case{Args: strings.Fields("-run-pass a,b -O2 -run-pass=c")}
	for k, want := range []string{"-O2 -run-pass=none", "-O2 -run-pass=a", "-O2 -run-pass=a,b", "-O2 -run-pass=a,b,c"} {
		if got, err := l.Prefix(t.Context(), c, k); err != nil || strings.Join(got, " ") != want {
			t.Errorf("%d passes: got %v, %v, want %s", k, got, err, want)
		}
	}
}

func TestPassesOfRange(t *testing.T) {
	onReleases(t, []int{7, 14, 22}, func(t *testing.T, l *LLC) {
		c := translate(t, l, newCase(t, gfx900+"-start-before=processimpdefs -stop-after=virtregrewriter,last -verify-machineinstrs",
			good("good"), badSubreg("bad")))
		passes, err := l.Passes(t.Context(), c)
		if err != nil || passes[0] != "processimpdefs" || !strings.HasPrefix(passes[len(passes)-1], "virtregrewriter") || slices.Contains(passes, "liveintervals") {
			t.Fatalf("passes: %v, %v", passes, err)
		}
		if out := runBatch(t, l, c, Limits{})[0].Output; len(out.VirtRegs()) > 0 {
			t.Errorf("%v stops before the last allocation:\n%s", c.Args, out)
		}

		// The failure starts exactly at its pass, and the MIR from before it fails in that pass alone.
		c.File.Funcs = c.File.Funcs[1:]
		k := slices.Index(passes, "twoaddressinstruction")
		prefix := func(k int) Result {
			args, err := l.Prefix(t.Context(), c, k)
			if err != nil {
				t.Fatal(err)
			}
			return run(t, l, mir.Case{File: c.File, Args: args}, Limits{})
		}
		before := prefix(k)
		alone := run(t, l, mir.Case{File: parse(t, string(before.Output)), Args: WithPasses(c.Args, passes[k])}, Limits{}).Failure
		if before.Failure != nil || alone == nil || alone.Pass != passes[k] {
			t.Errorf("before %s: %v; in it alone: %v", passes[k], before.Failure, alone)
		}
		// A pass that the target inserts after another, and a later instance.
		for _, k := range []int{slices.Index(passes, "si-lower-control-flow"), len(passes) - 1} {
			if _, err := l.Prefix(t.Context(), c, k); err != nil {
				t.Error(err)
			}
		}
	})
}

// Each title that a crash log may give has to lead back to its pass.
func TestTitlesOfPasses(t *testing.T) {
	onReleases(t, []int{8, 22}, func(t *testing.T, l *LLC) {
		for _, triple := range []string{"-mtriple=amdgcn", "-mtriple=aarch64"} {
			for title, want := range map[string]string{
				"Greedy Register Allocator": "greedy", "Live Interval Analysis": "liveintervals", "Live Variable Analysis": "livevars",
				"Machine Copy Propagation Pass": "machine-cp", "Two-Address instruction pass": "twoaddressinstruction",
				"Machine Natural Loop Construction": "machine-loops", "Control Flow Optimizer": "branch-folder",
				"Unnamed pass: implement Pass::getPassName()": "unnamed-pass",
			} {
				if got, err := l.passName(t.Context(), ParseCommand([]string{triple}), title); got != want {
					t.Errorf("%s: %q is %q, %v, want %q", triple, title, got, err, want)
				}
			}
		}
	})
}
