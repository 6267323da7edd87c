package target_test

import (
	"reflect"
	"testing"

	"mirfuzz/target"
	_ "mirfuzz/target/all"
)

// TestDescribe has an opcode for each way in which the table's generator learns a property.
func TestDescribe(t *testing.T) {
	for _, test := range []struct {
		target, opcode string
		want           target.InstrDesc
	}{
		{"x86", "DIVSDrr", target.InstrDesc{Bytes: []int{8, 8, 8}}},
		{"x86", "MULSDrr", target.InstrDesc{Commutable: true, Bytes: []int{8, 8, 8}, Swaps: [][2]int{{1, 2}}}},
		// Only their patterns say that these load and store.
		{"x86", "DIVSDrm", target.InstrDesc{Loads: true, Bytes: []int{8, 8, 0, 0, 0, 0, 0}}},
		{"aarch64", "STRXui", target.InstrDesc{Stores: true, Bytes: []int{8, 8, 0}}},
		{"aarch64", "BR", target.InstrDesc{Branch: true, Indirect: true, Barrier: true, Terminator: true, Bytes: []int{8}}},
		{"aarch64", "DMB", target.InstrDesc{Loads: true, Stores: true, SideEffects: true, Bytes: []int{0}}},
		{"amdgpu", "V_SUBREV_F32_e32", target.InstrDesc{
			Commutable: true, Ordered: true, ReverseOf: "V_SUB_F32_e32", Rematerializable: true, Bytes: []int{4, 4, 4}, Swaps: [][2]int{{1, 2}},
		}},
	} {
		tg, _ := target.Named(test.target)
		got := *tg.Describe(test.opcode)
		if got.Uses, got.Defs = nil, nil; !reflect.DeepEqual(got, test.want) {
			t.Errorf("%s:\n got %+v\nwant %+v", test.opcode, got, test.want)
		}
	}
	x86, _ := target.Named("x86")
	if d := x86.Describe("DIV32r"); !reflect.DeepEqual(d.Uses, []*target.PhysReg{x86.Phys("$eax"), x86.Phys("$edx")}) || !reflect.DeepEqual(d.Defs, []*target.PhysReg{x86.Phys("$eax"), x86.Phys("$edx"), x86.Phys("$eflags")}) {
		t.Errorf("DIV32r has other implicit operands: %+v", d)
	}
	if d := x86.Describe("V_SUB_F32_e32"); d != nil {
		t.Errorf("X86 has an opcode of AMDGPU: %+v", d)
	}
}
