package campaign

import (
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
)

func TestTraits(t *testing.T) {
	function := func(body string) *mir.Func {
		file, err := mir.Parse("test", "---\nname: f\nbody: |\n  bb.0:\n    "+strings.ReplaceAll(body, "; ", "\n    ")+"\n...\n")
		if err != nil {
			t.Fatal(err)
		}
		return file.Funcs[0]
	}
	amdgpu, err := target.Named("amdgpu")
	if err != nil {
		t.Fatal(err)
	}
	const add32, add64 = "%1:vgpr_32 = V_ADD_U32_e32 %0:vgpr_32, %0, implicit $exec", "%1:vgpr_32 = V_ADD_U32_e64 %0:vgpr_32, undef %0, 0, implicit $exec"
	const coalescer, fold, scheduler = "simple-register-coalescing", "si-fold-operands", "machine-scheduler"
	const identity, mul = "%0:vreg_96 = COPY %0", "%1:_(s32) = G_TRUNC %0:_(s64); %2:_(s32) = G_MUL %1, %1; %3:_(s32) = G_ADD %2, %2"
	for _, c := range []struct{ pass, input, output, want string }{
		{coalescer, identity + "; %0.sub2:vreg_96 = IMPLICIT_DEF", "%0:vreg_96 = IMPLICIT_DEF", "an identity copy"},
		{coalescer, "%0:vreg_64 = IMPLICIT_DEF; %1:vgpr_32 = COPY %0.sub1", identity, "IMPLICIT_DEF and subregisters"},
		{"greedy", identity, identity, plain},
		{coalescer, "%0.sub0:vreg_64 = COPY %0.sub1", "%0.sub0:vreg_64 = COPY %0.sub1", plain},
		{coalescer, add32, add64, plain},
		{coalescer, add64, add64, "an undefined value"},
		{fold, add32, "%1:vgpr_32 = COPY %0", "V_ADD"},
		{fold, add64, add64, "an undef operand that has no def"},
		{fold, "%0:vreg_64 = V_MOV_B64_PSEUDO 7, implicit $exec; %1:agpr_32 = COPY %0.sub1", identity, "part of a constant"},
		{fold, "%0:vreg_64 = V_MOV_B64_PSEUDO 7, implicit $exec; %1:areg_64 = COPY %0", identity, plain},
		{scheduler, "%0.sub0:vreg_96 = COPY $vgpr8", identity, "a partial def from a physical register"},
		{scheduler, "%0.sub0:vreg_96 = COPY %1:vgpr_32", identity, "a partial def"},
		{"livevars", "%0:vreg_64 = COPY $vgpr0_vgpr1; %1:vreg_64 = COPY $vgpr1_vgpr2", identity, "overlapping physical registers"},
		{"livevars", "%0:vreg_64 = COPY $vgpr0_vgpr1; %1:vreg_64 = COPY $vgpr0_vgpr1", identity, plain},
		{"legalizer", mul, identity, "G_MUL"},
		{"postrapseudos", "$agpr0 = COPY $vgpr1", "$agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr1, implicit $exec", "a copy to agpr"},
		{"postrapseudos", "$agpr0 = COPY $vgpr1; S_ENDPGM 0", "S_ENDPGM 0", plain},
	} {
		if got := traitsOf(amdgpu, c.pass, function(c.input), function(c.output))[0]; got != c.want {
			t.Errorf("%s: %s => %s: got %q, want %q", c.pass, c.input, c.output, got, c.want)
		}
	}
	for opcode, want := range map[string]string{"ADDWrr": "ADD", "ADDXri": "ADD", "G_SEXT_INREG": "G_SEXT_INREG", "S_LSHL_B64": "S_LSHL", "ADDv4i32": "ADD", "TEST32rr": "TEST"} {
		if got := stem(opcode); got != want {
			t.Errorf("stem(%s) = %s, want %s", opcode, got, want)
		}
	}
}
