package check

import (
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

func TestProgramsGoOnAfterAFailure(t *testing.T) {
	l, err := backend.Find(t.Context(), testenv.Version(t, 22))
	if err != nil {
		t.Fatal(err)
	}
	type row struct {
		body string
		want verdict.Kind
	}
	const manyArguments = "i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x, i64 %x"
	for args, rows := range map[string][]row{
		"-mtriple=amdgcn-amd-amdhsa -mcpu=gfx908 -global-isel -verify-machineinstrs": {
			{"ret i64 %x", verdict.OK},
			{`call void asm sideeffect "; use 1", "{a8}"(i32 -67108864)` + "\n  ret i64 %x", verdict.Verifier},
			{"%r = or i64 %x, -10\n  ret i64 %r", verdict.Miscompile},
			{"%p = inttoptr i64 %x to ptr addrspace(1)\n  %r = cmpxchg ptr addrspace(1) %p, i32 5, i32 0 monotonic monotonic\n  ret i64 0", verdict.OK},
		},
		// The unwinder takes off the arguments that were pushed.
		"-mtriple=x86_64-linux-gnu": {{"invoke void @g(" + manyArguments + ") to label %done unwind label %pad\npad:\n" +
			"  %e = landingpad { ptr, i32 } cleanup\n  ret i64 1\ndone:\n  ret i64 %x", verdict.OK}},
		// SelectionDAG puts all of the i128 on the stack, and GlobalISel only half.
		"-mtriple=x86_64-linux-gnu -O1": {{"%w = sext i64 %x to i128\n  call void @g(i64 1, i64 2, i64 3, i64 4, i64 5, i128 %w, i64 6)\n  ret i64 0", verdict.OK}},
	} {
		var funcs []ir.Func
		for i, r := range rows {
			name, personality := string(rune('a'+i)), ""
			if strings.Contains(r.body, "invoke") {
				personality = "personality ptr @g "
			}
			funcs = append(funcs, ir.Func{
				Name: name, Text: "define i64 @" + name + "(i64 %x) " + personality + "{\n  " + r.body + "\n}\n",
				Declarations: []string{"declare void @g(i64, i64, i64, i64, i64, i64, i64, i64)"},
			})
		}
		results, err := (&Checker{LLC: l}).Programs(t.Context(), funcs, strings.Fields(args))
		if err != nil {
			t.Fatal(err)
		}
		for i, r := range results {
			if r.Verdict != rows[i].want {
				t.Errorf("%s: %s, want %s:\n%s", r.Verdict, r.Reason, rows[i].want, funcs[i].Text)
			}
		}
	}
}
