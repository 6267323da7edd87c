package backend

import (
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

var opaquePointerOptions = []string{"opaque-pointers", "force-opaque-pointers"}

// optionSpellings are the names that one option has had. An llc that knows none of a row does
// without it: these are checks, and switches for what that llc either lacks or always does.
var optionSpellings = [][]string{
	opaquePointerOptions,
	{"verify-coalescing"},
	{"verify-regalloc"},
	{"verify-misched"},
	{"simplify-mir"},
	{"mcp-use-is-copy-instr"},
	{"enable-subreg-liveness"},
	{"x86-cmov-converter-force-all"},
}

var (
	unknownOption = regexp.MustCompile(`Unknown command line argument '-+([^=']+)[^']*'`)
	unknownPass   = regexp.MustCompile(`run-pass (\S+) is not registered|"(.*)" pass is not registered`)
)

// translateArgs has llc try c's arguments, and mends what it refuses until nothing more can be mended.
func (b *build) translateArgs(ctx context.Context, c mir.Case) ([]string, error) {
	triple := withTriple(c)[:len(withTriple(c))-len(c.Args)]
	question := "args\x00" + strings.Join(slices.Concat(triple, c.Args), "\x00")
	args, err := ask(b.cache, question, func() ([]string, bool, error) {
		t := argTranslator{b.llc, ctx, triple, nil}
		args := c.Args
		for range 4 * len(c.Args) {
			mended := t.mend(args, t.refusal(args))
			if mended == nil || t.err != nil {
				break
			}
			args = mended
		}
		args = t.fitInstances(args)
		return args, false, t.err
	})
	return slices.Clone(args), err
}

type argTranslator struct {
	llc    *LLC
	ctx    context.Context
	triple []string // that of the IR section, if the arguments have none
	err    error
}

func (t *argTranslator) pipeline(args []string) pipeline {
	var p pipeline
	if t.err == nil {
		p, t.err = t.llc.pipeline(t.ctx, slices.Concat(t.triple, args))
	}
	return p
}

// refusal returns llc's complaint about args. Instance numbers play no part.
func (t *argTranslator) refusal(args []string) string {
	options := parseOptions(args)
	for i, o := range options {
		if name, _, numbered := strings.Cut(o.value, ","); numbered && slices.Contains(rangeOptions, o.name) {
			options[i] = newOption(o.name, name)
		}
	}
	return t.pipeline(joinOptions(options)).Refusal
}

// mend returns args without the cause of a refusal, or nil if it knows no way.
func (t *argTranslator) mend(args []string, refusal string) []string {
	if refusal == "" {
		return nil
	}
	if m := unknownOption.FindStringSubmatch(refusal); m != nil && m[1] != "passes" {
		return t.respellOption(args, m[1])
	}
	if m := unknownPass.FindStringSubmatch(refusal); m != nil {
		return t.respellPass(args, m[1]+m[2])
	}
	passes, by := listedPasses(args)
	if by != "passes" || !strings.Contains(refusal, "pass") && !strings.Contains(refusal, "pipeline") {
		return nil
	}
	for i, pass := range passes {
		// A parameter may change what the pass does, so such a pass stays as it is, and is refused.
		if name, parameter, _ := strings.Cut(pass, "<"); parameter == "" || name == "require" || parameter == "all>" {
			passes[i] = CommonName(pass)
		}
	}
	return WithPasses(without(args, "passes"), passes...)
}

func (t *argTranslator) respellOption(args []string, name string) []string {
	row := slices.IndexFunc(optionSpellings, func(row []string) bool { return slices.Contains(row, name) })
	old, ok := findOption(args, name)
	if row < 0 || !ok {
		return nil
	}
	rest := without(args, name)
	for _, other := range optionSpellings[row] {
		word := strings.TrimSuffix("-"+other+"="+old.value, "=")
		if other != name && !unknownOption.MatchString(t.refusal([]string{word, "-run-pass=none"})) {
			return append(rest, word)
		}
	}
	return rest
}

func (t *argTranslator) respellPass(args []string, name string) []string {
	others := spellings(name)
	at := slices.IndexFunc(others, func(other string) bool {
		return other != name && !unknownPass.MatchString(t.refusal(WithPasses(targetArgs(mir.Case{Args: args}), other)))
	})
	if at < 0 {
		return nil
	}
	options := parseOptions(args)
	for i, o := range options {
		parts := strings.Split(o.value, ",")
		if slices.Contains(passOptions, o.name) && slices.Contains(parts, name) {
			for slices.Contains(parts, name) {
				parts[slices.Index(parts, name)] = others[at]
			}
			options[i] = newOption(o.name, strings.Join(parts, ","))
		}
	}
	return joinOptions(options)
}

// fitInstances makes each instance in a range one that the pipeline has.
func (t *argTranslator) fitInstances(args []string) []string {
	options := parseOptions(args)
	for i, o := range options {
		name, instance, numbered := strings.Cut(o.value, ",")
		if !numbered || !slices.Contains(rangeOptions, o.name) {
			continue
		}
		last := -1
		for _, s := range t.pipeline(without(args, rangeOptions...)).Steps {
			if s.Name == name {
				last++
			}
		}
		// The first instance needs no number, and before LLVM 8 could have none.
		if n, err := strconv.Atoi(instance); instance == "last" || err == nil && last >= 0 && (n > last || last == 0) {
			options[i] = newOption(o.name, joinInstance(name, max(0, last)))
		}
	}
	return joinOptions(options)
}
