package gen

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A statement is a shape of ordinary code with its holes filled. It can be emitted any number of times.
// One without a shape is a copy.
type statement struct {
	shape *shape
	// srcs and dsts have the variable that each hole reads and writes. They may differ for a tied one.
	srcs, dsts []ref
	fills      []mir.Operand
	// object is the one that stands for "%stack.0", and access what goes before "load" or "store" in a memory operand.
	object *object
	access string
	// siblings are the shapes that it was chosen from, and origin is the node that first had it.
	siblings []*shape
	origin   *node
}

// choose returns one of the shapes whose features are on, or nil. It prefers those that take the values at hand.
func (o *ordinary) choose(shapes []*shape) (chosen *shape) {
	for try := 0; try < 6 && len(shapes) > 0; try++ {
		s := pick(o.ch, shapes)
		if s.features&^o.on != 0 || s.calls && o.at.frameless {
			continue
		}
		chosen = s
		if !slices.ContainsFunc(s.holes, func(h hole) bool {
			k := o.v.kindOf[h.class.id]
			return !h.temp && !slices.Contains(o.favorites, k) && (!h.read || len(o.ofKind(o.pending, k)) == 0)
		}) {
			break
		}
	}
	return chosen
}

// any emits one of the shapes.
func (o *ordinary) any(shapes []*shape) {
	if s := o.choose(shapes); s != nil {
		st := o.draft(s)
		st.siblings = shapes
		o.add(st)
	}
}

// add emits a statement that later ones may repeat.
func (o *ordinary) add(st statement) {
	o.emit(st)
	if st.origin == nil {
		st.origin = o.at
	}
	o.history = append(o.history, st)
	if o.recording != nil {
		*o.recording = append(*o.recording, st)
	} else if r, ok := st.result(); ok && o.at.dominates && o.chance(25) {
		o.postpone(r)
	}
}

func (st *statement) result() (ref, bool) {
	for i, r := range slices.Backward(st.dsts) {
		if r.class != nil && (st.shape == nil || !st.shape.holes[i].temp) {
			return r, true
		}
	}
	return ref{}, false
}

// draft chooses a shape's operands.
func (o *ordinary) draft(s *shape) statement {
	st := statement{shape: s, srcs: make([]ref, len(s.holes)), dsts: make([]ref, len(s.holes)), fills: o.fillsOf(s)}
	for i, h := range s.holes {
		switch {
		case h.name == "%p":
			st.srcs[i] = o.pointer()
		case h.read:
			st.srcs[i] = o.value(o.v.kindOf[h.class.id], st.srcs[:i]...)
		}
	}
	o.chooseDestinations(&st)
	return st
}

// draftWith drafts a store of r.
func (o *ordinary) draftWith(s *shape, r ref) statement {
	st := statement{shape: s, dsts: make([]ref, len(s.holes)), fills: o.fillsOf(s)}
	for _, h := range s.holes {
		if st.srcs = append(st.srcs, r); h.name == "%p" {
			st.srcs[len(st.srcs)-1] = o.pointer()
		}
	}
	return st
}

func (o *ordinary) fillsOf(s *shape) []mir.Operand {
	fills := make([]mir.Operand, 0, s.fills)
	for _, si := range s.instrs {
		for _, slot := range si.slots {
			if slot.fill != nil {
				fills = append(fills, slot.fill(o.ch))
			}
		}
	}
	return fills
}

// chooseDestinations keeps the defs of a statement apart. They keep apart from its sources too, unless
// it is one instruction with one def.
func (o *ordinary) chooseDestinations(st *statement) {
	if st.shape == nil {
		st.dsts = []ref{o.destination(o.kindOf(st.srcs[0]), st.srcs...)}
		return
	}
	s := st.shape
	st.dsts = make([]ref, len(s.holes))
	simple := len(s.instrs) == 1 && s.instrs[0].NumDefs == 1 && s.features&earlyClobber == 0
	for i, h := range s.holes {
		taken := st.dsts
		if !simple || h.read {
			taken = slices.Concat(st.dsts, st.srcs)
		}
		switch k := o.v.kindOf[h.class.id]; {
		case !h.def:
		case h.read && !h.temp && simple && !clashesWithAny(st.srcs[i], o.pointers) && (o.chance(35) || o.form == target.Physical && o.chance(70)):
			st.dsts[i] = st.srcs[i]
		case h.temp || h.name == "%q":
			st.dsts[i] = o.newVariable(k, taken...)
		default:
			st.dsts[i] = o.destination(k, taken...)
		}
	}
}

// avoidConstants gives a test operands that are not known, so that both ways out can be reached.
func (o *ordinary) avoidConstants(st *statement) {
	for i, r := range st.srcs {
		if r.class != nil && (slices.Contains(o.constants, r) || slices.Contains(st.srcs[:i], r)) && o.chance(90) {
			st.srcs[i] = o.argument(o.kindOf(r), slices.Concat(st.srcs, st.dsts)...)
		}
	}
}

