package check_test

import (
	"flag"
	"fmt"
	"os"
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

var reachLimit = flag.Int("reach", 2000, "how many functions BenchmarkReach generates for a case at most")

// BenchmarkReach asks, for each known case whose pass some pipeline runs, how many generated
// functions it takes until one fails as the case does, and passes on the release that fixed the case.
// It reports 0 if none does.
func BenchmarkReach(b *testing.B) {
	entries, err := os.ReadDir(os.Getenv("MIR_CASES"))
	if err != nil {
		b.Skip("MIR_CASES does not name a folder of cases")
	}
	samples := map[string][]check.Result{} // shared by the cases of one release and pipeline
	for _, entry := range entries {
		b.Run(entry.Name(), func(b *testing.B) {
			known := testenv.ReadCase(b, entry.Name())
			text, err := os.ReadFile(known.Input)
			if err != nil {
				b.Fatal(err)
			}
			c := mir.Case{File: parseText(b, string(text)), Args: known.Args}
			tg := backend.TargetOf(c)
			if tg == nil {
				b.Skip("no tables for its target")
			}
			p, ok := pipelineOf(tg, c.Args)
			if !ok {
				b.Skip("no pipeline runs its pass")
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(reach(b, known, c, tg, p, samples)), "functions")
		})
	}
}

// pipelineOf returns the pipeline with the fewest passes that runs the first of a case's passes that any does.
func pipelineOf(tg *target.Target, args []string) (best target.Pipeline, ok bool) {
	passes := func(args []string) (names []string) {
		for name := range strings.SplitSeq(backend.ParseCommand(args).Value("run-pass")+backend.ParseCommand(args).Value("start-before"), ",") {
			names = append(names, backend.CommonName(name))
		}
		return names
	}
	moves := func(args []string) bool { return slices.Contains(args, "-mcp-use-is-copy-instr") }
	for _, name := range passes(args) {
		for _, p := range tg.Pipelines {
			// Plain greedy seldom splits or spills.
			runs := slices.Contains(passes(p.Args), name) && moves(p.Args) == moves(args) && p.Name != "greedy"
			if runs && (!ok || len(passes(p.Args)) < len(passes(best.Args))) {
				best, ok = p, true
			}
		}
		if ok {
			break
		}
	}
	return best, ok
}

func reach(b *testing.B, known testenv.Case, c mir.Case, tg *target.Target, p target.Pipeline, samples map[string][]check.Result) int {
	ck, cpu := checkerFor(b, known.Failing(b)), backend.ParseCommand(c.Args).Value("mcpu")
	if !slices.Contains(p.CPUs, cpu) {
		cpu = p.CPUs[0]
	}
	if err := ck.Supports(b.Context(), tg, p, cpu); err != nil {
		b.Skip(err)
	}
	wanted := slices.DeleteFunc(judge(b, ck, c), func(r check.Result) bool { return !r.Verdict.Failed() })
	alike := func(r check.Result) bool {
		if known.Kind == string(verdict.Miscompile) {
			return r.Verdict == verdict.Miscompile || r.Verdict == verdict.Lint
		}
		return slices.ContainsFunc(wanted, func(w check.Result) bool { return w.Signature == r.Signature })
	}
	dialect, err := ck.Dialect(b.Context(), tg, cpu)
	if err != nil {
		b.Fatal(err)
	}
	g, args := gen.New(tg, p, cpu, dialect), backend.WithVerifiers(backend.PipelineArgs(tg, p, cpu))
	masked, _ := gen.Mask(tg, []string{"debug-values"})
	const batch = 250
	for n := 0; n < *reachLimit; n += batch {
		file := g.Sample(uint64(n), batch, masked)
		hits := &mir.File{}
		key := fmt.Sprint(known.Failing(b), args, n)
		if samples[key] == nil {
			samples[key] = judge(b, ck, mir.Case{File: file, Args: args})
		}
		for i, r := range samples[key] {
			if alike(r) {
				hits.Funcs = append(hits.Funcs, file.Funcs[i])
			}
		}
		if len(hits.Funcs) > 0 && (known.FixedBy == 0 || slices.ContainsFunc(
			judge(b, checkerFor(b, testenv.Version(b, known.FixedBy)), mir.Case{File: hits, Args: args}),
			func(r check.Result) bool { return r.Verdict == verdict.OK })) {
			return n + batch
		}
	}
	return 0
}
