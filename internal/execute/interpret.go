package execute

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

const (
	maxSteps, maxDepth = 20_000, 8
	stackSize          = 1 << 16
	// outgoingSize is the room for the arguments that a function passes on the stack.
	outgoingSize = maxParams * slotSize
)

// errUndefined says that an input has undefined behaviour, or does not end soon. Another input may do.
var errUndefined = errors.New("every input that was tried has undefined behaviour, or does not end")

// A meaning is a program as generic MIR.
type meaning struct {
	target *target.Target
	funcs  map[string]*mir.Func
	loaded map[string]*function
}

type function struct {
	*target.Code
	abi     *target.ABI
	objects []mir.StackObject
	tables  []mir.JumpTable
}

func (m *meaning) function(name string) (*function, error) {
	if f := m.loaded[name]; f != nil {
		return f, nil
	}
	source := m.funcs[name]
	if source == nil {
		return nil, fmt.Errorf("it is not known what %s does", name)
	}
	if source.Get("failedISel") == "true" || len(source.Blocks) == 0 {
		return nil, fmt.Errorf("GlobalISel cannot translate %s", name)
	}
	objects, errObjects := source.StackObjects()
	tables, errTables := source.JumpTables()
	if err := errors.Join(errObjects, errTables); err != nil {
		return nil, err
	}
	m.loaded[name] = &function{m.target.Resolve(source), m.target.ABI(target.Context{Func: source}), objects, tables}
	return m.loaded[name], nil
}

// answer returns the world that a function should leave. Bits that depend on where the stack lies are poison.
func (m *meaning) answer(name string, world []byte) (target.Value, error) {
	var answers [2]target.Value
	for i, stack := range []uint64{0x7000_0000_0000, 0x0FFF_FFFF_EFC0} {
		r := &run{
			meaning: m, physical: poisoned(m.target.FileSize()), stackAddress: stack,
			world: target.Value{Bits: slices.Clone(world), Poison: make([]byte, worldSize)},
		}
		if err := r.call(name, 0, 0); err != nil || !r.hasObjects {
			return r.world, err
		}
		answers[i] = r.world
	}
	for i := range worldSize {
		if answers[0].Bits[i] != answers[1].Bits[i] {
			answers[0].Poison[i] = 0xFF
		}
	}
	return answers[0], nil
}

func poisoned(size int) target.Value {
	return target.Value{Bits: make([]byte, size), Poison: slices.Repeat([]byte{0xFF}, size)}
}

// A run is one interpretation of a meaning.
type run struct {
	*meaning
	physical, world, stack target.Value
	stackAddress           uint64
	steps                  int
	// strayed says that it has reached memory that is neither the world nor the stack.
	strayed, hasObjects bool
}

// reserve returns the address of new room on the stack.
func (r *run) reserve(size, alignment uint64) uint64 {
	end := r.stackAddress + uint64(len(r.stack.Bits))
	padding := -end & (max(alignment, 1) - 1)
	more := poisoned(int(min(padding+size, stackSize)))
	r.stack = target.Value{Bits: append(r.stack.Bits, more.Bits...), Poison: append(r.stack.Poison, more.Poison...)}
	return end + padding
}

func (r *run) memoryAt(address uint64, size int) target.Value {
	part, offset := r.stack, address-r.stackAddress
	if address-worldAddress < worldSize {
		part, offset = r.world, address-worldAddress
	}
	if offset > uint64(len(part.Bits)) || int(offset)+size > len(part.Bits) {
		r.strayed = true
		return poisoned(size)
	}
	return part.Slice(int(offset), size)
}

// A frame is one call. It is the memory that the call's instructions reach.
type frame struct {
	*run
	*function
	virtual target.Value
	// incoming and outgoing are where the arguments on the stack lie, and locals where its own objects do.
	incoming, outgoing uint64
	locals             map[int]uint64
}

func (f *frame) Load(address uint64, into target.Value) {
	into.Copy(f.memoryAt(address, len(into.Bits)))
}

func (f *frame) Store(address uint64, from target.Value) {
	f.memoryAt(address, len(from.Bits)).Copy(from)
}

