// Package cputime tells the benchmarks how much CPU time has been used.
package cputime

import (
	"syscall"
	"time"
)

// Own is the time of this process.
func Own() time.Duration { return used(syscall.RUSAGE_SELF) }

// Children is the time of the children that this process has waited for.
func Children() time.Duration { return used(syscall.RUSAGE_CHILDREN) }

// Total is the sum of the two.
func Total() time.Duration { return Own() + Children() }

func used(who int) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // it fails only on a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
