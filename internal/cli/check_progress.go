package cli

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"mirfuzz/internal/escape"
)

// progressEvery is how often a long check says where it is.
const progressEvery = 10 * time.Second

// A checkProgress knows which files are being checked. It is safe for concurrent use.
type checkProgress struct {
	mu          sync.Mutex
	done, total int
	active      []*fileProgress // oldest first
}

type fileProgress struct {
	all         *checkProgress
	path, where string
}

// show prints a line on standard error at intervals, until stop is called.
func (p *checkProgress) show() (stop func()) {
	stopped, ticker := make(chan struct{}), time.NewTicker(progressEvery)
	var shown sync.WaitGroup
	shown.Go(func() {
		for {
			select {
			case <-ticker.C:
				_, _ = fmt.Fprintln(stderr, p) // the check goes on when nobody is watching
			case <-stopped:
				return
			}
		}
	})
	return func() {
		ticker.Stop()
		close(stopped)
		shown.Wait()
	}
}

// String gives the count of files, and the place in the one that has taken longest.
func (p *checkProgress) String() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	text := fmt.Sprintf("checked %d of %d files", p.done, p.total)
	if len(p.active) > 0 {
		text += "; now at " + escape.Line(p.active[0].path+p.active[0].where)
	}
	return text
}

func (p *checkProgress) start(path string) *fileProgress {
	p.mu.Lock()
	defer p.mu.Unlock()
	file := &fileProgress{all: p, path: path}
	p.active = append(p.active, file)
	return file
}

// function notes that work starts on a function, after done others.
func (f *fileProgress) function(name string, done, total int) {
	f.all.mu.Lock()
	defer f.all.mu.Unlock()
	f.where = fmt.Sprintf(", function %s (%d of %d)", name, done+1, total)
}

func (f *fileProgress) finish() {
	f.all.mu.Lock()
	defer f.all.mu.Unlock()
	f.all.done++
	f.all.active = slices.DeleteFunc(f.all.active, func(other *fileProgress) bool { return other == f })
}
