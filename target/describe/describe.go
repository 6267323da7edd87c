package describe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed program/describe.cpp
var source []byte

// InstallLLVM tells a user how to get what [Build] needs of LLVM.
const InstallLLVM = "install that release's development files (llvm-N-dev on Debian, llvmdev on conda-forge), or in a build tree run 'ninja llvm-config'"

// Version changes whenever the program does, so that a cache of its output can tell.
func Version() string { return fmt.Sprintf("%x", sha256.Sum256(append([]byte(exampleIR), source...))) }

// A Program is the path of the compiled program.
type Program string

// Build compiles the program into dir with $CXX, or c++, against the LLVM of an llvm-config.
func Build(ctx context.Context, llvmConfig, dir string) (Program, error) {
	var flags [3]string
	for i, query := range [][]string{{"--cxxflags"}, {"--ldflags", "--libs", "--system-libs"}, {"--libdir"}} {
		var err error
		if flags[i], err = output(ctx, llvmConfig, query...); err != nil {
			return "", err
		}
	}
	include, err := output(ctx, llvmConfig, "--includedir")
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(filepath.Join(strings.TrimSpace(include), "llvm", "CodeGen")); err != nil {
		return "", fmt.Errorf("LLVM's headers are not in %s; %s", strings.TrimSpace(include), InstallLLVM)
	}
	compiler := cmp.Or(os.Getenv("CXX"), "c++")
	if _, err := exec.LookPath(compiler); err != nil {
		return "", fmt.Errorf("there is no C++ compiler %q; install g++ or clang, or set $CXX", compiler)
	}
	program := filepath.Join(dir, "describe")
	if err := os.WriteFile(program+".cpp", source, 0o644); err != nil {
		return "", err
	}
	args := slices.Concat(
		[]string{"-std=c++17"}, slices.DeleteFunc(strings.Fields(flags[0]), isOlderStandard),
		[]string{"-O0", "-w", program + ".cpp", "-o", program},
		strings.Fields(flags[1]), []string{"-Wl,-rpath," + strings.TrimSpace(flags[2])})
	if _, err := output(ctx, compiler, args...); err != nil {
		return "", err
	}
	return Program(program), nil
}

func isOlderStandard(flag string) bool { return flag == "-std=c++11" || flag == "-std=c++14" }

// Run returns the description of one backend. Each subtarget is a triple followed by any function
// attributes, as in "x86_64-linux target-cpu=skx".
func (p Program) Run(ctx context.Context, subtargets ...string) (string, error) {
	return output(ctx, string(p), subtargets...)
}

func output(ctx context.Context, program string, args ...string) (string, error) {
	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%.2000s", program, err, &stderr)
	}
	return string(out), nil
}
