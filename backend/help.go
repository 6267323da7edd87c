package backend

import (
	"context"
	"fmt"
	"regexp"
	"strings"
)

// An optionKind says what an option takes, as llc's --help-hidden shows it.
type optionKind int

const (
	unlisted    optionKind = iota
	takesNone              // a flag
	takesListed            // one of the values that the help lists
	takesNumber
	takesText
	acts   // its description says that it writes a file or opens a viewer
	absent // llc has no such option
)

var (
	// helpEntry matches "  --name=<uint>   - Description", where the value may also be " <string>" or "[=<string>]".
	helpEntry   = regexp.MustCompile(`^ +--?([^ =\[<]+)(?:(?:\[?=| )<(.*?)>\]?)? +-(?: (.*))?$`)
	numberNames = wordSet(`int uint long ulong number N x seed 0|1|2`)
	// actingDescription finds the options of later releases and of plugins that actingWords misses.
	actingDescription = regexp.MustCompile(`(?i)pop up|graphviz|\bviewer\b|\bdot (file|graph)|\b(to|into) (a |the )?(\w+ )?files?\b`)
	outputFile        = regexp.MustCompile(`(?i)(assembly|object|output) files?`)
)

// parseHelp returns the kind of each option that --help-hidden lists.
func parseHelp(text string) map[string]optionKind {
	kinds := map[string]optionKind{}
	last := ""
	for line := range strings.SplitSeq(text, "\n") {
		if strings.HasPrefix(line, "    =") && last != "" && kinds[last] != acts {
			kinds[last] = takesListed
		}
		m := helpEntry.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		kind := takesText
		switch value, description := m[2], m[3]; {
		case actingDescription.MatchString(outputFile.ReplaceAllString(description, "")):
			kind = acts
		case value == "":
			kind = takesNone
		case numberNames[value]:
			kind = takesNumber
		}
		last, kinds[m[1]] = m[1], kind
	}
	return kinds
}

// plugins returns the user's options that may give llc more options and passes.
func plugins(ctx context.Context) []string {
	var c Command
	for _, o := range trusted(ctx) {
		if o.loadsMore() {
			c = append(c, o)
		}
	}
	return c.Args()
}

// loadsMore reports whether o makes llc load a plugin or read more options. What llc then does
// depends on those files, so it is never cached on disk.
func (o Option) loadsMore() bool {
	return o.Name == "load" || o.Name == "load-pass-plugin" || o.Name == "" && isResponseFile(o.Value)
}

// inquire runs llc on a command of our own making, with the user's plugins, and caches what read makes of it.
// read also says whether llc's answer was clear enough to keep for later runs.
func inquire[T any](ctx context.Context, b *build, j job, read func(*exit) (answer T, clear bool)) (T, error) {
	more := plugins(ctx)
	j.args, j.inUserFolder = append(more, j.args...), len(more) > 0
	return ask(b.cache, fmt.Sprintf("inquire %q", j.args), func() (answer T, lasts bool, err error) {
		e, err := b.llc.runUnchecked(ctx, j)
		if err != nil {
			return answer, false, err
		}
		answer, lasts = read(e)
		return answer, lasts && len(more) == 0, nil
	})
}

// optionKinds returns the kind of each option that this llc lists.
func (b *build) optionKinds(ctx context.Context) (map[string]optionKind, error) {
	return inquire(ctx, b, job{args: []string{"--help-hidden"}, bare: true}, func(e *exit) (map[string]optionKind, bool) {
		kinds := parseHelp(e.stdout)
		return kinds, e.ok() && len(kinds) > 0
	})
}

// noSuchOption makes every llc stop after it has read its command line, and print its own name.
const noSuchOption = "-mirfuzz-no-such-option"

// hiddenKind returns the kind of an option that the help does not list, by what llc says of a value
// that is neither a number nor true or false. The name may be that of a ReallyHidden option, a group
// of one-letter options, or an option with its value attached. Those that take the value stay unlisted.
func (b *build) hiddenKind(ctx context.Context, name string) (optionKind, error) {
	word := "-" + name + "=mirfuzz"
	return inquire(ctx, b, job{args: []string{word, noSuchOption}, bare: true}, func(e *exit) (optionKind, bool) {
		complaint, _ := lineWith(strings.ReplaceAll(e.stderr, " --", " -"), "for the -"+name+" option: ")
		switch {
		case strings.Contains(e.stderr, "Unknown command line argument '"+word+"'"):
			return absent, true
		case strings.Contains(complaint, "invalid value for boolean argument"):
			return takesNone, true
		case strings.Contains(complaint, "value invalid for"):
			return takesNumber, true
		case strings.Contains(complaint, "Cannot find option named"):
			return takesListed, true
		}
		return unlisted, strings.Contains(e.stderr, noSuchOption)
	})
}

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

// Takes reports whether l has an option, and accepts its value if that is one of a list.
func (l *LLC) Takes(ctx context.Context, arg string) (bool, error) {
	b, err := l.current(ctx)
	if err != nil {
		return false, err
	}
	kinds, err := b.optionKinds(ctx)
	if kind := kinds[ParseCommand([]string{arg})[0].Name]; err != nil || kind != takesListed {
		return kind != unlisted, err
	}
	return inquire(ctx, b, job{args: []string{arg, noSuchOption}, bare: true}, func(e *exit) (bool, bool) {
		return !strings.Contains(e.stderr, "Cannot find option named"), strings.Contains(e.stderr, noSuchOption)
	})
}
