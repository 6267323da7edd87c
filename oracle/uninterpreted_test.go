package oracle_test

import (
	"cmp"
	"regexp"
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// An edit replaces the first occurrence of each text by the next, in turn.
type edit struct {
	name    string
	pairs   []string
	verdict verdict.Kind
	reason  string
	passes  oracle.Passes // OnlyMoving if it is not set
	unknown bool          // nothing is known of the passes
}

func pairs(texts ...string) []string { return texts }

const ok, wrong, unclear = verdict.OK, verdict.Miscompile, verdict.Inconclusive

// uninterpretedTests have functions with opcodes whose semantics are taken away, and what passes might do to each.
var uninterpretedTests = []struct {
	name, target, body string
	edits              []edit
}{
	{"values", "amdgpu", `
		liveins: $vgpr0, $vgpr1, $vgpr2_vgpr3
		$vgpr4 = V_MUL_F32_e64 1, $vgpr0, 0, $vgpr1, 0, 0, implicit $mode, implicit $exec
		$vgpr5 = V_SUB_F32_e32 $vgpr4, $vgpr1, implicit $mode, implicit $exec
		$vgpr6 = V_LDEXP_F32_e64 0, $vgpr5, 0, $vgpr0, 0, 0, implicit $mode, implicit $exec
		S_ENDPGM 0, implicit $vgpr6`, []edit{
		{name: "renamed", pairs: pairs("$vgpr4 =", "$vgpr9 =", "e32 $vgpr4", "e32 $vgpr9"), verdict: ok},
		{name: "another source", pairs: pairs("$vgpr4, $vgpr1", "$vgpr4, $vgpr0"), verdict: wrong, reason: "wrong value"},
		{name: "the same, by passes unknown", pairs: pairs("$vgpr4, $vgpr1", "$vgpr4, $vgpr0"), verdict: wrong, unknown: true},
		{name: "the same, by a pass that knows more", pairs: pairs("$vgpr4, $vgpr1", "$vgpr4, $vgpr0"), verdict: unclear, passes: oracle.Rewriting},
		{name: "a source that it loses", pairs: pairs("$vgpr4, $vgpr1", "$vgpr4, $vgpr8"), verdict: wrong, passes: oracle.Rewriting},
		{name: "commuted", pairs: pairs("1, $vgpr0, 0, $vgpr1", "0, $vgpr1, 1, $vgpr0"), verdict: ok},
		{name: "commuted without the modifiers", pairs: pairs("1, $vgpr0, 0, $vgpr1", "1, $vgpr1, 0, $vgpr0"), verdict: unclear, reason: "order of operands"},
		{name: "reversed", pairs: pairs("V_SUB_F32_e32 $vgpr4, $vgpr1", "V_SUBREV_F32_e32 $vgpr1, $vgpr4"), verdict: ok},
		{name: "swapped and not reversed", pairs: pairs("$vgpr4, $vgpr1", "$vgpr1, $vgpr4"), verdict: unclear},
		{name: "swapped and not commutable", pairs: pairs("$vgpr5, 0, $vgpr0", "$vgpr0, 0, $vgpr5"), verdict: wrong},
		{name: "rewritten", pairs: pairs("V_SUB_F32", "V_MAX_F32"), verdict: unclear, reason: "loses V_SUB_F32_e32 and gains V_MAX_F32_e32"},
		{name: "another immediate", pairs: pairs("e64 1,", "e64 2,"), verdict: unclear, reason: "an operand of V_MUL_F32_e64"},
		{name: "an implicit operand added", pairs: pairs("implicit $exec", "implicit $exec, implicit $vgpr2_vgpr3"), verdict: ok},
		{name: "deleted", pairs: pairs("$vgpr5 = V_SUB", "; V_SUB"), verdict: wrong, reason: "became undefined"},
		{name: "expanded to a move", pairs: pairs("V_SUB_F32_e32 $vgpr4,", "V_MOV_B32_e32"), verdict: unclear, reason: "loses V_SUB_F32_e32", passes: oracle.KeepingDeadValues},
	}},
	{"like opcodes", "amdgpu", `
		liveins: $vgpr0, $vgpr1
		$vgpr2 = V_MAX_F32_e32 $vgpr0, $vgpr0, implicit $mode, implicit $exec
		$vgpr3 = V_MIN_F32_e32 $vgpr1, $vgpr1, implicit $mode, implicit $exec
		S_ENDPGM 0, implicit $vgpr2, implicit $vgpr3`, []edit{
		{name: "rewritten into one that it has", pairs: pairs("V_MIN_F32", "V_MAX_F32"), verdict: unclear, reason: "loses V_MIN_F32_e32", passes: oracle.KeepingDeadValues},
	}},
	{"known bits", "amdgpu", `
		liveins: $vgpr0
		$vgpr1 = IMPLICIT_DEF
		$vgpr2 = DS_READ_U8_gfx9 $vgpr1, 0, 0, implicit $exec
		$vgpr3 = V_AND_B32_e32 255, $vgpr2, implicit $exec
		S_ENDPGM 0, implicit $vgpr3, implicit $vgpr0`, []edit{
		{name: "of an undefined result", pairs: pairs("V_AND_B32_e32 255,", "V_MOV_B32_e32"), verdict: unclear, passes: oracle.Rewriting},
		{name: "and a value lost beside it", pairs: pairs("255, $vgpr2,", "255, $vgpr2, implicit killed $vgpr0,"), verdict: wrong, passes: oracle.Rewriting},
	}},
	{"memory", "amdgpu", `
		liveins: $vgpr0, $vgpr1, $vgpr2
		$vgpr3 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec
		DS_WRITE_B32_gfx9 $vgpr1, $vgpr2, 0, 0, implicit $exec
		; here
		DS_WRITE_B32_gfx9 $vgpr2, $vgpr3, 4, 0, implicit $exec
		S_ENDPGM 0`, []edit{
		{name: "another value stored", pairs: pairs("$vgpr2, $vgpr3", "$vgpr2, $vgpr1"), verdict: wrong, reason: "at DS_WRITE_B32_gfx9"},
		{name: "another address loaded", pairs: pairs("gfx9 $vgpr0", "gfx9 $vgpr1"), verdict: wrong},
		{name: "a store deleted", pairs: pairs("DS_WRITE_B32_gfx9 $vgpr1", ";"), verdict: wrong, reason: "no such store"},
		{
			name: "a load moved past a store", pairs: pairs("$vgpr3 = DS", "; DS", "; here", "$vgpr3 = DS_READ_B32_gfx9 $vgpr0, 0, 0, implicit $exec"),
			verdict: unclear, reason: "memory accesses",
		},
	}},
	{"branches", "amdgpu", `
		liveins: $vgpr0, $vgpr1
		%0:vgpr_32 = COPY $vgpr0
		%1:vgpr_32 = COPY $vgpr1
	bb.1:
		%0 = V_RCP_F32_e32 %0, implicit $mode, implicit $exec
		V_CMP_LT_F32_e32 %0, %1, implicit-def $vcc, implicit $mode, implicit $exec
		S_CBRANCH_VCCNZ %bb.1, implicit $vcc
		S_BRANCH %bb.2
	bb.2:
		liveins: $vcc
		$sgpr0_sgpr1 = S_AND_B64 $exec, $vcc, implicit-def $scc
		S_CBRANCH_SCC1 %bb.4, implicit undef $scc
	bb.3:
		%0 = COPY %1
	bb.4:
		S_ENDPGM 0, implicit %0`, []edit{
		{name: "inverted", pairs: pairs("VCCNZ %bb.1", "VCCZ %bb.2", "S_BRANCH %bb.2", "S_BRANCH %bb.1"), verdict: ok},
		{name: "inverted with the targets kept", pairs: pairs("VCCNZ", "VCCZ"), verdict: wrong},
		{name: "another condition", pairs: pairs("e32 %0, %1", "e32 %1, %1"), verdict: wrong},
		{name: "a copy lost after a branch on undef", pairs: pairs("%0 = COPY %1", ""), verdict: wrong, reason: "at the return"},
	}},
	{"spills", "x86", `
		liveins: $xmm0, $xmm1
		%0:vr128 = COPY $xmm0
		%1:vr128 = COPY $xmm1
		%2:vr128 = SHA1MSG1rr %0, %1
		$xmm0 = COPY %2
		RET 0, $xmm0`, []edit{
		{name: "allocated", pairs: pairs("SHA1MSG1rr %0, %1", "SHA1MSG1rr $xmm0, $xmm1"), verdict: ok},
		{name: "a reload folded", pairs: pairs("%2:vr128 = SHA1MSG1rr %0, %1", x86Spill+"%1 :: (store (s128) into %stack.0)\n%2:vr128 = SHA1MSG1rm %0, %stack.0, 1, $noreg, 0, $noreg"), verdict: ok},
		{name: "another value spilled", pairs: pairs("%2:vr128 = SHA1MSG1rr %0, %1", x86Spill+"%0 :: (store (s128) into %stack.0)\n%2:vr128 = SHA1MSG1rm %0, %stack.0, 1, $noreg, 0, $noreg"), verdict: wrong},
	}},
	{"spills that have no semantics", "x86", `
		liveins: $fp0, $fp1
		ST_Fp32m %stack.0, 1, $noreg, 0, $noreg, $fp0, implicit-def $fpsw, implicit $fpcw
		ST_Fp32m %stack.1, 1, $noreg, 0, $noreg, $fp1, implicit-def $fpsw, implicit $fpcw
		$fp2 = LD_Fp32m %stack.0, 1, $noreg, 0, $noreg, implicit-def $fpsw, implicit $fpcw
		$fp3 = LD_Fp32m %stack.1, 1, $noreg, 0, $noreg, implicit-def $fpsw, implicit $fpcw
		RET 0, $fp2, $fp3`, []edit{
		{name: "in slots that are numbered anew", verdict: ok, passes: oracle.KeepingPhysicalWrites, pairs: pairs(
			"stack.0, 1, $noreg, 0, $noreg, $fp0", "stack.1, 1, $noreg, 0, $noreg, $fp0", "stack.1, 1, $noreg, 0, $noreg, $fp1", "stack.0, 1, $noreg, 0, $noreg, $fp1",
			"2 = LD_Fp32m %stack.0", "2 = LD_Fp32m %stack.1", "3 = LD_Fp32m %stack.1", "3 = LD_Fp32m %stack.0")},
	}},
	{"calls and exceptions", "aarch64", `
		successors: %bb.1, %bb.2
		liveins: $s0, $x1
		$s8 = FSQRTSr $s0, implicit $fpcr
		$x19 = COPY $x1
		BL @g, csr_aarch64_rt_mostregs, implicit-def dead $lr, implicit $sp
		B %bb.1
	bb.1:
		liveins: $s8
		$s0 = COPY $s8
		RET_ReallyLR implicit $s0
	bb.2 (landing-pad):
		liveins: $x19
		$x0 = COPY $x19
		TCRETURNdi @h, 0, csr_aarch64_aapcs, implicit $sp, implicit $x0`, []edit{
		{name: "in a register that is preserved", pairs: pairs("$s8 =", "$s9 =", "COPY $s8", "COPY $s9"), verdict: ok},
		{name: "in one that is clobbered", pairs: pairs("$s8 =", "$s7 =", "COPY $s8", "COPY $s7"), verdict: wrong},
		{name: "defined too late for the landing pad", pairs: pairs("$x19 = COPY $x1", "", "B %bb.1", "$x19 = COPY $xzr\nB %bb.1"), verdict: wrong},
	}},
	{"the last writes of physical registers", "aarch64", `
		liveins: $s0, $s1
		%0:fpr32 = COPY $s0
		$s2 = FSQRTSr %0, implicit $fpcr
		RET_ReallyLR`, []edit{
		{name: "allocated", pairs: pairs("%0:fpr32 = COPY $s0", "", "%0", "$s0"), verdict: ok, passes: oracle.KeepingPhysicalWrites},
		{name: "wrongly", pairs: pairs("%0:fpr32 = COPY $s0", "", "%0", "$s1"), verdict: wrong, passes: oracle.KeepingPhysicalWrites},
		{name: "by a pass that may delete them", pairs: pairs("%0:fpr32 = COPY $s0", "", "%0", "$s1"), verdict: unclear, reason: "no defined value"},
	}},
	{"an edge that no input takes", "aarch64", `
		liveins: $x0, $x1
		$x2 = MOVi64imm 1
		CBNZX $x2, %bb.2
	bb.1:
		liveins: $x1
		$x0 = COPY $x1
	bb.2:
		liveins: $x0
		RET_ReallyLR implicit $x0`, []edit{
		{name: "is walked", pairs: pairs("$x0 = COPY $x1", ""), verdict: wrong},
	}},
	{"an opcode of another release", "aarch64", `
		liveins: $x0, $x1
		$x2 = NOTIN19 $x0, $x1
		RET_ReallyLR`, []edit{
		{name: "is an event", pairs: pairs("$x0, $x1\nRET", "$x0, $x0\nRET"), verdict: wrong, reason: "at NOTIN19"},
	}},
}

const x86Spill = "MOVAPSmr %stack.0, 1, $noreg, 0, $noreg, "

var withoutSemantics = regexp.MustCompile(`_F32_|^DS_|^SHA1|_Fp32m|^FSQRT`)

func TestUninterpreted(t *testing.T) {
	const head = "name: f\ntracksRegLiveness: true\nstack:\n  - { id: 0, type: spill-slot, size: 16 }\n  - { id: 1, type: spill-slot, size: 16 }\nbody: |\n  bb.0:"
	for _, test := range uninterpretedTests {
		tg, err := target.Named(test.target)
		if err != nil {
			t.Fatal(err)
		}
		indent := strings.NewReplacer("\nbb.", "\n  bb.", "\n", "\n    ")
		text := strings.ReplaceAll(test.body, "\t", "")
		resolve := func(body string) *target.Code {
			file, err := mir.Parse("test.mir", head+indent.Replace(body))
			if err != nil {
				t.Fatal(err)
			}
			code := tg.Resolve(file.Funcs[0])
			for _, b := range code.Blocks {
				for i := range b.Instrs {
					if withoutSemantics.MatchString(b.Instrs[i].Opcode) {
						b.Instrs[i].Op = nil
					}
				}
			}
			return code
		}
		for _, e := range test.edits {
			t.Run(test.name+"/"+e.name, func(t *testing.T) {
				edited := text
				for i := 0; i < len(e.pairs); i += 2 {
					if !strings.Contains(edited, e.pairs[i]) {
						t.Fatalf("there is no %q", e.pairs[i])
					}
					edited = strings.Replace(edited, e.pairs[i], e.pairs[i+1], 1)
				}
				opts := oracle.Options{Passes: cmp.Or(e.passes, oracle.OnlyMoving)}
				if e.unknown {
					opts.Passes = oracle.UnknownPasses
				}
				r := oracle.Compare(resolve(text), resolve(edited), opts)
				if r.Verdict != e.verdict || !strings.Contains(r.Reason, e.reason) {
					t.Errorf("got %s: %s\nwant %s: %s", r.Verdict, r.Reason, e.verdict, e.reason)
				}
			})
		}
	}
}
