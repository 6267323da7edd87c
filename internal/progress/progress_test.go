package progress

import (
	"strings"
	"testing"
	"time"
)

func TestALogStaysPlainAndShort(t *testing.T) {
	var log strings.Builder
	d := New(&log)
	d.Note("new \x1b[2Jfinding")
	const night = 10 * time.Hour
	for elapsed := time.Duration(0); elapsed <= night; elapsed += time.Second {
		d.Update(Status{Elapsed: elapsed, Done: float64(elapsed) / float64(night), Functions: 2 * int(elapsed.Seconds()), Findings: 3})
	}
	d.Close()
	if want := "new \\u001b[2Jfinding\n  0%  5s  functions: 10 (2/s)  findings: 3\n"; !strings.HasPrefix(log.String(), want) {
		t.Errorf("the log starts %.80q, want %q", log.String(), want)
	}
	if n := strings.Count(log.String(), "\n"); n < 100 || n > 200 || strings.ContainsAny(log.String(), "\r\x1b") {
		t.Errorf("ten hours make %d lines, or control characters", n)
	}
}
