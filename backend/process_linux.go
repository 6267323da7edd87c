package backend

import (
	"bytes"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// newProcess returns a command that does nothing that needs a limit until it has read its standard
// input. llc waits for that by itself. A script could start children first, so a shell holds it back.
func newProcess(program string, script bool, args []string) *exec.Cmd {
	cmd := exec.Command(program, args...)
	if script {
		cmd = viaShell("read -r _", program, args)
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
	return cmd
}

// forbidCoreFiles sets a limit of one byte, which unlike 0 also keeps a core from a handler such as systemd's.
func forbidCoreFiles(pid int) {
	var limit unix.Rlimit
	if unix.Prlimit(pid, unix.RLIMIT_CORE, nil, &limit) == nil { // it may have ended
		limit.Cur = min(1, limit.Max)
		_ = unix.Prlimit(pid, unix.RLIMIT_CORE, &limit, nil)
	}
}

// limitAddresses backs up the watch on resident memory, which a fast allocator could outrun.
func limitAddresses(pid int, size int64) {
	_ = unix.Prlimit(pid, unix.RLIMIT_AS, &unix.Rlimit{Cur: uint64(size), Max: uint64(size)}, nil) // it may have ended
}

func (g group) usage() usage {
	var u usage
	if g.alone {
		u.add(strconv.Itoa(g.id))
		return u
	}
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		if pid, err := strconv.Atoi(e.Name()); err == nil {
			if pgid, err := syscall.Getpgid(pid); err == nil && pgid == g.id {
				u.add(e.Name())
			}
		}
	}
	return u
}

// add adds what a process has used, with the children that it has waited for. See proc_pid_stat(5).
func (u *usage) add(pid string) {
	stat, _ := os.ReadFile("/proc/" + pid + "/stat") // it may have ended
	const state, utime, cstime, rss = 0, 11, 14, 21
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) <= rss {
		return
	}
	for _, field := range fields[utime : cstime+1] {
		ticks, _ := strconv.ParseInt(field, 10, 64)
		u.cpu += time.Duration(ticks) * 10 * time.Millisecond
	}
	pages, _ := strconv.ParseInt(fields[rss], 10, 64)
	u.resident += pages * int64(os.Getpagesize())
	u.busy = u.busy || strings.ContainsAny(fields[state], "RDTt")
}
