package check_test

import (
	"bytes"
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

var functions = flag.Int("functions", 120, "how many generated functions each pipeline's test runs")

// TestMain makes the test binary an llc that corrupts its output, when a wrapper script says so.
func TestMain(m *testing.M) {
	if len(os.Args) > 3 && os.Args[1] == "corrupting-llc" {
		os.Exit(corruptingLLC(os.Args[2], os.Args[3], os.Args[4:]))
	}
	os.Exit(m.Run())
}

// A corruption returns the ways in which it could damage instruction i of a block.
type corruption func(t *target.Target, regs map[string]mir.VirtReg, b *mir.Block, i int) []func()

var corruptions = []struct {
	name    string
	percent int // that must be caught; all but the first may land on a dead value
	sites   corruption
}{
	{"subregister", 80, otherLanes},
	{"immediate", 30, otherImmediate},
	{"dropped-copy", 30, dropCopy},
	{"swapped", 30, swapOperands},
}

// otherLanes points an observer at another subregister of the same size, or another physical register.
func otherLanes(t *target.Target, regs map[string]mir.VirtReg, b *mir.Block, i int) (sites []func()) {
	in := b.Instrs[i]
	for k := range in.Ops {
		o := &in.Ops[k]
		if in.Opcode != "INLINEASM" || !o.IsUse() || o.Has(mir.Undef|mir.Implicit) || o.Tied > 0 {
			continue
		}
		for _, c := range t.Classes(t.CPUs[min(1, len(t.CPUs)-1)].Name) {
			if n := slices.Index(c.Regs, o.Text); n >= 0 && o.Kind == mir.Phys {
				sites = append(sites, func() { o.Text, o.Flags = c.Regs[(n+1)%len(c.Regs)], 0 })
				break
			}
			have := t.Lanes(regs[o.Text].Class, o.Sub)
			if o.Sub == "" || c.Name != regs[o.Text].Class {
				continue
			}
			if n := slices.IndexFunc(c.Subs, func(s target.Sub) bool { return s.Loc.Size == have.Size && s.Loc.Spans[0] != have.Spans[0] }); n >= 0 {
				sites = append(sites, func() { o.Sub = c.Subs[n].Index })
			}
		}
	}
	return sites
}

// otherImmediate changes the constant that an instruction puts in a register. RISC-V does that with LUI or ADDI.
func otherImmediate(_ *target.Target, _ map[string]mir.VirtReg, b *mir.Block, i int) []func() {
	in, k := b.Instrs[i], 1
	if in.Opcode == "ADDI" {
		k = 2
	} else if in.Opcode != "LUI" && !strings.Contains(in.Opcode, "MOV") {
		return nil
	}
	if in.NumDefs != 1 || len(in.Ops) <= k || in.Ops[k].Kind != mir.Imm {
		return nil
	}
	return []func(){func() { in.Ops[k].Imm ^= 1 }}
}

func dropCopy(_ *target.Target, _ map[string]mir.VirtReg, b *mir.Block, i int) []func() {
	if b.Instrs[i].Opcode != "COPY" {
		return nil
	}
	return []func(){func() {
		// A virtual register keeps a def, which holds its class.
		if in := b.Instrs[i]; in.Ops[0].Kind == mir.Virt {
			in.Opcode, in.Ops = "KILL", in.Ops[:1]
		} else {
			b.Instrs = slices.Delete(b.Instrs, i, i+1)
		}
	}}
}

func swapOperands(_ *target.Target, _ map[string]mir.VirtReg, b *mir.Block, i int) []func() {
	in := b.Instrs[i]
	ordered := strings.Contains(in.Opcode, "SUB") || strings.Contains(in.Opcode, "SH") || strings.HasPrefix(in.Opcode, "LS")
	if !ordered || strings.Contains(in.Opcode, "SUBREG") || len(in.Ops) < 3 || !in.Ops[2].IsReg() {
		return nil
	}
	// Two reads of one register are the same value, even if only one is marked as killed.
	if p, q := in.Ops[1], in.Ops[2]; p.Kind == q.Kind && p.Text == q.Text && p.Sub == q.Sub {
		return nil
	}
	return []func(){func() { in.Ops[1], in.Ops[2] = in.Ops[2], in.Ops[1] }}
}

// corruptingLLC runs llc, damages one place in each generated function, and says so in a field.
func corruptingLLC(kind, llc string, args []string) int {
	var stdout bytes.Buffer
	cmd := exec.Command(llc, args...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, &stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		if cmd.ProcessState != nil && cmd.ProcessState.Exited() {
			return cmd.ProcessState.ExitCode()
		}
		return 134
	}
	file, err := mir.Parse("output", stdout.String())
	if err != nil {
		fmt.Print(stdout.String())
		return 0
	}
	t := backend.TargetOf(mir.Case{File: file, Args: args})
	for n, f := range file.Funcs {
		var sites []func()
		regs := f.VirtRegs()
		for _, c := range corruptions {
			for _, b := range f.Blocks {
				for i := 0; c.name == kind && t != nil && strings.HasPrefix(f.Name(), "f") && i < len(b.Instrs); i++ {
					sites = append(sites, c.sites(t, regs, b, i)...)
				}
			}
		}
		if len(sites) > 0 {
			sites[gen.Seeded(1, uint64(n)).Intn(len(sites))]()
			f.Set("corrupted", "true")
		}
	}
	fmt.Print(file.String())
	return 0
}

// cpuFor returns a pipeline's second CPU, if it has one, since the first is the plainest.
func cpuFor(p target.Pipeline) string { return p.CPUs[min(1, len(p.CPUs)-1)] }

// sample returns generated functions for a pipeline, in the checker's dialect.
func sample(t testing.TB, ck *check.Checker, tg *target.Target, p target.Pipeline, n int, without ...string) mir.Case {
	t.Helper()
	return sampler(t, ck, tg, p, n, without...)()
}

// sampler returns a function that generates the same sample anew each time.
func sampler(t testing.TB, ck *check.Checker, tg *target.Target, p target.Pipeline, n int, without ...string) func() mir.Case {
	t.Helper()
	cpu := cpuFor(p)
	dialect, err := ck.Dialect(t.Context(), tg, cpu)
	if err != nil {
		t.Fatal(err)
	}
	masked, err := gen.Mask(tg, without)
	if err != nil {
		t.Fatal(err)
	}
	g := gen.New(tg, p, cpu, dialect)
	return func() mir.Case {
		return mir.Case{File: g.Sample(1, n, masked), Args: backend.WithVerifiers(backend.PipelineArgs(tg, p, cpu))}
	}
}

func pipeline(t testing.TB, tg *target.Target, name string) target.Pipeline {
	t.Helper()
	pipelines, err := backend.SelectPipelines(tg, []string{name}, "", nil)
	if err != nil {
		t.Fatal(err)
	}
	return pipelines[0]
}

func judge(t testing.TB, ck *check.Checker, c mir.Case) []check.Result {
	t.Helper()
	results, err := ck.Case(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return results
}

// TestPlantedCorruptions counts, among the functions that are ok on the real llc and that the
// wrapper damages, those that are then judged a failure.
func TestPlantedCorruptions(t *testing.T) {
	llc := testenv.LLC(t)
	honest := checkerFor(t, llc)
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	var wrapped []*check.Checker
	for _, c := range corruptions {
		path := filepath.Join(t.TempDir(), "llc")
		if err := os.WriteFile(path, fmt.Appendf(nil, "#!/bin/sh\nexec '%s' corrupting-llc %s '%s' \"$@\"\n", self, c.name, llc), 0o755); err != nil {
			t.Fatal(err)
		}
		wrapped = append(wrapped, checkerFor(t, path))
	}
	for _, tg := range target.All() {
		ssa := "dead-lanes"
		if _, err := backend.SelectPipelines(tg, []string{ssa}, "", nil); err != nil {
			ssa = "ssa-opt"
		}
		for _, name := range []string{"scheduler", "greedy", ssa, "machine-cp"} {
			t.Run(tg.Name+"/"+name, func(t *testing.T) {
				c := sample(t, honest, tg, pipeline(t, tg, name), *functions, "debug-values", "few-registers") // which overwrites most values unread
				var clean []int
				for i, r := range judge(t, honest, c) {
					if r.Verdict == verdict.OK {
						clean = append(clean, i)
					}
				}
				c.File = backend.Subset(c.File, clean)
				for i, kind := range corruptions {
					planted, caught := 0, 0
					for _, r := range judge(t, wrapped[i], c) {
						if r.Output != nil && r.Output.Get("corrupted") != "" {
							planted++
							if r.Verdict == verdict.Miscompile {
								caught++
							}
						} else if r.Verdict != verdict.OK {
							t.Errorf("%s is not corrupted, and is %s: %s", r.Name, r.Verdict, r.Reason)
						}
					}
					t.Logf("%s: caught %d of %d", kind.name, caught, planted)
					// Some kinds have a place in few functions, so the sample may fall a standard error short.
					want := float64(kind.percent) / 100
					if n := float64(planted); caught == 0 || float64(caught) < want*n-math.Sqrt(n*want*(1-want)) {
						t.Errorf("%s: want %d%% caught", kind.name, kind.percent)
					}
				}
			})
		}
	}
}
