package backend

import (
	"context"
	"os"
	"os/exec"
	"syscall"
	"time"
)

// guardScript waits for its input to close, as it does however we die, and then removes the
// run's folder and kills its group.
const guardScript = `trap '' ABRT; read -r _; rm -rf "$SCRATCH"; kill -s KILL 0`

// startGuard starts a process group that does not outlive this process, nor the call of release.
func startGuard(dir scratch) (id int, release func(), err error) {
	cmd := exec.Command("/bin/sh", "-c", guardScript)
	cmd.Env = []string{"SCRATCH=" + string(dir), "PATH=" + os.Getenv("PATH") + ":/bin:/usr/bin"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if _, err := cmd.StdinPipe(); err != nil {
		return 0, nil, err
	}
	if err := cmd.Start(); err != nil {
		return 0, nil, err
	}
	return cmd.Process.Pid, func() {
		group{id: cmd.Process.Pid}.signal(syscall.SIGKILL)
		_ = cmd.Wait() // it reports the kill
	}, nil
}

// A group is the processes of one run.
type group struct {
	id    int
	alone bool // its leader is llc itself, with no children that count
}

// usage is what a group has used.
type usage struct {
	cpu      time.Duration
	resident int64
	busy     bool // a process is running, or waiting for a core or the disk
	asleep   time.Duration

	over      string // the limit that it has passed, or ""
	overslept bool   // it passed its time limit only by sleeping
}

func (g group) signal(sig syscall.Signal) {
	_ = syscall.Kill(-g.id, sig) // it may have ended
}

// watch stops the group when ctx ends or it passes a limit. In the latter case it sends SIGABRT
// first, on which llc prints the pass and the function that it was in.
func (g group) watch(ctx context.Context, limits Limits, spareSleep time.Duration, stdout *capture, done <-chan struct{}) usage {
	const grace = time.Second
	interval := max(5*time.Millisecond, min(100*time.Millisecond, limits.Time/8))
	tick := time.NewTicker(interval)
	defer tick.Stop()
	var (
		last   usage
		killAt time.Duration
	)
	for {
		select {
		case <-done:
			return last
		case <-ctx.Done():
			g.signal(syscall.SIGKILL)
			return last
		case <-tick.C:
		}
		now := g.usage()
		if !now.busy && now.cpu <= last.cpu {
			last.asleep += interval
		}
		last.cpu = max(last.cpu, now.cpu)
		spent := last.cpu + last.asleep
		switch {
		case last.over != "":
			if spent > killAt || now.resident > 2*limits.Memory {
				g.signal(syscall.SIGKILL)
			}
			continue
		case now.resident > limits.Memory:
			last.over = overMemory
		case stdout.full.Load():
			last.over = overOutput
		case last.cpu > limits.Time:
			last.over = overTime
		case spent > limits.Time+spareSleep:
			last.over, last.overslept = overTime, true
		default:
			continue
		}
		killAt = spent + grace
		g.signal(syscall.SIGABRT)
	}
}
