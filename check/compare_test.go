package check_test

import (
	"strings"
	"testing"

	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// TestCompare judges pairs of bodies without llc. In each, "X" stands for before in the input and
// for after in the output.
func TestCompare(t *testing.T) {
	const body = `
			liveins: $vgpr0, $vgpr1, $vgpr2_vgpr3
			X
			USE 1, $vgpr0
			S_ENDPGM 0`
	amdgpu, err := target.Named("amdgpu")
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct {
		before, after string
		verdict       verdict.Kind
		reason        string
	}{
		{"$vgpr4_vgpr5 = COPY $vgpr1", "", verdict.Lint, "in the input, COPY between unequal widths"},
		{"$vgpr4 = COPY $vgpr1", "$vgpr4 = COPY $vgpr2_vgpr3", verdict.Lint, "COPY between unequal widths"},
		{"$vgpr4 = COPY $vgpr1", "$vgpr4 = V_MOV_B32_e32 $noreg", verdict.Lint, "move from $noreg"},
		{"DEF 2, def $vgpr4, 10, def $vgpr6_vgpr7", "DEF 2, def $vgpr6, 10, def $vgpr6_vgpr7", verdict.Lint, "explicit defs overlap"},
		{
			"$vgpr5 = IMPLICIT_DEF\n\t\t\tDEF 2, def early-clobber $vgpr4, 9, $vgpr5",
			"$vgpr5 = IMPLICIT_DEF\n\t\t\tDEF 2, def early-clobber $vgpr5, 9, $vgpr5", verdict.Lint, "early-clobber def overlaps a use",
		},
		{"$vgpr4 = V_NOT_B32_e32 $vgpr1", "$vgpr5 = V_NOT_B32_e32 $vgpr4", verdict.Lint, "read of a lane that nothing defines"},
		{"", "SI_SPILL_V32_SAVE $vgpr40, %stack.0, $sp_reg, 0", verdict.OK, ""},
		{"", "$sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, @outlined", verdict.Inconclusive, "calls are not followed"},
		{
			"$vgpr5 = COPY $vgpr1\n\t\t\t$vgpr4 = V_NOT_B32_e32 $vgpr1",
			"$vgpr5 = COPY killed $vgpr1\n\t\t\t$vgpr4 = V_NOT_B32_e32 $vgpr1", verdict.Lint, "read of a lane that nothing defines",
		},
		{
			"$vgpr6_vgpr7 = COPY $vgpr3_vgpr4",
			"$vgpr6 = V_MOV_B32_e32 $vgpr3\n\t\t\t$vgpr7 = V_MOV_B32_e32 $vgpr4, implicit $vgpr3_vgpr4", verdict.OK, "",
		},
		{"$vgpr0 = V_MOV_B32_e32 0", "$vgpr0 = V_XOR_B32_e32 undef $vgpr7, undef $vgpr7", verdict.OK, ""},
		{"$vgpr0 = V_MOV_B32_e32 0", "$vgpr0 = V_XOR_B32_e32 undef $vgpr7, undef $vgpr8", verdict.Miscompile, "became undefined"},
		{"$vgpr0 = V_MOV_B32_e32 1", "$vgpr0 = V_MOV_B32_e32 2", verdict.Miscompile, "at use 1, lane 0 of $vgpr0: expected 0x00000001, got 0x00000002"},
		{"GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 0, 0", "GLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 4, 0", verdict.Miscompile, "at the exit, memory at"},
		{"$vgpr0 = COPY $vgpr1", "$vgpr0 = V_CVT_OFF_F32_I4_e32 $vgpr1", verdict.Inconclusive, "V_CVT_OFF_F32_I4_e32 comes where the input has use 1"},
		{"$vgpr63 = COPY $vgpr1\n\t\t\tUSE 2, $vgpr63", "USE 2, $vgpr63", verdict.Inconclusive, "may have reserved"},
		{
			"$vgpr63 = COPY $vgpr1\n\t\t\t$vgpr0 = COPY $vgpr63",
			"$vgpr63 = COPY $vgpr1\n\t\t\t$vgpr63 = COPY $vgpr2\n\t\t\t$vgpr0 = COPY $vgpr63", verdict.Inconclusive, "may have reserved",
		},
		{"$vgpr0 = COPY $vgpr1", "$vgpr63 = COPY $vgpr2\n\t\t\t$vgpr0 = COPY $vgpr63", verdict.Miscompile, "wrong value"},
		{
			"%0:_(s32) = G_CONSTANT i32 1\n\t\t\t%1:_(s1) = G_TRUNC %0\n\t\t\tS_NOP 0, implicit %1",
			"%0:_(s32) = G_CONSTANT i32 255\n\t\t\t%1:_(s1) = G_TRUNC %0\n\t\t\tS_NOP 0, implicit %1", verdict.OK, "",
		},
		{"$vgpr4 = COPY $vgpr0", "$vgpr4 = COPY killed $vgpr0", verdict.Miscompile, "a killed or dead flag has ended it"},
		{
			"%0:vreg_64 = COPY $vgpr2_vgpr3\n\t\t\tGLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 0, 0",
			"%0:vreg_64 = COPY killed $vgpr2_vgpr3\n\t\t\tGLOBAL_STORE_DWORD $vgpr2_vgpr3, $vgpr1, 0, 0", verdict.Miscompile, "got undef (the value is still there",
		},
		{"%0:_(s32) = G_IMPLICIT_DEF", "%0:_(s32) = G_FREEZE $noreg", verdict.Lint, "generic instruction reads $noreg"},
		{"$exec = S_MOV_B64 0", "$exec = S_MOV_B64 0", verdict.OK, ""},
		{"$exec = S_MOV_B64 0", "", verdict.Miscompile, "the mask of threads"},
		{"$vgpr0 = IMPLICIT_DEF", "$vgpr0 = IMPLICIT_DEF", verdict.Inconclusive, "no defined value"},
		{"S_CBRANCH_SCC1 %bb.0, implicit undef $scc", "", verdict.OK, ""},
		{"S_BRANCH %bb.0", "S_BRANCH %bb.0", verdict.Inconclusive, "step limit"},
	} {
		before := amdgpuFunc(t, strings.Replace(body, "X", test.before, 1)).Funcs[0]
		after := amdgpuFunc(t, strings.Replace(body, "X", test.after, 1)).Funcs[0]
		if r := check.Compare(amdgpu, before, after, oracle.Options{}); r.Verdict != test.verdict || !strings.Contains(r.Reason, test.reason) {
			t.Errorf("%s => %s\n got %s: %s\nwant %s: %s", test.before, test.after, r.Verdict, r.Reason, test.verdict, test.reason)
		}
	}
}

// TestCopyDoesNotDefineTheRest has an input that already reads a byte which no instruction defines.
func TestCopyDoesNotDefineTheRest(t *testing.T) {
	file := parseText(t, `name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $b2
    $b4 = COPY $b2
    INLINEASM &"; use 1", 1, 9, $h4
`)
	c := mir.Case{File: file, Args: []string{"-mtriple=aarch64", "-run-pass=postrapseudos"}}
	if r := judge(t, checkerFor(t, testenv.LLC(t)), c)[0]; r.Verdict != verdict.OK {
		t.Errorf("got %s: %s", r.Verdict, r.Reason)
	}
}

// TestMoveInDisguise copies a partly defined register with an opcode that is not always a move, or has no semantics.
func TestMoveInDisguise(t *testing.T) {
	for _, test := range []struct {
		triple, live, before, after, use string
		want                             verdict.Kind
	}{
		{"riscv64", "$f0_f", "$f1_d = COPY $f0_d", "$f1_d = FSGNJ_D $f0_d, $f0_d", "$f1_f", verdict.OK},
		{"riscv64", "$f0_f", "$f1_d = COPY $f0_d", "$f1_d = FSGNJN_D $f0_d, $f0_d", "$f0_f", verdict.Lint},
		{"armv7", "$d2", "$q2 = COPY $q1", "$q2 = MQPRCopy $q1", "$d4", verdict.OK},
		{"armv7", "$d2", "$q2 = COPY $q1", "$q3 = MQPRCopy $q2", "$d2", verdict.Lint},
	} {
		with := func(instr string) *mir.Func {
			return parseText(t, "name: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: "+test.live+"\n    "+instr+
				"\n    INLINEASM &\"; use 1\", 1, 9, "+test.use+"\n").Funcs[0]
		}
		if r := check.Compare(target.ForTriple(test.triple), with(test.before), with(test.after), oracle.Options{}); r.Verdict != test.want {
			t.Errorf("%s is %s: %s\nwant %s", test.after, r.Verdict, r.Reason, test.want)
		}
	}
}

// TestCallOfSymbolInOldDialect has llc 6's spelling, in which $ starts a symbol.
func TestCallOfSymbolInOldDialect(t *testing.T) {
	call := func(symbol string) *mir.Func {
		return parseText(t, "name: f\nbody: |\n  bb.0:\n    liveins: %x0\n    BL "+symbol+", csr_aarch64_aapcs, implicit-def %lr, implicit %x0\n").Funcs[0]
	}
	aarch64, err := target.Named("aarch64")
	if err != nil {
		t.Fatal(err)
	}
	for symbol, same := range map[string]bool{`$"callee"`: true, `$"other"`: false} {
		if r := check.Compare(aarch64, call(`$"callee"`), call(symbol), oracle.Options{}); (r.Verdict == verdict.OK) != same {
			t.Errorf("with %s in the output, got %s: %s", symbol, r.Verdict, r.Reason)
		}
	}
}

// TestLaneThatIsNoLiveIn has an input that reads a lane which its block does not list, and which an
// expansion may therefore take as a temporary.
func TestLaneThatIsNoLiveIn(t *testing.T) {
	const body = `
			DEF 1, def $vgpr0_vgpr1
			X
		bb.1:
			liveins: LISTED
			USE 2, $vgpr0_vgpr1`
	const temporary = "$vgpr2 = V_MOV_B32_e32 killed $vgpr1, implicit $exec"
	amdgpu, err := target.Named("amdgpu")
	if err != nil {
		t.Fatal(err)
	}
	for listed, sure := range map[string]bool{"$vgpr0": false, "$vgpr0, $vgpr1": true} {
		with := func(x string) *mir.Func {
			return amdgpuFunc(t, strings.NewReplacer("X", x, "LISTED", listed).Replace(body)).Funcs[0]
		}
		if r := check.Compare(amdgpu, with(""), with(temporary), oracle.Options{}); r.Verdict.Failed() != sure {
			t.Errorf("with %s live in, got %s: %s", listed, r.Verdict, r.Reason)
		}
	}
}

// TestDebugValueChangesCode shows a bug of llc 19: dead-mi-elimination keeps a def of a physical
// register that only a DBG_VALUE reads.
func TestDebugValueChangesCode(t *testing.T) {
	f := amdgpuFunc(t, `
			DEF 1, def %0:vgpr_32
			$vgpr1 = COPY %0
			DBG_VALUE $vgpr1, $noreg, !4, !DIExpression(), debug-location !5
			USE 2, %0
			S_ENDPGM 0`).Funcs[0]
	ck := checkerFor(t, testenv.Version(t, 19))
	for pass, want := range map[string]verdict.Kind{"dead-mi-elimination": verdict.Lint, "machine-cse": verdict.OK} {
		c := mir.Case{File: gen.File(f), Args: []string{"-mtriple=amdgcn", "-run-pass=" + pass}}
		if r := judge(t, ck, c)[0]; r.Verdict != want {
			t.Errorf("%s: got %s, want %s: %s", pass, r.Verdict, want, r.Reason)
		}
	}
}

// TestBlame shows a bug of llc 19's coalescer, which loses a value over an identity copy.
func TestBlame(t *testing.T) {
	c := mir.Case{
		File: amdgpuFunc(t, `
			DEF 1, def %0:vreg_96
			%0:vreg_96 = COPY %0
			USE 2, %0.sub0
			%1:vreg_96 = COPY %0
			S_ENDPGM 0`),
		Args: []string{"-mtriple=amdgcn", "-run-pass=rename-independent-subregs,register-coalescer,greedy,virtregrewriter"},
	}
	r, err := checkerFor(t, testenv.Version(t, 19)).Blame(t.Context(), c)
	if err != nil || r.Verdict != verdict.Miscompile || r.Pass != "register-coalescer" || r.Mismatch.Observer != "use 2" {
		t.Errorf("got %s in %q: %s, %v", r.Verdict, r.Pass, r.Reason, err)
	}
}
