package x86

import (
	"strings"

	"mirfuzz/target"
)

// abi gives the conventions of System V and of Windows.
func abi(t *target.Target, c target.Context) *target.ABI {
	a := &target.ABI{
		PointerBytes: 8, StackPointerBytes: 8, StackPointer: t.Phys("$rsp"), StackTop: target.StackTop - 8, Origin: 8,
		RedZone: 128, Preserved: "csr_64",
	}
	switch {
	case strings.HasPrefix(c.Triple, "i"):
		a.PointerBytes, a.StackPointerBytes, a.StackTop, a.Origin = 4, 4, target.StackTop&0xFFFF_FFFF-4, 4
		a.RedZone, a.Preserved = 0, "csr_32"
	case strings.Contains(c.Triple, "windows"):
		a.RedZone, a.Preserved = 0, "csr_win64"
	}
	if c.Convention != "" && c.Convention != "fastcc" {
		a.Preserved = ""
	}
	return a
}
