package oracle

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An abstraction is a function in which each instruction that cannot be interpreted is opaque.
// So is every access to memory other than a spill slot, since an opaque store may alias it.
type abstraction struct {
	code    *target.Code
	opaques map[*mir.Instr]*opaque
	// shapes counts the opaque instructions, and known the others that do more than move a value.
	shapes, known map[uint64]int
	branches      int // the conditional ones
	moves         int // of a constant, or between registers other than by COPY
	phis          int
	// hidesFlow says that some branch is opaque, as are those that send threads different ways.
	hidesFlow bool

	slots map[int64]bool
}

func abstract(code *target.Code) *abstraction {
	a := &abstraction{
		code:    &target.Code{Target: code.Target, Func: code.Func, Size: code.Size, HasVirtual: code.HasVirtual},
		opaques: map[*mir.Instr]*opaque{}, shapes: map[uint64]int{}, known: map[uint64]int{}, slots: spillSlots(code.Func),
	}
	graph := code.Func.Graph()
	for bi, b := range code.Blocks {
		var succs []*mir.Block
		for _, succ := range graph.Succs[bi] {
			succs = append(succs, code.Func.Blocks[succ])
		}
		a.code.Blocks = append(a.code.Blocks, target.Block{Block: b.Block, Instrs: a.block(b.Instrs, succs)})
	}
	return a
}

// block returns the abstraction of a block's instructions. An opaque branch becomes an event and
// a made-up branch. That stands before the next real one, since copies may come between:
//
//	%1 = SI_IF %0, %bb.2
//	%2 = S_MOV_B64_term %1   ; runs on the way to bb.2 too
//	S_BRANCH %bb.1
func (a *abstraction) block(instrs []target.Instr, succs []*mir.Block) (out []target.Instr) {
	var edges []target.Instr
	afterCall := -1
	for _, in := range instrs {
		if load, rest := a.unfold(&in); load != nil {
			out, in = append(out, *load), *rest
		}
		d := a.describe(&in)
		switch in.Op = a.opcode(&in, d); in.Op.Kind {
		case target.Branch, target.Return:
			out, edges = append(out, edges...), nil
		case target.Call:
			afterCall = len(out) + 1
		}
		out = append(out, in)
		switch to := blockOperand(&in); {
		case in.Opcode == "INLINEASM_BR":
			out = append(out, a.forks(succs, "inlineasm-br-indirect-target")...)
		case a.opaques[in.Instr] == nil || in.Op.Kind != target.Real:
		case d.Indirect && len(succs) > 0:
			edges = append(append(edges, a.forks(succs[1:], "")...), jump(succs[0].ID))
		case to >= 0 && d.Barrier:
			edges = append(edges, jump(to))
		case to >= 0 && d.Terminator:
			edges, a.hidesFlow = append(edges, a.fork(to)), true
		}
	}
	if afterCall >= 0 {
		out = slices.Insert(out, afterCall, a.forks(succs, "landing-pad")...)
	}
	return append(out, edges...)
}

// blockOperand returns the ID of the block that in names, or -1.
func blockOperand(in *target.Instr) int {
	for _, o := range in.Ops {
		if o.Kind == mir.BlockRef {
			return int(o.Imm)
		}
	}
	return -1
}

// describe returns LLVM's description of in. An opcode that only another release has may do anything
// but return, and reaches the flags that it names.
func (a *abstraction) describe(in *target.Instr) *target.InstrDesc {
	if d := a.code.Target.Describe(in.Opcode); d != nil {
		return d
	}
	d := &target.InstrDesc{Properties: target.Properties{Loads: in.Mem != "", Stores: in.Mem != "", SideEffects: true, Terminator: true, Barrier: in.IsBarrier()}}
	for _, o := range in.Operands {
		switch d.Call = d.Call || o.Kind == mir.RegMask; {
		case o.Role != target.Status || !o.Has(mir.Implicit):
		case o.IsDef():
			d.Defs = append(d.Defs, a.code.Target.Phys(o.Text))
		default:
			d.Uses = append(d.Uses, a.code.Target.Phys(o.Text))
		}
	}
	return d
}

