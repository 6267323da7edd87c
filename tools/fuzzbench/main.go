// Fuzzbench measures what campaigns find in a fixed CPU time, and prints Markdown tables.
//
//	fuzzbench [-cpu 90s] [-seeds 3] [-llc 14,16] [-newest 22] [-keep DIR] peers | known | feedback
//
// "peers" gives mirfuzz, llvm-stress and Csmith the same time on the newest release and on the old ones.
// "known" lists the findings of old releases whose tests pass on the newest, with the median time to each.
// "feedback" compares campaigns on the newest release with and without feedback.
// Everything runs on one worker, and time is the CPU time of mirfuzz and its children together.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"time"
)

type bench struct {
	budget       time.Duration
	seeds        int
	llcs, newest string
	dir          string
}

func main() {
	var b bench
	flag.DurationVar(&b.budget, "cpu", 90*time.Second, "the CPU time of each campaign")
	flag.IntVar(&b.seeds, "seeds", 3, "how many campaigns to run on each llc")
	flag.StringVar(&b.llcs, "llc", "14,16", "the old releases, with commas between")
	flag.StringVar(&b.newest, "newest", "22", "the release that has the fixes")
	flag.StringVar(&b.dir, "keep", "", "a new folder to keep the campaigns in")
	flag.Parse()
	if err := b.run(flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "fuzzbench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(args []string) (err error) {
	tables := map[string]func(context.Context) error{"peers": b.peers, "known": b.known, "feedback": b.feedback}
	if len(args) != 1 || tables[args[0]] == nil {
		return errors.New("name one table: peers, known or feedback")
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if b.dir != "" {
		err = os.Mkdir(b.dir, 0o777)
	} else if b.dir, err = os.MkdirTemp("", "fuzzbench-"); err == nil {
		defer os.RemoveAll(b.dir) //nolint:errcheck // scratch
	}
	if err != nil {
		return err
	}
	return tables[args[0]](ctx)
}
