package gen

import (
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// The dataflow problems of ordinary code have one number for each place. The places are the families of
// physical registers, then the stack objects, and then the virtual registers. For a register the number
// counts the low bytes that are defined, or live. For an object it is one of these.
const (
	objectDead uint8 = iota
	objectAlive
	objectStored
)

// An access is what an instruction needs in a place, or leaves there.
type access struct {
	place  int
	amount uint8
	write  bool
	op     *mir.Operand
}

func (o *ordinary) firstVirtual() int { return o.v.families + maxObjects }

// accesses returns the reads of an instruction and then its writes. The result lasts until the next call.
func (o *ordinary) accesses(in *mir.Instr) []access {
	list := o.accessList[:0]
	for k := range in.Ops {
		switch op := &in.Ops[k]; op.Kind {
		case mir.Virt:
			n, _ := op.Number()
			list = append(list, access{o.firstVirtual() + n, 1, op.IsDef(), op})
		case mir.Phys:
			if r, ok := o.v.registers[op.Text]; ok && !op.Has(mir.Undef) {
				a := access{r.family, uint8(r.loc.Size), op.IsDef(), op}
				if op.Has(mir.Dead) {
					a.amount = 0
				}
				list = append(list, a)
			}
		case mir.Stack:
			ob := o.objects[slices.IndexFunc(o.objects, func(ob object) bool { return ob.id == int(op.Imm) && (ob.role == incoming) == (op.Text[1] == 'f') })]
			switch place := o.v.families + ob.index; {
			case in.Opcode == "LIFETIME_START":
				list = append(list, access{place, objectAlive, true, op})
			case in.Opcode == "LIFETIME_END":
				list = append(list, access{place, objectDead, true, op})
			case o.fillsObject(in):
				list = append(list, access{place, objectAlive, false, op}, access{place, objectStored, true, op})
			case ob.partly:
				list = append(list, access{place, objectAlive, false, op})
			default:
				list = append(list, access{place, objectStored, false, op})
			}
		}
	}
	reads := 0
	for i, a := range list {
		if !a.write {
			copy(list[reads+1:], list[reads:i])
			list[reads] = a
			reads++
		}
	}
	o.accessList = list
	return list
}

// lacking returns the first read of an instruction that has no value, or else moves defined past the instruction.
func (o *ordinary) lacking(defined []uint8, in *mir.Instr) (access, bool) {
	list := o.accesses(in)
	for _, a := range list {
		if !a.write && a.place < len(defined) && defined[a.place] < a.amount {
			return a, true
		}
	}
	if isCall(in) {
		for family, kept := range o.v.preserved {
			defined[family] = min(defined[family], kept)
		}
	}
	for _, a := range list {
		if a.write && a.place < len(defined) {
			defined[a.place] = a.amount
		}
	}
	return access{}, false
}

// definedAtEntry returns what is defined at the start of the function. Virtual registers are left to defineArguments.
func (o *ordinary) definedAtEntry() []uint8 {
	defined := make([]uint8, o.firstVirtual())
	for _, k := range o.v.kinds {
		for _, r := range k.regs {
			if family := o.v.registers[r.name].family; o.form == target.Physical && o.v.preserved[family] == 0 && !o.isScratch(r) {
				defined[family] = 255
			}
		}
	}
	for _, ob := range o.objects {
		defined[o.v.families+ob.index] = [...]uint8{local: objectAlive, scoped: objectDead, spillSlot: objectAlive, incoming: objectStored}[ob.role]
	}
	return defined
}

// enter sets defined to what holds on every way into a node. Ends has what holds at the end of each, or nil if that is not known yet.
func (o *ordinary) enter(defined []uint8, n *node, ends [][]uint8) {
	for i := range defined {
		defined[i] = 255
	}
	if n.index == 0 {
		copy(defined, o.definedAtEntry())
	}
	for _, p := range n.preds {
		for i, amount := range ends[p.index] {
			defined[i] = min(defined[i], amount)
		}
	}
	for family, flags := range o.v.isFlags {
		// Selection leaves no physical register live into a block, but for flags after it has split one.
		if flags && (o.on&liveFlags == 0 || len(n.preds) > 1 && o.form != target.Physical) || !flags && o.form != target.Physical {
			defined[family] = 0
		}
	}
}

// repair inserts a def before each read of a physical register or a stack object that some path leaves without a value.
// It is hopeful about loops at first, and goes over the blocks until nothing changes.
func (o *ordinary) repair() {
	ends := make([][]uint8, len(o.nodes))
	defined := make([]uint8, o.firstVirtual())
	for changed := true; changed; {
		changed = false
		for _, n := range o.nodes {
			o.enter(defined, n, ends)
			o.at = n
			for i := 0; i < len(n.block.Instrs); {
				a, lacks := o.lacking(defined, n.block.Instrs[i])
				if !lacks {
					i++
					continue
				}
				o.block, o.known = &mir.Block{}, slices.Clone(n.known)
				o.supplyValue(a, defined)
				n.block.Instrs = slices.Insert(n.block.Instrs, i, o.block.Instrs...)
			}
			if !slices.Equal(ends[n.index], defined) {
				ends[n.index], changed = append(ends[n.index][:0], defined...), true
			}
		}
	}
}

// supplyValue emits what a read lacks. That may have reads of its own.
func (o *ordinary) supplyValue(a access, defined []uint8) {
	if a.op.Kind == mir.Stack {
		ob := &o.objects[a.place-o.v.families]
		if defined[a.place] == objectDead {
			o.builder.emit("LIFETIME_START", 0, ob.operand())
			return
		}
		st := o.draft(o.v.stack[0])
		st.object = ob
		o.emit(st)
		return
	}
	r := o.v.registers[a.op.Text]
	if r.flags {
		st, ok := o.earlier(func(st statement) bool { return slices.Contains(o.v.compares, st.shape) })
		if s := o.choose(o.v.compares); !ok && s != nil {
			st = o.draft(s)
		}
		if st.shape != nil && slices.ContainsFunc(st.shape.instrs[0].Ops, func(op mir.Operand) bool { return op.Text == r.name }) {
			o.chooseDestinations(&st)
			o.emit(st)
			return
		}
	}
	if o.form == target.Physical && r.class != nil && o.chance(70) {
		regs := o.kindOf(r.ref).regs
		first := o.ch.Intn(len(regs))
		for i := range regs {
			if src := regs[(first+i)%len(regs)]; defined[o.v.registers[src.name].family] >= a.amount {
				o.emitCopy(o.defOp(r.ref), o.useOp(src))
				return
			}
		}
	}
	o.opaque(r.ref)
}

// observeDeadValues gives a reader to most values that have none, since a fault in one would not show.
func (o *ordinary) observeDeadValues() {
	type value struct {
		n   *node
		def *mir.Instr
		access
	}
	var dead []value
	o.liveness(func(n *node, in *mir.Instr, a access) {
		// A compare has a result that nothing needs.
		if a.op == &in.Ops[0] && in.NumDefs > 0 && !n.pure && !slices.ContainsFunc(o.v.compares, func(s *shape) bool { return s.instrs[0].Opcode == in.Opcode }) {
			dead = append(dead, value{n, in, a})
		}
	})
	for _, v := range dead {
		r := o.v.registers[v.op.Text].ref
		if v.op.Kind == mir.Virt {
			r = o.regs[v.place-o.firstVirtual()].whole()
		}
		if r.class == nil || o.chance(15) || o.use(deadValues, 50) {
			continue
		}
		instrs := v.n.block.Instrs
		at := slices.Index(instrs, v.def) + 1
		for at < len(instrs) && !target.IsTerminator(instrs[at]) && o.chance(70) && !o.ends(instrs[at], v.place) {
			at++
		}
		o.at, o.block, o.known = v.n, &mir.Block{}, slices.Clone(v.n.known)
		o.observeValue(r)
		v.n.block.Instrs = slices.Insert(instrs, at, o.block.Instrs...)
	}
}

// ends reports whether an instruction may end the value in a place.
func (o *ordinary) ends(in *mir.Instr, place int) bool {
	return isCall(in) || slices.ContainsFunc(o.accesses(in), func(a access) bool { return a.write && a.place == place })
}

func isCall(in *mir.Instr) bool {
	return slices.ContainsFunc(in.Ops, func(op mir.Operand) bool { return op.Kind == mir.RegMask })
}

// liveness returns what is live into each node. It calls dead, unless that is nil, for each def of a register that nothing reads.
func (o *ordinary) liveness(dead func(*node, *mir.Instr, access)) [][]uint8 {
	size := o.firstVirtual() + len(o.regs)
	all := make([]uint8, size*(len(o.nodes)+1))
	liveIn := slices.Collect(slices.Chunk(all, size))
	live := liveIn[len(o.nodes)]
	walk := func(n *node, report bool) {
		clear(live)
		for _, s := range n.succs {
			for i, amount := range liveIn[s.index] {
				live[i] = max(live[i], amount)
			}
		}
		for _, in := range slices.Backward(n.block.Instrs) {
			list := o.accesses(in)
			for _, a := range list {
				if report && a.write && a.op.IsReg() && live[a.place] == 0 {
					dead(n, in, a)
				}
			}
			for _, a := range slices.Backward(list) {
				if a.write {
					live[a.place] = 0
				} else {
					live[a.place] = max(live[a.place], a.amount)
				}
			}
		}
	}
	for changed := true; changed; {
		changed = false
		for _, n := range slices.Backward(o.nodes) {
			if walk(n, false); !slices.Equal(live, liveIn[n.index]) {
				changed = true
				copy(liveIn[n.index], live)
			}
		}
	}
	for i := 0; dead != nil && i < len(o.nodes); i++ {
		walk(o.nodes[i], true)
	}
	return liveIn
}

// defineArguments gives a value at the entry to each virtual register that is live there. As after
// selection, the copies from the registers that hold arguments come first.
func (o *ordinary) defineArguments() {
	if o.form == target.Physical {
		return
	}
	entry := o.nodes[0]
	o.at, o.block = entry, &mir.Block{}
	var taken, rest []ref
	for n, live := range o.liveness(nil)[0][o.firstVirtual():] {
		if live == 0 {
			continue
		}
		r := o.regs[n].whole()
		regs := o.kindOf(r).regs
		if i := slices.IndexFunc(regs, func(p ref) bool { return !o.isCalleeSaved(p) && !o.isScratch(p) && !clashesWithAny(p, taken) }); i >= 0 {
			taken = append(taken, regs[i])
			o.emitCopy(o.defOp(r), o.useOp(regs[i]))
		} else {
			rest = append(rest, r)
		}
	}
	for _, r := range rest {
		o.opaque(r)
	}
	entry.block.Instrs = append(o.block.Instrs, entry.block.Instrs...)
}

// finishVariables lists the live-in registers, and gives each virtual register its class and, in SSA, one def.
func (o *ordinary) finishVariables() {
	liveIn := o.liveness(func(_ *node, _ *mir.Instr, a access) {
		// Selection marks the flags that nothing reads, and most passes leave an instruction alone without that.
		if a.op.Kind == mir.Phys && (a.op.Has(mir.Implicit) || o.on&killFlags != 0) {
			a.op.Flags |= mir.Dead
		}
	})
	for _, n := range o.nodes {
		for family, bytes := range liveIn[n.index][:o.v.families] {
			if bytes > 0 {
				n.block.LiveIns = append(n.block.LiveIns, mir.LiveIn{Reg: o.v.names[part{family, bytes}]})
			}
		}
		for _, in := range n.block.Instrs {
			for k := range in.Ops {
				if number, ok := in.Ops[k].Number(); ok && in.Ops[k].IsDef() {
					in.Ops[k].Class = o.regs[number].spelling
				}
			}
		}
	}
	if o.form == target.SSA {
		o.toSSA(liveIn)
	}
}
