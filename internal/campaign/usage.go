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

// A collector paces garbage collection for a run. It is nil if the user has set a pace.
type collector struct {
	share int64
	// percent and limit are the settings to restore.
	percent int
	limit   int64
}

// paceCollector has garbage collected a third as often as is Go's habit while memory stays within the
// workers' share. Most of the heap is the batches that llc is working on, and each collection scans them again.
func paceCollector(workers int) *collector {
	const base, each = 100 << 20, 140 << 20
	if os.Getenv("GOGC")+os.Getenv("GOMEMLIMIT") != "" {
		return nil
	}
	share := base + int64(workers)*each
	return &collector{share: share, percent: debug.SetGCPercent(300), limit: debug.SetMemoryLimit(share)}
}

// leaveRoom keeps the limit at twice the live heap or more. Close to its limit Go collects without
// pause, and a large corpus can fill the share.
func (c *collector) leaveRoom() {
	if c != nil {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		debug.SetMemoryLimit(max(c.share, 2*int64(live[0].Value.Uint64())))
	}
}

func (c *collector) restore() {
	if c != nil {
		debug.SetGCPercent(c.percent)
		debug.SetMemoryLimit(c.limit)
	}
}

// openFiles counts the process's file descriptors, or returns 0 where the system does not list them.
func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}
