package cause

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// failing runs a test that must fail on a release.
func failing(t *testing.T, release int, text string) (*check.Checker, mir.Case, check.Result) {
	t.Helper()
	l, err := backend.Find(t.Context(), testenv.Version(t, release))
	must(t, err)
	c, err := ReadTest("test", text)
	must(t, err)
	ck := &check.Checker{LLC: l}
	r, err := ck.Blame(t.Context(), c)
	if err != nil || !r.Verdict.Failed() {
		t.Fatalf("it gives %s: %s, %v\n%s", r.Verdict, r.Reason, err, text)
	}
	return ck, c, r
}

func assigned(t *testing.T, release int, text string) *corpus.Finding {
	t.Helper()
	ck, c, _ := failing(t, release, text)
	f, err := Of(t.Context(), ck, c, "")
	must(t, err)
	return f
}

func TestAssign(t *testing.T) {
	const identity = "register-coalescer, with an identity copy"
	const overlap = "livevars, with overlapping physical registers"
	for _, c := range []struct {
		release     int
		test, cause string
	}{
		{19, "identity-miscompile", identity},
		{19, "identity-verifier", identity},
		{19, "stale-intervals", identity}, // the wrong value shows after the rewriter
		{19, "undefined-lanes", "crash: register-coalescer: SIGSEGV, with an IMPLICIT_DEF"},
		{19, "spare-undefined", "verifier: register-coalescer: Multiple connected components in live interval"},
		{19, "before-the-pass", "verifier: twoaddressinstruction: No live subrange at use (before the pass), with an undef operand"},
		{19, "livevars-in-range", overlap},
		{19, "undef-without-def", "crash: machine-sink: SIGSEGV, with an undef operand"},
		{19, "allocator", "miscompile: greedy, with an undef operand"},
		{19, "fresh-analysis", "miscompile: twoaddressinstruction, with an undef operand"},
		{19, "rewriter", "virtregrewriter, with a dead flag"},
		{22, "livevars-adds-def", "miscompile: livevars, with an undef operand"}, // the wrong value shows after the rewriter
		{22, "livevars-on-demand", overlap},
	} {
		t.Run(c.test, func(t *testing.T) {
			text, err := os.ReadFile(filepath.Join("testdata", c.test+".mir"))
			must(t, err)
			f := assigned(t, c.release, string(text))
			if f.Cause != c.cause || !strings.Contains(c.cause, f.Pass) {
				t.Errorf("the cause is %q in %s, want %q", f.Cause, f.Pass, c.cause)
			}
			known := corpus.Known{}
			for _, line := range f.Lines() {
				known[line] = true
			}
			if obsolete := Obsolete(known); len(obsolete) > 0 || !known.Covers(f) {
				t.Errorf("its own lines %q do not cover it, or these are obsolete: %q", f.Lines(), obsolete)
			}
		})
	}
}

// Two bugs of machine-cp have one message, and the test of the second also has an undef operand that it does not need.
const (
	copyPropagation = "# RUN: llc -mtriple=aarch64 -run-pass=machine-cp -verify-machineinstrs %s\n---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n"
	forwardsUndef   = copyPropagation + `    $w3 = COPY undef $w6
    $w1 = COPY renamable $w3
    $w6 = COPY $w1
  bb.1:
    liveins: $x1
`
	dropsImplicitDef = copyPropagation + `    liveins: $d3
    $w9 = ORRWrr undef $w10, $wzr
    $d0 = COPY $d3, implicit-def $d0_d1_d2
    $s3 = COPY $s1
    $w5 = COPY $s3
`
)

func TestAListHidesNoOtherBugWithItsMessage(t *testing.T) {
	old, other := assigned(t, 19, forwardsUndef), assigned(t, 19, dropsImplicitDef)
	if old.Signature != other.Signature || !slices.Equal(other.Traits.Needs, []string{"an extra implicit operand"}) {
		t.Fatalf("the two have the signatures %q and %q, and the second needs %q", old.Signature, other.Signature, other.Traits.Needs)
	}
	fine := corpus.Known{}
	for _, line := range old.Lines() {
		fine[line] = true
	}
	for _, c := range []struct {
		known corpus.Known
		test  string
		f     *corpus.Finding
		want  bool
	}{
		{fine, forwardsUndef, old, true},
		{fine, dropsImplicitDef, other, false},
		{corpus.Known{old.Signature: true}, dropsImplicitDef, other, true},
		{nil, forwardsUndef, old, false},
	} {
		ck, test, r := failing(t, 19, c.test)
		listed, err := Listed(t.Context(), ck, c.known, test, r)
		must(t, err)
		if covered := c.known.Covers(c.f); listed != c.want || covered != c.want {
			t.Errorf("%v lists %q as it stands: %v, and as a finding: %v; want %v", c.known, c.f.Cause, listed, covered, c.want)
		}
	}
}

func TestObsolete(t *testing.T) {
	known, want := corpus.Known{}, []string{
		"greedy, with a partial def",
		"miscompile: legalizer, with G_ROTR",
		"miscompile: machine-cp, with plain code",
		"miscompile: si-fold-operands, with part of a constant",
		"register-coalescer, with IMPLICIT_DEF and subregisters",
	}
	for _, line := range append([]string{
		"register-coalescer, with an identity copy", "miscompile: legalizer, with G_ROTL", "miscompile: greedy", "0123456789",
		"peephole-opt, with a kill flag and TEST", "miscompile: peephole-opt, with TEST and some TZCNT",
		"miscompile: aarch64-isel, with a cast in IR for aarch64", "verifier: greedy: No live segment at use, with plain code",
	}, want...) {
		known[line] = true
	}
	if got := Obsolete(known); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOperation(t *testing.T) {
	for opcode, want := range map[string]string{
		"ADDWrr": "ADD", "ADDv4i32": "ADD", "t2ADDri": "ADD", "G_SEXT_INREG": "G_SEXT_INREG", "G_ROTR": "G_ROTL",
		"S_LSHL_B64": "S_LSHL", "TEST32rr": "TEST", "PseudoCCAND": "CCAND", "fence": "fence",
	} {
		if got := operation(opcode); got != want {
			t.Errorf("operation(%s) = %s, want %s", opcode, got, want)
		}
	}
}
