package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
)

func main() {
	var b bench
	flag.StringVar(&b.mirreduce, "mirreduce", "bin/mirreduce", "the mirreduce to measure")
	flag.BoolVar(&b.cvise, "cvise", true, "run C-Vise, which takes minutes")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "reducebench:", err)
		os.Exit(1)
	}
}

type bench struct {
	mirreduce string
	cvise     bool
	dir       string
}

func (b *bench) run(tables []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.mirreduce, err = filepath.Abs(b.mirreduce); err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "reducebench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir) //nolint:errcheck // scratch
	if len(tables) == 0 {
		tables = []string{"scale", "peers"}
	}
	for _, name := range tables {
		table := map[string]func(context.Context) error{"peers": b.peers, "all": b.all, "scale": b.scale}[name]
		if table == nil {
			return fmt.Errorf("no table %q; there are peers, all and scale", name)
		}
		if err := table(ctx); err != nil {
			return err
		}
		fmt.Println()
	}
	return nil
}
