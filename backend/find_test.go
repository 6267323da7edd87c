package backend

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

// posing returns a script's body that runs llc, but reports another version and one target.
func posing(llc, version, build string) string {
	return fmt.Sprintf(`if [ "$1" = --version ]; then
	printf 'LLVM (http://llvm.org/):\n  LLVM version %s\n  %s.\n\n  Registered Targets:\n    amdgcn - AMD GCN GPUs\n'
	exit
fi
exec '%s' "$@"`, version, build, llc)
}

// bare hides every llc of the machine, and returns the one folder on PATH.
func bare(t *testing.T) string {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	t.Setenv("HOME", t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("LLC", "")
	places := systemPlaces
	systemPlaces = nil
	t.Cleanup(func() { systemPlaces = places })
	return dir
}

func TestFind(t *testing.T) {
	llc := testenv.LLC(t)
	dir := bare(t)
	if _, err := Find(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "mirfuzz llvm install") {
		t.Errorf("with no llc: %v", err)
	}
	script(t, filepath.Join(dir, "llc-30"), posing(llc, "30.1.0", "Optimized build"))
	script(t, filepath.Join(dir, "llc"), posing(llc, "31.0.0", "Optimized build"))
	script(t, filepath.Join(dir, "llc-32"), "exit 1")
	if l := find(t, ""); l.Major != 31 {
		t.Errorf("the newest is %v", l)
	}
	installed, _ := InstallDir()
	if err := os.MkdirAll(filepath.Join(installed, "mine", "bin"), 0o777); err != nil {
		t.Fatal(err)
	}
	script(t, filepath.Join(installed, "mine", "bin", "llc"), posing(llc, "30.0.0git", "DEBUG build with assertions"))
	for spec, want := range map[string]string{
		"": "30.0.0git", "30": "30.1.0", "31": "31.0.0", "llc-30": "30.1.0", "mine": "30.0.0git", filepath.Join(installed, "mine"): "30.0.0git",
	} {
		if l := find(t, spec); l.Version != want {
			t.Errorf("%q is %v, want %s", spec, l, want)
		}
	}
	t.Setenv("LLC", "31")
	if l := find(t, ""); l.Major != 31 {
		t.Errorf("$LLC gives %v", l)
	}
	for spec, want := range map[string]string{"29": "only 30, 31", "llc-32": "is not an llc", "/no/llc": "no such file", dir + "/..": "no llc in"} {
		if _, err := Find(t.Context(), spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", spec, err, want)
		}
	}
}

func TestDevelopersBuild(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	l := find(t, script(t, "", posing(testenv.LLC(t), "23.0.0git", "DEBUG build with assertions")))
	if l.Major != 23 || !l.Assertions || l.Sanitizer || !slices.Equal(l.Targets, []string{"amdgcn"}) || l.HasTarget("aarch64-linux") {
		t.Errorf("got %+v", l)
	}
	// The dialect is that of the program, whatever its version says.
	if f := run(t, l, translate(t, l, newCase(t, gfx900+"-run-pass=simple-register-coalescing", newest)), Limits{}).Failure; f != nil {
		t.Error(f)
	}
}

func TestMissingTargetIsInvalid(t *testing.T) {
	l := find(t, testenv.Asserts(t))
	c := translate(t, l, newCase(t, "-mtriple=riscv64 -run-pass=machine-cp", function("f", "$x1 = IMPLICIT_DEF")))
	if f := runBatch(t, l, c, Limits{})[0].Failure; f == nil || f.Kind != verdict.Invalid || !strings.Contains(f.Title, "riscv64") {
		t.Errorf("got %v", f)
	}
}

func TestRebuild(t *testing.T) {
	older, newer := testenv.Version(t, 14), testenv.Version(t, 22)
	for _, wrapped := range []bool{false, true} {
		t.Setenv("XDG_CACHE_HOME", t.TempDir())
		link := filepath.Join(t.TempDir(), "llc")
		if err := os.Symlink(older, link); err != nil {
			t.Fatal(err)
		}
		path := link
		if wrapped {
			path = script(t, "", fmt.Sprintf(`'%s' "$@"`, link))
		}
		l := find(t, path)
		check := func(l *LLC, pass string) {
			t.Helper()
			c := translate(t, l, newCase(t, gfx900+"-run-pass=register-coalescer", good("f")))
			if r := run(t, l, c, Limits{}); c.Args[2] != "-run-pass="+pass || !strings.Contains(string(r.Output), "reguse:VGPR_32") {
				t.Errorf("wrapped %v: %v gives %+v", wrapped, c.Args, r)
			}
		}
		check(l, "simple-register-coalescing")

		// The linker removes the file, and a while later there is a new one.
		if err := os.Remove(link); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(300*time.Millisecond, func() { _ = os.Symlink(newer, link) })
		check(l, "register-coalescer")
		check(find(t, path), "register-coalescer")
		if n := l.Stats().Rebuilds; n != 1 {
			t.Errorf("%d rebuilds", n)
		}

		if err := os.Remove(link); err != nil {
			t.Fatal(err)
		}
		usual := missingLimit
		missingLimit = 300 * time.Millisecond
		_, err := l.RunText(t.Context(), nil, MIR, nil, Limits{})
		if missingLimit = usual; !errors.Is(err, ErrGone) {
			t.Errorf("with no llc: %v", err)
		}
	}
}
