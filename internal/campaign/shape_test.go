package campaign

import (
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
)

func TestShape(t *testing.T) {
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
	for _, c := range []struct{ input, output, want string }{
		{"%0:vreg_96 = COPY %0; %0.sub2:vreg_96 = IMPLICIT_DEF", "%0:vreg_96 = IMPLICIT_DEF", "an identity copy"},
		{"%0.sub0:vreg_64 = COPY %0.sub1", "%0.sub0:vreg_64 = COPY %0.sub1", plain},
		{add32, add64, plain},
		{add64, add64, "an undefined value"},
		{add32, "%1:vgpr_32 = COPY %0", "V_ADD"},
		{add64, "%1:vgpr_32 = COPY %0", "V_ADD"},
		{"$agpr0 = COPY $vgpr1", "$agpr0 = V_ACCVGPR_WRITE_B32_e64 $vgpr1, implicit $exec", "a copy to agpr"},
		{"$agpr0 = COPY $vgpr1; S_ENDPGM 0", "S_ENDPGM 0", plain},
	} {
		if got := traitsOf(amdgpu, function(c.input), function(c.output))[0]; got != c.want {
			t.Errorf("%s => %s: got %q, want %q", c.input, c.output, got, c.want)
		}
	}
	for opcode, want := range map[string]string{"ADDWrr": "ADD", "ADDXri": "ADD", "G_SEXT_INREG": "G_SEXT_INREG", "S_LSHL_B64": "S_LSHL", "ADDv4i32": "ADD"} {
		if got := stem(opcode); got != want {
			t.Errorf("stem(%s) = %s, want %s", opcode, got, want)
		}
	}
}
