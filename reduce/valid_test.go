package reduce

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// TestCandidatesAreValid applies random runs of each stage's edits to generated functions of each
// target and form, going on from one of the candidates. llc's verifier must accept them all, with
// live intervals where the form has them.
func TestCandidatesAreValid(t *testing.T) {
	l, err := backend.Find(t.Context(), testenv.LLC(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, tg := range target.All() {
		for _, form := range []target.Form{target.Generic, target.SSA, target.Virtual, target.Physical} {
			i := slices.IndexFunc(tg.Pipelines, func(p target.Pipeline) bool { return p.Form == form })
			if i < 0 {
				continue
			}
			t.Run(fmt.Sprint(tg.Name, "/", form), func(t *testing.T) {
				p := tg.Pipelines[i]
				args := []string{"-mtriple=" + tg.Arches[0], "-mcpu=" + p.CPUs[0], "-verify-machineinstrs", "-run-pass=none"}
				if form == target.Virtual {
					args[3] = "-run-pass=liveintervals"
				}
				g, file := gen.New(tg, p, p.CPUs[0], nil), &mir.File{}
				// A candidate may lose the header's fields that its calls and stack objects need. llc then rejects it.
				ordinary, err := gen.Mask(tg, []string{"ordinary-code"})
				if err != nil {
					t.Fatal(err)
				}
				var made []string
				for seed := range uint64(8) {
					choices := gen.Seeded(seed, 0)
					f, _ := g.Func("f", g.Swarm(choices)&^ordinary, choices)
					// An undefined read may stay, and only llc can say whether it is still one that it allows.
					if f.DropDebugInfo(); len(tg.Resolve(f).Undefined(false)) > 0 {
						t.Logf("seed %d reads an undefined lane", seed)
						continue
					}
					for s, c := range walk(mir.Case{File: &mir.File{Funcs: []*mir.Func{f}}, Args: args}, rand.New(rand.NewPCG(seed, 1))) {
						f := c.File.Funcs[0].Clone()
						f.SetName(fmt.Sprint("f", len(made)))
						file.Funcs, made = append(file.Funcs, f), append(made, fmt.Sprintf("seed %d, stage %d", seed, s))
					}
				}
				c, err := l.Translate(t.Context(), mir.Case{File: file, Args: args})
				if err != nil {
					t.Fatal(err)
				}
				run, err := l.Run(t.Context(), c, backend.Limits{})
				if err != nil || len(made) < 100 {
					t.Fatalf("%d candidates: %v", len(made), err)
				}
				if run.Failure != nil {
					at := max(0, slices.IndexFunc(file.Funcs, func(f *mir.Func) bool { return f.Name() == run.Failure.Func }))
					_, complaint, _ := strings.Cut(run.Stderr, "*** Bad machine code")
					complaint, _, _ = strings.Cut(complaint, "LLVM ERROR")
					t.Errorf("%s: %v\n%s\n%s", made[at], run.Failure, file.Funcs[at], complaint)
				}
			})
		}
	}
}

// FuzzPasses edits text that llc has not vetted, as happens under a user's own test program. Each
// candidate must still be MIR.
func FuzzPasses(f *testing.F) {
	for seed, tg := range target.All() {
		for _, p := range tg.Pipelines[:4] {
			f.Add(gen.New(tg, p, p.CPUs[0], nil).Sample(uint64(seed), 1, 0).String(), uint64(seed))
		}
	}
	f.Add("name: f\nbody: |\n  bb.0:\n    G_BRJT\n  bb.1:\n    PHI\n    COPY\n    INLINEASM\n    REG_SEQUENCE 1, 2, 3, 4\n    B %bb.7\n", uint64(0))
	f.Fuzz(checkPasses)
}

func checkPasses(t *testing.T, text string, seed uint64) {
	file, err := mir.Parse("input", text)
	if err != nil || len(file.Funcs) == 0 {
		return
	}
	for s, c := range walk(mir.Case{File: file}, rand.New(rand.NewPCG(seed, 0))) {
		if _, err := mir.Parse("candidate", string(c.text)); err != nil {
			t.Fatalf("stage %d: %v\n%s", s, err, c.text)
		}
	}
}

// TestPassesOnLLVMTests does the same for one in eight of LLVM's smaller tests.
func TestPassesOnLLVMTests(t *testing.T) {
	seen := 0
	err := filepath.WalkDir(testenv.LLVMTests(t), func(path string, _ fs.DirEntry, err error) error {
		if seen++; err != nil || filepath.Ext(path) != ".mir" || seen%8 != 0 {
			return err
		}
		text, err := os.ReadFile(path)
		if len(text) < 6000 {
			t.Run(filepath.Base(path), func(t *testing.T) { checkPasses(t, string(text), 0) })
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

// walk yields candidates, each with its stage.
func walk(c mir.Case, random *rand.Rand) func(func(int, *candidate) bool) {
	return func(yield func(int, *candidate) bool) {
		r := newReducer(c, Options{Target: backend.TargetOf(c), OptionValue: func(args []string, name string) string {
			return backend.ParseCommand(args).Value(name)
		}})
		for _, i := range random.Perm(len(stages)) {
			s, next := &stages[i], r.best
			edits := r.best.edits(s, nil)
			for range min(6, len(edits)) {
				run := edits[random.IntN(len(edits)):]
				if run = run[:1+random.IntN(min(len(run), 6))]; s.choice {
					run = run[:1]
				}
				if c := r.best.apply(s, run); c != nil {
					if !yield(i, c) {
						return
					}
					if 4*c.instrs > 3*r.best.instrs {
						next = newBase(c, &r.Options)
					}
				}
			}
			r.best = next
		}
	}
}
