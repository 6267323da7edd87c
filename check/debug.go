package check

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

const debugTitle = "code differs with and without debug instructions"

// compareWithoutDebug runs some functions of the case again, with their debug instructions removed.
// The code must be that of their outputs, which are keyed by index.
func (ck *Checker) compareWithoutDebug(ctx context.Context, c mir.Case, outputs map[int]*mir.Func, results []Result) error {
	if len(outputs) == 0 {
		return nil
	}
	which := slices.Sorted(maps.Keys(outputs))
	stripped := backend.Subset(c.File, which)
	for k, f := range stripped.Funcs {
		stripped.Funcs[k] = withoutDebug(f)
	}
	return ck.LLC.Each(ctx, mir.Case{File: stripped, Args: c.Args}, ck.Limits, func(k int, o backend.Outcome) {
		if o.Output == nil {
			return
		}
		r, output := &results[which[k]], outputs[which[k]]
		with, without := listing(output), listing(o.Output)
		for line := range with {
			if with[line] != without[line] {
				r.Output = output
				r.lint(debugTitle, fmt.Sprintf("%s: with them '%s', without '%s'", debugTitle, with[line], without[line]))
				break
			}
		}
	})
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
				o.Flags &^= mir.Killed | mir.Dead | mir.Undef
				if o.Kind != mir.Virt {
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
