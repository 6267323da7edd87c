package check_test

import (
	"strings"
	"testing"

	"mirfuzz/mir"
)

// amdgpuFunc makes a file of a body.
func amdgpuFunc(t testing.TB, body string) *mir.File {
	return parseText(t, `---
name: f
tracksRegLiveness: true
machineFunctionInfo:
  isEntryFunction: true
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
  stackPtrOffsetReg: '$sgpr32'
body: |
  bb.0:`+spelledOut(body)+"\n...\n")
}

// ruleTests has a function for each rule of the oracle.
var ruleTests = []llcRule{
	{
		rule: "poison may become anything", passes: "register-coalescer", body: `
			DEF 1, def %0:vreg_64
			undef %1.sub0:vreg_64 = COPY %0.sub0
			USE 2, %1
			USE 3, %0`,
		shows: `(?s)def %1\n.*use 2.* %1\n`,
	},
	{
		rule: "poison is tracked by bit", passes: "greedy,virtregrewriter", body: `
			%0:vgpr_32 = IMPLICIT_DEF
			%1:vgpr_32 = V_LSHLREV_B32_e32 16, %0, implicit $exec
			%2:vgpr_32 = V_OR_B32_e32 5, %1, implicit $exec
			USE 1, %2`,
		shows: `V_OR_B32_e32 5`, damage: [2]string{`V_OR_B32_e32 5`, "V_OR_B32_e32 13"},
	},
	{
		rule: "observers are explicit operands, matched by id", passes: "greedy,virtregrewriter", body: `
			DEF 1, def %0:vgpr_32
			DEF 2, def %1:vgpr_32
			USE 3, %0
			USE 4, %1`,
		shows: `use 3`, damage: [2]string{`use 3`, "use 5"},
	},
	{
		rule: "in an output, an implicit-def of a tuple changes no value", passes: "postrapseudos", body: `
			liveins: $vgpr1_vgpr2
			$vgpr0_vgpr1 = COPY $vgpr1_vgpr2
			USE 2, $vgpr0_vgpr1`,
		shows: `implicit-def \$vgpr0_vgpr1`, damage: [2]string{`V_MOV_B32_e32 \$vgpr2`, "V_MOV_B32_e32 $$vgpr1"},
	},
	{
		rule: "the same, after a part of the tuple is written", passes: "postrapseudos", body: `
			$vgpr4_vgpr5 = V_MOV_B64_PSEUDO 1, implicit $exec
			USE 1, $vgpr4_vgpr5`,
		shows: `\$vgpr5 = .*implicit-def \$vgpr4_vgpr5`,
	},
	{
		rule: "the same for VCC, which other opcodes do write implicitly", passes: "postrapseudos", body: `
			$vcc = S_MOV_B64_IMM_PSEUDO 1311768467463790320
			USE 1, $vcc`,
		shows: `\$vcc_hi = S_MOV_B32 305419896, implicit-def \$vcc`, damage: [2]string{`305419896`, "7"},
	},
	{
		rule: "the same for an uninterpreted opcode", passes: "machine-cp", body: `
			liveins: $vgpr0, $vgpr1
			$vcc_lo = V_READLANE_B32 $vgpr0, 3, implicit-def $vcc
			USE 1, $vcc_lo`,
		shows: `V_READLANE_B32 \$vgpr0`, damage: [2]string{`V_READLANE_B32 \$vgpr0`, "V_READLANE_B32 $$vgpr1"},
	},
	{
		rule: "in an input, it poisons the lanes that are not written", passes: "machine-cp", body: `
			liveins: $vgpr5
			$vgpr1 = COPY $vgpr5
			$vgpr0 = V_MOV_B32_e32 1, implicit $exec, implicit-def $vgpr0_vgpr1
			USE 1, $vgpr0_vgpr1`,
		shows: `liveins: \$vgpr5\s+\$vgpr0 = V_MOV`,
	},
	{
		rule: "an undef use reads poison", passes: "greedy,virtregrewriter", body: `
			DEF 1, def %0:vgpr_32
			DEF 2, def %1:vgpr_32
			USE 3, undef %1
			USE 4, %0`,
		shows: `dead renamable`, damage: [2]string{`use 4", 1 /\* sideeffect attdialect \*/, 9 /\* reguse \*/, killed`, `use 4", 1, 9, undef`},
	},
	{
		rule: "except in lanes that another operand reads", passes: "machine-cp", body: `
			liveins: $vgpr1
			$vgpr0 = V_MOV_B32_e32 undef $vgpr1, implicit $exec, implicit $vgpr1
			USE 1, $vgpr0`,
		shows: `undef \$vgpr1`, damage: [2]string{`, implicit \$vgpr1`, ""},
	},
	{
		rule: "in an input, that operand must be implicit", passes: "machine-cp", body: `
			liveins: $vgpr8
			$vgpr1 = COPY $vgpr8
			INLINEASM &"; use 1", 1, 65545 /* reguse:VGPR_32 */, renamable $vgpr1, 9, undef $vgpr1`,
		shows: `\$vgpr8, 9 /\* reguse \*/, undef \$vgpr1`,
	},
	{
		rule: "KILL changes no value", passes: "greedy,virtregrewriter", body: `
			liveins: $vgpr0
			undef %0.sub0:vreg_64 = COPY $vgpr0, implicit $exec
			%0.sub1:vreg_64 = V_MOV_B32_e32 1, implicit $exec
			USE 1, %0`,
		shows: `= KILL`,
	},
	{
		rule: "an undef def poisons the other lanes", passes: "machine-scheduler", body: `
			DEF 1, def %0:vreg_64
			%0.sub1:vreg_64 = V_MOV_B32_e32 1, implicit $exec
			USE 2, %0`,
		shows: `\n +%0.sub1`, damage: [2]string{`%0\.sub1`, "undef %0.sub1"},
	},
	{
		rule: "killed poisons", passes: "greedy,virtregrewriter", body: `
			DEF 1, def %0:vgpr_32
			USE 2, %0
			USE 3, %0`,
		shows: `reguse \*/, renamable`, damage: [2]string{`reguse \*/, renamable`, "reguse */, killed renamable"},
	},
	{
		rule: "except lanes that are defined again", passes: "greedy,virtregrewriter -enable-subreg-liveness=false", body: `
			DEF 1, def %0:vreg_64
			%0.sub1:vreg_64 = V_MOV_B32_e32 1, implicit $exec
			USE 2, %0`,
		shows: `implicit killed \$vgpr0_vgpr1, implicit-def \$vgpr0_vgpr1`,
	},
	{
		rule: "dead poisons", passes: "greedy,virtregrewriter", body: `
			DEF 1, def %0:vgpr_32
			USE 2, %0`,
		shows: `def renamable`, damage: [2]string{`def renamable`, "def dead renamable"},
	},
	{
		rule: "except lanes that are defined live", passes: "register-coalescer", body: `
			%0:sreg_64 = S_MOV_B64 7
			$sgpr8 = COPY %0.sub0
			USE 1, $sgpr8`,
		shows: `dead \$sgpr8_sgpr9 = S_MOV_B64 7, implicit-def \$sgpr8|\$sgpr8 = S_MOV_B32 7`,
	},
	{
		rule: "an early-clobber def is written first", passes: "greedy,virtregrewriter", body: `
			liveins: $vgpr7
			%0:vgpr_32 = COPY $vgpr7
			INLINEASM &"; op 1", 1, 11, def early-clobber %1:vgpr_32, 9, %0`,
		shows: `early-clobber renamable \$vgpr0`, damage: [2]string{`early-clobber renamable \$vgpr0`, "early-clobber renamable $$vgpr7"},
	},
	{
		rule: "asm with no id matches by order", passes: "greedy,virtregrewriter", body: `
			INLINEASM &"", 1, 10, def %0:vgpr_32
			INLINEASM &"", 1, 10, def %1:vgpr_32
			INLINEASM &"", 1, 9, %0
			INLINEASM &"", 1, 9, %1`,
		shows: `killed renamable \$vgpr0`, damage: [2]string{`killed renamable \$vgpr0`, "renamable $$vgpr1"},
	},
	{
		rule: "the input's implicit operands on a no-op are observed", passes: "greedy,virtregrewriter", body: `
			S_NOP 0, implicit-def undef %0.sub0:vreg_64
			S_NOP 0, implicit-def %0.sub1
			S_NOP 0, implicit %0.sub1, implicit %0.sub0`,
		shows: `implicit killed renamable \$vgpr1`, damage: [2]string{`implicit killed renamable \$vgpr1`, "implicit renamable $$vgpr0"},
	},
	{
		rule: "so are those on a return", passes: "register-coalescer", body: `
			%0:vgpr_32 = V_MOV_B32_e32 3, implicit $exec
			$vgpr0 = COPY %0
			S_ENDPGM 0, implicit $vgpr0`,
		shows: `\$vgpr0 = V_MOV_B32_e32 3`, damage: [2]string{`V_MOV_B32_e32 3`, "V_MOV_B32_e32 4"},
	},
	{
		rule: "copy expansion alone keeps every defined register", passes: "postrapseudos", body: `
			liveins: $vgpr0, $vgpr1
			$vgpr2 = COPY $vgpr0`,
		shows: `V_MOV_B32_e32 \$vgpr0`, damage: [2]string{`V_MOV_B32_e32 \$vgpr0`, "V_MOV_B32_e32 $$vgpr1"},
	},
	{
		rule: "except one that it takes as a temporary", passes: "postrapseudos -mcpu=gfx908", body: `
			liveins: $agpr0_agpr1, $vgpr9
			$vgpr1 = COPY $vgpr9
			$agpr5_agpr6 = COPY $agpr0_agpr1
			$agpr0_agpr1 = COPY $agpr5_agpr6`,
		shows: `\$vgpr1 = V_ACCVGPR_READ`,
	},
	{
		rule: "even if it drops an identity copy of that one", passes: "postrapseudos -mcpu=gfx908", body: `
			liveins: $agpr0, $vgpr0
			$vgpr0 = COPY $vgpr0
			$agpr1 = COPY $agpr0
			$agpr0 = COPY $agpr1`,
		shows: `\$agpr0 = V_ACCVGPR_WRITE_B32_e64 (killed )?\$vgpr\d`,
	},
	{
		rule: "spills go through their slot, and calls clobber", passes: "greedy,virtregrewriter -stress-regalloc=2", body: `
			DEF 1, def %0:vgpr_32
			DEF 2, def %1:vgpr_32
			dead $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, csr_amdgpu
			USE 3, %0
			USE 4, %1`,
		shows: `RESTORE %stack.1`, damage: [2]string{`RESTORE %stack\.1`, "RESTORE %stack.0"},
	},
}

