package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mirfuzz/internal/cause"
	"mirfuzz/internal/lit"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A shelf is a folder of the tests that one llc fails on.
type shelf struct{ dir, title string }

// newest is the release of the first shelf.
const newest = 22

var (
	live       = shelf{"llc-22", "Only from MIR, on llc 22"}
	assertions = shelf{"llc-19-assertions", "Only with assertions, on llc 19"}
	shelves    = []shelf{live, assertions}
)

// An entry is one test, and what its comments say of it.
type entry struct {
	// name is the file's, less its extension. A witness has the name of its MIR test, if there is one.
	name, extension                                 string
	shelf                                           shelf
	kind                                            verdict.Kind
	pass, target, fails, passes, sentence, upstream string
	// sameAs names the entry that stands for its cause, and executed shows the wrong answer of a witness that was run.
	sameAs, executed string
}

const mirTest, witness = ".mir", ".ll"

func (e *entry) path() string { return e.shelf.dir + "/" + e.name + e.extension }

// A field is a comment of the form "# Label: value", which in IR starts with ";".
type field struct {
	label    string
	value    *string
	optional bool
}

func (e *entry) fields() []field {
	return []field{
		{"Model-labelled", &e.sentence, e.extension == witness}, {"Same cause as", &e.sameAs, true},
		{"Pass", &e.pass, false}, {"Kind", (*string)(&e.kind), false}, {"Target", &e.target, false},
		{"Fails on", &e.fails, false}, {"Passes on", &e.passes, true}, {"Upstream", &e.upstream, true}, {"Executed", &e.executed, true},
	}
}

func (e *entry) comments() (lines []string) {
	for _, f := range e.fields() {
		if *f.value != "" {
			lines = append(lines, f.label+": "+*f.value)
		}
	}
	return lines
}

// readEntries reads the comments of every test.
func readEntries(root string) ([]entry, error) {
	var entries []entry
	for _, s := range shelves {
		paths, err := filepath.Glob(filepath.Join(root, s.dir, "*.*"))
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				return nil, err
			}
			e := entry{extension: filepath.Ext(path), shelf: s}
			e.name = strings.TrimSuffix(filepath.Base(path), e.extension)
			comment, ok := map[string]string{mirTest: "#", witness: ";"}[e.extension]
			if !ok {
				continue
			}
			for _, f := range e.fields() {
				_, rest, _ := strings.Cut(string(text), "\n"+comment+" "+f.label+": ")
				if *f.value, _, _ = strings.Cut(rest, "\n"); *f.value == "" && !f.optional {
					return nil, fmt.Errorf("%s has no comment %q", path, f.label+":")
				}
			}
			entries = append(entries, e)
		}
	}
	return entries, nil
}

var commentLine = regexp.MustCompile(`(?m)^;.*\n`)

// readCase reads a test and its RUN line.
func readCase(path string) (mir.Case, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return mir.Case{}, err
	}
	return parseCase(path, text)
}

func parseCase(path string, text []byte) (mir.Case, error) {
	commands := lit.Commands(string(text))
	if len(commands) != 1 {
		return mir.Case{}, fmt.Errorf("%s: a test needs one RUN line", path)
	}
	if filepath.Ext(path) == witness {
		return mir.Case{File: &mir.File{IR: commentLine.ReplaceAllString(string(text), "")}, Args: commands[0]}, nil
	}
	c, err := cause.ReadTest(path, string(text))
	if err == nil && len(c.File.Funcs) > 1 {
		err = fmt.Errorf("%s: a test needs one function", path)
	}
	return c, err
}
