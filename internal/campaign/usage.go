package campaign

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
)

// memory returns the bytes that the Go runtime has mapped and not given back.
func memory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

// paceCollector has garbage collected half as often as is Go's habit while memory stays within a
// worker's share, unless the user has set a pace. Most of the heap is the batches that llc is
// working on, and each collection scans them again.
func paceCollector(workers int) (restore func()) {
	const base, share = 100 << 20, 140 << 20
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return func() {}
	}
	percent, limit := debug.SetGCPercent(200), debug.SetMemoryLimit(base+int64(workers)*share)
	return func() {
		debug.SetGCPercent(percent)
		debug.SetMemoryLimit(limit)
	}
}

// openFiles counts the process's file descriptors, or returns 0 where the system does not list them.
func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}
