package fuzztest

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/cause"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A Config says what to fuzz. The zero Config is every pipeline of AMDGPU that starts from MIR.
type Config struct {
	// LLC is a path, a name on PATH or a major version. The default is $LLC, else the newest llc
	// that has assertions, else the newest.
	LLC string
	// Target is "amdgpu", "aarch64" or "x86". The default is the one that Args name, else "amdgpu".
	Target string
	// Pipelines are names from "mirfuzz list".
	Pipelines []string
	// Form and Args make a pipeline of your own passes: "ssa" and {"-run-pass=my-pass"}. The form
	// "ir" runs LLVM IR through all of llc.
	Form string
	Args []string
	// CPU replaces the pipelines' own CPUs.
	CPU string
	// With are features that every function may use, and Without those that none does.
	With, Without []string
	// Known is a file of signatures that are skipped, in the format of "mirfuzz run --known".
	// $MIRFUZZ_KNOWN takes its place; /dev/null is an empty list.
	Known string
}

const (
	headerBytes = 64  // choose the pipeline, the CPU and the features
	funcBytes   = 768 // choose one function
	maxFuncs    = 16
	// budget is for all that one input takes, and llcTime for one llc process within it.
	budget  = 7 * time.Second
	llcTime = 2 * time.Second
)

// Run seeds f and fuzzes llc with it. Without -fuzz it runs the seeds alone.
func Run(f *testing.F, cfg Config) {
	f.Helper()
	fz, err := newFuzzer(backend.Trust(f.Context(), cfg.Args), cfg)
	if err != nil {
		f.Fatal(err)
	}
	for _, seed := range fz.seeds() {
		f.Add(seed)
	}
	keepInputsWhole()
	f.Fuzz(func(t *testing.T, data []byte) {
		ctx, cancel := context.WithTimeout(backend.Trust(t.Context(), cfg.Args), budget)
		defer cancel()
		report, err := fz.try(ctx, data)
		switch {
		case report != "":
			t.Fatal(report)
		case err != nil && ctx.Err() != nil:
			t.Skip("llc did not finish within the budget of one input")
		case err != nil:
			t.Fatal(err)
		}
	})
}

// keepInputsWhole turns off Go's own minimizer, unless the user asks for it. It would spend a
// minute of llc runs on each input that adds coverage, and failures are reduced as MIR anyway.
func keepInputsWhole() {
	const name = "test.fuzzminimizetime"
	asked := false
	flag.Visit(func(f *flag.Flag) { asked = asked || f.Name == name })
	if !asked {
		_ = flag.Set(name, "0s") // fails only outside a test binary
	}
}

type fuzzer struct {
	checker *check.Checker
	setups  []setup
	known   corpus.Known
}

// A setup is a pipeline on a CPU.
type setup struct {
	// One of the generators is nil.
	generator     *gen.Generator
	programs      *ir.Generator
	with, without gen.Set
	args          []string
}

func newFuzzer(ctx context.Context, cfg Config) (*fuzzer, error) {
	l, err := backend.Find(ctx, cfg.LLC)
	if err != nil {
		return nil, err
	}
	t, err := target.Select(cfg.Target, cmp.Or(backend.ParseCommand(cfg.Args).Arch(), target.All()[0].Name))
	if err != nil {
		return nil, err
	}
	cpu, err := chosenCPU(t, cfg)
	if err != nil {
		return nil, err
	}
	pipelines, err := backend.SelectPipelines(t, cfg.Pipelines, cfg.Form, cfg.Args)
	if err != nil {
		return nil, err
	}
	fz := &fuzzer{checker: &check.Checker{LLC: l, Limits: backend.Limits{Time: llcTime}}}
	if path := cmp.Or(os.Getenv("MIRFUZZ_KNOWN"), cfg.Known); path != "" {
		if fz.known, err = corpus.ReadKnown(path); err != nil {
			return nil, err
		}
	}
	var unsupported error
	for _, p := range pipelines {
		if cpu != "" {
			p.CPUs = []string{cpu}
		}
		with, without, err := featuresOf(t, p, cfg)
		if err != nil {
			return nil, err
		}
		for _, cpu := range p.CPUs {
			if err := fz.checker.Supports(ctx, t, p, cpu); err != nil {
				unsupported = fmt.Errorf("pipeline %s: %w", p.Name, err)
				continue
			}
			s := setup{with: with, without: without, args: backend.WithVerifiers(backend.PipelineArgs(t, p, cpu))}
			if p.Form == target.IR {
				s.programs = ir.New(t, cpu, l.Major)
			} else if dialect, err := fz.checker.DialectFor(ctx, t, cpu, p.Form); err != nil {
				return nil, err
			} else {
				s.generator = gen.New(t, p, cpu, dialect)
			}
			fz.setups = append(fz.setups, s)
		}
	}
	if len(fz.setups) == 0 {
		return nil, unsupported
	}
	return fz, nil
}

