package campaign

import (
	"os"
	"runtime/metrics"
)

// memory returns the bytes that the Go runtime has mapped and not given back.
func memory() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}

// openFiles counts the process's file descriptors, or returns 0 where the system does not list them.
func openFiles() int {
	entries, _ := os.ReadDir("/dev/fd")
	return len(entries)
}
