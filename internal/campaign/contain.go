package campaign

import (
	"fmt"
	"path"
	"runtime"
	"strings"
)

// An ownBug is a panic in mirfuzz.
type ownBug string

func (b ownBug) Error() string { return "a bug in mirfuzz: " + string(b) }

// contain runs f, and returns a panic as an ownBug. One odd function must not end a night's campaign.
func contain(f func() error) (err error) {
	defer func() {
		cause := recover()
		if cause == nil {
			return
		}
		stack := make([]uintptr, 32)
		frames := runtime.CallersFrames(stack[:runtime.Callers(2, stack)])
		frame, more := frames.Next()
		for more && !strings.HasPrefix(frame.Function, "mirfuzz/") {
			frame, more = frames.Next()
		}
		err = ownBug(fmt.Sprintf("%v in %s (%s:%d)", cause, frame.Function, path.Base(frame.File), frame.Line))
	}()
	return f()
}
