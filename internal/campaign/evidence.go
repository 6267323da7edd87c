package campaign

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/mir"
	"mirfuzz/oracle"
)

// addEvidence stores with a finding all that a report shows of its failure.
func addEvidence(f *corpus.Finding, c mir.Case, result check.Result) {
	input := c.File.Func(result.Name)
	if input == nil {
		return
	}
	f.Input = listing(input)
	if result.Failure != nil {
		f.Stderr = excerpt(result.Failure.Stderr)
	}
	if result.Output != nil {
		f.Output = listing(result.Output)
	}
	m := result.Mismatch
	if m == nil {
		return
	}
	want, got := fmt.Sprintf("lane %d holds %s", m.Lane, m.Want), fmt.Sprintf("lane %d holds %s", m.Lane, m.Got)
	before, after := m.Operand, m.Operand
	if m.Damage == oracle.WrongPath {
		want, got, before, after = "reached next", "reached in its place", -1, -1
	} else if m.Before == nil || m.After == nil || len(m.Before.Ops) != len(m.After.Ops) {
		after = -1
	}
	mark(&f.Input, m.Before, before, want)
	mark(&f.Output, m.After, after, got)
}

// maxLines bounds a listing, and ten times an excerpt.
const maxLines = 400

func listing(f *mir.Func) corpus.Listing {
	var l corpus.Listing
	for _, b := range f.Blocks {
		l.Lines = append(l.Lines, fmt.Sprintf("bb.%d:", b.ID))
		var liveIns []string
		for _, in := range b.LiveIns {
			liveIns = append(liveIns, in.Reg)
		}
		if len(liveIns) > 0 {
			l.Lines = append(l.Lines, "  liveins: "+strings.Join(liveIns, ", "))
		}
		for _, in := range b.Instrs {
			indent := "  "
			if in.Bundled {
				indent = "    "
			}
			l.Lines = append(l.Lines, indent+bare(in).String())
		}
	}
	if len(l.Lines) > maxLines {
		l.Lines = append(l.Lines[:maxLines], "...")
	}
	return l
}

// bare returns an instruction without the comments on its operands, which would hide what differs.
func bare(in *mir.Instr) *mir.Instr {
	in = in.Clone()
	for i := range in.Ops {
		in.Ops[i].Comment = ""
	}
	return in
}

// mark marks an operand of an observer, or with a negative index the whole of it.
func mark(l *corpus.Listing, in *mir.Instr, index int, note string) {
	if in == nil {
		return
	}
	in = bare(in)
	text := in.String()
	i := slices.IndexFunc(l.Lines, func(line string) bool { return strings.TrimSpace(line) == text })
	if i < 0 {
		return
	}
	indent := len(l.Lines[i]) - len(text)
	l.Line, l.Start, l.End, l.Note = i+1, indent, len(l.Lines[i]), note
	if index < in.NumDefs || index >= len(in.Ops) {
		return
	}
	// The instruction up to the operand is a prefix of the line.
	head := mir.Instr{Opcode: in.Opcode, Flags: in.Flags, NumDefs: in.NumDefs, Ops: in.Ops[:index+1]}
	if prefix, op := head.String(), in.Ops[index].String(); strings.HasPrefix(text, prefix) && strings.HasSuffix(prefix, op) {
		l.Start, l.End = indent+len(prefix)-len(op), indent+len(prefix)
	}
}

// excerpt returns what matters of llc's log: the verifier's dump of the function goes, as do the bare
// addresses of a backtrace and the middle of a long text.
func excerpt(log string) string {
	if i := strings.Index(log, "*** Bad machine code"); i >= 0 {
		log = log[i:]
	}
	log, _, _ = strings.Cut(log, "Stack dump without symbol names")
	var lines []string
	for line := range strings.Lines(log) {
		if !strings.HasPrefix(line, "PLEASE submit a bug report") && !strings.Contains(line, "Program arguments:") {
			lines = append(lines, strings.TrimRight(line[:min(len(line), 500)], "\n"))
		}
	}
	if end := maxLines / 20; len(lines) > 2*end {
		lines = slices.Concat(lines[:end], []string{"..."}, lines[len(lines)-end:])
	}
	return strings.ToValidUTF8(strings.TrimSpace(strings.Join(lines, "\n")), "?")
}
