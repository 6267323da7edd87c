package target

import (
	"slices"

	"mirfuzz/mir"
)

// An InstrDesc is what LLVM says of an opcode, with its classes and registers looked up. Every
// opcode has one, whether or not we know what it computes.
type InstrDesc struct {
	Properties
	// Operands are the explicit operands, and Bytes the size of each one's register class, or 0.
	Operands []OperandDesc
	Bytes    []int
	// Uses and Defs are the registers that it really reads and writes through implicit operands.
	Uses, Defs []*PhysReg
	// Swaps are the pairs of explicit operands that change places when it is commuted.
	Swaps [][2]int
	// Ordered says that a commutable opcode is not known to compute the same after its Swaps alone:
	// an immediate changes too, or the opcode does, as from SUB to SUBREV. One opcode of such a pair
	// names the other as ReverseOf.
	Ordered   bool
	ReverseOf string
}

// Describe returns the description of an opcode in the nearest release that has it, or nil.
func (t *Target) Describe(opcode string) *InstrDesc {
	desc := t.instrCache.get(opcode)
	for i := 0; desc == nil && i < len(t.nearest); i++ {
		if desc = t.describeIn(t.nearest[i].Load(), opcode); desc != nil {
			t.instrCache.put(opcode, desc)
		}
	}
	return desc
}

// DescribeInstr is [Target.Describe] for the nearest release whose description fits in: it has as
// many explicit operands, and in names each implicit register that it lists. llc insists on both,
// so this checks a snapshot against the llc that read or printed in. It returns nil if none fits.
func (t *Target) DescribeInstr(in *mir.Instr) *InstrDesc {
	if desc := t.Describe(in.Opcode); desc == nil || t.fits(desc, in) {
		return desc
	}
	for _, s := range t.nearest {
		if desc := t.describeIn(s.Load(), in.Opcode); desc != nil && t.fits(desc, in) {
			return desc
		}
	}
	return nil
}

func (t *Target) fits(desc *InstrDesc, in *mir.Instr) bool {
	explicit := 0
	for k := range in.Ops {
		// A call's mask follows the operands that its opcode lists.
		if o := &in.Ops[k]; !o.Has(mir.Implicit) && o.Kind != mir.Attr && (o.Kind != mir.RegMask || explicit < len(desc.Operands)) {
			explicit++
		}
	}
	if explicit < len(desc.Operands) || explicit > len(desc.Operands) && !desc.Variadic {
		return false
	}
	// A part will do, as VCC_LO does for VCC in a wave of 32. LLVM does not check a call.
	lacks := func(regs []*PhysReg, def bool) bool {
		return slices.ContainsFunc(regs, func(r *PhysReg) bool {
			return !slices.ContainsFunc(in.Ops, func(o mir.Operand) bool {
				if o.Kind != mir.Phys || !o.Has(mir.Implicit) || o.IsDef() != def {
					return false
				}
				named := t.Phys(o.Text)
				return named != nil && Overlap(named.Spans, r.Spans)
			})
		})
	}
	return desc.Call || !lacks(desc.Uses, false) && !lacks(desc.Defs, true)
}

func (t *Target) describeIn(d *Description, opcode string) *InstrDesc {
	op := d.Opcode(opcode)
	if op == nil {
		return nil
	}
	desc := &InstrDesc{Properties: op.Properties, Operands: op.Operands, Uses: t.physRegs(op.ImplicitUses), Defs: t.physRegs(op.ImplicitDefs)}
	// Lanai marks its conditional branch as a barrier.
	if t.learned != nil && op.Branch && !op.Indirect && len(op.ImplicitUses) > 0 && opcode != d.Jump {
		desc.Barrier = false
	}
	for _, o := range op.Operands {
		size := 0
		if class := t.Class(o.Class); class != nil {
			size = class.Bytes
		}
		desc.Bytes = append(desc.Bytes, size)
	}
	// How to commute is found by running LLVM's code, in which later releases have fewer bugs.
	newest := t.Snapshots[0].Load()
	if later := newest.Opcode(opcode); later != nil && len(later.Swaps) > 0 && len(later.Operands) == len(op.Operands) {
		d, op = newest, later
	}
	if desc.Commutable {
		desc.setSwaps(d, opcode, op)
	}
	return desc
}

func (desc *InstrDesc) setSwaps(d *Description, opcode string, op *OpcodeDesc) {
	desc.Swaps, desc.Ordered = op.Swaps, op.Commuted != opcode
	if op.Commuted == "" || op.Commuted == opcode {
		return
	}
	// Of two opcodes that turn into each other, the one with the longer or else the later name is the reverse.
	twin := d.Opcode(op.Commuted)
	if twin != nil && twin.Commuted == opcode && slices.Equal(twin.Swaps, op.Swaps) &&
		(len(opcode) > len(op.Commuted) || len(opcode) == len(op.Commuted) && opcode > op.Commuted) {
		desc.ReverseOf = op.Commuted
	}
}

// physRegs looks up names without "$". It leaves out those that cannot be modelled.
func (t *Target) physRegs(names []string) (regs []*PhysReg) {
	for _, name := range names {
		if r := t.Phys("$" + name); r != nil {
			regs = append(regs, r)
		}
	}
	return regs
}

// IsBarrier reports whether control never goes on after in. A nil target, or one that lacks the
// opcode, goes by the opcode's name.
func (t *Target) IsBarrier(in *mir.Instr) bool {
	if desc := t.describeIfKnown(in.Opcode); desc != nil {
		return desc.Barrier
	}
	return IsBarrier(in)
}

// IsTerminator reports whether in belongs at the end of its block. A nil target, or one that lacks
// the opcode, goes by the opcode's name and operands.
func (t *Target) IsTerminator(in *mir.Instr) bool {
	if desc := t.describeIfKnown(in.Opcode); desc != nil {
		return desc.Terminator
	}
	return IsTerminator(in)
}

func (t *Target) describeIfKnown(opcode string) *InstrDesc {
	if t == nil {
		return nil
	}
	return t.Describe(opcode)
}

// Unfolded returns the opcode that reads a register where this one loads from an address at operand
// k, and how many operands the address takes. X86 names such a pair alike but for an "m" and an "r".
// It returns "" if there is none, or if that opcode has semantics.
func (t *Target) Unfolded(opcode string, k int) (twin string, n int) {
	d := t.Describe(opcode)
	for i := 0; d != nil && d.Loads && !d.Stores && !d.Move && i < len(opcode); i++ {
		if opcode[i] != 'm' {
			continue
		}
		twin = opcode[:i] + "r" + opcode[i+1:]
		if other := t.Describe(twin); other != nil && !other.Loads && !other.Move && t.opcode(twin) == nil &&
			k < len(other.Bytes) && other.Bytes[k] > 0 && len(other.Bytes) < len(d.Bytes) {
			return twin, len(d.Bytes) - len(other.Bytes) + 1
		}
	}
	return "", 0
}
