package target

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
)

// FromDescription returns the target that [Infer] makes of one description.
func FromDescription(d *Description) *Target {
	return Infer(Target{Snapshots: []Snapshot{{d.Release, func() *Description { return d }}}})
}

// Infer returns a target that has the fields of t, and in place of each that t leaves empty what the
// newest snapshot tells. Only Snapshots must be set. Without examples in that snapshot, the target has
// registers, classes, masks and the properties of opcodes, but no pipelines.
//
// Its moves and spills are those that the backend was seen to emit. Every other opcode that t gives no
// meaning is uninterpreted, and a function that needs more than that is refused.
func Infer(t Target) *Target {
	d := t.Snapshots[0].Load()
	t.Name, t.Registers.inferred = cmp.Or(t.Name, strings.ToLower(d.Backend)), true
	if t.Subtargets == nil {
		for _, st := range d.Subtargets {
			t.Subtargets = append(t.Subtargets, st.Name)
		}
	}
	triple, cpu, options := t.Name, "generic", []string(nil)
	if len(d.Subtargets) > 0 {
		triple, cpu, options = SplitSubtarget(d.Subtargets[0].Name)
	}
	if arch, _, _ := strings.Cut(triple, "-"); t.Arches == nil {
		t.Arches = []string{arch}
	}
	if t.CPUs == nil {
		t.CPUs = []CPU{{Name: cpu}}
	}
	if t.IR.Triple == "" {
		t.IR.Triple, t.IR.CPUs = triple, []string{cpu}
	}
	if t.Registers.Banks == nil {
		for _, class := range d.Usable {
			name := strings.ToLower(class.Name)
			t.Registers.Banks = append(t.Registers.Banks, Bank{Name: name, Registers: name})
		}
	}
	if t.CopyOK == nil {
		// Which classes of unequal size may be copied is written only in the backend's code.
		t.CopyOK = func(_, _ *Operand) bool { return true }
	}
	isa := ISA{}
	if t.Semantics != nil {
		isa = *t.Semantics
	}
	t.Semantics, t.learned = &isa, learn(d)
	made := New(t)
	if made.ABI == nil {
		made.ABI = func(Context) *ABI { return made.inferABI() }
	}
	if isa.Normalize == nil && isa.Refuse == nil {
		isa.Normalize, isa.Refuse = noteRefusal, func(c *Code) error { return c.refusal }
	}
	made.inferGenerator(d)
	if made.Pipelines == nil && made.Flow != nil {
		for _, p := range CommonPipelines(stressRegisters, stressLanes) {
			p.Triple, p.CPUs, p.Args = triple, []string{cpu}, slices.Concat(p.Args, options)
			p.Without = made.unusableFeatures(d)
			made.Pipelines = append(made.Pipelines, p)
		}
	}
	return made
}

// IsInferred reports whether [Infer] made t, so that its moves are known only from examples.
func (t *Target) IsInferred() bool { return t.learned != nil }

// unusableFeatures returns the generator's features that the oracle could not judge, or llc would reject.
func (t *Target) unusableFeatures(d *Description) []string {
	features := []string{"bundles"}
	for _, c := range t.Classes("") {
		// The verifier refuses to insert a register at an index that is narrower than its class.
		if slices.ContainsFunc(c.Subs, func(s Sub) bool { bits := d.Index(s.Index).Bits; return bits > 0 && bits < 8*s.Class.Bytes }) {
			return append(features, "insert-extract")
		}
	}
	return features
}

// The limits of the pipeline that runs with few registers.
const stressRegisters, stressLanes = 7, 2

// SplitSubtarget returns the triple and the CPU of a subtarget such as "mips target-cpu=mips32r2", and
// llc's options for its features. The CPU is "generic" if it names none.
func SplitSubtarget(subtarget string) (triple, cpu string, options []string) {
	triple, attributes, _ := strings.Cut(subtarget, " ")
	cpu = "generic"
	for word := range strings.FieldsSeq(attributes) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "target-cpu":
			cpu = value
		case "target-features":
			options = append(options, "-mattr="+value)
		}
	}
	return triple, cpu, options
}