// opcode returns the meaning that in gets.
func (a *abstraction) opcode(in *target.Instr, d *target.InstrDesc) *target.Opcode {
	slot, _ := a.slotOf(in)
	switch {
	case in.Op != nil && in.Op.Kind == target.Ignored:
		return in.Op
	case in.Opcode == "INLINEASM_BR":
		return &target.Opcode{Kind: target.Asm, Operands: 2}
	case slices.ContainsFunc(in.Operands, func(o target.Operand) bool { return o.IsReg() && o.Loc == nil }):
		return &target.Opcode{} // the compiler says what is lacking
	case in.Op != nil && in.Op.Eval == nil, in.Op != nil && (slot != 0 || !d.Loads && !d.Stores) && interprets(in):
		switch h := digestOf(in); {
		case isConditional(in):
			a.branches++
		case in.Op.Kind == target.Move && slot == 0, in.Op.Kind == target.Copy && in.Operands[1].Role == target.Zero:
			a.moves++
		case in.Op.Kind == target.Phi:
			a.phis++
		case h != 0 && in.Op.Kind != target.Branch:
			a.known[h]++
		}
		return in.Op
	}
	op := newOpaque(in, d)
	if code := asMove(in, d, op); code != nil {
		a.moves++
		return code
	}
	if code := asSpill(in, d, op, slot); code != nil {
		if d.Loads {
			a.known[keyOf(in.Opcode)]++ // it may be more than a reload
		}
		return code
	}
	op.slot, a.opaques[in.Instr] = slot, op
	a.shapes[op.shape]++
	kind := target.Real
	switch {
	case d.Indirect && !d.Return, blockOperand(in) >= 0 && d.Terminator, d.Return && !d.Barrier:
		op.event, op.floats = true, false
	case d.Barrier:
		kind = target.Return
	case d.Call:
		kind = target.Call
	}
	return op.opcode(in, kind)
}

// isConditional reports whether in is a branch that reads a register, or a fork.
func isConditional(in *target.Instr) bool {
	return in.Op.Kind == target.Branch && (in.Op.Eval == nil || hasRegisters(in) && !in.IsBarrier())
}

// interprets reports whether the semantics of in's opcode cover its operands.
func interprets(in *target.Instr) bool {
	if len(in.Ops) < in.Op.Operands {
		return false
	}
	x := target.Exec{Instr: in, Values: blankValues(in), Memory: new(memory)}
	in.Op.Eval(&x)
	return x.Fault == ""
}

// blankValues returns a zero for each register operand of in.
func blankValues(in *target.Instr) []target.Value {
	values := make([]target.Value, len(in.Ops))
	for k, o := range in.Operands {
		if o.IsReg() {
			values[k] = newValue(o.Loc.Size)
		}
	}
	return values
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

// forks returns a conditional branch to each of the blocks that has an attribute. They stand for
// the edges that no operand names: those of a jump table, an exception or an asm goto.
func (a *abstraction) forks(succs []*mir.Block, attribute string) (instrs []target.Instr) {
	for _, b := range succs {
		if strings.Contains(b.Attrs, attribute) {
			instrs = append(instrs, a.fork(b.ID))
		}
	}
	return instrs
}

// fork makes up a conditional branch that reads nothing.
func (a *abstraction) fork(to int) target.Instr {
	in := jump(to)
	in.Op = &target.Opcode{Kind: target.Branch}
	a.branches++
	return in
}

// jump makes up a branch.
func jump(to int) target.Instr {
	in := &mir.Instr{Opcode: "EDGE", Ops: []mir.Operand{{Kind: mir.BlockRef, Imm: int64(to)}}}
	op := &target.Opcode{Kind: target.Branch, Eval: func(x *target.Exec) { x.Taken = truth(true) }}
	return target.Instr{Instr: in, Op: op, Operands: []target.Operand{{Operand: &in.Ops[0]}}}
}

// opaqueInstrs yields the opaque instructions in order.
func (a *abstraction) opaqueInstrs(yield func(*target.Instr, *opaque) bool) {
	for _, b := range a.code.Blocks {
		for i := range b.Instrs {
			if op := a.opaques[b.Instrs[i].Instr]; op != nil && !yield(&b.Instrs[i], op) {
				return
			}
		}
	}
}

// first returns the first opaque instruction that has a wanted shape, or nil.
func (a *abstraction) first(wanted func(shape uint64) bool) *mir.Instr {
	for in, op := range a.opaqueInstrs {
		if wanted(op.shape) {
			return in.Instr
		}
	}
	return nil
}

// chained adds the shapes that a pass could reassociate: one instruction reads the virtual register
// that another defines, and neither a rounding mode nor a lane mask stands in the way.
func (a *abstraction) chained(shapes map[uint64]bool) {
	defs := map[string]uint64{}
	for in, op := range a.opaqueInstrs {
		if len(op.defs) == 0 || in.Ops[0].Kind != mir.Virt || len(op.dataPorts(in)) < len(op.defs)+len(op.uses) && !strings.Contains(in.Flags, "reassoc") {
			continue
		}
		if len(op.uses) > 1 && slices.ContainsFunc(op.uses, func(p port) bool { return defs[in.Ops[p.k].Text] == op.shape }) {
			shapes[op.shape] = true
		}
		defs[in.Ops[0].Text] = op.shape
	}
}
