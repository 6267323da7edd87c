package mir

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

const programArguments = "Program arguments:"

// Commands returns the arguments of each llc command that the text of a MIR or IR file gives for
// itself, less the input and the files to write. They come from lit's RUN lines or, where there are
// none, from a crash log's "Program arguments:" or a comment that shows a command. A command that
// reads something other than the file, such as another program's output, is left out.
// No shell is involved.
func Commands(text string) [][]string {
	var commands [][]string
	for _, r := range Runs(text) {
		commands = append(commands, r.Args)
	}
	return commands
}

// A Run is one of a file's [Commands], and what lit expects of it.
type Run struct {
	Args []string
	// Fails says that llc is expected to fail: it runs under "not", or the test has "XFAIL: *".
	Fails bool
	// Disabled says that the test has "UNSUPPORTED: true", so that lit never runs it.
	Disabled bool
	// NeedsAssertions says that the test has "REQUIRES: asserts".
	NeedsAssertions bool
}

// Runs is [Commands] with lit's expectations.
func Runs(text string) []Run {
	var run, other []Run
	var defined []string // lit's DEFINE substitutions, newest first: name, value, name, ...
	add := func(list *[]Run, line string, isRun bool) {
		for _, r := range llcCommands(line, isRun) {
			if !slices.ContainsFunc(*list, func(old Run) bool { return slices.Equal(old.Args, r.Args) }) {
				*list = append(*list, r)
			}
		}
	}
	var pending strings.Builder
	for line := range strings.Lines(text) {
		if pending.Len() == 0 && !strings.Contains(line, "llc") && !strings.Contains(line, "RUN:") && !strings.Contains(line, "DEFINE:") {
			continue
		}
		keyword, rest := directive(line)
		if keyword == "" && pending.Len() == 0 && !holdsCommand(line) {
			continue
		}
		if rest, continued := strings.CutSuffix(rest, `\`); continued {
			pending.WriteString(rest + " ")
			continue
		}
		rest = pending.String() + rest
		pending.Reset()
		switch keyword {
		case "DEFINE:":
			name, value, _ := strings.Cut(rest, "=")
			if name = strings.TrimSpace(name); strings.HasPrefix(name, "%{") && len(defined) < 2*maxDefines {
				defined = append([]string{name, value}, defined...)
			}
		case "RUN:":
			for i := 0; i < len(defined) && len(rest) < maxCommand; i += 2 {
				rest = strings.Replace(rest, defined[i], defined[i+1], 8)
			}
			add(&run, rest, true)
		default:
			add(&other, strings.TrimPrefix(strings.Trim(rest, "`"), "$ "), false)
		}
		if len(run)+len(other) >= maxCommands {
			break
		}
	}
	if len(run) == 0 {
		return other
	}
	fails, disabled := lists(text, "XFAIL:", "*", "true"), lists(text, "UNSUPPORTED:", "*", "true")
	asserts := lists(text, "REQUIRES:", "asserts")
	for i := range run {
		run[i].Fails, run[i].Disabled, run[i].NeedsAssertions = run[i].Fails || fails, disabled, asserts
	}
	return run
}

// lists reports whether text has a keyword of lit's with one of these conditions.
func lists(text, keyword string, conditions ...string) bool {
	for {
		var found bool
		if _, text, found = strings.Cut(text, keyword); !found {
			return false
		}
		line, _, _ := strings.Cut(text, "\n")
		for condition := range strings.SplitSeq(line, ",") {
			if slices.Contains(conditions, strings.TrimSpace(condition)) {
				return true
			}
		}
		text = text[len(line):]
	}
}

// Limits on what Commands expands and returns.
const maxDefines, maxCommand, maxCommands = 100, 1 << 16, 1000

// directive splits a line at lit's keyword, if it has one, and drops what leads up to a command.
func directive(line string) (keyword, rest string) {
	for _, keyword := range []string{"RUN:", "DEFINE:"} {
		if _, rest, ok := strings.Cut(line, keyword); ok {
			return keyword, strings.TrimSpace(rest)
		}
	}
	if _, rest, ok := strings.Cut(line, programArguments); ok {
		return "", strings.TrimSpace(rest)
	}
	return "", strings.TrimSpace(strings.TrimLeft(line, "#; \t"))
}

var shownCommand = regexp.MustCompile("^[#;\\s]*`?(\\$ )?(\\S*[/\\\\])?llc(-\\d+|\\.exe)? (\\S+\\.(mir|ll) )?-")

func holdsCommand(line string) bool {
	return strings.Contains(line, "RUN:") || strings.Contains(line, programArguments) ||
		strings.Contains(line, "llc") && shownCommand.MatchString(line)
}

