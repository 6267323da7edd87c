package check_test

import (
	"flag"
	"slices"
	"testing"

	"mirfuzz/check"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

var inferredFunctions = flag.Int("inferred", 25, "how many functions each pipeline of an inferred target runs")

// movingPipelines are the common ones that copy, rename, spill and allocate.
var movingPipelines = []string{"coalescer", "regallocfast", "greedy", "greedy-stress", "allocate", "two-address", "machine-cp", "postrapseudos"}

// TestInferredTargets runs generated functions on each target that has only a description.
func TestInferredTargets(t *testing.T) {
	ck := checkerFor(t, testenv.Version(t, 22))
	for _, tg := range target.Inferred() {
		t.Run(tg.Name, func(t *testing.T) {
			t.Parallel()
			// Lanai's conditional branch is a barrier, which the verifier does not let fall through.
			if len(tg.Pipelines) > 0 {
				testInferred(t, ck, tg)
			} else if !slices.Contains([]string{"lanai", "nvptx", "wasm", "spirv", "r600"}, tg.Name) {
				t.Error("it has no pipelines")
			}
		})
	}
}

func testInferred(t *testing.T, ck *check.Checker, tg *target.Target) {
	t.Helper()
	var all, rejected, failed, through, compared, dropped, caught int
	for _, name := range movingPipelines {
		c := sample(t, ck, tg, pipeline(t, tg, name), *inferredFunctions, "debug-values")
		for i, r := range judge(t, ck, c) {
			switch all++; {
			case r.Verdict == verdict.Invalid:
				rejected++
			case r.Failure != nil || r.Discarded:
				failed++
			default:
				if through++; r.Compared {
					compared++
				}
			}
			if r.Verdict != verdict.OK {
				t.Logf("%s, %s: %s: %.200s", name, r.Name, r.Verdict, r.Reason)
			} else if damaged := withoutObservedCopy(tg, r.Output); damaged != nil {
				dropped++
				// It may be inconclusive, if the passes have also deleted an uninterpreted instruction.
				switch check.Compare(tg, c.File.Funcs[i], damaged, check.OptionsFor(c)).Verdict {
				case verdict.Miscompile:
					caught++
				case verdict.OK:
					t.Errorf("%s, %s: it is ok with a COPY dropped", name, r.Name)
				}
			}
		}
	}
	t.Logf("%d functions: %d rejected, %d failed in llc, %d through, %d compared; %d of %d dropped copies caught", all, rejected, failed, through, compared, caught, dropped)
	if 100*rejected >= all || 100*failed >= 10*all || 100*compared < 90*through || dropped == 0 || 100*caught < 90*dropped {
		t.Error("want under 1% rejected, under 10% failed, 90% of the rest compared, and 90% of the dropped copies caught")
	}
}

// withoutObservedCopy returns f less a COPY of its first block that takes a new value from one asm to
// another, or nil if it has none.
func withoutObservedCopy(tg *target.Target, f *mir.Func) *mir.Func {
	f = f.Clone()
	instrs := tg.Resolve(f).Blocks[0].Instrs
	touches := func(in target.Instr, loc *target.Loc) bool {
		return slices.ContainsFunc(in.Operands, func(o target.Operand) bool {
			return o.Kind == mir.RegMask || o.Loc != nil && o.IsReg() && (target.Overlap(o.Loc.Spans, loc.Spans) || o.Whole.Len > 0 && target.Overlap([]target.Span{o.Whole}, loc.Spans))
		})
	}
	asmHas := func(in target.Instr, reg target.Operand, def bool) bool {
		return in.Opcode == "INLINEASM" && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
			return o.Text == reg.Text && o.Sub == reg.Sub && o.IsDef() == def && !o.Has(mir.Undef|mir.Dead) && o.Tied == 0
		})
	}
	for i := 1; i < len(instrs); i++ {
		in := instrs[i]
		if in.Opcode != "COPY" || in.Ops[1].Has(mir.Undef) || in.Ops[0].Text == in.Ops[1].Text || !asmHas(instrs[i-1], in.Operands[1], true) {
			continue
		}
		next := slices.IndexFunc(instrs[i+1:], func(later target.Instr) bool { return touches(later, in.Operands[0].Loc) })
		if next >= 0 && asmHas(instrs[i+1+next], in.Operands[0], false) {
			f.Blocks[0].Instrs = slices.Delete(f.Blocks[0].Instrs, i, i+1)
			return f
		}
	}
	return nil
}

// TestTargetWithoutSnapshot does the same for a triple that no snapshot has, so that llc's own build must
// describe it. A target that has a snapshot must come out the same without it.
func TestTargetWithoutSnapshot(t *testing.T) {
	ck := checkerFor(t, testenv.Version(t, 22))
	if target.ArchesLike("aarch64_be") != nil {
		t.Fatal("the triple has a snapshot")
	}
	tg, err := target.Named("aarch64_be-linux-gnu")
	if err != nil {
		t.Fatal(err)
	}
	testInferred(t, ck, tg)

	fresh, err := ck.LLC.Describe(t.Context(), "msp430")
	if err != nil {
		t.Fatal(err)
	}
	generate := func(tg *target.Target) string { return sample(t, ck, tg, pipeline(t, tg, "greedy"), 20).File.String() }
	if generate(fresh) != generate(target.ForTriple("msp430")) {
		t.Error("msp430 gives other functions than with its snapshot; run tools/describe")
	}
}
