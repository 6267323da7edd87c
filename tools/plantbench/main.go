// Plantbench measures whether "mirfuzz run --base" finds one-line bugs planted in LLVM 19, and
// whether it passes harmless patches. It prints Markdown tables.
//
//	plantbench [flags] [SET | PATCH]...
//
// Each patch becomes a quick build, DIR/NAME/llc, which later runs use again. A planted bug is
// found if the campaign exits 1 and has a regression in the right pass. A harmless patch, and
// the base against itself, pass if it exits 0. Campaigns stay in a new folder under DIR/runs.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"time"

	"mirfuzz/internal/toolchain"
)

type bench struct {
	mirfuzz, source, dir string
	time                 time.Duration
	seed                 uint64
	seeds, harmlessSeeds int
	jobs                 int
	buildOnly, early     bool
	runs                 string // the folder of this run's campaigns
}

func main() {
	var b bench
	flag.StringVar(&b.mirfuzz, "mirfuzz", "bin/mirfuzz", "the program to measure")
	flag.StringVar(&b.source, "source", "19", "a checkout of LLVM 19.1, or 19 for the source package")
	flag.StringVar(&b.dir, "dir", "bin/planted", "the folder of the builds and campaigns")
	flag.DurationVar(&b.time, "time", time.Minute, "the length of each campaign")
	flag.Uint64Var(&b.seed, "seed", 1, "the first seed")
	flag.IntVar(&b.seeds, "seeds", 1, "how many campaigns each planted bug gets")
	flag.IntVar(&b.harmlessSeeds, "harmless-seeds", 10, "how many campaigns each harmless patch gets")
	flag.IntVar(&b.jobs, "j", runtime.NumCPU(), "how many jobs a build or a campaign runs")
	flag.BoolVar(&b.buildOnly, "build", false, "only build, and list each llc with its passes")
	flag.BoolVar(&b.early, "early", false, "interrupt a campaign at its first regression; that saves time, and can only lower the score")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "plantbench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(names []string) error {
	chosen, err := choose(names)
	if err != nil {
		return err
	}
	if err := b.checkFlags(); err != nil {
		return err
	}
	if b.dir, err = filepath.Abs(b.dir); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	// Building first keeps the compiler from taking a campaign's cores.
	if err := b.buildAll(ctx, chosen); err != nil || b.buildOnly {
		return err
	}
	runs := filepath.Join(b.dir, "runs")
	if err := os.MkdirAll(runs, 0o777); err != nil {
		return err
	}
	if b.runs, err = os.MkdirTemp(runs, time.Now().Format("0102-150405-")); err != nil {
		return err
	}
	fmt.Fprintln(os.Stderr, "The campaigns and their logs are in", b.runs)
	for _, s := range chosen {
		table := b.bugTable
		if s.harmless {
			table = b.harmlessTable
		}
		if err := table(ctx, s); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) checkFlags() (err error) {
	if b.seeds < 1 || b.harmlessSeeds < 1 || b.jobs < 1 || b.time <= 0 {
		return errors.New("-seeds, -harmless-seeds, -j and -time must be positive")
	}
	flag.Visit(func(f *flag.Flag) {
		if b.buildOnly && f.Name != "build" && f.Name != "source" && f.Name != "dir" && f.Name != "j" && f.Name != "mirfuzz" {
			err = fmt.Errorf("-build runs no campaign, so it cannot go with -%s", f.Name)
		}
	})
	return err
}

func (b *bench) llc(p patch) string { return filepath.Join(b.dir, p.name, "llc") }

func (b *bench) buildAll(ctx context.Context, chosen []set) error {
	if err := b.build(ctx, base); err != nil {
		return err
	}
	for _, s := range chosen {
		for _, p := range s.patches {
			if err := b.build(ctx, p); err != nil {
				return fmt.Errorf("%s: %w", p.name, err)
			}
			if b.buildOnly {
				fmt.Printf("%s\t%s\t%v\t%s\n", b.llc(p), s.name, p.passes, p.effect)
			}
		}
	}
	return nil
}

func (b *bench) build(ctx context.Context, p patch) error {
	o := toolchain.QuickOptions{From: b.source, Patch: p.name, Jobs: b.jobs}
	if p.file != "" {
		o.Edits = []toolchain.Edit{{File: "lib/CodeGen/" + p.file, Apply: p.apply}}
	}
	q, err := toolchain.PlanQuick(ctx, o)
	if err != nil {
		return err
	}
	q.Dir, q.LLC = filepath.Join(b.dir, "objects"), b.llc(p)
	return q.Run(ctx, func(stage string, _, total int) {
		if total == 0 && stage != "compiling" {
			fmt.Fprintf(os.Stderr, "%s: %s\n", p.name, stage)
		}
	})
}
