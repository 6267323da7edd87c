package backend

import (
	"errors"
	"strings"
	"testing"
	"time"

	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

func TestStopFromOutsideIsAnError(t *testing.T) {
	shorten(t, &retryPauses, []time.Duration{0, 0})
	c := newCase(t, gfx900+"-run-pass=opt-phis", good("a"), good("b"))
	for code, cause := range map[string]string{
		"kill -KILL $$": "SIGKILL", "kill -TERM $$": "SIGTERM", "exit 129": "SIGHUP", "exit 130": "SIGINT",
		"exit 137": "SIGKILL", "exit 124": "status 124", "echo no route >&2; exit 255": "no route",
	} {
		l := wrap(t, code)
		_, runErr := l.Run(t.Context(), c, Limits{})
		_, batchErr := l.Batch(t.Context(), c, Limits{})
		for _, err := range []error{runErr, batchErr} {
			if !errors.Is(err, ErrKilled) || !strings.Contains(err.Error(), cause) {
				t.Errorf("%s: got %v, want ErrKilled with %q", code, err, cause)
			}
		}
	}
}

func TestFailureBehindStatus255IsFound(t *testing.T) {
	l := wrap(t, `$llc "$@" || exit 255; exit`)
	const unselectable = "declare i32 @llvm.x86.bmi.pext.32(i32, i32)\n" +
		"define i32 @f(i32 %a) { %r = call i32 @llvm.x86.bmi.pext.32(i32 %a, i32 %a)\n ret i32 %r }"
	r, err := l.RunText(t.Context(), []byte(unselectable), IR, []string{"-mtriple=x86_64"}, Limits{})
	if err != nil || r.Failure == nil || r.Failure.Kind != verdict.Fatal {
		t.Errorf("got %v, %v; want a fatal error", r.Failure, err)
	}
}

func TestSlowLauncherMakesNoHang(t *testing.T) {
	c := newCase(t, gfx900+"-run-pass=opt-phis", good("fuse"))
	tight := Limits{Time: 500 * time.Millisecond}
	t.Run("slow on some inputs", func(t *testing.T) {
		l := wrap(t, `if grep -q fuse "$input"; then sleep 1; fi`)
		if f := run(t, l, c, tight).Failure; f != nil {
			t.Error(f)
		}
	})
	t.Run("slower than the first allowance", func(t *testing.T) {
		shorten(t, &firstSleepLimit, 0)
		if f := run(t, wrap(t, "sleep 1.5"), c, tight).Failure; f != nil {
			t.Error(f)
		}
	})
	t.Run("a true hang is still found", func(t *testing.T) {
		l := wrap(t, `sleep 1; if grep -q fuse "$input"; then while :; do :; done; fi`)
		if f := run(t, l, c, tight).Failure; f == nil || f.Kind != verdict.Hang {
			t.Errorf("got %v, want a hang", f)
		}
	})
	t.Run("never starts llc", func(t *testing.T) {
		l := wrap(t, "sleep 1000")
		shorten(t, &firstSleepLimit, 0)
		shorten(t, &launchLimit, 0)
		if r, err := l.Run(t.Context(), c, tight); !errors.Is(err, ErrKilled) {
			t.Errorf("got %v, %v; want ErrKilled", r.Failure, err)
		}
	})
}

func TestLauncherThatIsAlwaysKilledIsNamed(t *testing.T) {
	shorten(t, &retryPauses, []time.Duration{0, 0})
	_, err := Find(t.Context(), script(t, "", testenv.LLC(t)+` "$@"; exit 124`))
	if !errors.Is(err, ErrKilled) {
		t.Errorf("got %v, want ErrKilled", err)
	}
}
