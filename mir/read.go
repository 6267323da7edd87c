package mir

import (
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode turns the bytes of a saved file into text. A byte order mark chooses between UTF-8 and
// UTF-16, and what editors and web pages put in the place of newlines, spaces and quotes is put back.
func Decode(name string, data []byte) (string, error) {
	if len(data) > MaxSize {
		return "", &Error{name, 1, 1, fmt.Sprintf("the file is over the limit of %d MiB", MaxSize>>20)}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", &Error{name, 1, 1, err.Error()}
	}
	text := string(data)
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", (&parser{name: name, text: text}).errorAt(i, "a NUL byte: the file is binary, or UTF-16 with no byte order mark; save it as UTF-8")
	}
	return colour.ReplaceAllString(plainText.Replace(text), ""), nil
}

// colour is what a terminal's log has around highlighted text.
var colour = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

var plainText = strings.NewReplacer(
	"\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u2028", "\n", "\x1a", "",
	"\u00a0", " ", "\u2002", " ", "\u2003", " ", "\u2007", " ", "\u2009", " ", "\u202f", " ", "\u3000", " ",
	"\u200b", "", "\u2060", "", "\ufeff", "",
	"\u2018", "'", "\u2019", "'", "\u201c", `"`, "\u201d", `"`, "\u2212", "-", "\n\u2026", "\n...",
)

// Read reads a MIR file as people bring it: in any encoding that Decode knows, indented with tabs
// or not at all, in a Markdown fence or a quoted mail, with prose or a crash log around it, as a
// diff, or with a gutter of line numbers. Lines of the surrounding text that hold an llc command
// become comments of the file. Errors are of type *Error, and count the lines of data.
func Read(name string, data []byte) (*File, error) {
	text, err := Decode(name, data)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(text, "\n...") { // which llc takes for a key unless a newline follows
		text += "\n"
	}
	file, plainErr := Parse(name, text)
	if plainErr == nil && !badlyIndented(text) {
		return file, nil
	}
	p := paste{name: name, lines: strings.Split(text, "\n")}
	if err := p.recover(); err != nil {
		return nil, err
	}
	if !p.found {
		if plainErr == nil {
			return file, nil
		}
		return nil, notMIR(name, text, plainErr)
	}
	if file, err = Parse(name, strings.Join(p.lines, "\n")); err != nil {
		return nil, p.locate(err.(*Error), text)
	}
	// What was cut out has left its lines blank, so that the others kept their numbers.
	file.Head, file.Tail = p.commands+withoutBlankLines(file.Head), withoutBlankLines(file.Tail)
	for _, f := range file.Funcs {
		f.src.lead, f.src.bodyTail = withoutBlankLines(f.src.lead), withoutBlankLines(f.src.bodyTail)
	}
	return file, nil
}

// badlyIndented reports whether llc may refuse the indentation of text, which Parse lets pass:
// it has tabs, or a web page has squeezed it to one space.
func badlyIndented(text string) bool {
	if strings.Contains(text, "\n bb.") {
		return true
	}
	if !strings.Contains(text, "\t") {
		return false
	}
	for line := range strings.Lines(text) {
		if strings.Contains(indentOf(line), "\t") {
			return true
		}
	}
	return false
}

// notMIR explains text in which there is no machine function.
func notMIR(name, text string, err error) error {
	p := &parser{name: name, text: text}
	if i := strings.Index(text, "# Machine code for function"); i >= 0 {
		return p.errorAt(i, "this is a debug dump (-print-after-all, -print-before or a verifier report), which llc cannot read back; "+
			"write MIR with 'llc -stop-before=PASS -o out.mir' or, from clang, '-S -mllvm -stop-before=PASS'")
	}
	if IsIR(text) {
		return p.errorAt(0, "this is LLVM IR, not MIR; write MIR with 'llc -stop-before=PASS -o out.mir'")
	}
	if i := strings.Index(text, "bb.0"); i >= 0 && !strings.Contains(text, "body:") {
		return p.errorAt(i, "these blocks have no function around them; put the lines 'name: f' and 'body: |' before them")
	}
	if !strings.Contains(text, "body:") && !strings.Contains(text, "name:") {
		return p.errorAt(0, "there is no MIR in this text: no function with a 'name:' and a 'body:'")
	}
	return err
}

// IsIR reports whether text is a module of LLVM IR, and not MIR.
func IsIR(text string) bool {
	defines := false
	for line := range strings.Lines(text) {
		line = strings.TrimLeft(line, "+ \t")
		if strings.HasPrefix(line, "body:") || isIRStart(line) || strings.HasPrefix(line, "# Machine code") {
			return false
		}
		defines = defines || strings.HasPrefix(line, "define ")
	}
	return defines && !strings.Contains(text, "body: ")
}

func withoutBlankLines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			b.WriteString(line)
		}
	}
	return b.String()
}
