package check_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// droppedCopies counts the verdicts on right outputs that have lost a COPY.
type droppedCopies struct {
	// observed counts the copies that asmInputs shows to matter. The test fails unless each is caught.
	observed int
	// undefinedInput counts those in a function that has undefined behaviour, since a constant address wraps around.
	undefinedInput int
	// The rest count copies at random places, many of which move a dead or an undefined value.
	random, caught, provedHarmless, testedHarmless, inconclusive int
}

// try drops one random COPY of output, and then one whose value is observed.
func (d *droppedCopies) try(t *testing.T, tg *target.Target, input, output *mir.Func, opts oracle.Options, ch gen.Choices) {
	t.Helper()
	var places [][2]int
	for bi, b := range output.Blocks {
		for i, in := range b.Instrs {
			if in.Opcode == "COPY" && !in.Bundled {
				places = slices.Insert(places, ch.Intn(len(places)+1), [2]int{bi, i})
			}
		}
	}
	if len(places) == 0 {
		return
	}
	without := func(place [2]int) *mir.Func {
		f := output.Clone()
		dropCopy(tg, nil, f.Blocks[place[0]], place[1])[0]()
		return f
	}
	d.random++
	switch r := check.Compare(tg, input, without(places[0]), opts); {
	case r.Verdict.Failed():
		d.caught++
	case r.Verdict != verdict.OK:
		d.inconclusive++
	case r.Proved:
		d.provedHarmless++
	default:
		d.testedHarmless++
	}

	wanted, right := asmInputs(tg, input, true), asmInputs(tg, output, true)
	for _, place := range places {
		if place[0] > 0 {
			continue
		}
		damaged := without(place)
		got := asmInputs(tg, damaged, false)
		for use, origin := range wanted {
			if right[use] != origin || got[use] == origin || got[use] == reloaded {
				continue
			}
			r := check.Compare(tg, input, damaged, opts)
			if r.Verdict == verdict.Inconclusive && strings.HasSuffix(r.Reason, "reaches past the end of memory") {
				d.undefinedInput++
				return
			}
			d.observed++
			if r.Verdict != verdict.Miscompile {
				t.Errorf("without %s, which %s observes, it is %s: %s\n%s\n%s", output.Blocks[0].Instrs[place[1]], use.asm, r.Verdict, r.Reason, body(input), body(output))
			}
			return
		}
	}
}

// An asmByte is a byte of an inline asm's operand or, if asm is "entry", of the registers at the entry.
type asmByte struct {
	asm         string
	operand, at int
}

// reloaded is the origin of a byte that comes from memory, and so may be any other's.
var reloaded = asmByte{asm: "memory"}

// asmInputs follows values through the copies of the first block, without the oracle, and returns where
// each byte that an asm reads comes from. It leaves out any byte that something else may have changed
// and, if flagsCount is set, any that a flag or an implicit def has ended.
func asmInputs(tg *target.Target, f *mir.Func, flagsCount bool) map[asmByte]asmByte {
	offsets := func(spans ...[]target.Span) (all []int) {
		for _, s := range slices.Concat(spans...) {
			for off := s.Off; off < s.End(); off++ {
				all = append(all, off)
			}
		}
		return all
	}
	block := tg.Resolve(f).Blocks[0]
	held, inputs := map[int]asmByte{}, map[asmByte]asmByte{}
	for _, l := range block.LiveIns {
		if loc := tg.LiveInLoc(l); loc != nil {
			for _, off := range offsets(loc.Spans) {
				held[off] = asmByte{"entry", 0, off}
			}
		}
	}
	for _, in := range block.Instrs {
		isAsm, written := in.Opcode == "INLINEASM", map[int]asmByte{}
		var ended []int
		for k, o := range in.Operands {
			isLive := !flagsCount || !in.Ops[0].Has(mir.Dead) && !o.Has(mir.Dead) && (o.IsDef() || !o.Has(mir.Undef))
			switch {
			case o.Kind == mir.RegMask:
				return inputs
			case !o.IsReg() || o.Loc == nil:
				continue
			case !flagsCount && isAsm && o.IsDef() && o.Has(mir.Implicit) && slices.ContainsFunc(in.Operands, func(part target.Operand) bool {
				return part.IsDef() && !part.Has(mir.Implicit) && part.Loc != nil && target.Overlap(part.Loc.Spans, o.Loc.Spans)
			}):
				continue // it only names the register around a def
			case !flagsCount:
				if o.IsDef() && (isAsm || !o.Has(mir.Implicit) && in.Opcode != "KILL") {
					ended = append(ended, offsets(o.Loc.Spans)...)
				}
			case o.Has(mir.Killed|mir.Dead) || o.IsDef() && o.Has(mir.Undef):
				ended = append(ended, offsets([]target.Span{o.Whole}, o.Loc.Spans, o.Loc.Rest, o.Loc.Lost)...)
			case o.IsDef():
				ended = append(ended, offsets(o.Loc.Spans, o.Loc.Rest, o.Loc.Lost)...)
			}
			for at, off := range offsets(o.Loc.Spans) {
				origin, known := held[off]
				switch {
				case !isLive:
				case isAsm && o.IsDef():
					written[off] = asmByte{in.Ops[0].Text, k, at}
				case o.IsDef() && in.Mem != "" && !flagsCount:
					written[off] = reloaded
				case o.IsDef() || !known:
				case isAsm:
					inputs[asmByte{in.Ops[0].Text, k, at}] = origin
				case in.Opcode == "COPY" && k == 1 && in.Operands[0].Loc != nil && in.Operands[0].Loc.Size == o.Loc.Size:
					written[offsets(in.Operands[0].Loc.Spans)[at]] = origin
				}
			}
		}
		for _, off := range ended {
			delete(held, off)
		}
		maps.Copy(held, written)
	}
	return inputs
}
