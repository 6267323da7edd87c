package backend

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"mirfuzz/internal/testenv"
)

func TestWorkingFolderIsPrivate(t *testing.T) {
	user, temp := t.TempDir(), t.TempDir()
	t.Chdir(user)
	l := wrap(t, ": >stray")
	t.Setenv("TMPDIR", temp)
	if f := run(t, l, newCase(t, gfx900+"-run-pass=none", empty("f")), Limits{}).Failure; f != nil {
		t.Fatal(f)
	}
	for _, dir := range []string{user, temp} {
		if left, _ := os.ReadDir(dir); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

func TestRelativePathsOfTheUserWork(t *testing.T) {
	llc, err := exec.LookPath(testenv.LLC(t))
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ name, script, args, leaves string }{
		{name: "--llc"},
		{name: "an option", args: "-time-passes -info-output-file=times", leaves: "times"},
		{name: "a response file", args: "@options", leaves: "times"},
		{name: "a program in a script", script: `exec tools/real "$@"`},
		{name: "a program in a variable", script: `exec "$REAL" "$@"`},
		{name: "a program on PATH", script: `exec real "$@"`},
		{name: "a script's log", script: `echo "$@" >>log; exec real "$@"`, leaves: "log"},
		{name: "a file that a script uses at times", script: `[ $1 = --version ] || : >./seen; exec real "$@"`, leaves: "seen"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			t.Setenv("XDG_CACHE_HOME", t.TempDir())
			t.Setenv("PATH", "tools:"+os.Getenv("PATH"))
			t.Setenv("REAL", "tools/real")
			for _, err := range []error{
				os.Mkdir("tools", 0o777), os.Symlink(llc, "tools/real"),
				os.WriteFile("options", []byte("-time-passes -info-output-file=times"), 0o666),
			} {
				if err != nil {
					t.Fatal(err)
				}
			}
			spec := "tools/real"
			if tc.script != "" {
				spec = script(t, "./wrapper", tc.script)
			}
			ctx := Trust(t.Context(), strings.Fields(tc.args))
			r, err := find(t, spec).Run(ctx, newCase(t, gfx900+"-run-pass=opt-phis "+tc.args, good("f")), Limits{})
			if err != nil || r.Failure != nil {
				t.Fatalf("got %v, %v", r.Failure, err)
			}
			if _, err := os.Stat(filepath.Join(".", tc.leaves)); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestOnlyLLCLosesCoreFiles(t *testing.T) {
	var usual, now syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_CORE, &usual); err != nil {
		t.Fatal(err)
	}
	raised := syscall.Rlimit{Cur: usual.Max, Max: usual.Max}
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &raised); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_CORE, &usual) })

	c := newCase(t, gfx900+"-run-pass=none", empty("f"))
	if got := run(t, wrap(t, "sh -c 'ulimit -c' >&2"), c, Limits{}).Stderr; got != "0\n" {
		t.Errorf("a script's child has the limit %q", got)
	}
	if err := syscall.Getrlimit(syscall.RLIMIT_CORE, &now); err != nil || now != raised {
		t.Errorf("our own limit went from %v to %v (%v)", raised, now, err)
	}
}
