package mir

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const sample = `# RUN: llc -run-pass=none %s
--- |
  define void @f() { ret void }
...
# between
---
name:   'f'   # the name
futureKey: [1, 2]
registers:
- { id: 0, class: vreg_64,
    preferred-register: '' }
- id: 7
  class: vgpr_32
body:   |
  ; about the entry
  bb.0.entry (align 4):
    successors: %bb.1(0x80000000)
    ; CHECK: x
    liveins: $vgpr0:0x3,   $sgpr0

    undef %0.sub0  =  COPY killed $vgpr0 ; why
    frame-setup CFI_INSTRUCTION offset $w30, -16, debug-location !4
    BUNDLE implicit-def %7 {
      %7 = V_MOV_B32_e32 -1, implicit $exec
      ; inside
    }
    INLINEASM &"a, b; {c}", 1 /* sideeffect attdialect */, 10, def %1:vgpr_32, 2147483657, %1(tied-def 3)

  bb.1:
    %x:_(<2 x s32>) = nuw G_LOAD %p:_(p1) :: (load (<2 x s32>) from ` + "`i32* undef`" + `, align 4), (store (s8))
    DBG_VALUE $noreg, !1, !DIExpression(DW_OP_plus_uconst, 4)
    S_BRANCH %bb.0.entry
after: 1
...
# the end`