// JumpTarget takes a table's ID for its address, and a block's likewise.
func (f *frame) JumpTarget(table uint64, index word.Word) word.Word {
	for _, t := range f.tables {
		if uint64(t.ID) == table && index.Poison == 0 && index.Bits < uint64(len(t.Blocks)) {
			return word.Known(uint64(t.Blocks[index.Bits]))
		}
	}
	return word.Word{Poison: ^uint64(0)}
}

func (r *run) call(name string, incoming uint64, depth int) error {
	code, err := r.function(name)
	if err != nil {
		return err
	}
	if depth > maxDepth {
		return errUndefined
	}
	f := &frame{
		run: r, function: code, virtual: poisoned(code.Size - len(r.physical.Bits)),
		incoming: incoming, outgoing: r.reserve(outgoingSize, 16), locals: map[int]uint64{},
	}
	for _, o := range code.objects {
		if !o.Fixed {
			f.locals[o.ID], r.hasObjects = r.reserve(o.Size, o.Alignment), true
		}
	}
	for at, from := 0, -1; at < len(code.Blocks); {
		next, err := f.block(code.Blocks[at], from, depth)
		if from = code.Blocks[at].ID; err != nil || next == returned {
			return err
		} else if next == fallsThrough {
			at++
		} else {
			at = slices.IndexFunc(code.Blocks, func(b target.Block) bool { return b.ID == next })
		}
	}
	return errUndefined
}

// What block gives in place of the ID of the next block.
const returned, fallsThrough = -1, -2

// block runs a block that is entered from the one with an ID.
func (f *frame) block(b target.Block, from, depth int) (next int, err error) {
	if err := f.phis(b, from); err != nil {
		return 0, err
	}
	for i := range b.Instrs {
		in := &b.Instrs[i]
		if f.steps++; f.steps > maxSteps {
			return 0, errUndefined
		}
		if in.Op == nil {
			return 0, fmt.Errorf("%s has no known meaning", in.Opcode)
		}
		switch kind := in.Op.Kind; kind {
		case target.Phi, target.Ignored, target.Label, target.Fence, target.CallSetup, target.CallDestroy, target.LifetimeStart, target.LifetimeEnd:
		case target.Return:
			return returned, nil
		case target.Trap:
			return 0, errUndefined
		case target.Call, target.TailCall:
			if err := f.callFrom(in, depth); err != nil || kind == target.TailCall {
				return returned, err
			}
		default:
			x, err := f.evaluate(in)
			switch {
			case err != nil:
				return 0, err
			case kind == target.Branch && x.Taken.Poison&1 != 0, kind == target.Jump && x.Dest.Poison != 0:
				return 0, errUndefined
			case kind == target.Jump:
				return int(x.Dest.Bits), nil
			case kind == target.Branch && x.Taken.Bits&1 != 0:
				return int(in.Ops[slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.BlockRef })].Imm), nil
			}
		}
	}
	if b.ListsSuccs && len(b.Succs) == 0 {
		return 0, errUndefined // it has reached "unreachable"
	}
	return fallsThrough, nil
}

func (f *frame) callFrom(in *target.Instr, depth int) error {
	k := slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Global })
	if k < 0 {
		return errors.New("it makes an indirect call, or one of a library")
	}
	_, name, _ := strings.Cut(in.Ops[k].Text, "@")
	arguments := f.outgoing
	if in.Op.Kind == target.TailCall {
		arguments = f.incoming
	}
	return f.call(mir.SymbolName("@"+name), arguments, depth+1)
}

// phis gives all PHIs of a block their values at once.
func (f *frame) phis(b target.Block, from int) error {
	values := map[*target.Operand]target.Value{}
	for _, in := range b.Instrs {
		for k := 2; in.IsPHI() && k < len(in.Ops); k += 2 {
			if in.Operands[0].Loc == nil {
				return fmt.Errorf("the type of %s is not supported", in.Ops[0].Text)
			}
			if int(in.Ops[k].Imm) == from {
				values[&in.Operands[0]] = f.read(&in.Operands[k-1])
			}
		}
	}
	for o, v := range values {
		f.write(o, v)
	}
	return nil
}

