//go:build !linux

package backend

import (
	"os/exec"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// newProcess returns a command that writes no core file.
func newProcess(program string, _ bool, args []string) *exec.Cmd {
	cmd := viaShell("ulimit -c 0", program, args)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	return cmd
}

// forbidCoreFiles does nothing: newProcess has seen to that.
func forbidCoreFiles(int) {}

// limitAddresses does nothing: only Linux sets the limits of another process.
func limitAddresses(int, int64) {}

func (g group) usage() usage {
	var u usage
	out, _ := exec.Command("/bin/ps", "-A", "-o", "pgid=,state=,rss=,time=").Output() // without it, all time counts as sleep
	for line := range strings.Lines(string(out)) {
		fields := strings.Fields(line)
		if len(fields) != 4 || fields[0] != strconv.Itoa(g.id) {
			continue
		}
		u.busy = u.busy || strings.ContainsAny(fields[1][:1], "RUDT")
		kb, _ := strconv.ParseInt(fields[2], 10, 64)
		u.resident += kb << 10
		cpu, _ := time.ParseDuration(strings.Replace(fields[3], ":", "m", 1) + "s")
		u.cpu += cpu
	}
	return u
}
