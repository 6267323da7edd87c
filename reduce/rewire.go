package reduce

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// usages counts the defs and uses of each virtual register.
type usages map[string]usage

type usage struct {
	defs, uses int
	parts      bool // some operand names a subregister
	tied       bool
}

func (d *draft) usages() usages {
	c := usages{}
	for in := range d.f.Instrs {
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.Virt {
				u := c[o.Text]
				if o.Has(mir.Def) {
					u.defs++
				} else {
					u.uses++
				}
				u.parts, u.tied = u.parts || o.Sub != "", u.tied || o.Tied > 0
				c[o.Text] = u
			}
		}
	}
	return c
}

// onlyDef returns the one register that in defines, apart from dead and implicit physical ones, or nil.
func onlyDef(in *mir.Instr) (def *mir.Operand) {
	for k := range in.Ops {
		if o := &in.Ops[k]; o.IsDef() && (o.Kind == mir.Virt || !o.Has(mir.Dead|mir.Implicit)) {
			if def != nil {
				return nil
			}
			def = o
		}
	}
	return def
}

func sameClass(a, b *mir.Operand) bool {
	return a.Kind == mir.Virt && b.Kind == mir.Virt && a.Class == b.Class && a.Type == b.Type
}

// sameBank reports whether the tables say that two operands could stand for each other.
func (d *draft) sameBank(a, b *mir.Operand) bool {
	t := d.base.target
	if t == nil || a.Kind != mir.Virt || b.Kind != mir.Virt || a.Type != "" || b.Type != "" {
		return false
	}
	ca, cb, la, lb := t.Class(a.Class), t.Class(b.Class), t.Lanes(a.Class, a.Sub), t.Lanes(b.Class, b.Sub)
	return ca != nil && cb != nil && la != nil && lb != nil && ca.Bank == cb.Bank && la.Size == lb.Size
}

// renames maps a virtual register to the operand that takes its place.
type renames map[string]mir.Operand

// add reports whether it can rename from, which it cannot if that would make a cycle or an index of an index.
func (r renames) add(from string, to mir.Operand) bool {
	_, again := r[from]
	final, ok := r.resolve(to)
	if again || !ok || final.Text == from {
		return false
	}
	r[from] = to
	return true
}

func (r renames) resolve(o mir.Operand) (mir.Operand, bool) {
	for to, ok := r[o.Text]; ok; to, ok = r[o.Text] {
		if o.Sub != "" && to.Sub != "" {
			return o, false
		}
		o.Text, o.Class, o.Sub = to.Text, to.Class, o.Sub+to.Sub
		if o.Flags &^= mir.Killed | mir.Dead; to.Has(mir.Undef) && !o.Has(mir.Def) {
			o.Flags |= mir.Undef
		}
	}
	return o, true
}

func (d *draft) rename(r renames) {
	for in := range d.f.Instrs {
		if _, gone := d.removed[in]; gone || len(r) == 0 {
			continue
		}
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.Virt {
				renamed, ok := r.resolve(*o)
				*o, d.invalid = renamed, d.invalid || !ok
			}
		}
	}
}

// useSource deletes an instruction, and has its users read one of its sources.
//
//	%1 = ADD %0, 1
//	STORE %1          =>    STORE %0
func useSource(d *draft) {
	regs, r := d.usages(), renames{}
	for b, in := range d.backward {
		def := onlyDef(in)
		if def == nil || in.Bundled || target.IsTerminator(in) {
			continue
		}
		if def.Kind == mir.Phys {
			d.forwardPhysCopy(b, in)
			continue
		}
		u := regs[def.Text]
		// Outside SSA, two registers that a COPY joins may become one whatever else defines them.
		joins := !d.facts.ssa && in.Opcode == "COPY"
		for k, src := range in.Ops {
			if !src.IsUse() || src.Text == def.Text || src.Has(mir.Implicit) {
				continue
			}
			whole := sameClass(def, &src) && def.Sub == src.Sub && (u.defs == 1 && def.Sub == "" || joins)
			part := src.Sub != "" && !u.parts && !u.tied && (u.defs == 1 || joins) && d.sameBank(def, &src)
			if !whole && !part {
				continue
			}
			if whole {
				src.Sub = ""
			}
			if d.take(in.Line, k) && r.add(def.Text, src) {
				d.remove(in, false)
			}
			break
		}
	}
	d.rename(r)
}

// forwardPhysCopy deletes a COPY of a physical register, and renames the reads of it in its block.
func (d *draft) forwardPhysCopy(b *mir.Block, in *mir.Instr) {
	shape := func(reg string) string {
		return strings.Map(func(c rune) rune {
			if '0' <= c && c <= '9' {
				return -1
			}
			return c
		}, reg)
	}
	if in.Opcode != "COPY" || len(in.Ops) < 2 || in.Ops[1].Kind != mir.Phys || shape(in.Ops[0].Text) != shape(in.Ops[1].Text) || !d.take(in.Line, 0) {
		return
	}
	d.remove(in, false)
	for _, user := range b.Instrs[slices.Index(b.Instrs, in)+1:] {
		// Most ties are not written out, so a register that is also defined keeps its name.
		if slices.ContainsFunc(user.Ops, func(o mir.Operand) bool { return o.IsDef() && o.Text == in.Ops[0].Text }) {
			return
		}
		for k := range user.Ops {
			if o := &user.Ops[k]; o.Text == in.Ops[0].Text && (!o.Has(mir.Implicit) || !target.IsTerminator(user)) {
				o.Text, o.Flags = in.Ops[1].Text, o.Flags&^(mir.Renamable&^in.Ops[1].Flags) // a reserved register is not renamable
			}
		}
	}
}

