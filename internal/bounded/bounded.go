// Package bounded runs clang, opt and llvm-reduce with a limit on their memory, so that an input
// that makes one of them grow without end does not exhaust the machine. Package backend limits llc.
//
// The limit is on address space. It has no effect on a system that does not enforce one, such as macOS.
package bounded

import (
	"context"
	"fmt"
	"os/exec"
	"sync"
)

// addressSpace is the limit in bytes.
const addressSpace = 8 << 30

// Command is like [exec.CommandContext]. The program leaves no core file, and gets the limit unless
// it cannot even print its --version under it: a build with a sanitizer reserves terabytes as it starts.
func Command(ctx context.Context, program string, args ...string) *exec.Cmd {
	if _, err := exec.LookPath(program); err != nil {
		return exec.CommandContext(ctx, program, args...) // which fails with the cause, as a shell would not
	}
	if !startsUnderLimit(ctx, program) {
		return after(ctx, noCore, program, args...)
	}
	return after(ctx, limits, program, args...)
}

const noCore = "ulimit -c 0"

// limits lowers the limit on address space, unless the user's own is lower still.
var limits = fmt.Sprintf(`%s; [ "$(ulimit -v)" -lt %[2]d ] 2>/dev/null || ulimit -v %[2]d 2>/dev/null`, noCore, addressSpace>>10)

// starts holds the answers of startsUnderLimit, by program.
var starts sync.Map

func startsUnderLimit(ctx context.Context, program string) bool {
	if known, ok := starts.Load(program); ok {
		return known.(bool)
	}
	ok := after(ctx, limits, program, "--version").Run() == nil
	if ctx.Err() == nil {
		starts.Store(program, ok)
	}
	return ok
}

// after returns a command that runs a line of shell, and then becomes the program.
func after(ctx context.Context, line, program string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", line + `; exec "$0" "$@"`, program}, args...)...)
}
