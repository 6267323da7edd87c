package mir

import (
	"fmt"
	"strings"
)

// MaxSize is the most bytes that Parse reads.
const MaxSize = 256 << 20

// An Error is a syntax error.
type Error struct {
	File      string
	Line, Col int
	Msg       string
}

func (e *Error) Error() string { return fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Col, e.Msg) }

// funcSource is the text of a function's document that is neither a field nor a block.
type funcSource struct {
	lead      string // comments, the "---" line, and comments before the first key
	keyIndent string
	bodyKey   string // the "body: |" line, or "" if there is none
	afterBody int    // how many fields follow the body
	indent    string // of the body's first line, which sets that of the YAML block
	first     string // the first block's Lead and header
	bodyTail  string // comments after the last instruction
	end       string // the "..." line
}

// parser is a cursor over a file's text.
//
// It finds the YAML documents and their top-level keys by hand. The YAML library cannot give their
// text back as written, and takes 13 times the CPU time of all of Parse (BenchmarkYAML), which is
// about what llc takes to run a pass on the function.
type parser struct {
	name string
	text string
	pos  int
	end  int // where the part being parsed stops
	line int // of pos

	ops    []Operand // preallocated, for the instructions still to be parsed
	instrs []Instr
	dollar bool // the function has a register written with "$"
}

// Parse reads the text of a MIR file. The name is for errors, which are of type *Error.
func Parse(name, text string) (*File, error) {
	if len(text) > MaxSize {
		return nil, &Error{name, 1, 1, fmt.Sprintf("the file is over the limit of %d MiB", MaxSize>>20)}
	}
	p := &parser{name: name, text: text, end: len(text), line: 1}
	file := &File{}
	for p.skipComments(); strings.TrimSpace(p.peekLine()) == "..."; p.skipComments() {
		p.nextLine()
	}
	file.Head = text[:p.pos]
	if isIRStart(p.peekLine()) {
		start := p.pos
		// llc lets the first function follow with no marker before it.
		for p.nextLine(); !p.done() && !isMarker(p.peekLine()) && !p.at("name:"); {
			p.nextLine()
		}
		if strings.HasPrefix(p.peekLine(), "...") {
			p.nextLine()
		}
		file.IR = text[start:p.pos]
	}
	for {
		start := p.pos
		for p.skipComments(); isMarker(p.peekLine()); p.skipComments() {
			if isIRStart(p.peekLine()) {
				return nil, p.errorAt(p.pos, "the IR section must be the first document")
			}
			if !isBlankOrComment(p.peekLine()[3:]) {
				return nil, p.errorAt(p.pos+4, "expected a new line after the document marker")
			}
			p.nextLine()
		}
		if p.done() {
			file.Tail = text[start:]
			return file, nil
		}
		f, err := p.function(start)
		if err != nil {
			return nil, err
		}
		file.Funcs = append(file.Funcs, f)
	}
}

// function parses a document from its first key. Its lead began at start.
func (p *parser) function(start int) (*Func, error) {
	keyPos := p.pos
	src := &funcSource{lead: p.text[start:p.pos], keyIndent: indentOf(p.peekLine())}
	f := &Func{Line: p.line, Fields: make([]Field, 0, 32), src: src}
	for !p.done() && !isMarker(p.peekLine()) {
		from, line := p.pos, p.peekLine()
		key, rest, ok := splitKey(line)
		if !ok || indentOf(line) != src.keyIndent {
			return nil, p.errorAt(from+len(indentOf(line)), "expected a key of a machine function, such as 'name:' or 'body:'")
		}
		p.nextLine()
		valuePos, valueLine := p.pos, p.line
		p.skipValue(len(src.keyIndent))
		if key != "body" {
			f.Fields = append(f.Fields, Field{key, p.text[from:p.pos]})
			if src.bodyKey != "" {
				src.afterBody++
			}
			continue
		}
		if src.bodyKey != "" {
			return nil, p.errorAt(from, "a second 'body:' in one function; is a '---' line missing?")
		}
		if v := scalar(rest); v != "" && v[0] != '|' {
			return nil, p.errorAt(from+len(line)-len(strings.TrimLeft(rest, " \t")), "expected '|' after 'body:'")
		}
		src.bodyKey = line
		p.end, p.pos, p.line = p.pos, valuePos, valueLine
		if err := p.body(f); err != nil {
			return nil, err
		}
		p.end = len(p.text)
	}
	if strings.HasPrefix(p.peekLine(), "...") {
		src.end = p.nextLine()
	}
	if f.Name() == "" {
		return nil, p.errorAt(keyPos, "the function has no 'name:'")
	}
	return f, nil
}

// skipValue moves past the lines that belong to a key at this indentation.
func (p *parser) skipValue(indent int) {
	for !p.done() {
		line := p.peekLine()
		n := len(indentOf(line))
		if n <= indent && !isBlankOrComment(line) && (isMarker(line) || !strings.ContainsRune("-]}", rune(line[n]))) {
			return
		}
		p.pos += len(line)
		p.line++
	}
}

func (p *parser) done() bool { return p.pos >= p.end }

// peekLine returns the rest of the current line, with its newline.
func (p *parser) peekLine() string {
	s := p.text[p.pos:p.end]
	if i := strings.IndexByte(s, '\n'); i >= 0 {
		return s[:i+1]
	}
	return s
}

func (p *parser) nextLine() string {
	line := p.peekLine()
	p.pos += len(line)
	p.line++
	return line
}

func (p *parser) skipComments() {
	for !p.done() && isBlankOrComment(p.peekLine()) {
		p.nextLine()
	}
}

func (p *parser) errorAt(pos int, format string, args ...any) error {
	before := p.text[:min(pos, len(p.text))]
	col := len(before) - strings.LastIndexByte(before, '\n')
	return &Error{p.name, 1 + strings.Count(before, "\n"), col, fmt.Sprintf(format, args...)}
}

func indentOf(line string) string {
	n := 0
	for n < len(line) && (line[n] == ' ' || line[n] == '\t') {
		n++
	}
	return line[:n]
}

func isBlankOrComment(line string) bool {
	rest := line[len(indentOf(line)):]
	return rest == "" || rest[0] == '\n' || rest[0] == '\r' || rest[0] == '#'
}

// isMarker reports whether line starts or ends a YAML document.
func isMarker(line string) bool {
	return (strings.HasPrefix(line, "---") || strings.HasPrefix(line, "...")) && (len(line) == 3 || line[3] <= ' ')
}

func isIRStart(line string) bool {
	return strings.HasPrefix(line, "--- ") && strings.HasPrefix(strings.TrimLeft(line[3:], " \t"), "|")
}

// splitKey splits the line "key: rest".
func splitKey(line string) (key, rest string, ok bool) {
	line = line[len(indentOf(line)):]
	n := 0
	for n < len(line) && isNameChar(line[n]) {
		n++
	}
	rest = line[n+len(indentOf(line[n:])):]
	if n == 0 || rest == "" || rest[0] != ':' || len(rest) > 1 && rest[1] > ' ' {
		return "", "", false
	}
	return line[:n], rest[1:], true
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isNameChar reports whether c may stand in a register's name.
func isNameChar(c byte) bool { return nameChars[c] }

const nameAlphabet = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-$"

var nameChars, wordChars = charSet(nameAlphabet), charSet(nameAlphabet + ".")

func charSet(chars string) (set [256]bool) {
	for _, c := range []byte(chars) {
		set[c] = true
	}
	return set
}
