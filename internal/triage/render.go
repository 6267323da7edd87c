package triage

import (
	"fmt"
	"regexp"
	"strings"

	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// Render returns the file of a case, led by a RUN line with llc's whole command in place of the
// file's own leading comments. If r is a failure, a comment says what fails, and the RUN line is one
// that passes under lit for as long as the bug is there. The zero r gives a plain RUN line.
func Render(c mir.Case, r check.Result) []byte {
	prefix, output := "", "-"
	if r.Verdict.Failed() && r.Verdict != verdict.Miscompile && r.Verdict != verdict.Lint {
		output = "/dev/null"
		switch {
		case r.Verdict == verdict.Hang:
		case r.Failure == nil || r.Failure.Signaled:
			prefix = "not --crash "
		default:
			prefix = "not "
		}
	}
	head := fmt.Sprintf("# RUN: %sllc %s -o %s %%s\n", prefix, runLineArgs(c.Args), output)
	switch r.Verdict {
	case verdict.Assertion:
		head += "# REQUIRES: asserts\n"
	case verdict.Hang:
		head += "# UNSUPPORTED: true\n"
	}
	if r.Verdict.Failed() {
		head += comment(describe(r))
	}
	return withHead(withoutDirectives(c.File), head)
}

// withHead returns the text of a test. If lit would find a keyword below the head, the head tells it to stop reading.
func withHead(file *mir.File, head string) []byte {
	body := bodyOf(file)
	if litKeyword.Match(body) {
		head += "# END.\n"
	}
	if isModule(file) {
		head = ";" + strings.ReplaceAll(head[1:], "\n#", "\n;")
	}
	return append([]byte(head), body...)
}

// bodyOf returns a file's text without its leading comments.
func bodyOf(file *mir.File) []byte {
	bare := *file
	bare.Head = ""
	return bare.Bytes()
}

var kindWords = map[verdict.Kind]string{
	verdict.Crash: "Crash", verdict.Assertion: "Assertion failure", verdict.Fatal: "Fatal error", verdict.Verifier: "Bad machine code",
	verdict.Hang: "Hang", verdict.Miscompile: "Wrong code", verdict.Lint: "Malformed code",
}

// describe says in a line what fails.
func describe(r check.Result) string {
	text := kindWords[r.Verdict]
	switch {
	case r.Pass == "":
	case r.Verdict == verdict.Verifier || byOracle(r):
		text += " after " + r.Pass
	default:
		text += " in " + r.Pass
	}
	// An address means nothing to a reader, or in another build.
	reason, _, _ := strings.Cut(r.Reason, " at +0x")
	if r.Failure != nil {
		reason = nodeAddress.ReplaceAllString(reason, "N")
	}
	return text + ": " + reason
}

// nodeAddress matches how a build without assertions names a node of the DAG, which differs from run to run.
var nodeAddress = regexp.MustCompile(`0x[0-9a-f]{9,}`)
