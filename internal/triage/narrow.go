package triage

import (
	"context"
	"errors"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/reduce"
	"mirfuzz/target"
)

// Narrow returns the pass at fault in a case of MIR or IR as a case of its own, with the MIR just before it
// as the input. If that does not show the failure, it keeps as few more passes as it can, or the case as it is.
func Narrow(ctx context.Context, opts Options, c mir.Case) (Result, error) {
	s := &reduction{Options: opts}
	translated, err := s.LLC.Translate(ctx, c)
	if err != nil {
		return Result{}, err
	}
	if err := s.learn(ctx, translated); err != nil {
		return Result{}, err
	}
	if isModule(c.File) {
		err = s.narrowFrom(ctx, s.best, []byte(c.File.IR), backend.IR)
	} else {
		err = s.narrow(ctx)
	}
	return s.result(s.best), err
}

// narrow cuts the command down to the pass at fault, with the MIR just before it as the input.
func (s *reduction) narrow(ctx context.Context) error {
	input := s.best.File
	if err := s.narrowFrom(ctx, s.best, nil, backend.MIR); err != nil {
		return err
	}
	if s.best.File != input {
		s.intervals = intervalCheck{input: s.best}
		return nil
	}
	// The verifier may name a pass that is only an analysis, at which a range cannot start.
	if s.want.Pass == "livevars" {
		_, err := s.try(ctx, mir.Case{File: input, Args: backend.WithPasses(s.best.Args, s.want.Pass)})
		return err
	}
	return nil
}

func (s *reduction) narrowFrom(ctx context.Context, c mir.Case, text []byte, lang backend.Language) error {
	passes, err := s.LLC.Passes(ctx, c)
	if err != nil || len(passes) == 0 {
		return fatal(ctx, err)
	}
	listed := backend.ParseCommand(c.Args).ListsPasses()
	if listed && len(passes) == 1 {
		return nil
	}
	if text == nil {
		text = c.File.Bytes()
	}
	inputs := map[int]*mir.File{}
	var inputErr error // once it is set, before gives nil
	before := func(k int) *mir.File {
		if k == 0 && lang == backend.MIR {
			return c.File
		}
		if _, ok := inputs[k]; !ok && k > 0 && inputErr == nil {
			inputs[k], inputErr = s.inputOf(ctx, c, k, text, lang)
		}
		return inputs[k]
	}
	// Of the instances of the pass, the one at fault is the last that llc gets to. Wrong code does
	// not stop llc, so each is tried.
	var suspects []int
	for k, pass := range passes {
		if name, _, _ := strings.Cut(pass, ","); name == s.want.Pass {
			suspects = append(suspects, k)
		}
	}
	if !byOracle(s.want) {
		slices.Reverse(suspects)
	}
	for _, k := range suspects {
		if before(k) == nil {
			continue
		}
		for _, span := range spans(k, len(passes)) {
			first, last := span[0], span[1]
			var commands [][]string
			if whole := first == 0 && last+1 == len(passes); listed && !whole || !listed && last-first < lookBack {
				commands = append(commands, backend.WithPasses(c.Args, passes[first:last+1]...))
			}
			if !listed && (first > 0 || last+1 < len(passes)) {
				commands = append(commands, backend.WithRange(c.Args, passes[first], passes[last]))
			}
			for _, args := range commands {
				if before(first) == nil {
					break
				}
				if ok, err := s.try(ctx, mir.Case{File: before(first), Args: args}); ok || err != nil {
					return err
				}
			}
		}
	}
	// IR has to become MIR even if no pass can be singled out.
	if k := slices.Index(passes, "finalize-isel") + 1; lang == backend.IR && k > 0 && k < len(passes) && before(k) != nil {
		_, err = s.try(ctx, mir.Case{File: before(k), Args: backend.WithRange(c.Args, passes[k], "")})
		return err
	}
	return inputErr
}

// lookBack is how many passes narrowing tries to keep together before it gives up on that end.
const lookBack = 3