func (f *frame) register(s target.Span) target.Value {
	if size := len(f.physical.Bits); s.Off >= size {
		return f.virtual.Slice(s.Off-size, s.Len)
	}
	return f.physical.Slice(s.Off, s.Len)
}

func (f *frame) read(o *target.Operand) target.Value {
	v, at := target.NewValue(o.Loc.Size), 0
	if o.Text == f.abi.StackPointer.Name {
		v.SetWord(word.Known(f.outgoing))
		return v
	}
	for _, s := range o.Loc.Spans {
		v.Slice(at, s.Len).Copy(f.register(s))
		at += s.Len
	}
	return v
}

func (f *frame) write(o *target.Operand, v target.Value) {
	for _, s := range o.Loc.Spans {
		f.register(s).Copy(v.Slice(0, s.Len))
		v = v.Slice(s.Len, len(v.Bits))
	}
}

// evaluate runs an instruction that computes values or branches.
func (f *frame) evaluate(in *target.Instr) (*target.Exec, error) {
	x := &target.Exec{Instr: in, Values: make([]target.Value, len(in.Ops)), Memory: f, ABI: f.abi, Input: true}
	for k := range in.Operands {
		o := &in.Operands[k]
		table, isTable := strings.CutPrefix(o.Text, "%jump-table.")
		switch {
		case o.Kind == mir.Global || o.IsReg() && o.Loc == nil:
			return nil, fmt.Errorf("it uses %s", o.Text)
		case o.Kind == mir.Stack:
			o.Address = f.addressOf(o.Operand)
		case isTable:
			o.Address, _ = strconv.ParseUint(table, 10, 64) // llc has printed it
		case o.IsDef():
			x.Values[k] = poisoned(o.Loc.Size)
		case o.IsReg():
			x.Values[k] = f.read(o)
		}
	}
	switch {
	case in.Op.Kind == target.Copy:
		x.Values[0].Copy(x.Values[1].Slice(0, len(x.Values[0].Bits)))
	case in.Op.Eval == nil:
		x.Fault = "it has no known meaning"
	default:
		in.Op.Eval(x)
	}
	if x.Fault != "" {
		return nil, fmt.Errorf("%s: %s", in.Opcode, x.Fault)
	}
	if cmp.Or(x.Broken, x.Undefined) != "" || x.UnsureAddress || f.strayed {
		return nil, errUndefined
	}
	spreadPoison(x)
	for k := range in.NumDefs {
		f.write(&in.Operands[k], x.Values[k])
	}
	return x, nil
}

func (f *frame) addressOf(o *mir.Operand) uint64 {
	for _, object := range f.objects {
		if object.Fixed && object.ID == int(o.Imm) && strings.HasPrefix(o.Text, "%fixed") {
			return f.incoming + uint64(object.Offset)
		}
	}
	return f.locals[int(o.Imm)]
}

// keepsBits are the opcodes that pass arguments, whose unused bits are poison, and those that choose among their operands.
var keepsBits = []string{
	"COPY", "G_ANYEXT", "G_TRUNC", "G_ASSERT_ZEXT", "G_ASSERT_SEXT", "G_MERGE_VALUES", "G_UNMERGE_VALUES",
	"G_SELECT", "G_SHUFFLE_VECTOR", "G_INSERT_VECTOR_ELT",
}

// spreadPoison applies IR's rule, under which poison covers a whole element and passes to each result that is computed from it.
func spreadPoison(x *target.Exec) {
	if slices.Contains(keepsBits, x.Instr.Opcode) {
		return
	}
	operands := x.Instr.Operands
	element := func(k, i int) []byte {
		size := (operands[k].Bits + 7) / 8
		return x.Values[k].Poison[i*size:][:size]
	}
	isPoison := func(k, i int) bool {
		for n, b := range element(k, i) {
			if b<<max(0, 8*n+8-operands[k].Bits) != 0 {
				return true
			}
		}
		return false
	}
	for def := range x.Instr.NumDefs {
		for i := range operands[def].Elems {
			for k := range operands {
				if (k == def || k >= x.Instr.NumDefs) && operands[k].Elems == operands[def].Elems && isPoison(k, i) {
					copy(element(def, i), poisoned(len(element(def, i))).Poison)
				}
			}
		}
	}
}
