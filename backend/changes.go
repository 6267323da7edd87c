package backend

import (
	"bytes"
	"context"
	"io"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/mir"
)

var changeHeading = regexp.MustCompile(`(?m)^\*\*\* IR Dump After .* \(([^()]+)\) on (.*) \*\*\*$`)

// Changes compiles the IR of a case, and returns for each of the named functions the passes that
// change it. It returns nil if llc does not tell, as it does not before release 16.
func (l *LLC) Changes(ctx context.Context, c mir.Case, names []string, lim Limits) (map[string][]string, error) {
	args := append(slices.Clone(c.Args), "-print-changed=quiet")
	// A list that is too long for a command line, or that has a comma within a name, would lose functions.
	if list := strings.Join(names, ","); len(list) < 1<<16 && strings.Count(list, ",") < len(names) {
		args = append(args, "-filter-print-funcs="+list)
	}
	j := job{args: args, input: []byte(c.File.IR), lang: IR, limits: lim, headingsOnly: true}
	j.limits = lim.orDefault(8*len(j.input), false)
	e, err := l.run(Trust(ctx, args[len(c.Args):]), j) // the names are no files
	if err != nil || diagnose(e) != nil {
		return nil, err
	}
	var changes map[string][]string
	for _, heading := range changeHeading.FindAllStringSubmatch(e.stderr, -1) {
		if changes == nil {
			changes = map[string][]string{}
		}
		changes[heading[2]] = append(changes[heading[2]], heading[1])
	}
	return changes, nil
}

// A headingFilter drops the code that -print-changed prints, and keeps the lines that start with "***".
type headingFilter struct {
	out  io.Writer
	line []byte
}

func (f *headingFilter) Write(p []byte) (int, error) {
	for part := range bytes.Lines(p) {
		f.line = append(f.line, part...)
		if part[len(part)-1] != '\n' && len(f.line) < 1<<20 {
			continue
		}
		if bytes.HasPrefix(f.line, []byte("***")) {
			_, _ = f.out.Write(f.line) // a capture takes everything
		}
		f.line = f.line[:0]
	}
	return len(p), nil
}
