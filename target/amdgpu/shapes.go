package amdgpu

import (
	"slices"

	"mirfuzz/target"
)

func shapes() []target.Shape {
	const (
		v      = "%d:vgpr_32 = "
		s      = "%d:sreg_32 = "
		exec   = ", implicit $exec"
		mode   = ", implicit $mode, implicit $exec"
		scc    = ", implicit-def dead $scc"
		vector = "V_AND_B32 V_OR_B32 V_XOR_B32 V_LSHLREV_B32 V_LSHRREV_B32 V_ASHRREV_I32"
		scalar = "S_ADD_I32 S_SUB_I32 S_AND_B32 S_OR_B32 S_XOR_B32 S_LSHL_B32 S_LSHR_B32 S_ASHR_I32"
		mac    = " %a:vgpr_32, %b:vgpr_32, %d"
	)
	return slices.Concat(
		target.Shapes(target.Shape{Feature: "moves"},
			v+"V_MOV_B32_e32 any(32)"+exec,
			v+"V_MOV_B32_e32 range(-16, 64)"+exec,
			v+"V_MOV_B32_e32 %a:vgpr_32"+exec,
			v+"V_MOV_B32_e32 %a:sreg_32"+exec,
			s+"S_MOV_B32 any(32)",
			s+"S_MOV_B32 %a:sreg_32",
			"%d:sreg_64 = S_MOV_B64 range(-16, 64)",
			"%d:sreg_64 = S_MOV_B64 %a:sreg_64",
			"%d:vreg_64 = V_MOV_B64_PSEUDO any(64)"+exec,
			"%d:sreg_64 = S_MOV_B64_IMM_PSEUDO any(64)"),
		target.Shapes(target.Shape{Feature: "moves", Needs: "agprs"},
			"%d:agpr_32 = V_ACCVGPR_WRITE_B32_e64 %a:vgpr_32"+exec,
			"%d:agpr_32 = V_ACCVGPR_WRITE_B32_e64 range(-16, 64)"+exec,
			v+"V_ACCVGPR_READ_B32_e64 %a:agpr_32"+exec),
		target.Shapes(target.Shape{Feature: "moves", Needs: "agprs", Old: true},
			"%d:agpr_32 = V_ACCVGPR_WRITE_B32 %a:vgpr_32"+exec,
			v+"V_ACCVGPR_READ_B32 %a:agpr_32"+exec),
		target.Shapes(target.Shape{Feature: "arithmetic"}, slices.Concat(
			target.Each(v+"#_e32 %a:vgpr_32, %b:vgpr_32"+exec, vector),
			target.Each(v+"#_e32 %a:sreg_32, %b:vgpr_32"+exec, "V_XOR_B32"),
			target.Each(v+"#_e32 range(1, 31), %b:vgpr_32"+exec, "V_LSHLREV_B32 V_LSHRREV_B32"),
			target.Each(v+"#_e64 %a:vgpr_32, %b:vgpr_32"+exec, "V_AND_B32 V_OR_B32 V_LSHRREV_B32"),
			target.Each(s+"# %a:sreg_32, %b:sreg_32"+scc, scalar),
			target.Each(s+"# %a:sreg_32, range(1, 31)"+scc, "S_SUB_I32 S_LSHL_B32"),
			target.Each("%d:sreg_64 = # %a:sreg_64, %b:sreg_64"+scc, "S_AND_B64 S_XOR_B64"),
			[]string{v + "V_NOT_B32_e32 %a:vgpr_32" + exec, s + "S_NOT_B32 %a:sreg_32" + scc},
		)...),
		target.Shapes(target.Shape{Feature: "arithmetic", Needs: "gfx9"}, slices.Concat(
			target.Each(v+"#_e32 %a:vgpr_32, %b:vgpr_32"+exec, "V_ADD_U32 V_SUB_U32 V_SUBREV_U32"),
			target.Each(v+"#_e64 %a:vgpr_32, %b:vgpr_32, 0"+exec, "V_ADD_U32 V_SUB_U32"),
			[]string{v + "V_SUB_U32_e32 %a:sreg_32, %b:vgpr_32" + exec, v + "V_SUB_U32_e32 range(1, 31), %b:vgpr_32" + exec},
		)...),
		target.Shapes(target.Shape{Feature: "arithmetic", Needs: "wave64"}, "%d:vreg_64 = V_LSHLREV_B64_e64 %a:vgpr_32, %b:vreg_64"+exec),
		target.Shapes(target.Shape{Feature: "arithmetic", Needs: "gfx9"},
			v+"V_MUL_HI_U32_e64 %a:vgpr_32, %b:sreg_32"+exec,
			v+"V_MUL_LO_U32_e64 %a:vgpr_32, %b:vgpr_32"+exec,
			v+"V_ADD3_U32_e64 %a:vgpr_32, %b:vgpr_32, %c:vgpr_32"+exec,
			v+"V_AND_OR_B32_e64 %a:sreg_32, %b:vgpr_32, %c:vgpr_32"+exec),
		// The mask is redundant, since a 16-bit result has zeros above it.
		target.Shapes(target.Shape{Feature: "arithmetic", Needs: "wave64", Forms: target.SSA},
			"%u:vgpr_32 = V_ADD_U16_e64 %a:vgpr_32, %b:vgpr_32, 0"+exec+"\n%t:sreg_32 = S_MOV_B32 65535\n"+v+"V_AND_B32_e64 %t, %u"+exec),
		// What folds best: a tuple of constants, and several scalars that reach one vector instruction.
		target.Shapes(target.Shape{Feature: "reg-sequence", Forms: target.SSA},
			"%t1:sreg_32 = S_MOV_B32 any(32)\n%t2:sreg_32 = S_MOV_B32 any(32)\n%d:sreg_64 = REG_SEQUENCE %t1, %subreg.sub0, %t2, %subreg.sub1"),
		target.Shapes(target.Shape{Feature: "arithmetic", Needs: "gfx9", Forms: target.SSA},
			"%t1:vgpr_32 = COPY %a:sreg_32\n%t2:vgpr_32 = COPY %b:sreg_32\n%t3:vgpr_32 = COPY %c:sreg_32\n"+v+"V_ADD3_U32_e64 %t1, %t2, %t3"+exec),
		compareShapes(),
		target.Shapes(target.Shape{Feature: "memory", Forms: target.Virtual}, "SCHED_BARRIER oneof(0 | 1 | 16 | 128)"),
		target.Shapes(target.Shape{Feature: "tied", Needs: "mac"}, v+"V_MAC_F32_e32"+mac+mode),
		target.Shapes(target.Shape{Feature: "tied", Needs: "mac", Old: true}, v+"V_MAC_F32_e32"+mac+exec),
		target.Shapes(target.Shape{Feature: "tied", Needs: "fmac"}, v+"V_FMAC_F32_e32"+mac+mode),
		// It reads as many scalars as it may, so that the constant cannot be folded into the addend.
		target.Shapes(target.Shape{Feature: "tied", Needs: "two-scalars", Forms: target.SSA},
			"%t1:sreg_32 = S_MOV_B32 any(32)\n%t2:vgpr_32 = COPY %t1\n"+v+"V_FMAC_F32_e64 0, %a:sreg_32, 0, %t1, 0, %t2, 0, 0"+mode),
		target.Shapes(target.Shape{Feature: "memory", Needs: "gfx9"},
			v+"GLOBAL_LOAD_DWORD %p:vreg_64, oneof(0 | 4 | 8), 0"+exec+" :: (load (s32), addrspace 1)",
			"%d:vreg_64 = GLOBAL_LOAD_DWORDX2 %p:vreg_64, oneof(0 | 4 | 8), 0"+exec+" :: (load (s64), align 4, addrspace 1)",
			"GLOBAL_STORE_DWORD %p:vreg_64, %a:vgpr_32, oneof(0 | 4 | 8), 0"+exec+" :: (store (s32), addrspace 1)",
			"GLOBAL_STORE_DWORDX4 %p:vreg_64, %a:vreg_128, oneof(0 | 4 | 8), 0"+exec+" :: (store (s128), align 4, addrspace 1)"),
		calls("!aligned", "csr_amdgpu", "csr_amdgpu_highregs"),
		calls("aligned agprs", "csr_amdgpu_gfx90ainsts", "csr_amdgpu_highregs_with_agprs"),
	)
}

