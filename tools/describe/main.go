// Describe refreshes the snapshots of LLVM's descriptions that the targets embed. Run it at the top
// of the repository, with an llvm-config for each release that is to have a snapshot:
//
//	go run ./tools/describe llvm-config-22 llvm-config-19 llvm-config-16 llvm-config-14 DIR/bin/llvm-config
//
// An older release's opcodes are stored as their difference from the newest one's, so the snapshots
// of releases that are not named are deleted.
//
// With -print it writes one whole description to standard output instead, for any backend:
//
//	go run ./tools/describe -print 'riscv64 target-features=+v' llvm-config-22
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"mirfuzz/internal/describe"
	"mirfuzz/target"
	_ "mirfuzz/target/all"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("describe: ")
	subtarget := flag.String("print", "", "print the description of this `subtarget`, and refresh nothing")
	flag.Parse()
	if flag.NArg() == 0 || *subtarget != "" && flag.NArg() > 1 {
		log.Fatal("usage: describe LLVM-CONFIG...\n       describe -print SUBTARGET LLVM-CONFIG")
	}
	if err := run(context.Background(), *subtarget, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, subtarget string, llvmConfigs []string) error {
	work, err := os.MkdirTemp("", "describe")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	releases := map[*target.Target][]release{}
	for _, llvmConfig := range llvmConfigs {
		program, err := describe.Build(ctx, llvmConfig, work)
		if err != nil {
			return err
		}
		if subtarget != "" {
			text, err := program.Run(ctx, subtarget)
			fmt.Print(text)
			return err
		}
		for _, t := range target.All() {
			text, err := program.Run(ctx, t.Subtargets...)
			if err != nil {
				return err
			}
			d, err := target.ParseDescription(llvmConfig+" on "+t.Name, text)
			if err != nil {
				return err
			}
			releases[t] = append(releases[t], release{d, text})
		}
	}
	for t, described := range releases {
		if err := writeSnapshots(filepath.Join("target", t.Name), described); err != nil {
			return err
		}
	}
	return nil
}
