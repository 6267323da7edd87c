package check

import (
	"context"
	"fmt"
	"slices"

	"mirfuzz/mir"
)

const debugTitle = "code differs with and without debug instructions"

// compareWithoutDebug runs the case again with its debug instructions removed, if it has any.
// They must not change the code.
func (ck *Checker) compareWithoutDebug(ctx context.Context, c mir.Case, results []Result) error {
	stripped := *c.File
	stripped.Funcs = slices.Clone(c.File.Funcs)
	var which []int
	for i, f := range c.File.Funcs {
		if results[i].Output != nil && !results[i].Verdict.Failed() && hasDebug(f) {
			stripped.Funcs[i], which = withoutDebug(f), append(which, i)
		}
	}
	if len(which) == 0 {
		return nil
	}
	outcomes, err := ck.LLC.Batch(ctx, mir.Case{File: &stripped, Args: c.Args}, ck.Limits)
	if err != nil {
		return err
	}
	for _, i := range which {
		if outcomes[i].Output == nil {
			continue
		}
		with, without := listing(results[i].Output), listing(outcomes[i].Output)
		for k := range with {
			if with[k] != without[k] {
				results[i].lint(debugTitle, fmt.Sprintf("%s: with them '%s', without '%s'", debugTitle, with[k], without[k]))
				break
			}
		}
	}
	return nil
}

func hasDebug(f *mir.Func) bool {
	return slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool { return slices.ContainsFunc(b.Instrs, (*mir.Instr).IsDebug) })
}

func withoutDebug(f *mir.Func) *mir.Func {
	f = f.Clone()
	for _, b := range f.Blocks {
		b.Instrs = slices.DeleteFunc(b.Instrs, (*mir.Instr).IsDebug)
	}
	return f
}

// listing returns the code of f, a line for each block and instruction and one for the end. It
// leaves out what does not reach the machine: debug information, liveness flags and the numbers
// of virtual registers.
func listing(f *mir.Func) []string {
	var lines []string
	numbers := map[string]string{}
	for _, b := range withoutDebug(f).Blocks {
		lines = append(lines, fmt.Sprintf("bb.%d", b.ID))
		for _, in := range b.Instrs {
			in.Ops = slices.DeleteFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Attr })
			for k := range in.Ops {
				o := &in.Ops[k]
				if o.Flags &^= mir.Killed | mir.Dead | mir.Undef; o.Kind != mir.Virt {
					continue
				}
				if numbers[o.Text] == "" {
					numbers[o.Text] = mir.VirtName(len(numbers))
				}
				o.Text, o.Class = numbers[o.Text], ""
			}
			lines = append(lines, in.String())
		}
	}
	return append(lines, "the end")
}
