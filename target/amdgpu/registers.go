package amdgpu

import "mirfuzz/target"

const scalars = "sreg_64_encodable sregorlds_32 sreg_128 sreg_256 pseudo_sreg_32 pseudo_sreg_128 $scc $mode"

var registerRules = target.RegisterRules{
	Banks: []target.Bank{
		{Name: "sgpr", Registers: scalars}, {Name: "vgpr", Registers: "vgpr_32"}, {Name: "agpr", Registers: "agpr_32"},
		{Name: "av", Registers: "av_32"}, {Name: "vs", Registers: "vgpr_32 " + scalars},
	},
	Roles: map[target.Role]string{
		// Which of these are reserved depends on the function, and even those hold ordinary values.
		target.Data:   "sgpr_32 vgpr_32 agpr_32 ttmp_32 $m0",
		target.Status: "$vcc $scc",
		target.Zero:   "$sgpr_null64 $sgpr_null128 $sgpr_null256",
	},
	Spare:       "$vgpr32 $vgpr63 $vgpr127 $vgpr255",
	Conventions: "csr_amdgpu csr_amdgpu_highregs",
}

// copyOK allows a 16-bit half and a lane mask to be copied to and from whole registers.
func copyOK(dst, src *target.Operand) bool {
	return min(dst.Loc.Size, src.Loc.Size) < 4 || dst.Role == target.Status || src.Role == target.Status
}
