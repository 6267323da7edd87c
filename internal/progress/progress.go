package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"mirfuzz/internal/escape"
)

// A Status is where a run stands.
type Status struct {
	Elapsed time.Duration
	// Done is the share of the run's time or count that is behind it, from 0 to 1.
	Done float64
	// Functions were judged in this run. Findings is the whole campaign's, and Waiting of them await reduction.
	Functions, Findings, Waiting int
}

func (s Status) String() string {
	text := fmt.Sprintf("%v  functions: %d (%.0f/s)  findings: %d", s.Elapsed.Round(time.Second),
		s.Functions, float64(s.Functions)/max(s.Elapsed.Seconds(), 0.001), s.Findings)
	if s.Waiting > 0 {
		text += fmt.Sprintf("  to reduce: %d", s.Waiting)
	}
	return text
}

// A Display writes notes and the latest status. It is safe for concurrent use.
// It ignores errors: a campaign goes on when nobody is watching.
type Display struct {
	mu  sync.Mutex
	out io.Writer
	bar *progressbar.ProgressBar // nil in a log
	fd  int
	// next is when a log gets its next status line.
	next time.Duration
}

// The bar has barSteps steps, and with its percentage takes barWidth columns.
const barSteps, barWidth = 1000, 22

// New returns a display that writes to out.
func New(out io.Writer) *Display {
	d := &Display{out: out, next: 5 * time.Second}
	if IsTerminal(out) {
		d.fd = int(out.(*os.File).Fd())
		d.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(out), progressbar.OptionSetWidth(10),
			progressbar.OptionSetPredictTime(false), progressbar.OptionSetElapsedTime(false), progressbar.OptionShowDescriptionAtLineEnd())
	}
	return d
}

// Note prints a line that stays.
func (d *Display) Note(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Clear()
	}
	_, _ = fmt.Fprintln(d.out, escape.Line(text))
}

// Update shows a status. In a log the lines grow sparser, from one in five seconds to one in five minutes.
func (d *Display) Update(s Status) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		// A line that wraps cannot be redrawn.
		text := s.String()
		if width, _, err := term.GetSize(d.fd); err == nil && width > 0 {
			text = text[:min(len(text), max(0, width-barWidth))]
		}
		d.bar.Describe(text)
		_ = d.bar.Set(min(int(s.Done*barSteps), barSteps-1)) // a full bar would stop drawing
	} else if s.Elapsed >= d.next {
		d.next = s.Elapsed + min(max(s.Elapsed/4, 5*time.Second), 5*time.Minute)
		_, _ = fmt.Fprintf(d.out, "%3.0f%%  %v\n", 100*min(s.Done, 1), s)
	}
}

// Close takes the bar off the screen.
func (d *Display) Close() {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.bar != nil {
		_ = d.bar.Clear()
	}
}

// IsTerminal reports whether a bar can be drawn on out.
func IsTerminal(out io.Writer) bool {
	file, ok := out.(*os.File)
	return ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb"
}
