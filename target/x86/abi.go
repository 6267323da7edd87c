package x86

import (
	"cmp"
	"strings"

	"mirfuzz/target"
)

// abi gives the conventions of System V, Darwin and Windows.
func abi(t *target.Target, c target.Context) *target.ABI {
	a := &target.ABI{
		PointerBytes: 8, StackPointerBytes: 8, StackPointer: t.Phys("$rsp"), StackTop: target.StackTop - 8, Origin: 8,
		RedZone: 128, Preserved: "csr_64", Presets: []target.Preset{{Reg: t.Phys("$fpcw"), Value: defaultControlWord}},
	}
	windows := c.Convention == "win64cc" || c.Convention != "x86_64_sysvcc" && hasAny(c.Triple, "windows", "win32", "mingw", "cygwin", "uefi")
	switch {
	case strings.HasPrefix(c.Triple, "i") || c.Triple == "" && is32BitCode(c):
		a.PointerBytes, a.StackPointerBytes, a.StackTop, a.Origin = 4, 4, target.StackTop&0xFFFF_FFFF-4, 4
		a.StackPointer, a.RedZone, a.Preserved = t.Phys("$esp"), 0, "csr_32"
	case strings.HasSuffix(c.Triple, "x32"):
		a.PointerBytes, a.StackPointerBytes, a.StackTop = 4, 4, a.StackTop&0xFFFF_FFFF
	case windows:
		a.RedZone, a.Preserved = 0, "csr_win64"
	}
	switch cmp.Or(c.Convention, "ccc") {
	case "ccc", "fastcc", "tailcc", "win64cc", "x86_64_sysvcc", "x86_stdcallcc", "x86_fastcallcc", "x86_thiscallcc", "x86_vectorcallcc":
	default:
		a.Preserved = ""
	}
	return a
}

func hasAny(text string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(text, part) {
			return true
		}
	}
	return false
}

// is32BitCode tells i386's code by the instructions that only it has.
func is32BitCode(c target.Context) bool {
	for in := range c.Func.Instrs {
		switch in.Opcode {
		case "RET32", "RETL", "RETI32", "PUSH32r", "CALLpcrel32", "CALL32r", "CALL32m", "LEA32r", "TCRETURNdi", "TAILJMPd":
			return true
		}
	}
	return false
}
