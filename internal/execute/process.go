package execute

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"mirfuzz/target/linux"
)

// limits are seconds of CPU time, kilobytes of addresses, blocks of output and the size of a core file.
// The first also ends a program that outlives us. qemu reserves all 4 GB from the code to the world.
const limits = "ulimit -t 2 && ulimit -v 6291456 && ulimit -f 1048576 && ulimit -c 0"

// maxWait ends a program that sleeps.
const maxWait = time.Minute

// launcher returns what must stand before a program of the machine's in a command.
func launcher(m *linux.Machine) ([]string, error) {
	if runtime.GOOS == "linux" && runtime.GOARCH == m.GoArch {
		return nil, nil
	}
	path, err := exec.LookPath(m.Emulator)
	if err != nil {
		return nil, fmt.Errorf("%s is not installed", m.Emulator)
	}
	path, err = filepath.Abs(path)
	return []string{path}, err
}

// An ending is the world that a call has left, or else the signal that ended it.
type ending struct {
	world  []byte
	signal syscall.Signal
}

// serve gives a program worlds until all are served or it dies. In that case the last ending has the signal.
func serve(ctx context.Context, launcher []string, program []byte, worlds [][]byte) (endings []ending, err error) {
	dir, err := os.MkdirTemp("", "mirfuzz-execute-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	// A child that another goroutine forks now would hold the program open for writing, and it could not start.
	syscall.ForkLock.RLock()
	err = os.WriteFile(filepath.Join(dir, "program"), program, 0o700)
	syscall.ForkLock.RUnlock()
	if err := errors.Join(err, os.WriteFile(filepath.Join(dir, "in"), slices.Concat(worlds...), 0o600)); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", limits + ` && exec "$@" ./program <in >out`, "sh"}, launcher...)...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{}, &stderr
	runErr := cmd.Run()
	if ctx.Err() != nil || cmd.ProcessState == nil {
		return nil, errors.Join(ctx.Err(), runErr)
	}
	output, err := os.ReadFile(filepath.Join(dir, "out"))
	for ; len(output) >= worldSize && len(endings) < len(worlds); output = output[worldSize:] {
		endings = append(endings, ending{world: output[:worldSize]})
	}
	switch status := cmd.ProcessState.Sys().(syscall.WaitStatus); {
	case len(endings) == len(worlds):
		return endings, nil
	case status.Signaled():
		return append(endings, ending{signal: status.Signal()}), nil
	}
	return nil, fmt.Errorf("the program stopped early: %w: %s", errors.Join(runErr, err), bytes.TrimSpace(stderr.Bytes()))
}
