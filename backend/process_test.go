package backend

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

// shorten sets a wait for the length of a test.
func shorten[T any](t *testing.T, wait *T, to T) {
	usual := *wait
	*wait = to
	t.Cleanup(func() { *wait = usual })
}

func TestLimits(t *testing.T) {
	shorten(t, &firstSleepLimit, 0)
	c := newCase(t, gfx900+"-run-pass=opt-phis", good("a"), good("fuse"))
	for _, tc := range []struct {
		name, code, title string
		limits            Limits
	}{
		{"spins", "while :; do :; done", overTime, Limits{Time: 500 * time.Millisecond}},
		{"sleeps in a child", "sleep 1000", overTime, Limits{Time: 500 * time.Millisecond}},
		{"ignores SIGABRT", "trap '' ABRT; sleep 1000", overTime, Limits{Time: 500 * time.Millisecond}},
		{"eats memory", `awk 'BEGIN { for (;;) a[i++] = i }'`, overMemory, Limits{Time: time.Minute, Memory: 150 << 20}},
		{"prints", "yes", overOutput, Limits{Time: time.Minute}},
		{"complains", "yes >&2", overTime, Limits{Time: 500 * time.Millisecond}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			l := wrap(t, `if grep -q fuse "$input"; then `+tc.code+"; fi")
			f := run(t, l, c, tc.limits).Failure
			if f == nil || f.Kind != verdict.Hang || f.Title != tc.title || len(f.Stderr) > 100<<10 {
				t.Errorf("got %v, want a hang that %s", f, tc.title)
			}
		})
	}
}

func TestRealHangIsBlamed(t *testing.T) {
	tc := testenv.ReadCase(t, "amdgpu-si-fold-reg-sequence")
	data, err := os.ReadFile(tc.Input)
	if err != nil {
		t.Fatal(err)
	}
	l := find(t, tc.Failing(t))
	c := translate(t, l, newCase(t, strings.Join(tc.Args, " "), string(data), "\n", good("after")))
	got := summary(runBatch(t, l, c, Limits{Time: 500 * time.Millisecond}))
	if want := []string{"hang fold_reg_sequence si-fold-operands", "ok after"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// sleeper returns a wrapper whose child writes its process id to a file and sleeps.
func sleeper(t *testing.T) (l *LLC, child func() int) {
	file := filepath.Join(t.TempDir(), "pid")
	l = wrap(t, fmt.Sprintf("sleep 1000 & echo $! >'%s'; wait", file))
	return l, func() int {
		var pid int
		eventually(t, "the wrapper starts its child", func() bool {
			text, _ := os.ReadFile(file)
			pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
			return pid != 0
		})
		return pid
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for start := time.Now(); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatalf("still waiting until %s", what)
		}
	}
}

func awaitDeath(t *testing.T, pid int) {
	eventually(t, "the child dies", func() bool {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		return syscall.Kill(pid, 0) != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestCancelKillsChildren(t *testing.T) {
	l, child := sleeper(t)
	ctx, cancel := context.WithCancel(t.Context())
	result := make(chan error)
	go func() {
		_, err := l.RunText(ctx, nil, MIR, nil, Limits{Time: time.Hour})
		result <- err
	}()
	pid := child()
	cancel()
	if err := <-result; !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	awaitDeath(t, pid)
}

func TestChildrenDieWithUs(t *testing.T) {
	if wrapper := os.Getenv("BACKEND_TEST_WRAPPER"); wrapper != "" {
		_, err := find(t, wrapper).RunText(t.Context(), nil, MIR, nil, Limits{Time: time.Hour})
		t.Fatal(err)
	}
	l, child := sleeper(t)
	temp := t.TempDir()
	cmd := exec.Command(os.Args[0], "-test.run=^TestChildrenDieWithUs$")
	cmd.Env = append(os.Environ(), "BACKEND_TEST_WRAPPER="+l.Path, "TMPDIR="+temp)
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	pid := child()
	if err := cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	_ = cmd.Wait()
	awaitDeath(t, pid)
	if left, _ := os.ReadDir(temp); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestOneKillFromOutsideIsTriedAgain(t *testing.T) {
	l := wrap(t, `[ -e "$0.once" ] || { : >"$0.once"; kill -KILL $$; }`)
	if f := run(t, l, newCase(t, gfx900+"-run-pass=none", empty("f")), Limits{}).Failure; f != nil {
		t.Error(f)
	}
}

func TestIR(t *testing.T) {
	for _, l := range []*LLC{find(t, testenv.LLC(t)), wrap(t, "")} {
		r, err := l.RunText(t.Context(), []byte("define void @f() { ret void }"), IR, strings.Fields("-mtriple=aarch64 -stop-before=greedy"), Limits{})
		if err != nil || r.Failure != nil || parse(t, string(r.Output)).Func("f") == nil || r.CPU == 0 {
			t.Errorf("got %+v, %v", r, err)
		}
	}
}