func mustParse(t testing.TB, text string) *File {
	t.Helper()
	file, err := Parse("t.mir", text)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestPrintsBackUnchanged(t *testing.T) {
	for _, text := range []string{
		sample, strings.ReplaceAll(sample, "\n", "\r\n"), "", "name: f", "name: f\nbody: |\n  bb.0: liveins: $a\n    A { B }",
		"name: f\n...\nname: g\n", "---\n  name: f\n  body: |\n    bb.0:\n",
	} {
		if diff := cmp.Diff(text, mustParse(t, text).Clone().String()); diff != "" {
			t.Error(diff)
		}
	}
}

func TestOnlyEditedLinesChange(t *testing.T) {
	file := mustParse(t, sample)
	f := file.Funcs[0]
	f.Blocks[0].Instrs[0].Ops[1].Flags &^= Killed
	f.Blocks[0].Instrs[3].Bundled = false
	f.Blocks[1].LiveIns = []LiveIn{{Reg: "$scc"}}
	f.Set("tracksRegLiveness", "true")
	want := strings.NewReplacer(
		"undef %0.sub0  =  COPY killed $vgpr0 ; why", "undef %0.sub0 = COPY $vgpr0",
		"%7 {\n      %7 = V_MOV_B32_e32 -1, implicit $exec\n      ; inside\n    }", "%7\n    %7 = V_MOV_B32_e32 -1, implicit $exec",
		"  bb.1:\n", "  bb.1:\n    liveins: $scc\n",
		"body: ", "tracksRegLiveness: true\nbody: ",
	).Replace(sample)
	if diff := cmp.Diff(want, file.String()); diff != "" {
		t.Error(diff)
	}
}

func TestOperands(t *testing.T) {
	for text, want := range map[string]Operand{
		"implicit-def dead $scc":       {Kind: Phys, Flags: Implicit | Def | Dead, Text: "$scc"},
		"undef %3.sub1:vreg_64":        {Kind: Virt, Flags: Undef, Text: "%3", Sub: "sub1", Class: "vreg_64"},
		"%1(tied-def 3)":               {Kind: Virt, Text: "%1", Tied: 4},
		"%v:gpr(<2 x s32>)":            {Kind: Virt, Text: "%v", Class: "gpr", Type: "<2 x s32>"},
		"$noreg":                       {Kind: NoReg, Text: "$noreg"},
		"9 /* reguse */":               {Kind: Imm, Imm: 9, Comment: "reguse"},
		"i64 18446744073709551615":     {Kind: TypedImm, Imm: -1, Text: "i64 18446744073709551615"},
		"%bb.2":                        {Kind: BlockRef, Imm: 2},
		"%stack.3.x":                   {Kind: Stack, Imm: 3, Text: "%stack.3.x"},
		"%subreg.sub0":                 {Kind: SubIndex, Text: "%subreg.sub0"},
		"target-flags(a, b) @g + 4":    {Kind: Global, Text: "target-flags(a, b) @g + 4"},
		"CustomRegMask($x19,$x20)":     {Kind: RegMask, Text: "CustomRegMask($x19,$x20)"},
		"shufflemask(0, undef)":        {Text: "shufflemask(0, undef)"},
		"debug-location !DILocation()": {Kind: Attr, Text: "debug-location !DILocation()"},
	} {
		in, err := ParseInstr("OP " + text)
		if err != nil {
			t.Errorf("%s: %v", text, err)
			continue
		}
		if diff := cmp.Diff([]Operand{want}, in.Ops); diff != "" || in.String() != "OP "+text {
			t.Errorf("%s printed as %s\n%s", text, in, diff)
		}
	}
}

func TestLLVM6Registers(t *testing.T) {
	f := mustParse(t, "name: f\nbody: |\n  bb.0:\n    %a:gpr = COPY %vgpr0, %noreg, %a\n").Funcs[0]
	var got []Kind
	for _, o := range f.Blocks[0].Instrs[0].Ops {
		got = append(got, o.Kind)
	}
	if diff := cmp.Diff([]Kind{Virt, Phys, NoReg, Virt}, got); diff != "" {
		t.Error(diff)
	}
}

func TestVirtRegs(t *testing.T) {
	want := map[string]VirtReg{
		"%0": {Class: "vreg_64"}, "%7": {Class: "vgpr_32"}, "%1": {Class: "vgpr_32"},
		"%x": {"_", "<2 x s32>"}, "%p": {"_", "p1"},
	}
	if diff := cmp.Diff(want, mustParse(t, sample).Funcs[0].VirtRegs()); diff != "" {
		t.Error(diff)
	}
}

func TestFunctionRightAfterIR(t *testing.T) {
	const text = "--- |\n  define void @f() { ret void }\nname: f\nbody: |\n  bb.0:\n    RET\n"
	if file := mustParse(t, text); file.NumInstrs() != 1 || file.String() != text {
		t.Errorf("read %d instructions, and printed:\n%s", file.NumInstrs(), file)
	}
}

func TestErrorsAreLocated(t *testing.T) {
	const head = "name: f\nbody: |\n  bb.0:\n"
	for text, want := range map[string]string{
		"hello world":                      "1:1: expected a key",
		"body: |\n  bb.0:\n":               "1:1: the function has no 'name:'",
		"name: f\nbody: |\n  NOP\n":        "3:3: expected a block label",
		head + "    %0 COPY %1\n":          "4:8: expected '='",
		head + "    %0 = COPY %1 %2\n":     "4:18: expected ','",
		head + "    A &\"x\n":              "4:8: the string is not closed",
		head + "    A {\n      B\n":        "5:1: the bundle has no closing",
		head + "    A implicit 3\n":        "4:16: expected a register",
		head + "    %0 = COPY %1 # why\n":  "4:18: '#' does not start a comment",
		head + "    NOP 0 // why\n":        "4:11: '//' does not start a comment",
		head + "    successors: bb.1\n":    "4:17: expected a block",
		head + "name: g\nbody: |\n":        "5:1: a second 'body:'",
		head + "--- |\n  define void @f\n": "4:1: the IR section must be the first",
	} {
		_, err := Parse("t.mir", text)
		if err == nil || !strings.HasPrefix(err.Error(), "t.mir:"+want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestSplitWebs(t *testing.T) {
	const before = `name: f
body: |
  bb.0:
    %0:a = A
    USE %0
    %0 = B
    JCC %bb.2
  bb.1:
    %0.lo = C
  bb.2:
    USE %0
    undef %0.lo = D undef %0.lo
`
	const after = `name: f
body: |
  bb.0:
    %0:a = A
    USE %0
    %1:a = B
    JCC %bb.2
  bb.1:
    %1.lo:a = C
  bb.2:
    USE %1
    undef %2.lo:a = D undef %2.lo:a
`
	file := mustParse(t, before)
	SplitWebs(file.Funcs[0], NewGraph(file.Funcs[0], isJump))
	if diff := cmp.Diff(after, file.String()); diff != "" {
		t.Error(diff)
	}
}

var indentation = regexp.MustCompile(`(?m)^[ \t]+`)

// FuzzParse checks that any text gives a located error or prints back as it is.
func FuzzParse(f *testing.F) {
	f.Add(sample)
	f.Add("name: f\nbody: |\n  bb.0:\n A")
	f.Add("name: f\nbody: |\n  bb.0: liveins: %a\n    A { B }")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("t.mir", text)
		if err != nil {
			if e, ok := errors.AsType[*Error](err); !ok || e.Line < 1 || e.Col < 1 {
				t.Fatalf("not located: %v", err)
			}
			return
		}
		for _, fn := range file.Funcs {
			fn.VirtRegs()
			SplitWebs(fn.Clone(), NewGraph(fn, isJump))
			_, _ = fn.StackObjects() // which must not panic
			_, _ = fn.JumpTables()
		}
		// The printer indents a line that is less indented than its body, which llc would refuse.
		got := file.String()
		if len(got) > len(text) {
			got, text = indentation.ReplaceAllString(got, ""), indentation.ReplaceAllString(text, "")
		}
		if got != text {
			t.Fatal(cmp.Diff(text, got))
		}
	})
}
