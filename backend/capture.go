package backend

import (
	"strings"
	"sync/atomic"
)

// A capture keeps the first head and the last tail bytes of a stream.
type capture struct {
	head, tail int
	// expected is how many bytes to make room for, once the first arrive.
	expected int

	start strings.Builder
	end   []byte
	full  atomic.Bool
}

func (c *capture) Write(p []byte) (int, error) {
	n := min(len(p), c.head-c.start.Len())
	c.start.Grow(max(n, c.expected-c.start.Len()))
	c.start.Write(p[:n])
	if n < len(p) {
		c.full.Store(true)
		if c.end = append(c.end, p[n:]...); len(c.end) > 2*c.tail {
			c.end = c.end[:copy(c.end, c.end[len(c.end)-c.tail:])]
		}
	}
	return len(p), nil
}

func (c *capture) String() string { return c.start.String() + string(c.end) }
