package witness

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/testenv"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	_ "mirfuzz/target/all"
	"mirfuzz/verdict"
)

var catalogue = filepath.Join("..", "..", "catalogue", "llc-22")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checker(t *testing.T) *check.Checker {
	t.Helper()
	l, err := backend.Find(t.Context(), testenv.Version(t, 22))
	must(t, err)
	return &check.Checker{LLC: l}
}

func readCase(t *testing.T, path string) mir.Case {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	file, err := mir.Parse(path, string(text))
	must(t, err)
	return mir.Case{File: file, Args: lit.Commands(string(text))[0]}
}

func subjectOf(c mir.Case) *subject {
	return newSubject(backend.TargetOf(c).ForRelease(22), c, c.File.Funcs[0])
}

func TestFindsWitnessesFromMIRAlone(t *testing.T) {
	ck := checker(t)
	for _, name := range []string{
		"legalizer-rotate-disjoint-or", "prelegalizer-combiner-zext-load-becomes-sext", "si-fold-or-with-minus-one",
		"machine-cp-forwards-only-read-of-partial-def", "regbankselect-sext-inreg-upper-half", "legalizer-x86-store-of-three-bytes",
		"instruction-select-freeze-narrow-store", "si-fold-accvgpr-from-sgpr",
	} {
		t.Run(name, func(t *testing.T) {
			r, err := Find(t.Context(), ck, readCase(t, filepath.Join(catalogue, name+".mir")), Options{Search: time.Hour, Functions: 400})
			must(t, err)
			if !r.Found() {
				t.Fatalf("no witness; tried %q", r.Tried)
			}
			command := backend.ParseCommand(lit.Commands(string(r.Text))[0])
			if command.ChoosesPasses() || !strings.HasPrefix(string(r.Text), "; RUN: ") {
				t.Errorf("it does not start with llc's own pipeline:\n%s", r.Text)
			}
			again, err := ck.Program(t.Context(), mir.Case{File: &mir.File{IR: string(r.Text)}, Args: command.Args()}, check.ProgramOptions{})
			must(t, err)
			if again[0].Verdict != r.Test.Verdict || !samePass(again[0].Pass, r.Test.Pass) {
				t.Errorf("the test gives %s in %s, and the witness %s in %s", r.Test.Verdict, r.Test.Pass, again[0].Verdict, again[0].Pass)
			}
		})
	}
}

// The liftings of one bug's test are no witnesses of a failure in another pass, or of another failure in that pass.
func TestAnotherFailureIsNoWitness(t *testing.T) {
	ck, c := checker(t), readCase(t, filepath.Join(catalogue, "legalizer-x86-store-of-three-bytes.mir"))
	for _, want := range []check.Result{{Verdict: verdict.Miscompile, Pass: "regbankselect"}, {Verdict: verdict.Lint, Pass: "legalizer"}} {
		s := &search{subject: subjectOf(c), ck: ck, wanted: []check.Result{want}, others: map[string]Witness{}}
		must(t, s.run(t.Context(), backend.CommandOf(c), 2))
		if _, seen := s.others["miscompile: legalizer"]; s.found != nil || !seen || !strings.HasPrefix(s.tried()[0], "2 liftings") {
			t.Errorf("for %s in %s, it found %v and saw %v, after %q", want.Verdict, want.Pass, s.found, s.others, s.tried())
		}
	}
}

func TestEveryLiftingIsValidIR(t *testing.T) {
	opt := triage.FindTool(checker(t).LLC, "opt")
	paths, err := filepath.Glob(filepath.Join(catalogue, "*.mir"))
	if must(t, err); len(paths) == 0 {
		t.Fatal("the catalogue has no test")
	}
	var funcs []ir.Func
	for _, path := range paths {
		s := subjectOf(readCase(t, path))
		for range 20 {
			funcs = append(funcs, s.lift(len(funcs)))
		}
	}
	cmd := exec.CommandContext(t.Context(), opt, "-passes=verify", "-disable-output")
	cmd.Stdin = strings.NewReader(ir.Module(funcs...))
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestAsksLLCWhatSelectsAnOpcode(t *testing.T) {
	file, err := mir.Parse("test", `---
name: f
body: |
  bb.0:
    %0:gr32 = COPY $edi
    %1:gr32 = TZCNT32rr %0, implicit-def $eflags
    %2:gr32 = ANDN32rr %1, %0, implicit-def $eflags
    $eax = COPY %2
...
`)
	must(t, err)
	c := mir.Case{File: file, Args: []string{"-mtriple=x86_64", "-mcpu=haswell"}}
	s := subjectOf(c)
	must(t, s.learnSelections(t.Context(), checker(t), c.Args))
	const want = `define void @f1(i32 %a0, ptr %a1) {
entry:
  %v1 = call i32 @llvm.cttz.i32(i32 %a0, i1 0)
  %v2 = xor i32 %a0, -1
  %v3 = and i32 %v1, %v2
  store i32 %v3, ptr %a1
  ret void
}
`
	if got := s.lift(1).Text; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