// calls returns calls with the mask that selection gives them on some CPUs, and with its name
// before LLVM 15. Any other mask would clobber registers that the caller must save.
func calls(needs, mask, oldMask string) []target.Shape {
	const call = "dead $sgpr30_sgpr31 = SI_CALL undef $sgpr4_sgpr5, 0, "
	return []target.Shape{
		{Feature: "calls", Needs: needs, Forms: target.SSA | target.Virtual,
			Text: "$vgpr0 = COPY %a:vgpr_32\n" + call + mask + ", implicit $vgpr0, implicit-def $vgpr0\n%d:vgpr_32 = COPY $vgpr0"},
		{Feature: "calls", Needs: needs, Text: call + mask},
		{Feature: "calls", Needs: needs, Text: call + oldMask, Old: true},
	}
}

func compareShapes() []target.Shape {
	const (
		exec    = ", implicit $exec"
		compare = "V_CMP_#32_e32 %a:vgpr_32, %b:vgpr_32, implicit-def $vcc" + exec
	)
	return slices.Concat(
		target.Shapes(target.Shape{Feature: "compares"}, slices.Concat(
			target.Each("S_CMP_#32 %a:sreg_32, %b:sreg_32, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %a, any(32), implicit $scc", "EQ_U LT_I GE_U"),
			target.Each("S_CMP_#32 %a:sreg_32, 0, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %a, any(32), implicit $scc", "LG_U"),
			target.Each("%e:sreg_32 = S_#_B32 %a:sreg_32, %b:sreg_32, implicit-def $scc\n%d:sreg_32 = S_CSELECT_B32 %e, any(32), implicit $scc", "AND OR XOR"),
		)...),
		target.Shapes(target.Shape{Feature: "compares", Needs: "wave64"}, slices.Concat(
			target.Each(compare+"\n%d:vgpr_32 = V_CNDMASK_B32_e32 %a, %b, implicit $vcc"+exec, "EQ_U LT_I GT_U"),
			target.Each(compare+"\n%e:sreg_64 = COPY $vcc\n%d:sreg_64 = COPY $vcc", "NE_U"),
		)...))
}
