package paste

import (
	"errors"
	"strings"

	"mirfuzz/mir"
)

// Read reads a MIR file in any of the shapes that this package knows. Lines of the surrounding text
// that hold an llc command become comments of the file.
func Read(name string, data []byte) (*mir.File, error) {
	text, err := Decode(name, data)
	if err != nil {
		return nil, err
	}
	if strings.HasSuffix(text, "\n...") { // which llc takes for a key unless a newline follows
		text += "\n"
	}
	file, plainErr := mir.Parse(name, text)
	if plainErr == nil && !badlyIndented(text) {
		return file, nil
	}
	p := recovery{name: name, lines: strings.Split(text, "\n")}
	if err := p.run(); err != nil {
		return nil, err
	}
	if !p.found {
		if plainErr == nil {
			return file, nil
		}
		return nil, notMIR(name, text, plainErr)
	}
	if file, err = mir.Parse(name, strings.Join(p.lines, "\n")); err != nil {
		if located, ok := errors.AsType[*mir.Error](err); ok {
			p.locate(located, text)
		}
		return nil, err
	}
	// What was cut out has left its lines blank, so that the others kept their numbers.
	file.Head, file.Tail = p.commands.String()+withoutBlankLines(file.Head), withoutBlankLines(file.Tail)
	return file, nil
}

// badlyIndented reports whether llc may refuse the indentation of text, which mir.Parse lets pass:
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
	if i := strings.Index(text, "# Machine code for function"); i >= 0 {
		return errorAt(name, text, i, "this is a debug dump (-print-after-all, -print-before or a verifier report), which llc cannot read back; "+
			"write MIR with 'llc -stop-before=PASS -o out.mir' or, from clang, '-S -mllvm -stop-before=PASS'")
	}
	if IsIR(text) {
		return errorAt(name, text, 0, "this is LLVM IR, not MIR; write MIR with 'llc -stop-before=PASS -o out.mir'")
	}
	if i := strings.Index(text, "bb.0"); i >= 0 && !strings.Contains(text, "body:") {
		return errorAt(name, text, i, "these blocks have no function around them; put the lines 'name: f' and 'body: |' before them")
	}
	if !strings.Contains(text, "body:") && !strings.Contains(text, "name:") {
		return errorAt(name, text, 0, "there is no MIR in this text: no function with a 'name:' and a 'body:'")
	}
	return err
}
