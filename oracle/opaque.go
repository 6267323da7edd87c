package oracle

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An opaque is an instruction taken as an uninterpreted function: its results are hashed from its
// shape and the values that it reads.
type opaque struct {
	// shape is the same for two instructions that differ only in their registers, or by commuting.
	shape      uint64
	uses, defs []port
	// fixed holds the hash of what is no register, for each side.
	fixed [3]uint64

	event     bool // it stores or has a side effect, so the trace holds what it reads
	loads     bool // its results depend on what the events before it did
	stores    bool
	commutes  bool // in some way
	symmetric bool // its two sides may simply change places
	ambient   bool // its results depend on the mode registers that it reads
	// slot is the spill slot that it names, or nil. What that holds counts, and not where it is.
	slot *object
	// reason says why it is uninterpreted.
	reason string
}

// A port is a register operand of an opaque.
type port struct {
	k     int    // its index in the instruction
	bytes int    // how much of the register counts: a scalar takes the low bytes of a vector register
	tag   uint64 // which operand of the opcode it is
	side  int    // 1 or 2 if it moves when the instruction is commuted, else 0
}

// newOpaque describes in, all of whose registers have lanes. Of its implicit operands, those count
// that the description lists. The others only say which registers are live.
func newOpaque(in *target.Instr, d *target.InstrDesc, slot *object) *opaque {
	op := &opaque{
		slot:  slot,
		event: d.Stores && slot == nil || d.SideEffects, loads: d.Loads && !isInvariant(in.Mem) || d.SideEffects, stores: d.Stores,
		commutes: d.Commutable, symmetric: d.Commutable && !d.Ordered, ambient: !d.Rematerializable,
	}
	name := in.Opcode
	if d.ReverseOf != "" {
		name = d.ReverseOf
	}
	op.fixed[0] = keyOf(name)
	if strings.HasPrefix(name, "G_") {
		access, _, _ := strings.Cut(in.Mem, ")") // its size and ordering
		op.fixed[0] += keyOf(access)
	}
	explicit := explicitOperands(in)
	for n, k := range explicit {
		p := port{k: k, tag: uint64(n)}
		for _, swap := range d.Swaps {
			if side := slices.Index(swap[:], n); side >= 0 {
				p.tag, p.side = uint64(swap[0]), 1+side
				if d.ReverseOf != "" {
					p.side = 2 - side
				}
			}
		}
		if len(explicit) == len(d.Bytes) {
			p.bytes = d.Bytes[n]
		}
		op.add(in, p)
	}
	for i, regs := range [][]*target.PhysReg{d.Uses, d.Defs} {
		for n, reg := range regs {
			if k := implicitOperand(in, reg, i == 1); k >= 0 {
				op.add(in, port{k: k, tag: mix(uint64(i), uint64(n))})
			}
		}
	}
	op.shape = op.join(op.fixed)
	return op
}

// isInvariant reports whether a memory operand says that no store changes what is loaded.
func isInvariant(mem string) bool {
	return slices.ContainsFunc([]string{"invariant", "constant-pool", "from got", "jump-table", "%fixed-stack", "addrspace 4"},
		func(word string) bool { return strings.Contains(mem, word) })
}

// explicitOperands returns the indexes of the operands that the opcode itself has.
func explicitOperands(in *target.Instr) (ks []int) {
	for k, o := range in.Ops {
		if !o.Has(mir.Implicit) && o.Kind != mir.Attr && o.Kind != mir.RegMask {
			ks = append(ks, k)
		}
	}
	return ks
}

// implicitOperand returns the index of the implicit def or use that stands for reg, or -1. That is
// the first that names it, or else a part of it.
func implicitOperand(in *target.Instr, reg *target.PhysReg, def bool) int {
	part := -1
	for k, o := range in.Operands {
		switch {
		case o.Kind != mir.Phys || !o.Has(mir.Implicit) || o.IsDef() != def:
		case o.Loc == &reg.Loc:
			return k
		case part < 0 && o.Loc.Size <= reg.Size && target.Overlap(o.Loc.Spans, reg.Spans):
			part = k
		}
	}
	return part
}

func (op *opaque) add(in *target.Instr, p port) {
	o, h := &in.Operands[p.k], uint64(0)
	switch o.Kind {
	case mir.Virt, mir.Phys:
		if p.bytes == 0 || p.bytes > o.Loc.Size {
			p.bytes = o.Loc.Size
		}
		h = mix(uint64(p.bytes), uint64(o.Elems<<16+o.Bits))
		if o.IsDef() {
			op.defs = append(op.defs, p)
		} else {
			op.uses = append(op.uses, p)
		}
	case mir.Imm:
		h = mix(1, uint64(o.Imm))
	case mir.Stack:
		if op.slot == nil {
			h = mix(2, o.Address)
		}
	case mir.Global, mir.Symbol, mir.Other:
		flags, _, _ := strings.Cut(o.Text, ") ")
		h = mix(2, o.Address)
		if strings.HasPrefix(flags, "target-flags(") {
			h += keyOf(flags)
		}
	case mir.NoReg, mir.BlockRef, mir.Meta: // blocks and metadata are renumbered
		h = uint64(o.Kind)
	default:
		h = keyOf(o.Text)
	}
	op.fixed[p.side] += mix(p.tag, h)
}

