package backend

import (
	"bytes"
	"cmp"
	"io"
	"strings"
)

// Some failures name no function: all of llc 7's, old releases' fatal errors, a sanitizer's, and
// errors after which llc goes on. One more run with -debug-pass=Executions places them all, where
// bisection would take several runs for each. It announces each pass on each function:
//
//	[2026-01-02 15:04:05.304410500] 0x55fbe0536550     Executing Pass 'P' on Function 'f'...

// canTrace reports whether -debug-pass, an option of the legacy pass manager, can be added to args.
func canTrace(args []string) bool {
	return !ParseCommand(args).Has("passes", "debug-pass", "enable-new-pm")
}

// announcement starts a line that a traceFilter kept.
const announcement = "\x00Executing Pass '"

// A traceFilter drops a trace, which is many times the size of the input, but for the last
// announcement before each other message and before the end.
type traceFilter struct {
	out           io.Writer
	line, pending []byte
	listing       bool // in the list of passes that comes first
}

func (t *traceFilter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		if t.line = append(t.line, part...); part[len(part)-1] == '\n' || len(t.line) > 1<<20 {
			t.take(t.line)
			t.line = t.line[:0]
		}
	}
	return len(p), nil
}

func (t *traceFilter) take(line []byte) {
	if line[0] != '[' || !bytes.Contains(line, []byte("] 0x")) {
		if t.listing = t.listing || bytes.HasPrefix(line, []byte("Pass Arguments:")); !t.listing {
			t.emit(line)
		}
		return
	}
	t.listing = false
	_, event, ok := bytes.Cut(line, []byte(announcement[1:]))
	if ok && !bytes.HasPrefix(event, []byte(verifierTitle)) {
		t.pending = append(append(t.pending[:0], announcement...), event...)
	}
}

func (t *traceFilter) emit(line []byte) {
	_, _ = t.out.Write(append(t.pending, line...)) // a capture takes everything
	t.pending = t.pending[:0]
}

func (t *traceFilter) flush() { t.emit(t.line) }

// diagnoseTraced returns a failure for each function that has one in a traced run. All but the
// last are errors after which llc went on.
func diagnoseTraced(e *exit) []*Failure {
	var (
		failures                  []*Failure
		log                       strings.Builder // what llc has said of the current function
		function, pass, errorPass string
	)
	flush := func(end exit) {
		end.stderr = log.String()
		if f := diagnose(&end); f != nil {
			if f.survived {
				f.passTitle = errorPass
			}
			f.passTitle, f.Func = cmp.Or(f.passTitle, pass), cmp.Or(f.Func, function)
			f.started = f.started || pass != ""
			failures = append(failures, f)
		}
		log.Reset()
		errorPass = ""
	}
	for line := range strings.Lines(e.stderr) {
		event, ok := strings.CutPrefix(line, announcement)
		if !ok {
			if errorPass == "" && errorLine(line) != "" {
				errorPass = pass
			}
			log.WriteString(line)
			continue
		}
		title, unit, _ := strings.Cut(strings.TrimSuffix(event, "'...\n"), "' on ")
		name, ok := strings.CutPrefix(unit, "Function '")
		if !ok {
			name = ""
		}
		if name != function {
			flush(exit{})
		}
		function, pass = name, title
	}
	last := *e
	if len(failures) > 0 && !e.died() {
		last.status = 0 // the errors already read explain it
	}
	flush(last)
	return failures
}

// namedDiscards returns a run's failures if they are all discards that name their function, as
// since LLVM 20, and llc went on to the end.
func namedDiscards(e *exit) []*Failure {
	var failures []*Failure
	for line := range strings.Lines(e.stderr) {
		f := diagnose(&exit{stderr: line})
		if f == nil {
			continue
		}
		if !f.Discard || f.Func == "" || e.died() {
			return nil
		}
		failures = append(failures, f)
	}
	return failures
}

// died reports whether llc stopped before the end of its work.
func (e *exit) died() bool {
	return e.signal != 0 || e.over != "" || strings.Contains(e.stderr, "LLVM ERROR") || strings.Contains(e.stderr, "Sanitizer")
}
