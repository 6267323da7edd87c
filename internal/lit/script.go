package lit

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"mirfuzz/internal/paste"
)

// A script is what a file says about how to run it.
type script struct {
	runs   []run // no two alike
	isTest bool  // it has a RUN line, for llc or not
	// The conditions of the lines with these keywords.
	xfail, requires, unsupported []string
}

// A run is one llc command of a script.
type run struct {
	args  []string
	line  int
	fails bool  // lit does not expect llc to succeed
	err   error // why the command cannot be read
}

// maxRuns is the most commands that a file may have.
const maxRuns = 1000

// readScript reads the llc commands of a file's RUN lines or, if none of those names llc, the
// commands that its text shows. Assertions is the value of lit's feature "asserts".
func readScript(text string, assertions bool) script {
	var s script
	seen := map[string]bool{}
	add := func(line int, runs ...run) (more bool) {
		for _, r := range runs {
			if key := fmt.Sprintf("%q %t %v", r.args, r.fails, r.err); !seen[key] {
				seen[key], r.line = true, line
				s.runs = append(s.runs, r)
			}
		}
		if len(s.runs) > maxRuns {
			s.runs = []run{{line: line, err: fmt.Errorf("the file is over the limit of %d llc commands", maxRuns)}}
			return false
		}
		return true
	}
	e, namesLLC := expander{assertions: assertions}, false
	for _, d := range directives(text) {
		switch d.keyword {
		case "XFAIL:":
			s.xfail = append(s.xfail, strings.Split(string(d.text), ",")...)
		case "REQUIRES:":
			s.requires = append(s.requires, strings.Split(string(d.text), ",")...)
		case "UNSUPPORTED:":
			s.unsupported = append(s.unsupported, strings.Split(string(d.text), ",")...)
		case "DEFINE:", "REDEFINE:":
			if err := e.define(string(d.text)); err != nil {
				return script{runs: []run{{line: d.line, err: err}}}
			}
		case "RUN:":
			s.isTest = true
			runs, mentioned := d.runs(&e)
			if namesLLC = namesLLC || mentioned; !add(d.line, runs...) || e.scanned > maxExpansion {
				return s
			}
		}
	}
	if namesLLC {
		return s
	}
	for _, c := range paste.Commands(text) {
		if !add(c.Line, llcRuns(c.Text, true)...) {
			break
		}
	}
	return s
}

// runs returns the llc commands of a RUN line that read the file, and whether it names llc at all.
func (d directive) runs(e *expander) (runs []run, namesLLC bool) {
	text := string(d.text)
	if !strings.Contains(text, "llc") && !strings.Contains(text, "%{") {
		return nil, false
	}
	if d.continues() {
		return []run{{err: errors.New(`the RUN line ends with '\', and no RUN line continues it`)}}, true
	}
	text, err := e.expand(text)
	if err != nil {
		return []run{{err: err}}, true
	}
	if !strings.Contains(text, "llc") {
		return nil, false
	}
	return llcRuns(text, false), true
}

// leftOut returns why lit would not run the test or expects it to fail, or "".
func (s script) leftOut(assertions bool) string {
	f := features{assertions: assertions}
	find := func(conditions []string, value truth) string {
		for _, c := range conditions {
			if c = strings.TrimSpace(c); c == "*" && value == yes || f.evaluate(c) == value {
				return c
			}
		}
		return ""
	}
	switch missing := find(s.requires, no); {
	case find(s.unsupported, yes) != "":
		return "marked UNSUPPORTED"
	case find(s.xfail, yes) != "":
		return expectedToFail
	case missing == "asserts":
		return "requires an llc with assertions"
	case missing != "":
		return "requires " + missing
	}
	return ""
}

const expectedToFail = "llc is expected to fail"

// A directive is one of lit's keywords and the text after it, with its continuations.
type directive struct {
	keyword string
	text    []byte
	line    int
}

func (d directive) continues() bool { return len(d.text) > 0 && d.text[len(d.text)-1] == '\\' }

var keywords = []string{"RUN:", "DEFINE:", "REDEFINE:", "XFAIL:", "REQUIRES:", "UNSUPPORTED:", "END."}

// directives returns those of a file, up to "END.". As in lit, a keyword counts anywhere in its line, and
// a final backslash joins a line to the next that has the same keyword, whatever other text is between.
func directives(text string) (all []directive) {
	last := map[string]int{} // where each keyword's latest directive is in all, plus 1
	n := 0
	for line := range strings.Lines(text) {
		n++
		keyword, rest := cutKeyword(line)
		rest = withLineNumbers(strings.TrimRight(rest, " \t\r\n"), n)
		switch i := last[keyword] - 1; {
		case keyword == "END." && rest == "":
			return all
		case keyword == "", keyword == "END.":
		case i < 0 || !all[i].continues():
			all = append(all, directive{keyword, []byte(rest), n})
			last[keyword] = len(all)
		case keyword == "RUN:":
			all[i].text = append(all[i].text[:len(all[i].text)-1], rest...)
		default:
			all[i].text = append(append(all[i].text[:len(all[i].text)-1], ' '), rest...)
		}
	}
	return all
}

// cutKeyword returns the first keyword in line, or "", and what follows it.
func cutKeyword(line string) (keyword, rest string) {
	first := len(line)
	for _, k := range keywords {
		if i := strings.Index(line, k); i >= 0 && i < first {
			first, keyword, rest = i, k, line[i+len(k):]
		}
	}
	return keyword, rest
}

var lineNumber = regexp.MustCompile(`%\(line *(?:([-+]) *(\d{1,9}))?\)`)

// withLineNumbers replaces "%(line)" and "%(line+N)" in the text of line n.
func withLineNumbers(text string, n int) string {
	if !strings.Contains(text, "%(line") {
		return text
	}
	return lineNumber.ReplaceAllStringFunc(text, func(ref string) string {
		m := lineNumber.FindStringSubmatch(ref)
		offset, _ := strconv.Atoi(m[1] + m[2]) // 0 if there is none
		return strconv.Itoa(n + offset)
	})
}
