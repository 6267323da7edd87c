package lit

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Limits on the expansion of RUN lines. Thirty DEFINEs that each double the last would fill a gigabyte.
const (
	maxCommand   = 64 << 10 // bytes of one command
	maxDefines   = 1000
	maxNesting   = 100      // of %if
	maxExpansion = 16 << 20 // bytes scanned for substitutions in one file
)

var (
	errLong      = fmt.Errorf("the command is over the limit of %d KiB", maxCommand>>10)
	errExpansion = fmt.Errorf("the file's substitutions are over the limit of %d MiB", maxExpansion>>20)
)

// percent stands for the "%%" of a RUN line until the line is split into words. No decoded text holds it.
const percent = "\x00"

// An expander makes lit's substitutions, less those of paths.
type expander struct {
	assertions bool
	defines    []define // oldest first
	scanned    int
}

type define struct{ name, value string }

var defineName = regexp.MustCompile(`^%\{[_a-zA-Z][-_:0-9a-zA-Z]*\}$`)

// define takes what follows "DEFINE:" or "REDEFINE:". A name that is defined again keeps its place
// in the order of substitution. Text that is no definition is passed over, since a string of IR may
// hold the keyword; a command that needs it is refused for its unknown substitution.
func (e *expander) define(text string) error {
	name, value, ok := strings.Cut(text, "=")
	if name = strings.TrimSpace(name); !ok || !defineName.MatchString(name) {
		return nil
	}
	value = strings.ReplaceAll(strings.TrimSpace(value), "%%", percent)
	if i := slices.IndexFunc(e.defines, func(d define) bool { return d.name == name }); i >= 0 {
		e.defines[i].value = value
		return nil
	}
	if len(e.defines) == maxDefines {
		return fmt.Errorf("the file is over the limit of %d DEFINEs", maxDefines)
	}
	e.defines = append(e.defines, define{name, value})
	return nil
}

// expand resolves the %if of a command, and then substitutes each definition once, newest first.
func (e *expander) expand(line string) (string, error) {
	if len(line) > maxCommand {
		return "", errLong
	}
	line, _, err := e.branch(strings.ReplaceAll(line, "%%", percent), 0)
	if err != nil {
		return "", err
	}
	for _, d := range slices.Backward(e.defines) {
		if !strings.Contains(line, "%{") {
			break
		}
		if len(line)+strings.Count(line, d.name)*(len(d.value)-len(d.name)) > maxCommand {
			return "", errLong
		}
		line = strings.ReplaceAll(line, d.name, d.value)
		if e.scanned += len(line); e.scanned > maxExpansion {
			return "", errExpansion
		}
	}
	return line, nil
}

// branch resolves each "%if CONDITION %{ ... %} %else %{ ... %}" up to the end of text or, within a
// branch, up to its "%}". It returns the text after that.
func (e *expander) branch(text string, depth int) (resolved, rest string, err error) {
	if depth > maxNesting {
		return "", "", fmt.Errorf("%%if is nested over the limit of %d", maxNesting)
	}
	var out strings.Builder
	for {
		i := strings.IndexByte(text, '%')
		if i < 0 && depth > 0 {
			return "", "", errors.New("%if has no closing '%}'")
		} else if i < 0 {
			return out.String() + text, "", nil
		}
		out.WriteString(text[:i])
		switch text = text[i:]; {
		case depth > 0 && strings.HasPrefix(text, "%}"):
			return out.String(), text[len("%}"):], nil
		case strings.HasPrefix(text, "%if "):
			var chosen string
			if chosen, text, err = e.choose(text[len("%if "):], depth+1); err != nil {
				return "", "", err
			}
			out.WriteString(chosen)
		default:
			out.WriteByte('%')
			text = text[1:]
		}
	}
}

// choose reads what follows a "%if", and returns the branch that applies and the text after both.
func (e *expander) choose(text string, depth int) (chosen, rest string, err error) {
	condition, text, ok := strings.Cut(text, "%{")
	if !ok {
		return "", "", errors.New("%if has no '%{'")
	}
	var then, otherwise string
	if then, text, err = e.branch(text, depth); err != nil {
		return "", "", err
	}
	if after, ok := strings.CutPrefix(strings.TrimSpace(text), "%else"); ok {
		if after, ok = strings.CutPrefix(strings.TrimSpace(after), "%{"); !ok {
			return "", "", errors.New("%else has no '%{'")
		}
		if otherwise, text, err = e.branch(after, depth); err != nil {
			return "", "", err
		}
	}
	switch (features{assertions: e.assertions, guess: true}).evaluate(condition) {
	case yes:
		return then, text, nil
	case no:
		return otherwise, text, nil
	}
	return "", "", fmt.Errorf("the condition of %%if is malformed: %q", strings.TrimSpace(condition))
}
