package backend

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"
)

// Limits bound one llc process. A zero field means the default.
type Limits struct {
	// Time is CPU time, plus any time asleep beyond what a launcher needs to start llc. The default
	// is 4 s, and 20 s for each megabyte of input.
	Time time.Duration
	// Memory is resident bytes. The default is 2 GB and 200 times the input.
	Memory int64
	// Roomy makes glibc's malloc take memory in large steps and keep it, which saves a large batch up to a
	// quarter of its time. It changes the heap's layout, so confirm any failure without it.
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

	trace        bool          // have llc name each pass and function as it starts on them
	inUserFolder bool          // the user's own options may name files by relative paths
	spareSleep   time.Duration // how long it may sleep on top of its time limit
	// headingsOnly keeps of stderr only the headings of -print-changed.
	headingsOnly bool
}

// An exit is how a process ended.
type exit struct {
	stdout string
	stderr string
	status int            // if it exited
	signal syscall.Signal // if it did not
	over   string         // the limit for which we stopped it, or ""
	cpu    time.Duration
	asleep time.Duration

	overslept bool   // it passed its time limit only by sleeping
	littered  bool   // a bare job left a file in its private working folder
	refusal   string // why we did not start it, or ""
}

// The limits that a process can pass.
const (
	overTime   = "does not end"
	overMemory = "runs out of memory"
	overOutput = "prints without end"
)

func (e *exit) ok() bool { return e.status == 0 && e.signal == 0 && e.over == "" }

// stdinName is what llc calls its input.
const stdinName = "<stdin>"

// commandLine returns llc's arguments for a job that reads file.
func (b *build) commandLine(j job, file string) []string {
	if j.bare {
		return j.args
	}
	c := ParseCommand(j.args)
	for i, o := range c {
		// In a word of its own, a value such as -sse2 would be an option if llc read the words otherwise than we do.
		if o.Name == "mattr" && o.HasValue && !isResponseFile(o.Value) {
			c[i] = NewOption(o.Name, o.Value)
		}
	}
	args := c.Args()
	if j.trace {
		args = append(args, "-debug-pass=Executions")
	}
	if b.symbolizes() && !c.Has("disable-symbolication") {
		args = append(args, "-disable-symbolication")
	}
	if !c.Has("x") && file == "-" {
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

// execute runs one process, in a process group and a working folder of its own.
func (b *build) execute(ctx context.Context, j job) (*exit, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	limits := j.limits.orDefault(len(j.input), b.about.Sanitizer)
	limits.Time += b.launchCPU
	dir, err := newScratch()
	if err != nil {
		return nil, err
	}
	defer dir.remove()

	// A script gets a file, which it can read more than once.
	file, stdin := "-", j.input
	if b.script && !j.bare {
		if file, err = dir.writeInput(j); err != nil {
			return nil, err
		}
		stdin = nil
	}
	cmd := newProcess(b.llc.Path, b.script, b.commandLine(j, file))
	cmd.Env = environment(j)
	if !j.inUserFolder && !b.inUserFolder {
		cmd.Dir, cmd.Env = dir.workDir(), movedEnvironment(cmd.Env, dir.workDir())
	}
	stdout := &capture{head: 64<<20 + 50*len(j.input), expected: 3 * len(j.input)}
	stderr := &capture{head: 8<<20 + 10*len(j.input), tail: 256 << 10}
	trace := &traceFilter{out: stderr}
	limited := make(chan struct{})
	cmd.Stdin, cmd.Stdout, cmd.Stderr = heldInput{limited, bytes.NewReader(stdin)}, stdout, stderr
	if j.trace {
		cmd.Stderr = trace
	} else if j.headingsOnly {
		cmd.Stderr = &headingFilter{out: stderr}
	}
	cmd.WaitDelay = 5 * time.Second // for a child of a script that keeps the pipes open
	guarded := b.script || runtime.GOOS != "linux"
	if guarded {
		guard, release, err := startGuard(dir)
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
	forbidCoreFiles(cmd.Process.Pid)
	if !b.about.Sanitizer { // whose shadow memory takes terabytes of addresses
		limitAddresses(cmd.Process.Pid, 2*limits.Memory+2<<30)
	}
	close(limited)

	g := group{id: cmp.Or(cmd.SysProcAttr.Pgid, cmd.Process.Pid), alone: !guarded}
	done, watched := make(chan struct{}), make(chan usage)
	go func() { watched <- g.watch(ctx, limits, j.spareSleep, stdout, done) }()
	err = cmd.Wait()
	close(done)
	used := <-watched
	if cmd.ProcessState == nil {
		return nil, err
	}

	trace.flush()
	e := &exit{
		stdout: stdout.String(), stderr: stderr.String(), over: used.over, asleep: used.asleep, overslept: used.overslept,
		cpu:      max(used.cpu, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime()),
		littered: j.bare && dir.littered(),
	}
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
	case status.ExitStatus() > 128 && status.ExitStatus() < 160: // a launcher's report of a signal
		e.signal = syscall.Signal(status.ExitStatus() - 128)
	default:
		e.status = status.ExitStatus()
	}
	return e, nil
}

// A heldInput gives a process nothing to read until its limits are set.
type heldInput struct {
	limited <-chan struct{}
	text    io.Reader
}

func (h heldInput) Read(p []byte) (int, error) {
	<-h.limited
	return h.text.Read(p)
}

// viaShell returns a command that runs a line of shell, and then becomes the program.
func viaShell(line, program string, args []string) *exec.Cmd {
	shell := "/bin/sh"
	// dash would drop the functions that bash has exported, such as an HPC site's "module".
	if slices.ContainsFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "BASH_FUNC_") }) {
		if bash, err := exec.LookPath("bash"); err == nil {
			shell = bash
		}
	}
	return exec.Command(shell, append([]string{"-c", line + `; exec "$0" "$@"`, program}, args...)...)
}