// llcCommands returns each llc in a line of shell that reads the test itself.
func llcCommands(line string, isRun bool) (commands []Run) {
	var words []string
	piped := false // the file is on standard input
	for _, t := range append(shellWords(line), shellWord{";", true}) {
		if !t.operator || strings.ContainsAny(t.text, "<>") {
			words = append(words, t.text)
			continue
		}
		at := slices.IndexFunc(words, isLLC)
		if at >= 0 && words[0] != "FileCheck" && (!isRun || piped || slices.Contains(words, "%s")) {
			commands = append(commands, Run{Args: Args(words[at:]), Fails: slices.Contains(words[:at], "not")})
		}
		piped, words = t.text == "|" && slices.Equal(words, []string{"cat", "%s"}), nil
	}
	return commands
}

var llcName = regexp.MustCompile(`^%?llc([-_.][\w.-]+)?$`)

func isLLC(word string) bool {
	return !strings.HasPrefix(word, "-") && !isInputName(word) && llcName.MatchString(path.Base(strings.ReplaceAll(word, `\`, "/")))
}

func isInputName(word string) bool {
	ext := path.Ext(word)
	return word == "%s" || word == "-" || word != "" && word[0] != '-' && (ext == ".mir" || ext == ".ll" || ext == ".bc" || word == "<source>")
}

// ownOptions are the options that whoever runs llc must choose: the input's language, and the files to write.
var ownOptions = setOf(`o x split-dwarf-output pass-remarks-output info-output-file stats-file time-trace-file`)

// Args returns what a Case holds of an llc command: its words less the program, the input, the
// redirections and the options that name a file to write.
func Args(words []string) []string {
	if at := slices.IndexFunc(words, isLLC); at >= 0 && !slices.ContainsFunc(words[:at], func(w string) bool { return strings.HasPrefix(w, "-") && w != "--crash" }) {
		words = words[at+1:]
	}
	args := []string{}
	for i := 0; i < len(words); i++ {
		word := words[i]
		name, _, joined := strings.Cut(strings.TrimLeft(word, "-"), "=")
		switch {
		case isInputName(word), strings.HasPrefix(word, "-o/"), word == "-o-":
		case redirection.FindString(word) == word && word != "":
			if !strings.Contains(word, ">&") {
				i++
			}
		case strings.HasPrefix(word, "-") && ownOptions[name]:
			if !joined {
				i++
			}
		case strings.Contains(strings.ReplaceAll(word, "%%", ""), "%t"):
			if word[0] != '-' && len(args) > 0 && !strings.Contains(args[len(args)-1], "=") {
				args = args[:len(args)-1]
			}
		default:
			args = append(args, strings.ReplaceAll(word, "%%", "%"))
		}
	}
	return args
}

type shellWord struct {
	text     string
	operator bool
}

var (
	redirection = regexp.MustCompile(`^(\d?>&\d|&>|\d?>>?|<)`)
	separator   = regexp.MustCompile(`^(\|\||&&|[|;&]|%\{\s|%\})`)
)

// shellWords splits a line as lit's shell does, and expands nothing.
func shellWords(line string) (words []shellWord) {
	for line = strings.TrimSpace(line); line != ""; line = strings.TrimSpace(line) {
		op := redirection.FindString(line)
		if op == "" {
			op = separator.FindString(line)
		}
		if op != "" && !strings.HasPrefix(line, "<source>") {
			words, line = append(words, shellWord{op, true}), line[len(op):]
			continue
		}
		var word []byte
		i, quote := 0, byte(0)
		for ; i < len(line) && (quote != 0 || i == 0 || !strings.ContainsRune(" \t|;&", rune(line[i]))); i++ {
			switch c := line[i]; {
			case c == quote:
				quote = 0
			case quote == 0 && (c == '\'' || c == '"'):
				quote = c
			case c == '\\' && quote != '\'' && i+1 < len(line) && strings.ContainsRune("\"'\\ |;&<>", rune(line[i+1])):
				i++
				word = append(word, line[i])
			default:
				word = append(word, c)
			}
			if quote == 0 && string(word) == "%s" && strings.HasPrefix(line[i+1:], ">") {
				i++
				break
			}
		}
		words, line = append(words, shellWord{text: string(word)}), line[i:]
	}
	return words
}

// QuoteArgs joins arguments for a RUN line, so that lit and Commands read the same ones back.
func QuoteArgs(args []string) string {
	return strings.NewReplacer("%", "%%", "\n", " ").Replace(QuoteShell(args))
}

// QuoteShell joins words for a shell, which unlike lit takes a percent sign as it is.
func QuoteShell(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		if arg == "" || strings.ContainsAny(arg, " \t\n'\"\\|;&<>()$`*?[]{}#~!") {
			arg = "'" + strings.ReplaceAll(arg, "'", `'"'"'`) + "'"
		}
		words[i] = arg
	}
	return strings.Join(words, " ")
}

// CutOption reads the option that a Case's arguments start with, however it is spelled: "-name",
// "--name=value" or "-name value". It returns the arguments after it. There must be at least one.
func CutOption(args []string) (name, value string, valued bool, rest []string) {
	name, value, valued = strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	// A case has no input file, so a word with no dash is a value.
	if !valued && len(args) > 1 && (name == "mattr" || !strings.HasPrefix(args[1], "-")) {
		return name, args[1], true, args[2:]
	}
	return name, value, valued, args[1:]
}
