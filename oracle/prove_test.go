package oracle_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/paste"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

var (
	proofFunctions = flag.Int("proof-functions", 20, "how many generated functions TestProofsAgreeWithTests gives each pipeline")
	proofSeed      = flag.Uint64("proof-seed", 1, "their seed")
)

// movingPipelines are those whose outputs the prover is for. Some of their passes also rewrite a little.
// With "+exec", the functions write AMDGPU's mask of threads.
var movingPipelines = strings.Fields(`coalescer rename-subregs scheduler regallocfast greedy greedy-stress allocate two-address
	leave-ssa dead-lanes stock machine-cp postrapseudos peephole ssa-opt coalescer+exec greedy+exec greedy-stress+exec machine-cp+exec`)

// A compiled is a function and what llc made of it.
type compiled struct {
	target        *target.Target
	before, after *mir.Func
	opts          oracle.Options
}

func (c compiled) proved() bool {
	return oracle.Proves(c.target.Resolve(c.before), c.target.Resolve(c.after), c.opts)
}

func (c compiled) tested() oracle.Result {
	return oracle.Tested(c.target.Resolve(c.before), c.target.Resolve(c.after), c.opts)
}

func findLLC(t testing.TB, path string) *backend.LLC {
	t.Helper()
	llc, err := backend.Find(t.Context(), path)
	if err != nil {
		t.Fatal(err)
	}
	return llc
}

