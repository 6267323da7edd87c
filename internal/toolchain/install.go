package toolchain

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/backend"
)

// A source is a package manager that may have a release.
type source struct {
	name string
	// command returns the command line that installs a release, under prefix if the manager takes
	// one, or an error that says why there is none.
	command func(ctx context.Context, major int, prefix string) ([]string, error)
}

// sources are tried in this order.
var sources = []source{{"apt", aptInstall}, {"conda", condaInstall}, {"brew", brewInstall}}

// SourceNames are the package managers that [Install] can use.
func SourceNames() []string {
	var names []string
	for _, s := range sources {
		names = append(names, s.name)
	}
	return names
}

// CheckSource returns an error unless from is one of [SourceNames], or "".
func CheckSource(from string) error {
	if from != "" && !slices.Contains(SourceNames(), from) {
		return fmt.Errorf("no package manager %q; there are %s", from, strings.Join(SourceNames(), ", "))
	}
	return nil
}

// Install installs the llc of a major version with the package manager named from or, given "",
// with the first that has it. It writes each command to log before it runs it, and then its output.
func Install(ctx context.Context, major int, from string, log io.Writer) error {
	if err := CheckSource(from); err != nil {
		return err
	}
	root, err := backend.InstallDir()
	if err != nil {
		return err
	}
	var reasons strings.Builder
	for _, s := range sources {
		if from != "" && from != s.name {
			continue
		}
		words, err := s.command(ctx, major, filepath.Join(root, strconv.Itoa(major)))
		if err == nil {
			_, _ = fmt.Fprintln(log, backend.Quote(words...))
			cmd := command(ctx, words[0], words[1:]...)
			cmd.Stdout, cmd.Stderr = log, log
			if err = cmd.Run(); err == nil {
				return nil
			}
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		fmt.Fprintf(&reasons, "\n  %s: %v", s.name, err)
	}
	return fmt.Errorf("cannot install llc %d:%s", major, &reasons)
}

func aptInstall(ctx context.Context, major int, _ string) ([]string, error) {
	if !onPath("apt-get") {
		return nil, errors.New("not installed")
	}
	if !slices.Contains(aptReleases(ctx), major) {
		return nil, fmt.Errorf("has no package llvm-%d (are its lists new? sudo apt-get update)", major)
	}
	// The second package has FileCheck, not and lit.
	words := []string{"apt-get", "install", "-y", "--no-install-recommends", fmt.Sprintf("llvm-%d", major), fmt.Sprintf("llvm-%d-tools", major)}
	switch {
	case os.Geteuid() == 0:
		return words, nil
	case onPath("sudo"):
		return append([]string{"sudo"}, words...), nil
	}
	return nil, fmt.Errorf("needs root: %s", backend.Quote(words...))
}

// condaVersions are the packages of old releases that are known to have a working llc.
var condaVersions = map[int]string{6: "llvmdev=6.0.1", 7: "llvmdev=7.0.1", 9: "llvm-tools=9.0.0", 10: "llvm-tools=10.0.0"}

func condaInstall(_ context.Context, major int, prefix string) ([]string, error) {
	spec, ok := condaVersions[major]
	if !ok {
		spec = fmt.Sprintf("llvm-tools=%d", major)
	}
	for _, program := range []string{"micromamba", "mamba", "conda"} {
		if onPath(program) {
			return []string{program, "create", "-y", "-q", "-p", prefix, "--override-channels", "-c", "conda-forge", spec}, nil
		}
	}
	return nil, errors.New("none of micromamba, mamba and conda is installed; with one of them, conda-forge has most releases since 6")
}

func brewInstall(_ context.Context, major int, _ string) ([]string, error) {
	if !onPath("brew") {
		return nil, errors.New("not installed")
	}
	return []string{"brew", "install", fmt.Sprintf("llvm@%d", major)}, nil
}
