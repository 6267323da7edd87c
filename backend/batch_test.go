package backend

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

const gfx900 = "-mtriple=amdgcn -mcpu=gfx900 "

func good(name string) string {
	return function(name, `INLINEASM &"; def", 1, 10 /* regdef:VGPR_32 */, def %0:vgpr_32`, `INLINEASM &"; use", 1, 9 /* reguse:VGPR_32 */, %0`, "S_ENDPGM 0")
}

// badSubreg passes the verifier until two-address lowering.
func badSubreg(name string) string {
	return function(name, `INLINEASM &"", 1, 10, def %0:vgpr_32`, "%1:vreg_64 = REG_SEQUENCE %0, %subreg.sub0, %0, %subreg.sub3", "S_ENDPGM 0, implicit %1")
}

func empty(name string) string { return function(name, "S_ENDPGM 0") }

// generic crashes the register allocator.
func generic(name string) string {
	return function(name, "%0:_(s32) = G_IMPLICIT_DEF", "S_ENDPGM 0, implicit %0")
}

// crowded needs five registers at once.
func crowded(name string) string {
	defs, uses := `INLINEASM &"", 1`, `INLINEASM &"", 1`
	for i := range 5 {
		defs, uses = defs+fmt.Sprintf(", 10, def %%%d:vgpr_32", i), uses+fmt.Sprintf(", 9, %%%d", i)
	}
	return function(name, defs, uses, "S_ENDPGM 0")
}

// summary is each outcome's kind and pass.
func summary(outcomes []Outcome) []string {
	var lines []string
	for _, o := range outcomes {
		if o.Failure == nil {
			lines = append(lines, "ok "+o.Output.Name())
		} else {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(o.Failure.Kind, " ", o.Failure.Func, " ", o.Failure.Pass)))
		}
	}
	return lines
}

// onReleases runs a test on the default llc and on those of these releases that are installed.
func onReleases(t *testing.T, majors []int, test func(*testing.T, *LLC)) {
	t.Run("default", func(t *testing.T) { test(t, find(t, testenv.LLC(t))) })
	for _, major := range majors {
		t.Run(fmt.Sprint(major), func(t *testing.T) { test(t, find(t, testenv.Version(t, major))) })
	}
}

func TestBatchBlamesEachFunction(t *testing.T) {
	onReleases(t, []int{6, 7, 8, 14, 22}, func(t *testing.T, l *LLC) {
		c := translate(t, l, newCase(t, gfx900+"-run-pass=twoaddressinstruction,postrapseudos -verify-machineinstrs",
			good("a"), badSubreg("b"), function("syntax", "FOO"), good("c"), function("undefined", "$vgpr0 = COPY $vgpr1"),
			function("classless", "S_ENDPGM 0, implicit %0"), good("a"), badSubreg("d"), good("e")))
		if l.Assertions {
			c.Args = WithPasses(c.Args, "twoaddressinstruction")
		}
		outcomes := runBatch(t, l, c, Limits{})
		want := []string{"ok a", "verifier b twoaddressinstruction", "invalid syntax", "ok c", "invalid undefined",
			"invalid classless", "ok a", "verifier d twoaddressinstruction", "ok e"}
		if diff := cmp.Diff(want, summary(outcomes)); diff != "" {
			t.Fatalf("(-want +got):\n%s", diff)
		}
		if got, want := outcomes[2].Failure.Line, c.File.Funcs[2].Blocks[0].Instrs[0].Line; got != want {
			t.Errorf("the syntax error is on line %d, want %d", got, want)
		}
		if a, b := outcomes[1].Failure.Signature, outcomes[7].Failure.Signature; a != b {
			t.Errorf("one bug has two signatures: %q and %q", a, b)
		}
	})
}

// llc 7 prints nothing when it crashes.
func TestCrashIsPlaced(t *testing.T) {
	onReleases(t, []int{7, 14, 22}, func(t *testing.T, l *LLC) {
		const args = gfx900 + "-run-pass=postrapseudos,machine-cp" // on virtual registers, which they do not expect
		outcomes := runBatch(t, l, translate(t, l, newCase(t, args, empty("a"), empty("b"), good("c"), empty("d"))), Limits{})
		alone := run(t, l, translate(t, l, newCase(t, args, good("x"))), Limits{}).Failure
		if alone == nil {
			t.Fatal("no crash")
		}
		for i, o := range outcomes {
			if (o.Failure != nil) != (i == 2) || o.NeedsBatch {
				t.Fatalf("outcomes: %q", summary(outcomes))
			}
		}
		if f := outcomes[2].Failure; f.Pass == "" || f.Signature != alone.Signature || alone.Func != "x" {
			t.Errorf("in a batch %q, alone %q in %q", f.Signature, alone.Signature, alone.Func)
		}
	})
}

