package check_test

import (
	"flag"
	"slices"
	"testing"

	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

var inferredFunctions = flag.Int("inferred", 20, "how many functions each pipeline of an inferred target runs")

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
	var all, rejected, failed, through, compared int
	var copies droppedCopies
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
			if r.Verdict == verdict.OK {
				copies.try(t, tg, c.File.Funcs[i], r.Output, check.OptionsFor(c), gen.Seeded(1, uint64(all)))
			} else {
				t.Logf("%s, %s: %s: %.200s", name, r.Name, r.Verdict, r.Reason)
			}
		}
	}
	t.Logf("%d functions: %d rejected, %d failed in llc, %d through, %d compared; dropped copies: %+v", all, rejected, failed, through, compared, copies)
	if 100*rejected >= all || 100*failed >= 10*all || 100*compared < 90*through || copies.observed == 0 {
		t.Error("want under 1% rejected, under 10% failed, 90% of the rest compared, and some copy that is observed")
	}
}

// TestRISCVCopies does the same for RISC-V, which has semantics.
func TestRISCVCopies(t *testing.T) {
	ck := checkerFor(t, testenv.Version(t, 22))
	for _, triple := range []string{"riscv64", "riscv32"} {
		t.Run(triple, func(t *testing.T) { testInferred(t, ck, target.ForTriple(triple)) })
	}
}

// TestTargetWithoutSnapshot does the same for a triple that no snapshot has, so that llc's own build must
// describe it. A target that has a snapshot must come out the same without it.
func TestTargetWithoutSnapshot(t *testing.T) {
	ck := checkerFor(t, testenv.WithHeaders(t, 22))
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

// TestCopiesThatOnlySomeRegistersHave checks that the generator makes no such copy. SystemZ moves a general
// register to the first 16 of its 32 floating-point ones.
func TestCopiesThatOnlySomeRegistersHave(t *testing.T) {
	classes := target.ForTriple("s390x").Classes("")
	i := slices.IndexFunc(classes, func(c *target.Class) bool { return c.Name == "vr64bit" })
	if i < 0 {
		t.Fatal("the generator has no vr64bit")
	}
	if slices.ContainsFunc(classes[i].From, func(c *target.Class) bool { return c.Name == "gr64bit" }) {
		t.Error("it copies gr64bit to vr64bit")
	}
}
