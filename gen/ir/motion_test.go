package ir

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/target"
)

// Each pattern must give its pass work: without the pass, the code of many functions is different.
func TestPatternsGiveTheirPassWork(t *testing.T) {
	const count = 40
	l := findLLC(t, testenv.LLC(t))
	tg, err := target.Named("aarch64")
	if err != nil {
		t.Fatal(err)
	}
	g, noise := New(tg, "generic", l.Major), regexp.MustCompile(`//.*|\.LBB\w+`)
	for _, c := range []struct {
		feature gen.Set
		off     string
	}{
		{lateUses, "-disable-machine-sink"},
		{invariants, "-disable-machine-licm"},
		{repeats, "-disable-machine-cse"},
		{commonCode, "-enable-tail-merge=0"},
		{compares, "-disable-peephole"},
		{guardedCalls, "-enable-shrink-wrap=0"},
		{lifetimes, "-no-stack-coloring"},
	} {
		var funcs []Func
		for i := range count {
			f, _ := g.Func(fmt.Sprint("f", i), c.feature|builtOn[c.feature]|arithmetic|memory, gen.Seeded(1, uint64(i)))
			funcs = append(funcs, f)
		}
		compile := func(args ...string) []string {
			run, err := l.RunText(t.Context(), []byte(Module(funcs...)), backend.IR, append(args, "-mtriple=aarch64"), backend.Limits{})
			if err != nil || run.Failure != nil {
				t.Fatal(err, run.Stderr)
			}
			return strings.Split(noise.ReplaceAllString(string(run.Output), ""), ".cfi_endproc")
		}
		with, without, changed := compile(), compile(c.off), 0
		for i := range count {
			if !slices.Equal(strings.Fields(with[i]), strings.Fields(without[i])) {
				changed++
			}
		}
		if t.Log(c.off, changed); changed < count/5 {
			t.Errorf("%s changes only %d of %d functions", c.off, changed, count)
		}
	}
}

func TestShrinkKeepsEachLifeFilled(t *testing.T) {
	const life = `  call void @llvm.lifetime.start.p0(i64 -1, ptr %v1)
  store i32 %a0, ptr %v1, align 4
  LOAD = load volatile i32, ptr %v1, align 4
  call void @llvm.lifetime.end.p0(i64 -1, ptr %v1)
`
	text := "define void @f(i32 %a0) {\nentry:\n  %v1 = alloca i8, i32 8, align 16\n" +
		strings.Replace(life, "LOAD", "%v2", 1) + strings.Replace(life, "LOAD", "%v3", 1) + "  ret void\n}\n"
	got, _ := Shrink(Func{Name: "f", Text: text}, func(candidates []Func) (int, error) {
		return slices.IndexFunc(candidates, func(c Func) bool {
			return strings.Count(c.Text, "load volatile") == 2 && strings.Contains(c.Text, "lifetime")
		}), nil
	})
	if strings.Count(got.Text, "lifetime.start") != 2 || strings.Count(got.Text, "store i32") != 2 {
		t.Errorf("got\n%s", got.Text)
	}
}
