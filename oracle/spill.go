package oracle

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// spillSlots returns the numbers of the stack objects that f calls spill slots.
func spillSlots(f *mir.Func) map[int64]bool {
	slots := map[int64]bool{}
	for _, e := range f.Entries("stack") {
		if id, err := strconv.ParseInt(e.Get("id"), 10, 64); err == nil && e.Get("type") == "spill-slot" {
			slots[id] = true
		}
	}
	return slots
}

// slotOf returns the address of the spill slot that in names, or 0, and the operand that names it.
func (a *abstraction) slotOf(in *target.Instr) (slot uint64, k int) {
	for k, o := range in.Operands {
		if o.Kind == mir.Stack && !strings.HasPrefix(o.Text, "%fixed") && a.slots[o.Imm] {
			return o.Address, k
		}
	}
	return 0, 0
}

// asSpill gives a meaning to what can only be a spill or a reload: it has one register, as wide as
// the part of the slot that it reaches, and nothing else.
func asSpill(in *target.Instr, d *target.InstrDesc, op *opaque, slot uint64) *target.Opcode {
	ports := op.dataPorts(in)
	if slot == 0 || len(ports) != 1 || d.Loads == d.Stores || d.SideEffects || d.Loads != (len(op.defs) == 1) || hasOffset(in.Ops) {
		return nil
	}
	p := ports[0]
	if !strings.Contains(in.Mem, fmt.Sprintf(" (s%d) ", 8*p.bytes)) && !strings.Contains(in.Mem, fmt.Sprintf(" %d ", p.bytes)) {
		return nil
	}
	if d.Loads {
		return reload(slot, p)
	}
	return &target.Opcode{Kind: target.Move, Eval: func(x *target.Exec) { x.Memory.Store(slot, x.Values[p.k].Slice(0, p.bytes)) }}
}

func reload(slot uint64, p port) *target.Opcode {
	return &target.Opcode{Eval: func(x *target.Exec) { x.Memory.Load(slot, x.Values[p.k].Slice(0, p.bytes)) }}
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
func (a *abstraction) unfold(in *target.Instr) (load, rest *target.Instr) {
	slot, k := a.slotOf(in)
	if slot == 0 || in.Op != nil {
		return nil, nil
	}
	opcode, n := a.code.Target.Unfolded(in.Opcode, k)
	if opcode == "" || k+n > len(in.Ops) || hasOffset(in.Ops[k:k+n]) {
		return nil, nil
	}
	whole := target.Span{Off: a.code.Size, Len: a.code.Target.Describe(opcode).Bytes[k]}
	a.code.Size += whole.Len
	use := mir.Operand{Kind: mir.Virt, Text: "%reloaded"}
	def := use
	def.Flags = mir.Def
	temporary := target.Operand{Operand: &def, Loc: &target.Loc{Spans: []target.Span{whole}, Size: whole.Len}, Whole: whole}
	load = &target.Instr{
		Instr: &mir.Instr{Opcode: "RELOAD", Ops: []mir.Operand{def}, NumDefs: 1},
		Op:    reload(slot, port{bytes: whole.Len}), Operands: []target.Operand{temporary},
	}
	rest = &target.Instr{Instr: in.Clone(), Operands: slices.Clone(in.Operands)}
	rest.Opcode, rest.Mem, temporary.Operand = opcode, "", &use
	rest.Ops, rest.Operands = slices.Replace(rest.Ops, k, k+n, use), slices.Replace(rest.Operands, k, k+n, temporary)
	return load, rest
}
