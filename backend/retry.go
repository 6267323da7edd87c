package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// This file keeps what happens around llc from being taken for a failure of llc: a program that is
// being relinked, a kill from outside, and a launcher that is slow to start it.

// run runs a job, unless that is not safe. Then the exit holds the refusal.
func (l *LLC) run(ctx context.Context, j job) (*exit, error) {
	v, err := l.vet(ctx, ParseCommand(j.args), j.input)
	if err != nil {
		return nil, err
	}
	if refusal := cmp.Or(v.unsafe, v.unknown); refusal != "" {
		return &exit{status: 1, refusal: refusal}, nil
	}
	j.inUserFolder = v.byTrust
	return l.runUnchecked(ctx, j)
}

// runUnchecked runs a job on l as it is now, waiting for a program that is being replaced.
func (l *LLC) runUnchecked(ctx context.Context, j job) (*exit, error) {
	var deadline time.Time
	for {
		b, err := l.current(ctx)
		if err != nil {
			return nil, err
		}
		e, err := b.runOnce(ctx, j)
		if (err == nil && !e.ok() || errors.Is(err, ErrKilled)) && b.changed() {
			continue // the file was rewritten under the process
		}
		if _, ok := errors.AsType[startError](err); !ok {
			return e, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(missingLimit)
		}
		if err := waitForLLC(ctx, deadline, err); err != nil {
			return nil, err
		}
	}
}

// A startError says that llc did not get as far as main.
type startError struct{ error }

// retryPauses come before the second and the third try of a run that was stopped from outside.
var retryPauses = []time.Duration{100 * time.Millisecond, time.Second}

// runUndisturbed runs a job until it is not stopped from outside, or returns [ErrKilled].
func (b *build) runUndisturbed(ctx context.Context, j job) (*exit, error) {
	for try := 0; ; try++ {
		e, err := b.execute(ctx, j)
		if err != nil {
			return nil, err
		}
		cause := e.outsideCause()
		if cause == "" {
			return e, nil
		}
		if try == len(retryPauses) {
			return nil, fmt.Errorf("%w, on each of %d tries: %s %s", ErrKilled, try+1, b.llc.Path, cause)
		}
		if err := pause(ctx, retryPauses[try]); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}

// outsideSignals are those that llc never raises. They come from a user, a job scheduler, or the
// kernel when the machine is short of memory.
var outsideSignals = []syscall.Signal{
	syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP, syscall.SIGQUIT,
	syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM, syscall.SIGXCPU,
}

// launcherStatuses are the exit statuses with which launchers report trouble of their own.
var launcherStatuses = map[int]string{
	124: "as timeout does when its time is up",
	125: "as timeout and docker do when they fail themselves",
	255: "as ssh does when it has no connection",
}

// outsideCause says how the process was stopped from outside, or returns "" if it was not.
func (e *exit) outsideCause() (cause string) {
	switch {
	case e.over != "":
		return ""
	case slices.Contains(outsideSignals, e.signal):
		cause = "was killed by " + unix.SignalName(e.signal)
	// ssh also exits 255 when llc crashes on the far side, but then llc has said so.
	case e.status == 255 && (strings.Contains(e.stderr, "Stack dump:") || strings.Contains(e.stderr, "LLVM ERROR: ")):
		return ""
	case launcherStatuses[e.status] != "":
		cause = fmt.Sprintf("exited with status %d, %s", e.status, launcherStatuses[e.status])
	default:
		return ""
	}
	if line := firstLine(e.stderr); line != "" {
		cause += fmt.Sprintf(", and printed %q", line)
	}
	return cause
}

// Limits on the time for which a run may sleep, on top of its own time limit.
var (
	// launchLimit is for a run that gives llc nothing to do. Past it, the launcher is broken.
	launchLimit = time.Minute
	// firstSleepLimit holds until llc has once been found to hang with no CPU time that we can see.
	firstSleepLimit = 10 * time.Second
)

// A sleepBudget says how long a run may sleep without that counting against llc. llc itself does
// not sleep, so sleep is either a launcher's wait, or llc's work on another machine.
type sleepBudget struct {
	mu       sync.Mutex
	longest  time.Duration // the longest wait that is known to have been the launcher's
	sawHangs bool
}

func (s *sleepBudget) allowance() time.Duration {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.sawHangs {
		return 2 * s.longest
	}
	return max(2*s.longest, firstSleepLimit)
}

func (s *sleepBudget) noteWait(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.longest = max(s.longest, min(d, launchLimit))
}

func (s *sleepBudget) noteHang() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.sawHangs = true
}

// runIdle runs a job that gives llc nothing to do, so that all of its sleep is the launcher's.
func (b *build) runIdle(ctx context.Context, j job) (*exit, error) {
	j.spareSleep = launchLimit
	e, err := b.runUndisturbed(ctx, j)
	if err != nil {
		return nil, err
	}
	if e.overslept {
		return nil, fmt.Errorf("%w: %s slept for over %v with nothing to compile", ErrKilled, b.llc.Path, launchLimit)
	}
	b.sleep.noteWait(e.asleep)
	return e, nil
}

// runAwake runs a job. If that sleeps past its limit, a run with no input shows whether the launcher is to blame.
func (b *build) runAwake(ctx context.Context, j job) (*exit, error) {
	if len(j.input) == 0 {
		return b.runIdle(ctx, j)
	}
	for {
		j.spareSleep = b.sleep.allowance()
		e, err := b.runUndisturbed(ctx, j)
		if err != nil {
			return nil, err
		}
		if !e.overslept {
			if e.over == "" {
				b.sleep.noteWait(e.asleep)
			}
			return e, nil
		}
		idle := j
		idle.input = nil
		if _, err := b.runIdle(ctx, idle); err != nil {
			return nil, err
		}
		if b.sleep.allowance() <= j.spareSleep+time.Second {
			b.sleep.noteHang()
			return e, nil
		}
	}
}
