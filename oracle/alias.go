package oracle

import (
	"strings"

	"mirfuzz/mir"
)

// promisedApart reports whether the memory operands of two steps may tell LLVM that they reach
// different bytes. It errs towards yes.
func (c *comparison) promisedApart(a, b *step) bool {
	if a == nil || a.in.Mem == "" || b.in.Mem == "" || !strings.ContainsAny(a.in.Mem, "%@!d") {
		return false
	}
	xs, errX := c.memOperands(a.in.Instr)
	ys, errY := c.memOperands(b.in.Instr)
	for i := range xs {
		for j := range ys {
			if c.operandsApart(&xs[i], &ys[j]) {
				return true
			}
		}
	}
	return errX != nil || errY != nil
}

func (c *comparison) memOperands(in *mir.Instr) ([]mir.MemOperand, error) {
	if known, ok := c.accesses[in]; ok {
		return known, nil
	}
	accesses, err := in.MemOperands()
	if err == nil {
		c.accesses[in] = accesses
	}
	return accesses, err
}

func (c *comparison) operandsApart(x, y *mir.MemOperand) bool {
	switch {
	case x.AliasScope != "" && y.NoAlias != "", x.NoAlias != "" && y.AliasScope != "":
		return true
	case x.TBAA != y.TBAA && !c.aliasesAll(x.TBAA) && !c.aliasesAll(y.TBAA):
		return true
	case x.AddrSpace != y.AddrSpace && x.AddrSpace != 0 && y.AddrSpace != 0:
		return true
	case x.Value == "" || y.Value == "":
		return false
	case x.Value == y.Value:
		sizeX, sizeY := int64(x.Size(c.pointerBits)), int64(y.Size(c.pointerBits))
		return sizeX > 0 && sizeY > 0 && (x.Offset+sizeX <= y.Offset || y.Offset+sizeY <= x.Offset)
	}
	if c.opts.Module == nil || c.source.NoAlias {
		return true
	}
	// An index that takes a pointer out of its object, or backwards where it may not wrap, breaks a
	// promise of getelementptr that MIR does not show.
	p, q := c.pointerOf(x.Value), c.pointerOf(y.Value)
	if p.Base == q.Base {
		return (p.Indexed || q.Indexed) && p.Path != q.Path
	}
	// A constant offset from a pointer cannot reach the start of an object, since the pointer would lie before it.
	atOffset := func(p mir.Pointer) bool { return p.Path != "" && !p.Indexed }
	return p.Object && (q.Object || atOffset(q) || c.tooSmall(p, q, y)) || q.Object && (atOffset(p) || c.tooSmall(q, p, x))
}

// tooSmall reports whether an object is too small to hold what lies behind another pointer: all of its
// access, and all that it is promised to reach.
func (c *comparison) tooSmall(object, p mir.Pointer, access *mir.MemOperand) bool {
	size, known := c.opts.Module.Size(c.source, object.Base, c.abi.PointerBytes)
	return known && size < max(int(access.Size(c.pointerBits)), c.source.Extent(p.Base))
}

// pointerOf says where the value of a memory operand comes from.
func (c *comparison) pointerOf(value string) mir.Pointer {
	name, inIR := strings.CutPrefix(value, "%ir.")
	if !inIR {
		return mir.PointerIn(value)
	}
	if c.pointers == nil {
		c.pointers = c.source.Pointers()
	}
	if p, ok := c.pointers["%"+name]; ok {
		return p
	}
	return mir.Pointer{Base: "%" + name}
}

func (c *comparison) pointerBits(int) int { return 8 * c.abi.PointerBytes }

// aliasesAll reports whether a type tag is absent, or is that of C's char.
func (c *comparison) aliasesAll(tag string) bool {
	if tag == "" || c.opts.Module == nil {
		return tag == ""
	}
	fields := strings.Split(strings.Trim(c.opts.Module.Metadata[tag], "!{}"), ", ")
	return len(fields) > 1 && "!"+fields[0] == fields[1] && strings.Contains(c.opts.Module.Metadata[fields[1]], `"omnipotent char"`)
}
