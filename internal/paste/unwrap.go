package paste

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A recovery takes the wrapping off some text that holds MIR. Each step edits the lines in place and never
// adds or removes one, so an error still names the line that the user sees.
type recovery struct {
	name     string
	lines    []string
	found    bool            // there is a document
	commands strings.Builder // the llc commands of the surrounding text, as comments
}

// Lines that stand where the wrapping interrupts the text. No decoded text holds a NUL.
const (
	cutEdge = "\x00"   // a fence, or the start of another file in a diff
	cutHunk = "\x00@@" // lines that a diff leaves out
)

func (p *recovery) run() error {
	p.stripQuotes()
	p.stripGutter()
	if err := p.stripDiff(); err != nil {
		return err
	}
	return p.extract()
}

func (p *recovery) errorAt(line int, msg string) error {
	return &mir.Error{File: p.name, Line: line + 1, Col: 1, Msg: msg}
}

// locate moves an error's column from the recovered line to the line as it was given.
func (p *recovery) locate(err *mir.Error, text string) {
	if given := strings.Split(text, "\n"); err.Line <= len(given) {
		was, is := strings.TrimRight(given[err.Line-1], " \t"), p.lines[err.Line-1]
		err.Col = max(1, err.Col+len(was)-len(strings.TrimRight(is, " \t")))
	}
}

// has reports whether some line matches.
func (p *recovery) has(re *regexp.Regexp) bool {
	return slices.ContainsFunc(p.lines, func(line string) bool {
		return strings.Contains(line, "body") && re.MatchString(line)
	})
}

var (
	quotedBody   = regexp.MustCompile(`^\s*>[>\s]*[-+]?\s*body\s*:`)
	quotePrefix  = regexp.MustCompile(`^\s*(> ?)+`)
	numberedBody = regexp.MustCompile(`^\s*(\d+[\s:|│.→]*)+\+?\s*body\s*:`)
	gutterPrefix = regexp.MustCompile(`^ *\d+(?: +\d+)?(?:\t| ?[:|│→] ?|\. | |$)?`)
	gutterNumber = regexp.MustCompile(`^ *\d+(?:\t| ?[:|│→] ?|\. | |$)?`)
	addedLine    = regexp.MustCompile(`^\s*\+\s*(body\s*:|bb\.\d|[%$]\S+ = |[A-Z]\w* .*[%$]\w)`)
)

// stripQuotes removes the ">" of a mail or a Markdown quotation.
func (p *recovery) stripQuotes() {
	if p.has(quotedBody) {
		for i, line := range p.lines {
			p.lines[i] = line[len(quotePrefix.FindString(line)):]
		}
	}
}

// stripGutter removes line numbers, whether they lead each line or were copied as lines of their own.
func (p *recovery) stripGutter() {
	if p.has(numberedBody) {
		prefix := gutterNumber
		if slices.ContainsFunc(p.lines, func(line string) bool { return strings.HasPrefix(strings.TrimLeft(line, " \t0123456789"), "+") }) {
			prefix = gutterPrefix // a diff numbers both its sides
		}
		for i, line := range p.lines {
			if !strings.Contains(line, programArguments) {
				p.lines[i] = line[len(prefix.FindString(line)):]
			}
		}
		return
	}
	last, lastAt := 0, -1
	for i, line := range p.lines {
		line = strings.TrimSpace(line)
		if line == "" || !isDigit(line[0]) {
			continue
		}
		n, err := strconv.Atoi(line)
		if err != nil {
			continue
		}
		if lastAt >= 0 && n == last+1 {
			p.lines[lastAt], p.lines[i] = "", ""
			// The text beside a column of numbers is the next cell of a table.
			if i+1 < len(p.lines) {
				p.lines[i+1] = strings.TrimPrefix(p.lines[i+1], "| ")
			}
		}
		last, lastAt = n, i
	}
}

// stripDiff leaves the new side of a diff.
func (p *recovery) stripDiff() error {
	at := slices.IndexFunc(p.lines, func(line string) bool {
		return strings.HasPrefix(strings.TrimLeft(line, " \t"), "+") && addedLine.MatchString(line)
	})
	if at < 0 {
		return nil
	}
	margin := indentOf(p.lines[at])
	for i, line := range p.lines {
		line = strings.TrimPrefix(line, margin)
		switch {
		case line == "":
		case strings.HasPrefix(line, "@@"):
			line = cutHunk
		case strings.HasPrefix(line, "+++ "), strings.HasPrefix(line, "diff "), line == "-- ":
			line = cutEdge
		case line[0] == '+', line[0] == ' ':
			line = line[1:]
		case line[0] == '-', line[0] == '\\':
			line = ""
		case !holdsCommand(line):
			line = cutEdge
		}
		p.lines[i] = line
	}
	if !slices.ContainsFunc(p.lines, func(line string) bool { return keyOf(line) == "body" }) {
		return p.errorAt(at, "the diff holds only part of a function; apply it and give the whole file")
	}
	return nil
}

// startsFunction reports whether a line is a function's "name:", as opposed to a label of IR.
func startsFunction(line string) bool {
	key, value, _ := splitKey(line)
	value = strings.TrimSpace(value)
	return key == "name" && value != "" && value[0] != ';' && !strings.ContainsAny(value, ",)")
}

