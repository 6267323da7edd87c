package campaign

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestTheMemoryLimitStaysClearOfTheLiveHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	c := paceCollector(0)
	defer c.restore()
	held := make([]byte, c.share)
	runtime.GC()
	c.leaveRoom()
	if limit := debug.SetMemoryLimit(-1); limit < 2*c.share {
		t.Errorf("the limit is %d with %d bytes live", limit, len(held))
	}
	runtime.KeepAlive(held)
}
