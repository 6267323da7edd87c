package check_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/testenv"
	"mirfuzz/target"
)

func TestCallsHaveTheMaskOfSelection(t *testing.T) {
	const module = "declare void @g()\ndefine void @f() {\n  call void @g()\n  ret void\n}\n"
	mask := regexp.MustCompile(`\bcsr_\w+`)
	for _, llc := range []string{testenv.LLC(t), testenv.Version(t, 14)} {
		ck := checkerFor(t, llc)
		for _, tg := range target.All() {
			// The pipeline's other arguments stay, since they may choose the ABI.
			p := pipeline(t, tg, "two-address")
			p.Args = slices.DeleteFunc(slices.Clone(p.Args), func(arg string) bool { return strings.HasPrefix(arg, "-run-pass=") })
			p.Args = append(p.Args, "-stop-after=finalize-isel")
			for _, cpu := range p.CPUs {
				args := backend.PipelineArgs(tg, p, cpu)
				ran, err := ck.LLC.RunText(t.Context(), []byte(module), backend.IR, args, backend.Limits{})
				if err != nil || ran.Failure != nil {
					t.Fatal(err, ran.Failure)
				}
				dialect, err := ck.Dialect(t.Context(), tg, cpu)
				if err != nil {
					t.Fatal(err)
				}
				var masks []string
				for _, s := range tg.Shapes {
					if s.Fits(target.Virtual, tg.CPU(cpu)) && dialect.HasShape(s) {
						masks = append(masks, mask.FindAllString(s.Text, -1)...)
					}
				}
				if want := string(mask.Find(ran.Output)); !slices.Equal(slices.Compact(masks), []string{want}) {
					t.Errorf("%s, %s, %s: calls have %v, want %s", llc, tg.Name, cpu, masks, want)
				}
			}
		}
	}
}
