package backend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Limits bound one llc process. A zero field means the default.
type Limits struct {
	// Time is CPU time, plus any time spent asleep. The default is 4 s and 20 s for each megabyte of input.
	Time time.Duration
	// Memory is resident bytes. The default is 2 GB and 200 times the input.
	Memory int64
	// Roomy has llc's allocator take memory in large steps and keep it, which saves a large batch up to a
	// quarter of its time with glibc. That moves the heap, so a failure must be seen again without it.
	Roomy bool
}

const roomyHeap = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1:glibc.malloc.top_pad=16777216:glibc.malloc.tcache_count=10000:" +
	"glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=1073741824"

func (lim Limits) orDefault(size int, sanitizer bool) Limits {
	scale := int64(1)
	if sanitizer {
		scale = 4
	}
	return Limits{
		Time:   cmp.Or(lim.Time, time.Duration(scale)*(4*time.Second+time.Duration(size)*20*time.Microsecond)),
		Memory: cmp.Or(lim.Memory, scale*(2<<30+200*int64(size))),
	}
}

// A job is one process to run.
type job struct {
	args   []string
	input  []byte
	lang   Language
	bare   bool // args are the whole command: there is no input or output
	env    []string
	limits Limits

	trace bool // have llc name each pass and function as it starts on them
}

// An exit is how a process ended.
type exit struct {
	stdout string
	stderr string
	status int            // if it exited
	signal syscall.Signal // if it did not
	over   string         // the limit for which we stopped it, or ""
	cpu    time.Duration
}

// The limits that a process can pass.
const (
	overTime   = "does not end"
	overMemory = "runs out of memory"
	overOutput = "prints without end"
)

func (e *exit) ok() bool { return e.status == 0 && e.signal == 0 && e.over == "" }

// killed reports whether a signal came from outside, as from the kernel when the machine is short of memory.
func (e *exit) killed() bool {
	return e.over == "" && slices.Contains([]syscall.Signal{syscall.SIGKILL, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP}, e.signal)
}

// stdinName is what llc calls its input.
const stdinName = "<stdin>"

// run runs a job on l as it is now, waiting for a program that is being replaced.
func (l *LLC) run(ctx context.Context, j job) (*exit, error) {
	var deadline time.Time
	for retried := false; ; {
		b, err := l.current(ctx)
		if err != nil {
			return nil, err
		}
		e, err := b.execute(ctx, j)
		if err == nil && !e.ok() && b.changed() {
			continue // the file was rewritten under the process
		}
		if err == nil && e.killed() && !retried {
			retried = true
			continue
		}
		if _, ok := errors.AsType[startError](err); !ok {
			return e, err
		}
		if deadline.IsZero() {
			deadline = time.Now().Add(patience)
		}
		if err := waitForLLC(ctx, deadline, err); err != nil {
			return nil, err
		}
	}
}

// A startError says that llc did not get as far as main.
type startError struct{ error }

// noCoreFiles sets a limit that children inherit. Linux takes 1 to mean no core for a handler's pipe either.
var noCoreFiles = sync.OnceFunc(func() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_CORE, &limit) == nil {
		limit.Cur = min(1, limit.Max)
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &limit) // lowering a limit cannot fail
	}
})

// commandLine returns llc's arguments for a job that reads file.
func (b *build) commandLine(j job, file string) []string {
	if j.bare {
		return j.args
	}
	args := slices.Clone(j.args)
	if j.trace {
		args = append(args, "-debug-pass=Executions")
	}
	if b.symbolizes() && !ParseCommand(args).Has("disable-symbolication") {
		args = append(args, "-disable-symbolication")
	}
	if !ParseCommand(args).Has("x") && file == "-" {
		args = append(args, "-x", string(j.lang))
	}
	return append(args, "-o", "-", file)
}