func (t *Target) inferABI() *ABI {
	d, bytes := t.Snapshots[0].Load(), t.PointerBits(0)/8
	a := &ABI{PointerBytes: bytes, StackPointerBytes: bytes, StackPointer: t.Phys("$" + d.StackPointer), StackTop: StackTop}
	if a.StackPointer == nil {
		a.StackPointer = &PhysReg{} // every function is refused
	}
	// A backend without a link register may name any register for the return address.
	if link := t.Phys("$" + d.ReturnAddress); link != nil && link.Size >= bytes && (link.Reserved || t.CalleeSaved(link)) {
		a.Link = link
	}
	return a
}

// isBigEndian reports whether the first subtarget stores the high byte first.
func (d *Description) isBigEndian() bool {
	return len(d.Subtargets) > 0 && slices.Contains(strings.Split(d.Subtargets[0].DataLayout, "-"), "E")
}

// noteRefusal is the Normalize of an inferred target. It changes neither function, and notes whether
// the two can be compared.
func noteRefusal(before, after *Code) (b, a *mir.Func) {
	if before.refusal = needsSemantics(before); before.refusal == nil {
		if err := needsSemantics(after); err != nil {
			before.refusal = fmt.Errorf("in the output, %w", err)
		} else if gainsPrologue(before, after) {
			before.refusal = fmt.Errorf("%s has no semantics to check a prologue with", before.Target.Name)
		}
	}
	return before.Func, after.Func
}

// needsSemantics says why a function cannot be run as a sequence of uninterpreted instructions, or returns nil.
func needsSemantics(c *Code) error {
	t := c.Target
	d := t.Snapshots[0].Load()
	if len(d.Usable) == 0 || t.Phys("$"+d.StackPointer) == nil {
		return fmt.Errorf("%s has no registers that can be modelled", t.Name)
	}
	for _, b := range c.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			switch desc := t.Describe(in.Opcode); {
			case in.Bundled && !in.is(Copy) && !in.is(Kill):
				// It may be a packet that runs at once, or a delay slot.
				return fmt.Errorf("%s has no semantics for a bundle", t.Name)
			case strings.HasPrefix(in.Opcode, "G_") && !t.learned.sameByteOrder && (in.Mem != "" || in.Opcode == "G_BITCAST"):
				return errors.New("generic memory accesses are modelled only as little-endian")
			case desc != nil && desc.Call && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Other && d.Masks[o.Text] != nil }):
				return fmt.Errorf("the name of the register mask of %s does not look like one", in.Opcode)
			case in.Op == nil && desc != nil && mayBeSkipped(in, desc):
				return fmt.Errorf("no semantics for the predicate of %s", in.Opcode)
			}
		}
	}
	return t.learned.checkSlots(c)
}

// mayBeSkipped reports whether in looks predicated, so that it may leave its defs alone or fall through.
func mayBeSkipped(in *Instr, desc *InstrDesc) bool {
	if desc.Return && !desc.Barrier {
		return true
	}
	if desc.Branch && !desc.Barrier && !desc.Indirect {
		return false // an ordinary conditional branch
	}
	return slices.ContainsFunc(in.Operands, func(o Operand) bool {
		if o.Kind != mir.Phys || !o.IsUse() {
			return false
		}
		// The old value of a def is listed as an implicit use.
		keeps := o.Has(mir.Implicit) && !desc.Call && slices.ContainsFunc(in.Ops[:in.NumDefs], func(def mir.Operand) bool { return def.Text == o.Text })
		return keeps || desc.Predicable && o.Role == Status && !o.Has(mir.Implicit)
	})
}

// gainsPrologue reports whether the passes have laid the frame out.
func gainsPrologue(before, after *Code) bool {
	laidOut := func(c *Code) bool {
		if c.HasVirtual {
			return false
		}
		for in := range c.Func.Instrs {
			if strings.Contains(in.Flags, "frame-setup") {
				return true
			}
		}
		info, _ := c.Func.FrameInfo() // the oracle reports a bad one
		return info.CalleeSavedInfoValid || info.StackSize > 0
	}
	return laidOut(after) && !laidOut(before)
}
