package backend

import (
	"context"
	"fmt"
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

// translateArgs has llc try c's arguments, and respells what it refuses until nothing more can be respelled.
func (b *build) translateArgs(ctx context.Context, c mir.Case) ([]string, error) {
	command, whole := ParseCommand(c.Args), CommandOf(c)
	t := argTranslator{build: b, ctx: ctx, triple: whole[:len(whole)-len(command)]}
	question := fmt.Sprintf("args %q %q %q", t.triple.Args(), c.Args, trusted(ctx).Args())
	args, err := ask(b.cache, question, func() ([]string, bool, error) {
		for range 4 * len(c.Args) {
			respelled, ok := t.respell(command, t.refusal(command))
			if !ok || t.err != nil {
				break
			}
			command = respelled
		}
		args := t.fitInstances(command).Args()
		return args, false, t.err
	})
	return slices.Clone(args), err
}

// An argTranslator is one call of translateArgs. After its first error it runs nothing more.
type argTranslator struct {
	build  *build
	ctx    context.Context
	triple Command // that of the IR section, if the arguments have none
	err    error
}

func (t *argTranslator) pipeline(c Command) pipeline {
	var p pipeline
	if t.err == nil {
		p, t.err = t.build.llc.pipeline(t.ctx, t.triple.With(c...))
	}
	return p
}

// refusal returns llc's complaint about c, or "". Instance numbers play no part.
func (t *argTranslator) refusal(c Command) string {
	c = slices.Clone(c)
	for i, o := range c {
		if name, _, numbered := strings.Cut(o.Value, ","); numbered && slices.Contains(rangeOptions, o.Name) {
			c[i] = NewOption(o.Name, name)
		}
	}
	if t.isFamiliar(c) {
		return ""
	}
	p := t.pipeline(c)
	if p.unsafe {
		return "" // no other spelling is any safer
	}
	if p.Refusal == "" && len(p.Steps) > 0 && !slices.ContainsFunc(trusted(t.ctx), Option.loadsMore) {
		for _, pass := range namedPasses(c) {
			t.build.registered.Store(pass, true)
		}
	}
	return p.Refusal
}

// isFamiliar reports whether llc's help lists each option of c, and llc has accepted each of its passes
// before. Nothing in c can then need another spelling, which saves a process for each new command.
func (t *argTranslator) isFamiliar(c Command) bool {
	if t.err != nil || c.Has("passes") {
		return false
	}
	for _, pass := range namedPasses(c) {
		if _, ok := t.build.registered.Load(pass); !ok {
			return false
		}
	}
	var kinds map[string]optionKind
	kinds, t.err = t.build.optionKinds(t.ctx)
	return !slices.ContainsFunc(c, func(o Option) bool { return kinds[o.Name] == unlisted && !o.IsLevel() })
}

// namedPasses returns the passes that c lists, starts at or stops at.
func namedPasses(c Command) (passes []string) {
	for _, o := range c {
		if o.ChoosesPasses() {
			passes = append(passes, strings.Split(o.Value, ",")...)
		}
	}
	return passes
}

// respell returns c without the cause of a refusal, if it knows a way.
func (t *argTranslator) respell(c Command, refusal string) (Command, bool) {
	if m := unknownOption.FindStringSubmatch(refusal); m != nil && m[1] != "passes" {
		return t.respellOption(c, m[1])
	}
	if m := unknownPass.FindStringSubmatch(refusal); m != nil {
		return t.respellPass(c, m[1]+m[2])
	}
	if !c.Has("passes") || !strings.Contains(refusal, "pass") && !strings.Contains(refusal, "pipeline") {
		return nil, false
	}
	passes := c.ListedPasses()
	for i, pass := range passes {
		// A parameter may change what the pass does, so such a pass stays as it is, and is refused.
		if name, parameter, _ := strings.Cut(pass, "<"); parameter == "" || name == "require" || parameter == "all>" {
			passes[i] = CommonName(pass)
		}
	}
	return ParseCommand(WithPasses(c.Without("passes").Args(), passes...)), true
}

func (t *argTranslator) respellOption(c Command, name string) (Command, bool) {
	row := slices.IndexFunc(optionSpellings, func(row []string) bool { return slices.Contains(row, name) })
	old, ok := c.Find(name)
	if row < 0 || !ok {
		return nil, false
	}
	c = c.Without(name)
	for _, other := range optionSpellings[row] {
		o := Option{Name: other, Value: old.Value, HasValue: old.Value != ""}
		if other != name && !unknownOption.MatchString(t.refusal(Command{o, NewOption("run-pass", "none")})) {
			return c.With(o), true
		}
	}
	return c, true
}

func (t *argTranslator) respellPass(c Command, name string) (Command, bool) {
	others := LookupPass(name).spellings()
	at := slices.IndexFunc(others, func(other string) bool {
		return other != name && !unknownPass.MatchString(t.refusal(c.TargetOptions().With(NewOption("run-pass", other))))
	})
	if at < 0 {
		return nil, false
	}
	c = slices.Clone(c)
	for i, o := range c {
		parts := strings.Split(o.Value, ",")
		if o.ChoosesPasses() && slices.Contains(parts, name) {
			for slices.Contains(parts, name) {
				parts[slices.Index(parts, name)] = others[at]
			}
			c[i] = NewOption(o.Name, strings.Join(parts, ","))
		}
	}
	return c, true
}

// fitInstances makes each instance in a range one that the pipeline has.
func (t *argTranslator) fitInstances(c Command) Command {
	fitted := slices.Clone(c)
	for i, o := range c {
		name, instance, numbered := strings.Cut(o.Value, ",")
		if !numbered || !slices.Contains(rangeOptions, o.Name) {
			continue
		}
		last := -1
		for _, s := range t.pipeline(c.Without(rangeOptions...)).Steps {
			if s.Name == name {
				last++
			}
		}
		// The first instance needs no number, and before LLVM 8 could have none.
		if n, err := strconv.Atoi(instance); instance == "last" || err == nil && last >= 0 && (n > last || last == 0) {
			fitted[i] = NewOption(o.Name, joinInstance(name, max(0, last)))
		}
	}
	return fitted
}
