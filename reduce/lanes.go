package reduce

import (
	"math/bits"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// dropLanes takes lanes out of a register and out of all that they are copied to and from. The
// registers get narrower classes, and their subregisters simpler indices.
//
//	undef %0.sub3:vreg_128 = MOV 1         undef %0.sub1:vreg_64 = MOV 1
//	%1:vreg_128 = COPY %0            =>    %1:vreg_64 = COPY %0
//	USE %1.sub3                            USE %1.sub1
func dropLanes(d *draft) {
	if d.base.target == nil || d.base.instrs > 4*smallCase {
		return
	}
	n := &narrowing{classes: d.base.target.Classes(d.option("mcpu")), target: d.base.target, f: d.f}
	regs, offered := d.f.VirtRegs(), map[string]bool{}
	for in := range d.f.Instrs {
		for _, o := range in.Ops {
			if o.Kind != mir.Virt || offered[o.Text] {
				continue
			}
			offered[o.Text] = true
			class := n.class(regs[o.Text].Class)
			if class == nil || class.Lanes < 2 {
				continue
			}
			// One edit for each register and way: as many lanes as can go, from the top or the bottom.
			for way, sets := range laneSets(class.Lanes) {
				if d.take(in.Line, way+8*len(offered)) {
					_ = slices.ContainsFunc(sets, func(lanes uint64) bool { return n.drop(o.Text, lanes, way == 0) })
				}
			}
		}
	}
}

// laneSets returns the sets of a register's lanes to try to drop, for each way of narrowing it.
// The first way drops only lanes that no instruction but a COPY of the whole names.
func laneSets(count int) [][]uint64 {
	all := uint64(1)<<count - 1
	var top, bottom, runs []uint64
	for keep := 1; keep < count; keep++ {
		for first := 0; first+keep <= count; first++ {
			runs = append(runs, all&^((1<<keep-1)<<first))
		}
	}
	for drop := count / 2; drop > 0; drop-- {
		top, bottom = append(top, all&^(all>>drop)), append(bottom, 1<<drop-1)
	}
	var middle []uint64
	for size := count - 2; size > 0; size-- {
		for first := 1; first+size < count; first++ {
			middle = append(middle, (1<<size-1)<<first)
		}
	}
	return [][]uint64{append(runs, middle...), top, bottom, {1 << (count - 1)}, {1}}
}

// A narrowing drops lanes from the registers of one function.
type narrowing struct {
	target  *target.Target
	classes []*target.Class
	byName  map[string]*target.Class
	f       *mir.Func
}

// class returns the tables' class that has this name or stands for it, or nil.
func (n *narrowing) class(name string) *target.Class {
	c, ok := n.byName[name]
	if ok {
		return c
	}
	if i := slices.IndexFunc(n.classes, func(c *target.Class) bool {
		return c.Type == "" && (c.Name == name || slices.Contains(c.Subclasses, name))
	}); i >= 0 {
		c = n.classes[i]
	} else if known := n.target.Class(name); known != nil {
		// A tuple that the tables do not list has the lanes of those in its bank that they do.
		if i := slices.IndexFunc(n.classes, func(c *target.Class) bool { return c.Bank == known.Bank && c.Lanes > 1 }); i >= 0 {
			if size := n.classes[i].Bytes / n.classes[i].Lanes; known.Bytes%size == 0 && known.Bytes/size < 64 {
				c = &target.Class{Name: name, Bank: known.Bank, Bytes: known.Bytes, Lanes: known.Bytes / size}
			}
		}
	}
	put(&n.byName, name, c)
	return c
}

// span returns the lanes of its register that an operand names. The count is 0 if they are not whole lanes.
func (n *narrowing) span(o *mir.Operand) (first, count int) {
	c, loc := n.class(o.Class), n.target.Lanes(o.Class, o.Sub)
	if o.Kind != mir.Virt || c == nil || c.Lanes == 0 || loc == nil || len(loc.Spans) != 1 {
		return 0, 0
	}
	size, s := c.Bytes/c.Lanes, loc.Spans[0]
	if s.Off%size != 0 || s.Len%size != 0 {
		return 0, 0
	}
	return s.Off / size, s.Len / size
}

// drop takes lanes out of a register, and reports whether that was possible. If spare is set, it
// may not change what any instruction but a COPY reads or writes.
func (n *narrowing) drop(reg string, lanes uint64, spare bool) bool {
	gone := map[string]uint64{reg: lanes}
	within := func(o *mir.Operand) uint64 {
		if gone[o.Text] == 0 {
			return 0
		}
		first, count := n.span(o)
		return gone[o.Text] >> first & (1<<count - 1)
	}
	for changed := true; changed; {
		changed = false
		for in := range n.f.Instrs {
			for _, pair := range joined(in) {
				for _, p := range [][2]*mir.Operand{pair, {pair[1], pair[0]}} {
					if more := within(p[0]) &^ within(p[1]); more != 0 {
						first, count := n.span(p[1])
						if _, own := n.span(p[0]); count != own {
							return false
						}
						gone[p[1].Text], changed = gone[p[1].Text]|more<<first, true
					}
				}
			}
		}
	}
	var commit []func()
	for in := range n.f.Instrs {
		for k := range in.Ops {
			o := &in.Ops[k]
			if o.Kind != mir.Virt || gone[o.Text] == 0 {
				continue
			}
			flexible := in.Opcode == "COPY" || in.IsPHI() || isImplicitDef(in) || in.IsDebug() || !spare && (in.IsAsm() || o.Has(mir.Implicit))
			class, sub, part := n.narrow(o, gone[o.Text])
			if class == nil || within(o) != 0 && !flexible || o.Sub == "" && !flexible {
				return false
			}
			shrinks := within(o) != 0
			commit = append(commit, func() {
				if o.Class, o.Sub = class.Name, sub; sub == "" && o.Has(mir.Def) {
					o.Flags &^= mir.Undef
				}
				if shrinks {
					reclassAsm(in, k, part.Asm)
				}
			})
		}
	}
	for _, change := range commit {
		change()
	}
	return len(commit) > 0
}

// joined returns the pairs of operands of in that must have the same lanes.
func joined(in *mir.Instr) (pairs [][2]*mir.Operand) {
	for k := 1; k < len(in.Ops); k++ {
		switch o := &in.Ops[k]; {
		case o.Tied > 0 && int(o.Tied) <= len(in.Ops):
			pairs = append(pairs, [2]*mir.Operand{&in.Ops[o.Tied-1], o})
		case in.Opcode == "COPY" && k == 1, in.IsPHI() && k%2 == 1:
			pairs = append(pairs, [2]*mir.Operand{&in.Ops[0], o})
		}
	}
	return pairs
}

// narrow returns an operand's class and index once some lanes of its register are gone, and the
// class of the lanes that it names. The classes are nil if the target has no such register.
func (n *narrowing) narrow(o *mir.Operand, gone uint64) (class *target.Class, sub string, part *target.Class) {
	old := n.class(o.Class)
	first, count := n.span(o)
	left := func(from, to int) int { return to - from - bits.OnesCount64(gone>>from&(1<<(to-from)-1)) }
	if count == 0 || left(first, first+count) == 0 {
		return nil, "", nil
	}
	size := old.Bytes / old.Lanes
	i := slices.IndexFunc(n.classes, func(c *target.Class) bool {
		return c.Bank == old.Bank && c.Type == "" && c.Lanes == left(0, old.Lanes) && c.Bytes == c.Lanes*size
	})
	if i < 0 {
		return nil, "", nil
	}
	class = n.classes[i]
	want := target.Span{Off: left(0, first) * size, Len: left(first, first+count) * size}
	if want.Len == class.Bytes {
		return class, "", class
	}
	for _, s := range class.Subs {
		if len(s.Loc.Spans) == 1 && s.Loc.Spans[0] == want {
			return class, s.Index, s.Class
		}
	}
	return nil, "", nil
}
