package backend

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// An Option is one of llc's options, however it is spelled: "-name", "--name=value" or "-name value".
// A word that belongs to no option, such as an input file or "@file", has no Name and is the Value.
type Option struct {
	Name, Value string
	// HasValue tells "-name=" from "-name".
	HasValue bool

	words []string // as written, or nil
}

// NewOption returns the option -name=value.
func NewOption(name, value string) Option { return Option{Name: name, Value: value, HasValue: true} }

// String returns o in one word: "-name" or "-name=value".
func (o Option) String() string {
	switch {
	case o.Name == "":
		return o.Value
	case o.HasValue:
		return "-" + o.Name + "=" + o.Value
	}
	return "-" + o.Name
}

// ChoosesTarget reports whether o is -mtriple, -march, -mcpu or -mattr.
func (o Option) ChoosesTarget() bool { return slices.Contains(targetOptions, o.Name) }

// IsLevel reports whether o sets the level of optimization, as -O2 does.
func (o Option) IsLevel() bool { return strings.HasPrefix(o.Name, "O") && len(o.Name) <= 2 }

// ChoosesPasses reports whether o lists passes, or says where llc's own pipeline starts or stops.
func (o Option) ChoosesPasses() bool { return slices.Contains(passOptions, o.Name) }

// The options that choose the passes, and the target.
var (
	listOptions   = []string{"run-pass", "passes"}
	startOptions  = []string{"start-before", "start-after"}
	stopOptions   = []string{"stop-before", "stop-after"}
	rangeOptions  = slices.Concat(startOptions, stopOptions)
	passOptions   = slices.Concat(listOptions, rangeOptions)
	targetOptions = []string{"mtriple", "march", "mcpu", "mattr"}
)

// printOptions only make llc print more. Some of them exist only in a build with assertions.
var printOptions = append([]string{
	"debug", "debug-only", "stats", "time-passes", "pass-remarks", "pass-remarks-missed", "pass-remarks-analysis",
}, probeArgs...)

// A Command is llc's options in order, without the program, the input and the output.
// No method changes it. To change an option, put a new one in its place.
type Command []Option

// ParseCommand reads the Args of a [mir.Case]. These name no input file, so a word with no dash
// is the value of the option before it.
func ParseCommand(args []string) Command {
	var c Command
	for len(args) > 0 {
		o, n := Option{Value: args[0]}, 1
		if isOption(args[0]) {
			o.Name, o.Value, o.HasValue = strings.Cut(strings.TrimLeft(args[0], "-"), "=")
			if o.Name == "p" {
				o.Name = "passes"
			}
			// A list of features may start with a dash: -mattr -sse2.
			if !o.HasValue && len(args) > 1 && (o.Name == "mattr" || !isOption(args[1]) && !isResponseFile(args[1])) {
				o.Value, o.HasValue, n = args[1], true, 2
			}
		}
		o.words, args = args[:n:n], args[n:]
		c = append(c, o)
	}
	return c
}

func isOption(word string) bool {
	name := strings.TrimLeft(word, "-")
	return name != word && name != "" && name[0] != '='
}

// isResponseFile reports whether llc replaces a word with the contents of a file.
func isResponseFile(word string) bool { return strings.HasPrefix(word, "@") }

// Args returns the words of c. Each option that was parsed keeps its spelling.
func (c Command) Args() []string {
	args := []string{}
	for _, o := range c {
		if o.words == nil {
			args = append(args, o.String())
		}
		args = append(args, o.words...)
	}
	return args
}

// Normalized returns c with each option in one word, and with all lists of -run-pass joined in the first.
func (c Command) Normalized() Command {
	var to Command
	list := -1
	for _, o := range c {
		if o.Name == "run-pass" && list >= 0 {
			to[list].Value += "," + o.Value
			continue
		}
		if o.Name == "run-pass" {
			list = len(to)
		}
		o.words = nil
		to = append(to, o)
	}
	return to
}

// Find returns the last option that has one of these names.
func (c Command) Find(names ...string) (Option, bool) {
	for _, o := range slices.Backward(c) {
		if slices.Contains(names, o.Name) {
			return o, true
		}
	}
	return Option{}, false
}

// Has reports whether an option has one of these names.
func (c Command) Has(names ...string) bool {
	_, ok := c.Find(names...)
	return ok
}

// Value returns the value of the last option with this name, or "".
func (c Command) Value(name string) string {
	o, _ := c.Find(name)
	return o.Value
}

// With returns c and then more options.
func (c Command) With(more ...Option) Command { return slices.Concat(c, more) }

// Without returns c less the options with these names.
func (c Command) Without(names ...string) Command {
	return slices.DeleteFunc(slices.Clone(c), func(o Option) bool { return slices.Contains(names, o.Name) })
}

// TargetOptions returns the options of c that choose the target, the CPU and its features.
func (c Command) TargetOptions() Command {
	return slices.DeleteFunc(slices.Clone(c), func(o Option) bool { return !o.ChoosesTarget() })
}

