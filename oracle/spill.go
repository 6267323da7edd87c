package oracle

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

func (p *program) isSpillSlot(o target.Operand) bool {
	return o.Kind == mir.Stack && !isFixed(o.Operand) && p.frame.objects[p.frame.find(o.Operand)].isSpillSlot()
}

// slotOf returns the spill slot that in names, or nil, and the operand that names it.
func (p *program) slotOf(in *target.Instr) (slot *object, k int) {
	k = slices.IndexFunc(in.Operands, p.isSpillSlot)
	if k < 0 {
		return nil, 0
	}
	return &p.frame.objects[p.frame.find(&in.Ops[k])], k
}

// asSpill gives a meaning to what can only be a spill or a reload: it has one register, as wide as
// the part of the slot that it reaches, and nothing else.
func asSpill(in *target.Instr, d *target.InstrDesc, op *opaque, slot *object) *target.Opcode {
	ports := op.dataPorts(in)
	if slot == nil || len(ports) != 1 || d.Loads == d.Stores || d.SideEffects || d.Loads != (len(op.defs) == 1) || hasOffset(in.Ops) {
		return nil
	}
	p := ports[0]
	if !strings.Contains(in.Mem, fmt.Sprintf(" (s%d) ", 8*p.bytes)) && !strings.Contains(in.Mem, fmt.Sprintf(" %d ", p.bytes)) {
		return nil
	}
	if d.Loads {
		return reload(slot, p)
	}
	return &target.Opcode{Kind: target.Move, Eval: func(x *target.Exec) { x.Memory.Store(slot.addr, x.Values[p.k].Slice(0, p.bytes)) }}
}

func reload(slot *object, p port) *target.Opcode {
	return &target.Opcode{Eval: func(x *target.Exec) { x.Memory.Load(slot.addr, x.Values[p.k].Slice(0, p.bytes)) }}
}

// hasOffset reports whether ops have an immediate other than zero and the scale of an absent index.
func hasOffset(ops []mir.Operand) bool {
	for k, o := range ops {
		if o.Kind == mir.Imm && o.Imm != 0 && (k+1 == len(ops) || ops[k+1].Kind != mir.NoReg || o.Imm != 1) {
			return true
		}
	}
	return false
}

// unfold takes a folded reload out of an instruction that has no semantics, and returns nil for any other.
//
//	$xmm0 = ADDPDrm $xmm0, %stack.0, 1, $noreg, 0, $noreg
//
// becomes
//
//	%reloaded = RELOAD
//	$xmm0 = ADDPDrr $xmm0, %reloaded
func (c *compiler) unfold(in *target.Instr) (load, rest *target.Instr) {
	slot, k := c.slotOf(in)
	if slot == nil {
		return nil, nil
	}
	opcode, n := c.code.Target.Unfolded(in.Opcode, k)
	if opcode == "" || k+n > len(in.Ops) || hasOffset(in.Ops[k:k+n]) {
		return nil, nil
	}
	whole := target.Span{Off: c.size, Len: c.code.Target.Describe(opcode).Bytes[k]}
	c.size += whole.Len
	use := mir.Operand{Kind: mir.Virt, Text: "%reloaded"}
	def := use
	def.Flags = mir.Def
	temporary := target.Operand{Operand: &def, Loc: &target.Loc{Spans: []target.Span{whole}, Size: whole.Len}, Whole: whole}
	load = &target.Instr{
		Instr: &mir.Instr{Opcode: "RELOAD", Ops: []mir.Operand{def}, NumDefs: 1},
		Op:    reload(slot, port{bytes: whole.Len}), Operands: []target.Operand{temporary},
	}
	rest = &target.Instr{Instr: in.Clone(), Operands: slices.Clone(in.Operands)}
	rest.Op = nil
	rest.Opcode, rest.Mem, temporary.Operand = opcode, "", &use
	rest.Ops, rest.Operands = slices.Replace(rest.Ops, k, k+n, use), slices.Replace(rest.Operands, k, k+n, temporary)
	return load, rest
}

// asMove gives a meaning to what LLVM calls a move, if it has nothing but two registers of one size.
func asMove(in *target.Instr, d *target.InstrDesc, op *opaque) *target.Opcode {
	ports := op.dataPorts(in)
	if !d.Move || d.Loads || op.event || len(op.defs) != 1 || len(ports) != 2 || len(explicitOperands(in)) != 2 ||
		ports[0].k != 0 || ports[1].k != 1 || ports[0].bytes != ports[1].bytes {
		return nil
	}
	return &target.Opcode{Kind: target.Move, Eval: func(x *target.Exec) { x.Values[0].Copy(x.Values[1]) }}
}