func TestErrorsThatNameNoFunction(t *testing.T) {
	onReleases(t, []int{14, 22}, func(t *testing.T, l *LLC) {
		var texts []string
		for i := range 40 {
			texts = append(texts, good(fmt.Sprint("f", i)))
		}
		texts[7], texts[31] = crowded("f7"), crowded("f31")
		c := translate(t, l, newCase(t, gfx900+"-run-pass=greedy -stress-regalloc=4", texts...))
		before := l.Stats().Processes
		for i, o := range runBatch(t, l, c, Limits{}) {
			if discard := o.Failure != nil && o.Failure.Discard; discard != (i == 7 || i == 31) || !discard && o.Output == nil {
				t.Errorf("function %d: %+v", i, o)
			}
		}
		if n := l.Stats().Processes - before; n > 3 {
			t.Errorf("%d processes, want one that fails, one to place the errors and one for the output", n)
		}
	})
}

func TestBadCommandFailsAllAtOnce(t *testing.T) {
	l := find(t, testenv.LLC(t))
	for _, args := range []string{"-run-pass=nonesuch", "-nonesuch", "-start-before=nonesuch", "-mcpu=nonesuch -run-pass=none"} {
		before := l.Stats().Processes
		for _, o := range runBatch(t, l, newCase(t, "-mtriple=amdgcn "+args, good("a"), good("b"), good("c")), Limits{}) {
			if o.Failure == nil || o.Failure.Kind != verdict.Invalid || !strings.Contains(o.Failure.Title, "nonesuch") {
				t.Errorf("%s: %v", args, o.Failure)
			}
		}
		if n := l.Stats().Processes - before; n > 1 { // an unknown option is refused with none
			t.Errorf("%s: %d processes", args, n)
		}
	}
}

func TestBatchWithIR(t *testing.T) {
	l := find(t, testenv.LLC(t))
	// The IR's order is the order of the passes, and a function set aside must not be compiled empty.
	const ir = "--- |\n  define void @c() { ret void }\n  define internal void @\"b b\"() { ret void }\n  define void @a() { ret void }\n...\n"
	c := newCase(t, gfx900+"-start-before=twoaddressinstruction -stop-after=greedy -verify-machineinstrs", ir, good("a"), badSubreg("'b b'"), good("c"))
	want := []string{"ok a", "verifier b b twoaddressinstruction", "ok c"}
	if diff := cmp.Diff(want, summary(runBatch(t, l, translate(t, l, c), Limits{}))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}

	c.File.IR = strings.Replace(ir, "ret void", "ret nonsense", 1)
	want = []string{"invalid", "invalid", "invalid"}
	if diff := cmp.Diff(want, summary(runBatch(t, l, c, Limits{}))); diff != "" {
		t.Errorf("bad IR (-want +got):\n%s", diff)
	}
}

// wrap returns a script that runs code, with $input set, before it becomes the default llc.
func wrap(t *testing.T, code string) *LLC {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	return find(t, script(t, "", fmt.Sprintf("llc='%s'\nfor input; do :; done\n[ -f \"$input\" ] || exec $llc \"$@\"\n%s\nexec $llc \"$@\"", testenv.LLC(t), code)))
}

func TestSilentCrashes(t *testing.T) {
	c := newCase(t, gfx900+"-run-pass=opt-phis", good("a"), good("fuse"), good("c"), good("d"), good("match"))
	t.Run("of one function", func(t *testing.T) {
		l := wrap(t, `grep -q opt-phis <<EOF && grep -q fuse "$input" && kill -SEGV $$`+"\n$*\nEOF")
		want := []string{"ok a", "crash fuse opt-phis", "ok c", "ok d", "ok match"}
		if diff := cmp.Diff(want, summary(runBatch(t, l, translate(t, l, c), Limits{}))); diff != "" {
			t.Errorf("(-want +got):\n%s", diff)
		}
	})
	t.Run("of two together", func(t *testing.T) {
		l := wrap(t, `grep -q fuse "$input" && grep -q match "$input" && kill -SEGV $$`)
		outcomes := runBatch(t, l, translate(t, l, c), Limits{})
		i := slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Failure != nil })
		if i < 0 || !outcomes[i].NeedsBatch || len(outcomes[i].Batch) != 5 {
			t.Errorf("outcomes: %+v", outcomes)
		}
	})
}

func TestUnreadableOutputIsOneFunctionsAlone(t *testing.T) {
	l := wrap(t, `$llc "$@" | sed 's/S_NOP 7/%0 = = (/'; exit`)
	c := translate(t, l, newCase(t, gfx900+"-run-pass=none", good("a"), function("b", "S_NOP 7"), good("c")))
	if diff := cmp.Diff([]string{"ok a", "inconclusive b", "ok c"}, summary(runBatch(t, l, c, Limits{}))); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestRejects(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	c := newCase(t, gfx900+"-run-pass=greedy", good("a"), function("b", "FOO"), function("c", "%0:nonesuch = IMPLICIT_DEF"),
		generic("d"), function("e", "$vgpr0 = COPY $vgpr1"), good("f"))
	for _, cached := range []bool{false, true} {
		l := find(t, testenv.LLC(t))
		got, err := l.Rejects(t.Context(), c)
		if want := []bool{false, true, true, false, true, false}; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %v, %v, want %v", got, err, want)
		}
		if n := l.Stats().Processes; cached != (n == 0) {
			t.Errorf("cached: %v, but %d processes", cached, n)
		}
	}
}
