package mutate

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func mutatorFor(c mir.Case, f *mir.Func, passes []string) (*Mutator, error) {
	command := backend.CommandOf(c)
	return New(c.File, f, Options{Target: backend.TargetOf(c), Arch: command.Arch(), CPU: command.CPU(), Passes: passes})
}

// withoutObservers returns a mutant in which the inline asm that mutations add reads nothing and defines no value.
func withoutObservers(f *mir.Func) *mir.Func {
	f = f.Clone()
	for _, b := range f.Blocks {
		for i, in := range b.Instrs {
			if in.Opcode != "INLINEASM" || in.AsmText() != "" {
				continue
			}
			if b.Instrs[i] = nil; in.Ops[3].IsDef() {
				b.Instrs[i] = instr("IMPLICIT_DEF", in.Ops[3])
			}
		}
		b.Instrs = slices.DeleteFunc(b.Instrs, func(in *mir.Instr) bool { return in == nil })
	}
	return f
}

var fewBlocksReached = regexp.MustCompile(`^the tests reach only \d+ of \d+ blocks$`)

// property asserts that n mutants of each function of a case differ from it, pass llc's verifier
// and compute what it does. It returns how often each mutation was made, and how many mutants were compared.
func property(t *testing.T, c mir.Case, n int) (made map[string]int, compared int) {
	llc, err := backend.Find(t.Context(), testenv.LLC(t))
	must(t, err)
	passes := backend.ParseCommand(c.Args).ListedPasses()
	tg, gate := backend.TargetOf(c), backend.WithPasses(c.Args)
	made = map[string]int{}
	mutants, stories := &mir.File{}, []string(nil)
	for _, f := range c.File.Funcs {
		m, err := mutatorFor(c, f, passes)
		if err != nil {
			continue
		}
		if m.Form() == target.Virtual {
			gate = backend.WithPasses(c.Args, "liveintervals")
		}
		before := f.String()
		judged := tg != nil && check.Compare(tg, f, f, oracle.Options{}).Verdict == verdict.OK
		for i := range n {
			mutant, names := m.Mutant(gen.Seeded(1, uint64(len(stories))))
			story := fmt.Sprintf("mutant %d, by %v, of\n%s\nis\n%s", i, names, before, mutant)
			if f.String() != before || len(names) > 0 && mutant.String() == before {
				t.Fatalf("the mutant is no new function: %s", story)
			}
			if form := target.FormOf(mutant); form != target.FormOf(f) && m.Form() != target.Virtual {
				t.Fatalf("the form has become %v: %s", form, story)
			}
			if judged {
				switch r := check.Compare(tg, f, withoutObservers(mutant), oracle.Options{}); {
				case r.Verdict == verdict.OK:
					compared++
				case r.Verdict == verdict.Inconclusive && slices.Contains(names, "split-edge") && fewBlocksReached.MatchString(r.Reason):
					// A split edge that no input takes is one more block that is not reached.
				default:
					t.Fatalf("%s: %s: %s", r.Verdict, r.Reason, story)
				}
			}
			for _, name := range names {
				made[name]++
			}
			mutant.SetName(fmt.Sprint("f", len(stories)))
			mutants.Funcs, stories = append(mutants.Funcs, mutant), append(stories, story)
		}
	}
	c, err = llc.Translate(t.Context(), mir.Case{File: mutants, Args: backend.WithVerifiers(gate)})
	must(t, err)
	outcomes, err := llc.Batch(t.Context(), c, backend.Limits{})
	must(t, err)
	for i, o := range outcomes {
		if o.Failure != nil {
			t.Fatalf("llc says %v: %s", o.Failure, stories[i])
		}
	}
	return made, compared
}

func TestMutantsOfGeneratedFunctions(t *testing.T) {
	for _, tg := range target.All() {
		all := map[string]int{}
		for _, name := range []string{"coalescer", "two-address", "machine-cp"} {
			t.Run(tg.Name+"/"+name, func(t *testing.T) {
				chosen, err := backend.SelectPipelines(tg, []string{name}, "", nil)
				must(t, err)
				p := chosen[0]
				masked, err := gen.Mask(tg, []string{"debug-values", "lifetimes"}) // both need an IR section
				must(t, err)
				c := mir.Case{File: gen.New(tg, p, p.CPUs[0], nil).Sample(1, 30, masked), Args: backend.PipelineArgs(tg, p, p.CPUs[0])}
				made, compared := property(t, c, 4)
				if compared < 50 {
					t.Errorf("only %d mutants were compared", compared)
				}
				for name, n := range made {
					all[name] += n
				}
			})
		}
		tuples := slices.ContainsFunc(tg.Classes(tg.CPUs[0].Name), func(c *target.Class) bool { return c.Lanes > 1 })
		for _, row := range Mutations {
			if all[row.Name] == 0 && (tuples || row.Name != "split-def") {
				t.Errorf("%s: no mutant has %s", tg.Name, row.Name)
			}
		}
	}
}