// featuresOf returns the sets that cfg names, among the features of a pipeline's form.
func featuresOf(t *target.Target, p target.Pipeline, cfg Config) (with, without gen.Set, err error) {
	mask := func(names []string) (gen.Set, error) { return gen.Mask(t, names) }
	if p.Form == target.IR {
		mask = ir.Mask
	}
	if with, err = mask(cfg.With); err == nil {
		without, err = mask(cfg.Without)
	}
	return with, without, err
}

// chosenCPU returns the CPU that cfg names, or "". It refuses Args that contradict the other fields.
func chosenCPU(t *target.Target, cfg Config) (string, error) {
	args := backend.ParseCommand(cfg.Args)
	switch {
	case args.Arch() != "" && target.ForTriple(args.Arch()) != t:
		return "", fmt.Errorf("the Target is %s, but Args name %s", t.Name, args.Arch())
	case cfg.CPU != "" && args.CPU() != "" && cfg.CPU != args.CPU():
		return "", fmt.Errorf("the CPU is %s, but Args name %s", cfg.CPU, args.CPU())
	}
	return cmp.Or(cfg.CPU, args.CPU()), nil
}

// seeds returns an input for each setup. Its functions are random, and its header switches no
// feature on, so llc seldom fails on it. The fuzzer switches features on by changing the header.
func (fz *fuzzer) seeds() [][]byte {
	seeds := make([][]byte, len(fz.setups))
	for i := range seeds {
		seeds[i] = make([]byte, headerBytes+2*funcBytes)
		seeds[i][0] = byte(i)
		ch := gen.Seeded(1, uint64(i))
		for k := headerBytes; k < len(seeds[i]); k++ {
			seeds[i][k] = byte(ch.Intn(256))
		}
	}
	return seeds
}

// split returns an input's setup, the rest of its header, and the choices of each function.
func (fz *fuzzer) split(data []byte) (s setup, header gen.Choices, funcs []gen.Choices) {
	start := min(len(data), headerBytes)
	for choices := range slices.Chunk(data[start:min(len(data), headerBytes+maxFuncs*funcBytes)], funcBytes) {
		funcs = append(funcs, gen.Bytes(choices))
	}
	header = gen.Bytes(data[:start])
	return fz.setups[header.Intn(len(fz.setups))], header, funcs
}

// decode returns the case that an input for MIR stands for.
func (fz *fuzzer) decode(data []byte) mir.Case {
	s, header, choices := fz.split(data)
	on := (s.generator.Swarm(header) | s.with) &^ s.without
	funcs := make([]*mir.Func, len(choices))
	for i, ch := range choices {
		funcs[i], _ = s.generator.Func("f"+strconv.Itoa(i), on, ch)
	}
	return mir.Case{File: gen.File(funcs...), Args: s.args}
}

// try runs one input, and returns the report of its first failure that is not known, or "".
func (fz *fuzzer) try(ctx context.Context, data []byte) (string, error) {
	if s, header, choices := fz.split(data); s.programs != nil {
		return fz.tryPrograms(ctx, s, header, choices)
	}
	c := fz.decode(data)
	if len(c.File.Funcs) == 0 {
		return "", nil
	}
	results, err := fz.checker.Case(ctx, c)
	if err != nil {
		return "", err
	}
	for i, r := range results {
		if !r.Verdict.Failed() {
			continue
		}
		alone := c
		if r.Batch == nil {
			alone.File, i = gen.File(c.File.Funcs[i]), 0
		}
		if r, err = fz.checker.BlameFunc(ctx, alone, i, r); err != nil {
			return "", err
		}
		if text, err := fz.reportIfNew(ctx, alone, r); text != "" || err != nil {
			return text, err
		}
	}
	return "", nil
}

// tryPrograms is try for an input that stands for IR.
func (fz *fuzzer) tryPrograms(ctx context.Context, s setup, header gen.Choices, choices []gen.Choices) (string, error) {
	on := (s.programs.Swarm(header) | s.with) &^ s.without
	funcs := make([]ir.Func, len(choices))
	for i, ch := range choices {
		funcs[i], _ = s.programs.Func("f"+strconv.Itoa(i), on, ch)
	}
	results, err := fz.checker.Programs(ctx, funcs, s.args)
	for i, r := range results {
		if !r.Verdict.Failed() {
			continue
		}
		alone := mir.Case{File: &mir.File{IR: ir.Module(funcs[i])}, Args: s.args}
		if r, err = fz.checker.BlameProgram(ctx, alone); err != nil {
			return "", err
		}
		if text, err := fz.reportIfNew(ctx, alone, r); text != "" || err != nil {
			return text, err
		}
	}
	return "", err
}

// reportIfNew returns the report of a result, or "" if that is no failure or a known one.
func (fz *fuzzer) reportIfNew(ctx context.Context, c mir.Case, r check.Result) (string, error) {
	if !r.Verdict.Failed() {
		return "", nil
	}
	if listed, err := cause.Listed(ctx, fz.checker, fz.known, c, r); listed || err != nil {
		return "", err
	}
	return fz.report(ctx, c, r)
}
