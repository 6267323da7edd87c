package testenv

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// LLC returns the path of the llc for tests that work on any recent release: $LLC, else llc 19,
// else the newest. The test fails if there is none.
func LLC(t testing.TB) string {
	t.Helper()
	if spec := os.Getenv("LLC"); spec != "" {
		if major, err := strconv.Atoi(spec); err == nil && release(major) != "" {
			return release(major)
		}
		return absolute(t, "LLC", spec)
	}
	if path := release(19); path != "" {
		return path
	}
	for major := 40; major >= 14; major-- {
		if path := release(major); path != "" {
			return path
		}
	}
	if path := firstProgram("llc", "/opt/homebrew/opt/llvm/bin/llc", "/usr/local/opt/llvm/bin/llc"); path != "" {
		return path
	}
	t.Fatal("this test needs llc: run 'make test', which installs it, or set LLC")
	return ""
}

// Version returns the path of the packaged llc of one release, and skips the test if it is absent.
func Version(t testing.TB, major int) string {
	t.Helper()
	path := release(major)
	if path == "" {
		t.Skipf("needs llc %d: mirfuzz llvm install %d", major, major)
	}
	return path
}

// WithHeaders is [Version], and also skips the test if the release's C++ headers are absent.
func WithHeaders(t testing.TB, major int) string {
	t.Helper()
	path, err := filepath.EvalSymlinks(Version(t, major))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(filepath.Join(filepath.Dir(path), "..", "include", "llvm", "CodeGen")); err != nil {
		t.Skipf("needs the headers of LLVM %d, as in llvm-%d-dev", major, major)
	}
	return path
}

// Has reports whether the packaged llc of a release is installed.
func Has(major int) bool { return release(major) != "" }

// cacheDir is read before any test can change the environment.
var cacheDir, _ = os.UserCacheDir()

func release(major int) string {
	return firstProgram(
		fmt.Sprintf("llc-%d", major),
		fmt.Sprintf("/usr/lib/llvm-%d/bin/llc", major),
		fmt.Sprintf("/opt/homebrew/opt/llvm@%d/bin/llc", major),
		fmt.Sprintf("/usr/local/opt/llvm@%d/bin/llc", major),
		filepath.Join(cacheDir, "mirfuzz", "llvm", strconv.Itoa(major), "bin", "llc"))
}

func firstProgram(names ...string) string {
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

func absolute(t testing.TB, variable, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		t.Fatalf("%s: %v", variable, err)
	}
	return path
}

// Asserts returns $LLC_ASSERTS, an llc 19 with assertions, and skips the test if it is unset.
func Asserts(t testing.TB) string {
	t.Helper()
	return absolute(t, "LLC_ASSERTS", variable(t, "LLC_ASSERTS", "an llc 19 with assertions"))
}

// Cases returns $MIR_CASES, a folder of real failures, and skips the test if it is unset.
func Cases(t testing.TB) string {
	t.Helper()
	return variable(t, "MIR_CASES", "a folder of real failures")
}

// LLVMTests returns $LLVM_TESTS, a folder of LLVM's .mir tests, and skips the test if it is unset.
func LLVMTests(t testing.TB) string {
	t.Helper()
	return variable(t, "LLVM_TESTS", "the llvm/test folder of a checkout")
}

func variable(t testing.TB, name, what string) string {
	t.Helper()
	value := os.Getenv(name)
	if value == "" {
		t.Skipf("set %s to %s", name, what)
	}
	return value
}

// A Case is a real failure: a folder under [Cases] with an input.mir and a case.txt.
type Case struct {
	Name  string
	Input string // the path of input.mir
	// LLC is a release that fails, and FixedBy a later one that does not, or 0.
	LLC, FixedBy int
	Args         []string
	Kind         string // a verdict
	Match        string // text that the failure prints
	Wrong        string // what is wrong in a miscompile's output
}

// Failing returns the path of an llc that fails on c, and skips the test if it is absent.
func (c Case) Failing(t testing.TB) string {
	t.Helper()
	if c.Kind == "assertion" {
		return Asserts(t)
	}
	return Version(t, c.LLC)
}

// ReadCase reads the case with this name.
func ReadCase(t testing.TB, name string) Case {
	t.Helper()
	dir := filepath.Join(Cases(t), name)
	text, err := os.ReadFile(filepath.Join(dir, "case.txt"))
	if err != nil {
		t.Fatal(err)
	}
	fields := map[string]string{}
	for line := range strings.Lines(string(text)) {
		key, value, _ := strings.Cut(line, ":")
		fields[key] = strings.TrimSpace(value)
	}
	c := Case{Name: name, Input: filepath.Join(dir, "input.mir"), Args: strings.Fields(fields["args"]),
		Kind: fields["kind"], Match: fields["match"], Wrong: fields["wrong"]}
	if c.LLC, err = strconv.Atoi(fields["llc"]); err != nil {
		t.Fatalf("%s: llc: %v", dir, err)
	}
	if fixed := fields["fixed-by"]; fixed != "none" && fixed != "" {
		if c.FixedBy, err = strconv.Atoi(fixed); err != nil {
			t.Fatalf("%s: fixed-by: %v", dir, err)
		}
	}
	return c
}

// AllCases reads every case, in the order of their names.
func AllCases(t testing.TB) []Case {
	t.Helper()
	entries, err := os.ReadDir(Cases(t))
	if err != nil {
		t.Fatal(err)
	}
	var cases []Case
	for _, e := range entries {
		if e.IsDir() {
			cases = append(cases, ReadCase(t, e.Name()))
		}
	}
	return cases
}
