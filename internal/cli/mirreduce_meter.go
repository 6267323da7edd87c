package cli

import (
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/schollz/progressbar/v3"

	"mirfuzz/internal/escape"
	"mirfuzz/internal/progress"
	"mirfuzz/internal/triage"
)

// A meter shows the size and rate of a reduction: on one line of a terminal, or now and then in a log.
type meter struct {
	out    io.Writer
	judged *atomic.Int64
	start  time.Time
	done   chan struct{}
	wg     sync.WaitGroup

	mu          sync.Mutex
	bar         *progressbar.ProgressBar // nil in a log
	begun       bool
	first, size int
}

func startMeter(out io.Writer, judged *atomic.Int64) *meter {
	m := &meter{out: out, judged: judged, start: time.Now(), done: make(chan struct{})}
	every := 5 * time.Second
	if progress.IsTerminal(os.Stderr) {
		every = 200 * time.Millisecond
		m.bar = progressbar.NewOptions(-1, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetElapsedTime(false),
			progressbar.OptionSetSpinnerChangeInterval(0))
	}
	m.wg.Go(func() {
		for ticks := time.Tick(every); ; {
			select {
			case <-m.done:
				return
			case <-ticks:
				m.tick()
			}
		}
	})
	return m
}

// show takes note of a better result. For the first, it prints the failure that is being kept.
func (m *meter) show(best triage.Result) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.size = best.Instrs(); m.begun {
		return
	}
	if m.begun, m.first = true, m.size; best.Signature != "" {
		_, _ = fmt.Fprintf(m.out, "reducing %s, holding: %s\n", counted(m.size, "instruction"), escape.Line(best.Signature))
	}
}

func (m *meter) tick() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.begun {
		return
	}
	elapsed, judged := time.Since(m.start), m.judged.Load()
	status := fmt.Sprintf("%v  instructions: %d of %d  candidates: %d (%.0f/s)", elapsed.Round(time.Second), m.size, m.first,
		judged, float64(judged)/elapsed.Seconds())
	if m.bar == nil {
		_, _ = fmt.Fprintln(m.out, status)
		return
	}
	m.bar.Describe(status)
	_ = m.bar.Add(1)
}

func (m *meter) stop() {
	close(m.done)
	if m.wg.Wait(); m.bar != nil {
		_ = m.bar.Clear()
	}
}

// say prints a line of its own.
func (m *meter) say(line string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bar != nil {
		_ = m.bar.Clear()
	}
	_, _ = fmt.Fprintln(m.out, line)
}

func (m *meter) summary(result triage.Result) string {
	elapsed, judged := time.Since(m.start), m.judged.Load()
	return fmt.Sprintf("reduced %s to %d in %.1fs, with %s (%.0f/s)", counted(m.first, "instruction"), result.Instrs(),
		elapsed.Seconds(), counted(int(judged), "candidate"), float64(judged)/elapsed.Seconds())
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
