package check_test

import (
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
)

func x86Func(t testing.TB, body string) *mir.File { return returning(t, body, "RET 0") }

func TestX86Rules(t *testing.T) {
	for _, test := range []llcRule{
		{
			rule: "an addition of bytes becomes a LEA of wider registers, whose other bytes are undefined", passes: "livevars,twoaddressinstruction", body: `
			DEF 1, def %0:gr8
			%1:gr8 = ADD8ri %0, 7, implicit-def dead $eflags
			USE 2, %0
			USE 3, %1`,
			shows: `LEA64_32r .*, 7, `, damage: [2]string{`, 7, `, ", 8, "},
		},
		{
			rule: "a zero is made of two undefined values that are equal", passes: "postrapseudos", body: `
			$eax = MOV32r0 implicit-def dead $eflags, implicit-def $rax
			USE 1, $rax`,
			shows: `XOR32rr undef \$eax, undef \$eax`, damage: [2]string{`XOR`, "OR"},
		},
		{
			rule: "a write of the second byte keeps the first", passes: "postrapseudos", body: `
			liveins: $ax, $cl
			$ah = COPY $cl
			USE 1, $ax`,
			shows: `\$ah = MOV8rr_NOREX \$cl`, damage: [2]string{`\$ah =`, "$$al ="},
		},
		{
			rule: "a shift really reads its implicit count", passes: "machine-cp", body: `
			liveins: $eax, $dl, $cl
			$cl = COPY $dl
			$eax = SHL32rCL $eax, implicit-def dead $eflags, implicit $cl
			USE 1, $eax`,
			shows: `\$cl = COPY \$dl`, damage: [2]string{`\$cl = COPY \$dl`, ""},
		},
		{
			rule: "an increment has the zero flag of a test, and not its carry", passes: "peephole-opt", body: `
			DEF 1, def %0:gr32
			%1:gr32 = INC32r %0, implicit-def dead $eflags
			TEST32rr %1, %1, implicit-def $eflags
			%2:gr8 = SETCCr 4, implicit $eflags
			USE 2, %2`,
			shows: `INC32r .*\n.*SETCCr 4`, damage: [2]string{`SETCCr 4`, "SETCCr 6"},
		},
		{
			rule: "a load is folded into its reader", passes: "peephole-opt", body: `
			DEF 1, def %0:gr64
			DEF 2, def %1:gr32
			%2:gr32 = MOV32rm %0, 1, $noreg, 4, $noreg :: (load (s32))
			%3:gr32 = SUB32rr %1, %2, implicit-def dead $eflags
			USE 3, %3`,
			shows: `SUB32rm`, damage: [2]string{`, 4, `, ", 5, "},
		},
	} {
		t.Run(test.rule, func(t *testing.T) { test.run(t, "x86_64", x86Func) })
	}
}

func TestI386Addresses(t *testing.T) {
	llcRule{
		passes: "livevars,twoaddressinstruction", body: `
			DEF 1, def %0:gr32
			%1:gr32 = ADD32ri %0, -9, implicit-def dead $eflags
			MOV32mr %1, 1, $noreg, 16, $noreg, %0 :: (store (s32))`,
		shows: `LEA32r`, damage: [2]string{`, -9, `, ", -8, "},
	}.run(t, "i386", x86Func)
}

func TestMalformedX86(t *testing.T) {
	tg, err := target.Named("x86-64")
	if err != nil {
		t.Fatal(err)
	}
	malform(t, tg, "$eflags", 12, x86Func(t, `
			liveins: $rax, $zmm0, $eflags
			%0:gr32 = COPY $eax
			OP $rax, $ah, $xmm0, $zmm0, $rsp, $rip, $fs, $noreg, $noreg, $noreg, %0, 0, 1, 1, -1, 64, 4096, i32 0, @g, %stack.0, %const.0
			USE 1, $rax`).Funcs[0])
}