// emit appends a statement's instructions to the block.
func (o *ordinary) emit(st statement) {
	if st.shape == nil {
		o.emitCopy(o.defOp(st.dsts[0]), o.useOp(st.srcs[0]))
		o.note(st)
		return
	}
	s, fills := st.shape, st.fills
	o.used, o.hasCalls = o.used|s.features, o.hasCalls || s.calls
	var buf [8]ref
	current := append(buf[:0], make([]ref, len(s.holes))...)
	copy(current, st.srcs)
	for i, h := range s.holes {
		if h.def && h.read && o.form != target.SSA {
			o.emitCopy(o.defOp(st.dsts[i]), o.useOp(st.srcs[i]))
			current[i] = st.dsts[i]
		}
	}
	for _, si := range s.instrs {
		var opsBuf [12]mir.Operand
		ops := append(opsBuf[:0], si.Ops...)
		for k, slot := range si.slots {
			switch {
			case slot.fill != nil:
				ops[k], fills = fills[0], fills[1:]
			case ops[k].Kind == mir.Stack:
				ops[k] = st.object.operand()
			case slot.hole >= 0:
				r, operand := current[slot.hole], o.useOp
				if ops[k].IsDef() {
					r, operand = st.dsts[slot.hole], o.defOp
				}
				o.constrain(r, s.holes[slot.hole].class)
				r.sub = ops[k].Sub
				ops[k] = withFlags(operand(r), ops[k])
			}
		}
		for k, slot := range si.slots {
			if slot.hole >= 0 && ops[k].IsDef() {
				current[slot.hole] = st.dsts[slot.hole]
			}
		}
		switch {
		case si.Opcode == "OPAQUE" && si.slots[0].hole >= 0:
			o.opaque(st.dsts[si.slots[0].hole])
		case si.Opcode == "OPAQUE":
			o.opaque(o.physRef(nil, ops[0].Text))
		case si.Opcode == "COPY":
			o.emitCopy(ops[0], ops[1])
		default:
			in := o.builder.emit(si.Opcode, si.NumDefs, o.widened(si, ops)...)
			in.Flags, in.Mem = si.Flags, st.memoryOperands(si.Mem)
		}
	}
	o.note(st)
}

func (o *ordinary) emitCopy(dst, src mir.Operand) {
	if dst.Text != src.Text {
		o.builder.emit("COPY", 1, dst, src)
	}
}

// widened may say that a write of a 32-bit register defines the pointer register around it, as the rewriter does:
//
//	$w0 = MOVi32imm 1, implicit-def $x0
func (o *ordinary) widened(si shapeInstr, ops []mir.Operand) []mir.Operand {
	if o.form != target.Physical || si.NumDefs != 1 || si.slots[0].hole < 0 || !o.use(implicitSuper, 30) {
		return ops
	}
	narrow := o.v.registers[ops[0].Text]
	for _, wide := range o.v.kinds[0].regs {
		if clash(wide, narrow.ref) && wide.class.zeroExtends(sub{loc: o.lanesIn(wide, narrow.ref)}) {
			return append(ops, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit | mir.Def, Text: wide.name})
		}
	}
	return ops
}

// lanesIn returns where a register lies within a wider one of its family.
func (o *ordinary) lanesIn(wide, narrow ref) *target.Loc {
	if subs := wide.class.subsOf[narrow.class.id]; len(subs) > 0 {
		return subs[0].loc
	}
	return &target.Loc{}
}

func (st *statement) memoryOperands(text string) string {
	if st.object != nil {
		text = strings.ReplaceAll(text, "%stack.0", st.object.operand().Text)
	}
	if st.access != "" {
		text = strings.NewReplacer("(load", "("+st.access+"load", "(store", "("+st.access+"store").Replace(text)
	}
	return text
}

// constrain narrows a virtual register's class to one that an operand needs.
func (o *ordinary) constrain(r ref, c *class) {
	if r.reg == nil {
		return
	}
	classes := o.kindOf(r).classes
	if slices.Index(classes, c) > slices.IndexFunc(classes, func(c *class) bool { return c.Name == r.reg.spelling }) {
		r.reg.spelling = c.Name
	}
}

// note updates the lists of values after a statement.
func (o *ordinary) note(st statement) {
	constant := st.shape == nil || st.object == nil && !st.shape.calls && !st.shape.readsFlags
	for _, r := range st.srcs {
		if r.class != nil {
			constant = constant && slices.Contains(o.constants, r)
			o.read(r)
		}
	}
	if st.shape != nil && st.shape.calls && o.form == target.Physical {
		o.known = slices.DeleteFunc(o.known, func(r ref) bool { return !o.isCalleeSaved(r) })
	}
	for i, r := range st.dsts {
		switch {
		case r.class == nil || st.shape == o.v.count || st.shape == o.v.latch:
		case st.shape != nil && st.shape.holes[i].temp:
			o.known = without(o.known, r)
		default:
			if o.wrote(r); constant {
				o.constants = append(o.constants, r)
			}
			if st.shape != nil && st.shape.holes[i].name == "%q" && len(o.pointers) > 0 && !slices.Contains(o.pointers, r) {
				o.pointers = append(o.pointers, r)
			}
		}
	}
}
