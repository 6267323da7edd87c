package ir

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/target"
)

// verify has llc read a module, and run the verifier on it.
func verify(t *testing.T, l *backend.LLC, tg *target.Target, module string) {
	t.Helper()
	args := []string{"-mtriple=" + tg.IRPipelines()[0].Triple, "-O0", "-stop-before=pre-isel-intrinsic-lowering"}
	run, err := l.RunText(t.Context(), []byte(module), backend.IR, args, backend.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	if run.Failure != nil {
		t.Fatalf("%s: %s", tg.Name, run.Stderr)
	}
}

func findLLC(t *testing.T, name string) *backend.LLC {
	t.Helper()
	l, err := backend.Find(t.Context(), name)
	if err != nil {
		t.Fatal(err)
	}
	return l
}

func TestEachReleaseReadsIt(t *testing.T) {
	for _, name := range []string{testenv.LLC(t), testenv.Version(t, 14)} {
		l := findLLC(t, name)
		bare := &target.Target{}
		*bare = *target.All()[1]
		bare.IR = target.IRFacts{}
		for _, tg := range append(target.All(), bare) {
			verify(t, l, tg, Module(New(tg, tg.IRPipelines()[0].CPUs[0], l.Major).Sample(1, 250, 0)...))
		}
	}
}

func TestEachFeatureIsUsedOnlyWhenOn(t *testing.T) {
	var ever gen.Set
	for _, tg := range target.All() {
		g := New(tg, "gfx908", 22)
		for seed := range uint64(500) {
			ch := gen.Seeded(seed, 0)
			on := g.Swarm(ch)
			f, used := g.Func("f", on, ch)
			if ever |= used; used&^on != 0 {
				t.Fatalf("features %b are used and not on:\n%s", used&^on, f.Text)
			}
			for feature, word := range map[gen.Set]string{freeze: "freeze", poisonLanes: "poison", invokes: "invoke", allocas: "alloca", loops: "loop", lifetimes: "lifetime", globals: "@state", branchWeights: "!prof"} {
				if on&feature == 0 && strings.Contains(f.Text, word) {
					t.Fatalf("%s without its feature:\n%s", word, f.Text)
				}
			}
		}
	}
	for i, r := range table() {
		if r.bit != 1<<i || ever&r.bit == 0 {
			t.Errorf("%s is out of place, or never used", r.name)
		}
	}
}

func TestSameSeedSameFunctions(t *testing.T) {
	g := New(target.All()[0], "gfx908", 22)
	first := Module(g.Sample(7, 50, 0)...)
	if first != Module(g.Sample(7, 50, 0)...) || first == Module(g.Sample(8, 50, 0)...) {
		t.Error("the seed does not decide the functions")
	}
}

func TestEveryEditIsWellFormed(t *testing.T) {
	l := findLLC(t, testenv.LLC(t))
	for _, tg := range target.All() {
		var all []Func
		for i, f := range New(tg, "gfx908", l.Major).Sample(2, 14, 0) {
			ch := gen.Seeded(3, uint64(i))
			_, _ = Shrink(f, func(candidates []Func) (int, error) {
				k := ch.Intn(len(candidates))
				c := candidates[k]
				c.Text = strings.Replace(c.Text, "@"+c.Name+"(", fmt.Sprintf("@g%d(", len(all)), 1)
				all = append(all, c)
				return k, nil
			})
		}
		if len(all) < 100 {
			t.Fatalf("only %d edits", len(all))
		}
		verify(t, l, tg, Module(all...))
	}
}

func TestShrinkKeepsWhatMakesItDefined(t *testing.T) {
	f, ok := ParseFunc(`; a comment
define fastcc i32 @big(i32 %a0, i32 %a1, i8 signext %a2, ptr %out) minsize {
entry:
  %v1 = icmp eq i32 %a0, 7
  br i1 %v1, label %then, label %join
then:
  %v2 = mul i32 %a0, %a1
  %v3 = lshr i32 %v2, 1
  %v4 = or i32 %v3, 1
  %v5 = sdiv i32 %a0, %v4
  store i8 %a2, ptr %out, align 1
  br label %join
join:
  %v6 = phi i32 [ %a1, %entry ], [ %v5, %then ]
  ret i32 %v6
}
`)
	if !ok {
		t.Fatal("not parsed")
	}
	got, _ := Shrink(f, func(candidates []Func) (int, error) {
		return slices.IndexFunc(candidates, func(c Func) bool { return strings.Contains(c.Text, "sdiv") }), nil
	})
	const want = `define i32 @f(i32 %a0) {
entry:
  %v1 = lshr i32 %a0, 1
  %v2 = or i32 %v1, 1
  %v3 = sdiv i32 %a0, %v2
  ret i32 %v3
}
`
	if got.Text != want {
		t.Errorf("got\n%s", got.Text)
	}
}

func FuzzParseBody(f *testing.F) {
	f.Add(New(target.All()[0], "gfx908", 22).Sample(1, 1, 0)[0].Text)
	f.Fuzz(func(t *testing.T, text string) {
		if parsed := parseBody(text); parsed != nil {
			for _, in := range parsed.all {
				in.resultType()
			}
		}
	})
}

const userModule = `%pair = type { i32, i32 }
$count = comdat any

define linkonce_odr noundef i32 @count(ptr %0, i32 %1) local_unnamed_addr comdat {
  switch i32 %1, label %3 [
    i32 0, label %"the end"
  ]

3:                                                ; preds = %2
  %4 = and i32 %1, 7
  %5 = getelementptr %pair, ptr %0, i32 %4
  %6 = load i32, ptr %5, align 4
  %7 = add nsw i32 %6, 12
  br label %"the end"

"the end":
  %8 = phi i32 [ %7, %3 ], [ 0, %2 ]
  ret i32 %8
}
`

func TestMutantsAreWellFormedAndKeepTheirAddresses(t *testing.T) {
	l, tg := findLLC(t, testenv.LLC(t)), target.All()[1]
	const prelude = "%pair = type { i32, i32 }\n"
	for _, row := range Mutations {
		var others []string
		for _, other := range Mutations {
			if other.Name != row.Name {
				others = append(others, other.Name)
			}
		}
		m := NewMutator(userModule, prelude, tg, "generic", l.Major, others)
		var mutants []Func
		for i := range 20 {
			f := m.Mutant(0, fmt.Sprint("m", i), gen.Seeded(1, uint64(i)))
			if f.Text == m.Original(0, f.Name).Text || !strings.Contains(f.Text, "%4 = and i32 %1, 7\n") {
				t.Fatalf("%s changes nothing, or an index:\n%s", row.Name, f.Text)
			}
			mutants = append(mutants, f)
		}
		verify(t, l, tg, Module(mutants...))
	}
}
