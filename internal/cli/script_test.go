package cli

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"mirfuzz/internal/testenv"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"mirfuzz":   func() { os.Exit(Mirfuzz()) },
		"mirreduce": func() { os.Exit(Mirreduce()) },
	})
}

// TestScripts runs testdata/script. In a script, $LLC is the llc for tests, the condition [llc:N]
// says that release N is installed, and "exits N PROGRAM ARGS" runs a program that must end with status N.
func TestScripts(t *testing.T) {
	if signal.Ignored(syscall.SIGHUP) {
		// Under nohup the commands would ignore it too. A signal that is caught here has its default action in a child.
		signal.Notify(make(chan os.Signal, 1), syscall.SIGHUP)
	}
	llc := testenv.LLC(t)
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			// The user's cache has the installed releases, and what is known of each.
			env.Setenv("HOME", os.Getenv("HOME"))
			env.Setenv("XDG_CACHE_HOME", cache)
			env.Setenv("LLC", llc)
			return nil
		},
		Condition: func(cond string) (bool, error) {
			major, err := strconv.Atoi(strings.TrimPrefix(cond, "llc:"))
			if err != nil {
				return false, fmt.Errorf("unknown condition %q", cond)
			}
			return testenv.Has(major), nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits},
	})
}

func exits(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: exits STATUS PROGRAM [ARG...]")
	}
	status := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		status = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(status) != args[0] {
		ts.Fatalf("exit status %d, want %s", status, args[0])
	}
}