func environment(j job) []string {
	// Of two values the later wins, so the user's own options stand.
	env := []string{"ASAN_OPTIONS=detect_leaks=0", "UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1"}
	if j.limits.Roomy {
		env = append(env, roomyHeap)
	}
	env = slices.Concat(env, os.Environ(), j.env)
	return append(env, "LLVM_DISABLE_SYMBOLIZATION=1", "LLVM_DISABLE_CRASH_REPORT=1")
}

// execute runs one process in a process group of its own.
func (b *build) execute(ctx context.Context, j job) (*exit, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	noCoreFiles()
	limits := j.limits.orDefault(len(j.input), b.about.Sanitizer)

	// A script gets a file, which it can read more than once.
	file := "-"
	if b.script && !j.bare {
		var err error
		if file, err = writeTemp(j); err != nil {
			return nil, err
		}
		defer os.Remove(file) //nolint:errcheck // a leftover harms nothing
	}
	stdout := &capture{head: 64<<20 + 50*len(j.input), expected: 3 * len(j.input)}
	stderr := &capture{head: 8<<20 + 10*len(j.input), tail: 256 << 10}
	cmd := exec.Command(b.llc.Path, b.commandLine(j, file)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = environment(j), stdout, stderr
	trace := &traceFilter{out: stderr}
	if j.trace {
		cmd.Stderr = trace
	}
	cmd.SysProcAttr = processAttributes()
	cmd.WaitDelay = 5 * time.Second // for a child of a script that keeps the pipes open
	if file == "-" {
		cmd.Stdin = bytes.NewReader(j.input)
	}
	guarded := b.script || runtime.GOOS != "linux"
	if guarded {
		guard, release, err := startGuard(file)
		if err != nil {
			return nil, err
		}
		defer release()
		cmd.SysProcAttr.Pgid = guard
	}

	// Linux sends the parent-death signal when the thread that started the child ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := cmd.Start(); err != nil {
		if errors.Is(err, syscall.E2BIG) || errors.Is(err, syscall.EINVAL) {
			return nil, err
		}
		return nil, startError{err}
	}
	if !b.about.Sanitizer { // whose shadow memory takes terabytes of addresses
		limitAddresses(cmd.Process.Pid, 2*limits.Memory+2<<30)
	}
	g := group{id: cmp.Or(cmd.SysProcAttr.Pgid, cmd.Process.Pid), alone: !guarded}
	done, watched := make(chan struct{}), make(chan usage)
	go func() { watched <- g.watch(ctx, limits, stdout, done) }()
	err := cmd.Wait()
	close(done)
	used := <-watched
	if cmd.ProcessState == nil {
		return nil, err
	}

	trace.flush()
	e := &exit{stdout: stdout.String(), stderr: stderr.String(), over: used.over,
		cpu: max(used.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())}
	b.llc.processes.Add(1)
	b.llc.cpu.Add(int64(e.cpu))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if stdout.full.Load() {
		e.over = overOutput
	}
	if file != "-" {
		e.stdout = strings.ReplaceAll(e.stdout, file, stdinName)
		e.stderr = strings.ReplaceAll(e.stderr, file, stdinName)
	}
	switch status := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case status.Signaled():
		e.signal = status.Signal()
	case status.ExitStatus() == 126 || status.ExitStatus() == 127: // from a shell or the dynamic loader
		return nil, startError{fmt.Errorf("%s does not start: %s", b.llc.Path, firstLine(e.stderr))}
	case b.script && status.ExitStatus() > 128 && status.ExitStatus() < 160: // a shell's report of a signal
		e.signal = syscall.Signal(status.ExitStatus() - 128)
	default:
		e.status = status.ExitStatus()
	}
	return e, nil
}

func writeTemp(j job) (string, error) {
	pattern := "mirfuzz-*.mir"
	if j.lang == IR {
		pattern = "mirfuzz-*.ll"
	}
	f, err := os.CreateTemp("", pattern)
	if err != nil {
		return "", err
	}
	_, err = f.Write(j.input)
	if err = errors.Join(err, f.Close()); err != nil {
		return "", errors.Join(err, os.Remove(f.Name()))
	}
	return f.Name(), nil
}
