package oracle

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A frame is a function's stack objects.
//
// If the output's frame is laid out, the input's objects get their addresses from that layout, so
// that a pointer to one is the same on both sides. The layout is then checked as the input runs:
// objects that live together must not overlap.
type frame struct {
	info    mir.FrameInfo
	objects []object
	// laidOut says that the prologue has been inserted, and that objects are reached through registers.
	laidOut bool
	// dynamic says that it allocates on the stack as it runs.
	dynamic bool
	// exposed says that it has objects that a callee may get to see.
	exposed bool
	// marked says that it has lifetime markers, and shifted that its objects were moved to where a realigned frame has them.
	marked, shifted bool
	// realigns says that an object needs more alignment than a caller may give the stack.
	realigns bool
	// stackPointer is the address in the stack pointer at the entry.
	stackPointer uint64
}

// An object is a stack object.
type object struct {
	mir.StackObject
	addr uint64
	// placed says that it has the address that the output gives it.
	placed bool
	// marked says that it holds a value only between its lifetime markers.
	marked bool
	// overlaps are the other objects of the input that share some of its bytes.
	overlaps []int

	// These change as the input runs.
	live, used, shared bool
}

func (o *object) has(addr uint64) bool { return addr-o.addr < o.Size }
func (o *object) isSpillSlot() bool    { return o.Type == "spill-slot" }

func (o *object) String() string {
	if o.Fixed {
		return fmt.Sprintf("%%fixed-stack.%d", o.ID)
	}
	return strings.TrimSuffix(fmt.Sprintf("%%stack.%d.%s", o.ID, o.Name), ".")
}

// stackRoom is how far the stack reaches on each side of the ABI's StackTop.
func stackRoom(abi *target.ABI) uint64 {
	switch {
	case abi.GrowsUp:
		return 1 << 17 // LLVM knows that the higher bits of an address in a GPU's stack are zero
	case abi.StackPointerBytes < 8:
		return 8 << 20
	}
	return 1 << 30
}

func onStack(abi *target.ABI, addr uint64) bool {
	return addr-abi.StackTop+stackRoom(abi) < 2*stackRoom(abi)
}

// deeper returns the address that lies n bytes further into the stack than addr.
func deeper(abi *target.ABI, addr, n uint64) uint64 {
	if abi.GrowsUp {
		return addr + n
	}
	return addr - n
}

// read fills in all but the addresses. Prologue says that the function is known to have had its prologue inserted.
func (f *frame) read(code *target.Code, abi *target.ABI, prologue bool) error {
	*f = frame{objects: f.objects[:0]}
	listed, err := code.Func.StackObjects()
	if err != nil {
		return err
	}
	for _, o := range listed {
		f.objects = append(f.objects, object{StackObject: o})
		f.dynamic = f.dynamic || o.Type == "variable-sized"
		f.exposed = f.exposed || o.Type != "spill-slot"
	}
	if field := code.Func.Field("frameInfo"); field != nil && mayBeLaidOut(field.Text) {
		if f.info, err = code.Func.FrameInfo(); err != nil {
			return err
		}
	}
	// A GPU saves some registers, and says that it has, long before its prologue, which also sizes the calls.
	f.laidOut = prologue || f.info.CalleeSavedInfoValid && (abi.Mask == nil || f.info.MaxCallFrameSize != nil) || f.info.StackSize > 0
	named := false
	for _, b := range code.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			f.laidOut = f.laidOut || strings.Contains(in.Flags, "frame-setup")
			for k := range in.Ops {
				if o := &in.Ops[k]; o.Kind == mir.Stack && !in.IsDebug() {
					named = true
					if f.find(o) < 0 { // llc would refuse it, but a test of the oracle may be brief
						f.objects = append(f.objects, object{StackObject: mir.StackObject{ID: int(o.Imm), Fixed: isFixed(o), Size: 256, StackID: "default"}})
					}
					if in.Op != nil && in.Op.Kind == target.LifetimeStart {
						f.objects[f.find(o)].marked, f.marked = true, true
					}
				}
			}
		}
	}
	f.laidOut = f.laidOut && !named && !code.HasVirtual
	return nil
}

