package check_test

import (
	"math"
	"slices"
	"testing"

	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

func aarch64Func(t testing.TB, body string) *mir.File { return returning(t, body, "RET_ReallyLR") }

func TestAArch64Rules(t *testing.T) {
	const allocate = "livevars,twoaddressinstruction,register-coalescer,greedy,virtregrewriter"
	for _, test := range []llcRule{
		{
			rule: "an undef use has the lanes that an implicit operand reads", passes: "postrapseudos -mcpu=cyclone", body: `
			liveins: $w0
			$w1 = COPY $w0
			USE 1, $w1`,
			shows: `\$x1 = ORRXrr \$xzr, undef \$x0, implicit \$w0`, damage: [2]string{`, implicit \$w0`, ""},
		},
		{
			rule: "a move of the wide register brings the zeros of a narrow def", passes: "postrapseudos -mcpu=cyclone", body: `
			liveins: $w2
			$w1 = ORRWrr $wzr, $w2, implicit-def $x1
			$x3 = SUBREG_TO_REG 0, $w1, %subreg.sub_32
			USE 1, $x3`,
			shows: `\$x3 = ORRXrr \$xzr, undef \$x1, implicit \$w1`, damage: [2]string{`ORRWrr \$wzr,`, "COPY"},
		},
		{
			rule: "an undef read of the zero register is poison in an input", passes: "postrapseudos", body: `
			liveins: $x0
			$x1 = COPY undef $xzr
			USE 1, $x1
			USE 2, $x0`,
			shows: `\$x1 = KILL undef \$xzr`,
		},
		{
			rule: "a dead def keeps the lanes that are defined live", passes: "register-coalescer", body: `
			%0:gpr64 = MOVi64imm 7
			$w1 = COPY %0.sub_32
			USE 1, $w1`,
			shows: `dead \$x1 = MOVi64imm 7, implicit-def \$w1`, damage: [2]string{`, implicit-def \$w1`, ""},
		},
		{
			rule: "the lanes of an index depend on the class", passes: "register-coalescer", llc: 22, body: `
			DEF 1, def %0:qq
			%1:fpr128 = COPY %0.qsub1
			USE 2, %1.dsub
			DEF 3, def %2:dd
			USE 4, %2.dsub1`,
			shows: `(?s)use 2[^\n]*\.dsub1.*use 4[^\n]*\.dsub1`, damage: [2]string{`(use 4[^\n]*)\.dsub1`, "$1.dsub0"},
		},
		{
			rule: "indexes are composed and joined", passes: "register-coalescer", llc: 19, body: `
			DEF 1, def %0:qqq
			%1:dd = COPY %0.qsub1_then_dsub_qsub2_then_dsub
			USE 2, %1.dsub1`,
			shows: `use 2.*\.qsub2_then_dsub\n`, damage: [2]string{`qsub2_then`, "qsub1_then"},
		},
		{
			rule: "tuples wrap around, and those of D registers have gaps", passes: "postrapseudos", body: `
			liveins: $d31_d0_d1
			$d0_d1_d2 = COPY $d31_d0_d1
			USE 1, $d0_d1_d2`,
			shows: `\$d0 = ORRv8i8 \$d31`, damage: [2]string{`\$d31, \$d31`, "$$d1, $$d1"},
		},
		{
			rule: "a real write zeroes the rest, even with undef, and a COPY does not", passes: "livevars,twoaddressinstruction,register-coalescer", body: `
			DEF 1, def %0:gpr32
			%1:gpr32 = ORRWrr $wzr, %0
			%2:gpr64 = SUBREG_TO_REG 0, %1, %subreg.sub_32
			USE 2, %2`,
			shows: `undef %\d+\.sub_32:gpr64 = ORRWrr`, damage: [2]string{`ORRWrr \$wzr,`, "COPY"},
		},
		{
			rule: "the same after allocation", passes: allocate, body: `
			DEF 1, def %0:gpr64
			%1:fpr64 = FMOVXDr %0
			%2:fpr128 = SUBREG_TO_REG 0, %1, %subreg.dsub
			USE 2, %2`,
			shows: `\$d0 = FMOVXDr .*implicit-def \$q0`, damage: [2]string{`FMOVXDr`, "COPY"},
		},
		{
			rule: "a move with no implicit-def of the wide register promises nothing", passes: "machine-cp -mcp-use-is-copy-instr", body: `
			liveins: $x0
			$x8 = ORRXrs $xzr, $x0, 0
			$w8 = ORRWrs $wzr, $w0, 0
			USE 1, $x8`,
			shows: `ORRXrs \$xzr, \$x0, 0\n.*use 1`,
		},
		{
			rule: "with one, it does", passes: "machine-cp -mcp-use-is-copy-instr", body: `
			liveins: $x0
			$x8 = ORRXrs $xzr, $x0, 0
			$w8 = ORRWrs $wzr, $w0, 0, implicit-def $x8
			USE 1, $x8`,
			shows: `ORRWrs`, damage: [2]string{`\$w8 = ORRWrs.*`, "$$x8 = ORRXrs $$xzr, $$x0, 0"},
		},
		{
			rule: "an INSERT_SUBREG of a real result into nothing zeroes the rest", passes: "legalizer,regbankselect,instruction-select", llc: 14, body: `
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(s32) = G_CTPOP %0
			$w0 = COPY %1
			USE 1, $w0`,
			shows: `INSERT_SUBREG .*hsub`, damage: [2]string{`UADDLVv8i8v (%\d+)`, "COPY $1.hsub"},
		},
		{
			rule: "the zero register ignores writes", passes: "aarch64-dead-defs", body: `
			DEF 1, def %0:gpr32
			DEF 2, def %1:gpr32
			dead %2:gpr32 = SUBSWrr %0, %1, implicit-def $nzcv
			%3:gpr32 = CSINCWr $wzr, $wzr, 3, implicit $nzcv
			USE 3, %3`,
			shows: `\$wzr = SUBSWrr`, damage: [2]string{`SUBSWrr %0, %1`, "SUBSWrr %1, %0"},
		},
		{
			rule: "a call preserves only the low half of a Q register", passes: "greedy,virtregrewriter", body: `
			DEF 1, def %0:fpr64
			BL &callee, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp
			USE 2, %0
			DEF 3, implicit-def $q0
			%1:fpr128 = COPY $q0
			BL &callee, csr_aarch64_aapcs, implicit-def dead $lr, implicit $sp
			USE 4, %1`,
			shows: `(?s)\$d8.*STRQui.*LDRQui`, damage: [2]string{`(?s)STRQui[^\n]*(.*)LDRQui[^\n]*`, "$$q9 = COPY $$q0${1}COPY $$q9"},
		},
		{
			rule: "tuples are spilled whole", passes: "greedy,virtregrewriter", body: `
			DEF 1, def %0:qq
			DEF 2, def %1:xseqpairsclass
			BL &callee, csr_aarch64_noregs, implicit-def dead $lr, implicit $sp
			USE 3, %0
			USE 4, %1`,
			shows: `(?s)ST1Twov2d.*STPXi.*LD1Twov2d.*LDPXi`, damage: [2]string{`(LDPXi %stack.\d), 0`, "$1, 1"},
		},
		{
			rule: "a moved pointer is tied to its early-clobber def", passes: allocate, body: `
			DEF 1, def %0:gpr64common
			early-clobber %1:gpr64common, %2:gpr32 = LDRWpost %0, 4
			USE 2, %1
			USE 3, %2`,
			shows: `early-clobber renamable \$x8, .* LDRWpost`, damage: [2]string{`LDRWpost`, "LDRWpre"},
		},
	} {
		t.Run(test.rule, func(t *testing.T) { test.run(t, "aarch64", aarch64Func) })
	}
}

func TestMalformedAArch64(t *testing.T) {
	malform(t, aarch64(t), "$nzcv", 6, aarch64Func(t, `
			liveins: $x0, $q0_q1, $nzcv
			%0:_(s64) = COPY $x0
			%1:_(s1) = G_TRUNC %0
			%2:_(<4 x s32>) = COPY $q0
			%3:_(s128) = COPY $q1
			%4:_(<16 x s3>) = G_IMPLICIT_DEF
			OP $x0, $w0, $b0, $q0, $q0_q1, $xzr, $noreg, %0, %1, %2, %3, %4, 0, 1, -1, 64, 4096, i32 0, @g, %stack.0, %const.0, intpred(eq), shufflemask(9)
			USE 1, $x0`).Funcs[0])
}

// malform gives every opcode up to most operands of all kinds, as a user's file may. They are those
// of the frame's instruction OP. The oracle must not panic, nor find that a function differs from itself.
func malform(t *testing.T, tg *target.Target, status string, most int, frame *mir.Func) {
	ch, instrs := gen.Seeded(1, 0), frame.Blocks[0].Instrs
	in := instrs[slices.IndexFunc(instrs, func(in *mir.Instr) bool { return in.Opcode == "OP" })]
	operands := append(in.Ops, mir.Operand{Kind: mir.Imm, Imm: math.MaxInt64})
	flags := target.ParseShape("OP implicit-def " + status + ", implicit " + status)[0].Ops
	for _, in.Opcode = range slices.Sorted(slices.Values(tg.Opcodes())) {
		for range 15 {
			in.Ops, in.NumDefs, in.Mem = nil, 0, []string{"", "(load (s16))", "(store 99)"}[ch.Intn(3)]
			for range 1 + ch.Intn(most) {
				in.Ops = append(in.Ops, operands[ch.Intn(len(operands))])
			}
			in.Ops = append(in.Ops, flags[:ch.Intn(2)*2]...)
			if in.Ops[0].IsReg() && ch.Intn(4) > 0 {
				in.Ops[0].Flags, in.NumDefs = mir.Def, 1
			}
			if r := check.Compare(tg, frame, frame, oracle.Options{}); r.Verdict == verdict.Miscompile {
				t.Errorf("%s: %s", in, r.Reason)
			}
		}
	}
}
