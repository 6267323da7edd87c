package backend

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// An option is one of llc's options, however it is spelled: "-name", "--name=value" or "-name value".
type option struct {
	name, value string
	words       []string
}

func newOption(name, value string) option {
	return option{name, value, []string{"-" + name + "=" + value}}
}

// The options that choose the passes, and the target.
var (
	listOptions   = []string{"run-pass", "passes"}
	startOptions  = []string{"start-before", "start-after"}
	stopOptions   = []string{"stop-before", "stop-after"}
	rangeOptions  = slices.Concat(startOptions, stopOptions)
	passOptions   = slices.Concat(listOptions, rangeOptions)
	targetOptions = []string{"mtriple", "march", "mcpu", "mattr"}
)

func parseOptions(args []string) []option {
	var options []option
	for len(args) > 0 {
		name, value, _, rest := mir.CutOption(args)
		options, args = append(options, option{name, value, args[:len(args)-len(rest)]}), rest
	}
	return options
}

func joinOptions(options []option) []string {
	args := []string{}
	for _, o := range options {
		args = append(args, o.words...)
	}
	return args
}

// findOption returns the last option that has one of these names.
func findOption(args []string, names ...string) (option, bool) {
	for _, o := range slices.Backward(parseOptions(args)) {
		if slices.Contains(names, o.name) {
			return o, true
		}
	}
	return option{}, false
}

func hasOption(args []string, names ...string) bool {
	_, ok := findOption(args, names...)
	return ok
}

func without(args []string, names ...string) []string {
	return joinOptions(slices.DeleteFunc(parseOptions(args), func(o option) bool { return slices.Contains(names, o.name) }))
}

// targetArgs returns the options that choose c's target, with the triple of its IR if they name none.
func targetArgs(c mir.Case) []string {
	options := parseOptions(withTriple(c))
	return joinOptions(slices.DeleteFunc(options, func(o option) bool { return !slices.Contains(targetOptions, o.name) }))
}

// withTriple returns args that choose c's target even for another file.
func withTriple(c mir.Case) []string {
	if c.File == nil || c.File.IR == "" || hasOption(c.Args, "mtriple", "march") {
		return c.Args
	}
	_, rest, _ := strings.Cut(c.File.IR, `target triple = "`)
	if triple, _, _ := strings.Cut(rest, `"`); triple != "" {
		return append([]string{"-mtriple=" + triple}, c.Args...)
	}
	return c.Args
}

// listedPasses returns the passes that -run-pass or -passes= names, as written, and that option's name.
// Adaptors such as "machine-function(...)" are left out.
func listedPasses(args []string) (passes []string, by string) {
	for _, o := range parseOptions(args) {
		if slices.Contains(listOptions, o.name) {
			passes, by = append(passes, splitPipeline(o.value)...), o.name
		}
	}
	return passes, by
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

// WithPasses returns args that run these passes in place of their own: as -passes= if args use that,
// else as -run-pass. Instance numbers are dropped. With no passes, llc only reads its input and prints it.
func WithPasses(args []string, passes ...string) []string {
	if len(passes) == 0 {
		return append(without(args, passOptions...), "-run-pass=none")
	}
	by := "-run-pass="
	if hasOption(args, "passes") {
		by = "-passes="
	}
	var names []string
	for _, pass := range passes {
		name, _, _ := strings.Cut(pass, ",")
		names = append(names, name)
	}
	return append(without(args, passOptions...), by+strings.Join(names, ","))
}

// verifiers are llc's checks of its own work, and the passes for which each matters: nil for all.
var verifiers = []struct {
	option string
	passes []string
}{
	{"verify-machineinstrs", nil},
	{"verify-coalescing", []string{"register-coalescer"}},
	{"verify-regalloc", []string{"greedy", "regallocbasic"}},
}

// WithVerifiers returns args with -verify-machineinstrs, and with -verify-coalescing and
// -verify-regalloc if they may run those passes. An option that args already set stays as it is.
func WithVerifiers(args []string) []string {
	passes, by := listedPasses(args)
	args = slices.Clone(args)
	for _, v := range verifiers {
		matters := v.passes == nil || by == "" ||
			slices.ContainsFunc(passes, func(pass string) bool { return slices.Contains(v.passes, CommonName(pass)) })
		if matters && !hasOption(args, v.option) {
			args = append(args, "-"+v.option)
		}
	}
	return args
}

// passSpellings are the names that one pass has had, in any release or pass manager. The first is
// the one that LLVM 19's -run-pass takes.
var passSpellings = [][]string{
	{"register-coalescer", "simple-register-coalescing"},
	{"finalize-isel", "expand-isel-pseudos"},
	{"twoaddressinstruction", "two-address-instruction"},
	{"virtregrewriter", "virt-reg-rewriter"},
	{"livevars", "live-vars"},
	{"liveintervals", "live-intervals"},
	{"livestacks", "live-stacks"},
	{"slotindexes", "slot-indexes"},
	{"livedebugvalues", "live-debug-values"},
	{"processimpdefs", "process-imp-defs"},
	{"postrapseudos", "post-ra-pseudos"},
	{"prologepilog", "prolog-epilog"},
	{"post-RA-sched", "post-ra-sched"},
	{"removeredundantdebugvalues", "remove-redundant-debug-values"},
	{"machineverifier", "verify"},
	{"x86-fixup-LEAs", "x86-fixup-leas"},
	{"x86-optimize-LEAs", "x86-optimize-leas"},
	{"amdgpu-isel", "isel"},
	{"init-undef", "riscv-init-undef"},
	{"aarch64-expand-pseudo", "aarch64-expand-pseudos"},
}

// spellings returns the names of the pass that is written so: "require<live-vars>", "greedy<all>".
func spellings(pass string) []string {
	name, parameter, _ := strings.Cut(strings.TrimSuffix(pass, ">"), "<")
	if name == "require" {
		name = parameter
	}
	for _, row := range passSpellings {
		if slices.Contains(row, name) {
			return row
		}
	}
	return slices.Compact([]string{name, strings.ReplaceAll(name, "-", "")})
}

// CommonName returns the one name that a pass has in signatures, however a release spells it.
// It is the one that LLVM 19's -run-pass takes.
func CommonName(pass string) string { return spellings(pass)[0] }