// Arch returns the value of -march, else the first word of -mtriple, else "".
func (c Command) Arch() string {
	if arch := c.Value("march"); arch != "" {
		return arch
	}
	arch, _, _ := strings.Cut(c.Value("mtriple"), "-")
	return arch
}

// CPU returns the value of -mcpu, or "".
func (c Command) CPU() string { return c.Value("mcpu") }

// NamesTarget reports whether c has -mtriple or -march.
func (c Command) NamesTarget() bool { return c.Has("mtriple", "march") }

// ListsPasses reports whether c has -run-pass or -passes=.
func (c Command) ListsPasses() bool { return c.Has(listOptions...) }

// NamesPasses reports whether c lists passes, or says where llc's own pipeline starts.
func (c Command) NamesPasses() bool { return c.ListsPasses() || c.Has(startOptions...) }

// ChoosesPasses reports whether c runs anything but llc's whole pipeline.
func (c Command) ChoosesPasses() bool { return c.Has(passOptions...) }

// PrintsMIR reports whether llc stops before it emits code.
func (c Command) PrintsMIR() bool { return c.ListsPasses() || c.Has(stopOptions...) }

// ListedPasses returns the passes that -run-pass or -passes= names, as written.
// Adaptors such as "machine-function(...)" are left out.
func (c Command) ListedPasses() []string {
	var passes []string
	for _, o := range c {
		if slices.Contains(listOptions, o.Name) {
			passes = append(passes, splitPipeline(o.Value)...)
		}
	}
	return passes
}

func splitPipeline(text string) []string {
	var passes []string
	start, depth := 0, 0
	for i, r := range text + "," {
		switch {
		case r == '<':
			depth++
		case r == '>':
			depth--
		case depth == 0 && strings.ContainsRune(",()", r):
			if r != '(' && i > start {
				passes = append(passes, text[start:i])
			}
			start = i + 1
		}
	}
	return passes
}

// CommandOf returns the command of a case. If that names no target and the IR section does, it
// starts with that triple, so that it chooses the same target for any file.
func CommandOf(c mir.Case) Command {
	command := ParseCommand(c.Args)
	if c.File == nil || command.NamesTarget() {
		return command
	}
	_, rest, _ := strings.Cut(c.File.IR, `target triple = "`)
	if triple, _, _ := strings.Cut(rest, `"`); triple != "" {
		return Command{NewOption("mtriple", triple)}.With(command...)
	}
	return command
}

// WithPasses returns args that run these passes in place of their own: as -passes= if args use that,
// else as -run-pass. Instance numbers are dropped. With no passes, llc only reads its input and prints it.
func WithPasses(args []string, passes ...string) []string {
	c := ParseCommand(args)
	list := NewOption("run-pass", "none")
	if len(passes) > 0 {
		names := make([]string, len(passes))
		for i, pass := range passes {
			names[i], _ = splitInstance(pass)
		}
		list.Value = strings.Join(names, ",")
		if c.Has("passes") {
			list.Name = "passes"
		}
	}
	return c.Without(passOptions...).With(list).Args()
}

// WithRange returns args that run llc's own pipeline from the pass first through the pass last,
// or to its end if last is "".
func WithRange(args []string, first, last string) []string {
	c := ParseCommand(args).Without(passOptions...).With(NewOption("start-before", first))
	if last != "" {
		c = c.With(NewOption("stop-after", last))
	}
	return c.Args()
}

// WithVerifiers returns args with -verify-machineinstrs, and with -verify-coalescing and
// -verify-regalloc if they may run those passes. An option that args already set stays as it is.
func WithVerifiers(args []string) []string {
	c := ParseCommand(args)
	for _, verifier := range []string{"verify-machineinstrs", "verify-coalescing", "verify-regalloc"} {
		applies := verifier == "verify-machineinstrs" || !c.ListsPasses() ||
			slices.ContainsFunc(c.ListedPasses(), func(pass string) bool { return LookupPass(pass).Verifier == verifier })
		if applies && !c.Has(verifier) {
			c = c.With(Option{Name: verifier})
		}
	}
	return c.Args()
}

// WithoutVerifiers undoes [WithVerifiers]. That changes no code, and makes llc much faster.
func WithoutVerifiers(args []string) []string {
	return ParseCommand(args).Without("verify-machineinstrs", "verify-coalescing", "verify-regalloc").Args()
}

// UntilEmission returns args for a whole pipeline, changed so that llc prints the final MIR in place of assembly.
// It names a stop that llc never reaches, since llc cannot stop after a pass that is not registered.
func UntilEmission(args []string) []string {
	return append(slices.Clone(args), "-stop-after=finalize-isel,9")
}

// Quiet returns args without the options that only make llc print more.
func Quiet(args []string) []string { return ParseCommand(args).Without(printOptions...).Args() }

// Override returns args and then more, whose options replace those of the same name. Features add up.
func Override(args, more []string) []string {
	c := ParseCommand(args)
	for _, o := range ParseCommand(more) {
		if o.Name != "mattr" && o.Name != "" {
			c = c.Without(o.Name)
		}
	}
	return append(c.Args(), more...)
}
