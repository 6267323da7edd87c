package check_test

import (
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

const selection = "legalizer,aarch64-postlegalizer-lowering,regbankselect,instruction-select"

func aarch64(t testing.TB) *target.Target {
	t.Helper()
	tg, err := target.Named("aarch64")
	if err != nil {
		t.Fatal(err)
	}
	return tg
}

func TestGenericRules(t *testing.T) {
	for _, test := range []llcRule{
		{
			rule: "poison is tracked by bit, through extensions and masks", passes: "legalizer", body: `
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(s8) = G_TRUNC %0
			%2:_(s64) = G_ANYEXT %1
			%3:_(s64) = G_CONSTANT i64 4095
			%4:_(s64) = G_AND %2, %3
			$x0 = COPY %4
			USE 1, $x0`,
			shows: `G_ANYEXT %0`, damage: [2]string{`i64 4095`, "i64 8191"},
		},
		{
			rule: "a zero extension is a mask of any extension", passes: "legalizer", body: `
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(s8) = G_TRUNC %0
			%2:_(s64) = G_ZEXT %1
			$x0 = COPY %2
			USE 1, $x0`,
			shows: `(?s)G_ANYEXT.*G_AND`, damage: [2]string{`G_AND (%\d+), %\d+`, "COPY $1"},
		},
		{
			rule: "compares meet equal and opposite values", passes: selection, body: `
			liveins: $w0, $w1
			%0:_(s32) = COPY $w0
			%1:_(s32) = COPY $w1
			%2:_(s32) = G_CONSTANT i32 0
			%3:_(s32) = G_SUB %2, %1
			%4:_(s1) = G_ICMP intpred(eq), %0, %3
			%5:_(s32) = G_ZEXT %4
			$w0 = COPY %5
			USE 1, $w0`,
			shows: `ADDSWrr`, damage: [2]string{`ADDSWrr`, "SUBSWrr"},
		},
		{
			rule: "and the constants that they name", passes: "legalizer", body: `
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(s32) = G_CONSTANT i32 123456
			%2:_(s1) = G_ICMP intpred(ult), %0, %1
			%3:_(s32) = G_ZEXT %2
			$w0 = COPY %3
			USE 1, $w0`,
			shows: `intpred\(ult\)`, damage: [2]string{`ult`, "ule"},
		},
		{
			rule: "a copy from a physical register is the value that it had then", passes: selection, body: `
			liveins: $x0, $x1
			%0:_(s64) = COPY $x0
			%1:_(s64) = COPY $x1
			DEF 1, implicit-def $x0
			%2:_(s64) = G_SUB %0, %1
			$x2 = COPY %2
			USE 2, $x2`,
			shows: `SUBSXrr %0`, damage: [2]string{`SUBSXrr %0`, "SUBSXrr $$x0"},
		},
		{
			rule: "the constant pool is read", passes: selection, body: `
			liveins: $q0, $q1
			%0:_(<4 x s32>) = COPY $q0
			%1:_(<4 x s32>) = COPY $q1
			%2:_(<4 x s32>) = G_SHUFFLE_VECTOR %0, %1, shufflemask(5, 0, 7, 7)
			$q0 = COPY %2
			USE 1, $q0`,
			shows: `(?s)%const.0.*TBLv16i8Two`, damage: [2]string{`i8 21`, "i8 22"},
		},
	} {
		t.Run(test.rule, func(t *testing.T) { test.run(t, "aarch64", aarch64Func) })
	}
}

// TestGenericPoison has inputs that reach LLVM's own poison or undefined behaviour, after which
// any output is right, beside ones that stay clear of it or that some inputs do. Each output has a constant for
// the result, which no run of the input gives.
func TestGenericPoison(t *testing.T) {
	const frame = `
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(s32) = G_CONSTANT i32 CONSTANT
			%2:_(s32) = RESULT
			%3:_(s16) = G_TRUNC %2
			%4:_(s32) = G_ZEXT %3
			$w0 = COPY %4
			USE 1, $w0`
	const anyResult = "poison" // the result is known to be poison, so the output is right
	for _, test := range []struct {
		result, constant, reason string
	}{
		{"G_SHL %0, %1", "3", ""},
		{"G_SHL %0, %1", "33", "may shift too far"},
		{"nuw G_SHL %0, %1", "31", ""},
		{"nsw G_SHL %1, %1", "4", ""},
		{"exact G_LSHR %0, %1", "20", ""},
		{"nuw G_ADD %1, %1", "-1", "breaks its flag nuw"},
		{"nsw G_ADD %1, %1", "-1", ""},
		{"nsw G_ADD %1, %1", "2147483647", "breaks its flag nsw"},
		{"nuw G_SUB %1, %0", "1", ""},
		{"nsw G_MUL %1, %1", "65536", "breaks its flag nsw"},
		{"nsw G_MUL %1, %1", "-300", ""},
		{"disjoint G_OR %1, %1", "1", "breaks its flag disjoint"},
		{"G_UDIV %0, %1", "0", "may divide by zero"},
		{"exact G_SDIV %1, %1", "1000003", ""},
		{"G_CTLZ_ZERO_UNDEF %1", "0", anyResult},
	} {
		resolve := func(result string) *target.Code {
			text := strings.NewReplacer("CONSTANT\n", test.constant+"\n", "RESULT", result).Replace(frame)
			return aarch64(t).Resolve(aarch64Func(t, text).Funcs[0])
		}
		want := verdict.Inconclusive
		switch test.reason {
		case "":
			want = verdict.Miscompile
		case anyResult:
			want, test.reason = verdict.OK, ""
		}
		if r := oracle.Compare(resolve(test.result), resolve("G_CONSTANT i32 12345"), oracle.Options{}); r.Verdict != want || !strings.Contains(r.Reason, test.reason) {
			t.Errorf("%s with %s is %s: %s; want %s: %s", test.result, test.constant, r.Verdict, r.Reason, want, test.reason)
		}
	}
}

// TestFallbackIsNoFailure uses an opcode that the legalizer has no rule for.
func TestFallbackIsNoFailure(t *testing.T) {
	c := mir.Case{Args: backend.PipelineArgs(aarch64(t), pipeline(t, aarch64(t), "gisel-legalizer"), "generic"), File: aarch64Func(t, `
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(p0) = G_INTTOPTR %0
			$x0 = COPY %1
			USE 1, $x0`)}
	if r := judge(t, checkerFor(t, testenv.LLC(t)), c)[0]; r.Verdict != verdict.Inconclusive || !strings.Contains(r.Reason, "SelectionDAG") {
		t.Errorf("it is %s: %s", r.Verdict, r.Reason)
	}
}

// lookThroughStaleCopy has a reader of a copy from a physical register copy that register anew,
// although it has been written since.
func lookThroughStaleCopy(t *target.Target, regs map[string]mir.VirtReg, b *mir.Block, i int) (sites []func()) {
	def := b.Instrs[i]
	if def.Opcode != "COPY" || def.Ops[0].Kind != mir.Virt || def.Ops[1].Kind != mir.Phys {
		return nil
	}
	written := false
	for j := i + 1; j < len(b.Instrs); j++ {
		in := b.Instrs[j]
		for k, o := range in.Ops {
			if written && o.IsUse() && o.Text == def.Ops[0].Text {
				sites = append(sites, func() {
					again := def.Clone()
					again.Ops[0].Text, again.Ops[0].Class = "%again", regs[o.Text].Class
					in.Ops[k].Text = "%again"
					b.Instrs = slices.Insert(b.Instrs, j, again)
				})
			}
		}
		written = written || slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
			return o.Kind == mir.Phys && o.IsDef() && target.Overlap(t.Phys(o.Text).Spans, t.Phys(def.Ops[1].Text).Spans)
		})
	}
	return sites
}