// spans returns the ranges of n passes to try for a failure in pass k, the shortest first. A pass may
// need what those before it computed and MIR does not hold, such as the allocator's assignment. And
// the verifier checks an analysis only while a later pass is going to use it.
func spans(k, n int) (list [][2]int) {
	add := func(first, last int) {
		if span := [2]int{max(first, 0), min(last, n-1)}; !slices.Contains(list, span) {
			list = append(list, span)
		}
	}
	for i := range lookBack {
		add(k-i, k)
		add(k, k+i)
	}
	add(0, k)
	add(k, n)
	return list
}

// inputOf returns the MIR that pass k of a case gets, or nil if llc fails before it or cannot stop there.
func (s *reduction) inputOf(ctx context.Context, c mir.Case, k int, text []byte, lang backend.Language) (*mir.File, error) {
	args, err := s.LLC.Prefix(ctx, c, k)
	if err != nil {
		return nil, fatal(ctx, err)
	}
	run, err := s.LLC.RunText(ctx, text, lang, args, s.Limits)
	if name := s.want.Name; err == nil && run.Failure != nil && name != "" && run.Failure.Func != name {
		// Another function fails earlier in the pipeline, where the whole command never got to it.
		if lang == backend.IR {
			text = []byte(reduce.ExtractIR(c.File.IR, func(other string) bool { return other == name }))
		} else if f := c.File.Func(name); f != nil {
			text = reduce.Extract(c.File, f).Bytes()
		}
		run, err = s.LLC.RunText(ctx, text, lang, args, s.Limits)
	}
	if err != nil || run.Failure != nil {
		return nil, err
	}
	file, err := mir.Parse("llc's output", string(run.Output))
	if err != nil || file.NumInstrs() == 0 {
		return nil, nil //nolint:nilerr // an output that is not MIR is no input either
	}
	if c.File.IR == "" { // the section that llc printed is only its stand-in for none
		file.IR = ""
	}
	// If an earlier pass has made the code malformed, the bug is that pass's, and must stay in the command.
	had := lints(c)
	if slices.ContainsFunc(lints(mir.Case{File: file, Args: c.Args}), func(rule string) bool { return !slices.Contains(had, rule) }) {
		return nil, nil
	}
	if s.miscompiled(c, file) {
		return nil, nil
	}
	return file, nil
}

// fatal returns err if it means that llc cannot be run at all, and nil if it only means that llc
// cannot do what was asked.
func fatal(ctx context.Context, err error) error {
	if errors.Is(err, backend.ErrGone) || errors.Is(err, backend.ErrKilled) {
		return err
	}
	return ctx.Err()
}

// lints returns the rules that a case breaks.
func lints(c mir.Case) (rules []string) {
	t := backend.TargetOf(c)
	for i := 0; t != nil && i < len(c.File.Funcs); i++ {
		for _, p := range t.Resolve(c.File.Funcs[i]).Lint() {
			rules = append(rules, p.Rule)
		}
	}
	return rules
}

// miscompiled reports whether output is wrong code for c. The bug may then lie in the passes that
// made it, so they must stay in the command.
func (s *reduction) miscompiled(c mir.Case, output *mir.File) bool {
	t := backend.TargetOf(c)
	for _, before := range c.File.Funcs {
		after := output.Func(before.Name())
		if t == nil || after == nil {
			continue
		}
		if check.Compare(t, before, after, oracle.Options{}).Mismatch != nil || readsUnset(t, after) && !readsUnset(t, before) {
			s.renarrow = true
			return true
		}
	}
	return false
}

// readsUnset reports whether a function that is not yet allocated reads a physical register that may have no def.
func readsUnset(t *target.Target, f *mir.Func) bool {
	code := t.Resolve(f)
	return code.HasVirtual && slices.ContainsFunc(code.Undefined(false), func(p target.Problem) bool { return p.Instr.Ops[p.Operand].Kind == mir.Phys })
}
