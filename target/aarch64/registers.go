package aarch64

import "mirfuzz/target"

// A scalable register has the least length that LLVM allows. So a Z register is its Q and one more
// byte, which stands for all that lies above.
var registerRules = target.RegisterRules{
	Banks: []target.Bank{
		{Name: "gpr", Registers: "gpr64all"}, {Name: "fpr", Registers: "fpr128"}, {Name: "zpr", Registers: "zpr"}, {Name: "ppr", Registers: "ppr"},
	},
	Roles: map[target.Role]string{
		target.Status: "$nzcv",
		target.Zero:   "$xzr",
		target.Frame:  "$sp",
		target.Mode:   "$ffr $vg $zt0",
	},
	Bytes:         map[string]int{"$nzcv": 1}, // V is bit 0, as in CCMP's immediate
	ZeroExtending: "sub_32 bsub hsub ssub dsub",
	Conventions:   "csr_aarch64_aavpcs csr_aarch64_aapcs_thisreturn",
}
