package amdgpu

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// Scratch memory and LDS lie in the flat address space, each in an aperture of 4 GB.
const (
	scratchBase = target.StackTop &^ 0xFFFF_FFFF
	ldsBase     = 0x7E5D_0000_0000_0000
)

// descriptorBaseBits is the size of the address with which a buffer's descriptor starts.
const descriptorBaseBits = 48

// An addressing finds an address from the operands that start at i.
type addressing struct {
	// operands is how many it reads. The last is an immediate offset.
	operands int
	address  func(x *target.Exec, i int) uint64
}

// sum adds up n operands from i: registers without sign, and immediates with it.
func sum(x *target.Exec, i, n int) (w word.Word) {
	for k := i; k < i+n; k++ {
		w = w.Add(source(x, k))
	}
	return w
}

// within returns the address of an offset of 32 bits in an aperture.
func within(x *target.Exec, base uint64, offset word.Word) uint64 {
	return base | x.Pointer(offset.Zext(32))
}

// scratch is the addressing that adds up n operands in scratch memory.
func scratch(n int) addressing {
	return addressing{n, func(x *target.Exec, i int) uint64 { return within(x, scratchBase, sum(x, i, n)) }}
}

// refuseScaledOffset refuses the cache policy of gfx1250 that multiplies an offset by the size of the access.
func refuseScaledOffset(x *target.Exec, i int) {
	const scaled = 1 << 11
	if ops := x.Instr.Ops; i < len(ops) && ops[i].Kind == mir.Imm && ops[i].Imm&scaled != 0 {
		x.Unsupported(i)
	}
}

// flat is the addressing that adds up n operands.
func flat(n int) addressing {
	return addressing{n, func(x *target.Exec, i int) uint64 {
		refuseScaledOffset(x, i+n)
		return x.Pointer(sum(x, i, n))
	}}
}

// buffer is the addressing of MUBUF: a vector offset or address if n is 4, the descriptor, a scalar offset
// and an immediate one. It does not check the descriptor's bounds.
func buffer(n int) addressing {
	return addressing{n, func(x *target.Exec, i int) uint64 {
		descriptor := i + n - 3
		offset := sum(x, i, n-3).Add(x.Get(descriptor + 2))
		scalar := x.Get(descriptor + 1).Zext(32)
		if isScratch(x, descriptor) {
			// The threads' bytes are interleaved, and the scalar offset counts those of the whole wave.
			if variantOf(x).wave == 32 {
				return within(x, scratchBase, offset.Add(scalar.Shr(5)))
			}
			return within(x, scratchBase, offset.Add(scalar.Shr(6)))
		}
		return x.Pointer(x.Get(descriptor).Zext(descriptorBaseBits).Add(scalar).Add(offset))
	}}
}

// isScratch reports whether a MUBUF instruction, whose descriptor is operand i, reaches scratch memory.
func isScratch(x *target.Exec, i int) bool {
	if x.Instr.Mem != "" {
		return strings.Contains(x.Instr.Mem, "addrspace 5")
	}
	name := x.Instr.Ops[i].Text
	return name == "$private_rsrc_reg" || name == variantOf(x).scratchDescriptor
}

// scalarAddress is the address of an SMEM load with n operands from operand 1: a base and its offsets.
func scalarAddress(x *target.Exec, n int) uint64 {
	refuseScaledOffset(x, 1+n)
	offset := sum(x, 2, n-1)
	if x.Instr.Ops[2].Kind == mir.Imm && variantOf(x).generation < 8 {
		offset = offset.Shl(2)
	}
	return x.Pointer(x.Get(1).Add(offset))
}

// ldsAddress is the address in operand i plus an offset. Operand gds, which asks for the global data share, must be 0.
func ldsAddress(x *target.Exec, i, offset, gds int) uint64 {
	x.Plain(gds)
	return within(x, ldsBase, source(x, i).Add(word.Known(uint64(offset))))
}