func isEdge(line string) bool {
	line = strings.TrimSpace(line)
	return line == cutEdge || strings.HasPrefix(line, "```") || strings.HasPrefix(line, "~~~")
}

// extract finds the documents, indents them anew and blanks the text around them.
func (p *recovery) extract() error {
	names := map[string]bool{}
	outside := 0 // where the text since the last document starts
	for i := 0; i < len(p.lines); {
		line := strings.TrimSpace(p.lines[i])
		end := i
		switch {
		case startsIR(line):
			for end++; end < len(p.lines) && !isMarker(p.lines[end]) && !isEdge(p.lines[end]) && !startsFunction(p.lines[end]); {
				end++
			}
			p.clear(outside, i, false)
			p.lines[i] = line
			indentIR(p.lines[i+1 : end])
		case functionKeys[keyOf(line)]:
			var name int
			var err error
			if end, name, err = p.functionEnd(i); err != nil {
				return err
			} else if name < 0 {
				i = max(end, i+1)
				continue
			}
			_, value, _ := splitKey(p.lines[name])
			if value = strings.Trim(value, ` '"`); names[value] {
				return p.errorAt(name, "a second function named '"+value+"'; if the text shows it twice, keep the one to use")
			}
			names[value] = true
			p.clear(outside, i, true)
			indentFunction(p.lines[i:end])
		default:
			i++
			continue
		}
		if end < len(p.lines) && (isEdge(p.lines[end]) || strings.HasPrefix(strings.TrimSpace(p.lines[end]), "...")) {
			p.lines[end] = "..."
			end++
		}
		p.found, i, outside = true, end, end
	}
	p.clear(outside, len(p.lines), false)
	return nil
}

// functionEnd returns the line after the function whose first key is at start, and the line of its
// name. That is -1 if the key only starts a sentence.
func (p *recovery) functionEnd(start int) (end, name int, err error) {
	name, body := -1, -1
	for end = start; end < len(p.lines); end++ {
		line := p.lines[end]
		if isMarker(line) || isEdge(line) {
			break
		}
		switch key := keyOf(line); {
		case line == cutHunk && name >= 0:
			return 0, 0, p.errorAt(end, "the diff leaves out part of this function; apply it and give the whole file")
		case key == "name" && name < 0:
			name = end
		case key == "body" && body < 0:
			body = end
		}
	}
	closed := end < len(p.lines) && isMarker(p.lines[end])
	if body < 0 && (!closed || keyOf(p.lines[start]) != "name") {
		return end, -1, nil
	}
	if name < 0 {
		return 0, 0, p.errorAt(body, "the function has no 'name:'")
	}
	if body < 0 || closed && strings.HasPrefix(strings.TrimSpace(p.lines[end]), "...") {
		return end, name, nil
	}
	for i := body + 1; i < end; i++ {
		if len(indentOf(p.lines[i])) <= len(indentOf(p.lines[body])) && startsProse(p.lines[i]) {
			return i, name, nil
		}
	}
	return end, name, nil
}

var prose = regexp.MustCompile(`^([A-Za-z][a-z']*[,:.!?]*( |$)|LLVM |PLEASE |UNREACHABLE |LGTM|\d+\.\s|\$ |[-*<\[(/_=]|\./|llc\b)`)

// leadingFlags are the flags that may start an instruction and look like a word of a sentence.
var leadingFlags = setOf(`def dead killed undef implicit internal renamable nnan ninf nsz arcp contract afn reassoc nuw nsw
	exact nofpexcept fpexcept unpredictable noconvergent nneg disjoint nusw samesign inbounds`)

// startsProse reports whether a line after a body is a sentence or a log, as opposed to MIR with or
// without a mistake in it.
func startsProse(line string) bool {
	line = strings.TrimSpace(line)
	word, _, _ := strings.Cut(line, " ")
	key := keyOf(line)
	if leadingFlags[word] || key == "successors" || functionKeys[key] || !prose.MatchString(line) {
		return false
	}
	in, err := mir.ParseInstr(line)
	return err != nil || !target.IsBarrier(in) && !slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind != mir.Other })
}

// clear blanks the lines from start to end, which are outside every document. It keeps the comments
// and the marker that stand right before a document, and saves llc commands from the rest.
func (p *recovery) clear(start, end int, beforeFunc bool) {
	kept := end
	for kept > start && (isBlankOrComment(p.lines[kept-1]) || isMarker(p.lines[kept-1])) {
		kept--
	}
	marked := !beforeFunc
	for i := end - 1; i >= kept; i-- {
		line := strings.TrimSpace(p.lines[i])
		if isMarker(line) {
			switch {
			case !marked:
				line, marked = "---", true
			case i == start && p.found:
				line = "..."
			default:
				line = ""
			}
		}
		p.lines[i] = line
	}
	continued := false
	for i, line := range p.lines[start:kept] {
		if line = strings.TrimSpace(line); continued || holdsCommand(line) {
			p.commands.WriteString("# " + strings.TrimLeft(line, "#; ") + "\n")
			continued = strings.HasSuffix(line, `\`)
		}
		p.lines[start+i] = ""
	}
}