func otherConstant(_ *target.Target, _ map[string]mir.VirtReg, b *mir.Block, i int) []func() {
	if in := b.Instrs[i]; in.Opcode == "G_CONSTANT" || strings.HasPrefix(in.Opcode, "MOVi") {
		return []func(){func() { in.Ops[1].Imm ^= 1 }}
	}
	return nil
}

// otherOpcode confuses signed with unsigned, and a sum with a difference.
func otherOpcode(_ *target.Target, _ map[string]mir.VirtReg, b *mir.Block, i int) []func() {
	in := b.Instrs[i]
	other := strings.NewReplacer("G_ASHR", "G_LSHR", "G_SEXTLOAD", "G_ZEXTLOAD", "G_SMIN", "G_UMIN", "G_ADD", "G_SUB",
		"SBFM", "UBFM", "ASRV", "LSRV", "SSHR", "USHR", "SUBS", "ADDS", "ADDv", "SUBv").Replace(in.Opcode)
	if other == in.Opcode {
		return nil
	}
	return []func(){func() { in.Opcode = other }}
}

// TestGenericCorruptions damages one place in each output that is ok, before and after selection.
// Some land on a value that nothing observes or that a mask or a select then drops, and some
// registers are written again with the value that they had.
func TestGenericCorruptions(t *testing.T) {
	ck, tg := checkerFor(t, testenv.LLC(t)), aarch64(t)
	for _, name := range []string{"gisel-combiner", "gisel-select"} {
		c := sample(t, ck, tg, pipeline(t, tg, name), *functions, "debug-values")
		results := judge(t, ck, c)
		for _, kind := range []struct {
			name    string
			percent int
			sites   corruption
		}{{"stale copy", 50, lookThroughStaleCopy}, {"constant", 55, otherConstant}, {"opcode", 45, otherOpcode}} {
			planted, caught := 0, 0
			for n, r := range results {
				if r.Verdict != verdict.OK {
					continue
				}
				f := r.Output.Clone()
				var sites []func()
				for _, b := range f.Blocks {
					for i := range b.Instrs {
						sites = append(sites, kind.sites(tg, f.VirtRegs(), b, i)...)
					}
				}
				if len(sites) == 0 {
					continue
				}
				sites[gen.Seeded(1, uint64(n)).Intn(len(sites))]()
				planted++
				if check.Compare(tg, c.File.Funcs[n], f, oracle.Options{}).Verdict == verdict.Miscompile {
					caught++
				}
			}
			t.Logf("%s, %s: caught %d of %d", name, kind.name, caught, planted)
			if planted < 20 || 100*caught < kind.percent*planted {
				t.Errorf("%s, %s: want 20 planted, and %d%% caught", name, kind.name, kind.percent)
			}
		}
	}
}
