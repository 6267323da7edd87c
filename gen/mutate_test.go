package gen_test

import (
	"testing"

	"mirfuzz/gen"
	"mirfuzz/target"
)

func TestRecordingsReplayAndMutate(t *testing.T) {
	for _, tg := range target.All() {
		for _, p := range tg.Pipelines {
			g := gen.New(tg, p, p.CPUs[0], nil)
			first := gen.Record(nil, gen.Seeded(1, 0))
			parent, _ := g.Func("f", g.Usable(), first)
			if again, _ := g.Func("f", g.Usable(), gen.Record(first.Recording(), gen.Seeded(2, 0))); again.String() != parent.String() {
				t.Errorf("%s: a recording gives another function", p.Name)
			}
			changed := 0
			for i := range uint64(20) {
				ch := gen.Seeded(3, i)
				child, _ := g.Func("f", g.Usable(), gen.Record(gen.Mutate(first.Recording(), first.Recording(), ch), ch))
				if problems := tg.Resolve(child).Lint(); len(problems) > 0 {
					t.Errorf("%s: %v in the mutant\n%v", p.Name, problems[0], child)
				}
				if child.String() != parent.String() {
					changed++
				}
			}
			if changed < 10 {
				t.Errorf("%s: only %d of 20 mutants differ from their parent", p.Name, changed)
			}
		}
	}
}