// compileCase returns the functions of a case that llc gets through.
func compileCase(t testing.TB, llc *backend.LLC, c mir.Case) (all []compiled) {
	t.Helper()
	c, err := llc.Translate(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	tg, opts := backend.TargetOf(c).ForRelease(llc.Major), check.OptionsFor(c)
	outputs := make([]*mir.Func, len(c.File.Funcs))
	if err := llc.Each(t.Context(), c, backend.Limits{}, func(i int, o backend.Outcome) { outputs[i] = o.Output }); err != nil {
		t.Fatal(err)
	}
	for i, after := range outputs {
		if after != nil {
			all = append(all, compiled{tg, c.File.Funcs[i], after, opts})
		}
	}
	return all
}

// eachSample calls f with generated functions for each target and moving pipeline.
func eachSample(t testing.TB, f func(name string, sample func(testing.TB) []compiled)) {
	llc := findLLC(t, testenv.LLC(t))
	for _, tg := range target.All() {
		for _, name := range movingPipelines {
			plain, masks := strings.CutSuffix(name, "+exec")
			i := slices.IndexFunc(tg.Pipelines, func(p target.Pipeline) bool { return p.Name == plain })
			if i < 0 || masks && tg.Name != "amdgpu" {
				continue
			}
			f(tg.Name+"/"+name, func(t testing.TB) []compiled {
				p := tg.Pipelines[i]
				cpu := p.CPUs[min(1, len(p.CPUs)-1)]
				dialect, err := (&check.Checker{LLC: llc}).Dialect(t.Context(), tg, cpu)
				if err != nil {
					t.Fatal(err)
				}
				masked, err := gen.Mask(tg, []string{"ordinary-code"}) // on which these passes do more than move values
				if err != nil {
					t.Fatal(err)
				}
				file := gen.New(tg, p, cpu, dialect).Sample(*proofSeed, *proofFunctions, masked)
				if masks {
					for n, f := range file.Funcs {
						addMaskWrites(t, tg, f, gen.Seeded(*proofSeed, uint64(n)).Intn)
					}
				}
				return compileCase(t, llc, mir.Case{File: file, Args: backend.PipelineArgs(tg, p, cpu)})
			})
		}
	}
}

// addMaskWrites switches some threads off at one place of f, and all on again further down in that block.
func addMaskWrites(t testing.TB, tg *target.Target, f *mir.Func, intn func(int) int) {
	b := f.Blocks[intn(len(f.Blocks))]
	end := slices.IndexFunc(b.Instrs, tg.IsTerminator)
	if end < 0 {
		end = len(b.Instrs)
	}
	for _, mask := range []int{-1, 1 + intn(14)} {
		write, err := mir.ParseInstr(fmt.Sprint("$exec_lo = S_MOV_B32 ", mask))
		if err != nil {
			t.Fatal(err)
		}
		for end -= intn(min(end, 8) + 1); end > 0 && end < len(b.Instrs) && b.Instrs[end].Bundled; {
			end--
		}
		b.Instrs = slices.Insert(b.Instrs, end, write)
	}
}

// spoil makes one random change to f, which need not change what it does. It reports whether it found a place.
func spoil(f *mir.Func, intn func(int) int) bool {
	b, elsewhere := f.Blocks[intn(len(f.Blocks))], f.Blocks[intn(len(f.Blocks))]
	if len(b.Instrs) == 0 || len(elsewhere.Instrs) == 0 {
		return false
	}
	i := intn(len(b.Instrs))
	in, other := b.Instrs[i], elsewhere.Instrs[intn(len(elsewhere.Instrs))]
	if len(in.Ops) == 0 || len(other.Ops) == 0 || in.IsDebug() || other.IsDebug() {
		return false
	}
	o, sibling, stranger := &in.Ops[intn(len(in.Ops))], &in.Ops[intn(len(in.Ops))], &other.Ops[intn(len(other.Ops))]
	switch kind := intn(11); {
	case kind == 0:
		b.Instrs = slices.Delete(b.Instrs, i, i+1)
	case kind == 1:
		b.Instrs = slices.Insert(slices.Delete(b.Instrs, i, i+1), intn(len(b.Instrs)), in)
	case kind == 2:
		b.Instrs = slices.Insert(b.Instrs, i, other.Clone())
	case kind == 3 && o.Kind == mir.Imm && !in.IsAsm():
		o.Imm ^= 1 << intn(4)
	case kind == 4 && o.IsUse() && sibling.IsUse() && o.Text != sibling.Text && o.Has(mir.Implicit) == sibling.Has(mir.Implicit):
		*o, *sibling = *sibling, *o
	// A tuple in place of a register is no valid operand of a real instruction, and has no meaning there.
	case kind == 5 && o.IsReg() && o.Kind == stranger.Kind && *o != *stranger &&
		(in.IsAsm() || in.Opcode == "COPY" || strings.Count(o.Text, "_") == strings.Count(stranger.Text, "_")):
		o.Text, o.Sub, o.Class = stranger.Text, stranger.Sub, stranger.Class
	case kind == 6 && o.IsReg() && !o.Has(mir.Undef):
		o.Flags |= mir.Undef
	case kind == 7 && o.IsUse() && !o.Has(mir.Killed):
		o.Flags |= mir.Killed
	case kind == 8 && o.IsDef() && !o.Has(mir.Dead):
		o.Flags |= mir.Dead
	case kind == 9 && (o.Kind == mir.BlockRef || o.Kind == mir.Stack) && o.Kind == stranger.Kind && o.Imm != stranger.Imm:
		*o = *stranger
	case kind == 10 && in.Opcode != other.Opcode && slices.EqualFunc(in.Ops, other.Ops, func(a, b mir.Operand) bool { return a.IsReg() == b.IsReg() && a.IsDef() == b.IsDef() }):
		in.Opcode = other.Opcode
	default:
		return false
	}
	return true
}

// TestProofsAgreeWithTests checks that no output is both proved and found wrong by the tests, neither
// as llc gives it nor with one random change.
func TestProofsAgreeWithTests(t *testing.T) {
	const changes = 10
	eachSample(t, func(name string, sample func(testing.TB) []compiled) {
		percent := 60
		if strings.HasPrefix(name, "riscv") {
			percent = 15 // RISC-V copies with ADDI and FSGNJ, which the prover does not take for moves
		}
		t.Run(name, func(t *testing.T) {
			var ok, proved, spoilt, harmless int
			agree := func(c compiled) {
				if r := c.tested(); r.Verdict == verdict.Miscompile {
					t.Fatalf("it is proved, but %s\n%s\n%s", r.Reason, c.before, c.after)
				}
			}
			for n, c := range sample(t) {
				if !c.proved() {
					if c.tested().Verdict == verdict.OK {
						ok++
					}
					continue
				}
				ok, proved = ok+1, proved+1
				agree(c)
				choices := gen.Seeded(*proofSeed, uint64(n))
				for range changes {
					changed := c
					changed.after = c.after.Clone()
					for try := 0; try < 1000 && !spoil(changed.after, choices.Intn); try++ {
					}
					spoilt++
					if changed.proved() {
						harmless++
						agree(changed)
					}
				}
			}
			t.Logf("%d of %d proved; so are %d of %d changed outputs", proved, ok, harmless, spoilt)
			if proved == 0 || 100*proved < percent*ok || harmless == spoilt {
				t.Errorf("want %d%% proved, and some changes not", percent)
			}
		})
	})
}

// TestCatalogueIsNotProved tries the prover on each miscompile that llc 22 is known to have.
func TestCatalogueIsNotProved(t *testing.T) {
	llc := findLLC(t, testenv.Version(t, 22))
	paths, _ := filepath.Glob(filepath.Join("..", "catalogue", "llc-22", "*.mir"))
	tried := 0
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if !strings.Contains(string(data), "# Kind: miscompile\n") {
			continue
		}
		file, err := paste.Read(path, data)
		if err != nil {
			t.Fatal(err)
		}
		for _, c := range compileCase(t, llc, mir.Case{File: file, Args: lit.Commands(string(data))[0]}) {
			tried++
			if c.proved() {
				t.Errorf("%s is proved", path)
			}
		}
	}
	t.Logf("%d miscompiles", tried)
	if tried == 0 {
		t.Error("the catalogue has none")
	}
}

// BenchmarkProof compares the time for a function with the prover and with the tests alone.
func BenchmarkProof(b *testing.B) {
	eachSample(b, func(name string, sample func(testing.TB) []compiled) {
		b.Run(name, func(b *testing.B) {
			all := sample(b)
			var codes [][2]*target.Code
			for _, c := range all {
				codes = append(codes, [2]*target.Code{c.target.Resolve(c.before), c.target.Resolve(c.after)})
			}
			for i, compare := range []func(before, after *target.Code, opts oracle.Options) oracle.Result{oracle.Tested, oracle.Compare} {
				b.Run([]string{"tests", "prover"}[i], func(b *testing.B) {
					b.ReportAllocs()
					for n := 0; b.Loop(); n = (n + 1) % len(all) {
						compare(codes[n][0], codes[n][1], all[n].opts)
					}
				})
			}
		})
	})
}