// useEarlier deletes an instruction, and has its users read the last value of the same class that
// its block, or else the entry, defined before it.
//
//	%0 = G_IMPLICIT_DEF         %0 = G_IMPLICIT_DEF
//	%1 = G_CONSTANT i32 1   =>
//	G_STORE %0, %1              G_STORE %0, %0
func useEarlier(d *draft) {
	regs, r := d.usages(), renames{}
	earlier := map[*mir.Instr]mir.Operand{}
	var entry map[mir.VirtReg]mir.Operand
	for _, b := range d.f.Blocks {
		last := map[mir.VirtReg]mir.Operand{}
		for _, in := range b.Instrs {
			def := onlyDef(in)
			if def == nil || def.Kind != mir.Virt || def.Sub != "" || in.Bundled || target.IsTerminator(in) {
				continue
			}
			kind := mir.VirtReg{Class: def.Class, Type: def.Type}
			other, ok := last[kind]
			if !ok {
				other, ok = entry[kind]
			}
			if u := regs[def.Text]; ok && u.defs == 1 && u.uses > 0 {
				earlier[in] = other
			}
			if _, gone := d.removed[in]; !gone {
				last[kind] = *def
			}
		}
		if entry == nil {
			entry = last
		}
	}
	for _, in := range d.backward {
		if other, ok := earlier[in]; ok && d.take(in.Line, 0) && r.add(onlyDef(in).Text, other) {
			d.remove(in, false)
		}
	}
	d.rename(r)
}

// defineInPlace deletes a COPY into a subregister, and has the def of its source write there.
//
//	%0 = MOV 1                      undef %1.sub0 = MOV 1
//	undef %1.sub0 = COPY %0   =>
func defineInPlace(d *draft) {
	regs := d.usages()
	for _, b := range d.f.Blocks {
		for i, in := range b.Instrs {
			if in.Opcode != "COPY" || len(in.Ops) != 2 || in.Ops[0].Sub == "" || in.Bundled || !d.sameBank(&in.Ops[0], &in.Ops[1]) {
				continue
			}
			if _, gone := d.removed[in]; gone || regs[in.Ops[1].Text] != (usage{defs: 1, uses: 1}) {
				continue
			}
			for k := i - 1; k >= max(0, i-smallCase); k-- {
				def := onlyDef(b.Instrs[k])
				if _, gone := d.removed[b.Instrs[k]]; gone || def == nil || def.Text != in.Ops[1].Text || !d.take(in.Line, 0) {
					continue
				}
				// The def moves to the place of the COPY, where the other lanes are as that expects.
				to := in.Ops[0]
				to.Flags |= def.Flags & (mir.Implicit | mir.EarlyClobber)
				*def = to
				*in, *b.Instrs[k] = *b.Instrs[k], *in
				d.remove(b.Instrs[k], false)
				break
			}
		}
	}
}

// makeOpaque replaces a computation by a value from inline asm, in a function that gets values that
// way. Unlike an IMPLICIT_DEF, that value is one whose loss the oracle notices.
//
//	%1 = ADD %0, %2   =>   INLINEASM &"; def 7", 1, 10, def %1
func makeOpaque(d *draft) {
	used := map[string]bool{}
	for in := range d.f.Instrs {
		if in.IsAsm() && len(in.Ops) > 0 {
			if _, id, ok := strings.Cut(in.Ops[0].Text, " "); ok && strings.HasPrefix(in.Ops[0].Text, `&"; `) {
				_, id, _ = strings.Cut(id, " ")
				used[strings.Trim(id, `"`)] = true
			}
		}
	}
	id := 0
	for _, in := range d.backward {
		def := onlyDef(in)
		if len(used) == 0 || def == nil || def.Type != "" || in.IsAsm() || in.IsPHI() || in.Bundled || target.IsTerminator(in) ||
			!slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsUse() && !o.Has(mir.Implicit|mir.Undef) }) || !d.take(in.Line, 0) {
			continue
		}
		for id++; used[fmt.Sprint(id)]; {
			id++
		}
		value := *def
		value.Flags &^= mir.Implicit | mir.EarlyClobber | mir.Renamable
		*in = mir.Instr{Opcode: "INLINEASM", Line: in.Line, Ops: []mir.Operand{
			{Kind: mir.Symbol, Text: fmt.Sprintf(`&"; def %d"`, id)}, {Kind: mir.Imm, Imm: 1}, {Kind: mir.Imm, Imm: mir.AsmGroup{Kind: mir.AsmDef, End: 1, Tied: -1}.Word()}, value,
		}}
	}
}
