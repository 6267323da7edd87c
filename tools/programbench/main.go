// Programbench measures how well real programs are judged. Give it files of LLVM IR that have a target triple.
//
//	go run ./tools/programbench -llc 22 ok lua/x86_64/*.ll
//	go run ./tools/programbench -llc 22 planted lua/x86_64/*.ll
//
// "ok" checks each file through the whole backend, and gives the verdicts and the CPU time beside llc's own.
// "planted" changes one operand at a random place in each function's final code, and gives the verdicts on that.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"slices"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/cputime"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

var (
	llcFlag = flag.String("llc", "", "the llc to run")
	seed    = flag.Uint64("seed", 1, "chooses the planted changes")
	verbose = flag.Bool("v", false, "print each function that does not get the verdict that is wanted")
)

// A tally counts verdicts.
type tally map[verdict.Kind]int

func (t tally) print() {
	total := 0
	for _, n := range t {
		total += n
	}
	fmt.Printf("functions: %d\n", total)
	for _, kind := range slices.Sorted(maps.Keys(t)) {
		fmt.Printf("%6d  %5.1f%%  %s\n", t[kind], 100*float64(t[kind])/float64(total), kind)
	}
}

func main() {
	flag.Parse()
	if err := run(context.Background(), flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "programbench:", err)
		os.Exit(2)
	}
}

func run(ctx context.Context, args []string) error {
	if len(args) < 2 || args[0] != "ok" && args[0] != "planted" {
		return errors.New("usage: programbench [flags] ok|planted FILE.ll")
	}
	llc, err := backend.Find(ctx, *llcFlag)
	if err != nil {
		return err
	}
	var cases []mir.Case
	for _, path := range args[1:] {
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		cases = append(cases, mir.Case{File: &mir.File{IR: string(text)}})
	}
	if args[0] == "ok" {
		return measureOK(ctx, &check.Checker{LLC: llc}, args[1:], cases)
	}
	return measurePlanted(ctx, llc, cases)
}

func measureOK(ctx context.Context, ck *check.Checker, paths []string, cases []mir.Case) error {
	verdicts, fromIR, blocks, reached := tally{}, 0, 0, 0
	var ours, theirs time.Duration
	worst, worstPath := 0.0, ""
	for i, c := range cases {
		plain, err := ck.LLC.RunText(ctx, []byte(c.File.IR), backend.IR, nil, ck.Limits)
		if err != nil {
			return err
		}
		start := cputime.Total()
		results, err := ck.Program(ctx, c, check.ProgramOptions{})
		if err != nil {
			return err
		}
		used := cputime.Total() - start
		ours, theirs = ours+used, theirs+plain.CPU
		if float64(used)/float64(plain.CPU) > worst {
			worst, worstPath = float64(used)/float64(plain.CPU), paths[i]
		}
		for _, r := range results {
			if r.Name == "" {
				continue // the file has only data
			}
			verdicts[r.Verdict]++
			blocks, reached = blocks+r.Blocks, reached+r.Reached
			if r.Verdict == verdict.OK && r.Range.After == "" {
				fromIR++
			}
			if r.Verdict.Failed() || *verbose && r.Verdict != verdict.OK {
				fmt.Printf("%s: %s: %s: %s %s\n", paths[i], r.Name, r.Verdict, r.Reason, r.Pass)
			}
		}
	}
	verdicts.print()
	fmt.Printf("ok from the IR: %d\nblocks reached: %d of %d\n", fromIR, reached, blocks)
	fmt.Printf("CPU: %.1f s, %.1f times llc's %.1f s; at most %.1f times, for %s\n", ours.Seconds(), float64(ours)/float64(theirs), theirs.Seconds(), worst, worstPath)
	return nil
}