// Each file in testdata says which mutations apply to it.
func TestMutantsOfWrittenFunctions(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.mir")
	if must(t, err); len(paths) == 0 {
		t.Fatal("no file in testdata")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			text, err := os.ReadFile(path)
			must(t, err)
			file, err := mir.Parse(path, string(text))
			must(t, err)
			made, _ := property(t, mir.Case{File: file, Args: lit.Commands(string(text))[0]}, 100)
			var got []string
			for _, row := range Mutations {
				if made[row.Name] > 0 {
					got = append(got, row.Name)
				}
			}
			if line := "# Mutations: " + strings.Join(got, " ") + "\n"; !strings.Contains(file.Head, line) {
				t.Errorf("the file does not say %q", line)
			}
		})
	}
}

func parse(t *testing.T, body string) *mir.Func {
	file, err := mir.Parse("test", "name: f\nbody: |\n  bb.0:\n    "+strings.ReplaceAll(body, "\n", "\n    ")+"\n")
	must(t, err)
	return file.Funcs[0]
}

func TestRelocatedPointersAreLeftAlone(t *testing.T) {
	f := parse(t, "%0:gr64 = COPY $rdi\n%1:gr64 = STATEPOINT 0, 0, 0, &g, 2, 0, 2, 0, 2, 0, 2, 1, %0(tied-def 0), 2, 0, 2, 1, 0, 0, csr_64")
	c := mir.Case{File: &mir.File{Funcs: []*mir.Func{f}}, Args: []string{"-mtriple=x86_64"}}
	if _, err := mutatorFor(c, f, []string{"twoaddressinstruction"}); err == nil || !strings.Contains(err.Error(), "statepoint") {
		t.Errorf("got %v", err)
	}
}

func TestFormFollowsThePasses(t *testing.T) {
	const plain, sequence = "%0:gpr32 = COPY $w0", "%0:dd = REG_SEQUENCE undef %1:fpr64, %subreg.dsub0"
	for _, test := range []struct {
		body, passes string
		want         target.Form
	}{
		{body: plain, passes: "liveintervals register-coalescer", want: target.Virtual},
		{body: plain, passes: "detect-dead-lanes", want: target.SSA},
		{body: plain, passes: "livevars twoaddressinstruction greedy", want: target.SSA},
		{body: plain, passes: "phi-node-elimination register-coalescer", want: target.SSA | target.Virtual},
		{body: plain, passes: "a-new-pass", want: target.SSA | target.Virtual},
		{body: sequence, passes: "a-new-pass", want: target.SSA},
		{body: plain + "\n" + plain, passes: "a-new-pass", want: target.Virtual},
		{body: "%0:gpr64(p0) = COPY $x0", passes: "greedy", want: target.Virtual},
		{body: "%0:gpr(p0) = COPY $x0", passes: "instruction-select", want: target.Generic},
		{body: "$w1 = COPY $w0", passes: "register-coalescer", want: target.Physical},
	} {
		if got := formFor(parse(t, test.body), strings.Fields(test.passes)); got != test.want {
			t.Errorf("%q under %s: %v, want %v", test.body, test.passes, got, test.want)
		}
	}
}

// A test that never spills need not be fit for it, but its mutants must.
func TestMutantsCanBeSpilled(t *testing.T) {
	f := parse(t, "%0:vreg_64 = IMPLICIT_DEF\nS_ENDPGM 0, implicit %0")
	c := mir.Case{File: &mir.File{}, Args: []string{"-mtriple=amdgcn", "-mcpu=gfx900"}}
	m, err := mutatorFor(c, f, []string{"greedy"})
	if must(t, err); !strings.Contains(m.Func().String(), "stackPtrOffsetReg: '$sgpr32'") {
		t.Errorf("there is no stack pointer:\n%s", m.Func())
	}
	c.Args[1] = "-mcpu=gfx90a"
	if _, err := mutatorFor(c, f, []string{"greedy"}); err == nil {
		t.Error("an unaligned class is taken on a CPU that cannot spill it")
	}
}

// The verifier does not check that a landing pad's values are in place before the call.
func TestNothingFollowsACallThatMayThrow(t *testing.T) {
	file, err := mir.Parse("test", `name: f
body: |
  bb.0:
    successors: %bb.1, %bb.2
    %0:gpr32 = COPY $w0
    BL &g, csr_aarch64_aapcs, implicit %0
    B %bb.1
  bb.1:
    RET_ReallyLR
  bb.2 (landing-pad):
    %1:gpr32 = PHI %0, %bb.0
    RET_ReallyLR implicit %1
`)
	must(t, err)
	m, err := mutatorFor(mir.Case{File: file, Args: []string{"-mtriple=aarch64"}}, file.Funcs[0], []string{"phi-node-elimination"})
	must(t, err)
	for i := range 100 {
		f, _ := m.Mutant(gen.Seeded(1, uint64(i)))
		if instrs := f.Blocks[0].Instrs; instrs[len(instrs)-2].Opcode != "BL" {
			t.Fatalf("an instruction follows the call:\n%s", f)
		}
	}
}
