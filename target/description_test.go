package target

import (
	"reflect"
	"testing"
)

// TestDescribe has an opcode for each way in which the table's generator learns a property.
func TestDescribe(t *testing.T) {
	for _, test := range []struct {
		target, opcode string
		want           Description
	}{
		{"x86", "DIVSDrr", Description{Bytes: []int{8, 8, 8}}},
		{"x86", "MULSDrr", Description{Commutable: true, Bytes: []int{8, 8, 8}, Swaps: [][2]int{{1, 2}}}},
		// Only their patterns say that these load and store.
		{"x86", "DIVSDrm", Description{Loads: true, Bytes: []int{8, 8, 0, 0, 0, 0, 0}}},
		{"aarch64", "STRXui", Description{Stores: true, Bytes: []int{8, 8, 0}}},
		{"aarch64", "BR", Description{Branch: true, Indirect: true, Barrier: true, Terminator: true, Bytes: []int{8}}},
		{"aarch64", "DMB", Description{Loads: true, Stores: true, SideEffects: true, Bytes: []int{0}}},
		{"amdgpu", "V_SUBREV_F32_e32", Description{
			Commutable: true, Ordered: true, ReverseOf: "V_SUB_F32_e32", Rematerializable: true, Bytes: []int{4, 4, 4}, Swaps: [][2]int{{1, 2}},
		}},
	} {
		tg, _ := Named(test.target)
		got := *tg.Describe(test.opcode)
		if got.Uses, got.Defs = nil, nil; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s:\n got %+v\nwant %+v", test.opcode, got, test.want)
		}
	}
	x86, _ := Named("x86")
	if d := x86.Describe("DIV32r"); !reflect.DeepEqual(d.Uses, x86.physRegs("eax edx")) || !reflect.DeepEqual(d.Defs, x86.physRegs("eax edx eflags")) {
		t.Errorf("DIV32r has other implicit operands: %+v", d)
	}
	if d := x86.Describe("V_SUB_F32_e32"); d != nil {
		t.Errorf("X86 has an opcode of AMDGPU: %+v", d)
	}
}

// TestMasksAgreeWithLLVM holds the masks that span releases against those of LLVM 19.
func TestMasksAgreeWithLLVM(t *testing.T) {
	for _, tg := range targets {
		shared := 0
		for name, ours := range tg.masks {
			theirs, ok := tg.describedMask(name)
			if !ok {
				continue
			}
			shared++
			if extra := Without(append([]Span(nil), ours.Always...), theirs.Ever); len(extra) > 0 {
				t.Errorf("%s does not preserve %v", name, extra)
			}
			for _, r := range tg.Fixed() {
				theirs.Ever = Without(theirs.Ever, r.Spans)
			}
			if lacking := Without(theirs.Ever, ours.Ever); len(lacking) > 0 {
				t.Errorf("%s also preserves %v", name, lacking)
			}
		}
		if shared == 0 {
			t.Errorf("%s: no mask is in both", tg.Name)
		}
	}
}
