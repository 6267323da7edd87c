package x86

import "mirfuzz/target"

// x87Bytes is the size of a value in an x87 register, whatever its type.
const x87Bytes = 10

var registerRules = target.RegisterRules{
	Banks: []target.Bank{
		{Name: "gpr", Registers: "gr64"}, {Name: "vector", Registers: "vr512"}, {Name: "mask", Registers: "vk64"},
		{Name: "mmx", Registers: "vr64"}, {Name: "x87", Registers: "rfp80 rfp80_7 rst"}, {Name: "tile", Registers: "tile"},
	},
	Roles: map[target.Role]string{
		target.Data:   "rfp80_7 rst",
		target.Status: "$eflags $df $fpsw",
		target.Frame:  "$rsp $ssp",
		target.Mode:   "control_reg debug_reg",
	},
	Bytes: map[string]int{
		"$eflags": 1, "$df": 1, // the flags that are modelled fit in a byte
		"rfp32": x87Bytes, "rfp64": x87Bytes,
		"tile": 8, // which stand for its 1,024, since no opcode with semantics looks inside one
	},
	ZeroExtending: "sub_32bit sub_xmm sub_ymm", // a write of 8 or 16 bits keeps the rest
	Conventions:   "csr_64_allregs_avx512",
}

// copyOK allows a COPY between banks, and between the classes that share XMM or mask registers.
func copyOK(dst, src *target.Operand) bool {
	return dst.Bank != src.Bank || dst.Bank != "gpr" && max(dst.Loc.Size, src.Loc.Size) <= 16
}