func TestOracleRules(t *testing.T) {
	for _, test := range ruleTests {
		t.Run(test.rule, func(t *testing.T) {
			if !strings.Contains(test.body, "S_ENDPGM") {
				test.body += "\n\t\t\tS_ENDPGM 0"
			}
			test.run(t, "amdgcn -mcpu=gfx900", amdgpuFunc)
		})
	}
}

// TestSelectedConditions follows a generic condition into SCC and out of it again.
func TestSelectedConditions(t *testing.T) {
	selectable := func(t testing.TB, body string) *mir.File {
		file := returning(t, body, "S_ENDPGM 0, implicit %3")
		file.Funcs[0].Set("legalized", "true")
		file.Funcs[0].Set("regBankSelected", "true")
		return file
	}
	const sources = `
			liveins: $sgpr4, $sgpr5
			%0:sgpr(s32) = COPY $sgpr4
			%1:sgpr(s32) = COPY $sgpr5
			`
	for _, test := range []llcRule{
		{rule: "a copy of SCC is 0 or 1", body: "%3:sgpr(s32) = G_ICMP intpred(ult), %0, %1", shows: `COPY \$scc`, damage: [2]string{"CMP_LT", "CMP_LE"}},
		{rule: "an addition leaves its carry", body: "%2:sgpr(s32), %3:sgpr(s32) = G_UADDO %0, %1", shows: `S_ADD_U32`, damage: [2]string{"ADD_U32", "ADD_I32"}},
		{rule: "a subtraction leaves its borrow", body: "%2:sgpr(s32), %3:sgpr(s32) = G_USUBO %0, %1", shows: `S_SUB_U32`, damage: [2]string{"SUB_U32", "SUB_I32"}},
	} {
		test.passes, test.body = "instruction-select", sources+test.body
		t.Run(test.rule, func(t *testing.T) { test.run(t, "amdgcn -mcpu=gfx900", selectable) })
	}
}
