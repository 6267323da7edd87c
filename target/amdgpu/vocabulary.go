package amdgpu

import (
	"slices"

	"mirfuzz/target"
)

// vocabulary has no calls and no stack, since a function without IR has none of the arguments that they need.
func vocabulary() *target.Vocabulary {
	const (
		exec  = ", implicit $exec"
		near  = ", oneof(0 | 0 | 0 | 4 | 8), 0" + exec
		far   = ", range(64, 800), 0" + exec
		small = "oneof(0 | 1 | 2 | 5 | 1000)"
	)
	return &target.Vocabulary{
		Kinds: []target.Kind{
			{Keys: []string{"vreg_64"}, Regs: []string{"$vgpr0_vgpr1", "$vgpr2_vgpr3", "$vgpr4_vgpr5", "$vgpr6_vgpr7"}},
			{
				Keys: []string{"vgpr_32"}, Regs: target.Each("$vgpr#", "8 9 10 11 12 13"),
				Load:  "%d:vgpr_32 = GLOBAL_LOAD_DWORD %p:vreg_64" + far + " :: (load (s32), align 1, addrspace 1)",
				Store: "GLOBAL_STORE_DWORD %p:vreg_64, %a:vgpr_32" + far + " :: (store (s32), align 1, addrspace 1)",
			},
			{Keys: []string{"sreg_32"}, Regs: target.Each("$sgpr#", "8 9 10 11 12 13")},
		},
		Constants: []string{"%d:vgpr_32 = V_MOV_B32_e32 " + small + exec, "%d:sreg_32 = S_MOV_B32 " + small},
		Operations: slices.Concat(
			target.Each("%d:vgpr_32 = V_#_e32 %a:vgpr_32, %b:vgpr_32"+exec, "ADD_U32 SUB_U32 XOR_B32 AND_B32"),
			target.Each("%d:sreg_32 = S_# %a:sreg_32, %b:sreg_32, implicit-def $scc", "ADD_I32 SUB_I32 XOR_B32 AND_B32"),
			[]string{"%d:vgpr_32 = V_XOR_B32_e32 %a:sreg_32, %b:vgpr_32" + exec, "%d:vgpr_32 = COPY %a:sreg_32", "%d:sreg_32 = S_MUL_I32 %a:sreg_32, %b:sreg_32"},
			// M0 is reserved, so the coalescer joins it by rules of its own.
			[]string{"$m0 = COPY %a:sreg_32\n%d:vgpr_32 = V_MOV_B32_e32 $m0" + exec}),
		Loads:        []string{"%d:vgpr_32 = GLOBAL_LOAD_DWORD %p:vreg_64" + near + " :: (load (s32), addrspace 1)"},
		Stores:       []string{"GLOBAL_STORE_DWORD %p:vreg_64, %a:vgpr_32" + near + " :: (store (s32), addrspace 1)"},
		Compares:     append(target.Each("S_CMP_# %a:sreg_32, %b:sreg_32, implicit-def $scc", "EQ_U32 LT_I32 GT_U32"), "S_CMP_LG_U32 %a:sreg_32, oneof(0 | 1), implicit-def $scc"),
		Conditionals: []string{"%d:sreg_32 = S_CSELECT_B32 %a:sreg_32, %b:sreg_32, implicit $scc"},
		Conversions:  target.Each("%d:vgpr_32 = COPY %a.sub#:vreg_64", "0 1"),
		Branches:     target.Each("S_CBRANCH_SCC# %bb.0, implicit $scc", "0 1"),
		Returns:      []string{"S_ENDPGM 0"},
		Count:        "%d:sreg_32 = S_MOV_B32 range(2, 3)",
		Latch:        "%d:sreg_32 = S_ADD_I32 %d, -1, implicit-def dead $scc\nS_CMP_GT_I32 %d, 0, implicit-def $scc\nS_CBRANCH_SCC1 %bb.0, implicit $scc",
		Counters:     []string{"$sgpr14", "$sgpr15"},
	}
}
