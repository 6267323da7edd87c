package mir

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestObjects(t *testing.T) {
	f := mustParse(t, `name: f
frameInfo:
  stackSize: 40
  offsetAdjustment: -40
  hasCalls: true
  maxCallFrameSize: 4294967295
fixedStack:
  - { id: 0, type: spill-slot, offset: -16, size: 8, alignment: 16, stack-id: 0,
      callee-saved-register: '$rbx', callee-saved-restored: false }
stack:
  - id: 3
    name: 'size: 1, x'
    size: 4
    local-offset: -4
constants:
  - id: 1
    value: '<2 x i32> <i32 1, i32 2>'
    alignment: 8
jumpTable:
  kind: inline
  entries:
    - id: 2
      blocks: [ '%bb.1', '%bb.12.sw.bb',
                '%bb.1' ]
`).Funcs[0]
	same := func(got, want any, err error) {
		t.Helper()
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Error(err, diff)
		}
	}
	objects, err := f.StackObjects()
	same(objects, []StackObject{
		{Fixed: true, Type: "spill-slot", Offset: -16, Size: 8, Alignment: 16, StackID: "default", CalleeSavedRegister: "$rbx"},
		{ID: 3, Name: "size: 1, x", Type: "default", Size: 4, StackID: "default", CalleeSavedRestored: true, LocalOffset: new(int64(-4))},
	}, err)
	info, err := f.FrameInfo()
	same(info, FrameInfo{StackSize: 40, OffsetAdjustment: -40, HasCalls: true}, err)
	constants, err := f.Constants()
	same(constants, []Constant{{ID: 1, Value: "<2 x i32> <i32 1, i32 2>", Alignment: 8}}, err)
	tables, err := f.JumpTables()
	same(tables, []JumpTable{{ID: 2, Kind: "inline", Blocks: []int{1, 12, 1}}}, err)

	f.Set("stack", "[ { id: 0, size: big } ]")
	if _, err := f.StackObjects(); err == nil || !strings.Contains(err.Error(), "the 'stack' of function f") {
		t.Errorf("a size that is no number gives %v", err)
	}
}

var memOperandTests = []struct {
	text        string
	want        MemOperand
	size, align uint64
}{
	{"(load (s32))", MemOperand{Load: true, Type: "s32"}, 4, 4},
	{"(store 12 into %stack.0.a-b + 4)", MemOperand{Store: true, Value: "%stack.0.a-b", Offset: 4, bytes: 12}, 12, 4},
	{`(dereferenceable invariant "a-flag" load (<2 x p3>) from %ir."a, b" - 8, align 8, basealign 16, addrspace 4)`,
		MemOperand{Load: true, Dereferenceable: true, Invariant: true, TargetFlags: []string{"a-flag"}, Type: "<2 x p3>",
			Value: `%ir."a, b"`, Offset: -8, Align: 8, BaseAlign: 16, AddrSpace: 4}, 8, 8},
	{`(volatile load store syncscope("agent") seq_cst acquire (s64) on @g, !tbaa !3, !alias.scope <0x1>, !noalias !{!5, !6}, !range !7)`,
		MemOperand{Load: true, Store: true, Volatile: true, SyncScope: "agent", Ordering: "seq_cst", FailureOrdering: "acquire",
			Type: "s64", Value: "@g", TBAA: "!3", AliasScope: "<0x1>", NoAlias: "!{!5, !6}", Range: "!7"}, 8, 8},
	{"(non-temporal store unknown-size into `ptr addrspace(1) null`, align 2)",
		MemOperand{Store: true, NonTemporal: true, Value: "`ptr addrspace(1) null`", Align: 2}, 0, 2},
	{"(load (<vscale x 1 x s128>) from unknown-address + 16)", MemOperand{Load: true, Type: "<vscale x 1 x s128>", Offset: 16}, 0, 1},
	{"(load (s1) from call-entry &memcpy)", MemOperand{Load: true, Type: "s1", Value: "call-entry &memcpy"}, 1, 1},
}

func TestMemOperands(t *testing.T) {
	pointerBits := func(int) int { return 32 }
	for _, test := range memOperandTests {
		got, err := (&Instr{Mem: test.text + ", " + test.text}).MemOperands()
		if diff := cmp.Diff([]MemOperand{test.want, test.want}, got, cmp.AllowUnexported(MemOperand{})); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", test.text, err, diff)
		} else if size, align := got[0].Size(pointerBits), got[0].Alignment(pointerBits); size != test.size || align != test.align {
			t.Errorf("%s: size %d and alignment %d, want %d and %d", test.text, size, align, test.size, test.align)
		}
	}
	for _, text := range []string{"(load)", "((s32))", "(speculative load (s32))", "(load (s32), !new !1)", "(load (s32)", "(load 4 + x)"} {
		if got, err := (&Instr{Mem: text}).MemOperands(); err == nil {
			t.Errorf("%s is read as %+v", text, got)
		}
	}
}

func FuzzMemOperands(f *testing.F) {
	for _, test := range memOperandTests {
		f.Add(test.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		all, _ := (&Instr{Mem: text}).MemOperands()
		for _, m := range all {
			if align := m.Alignment(func(int) int { return 64 }); !m.Load && !m.Store || align&(align-1) != 0 {
				t.Errorf("%q is read as %+v", text, m)
			}
		}
	})
}
