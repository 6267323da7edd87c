package triage

import (
	"fmt"
	"strings"

	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// Pin returns a lit test that passes only while a case fails as in r: its CHECK lines hold llc's
// message, or its wrong output. The comments go below the RUN line.
func Pin(c mir.Case, r check.Result, comments []string) []byte {
	file := c.File.Clone()
	file.DropComments()
	file = withoutDirectives(file)
	prefix, fileCheck := checkPrefix(file)
	run, rest, _ := strings.Cut(string(Render(mir.Case{File: &mir.File{}, Args: c.Args}, r)), "\n")
	checks := ""
	switch {
	case r.Verdict == verdict.Hang:
	case r.Failure == nil:
		run += " | " + fileCheck
		checks = placeChecks(file.Func(r.Name), mirChecks(r.Output, prefix, true))
	default:
		run += " 2>&1 | " + fileCheck
		checks = fmt.Sprintf("# %s: %s\n", prefix, nodeAddress.ReplaceAllString(asPattern(distinctiveText(r)), "{{.+}}"))
	}
	head := run + "\n" + rest
	for _, text := range comments {
		head += comment(text)
	}
	return withHead(file, head+checks)
}

// distinctiveText returns the part of llc's log that tells its failure from others, and is the same in every run.
func distinctiveText(r check.Result) string {
	if r.Verdict != verdict.Crash && r.Verdict != verdict.Assertion {
		return r.Title
	}
	text := ""
	for line := range strings.Lines(r.Failure.Stderr) {
		if _, assertion, ok := strings.Cut(line, ": Assertion "); ok {
			return strings.TrimSpace("Assertion " + assertion)
		}
		if _, pass, ok := strings.Cut(line, "Running pass "); ok {
			text = strings.TrimSpace("Running pass " + pass)
		}
	}
	return text
}