// mayBeLaidOut is a quick look at a frameInfo, which spares most functions from having it parsed.
func mayBeLaidOut(text string) bool {
	return strings.Contains(text, "Valid: true") || strings.Contains(text, "stackSize") && !strings.Contains(text, "stackSize:       0\n")
}

func isFixed(o *mir.Operand) bool { return strings.HasPrefix(o.Text, "%fixed") }

// find returns the index of the object that an operand names, or -1.
func (f *frame) find(o *mir.Operand) int {
	fixed, id := isFixed(o), int(o.Imm)
	// The objects are in order as a rule, so this is a step or two.
	for i := min(id, len(f.objects)); i >= 0 && i < len(f.objects); i++ {
		if f.objects[i].ID == id && f.objects[i].Fixed == fixed {
			return i
		}
	}
	return slices.IndexFunc(f.objects, func(other object) bool { return other.ID == id && other.Fixed == fixed })
}

// at returns the index of an object that holds an address, or -1. One that is live comes first.
func (f *frame) at(addr uint64) int {
	found := -1
	for i := range f.objects {
		if o := &f.objects[i]; o.has(addr) {
			found = i
			if o.live && (o.used || len(o.overlaps) == 0) {
				break
			}
		}
	}
	return found
}

// layOut gives addresses to the objects of both frames.
func layOut(abi *target.ABI, in, out *frame) error {
	room := stackRoom(abi)
	origin := abi.StackTop + uint64(abi.Origin)
	used := room / 2
	fresh := func(o *object) {
		gap := min(room>>11, 1<<12)
		size := (min(o.Size, room) + 2*gap) &^ (gap - 1)
		o.addr = origin + used
		if !abi.GrowsUp {
			o.addr = origin - used - size
		}
		used += size
	}
	stackAlignment := uint64(16)
	if abi.PointerBytes < 8 {
		stackAlignment = 4 // as on Windows
	}
	out.realigns = out.info.MaxAlignment > stackAlignment
	for _, f := range []*frame{in, out} {
		for i := range f.objects {
			if o := &f.objects[i]; o.Fixed || f.laidOut && o.StackID == "default" {
				o.addr, o.placed = origin+uint64(o.Offset), true
			}
		}
		f.stackPointer = abi.StackTop
		switch {
		case f.laidOut:
		case f.dynamic && out.laidOut:
			f.stackPointer = deeper(abi, abi.StackTop, out.info.StackSize)
		default:
			f.stackPointer = deeper(abi, origin, room/4)
		}
	}
	out.placeLocalBlock(fresh)
	for i, j := range counterparts(in, out) {
		a := &in.objects[i]
		switch {
		case a.placed:
		case j >= 0 && out.objects[j].placed && !a.isSpillSlot():
			a.addr, a.placed = out.objects[j].addr, true
		default:
			fresh(a)
			if j >= 0 && !out.objects[j].placed {
				out.objects[j].addr, a.placed = a.addr, true
			}
		}
	}
	for j := range out.objects {
		if out.objects[j].addr == 0 {
			fresh(&out.objects[j])
		}
	}
	if used >= room || out.info.StackSize >= room/4 {
		return errors.New("the frame is too large")
	}
	in.findOverlaps()
	return nil
}

// placeLocalBlock keeps the objects that localstackalloc has put in one block at their distances, since it reaches one from another's address.
func (f *frame) placeLocalBlock(fresh func(*object)) {
	var block []*object
	var low, high int64
	for i := range f.objects {
		if o := &f.objects[i]; o.LocalOffset != nil && !o.placed {
			block, low, high = append(block, o), min(low, *o.LocalOffset), max(high, *o.LocalOffset+int64(o.Size))
		}
	}
	if len(block) == 0 {
		return
	}
	const alignment = 4096
	low &^= alignment - 1
	whole := object{StackObject: mir.StackObject{Size: uint64(high - low)}}
	fresh(&whole)
	for _, o := range block {
		o.addr, o.placed = whole.addr+uint64(*o.LocalOffset-low), true
	}
}

