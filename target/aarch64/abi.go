package aarch64

import (
	"strings"

	"mirfuzz/target"
)

// preserved names the mask that a function keeps for its caller, by its calling convention.
var preserved = map[string]string{
	"": "csr_aarch64_aapcs", "fastcc": "csr_aarch64_aapcs", "coldcc": "csr_aarch64_aapcs", "win64cc": "csr_aarch64_aapcs",
	"aarch64_vector_pcs": "csr_aarch64_aavpcs", "preserve_mostcc": "csr_aarch64_rt_mostregs",
}

// abi gives the conventions of the AAPCS. It allows the red zone that llc uses under -aarch64-redzone.
func abi(t *target.Target, c target.Context) *target.ABI {
	a := &target.ABI{
		PointerBytes: 8, StackPointerBytes: 8, StackPointer: t.Phys("$sp"), StackTop: target.StackTop,
		RedZone: 128, Link: t.Phys("$lr"), Preserved: preserved[c.Convention],
	}
	if strings.Contains(c.Attributes, "shadowcallstack") { // X18 points at a second stack of return addresses
		a.Presets = []target.Preset{{Reg: t.Phys("$x18"), Value: target.SideTable}}
	}
	return a
}
