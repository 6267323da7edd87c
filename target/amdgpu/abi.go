package amdgpu

import "mirfuzz/target"

// stackTop is the flat address of a thread's stack. Its low half is the offset in scratch memory.
const stackTop = target.StackTop&^0xFFFF_FFFF | 0x0080_0000

// abi gives the conventions of a callable function.
func abi(t *target.Target, _ target.Context) *target.ABI {
	return &target.ABI{
		PointerBytes: 8, StackPointerBytes: 4, StackPointer: t.Phys("$sp_reg"), StackTop: stackTop, Scale: 64, GrowsUp: true,
		OwnsStack: true, Mask: t.Phys("$exec"), ThreadBanks: []string{"vgpr", "agpr", "av"},
	}
}
