// Describe refreshes the snapshots of LLVM's descriptions that the targets embed. Run it at the top
// of the repository, with an llvm-config for each release that is to have a snapshot:
//
//	go run ./tools/describe llvm-config-22 llvm-config-19 llvm-config-16 llvm-config-14 DIR/bin/llvm-config
//
// An older release's opcodes are stored as their difference from the newest one's, so the snapshots
// of releases that are not named are deleted.
//
// With -only it refreshes the targets whose names match a pattern. The targets in target/others have
// no snapshots before release 19.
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
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/target/others"

	"mirfuzz/target"
	_ "mirfuzz/target/all"
	"mirfuzz/target/describe"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("describe: ")
	subtarget := flag.String("print", "", "print the description of this `subtarget`, and refresh nothing")
	only := flag.String("only", "", "refresh only the targets whose names match this `regexp`")
	flag.Parse()
	if flag.NArg() == 0 || *subtarget != "" && (flag.NArg() > 1 || *only != "") {
		log.Fatal("usage: describe [-only REGEXP] LLVM-CONFIG...\n       describe -print SUBTARGET LLVM-CONFIG")
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatal(err)
	}
	if err := run(context.Background(), *subtarget, wanted, flag.Args()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, subtarget string, wanted *regexp.Regexp, llvmConfigs []string) error {
	work, err := os.MkdirTemp("", "describe")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	releases := map[string][]release{} // by folder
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
		if err := describeAll(ctx, program, llvmConfig, wanted, releases); err != nil {
			return err
		}
	}
	for folder, described := range releases {
		if err := writeSnapshots(folder, described); err != nil {
			return err
		}
	}
	return nil
}

// othersSince is the first release of which the targets in target/others have snapshots.
const othersSince = 19

// describeAll adds one release's description of each wanted target to releases.
func describeAll(ctx context.Context, program describe.Program, llvmConfig string, wanted *regexp.Regexp, releases map[string][]release) error {
	add := func(folder, text string) error {
		d, err := target.ParseDescription(llvmConfig+" on "+folder, text)
		releases[folder] = append(releases[folder], release{d, text})
		return err
	}
	for _, t := range target.All() {
		if !wanted.MatchString(t.Name) {
			continue
		}
		text, err := program.Run(ctx, t.Subtargets...)
		if err == nil {
			err = add(filepath.Join("target", t.Name), text)
		}
		if err != nil {
			return err
		}
	}
	bin, err := exec.CommandContext(ctx, llvmConfig, "--bindir").Output()
	if err != nil {
		return err
	}
	llc, err := backend.Find(ctx, filepath.Join(strings.TrimSpace(string(bin)), "llc"))
	if err != nil {
		return err
	}
	for _, row := range others.Rows() {
		if triple, _, _ := strings.Cut(row.Subtargets[0], " "); !wanted.MatchString(row.Name) || llc.Major < othersSince || !llc.HasTarget(triple) {
			continue
		}
		text, err := program.RunWithExamples(ctx, llc.Select, row.Subtargets...)
		if err == nil {
			err = add(filepath.Join("target", "others", "snapshots", row.Name), text)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", row.Name, err)
		}
	}
	return nil
}
