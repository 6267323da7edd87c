package aarch64

import "mirfuzz/target"

// abi gives the conventions of the AAPCS.
func abi(t *target.Target, c target.Context) *target.ABI {
	a := &target.ABI{
		PointerBytes: 8, StackPointerBytes: 8, StackPointer: t.Phys("$sp"), StackTop: target.StackTop,
		RedZone: 128, Link: t.Phys("$lr"),
	}
	if c.Convention == "" || c.Convention == "fastcc" {
		a.Preserved = "csr_aarch64_aapcs"
	}
	return a
}
