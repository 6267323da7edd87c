package toolchain

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
)

// compiler returns $CXX, else clang, else c++, else "".
func compiler() string { return cmp.Or(os.Getenv("CXX"), newest("clang++"), newest("c++")) }

// newest returns the path of a program under its plain name, else under the highest "-N" suffix, else "".
func newest(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for major := 40; major >= 11; major-- {
		if path, err := exec.LookPath(fmt.Sprintf("%s-%d", name, major)); err == nil {
			return path
		}
	}
	return ""
}

func isClang(ctx context.Context, cxx string) bool {
	version, _ := output(command(ctx, cxx, "--version")) // what does not run is not clang
	return strings.Contains(version, "clang")
}

func notOnPath(programs ...string) []string { return slices.DeleteFunc(programs, onPath) }

// lacking returns an error that says how to install the missing programs, if any.
func lacking(missing []string) error {
	if len(missing) == 0 {
		return nil
	}
	how := "brew install " + strings.NewReplacer("clang", "llvm").Replace(strings.Join(missing, " "))
	if runtime.GOOS != "darwin" {
		how = "sudo apt-get install " + strings.NewReplacer("ninja", "ninja-build", "xz", "xz-utils", "clang", "clang lld").Replace(strings.Join(missing, " "))
	}
	return fmt.Errorf("the build needs %s; try: %s", strings.Join(missing, ", "), how)
}

// checkCoverage links an empty program with coverage, so that a missing runtime is known before the compiling.
func checkCoverage(ctx context.Context, cxx string) error {
	if !isClang(ctx, cxx) {
		return fmt.Errorf("coverage needs clang, and the compiler is %s; install clang, or name it in $CXX", cxx)
	}
	dir, err := os.MkdirTemp("", "mirfuzz-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir) //nolint:errcheck // scratch
	cmd := command(ctx, cxx, "-fprofile-instr-generate", "-x", "c++", "-", "-o", dir+"/empty")
	cmd.Stdin = strings.NewReader("int main() {}")
	if _, err := output(cmd); err != nil {
		return fmt.Errorf("%w\ncoverage needs clang's profile runtime; try: sudo apt-get install libclang-rt-N-dev, where N is clang's release", err)
	}
	return nil
}

// coverageArgs returns clang's flags for coverage, and keeps the rules for -fprofile-list in the file list.
// A rule that lets a .cpp file in also lets in the headers that it includes, unless another keeps them out.
func coverageArgs(list string, rules ...string) ([]string, error) {
	text := strings.Join(rules, "\n") + "\n"
	return []string{"-fprofile-instr-generate", "-fcoverage-mapping", "-fprofile-list=" + list}, writeIfChanged(list, []byte(text))
}
