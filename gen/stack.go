package gen

import (
	"fmt"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An object is a stack object of ordinary code. Only its first bytes are used.
type object struct {
	index, id   int // among all objects, and among those that are fixed or not as it is
	role        objectRole
	size, align int
	// partly says that it lives from the entry, and may be read where only some paths have stored to it.
	partly bool
}

type objectRole int

const (
	local     objectRole = iota
	scoped               // a local with lifetime markers
	spillSlot            // only after allocation
	incoming             // an argument, which never changes
)

const maxObjects = 5

func (ob *object) operand() mir.Operand {
	name := "%stack."
	if ob.role == incoming {
		name = "%fixed-stack."
	}
	return mir.Operand{Kind: mir.Stack, Imm: int64(ob.id), Text: name + strconv.Itoa(ob.id)}
}

func (o *ordinary) chooseObjects() {
	if len(o.v.stack) == 0 || !o.use(stackObjects, 100) {
		return
	}
	pointer := o.v.kinds[0].classes[0].Bytes
	o.objects = make([]object, 1+o.ch.Intn(maxObjects))
	fixed := 0
	for i := range o.objects {
		ob := object{index: i, id: i - fixed, size: pick(o.ch, []int{8, 8, 12, 16, 40}), align: pick(o.ch, []int{8, 8, 16})}
		switch {
		case o.chance(12):
			ob.role, ob.id, ob.size, ob.align = incoming, fixed, pointer, pointer
			fixed++
		case o.form == target.Physical && o.chance(60):
			ob.role, ob.size, ob.align = spillSlot, pointer, pointer
		case o.form == target.SSA && o.use(lifetimes, 85):
			ob.role, ob.partly = scoped, o.chance(35)
		}
		if ob.role <= scoped && o.use(largeFrames, 40) {
			ob.size, ob.align = pick(o.ch, []int{120, 264, 2040, 4100, 33000, 70000}), pick(o.ch, []int{8, 16, 16, 64})
		}
		o.objects[i] = ob
	}
}

// startObjects begins the life of those objects that live from the entry.
func (o *ordinary) startObjects() {
	for _, ob := range o.objects {
		if ob.partly {
			o.builder.emit("LIFETIME_START", 0, ob.operand())
		}
	}
}

// stackStep reads or writes an object, or uses its address. It may then end the object's life, which repair starts.
func (o *ordinary) stackStep() {
	if len(o.objects) == 0 {
		return
	}
	ob := &o.objects[o.ch.Intn(len(o.objects))]
	s := o.v.stack[o.ch.Intn(2)]
	switch {
	case ob.role <= scoped && o.chance(30):
		s = o.choose(o.v.addressed)
	case o.chance(40):
		s = o.choose(o.v.stack)
	}
	if s == nil || ob.role == incoming && s.stores() || ob.role == spillSlot && s.stores() && !o.fillsObject(s.instrs[0].Instr) {
		s = o.v.stack[1]
	}
	// The entry leaves such an object alone, an arm of a branch fills it, and a join reads it.
	if ob.partly && o.chance(75) {
		if o.at.index == 0 {
			return
		}
		s = o.v.stack[min(1, len(o.at.preds)-1)]
	}
	st := o.draft(s)
	st.object = ob
	if o.add(st); ob.role == scoped && !ob.partly && !s.stores() && o.chance(65) {
		o.builder.emit("LIFETIME_END", 0, ob.operand())
	}
}

// fillsObject reports whether an instruction stores all the bytes that are used of an object, and reads none.
func (o *ordinary) fillsObject(in *mir.Instr) bool {
	whole, _, _ := strings.Cut(o.v.stack[0].instrs[0].Mem, "%")
	return strings.HasPrefix(in.Mem, whole) && strings.Contains(in.Mem, "%stack")
}

// describeFrame adds the fields that selection sets for calls and stack objects.
func (o *ordinary) describeFrame() {
	if o.hasCalls {
		o.f.Set("frameInfo", "\n  adjustsStack: true\n  hasCalls: true")
	}
	var fixed, others strings.Builder
	for _, ob := range o.objects {
		switch common := fmt.Sprintf("id: %d, size: %d, alignment: %d", ob.id, ob.size, ob.align); ob.role {
		case incoming:
			fmt.Fprintf(&fixed, "\n  - { %s, offset: %d, isImmutable: true }", common, ob.id*ob.size)
		case spillSlot:
			fmt.Fprintf(&others, "\n  - { %s, type: spill-slot }", common)
		case scoped: // stack colouring needs an alloca, which File adds for each name
			fmt.Fprintf(&others, "\n  - { %s, name: local%d }", common, ob.id)
		default:
			fmt.Fprintf(&others, "\n  - { %s }", common)
		}
	}
	if fixed.Len() > 0 {
		o.f.Set("fixedStack", fixed.String())
	}
	if others.Len() > 0 {
		o.f.Set("stack", others.String())
	}
}

// allocas returns the IR for those stack objects of f that have a name.
func allocas(f *mir.Func) string {
	var ir strings.Builder
	for _, e := range f.Entries("stack") {
		if name := e.Get("name"); name != "" {
			fmt.Fprintf(&ir, "    %%%s = alloca [%s x i8], align %s\n", name, e.Get("size"), e.Get("alignment"))
		}
	}
	return ir.String()
}