// counterparts returns, for each object of in, the index of the same object in out, or -1. Two
// dumps of one compilation number them alike, but llc numbers them from 0 when it reads a file.
func counterparts(in, out *frame) []int {
	if len(in.objects) == 0 {
		return nil
	}
	byID := map[int]int{}
	for j, o := range out.objects {
		if !o.Fixed {
			byID[o.ID] = j
		}
	}
	var best []int
	most := -1
	for _, renumbered := range []bool{false, true} {
		matches, count, place := make([]int, len(in.objects)), 0, 0
		for i, a := range in.objects {
			id := a.ID
			matches[i] = -1
			if a.Fixed {
				continue
			}
			if renumbered {
				id = place
			}
			place++
			if j, ok := byID[id]; ok && out.objects[j].Size == a.Size && out.objects[j].Name == a.Name && out.objects[j].isSpillSlot() == a.isSpillSlot() {
				matches[i], count = j, count+1
			}
		}
		if count > most {
			best, most = matches, count
		}
	}
	return best
}

func (f *frame) findOverlaps() {
	var order []int
	for i := range f.objects {
		f.objects[i].overlaps = nil
		if !f.laidOut && !f.objects[i].Fixed && f.objects[i].Size > 0 {
			order = append(order, i)
		}
	}
	slices.SortFunc(order, func(i, j int) int { return int(int64(f.objects[i].addr - f.objects[j].addr)) })
	for n, i := range order {
		for _, j := range order[n+1:] {
			a, b := &f.objects[i], &f.objects[j]
			if !a.has(b.addr) {
				break
			}
			a.overlaps, b.overlaps = append(a.overlaps, j), append(b.overlaps, i)
		}
	}
}

// bind gives each operand that names a stack object its address.
func (f *frame) bind(code *target.Code) {
	for bi := 0; len(f.objects) > 0 && bi < len(code.Blocks); bi++ {
		for _, in := range code.Blocks[bi].Instrs {
			for k := range in.Operands {
				if o := &in.Operands[k]; o.Kind == mir.Stack && !in.IsDebug() {
					o.Address = f.objects[f.find(o.Operand)].addr
				}
			}
		}
	}
}

// pointee returns the index of the object that a pointer points into or just past, or -1.
func (f *frame) pointee(addr uint64) int {
	if i := f.at(addr); i >= 0 {
		return i
	}
	return f.at(addr - 1)
}

// place learns what the output's list of objects does not tell, from a pointer into the stack that is
// want in the input and got in the output: which object stack colouring has merged another into, or
// where a realigned frame starts. It reports whether it has moved an object.
func (f *frame) place(out *frame, want, got uint64) bool {
	i, shift := f.pointee(want), got-want
	switch {
	case f.laidOut || i < 0 && !f.dynamic || i >= 0 && f.objects[i].Fixed:
		return false
	case (i < 0 || f.objects[i].placed) && !f.shifted && out.mayRealign(shift):
		for _, each := range []*frame{f, out} {
			for j := range each.objects {
				if other := &each.objects[j]; other.placed && !other.Fixed && other.CalleeSavedRegister == "" {
					other.addr += shift
				}
			}
		}
		f.shifted = true
		if f.dynamic {
			f.stackPointer += shift
		}
	case i >= 0 && !f.objects[i].placed && slices.ContainsFunc(out.objects, func(host object) bool {
		return host.addr == f.objects[i].addr+shift && host.Size >= f.objects[i].Size && !host.isSpillSlot()
	}):
		f.objects[i].addr, f.objects[i].placed = f.objects[i].addr+shift, true
	default:
		return false
	}
	f.findOverlaps()
	return true
}

// mayRealign reports whether a prologue that aligns the stack pointer can move the objects by shift
// from where their offsets put them.
func (f *frame) mayRealign(shift uint64) bool {
	return f.laidOut && f.realigns && shift != 0 && shift%4 == 0 && shift+2*f.info.MaxAlignment < 4*f.info.MaxAlignment
}