// dataPorts returns the defs and then the uses, less the implicit mode registers.
func (op *opaque) dataPorts(in *target.Instr) []port {
	return slices.DeleteFunc(slices.Concat(op.defs, op.uses), func(p port) bool {
		return in.Ops[p.k].Has(mir.Implicit) && in.Operands[p.k].Role == target.Mode
	})
}

// join hashes the sums of the three sides.
func (op *opaque) join(sides [3]uint64) uint64 {
	if op.symmetric {
		return mix(sides[0], mix(1, sides[1])+mix(1, sides[2]))
	}
	return mix(sides[0], mix(sides[1], sides[2]))
}

// opcode returns what the compiler needs to know of in.
func (op *opaque) opcode(in *target.Instr, kind target.OpKind) *target.Opcode {
	code := &target.Opcode{Kind: kind}
	for _, p := range op.uses {
		code.Reads = append(code.Reads, in.Ops[p.k].Text)
	}
	for _, p := range op.defs {
		code.Writes = append(code.Writes, in.Ops[p.k].Text)
	}
	return code
}

// apply computes the defs of an opaque step. The input chooses the results of each new application,
// and the output gets the same for the same. They are poison if it reads any.
func (m *machine) apply(s *step) error {
	op, log, values := s.opaque, &m.c.log, m.exec.Values
	cautious := m.guess(op.reason)
	if !m.input {
		log.outputOpaque = true
		if log.gained == nil && m.c.in.shapes[op.shape] == 0 {
			log.gained = s
		}
	}
	if cautious && !m.c.trustsOpaques {
		if s.observer != nil {
			return errGuessed
		}
		return nil
	}
	if cautious && m.input && m.c.out.shapes[op.shape] < m.shapes[op.shape] {
		return nil // the passes may have known another way to compute it
	}
	h, defined := m.hashUses(s, cautious)
	log.opaqueReadPoison = log.opaqueReadPoison || m.input && !defined
	for _, p := range op.defs {
		v, key := values[p.k].Slice(0, p.bytes), mix(h, p.tag)
		switch at, known := log.results[key]; {
		case known:
			v.Copy(log.trace.Slice(at, p.bytes))
		case m.input:
			m.draw(s.site, v)
			log.results[key], log.trace = len(log.trace.Bits), appendValue(log.trace, v)
		default:
			fill(v, key)
		}
		for i := 0; !defined && i < len(v.Poison); i++ {
			v.Poison[i] = 0xFF
		}
	}
	if op.slot != nil && op.stores {
		m.c.spare = resized(m.c.spare, int(min(op.slot.Size, maxSlot)))
		fill(m.c.spare, h)
		if !defined {
			poison(m.c.spare, int(h))
		}
		m.Store(op.slot.addr, m.c.spare)
	}
	return nil
}

// maxSlot is how many bytes of a spill slot an uninterpreted instruction is taken to reach.
const maxSlot = 256

// hashUses hashes all that the results of an opaque step may depend on, and reports whether that is
// defined. A cautious run leaves out what a pass may change without our knowing that it is right: the
// order of sources that commute, the order of memory accesses, and that of changes of mode.
func (m *machine) hashUses(s *step, cautious bool) (h uint64, defined bool) {
	op, defined := s.opaque, true
	sides, unordered := op.fixed, cautious && op.commutes
	if unordered {
		sides = [3]uint64{op.shape}
	}
	for _, p := range op.uses {
		o := &s.in.Operands[p.k]
		if o.Role == target.Mode && o.Has(mir.Implicit) && (cautious || !op.ambient || s.perThread && !op.event && target.Overlap(o.Loc.Spans, m.abi.Mask.Spans)) {
			continue
		}
		h, ok := hashValue(m.exec.Values[p.k].Slice(0, p.bytes), o.Bits)
		defined = defined && ok
		if unordered {
			p.side, p.tag = 0, 0
		}
		sides[p.side] += mix(^p.tag, h)
	}
	h = op.join(sides)
	switch {
	case op.slot != nil && op.loads:
		m.c.spare = resized(m.c.spare, int(min(op.slot.Size, maxSlot)))
		m.peek(op.slot.addr, m.c.spare)
		held, _ := hashValue(m.c.spare, 0)
		return mix(h, held), defined && anyDefined(m.c.spare)
	case op.loads && !cautious:
		return mix(mix(h, uint64(m.epoch)), m.stores), defined
	}
	return h, defined
}

// hashValue hashes the defined bits of v, and reports whether it is wholly defined. If its elements have a number of
// bits, it leaves out their padding.
func hashValue(v target.Value, bits int) (h uint64, defined bool) {
	defined = true
	for i, b := range v.Bits {
		mask := byte(0xFF)
		if bits%8 != 0 && i%(bits/8+1) == bits/8 {
			mask >>= 8 - bits%8
		}
		h, defined = (h^uint64(b&mask&^v.Poison[i]))*0x100000001B3+h>>29, defined && v.Poison[i]&mask == 0
	}
	return h, defined
}
