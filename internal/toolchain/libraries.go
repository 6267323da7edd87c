package toolchain

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// libraries are the static libraries and headers of an installed release, as llvm-N-dev has them.
type libraries struct {
	config              string // its llvm-config
	major               int
	version             string
	bin, include, lib   string
	assertions, cxxArgs string
}

// installedLibraries returns each release that has static libraries, the newest first.
func installedLibraries(ctx context.Context) []*libraries {
	var all []*libraries
	names := []string{"llvm-config"}
	for major := 6; major <= 40; major++ {
		names = append(names, fmt.Sprintf("llvm-config-%d", major))
	}
	for _, name := range names {
		config, err := exec.LookPath(name)
		if err != nil {
			continue
		}
		out, _ := output(command(ctx, config, "--version", "--bindir", "--includedir", "--libdir", "--assertion-mode", "--cxxflags"))
		line := strings.Split(out, "\n")
		if len(line) < 6 || !exists(filepath.Join(line[3], "libLLVMCodeGen.a")) {
			continue
		}
		number, _, _ := strings.Cut(line[0], ".")
		if major, err := strconv.Atoi(number); err == nil {
			all = append(all, &libraries{config, major, line[0], line[1], line[2], line[3], line[4], line[5]})
		}
	}
	slices.SortStableFunc(all, func(a, b *libraries) int { return b.major - a.major })
	return all
}

// librariesOf returns the libraries of a major version or, given 0, the newest.
func librariesOf(ctx context.Context, major int) (*libraries, error) {
	for _, l := range installedLibraries(ctx) {
		if major == 0 || l.major == major {
			return l, nil
		}
	}
	if major == 0 {
		return nil, errNoLibraries
	}
	return nil, fmt.Errorf("a quick build needs the static libraries of LLVM %d; try: sudo apt-get install llvm-%[1]d-dev", major)
}

var errNoLibraries = errors.New("a quick build needs LLVM's static libraries; try: sudo apt-get install llvm-N-dev, where N is the source's release")

// librariesFor returns the libraries that were built from the same release as source.
func librariesFor(ctx context.Context, source string) (*libraries, error) {
	var reasons []string
	for _, l := range installedLibraries(ctx) {
		err := l.matches(source)
		if err == nil {
			return l, nil
		}
		reasons = append(reasons, err.Error())
	}
	if len(reasons) == 0 {
		return nil, errNoLibraries
	}
	return nil, fmt.Errorf("a quick build needs a checkout of a release whose llvm-N-dev is installed; any other needs the full build\n%s",
		strings.Join(slices.Compact(reasons), "\n"))
}

// matches compares the code generator's headers. Objects that disagree about a class link without complaint, and then misbehave.
func (l *libraries) matches(source string) error {
	const folder = "llvm/CodeGen"
	headers, err := os.ReadDir(filepath.Join(source, "include", folder))
	if err != nil {
		return err
	}
	for _, h := range headers {
		if filepath.Ext(h.Name()) != ".h" {
			continue
		}
		ours, err := os.ReadFile(filepath.Join(source, "include", folder, h.Name()))
		if err != nil {
			return err
		}
		if theirs, _ := os.ReadFile(filepath.Join(l.include, folder, h.Name())); !bytes.Equal(ours, theirs) {
			return fmt.Errorf("the source's %s/%s is not that of the installed LLVM %s", folder, h.Name(), l.version)
		}
	}
	return nil
}

// compileArgs are the flags under which an object agrees with the libraries.
func (l *libraries) compileArgs() []string {
	// As system headers, they stay out of the list of a file's dependencies.
	args := append(strings.Fields(l.cxxArgs), "-isystem", l.include, "-O1", "-w")
	if l.assertions != "ON" {
		args = append(args, "-DNDEBUG")
	}
	return args
}

var linkComponents = regexp.MustCompile(`set\(LLVM_LINK_COMPONENTS([^)]*)\)`)

// linkArgs name every target's libraries, and the others that llc's CMakeLists.txt asks for.
func (l *libraries) linkArgs(ctx context.Context, source string) ([]string, error) {
	path := filepath.Join(source, "tools", "llc", "CMakeLists.txt")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	match := linkComponents.FindSubmatch(text)
	if match == nil {
		return nil, fmt.Errorf("%s does not set LLVM_LINK_COMPONENTS", path)
	}
	args := []string{"--link-static", "--ldflags", "--libs", "--system-libs", "all-targets"}
	for name := range strings.FieldsSeq(strings.ToLower(string(match[1]))) {
		if !strings.HasPrefix(name, "alltargets") && !strings.HasPrefix(name, "$") {
			args = append(args, name)
		}
	}
	out, err := output(command(ctx, l.config, args...))
	return strings.Fields(out), err
}

// stamp changes when the libraries are upgraded.
func (l *libraries) stamp() string {
	info, err := os.Stat(filepath.Join(l.lib, "libLLVMCodeGen.a"))
	if err != nil {
		return l.version // the link will say what is wrong
	}
	return fmt.Sprint(l.version, info.Size(), info.ModTime().Unix())
}
