package check_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// corePasses are those that take a function from SSA to real moves, and the analyses that they need.
var corePasses = strings.Fields(`register-coalescer rename-independent-subregs detect-dead-lanes phi-node-elimination
	twoaddressinstruction greedy regallocfast regallocbasic virtregrewriter machine-cp postrapseudos livevars liveintervals`)

func runsCorePasses(args []string) bool {
	var passes []string
	for i := range args {
		if list := backend.ParseCommand(args[:i+1]).Value("run-pass"); list != "" {
			passes = append(passes, strings.Split(list, ",")...)
		}
	}
	return len(passes) > 0 && !slices.ContainsFunc(passes, func(p string) bool { return !slices.Contains(corePasses, p) })
}

// coreCases returns each of LLVM's tests that has a RUN line with only core passes, with the first such line.
func coreCases(t *testing.T) map[string]mir.Case {
	cases := map[string]mir.Case{}
	for _, dir := range []string{"AMDGPU", "AArch64", "X86"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.LLVMTests(t), "CodeGen", dir, "*.mir"))
		for _, path := range paths {
			all, err := lit.Selection{LLC: &backend.LLC{}}.Load(t.Context(), path)
			if err != nil && lit.AsSkip(err) == "" {
				t.Fatal(err)
			}
			if i := slices.IndexFunc(all, func(c mir.Case) bool { return runsCorePasses(c.Args) }); i >= 0 {
				cases[filepath.Join(dir, filepath.Base(path))] = all[i]
			}
		}
	}
	return cases
}

// A damage returns the ways in which it could spoil one instruction of real MIR.
type damage func(code *target.Code, b *mir.Block, in *target.Instr) []func()

// damages may land on a value that is dead or undefined, or put an equal one in its place.
// Of those that the prover does not find harmless, percent must fail.
var damages = []struct {
	name    string
	percent int
	sites   damage
}{
	{"an observer reads another register", 60, func(code *target.Code, _ *mir.Block, in *target.Instr) []func() {
		if d := code.Target.Describe(in.Opcode); d == nil || !d.Stores && !d.Return && !d.Call && (in.Op == nil || in.Op.Kind != target.Nop) {
			return nil
		}
		return otherRegister(code, in, false)
	}},
	{"an uninterpreted opcode reads another register", 50, func(code *target.Code, _ *mir.Block, in *target.Instr) []func() {
		if in.Op != nil {
			return nil
		}
		return otherRegister(code, in, false)
	}},
	{"a result goes to another register", 80, func(code *target.Code, _ *mir.Block, in *target.Instr) []func() {
		if in.Op != nil && in.Op.Kind > target.Move && in.Op.Kind != target.Copy {
			return nil
		}
		return otherRegister(code, in, true)
	}},
	{"a copy, a move or a spill is lost", 80, func(_ *target.Code, b *mir.Block, in *target.Instr) []func() {
		if in.Op == nil || in.Op.Kind != target.Copy && in.Op.Kind != target.Move || in.Ops[0].Has(mir.Dead) {
			return nil
		}
		return []func(){func() {
			if in.NumDefs == 1 && in.Ops[0].Kind == mir.Virt { // it keeps a def, which holds its class
				in.Opcode, in.Ops = "IMPLICIT_DEF", in.Ops[:1]
			} else {
				b.Instrs = slices.DeleteFunc(b.Instrs, func(other *mir.Instr) bool { return other == in.Instr })
			}
		}}
	}},
}

// otherRegister points a live def or use at another register of its bank and size that the function names.
// A call or a return names its registers in implicit operands only to keep them live.
func otherRegister(code *target.Code, in *target.Instr, def bool) (sites []func()) {
	for k, o := range in.Operands {
		if !o.IsReg() || o.IsDef() != def || o.Loc == nil || o.Role != target.Data || o.Has(mir.Undef|mir.Dead) ||
			o.Has(mir.Implicit) && (in.Op == nil || in.Op.Kind != target.Nop) {
			continue
		}
		for _, b := range code.Blocks {
			for _, other := range b.Instrs {
				for _, p := range other.Operands {
					if p.Kind == o.Kind && p.Loc != nil && p.Role == target.Data && p.Bank == o.Bank && p.Loc.Size == o.Loc.Size && !target.Overlap(p.Loc.Spans, o.Loc.Spans) {
						sites = append(sites, func() { in.Ops[k].Text, in.Ops[k].Sub, in.Ops[k].Class = p.Text, p.Sub, "" })
					}
				}
			}
		}
	}
	return sites
}

// damaged returns f with one place spoiled, or nil if there is none.
func damaged(tg *target.Target, f *mir.Func, d damage, seed uint64) *mir.Func {
	code := tg.Resolve(f.Clone())
	var places [][]func()
	for _, b := range code.Blocks {
		for i := range b.Instrs {
			if sites := d(code, b.Block, &b.Instrs[i]); len(sites) > 0 {
				places = append(places, sites)
			}
		}
	}
	if len(places) == 0 {
		return nil
	}
	choices := gen.Seeded(1, seed)
	sites := places[choices.Intn(len(places))]
	sites[choices.Intn(len(sites))]()
	return code.Func
}

// TestLLVMTests judges LLVM's own tests of the core passes, and then damages each output that is ok.
// The only failures are those of inputs that copy between unequal widths.
func TestLLVMTests(t *testing.T) {
	cases := coreCases(t)
	ck := checkerFor(t, testenv.Version(t, 19))
	verdicts := map[verdict.Kind]int{}
	var total, observing, proved int
	planted, harmless, accused := make([]int, len(damages)), make([]int, len(damages)), make([]int, len(damages))
	for name, c := range cases {
		tg := backend.TargetOf(c)
		for i, r := range judge(t, ck, c) {
			verdicts[r.Verdict]++
			total++
			if r.Reason != "no defined value is observed" && r.Verdict != verdict.Lint {
				observing++
			}
			if r.Proved {
				proved++
			}
			if (r.Verdict == verdict.Miscompile || r.Verdict == verdict.Lint) && r.Title != "in the input, "+target.RuleCopyWidth {
				t.Errorf("%s: %s: %s: %s", name, r.Name, r.Verdict, r.Reason)
			}
			for n := 0; r.Verdict == verdict.OK && n < len(damages); n++ {
				after := damaged(tg, r.Output, damages[n].sites, uint64(i+r.Output.NumInstrs()))
				if after == nil {
					continue
				}
				planted[n]++
				r := check.Compare(tg, c.File.Funcs[i], after, check.OptionsFor(c))
				if r.Proved {
					harmless[n]++
				}
				if r.Verdict.Failed() {
					accused[n]++
				}
			}
		}
	}
	t.Logf("%d files, %d functions, of which %d may observe a value and %d are proved: %v", len(cases), total, observing, proved, verdicts)
	if total == 0 || 100*verdicts[verdict.OK] < max(90*observing, 60*total) {
		t.Error("want 60% ok, and 90% of those that may observe a value")
	}
	for n, d := range damages {
		t.Logf("%s: of %d, %d are proved harmless and %d fail", d.name, planted[n], harmless[n], accused[n])
		if 2*harmless[n] >= planted[n] || 100*accused[n] < d.percent*(planted[n]-harmless[n]) {
			t.Errorf("%s: want under half proved harmless, and %d%% of the rest to fail", d.name, d.percent)
		}
	}
}
