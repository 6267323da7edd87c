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
	// Two pointers of the IR may be equal unless one is noalias. Other values name distinct objects.
	inIR := func(value string) bool { return strings.HasPrefix(value, "%ir.") || strings.HasPrefix(value, "`") }
	return c.opts.Module == nil || c.source.NoAlias || !inIR(x.Value) && !inIR(y.Value)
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
