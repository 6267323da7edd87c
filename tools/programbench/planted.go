package main

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// measurePlanted judges the two dumps as "mirfuzz diff" would, with one change in each function of the second.
func measurePlanted(ctx context.Context, llc *backend.LLC, cases []mir.Case) error {
	random := rand.New(rand.NewPCG(*seed, 0))
	verdicts := tally{}
	for _, c := range cases {
		var dumps [2]*mir.File
		for i, stop := range []string{"-stop-after=finalize-isel", "-stop-after=livedebugvalues"} {
			run, err := llc.RunText(ctx, []byte(c.File.IR), backend.IR, []string{stop}, backend.Limits{})
			if err != nil {
				return err
			}
			if run.Failure != nil {
				return fmt.Errorf("llc fails: %s", run.Failure.Title)
			}
			if dumps[i], err = mir.Parse("llc's output", string(run.Output)); err != nil {
				return err
			}
		}
		first := mir.Case{File: dumps[0]}
		t, opts := backend.TargetOf(first), check.OptionsFor(first).WithOutput(dumps[0], dumps[1])
		for _, f := range dumps[0].Funcs {
			final := dumps[1].Func(f.Name())
			change := plant(t, final, random)
			if change == "" {
				continue
			}
			r := check.Compare(t, f, final, opts)
			verdicts[r.Verdict]++
			if *verbose && r.Verdict != verdict.Miscompile {
				fmt.Printf("%s: %s (%d of %d blocks): %s\n    %s\n", f.Name(), r.Verdict, r.Reached, r.Blocks, r.Reason, change)
			}
		}
	}
	verdicts.print()
	return nil
}

// plant changes an explicit operand of f, and describes the change. Each one is as likely as any other. An
// immediate, which may be an offset or a condition, goes up or down by one. A register becomes another
// of its kind that f names. It returns "" if f has nothing to change.
func plant(t *target.Target, f *mir.Func, random *rand.Rand) string {
	type place struct {
		in *target.Instr
		k  int
	}
	var places []place
	var registers []*target.Operand
	for _, b := range t.Resolve(f).Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			for k := 0; k < len(in.Operands) && (in.Op == nil || in.Op.Kind != target.Ignored && in.Op.Kind != target.Kill); k++ {
				switch o := &in.Operands[k]; {
				case o.Kind == mir.Imm && (k+1 == len(in.Ops) || in.Ops[k+1].Kind != mir.NoReg || o.Imm != 1): // not the scale of no index
					places = append(places, place{in, k})
				case o.Kind == mir.Phys && o.Loc != nil && o.Role == target.Data:
					registers = append(registers, o)
					if !o.Has(mir.Implicit | mir.Undef) {
						places = append(places, place{in, k})
					}
				}
			}
		}
	}
	for _, i := range random.Perm(len(places)) {
		in, o := places[i].in, &places[i].in.Operands[places[i].k]
		old := in.String()
		others := slices.DeleteFunc(slices.Clone(registers), func(other *target.Operand) bool {
			return o.Kind == mir.Imm || other.Text == o.Text || other.Bank != o.Bank || other.Loc.Size != o.Loc.Size
		})
		switch {
		case o.Kind == mir.Imm:
			o.Imm ^= 1
		case len(others) > 0:
			o.Text = others[random.IntN(len(others))].Text
		default:
			continue
		}
		return fmt.Sprintf("%s\n => %s", old, in.Clone())
	}
	return ""
}
