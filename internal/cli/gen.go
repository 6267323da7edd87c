package cli

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/lit"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// maxGenCount keeps gen's file under the size that the other commands read.
const maxGenCount = 50_000

type genOptions struct {
	llc, target, pipeline, form, cpu string
	without                          []string
	count                            int
	seed                             uint64
}

func genCommand() *cobra.Command {
	var o genOptions
	cmd := &cobra.Command{
		Use:   "gen [flags] [-- ARGS]",
		Short: "Print generated functions, as one file with its RUN line",
		Long: `Print generated functions, as one file with its RUN line, in the dialect of the llc.
ARGS are added to the pipeline's. With --form, ARGS that name passes are a pipeline of your own.`,
		Args: operands(0, 0, "no file"),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, llcArgs := splitArgs(cmd, args)
			c, err := o.generate(cmd.Context(), llcArgs)
			if err != nil {
				return err
			}
			comment := "#"
			if len(c.File.Funcs) == 0 {
				comment = ";"
			}
			c.File.Head = comment + " RUN: llc " + lit.Quote(c.Args) + " -o - %s\n"
			_, err = cmd.OutOrStdout().Write(c.File.Bytes())
			return err
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&o.llc, "llc", "", llcHelp)
	flags.StringVar(&o.target, "target", "", "the target (default the first that has the pipeline)")
	flags.StringVar(&o.pipeline, "pipeline", "", "the pipeline that the functions are for (default the first; see 'mirfuzz list')")
	flags.StringVar(&o.form, "form", "", "the form of function: ir, generic, ssa, virtual or physical")
	flags.StringVar(&o.cpu, "mcpu", "", "the CPU (default the pipeline's first)")
	flags.StringSliceVar(&o.without, "without", nil, "leave out this feature (repeatable)")
	flags.IntVar(&o.count, "count", 1, "how many functions")
	flags.Uint64Var(&o.seed, "seed", 1, "the same seed gives the same functions")
	return cmd
}

// choose returns the first target of this llc that has the pipeline.
func (o *genOptions) choose(l *backend.LLC, args []string) (*target.Target, target.Pipeline, error) {
	arch := backend.ParseCommand(args).Arch()
	targets := target.All()
	if o.target != "" || arch != "" {
		t, err := target.Select(o.target, arch)
		if err != nil {
			return nil, target.Pipeline{}, err
		}
		targets = []*target.Target{t}
	}
	if arch != "" && target.ForTriple(arch) != targets[0] {
		return nil, target.Pipeline{}, fmt.Errorf("--target is %s, but the arguments after '--' name %s", o.target, arch)
	}
	var names []string
	if o.pipeline != "" {
		names = []string{o.pipeline}
	}
	var first error
	for _, t := range targets {
		pipelines, err := backend.SelectPipelines(t, names, o.form, args)
		if err == nil && !l.HasTarget(t.Arches[0]) {
			err = fmt.Errorf("%s was built without %s", l, t.Name)
		}
		if err == nil {
			return t, pipelines[0], nil
		}
		first = cmp.Or(first, err)
	}
	return nil, target.Pipeline{}, first
}

func (o *genOptions) generate(ctx context.Context, args []string) (mir.Case, error) {
	if o.count < 1 || o.count > maxGenCount {
		return mir.Case{}, fmt.Errorf("--count must be from 1 to %d", maxGenCount)
	}
	argsCPU := backend.ParseCommand(args).CPU()
	if o.cpu != "" && argsCPU != "" && o.cpu != argsCPU {
		return mir.Case{}, fmt.Errorf("--mcpu is %s, but the arguments after '--' name %s", o.cpu, argsCPU)
	}
	l, err := backend.Find(ctx, o.llc)
	if err != nil {
		return mir.Case{}, err
	}
	t, p, err := o.choose(l, args)
	if err != nil {
		return mir.Case{}, err
	}
	ck, cpu := &check.Checker{LLC: l}, cmp.Or(o.cpu, argsCPU, p.CPUs[0])
	if err := ck.Supports(ctx, t, p, cpu); err != nil {
		return mir.Case{}, fmt.Errorf("pipeline %s: %w", p.Name, err)
	}
	args = backend.WithVerifiers(backend.PipelineArgs(t, p, cpu))
	if p.Form == target.IR {
		masked, err := ir.Mask(o.without)
		if err != nil {
			return mir.Case{}, err
		}
		c, err := l.Translate(ctx, mir.Case{Args: args})
		c.File = &mir.File{IR: ir.Module(ir.New(t, cpu, l.Major).Sample(o.seed, o.count, masked)...)}
		return c, err
	}
	masked, err := gen.Mask(t, o.without)
	if err != nil {
		return mir.Case{}, err
	}
	dialect, err := ck.DialectFor(ctx, t, cpu, p.Form)
	if err != nil {
		return mir.Case{}, err
	}
	file := gen.New(t, p, cpu, dialect).Sample(o.seed, o.count, masked)
	return l.Translate(ctx, mir.Case{File: file, Args: args})
}
