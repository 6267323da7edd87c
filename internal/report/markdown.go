package report

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/escape"
	"mirfuzz/verdict"
)

// Markdown returns a bug report on a finding, to paste into an issue tracker.
func (r *Report) Markdown(f Finding) (string, error) {
	test, err := r.campaign.Reproducer(f.ID, corpus.Reduced)
	if err != nil {
		return "", err
	}
	s := f.stored
	var b strings.Builder
	fmt.Fprintf(&b, "## %s\n\n", code(strings.TrimSpace(fmt.Sprintf("%s %s: %s", f.Pass, f.Kind, f.Title))))
	if w := s.BestWitness(); w != nil {
		fmt.Fprintf(&b, "With LLVM %s, llc's own pipeline reaches this from IR. `%s`:\n\n%s", release(s.LLC), corpus.WitnessFile, fence("llvm", w.Text))
		if w.Executed {
			fmt.Fprintf(&b, "When it is compiled and run:\n\n%s", fence("", w.Answers))
		}
	}
	if s.FromIR {
		fmt.Fprintf(&b, "This command:\n\n%s", fence("console", "$ "+command(s)))
	} else {
		fmt.Fprintf(&b, "With LLVM %s, this command on the test below:\n\n%s", release(s.LLC), fence("console", "$ "+command(s)))
	}
	if f.Kind == verdict.Miscompile || f.Kind == verdict.Lint {
		fmt.Fprintf(&b, "gives wrong code:\n\n%s", fence("", s.Reason))
	} else if s.Stderr != "" {
		fmt.Fprintf(&b, "fails with:\n\n%s", fence("", s.Stderr))
	} else {
		fmt.Fprintf(&b, "fails:\n\n%s", fence("", s.Reason))
	}
	if !s.FromIR {
		fmt.Fprintf(&b, "`%s`:\n\n%s", corpus.Reduced, fence("yaml", test))
	}
	if len(s.Output.Lines) > 0 {
		var out strings.Builder
		for i, line := range s.Output.Lines {
			if i+1 == s.Output.Line {
				line += "  ; <-- " + s.Output.Note
			}
			out.WriteString(line + "\n")
		}
		fmt.Fprintf(&b, "The output:\n\n%s", fence("", out.String()))
	}
	if f.Source != "" {
		fmt.Fprintf(&b, "It was reduced from a mutant of %s.\n", code(filepath.Base(f.Source)))
	}
	if f.Stock && !s.FromIR {
		b.WriteString("It was found in SSA form, through the stock pipeline.\n")
	}
	for _, other := range f.Symptoms {
		fmt.Fprintf(&b, "A similar test fails with %s.\n", code(fmt.Sprintf("%s: %s", other.Kind, other.Title)))
	}
	for _, o := range s.Others {
		fmt.Fprintf(&b, "With LLVM %s the verdict is %s.\n", release(o.LLC), code(string(o.Verdict)))
	}
	if fails := f.releasesWith("fails"); fails != "" {
		fmt.Fprintf(&b, "Releases on which the test fails: %s.\n", fails)
	}
	if passes := f.PassesOn(); passes != "" {
		fmt.Fprintf(&b, "Releases on which it passes: %s.\n", passes)
	}
	if f.Catalogue != "" {
		fmt.Fprintf(&b, "It resembles %s in mirfuzz's catalogue.\n", code(f.Catalogue))
	}
	b.WriteString("Found by mirfuzz.\n")
	return b.String(), nil
}

// command is the shell command that shows a finding, from within its folder.
func command(f *corpus.Finding) string {
	test := corpus.Reduced
	if f.FromIR {
		test = corpus.WitnessFile
	}
	return backend.Quote(slices.Concat([]string{"llc"}, f.Args, []string{test, "-o", "-"})...)
}

func release(llc corpus.LLC) string {
	version := llc.Version
	if strings.Trim(version, "0123456789.") != "" {
		version = code(version)
	}
	if llc.Assertions {
		return version + " (with assertions)"
	}
	return version
}

// ticks returns a run of at least n backticks that is longer than any in text.
func ticks(text string, n int) string {
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '`' }) {
		n = max(n, len(run)+1)
	}
	return strings.Repeat("`", n)
}

// code and fence are how a stored text enters the Markdown. Nothing in it can end them.
func code(text string) string {
	t := ticks(text, 1)
	if len(t) > 1 || text == "" {
		text = " " + text + " "
	}
	return t + escape.Line(text) + t
}

func fence(language, text string) string {
	t := ticks(text, 3)
	text = strings.TrimRight(strings.ReplaceAll(text, "\r\n", "\n"), "\n")
	return t + language + "\n" + escape.Text(text) + "\n" + t + "\n\n"
}
