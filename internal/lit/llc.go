package lit

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/backend"
)

// lit's spellings of the test's own path, and of a path for the test to write.
var (
	selfPath      = regexp.MustCompile(`^%(/?s|\{/?s:real\})$`)
	temporaryPath = regexp.MustCompile(`%([/:]?[tT]|/et|basename_t|\{/?[tT]:)`)
	unknownName   = regexp.MustCompile(`%\{[^}\s]*\}`)
)

// llcRuns returns each llc in a line of shell that reads the file itself. Of a line that is only
// shown, that is each llc whose input is no pipe: the file may have been saved under any name.
func llcRuns(line string, shown bool) (runs []run) {
	if len(line) > maxCommand {
		return []run{{err: errLong}}
	}
	commands, err := splitShell(line, shown)
	if err != nil {
		if shown {
			return nil
		}
		return []run{{err: err}}
	}
	for i, c := range commands {
		at := slices.IndexFunc(c.words, isLLC)
		if at < 0 || c.words[0] == "FileCheck" || c.words[0] == "echo" {
			continue
		}
		piped := i > 0 && commands[i-1].next == "|"
		readsFile := selfPath.MatchString(c.stdin) || slices.ContainsFunc(c.words[at:], selfPath.MatchString)
		if !readsFile && (piped && !printsFile(commands[i-1], shown) || !piped && !shown) {
			continue
		}
		r := run{args: fileOptions(c.words[at+1:], shown && c.stdin == "" && !piped), fails: negated(c.words[:at]) || c.next == "||"}
		for k, arg := range r.args {
			if name := unknownName.FindString(arg); name != "" {
				r.err = fmt.Errorf("no DEFINE line gives %s a value", name)
			}
			r.args[k] = strings.ReplaceAll(arg, percent, "%")
		}
		runs = append(runs, r)
	}
	return runs
}

// printsFile reports whether c is "cat %s".
func printsFile(c simpleCommand, shown bool) bool {
	return len(c.words) == 2 && c.words[0] == "cat" && (shown || selfPath.MatchString(c.words[1]))
}

// negated reports whether the words before a program expect it to fail.
func negated(prefix []string) (fails bool) {
	for _, word := range prefix {
		if word == "not" || word == "!" {
			fails = !fails
		}
	}
	return fails || slices.Contains(prefix, "--crash")
}

var llcName = regexp.MustCompile(`^%?llc([-_.][\w.-]+)?$`)

func isLLC(word string) bool {
	return !strings.HasPrefix(word, "-") && !isInputName(word) && llcName.MatchString(path.Base(strings.ReplaceAll(word, `\`, "/")))
}

// isInputName reports whether word names llc's input, wherever it stands.
func isInputName(word string) bool {
	if word == "-" || word == "<source>" || selfPath.MatchString(word) {
		return true
	}
	ext := strings.ToLower(path.Ext(word))
	return !strings.HasPrefix(word, "-") && !strings.HasPrefix(word, "@") && (ext == ".mir" || ext == ".ll" || ext == ".bc")
}

// options returns the options of an llc command less those that whoever runs llc must choose: the
// input, its language and the output. It reports whether it found the input.
func options(words []string) (c backend.Command, hasInput bool) {
	var args []string
	for i := 0; i < len(words); i++ {
		switch word := words[i]; {
		case word == "-o", word == "--o", word == "-x", word == "--x":
			i++
		case isInputName(word):
			hasInput = true
		case !strings.HasPrefix(word, "-o/") && word != "-o-":
			args = append(args, word)
		}
	}
	return backend.ParseCommand(args).Without("o", "x"), hasInput
}

// sideOutputs are the options that name a file for llc to write beside its output. A test's verdict needs none.
var sideOutputs = []string{"split-dwarf-output", "pass-remarks-output", "info-output-file", "stats-file", "time-trace-file"}

// fileOptions returns the options of a command that a file gives, less those that name a file to
// write. If anyName is set, the input may be among the words under any name.
func fileOptions(words []string, anyName bool) []string {
	c, hasInput := options(words)
	if anyName && !hasInput {
		c = withoutInput(c)
	}
	return slices.DeleteFunc(c.Without(sideOutputs...), func(o backend.Option) bool { return temporaryPath.MatchString(o.String()) }).Args()
}

var fileName = regexp.MustCompile(`/|\.[A-Za-z]\w*$`)

// withoutInput drops the word that follows no option or, failing that, the last that looks like a file's name.
func withoutInput(c backend.Command) backend.Command {
	if i := slices.IndexFunc(c, func(o backend.Option) bool { return o.Name == "" && !strings.HasPrefix(o.Value, "@") }); i >= 0 {
		return slices.Delete(c, i, i+1)
	}
	for i, o := range slices.Backward(c) {
		if apart := len(c[i:i+1].Args()) == 2; apart && !o.ChoosesTarget() && fileName.MatchString(o.Value) {
			c[i] = backend.Option{Name: o.Name}
			break
		}
	}
	return c
}

// userOptions returns the options in the arguments after "--", which may be a whole pasted command.
func userOptions(words []string) backend.Command {
	at := slices.IndexFunc(words, isLLC)
	if at >= 0 && !slices.ContainsFunc(words[:at], func(w string) bool { return strings.HasPrefix(w, "-") && w != "--crash" }) {
		words = words[at+1:]
	}
	c, _ := options(words)
	return c
}
