package backend

import (
	"bytes"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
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
