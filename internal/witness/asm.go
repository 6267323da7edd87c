package witness

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// bankNamed returns the constraint for one of the target's banks, or nil.
func (s *subject) bankNamed(name string) *bank {
	if i := slices.IndexFunc(s.banks, func(k *bank) bool { return k.holds == name }); i >= 0 && name != "" {
		return s.banks[i]
	}
	return nil
}

func (k *bank) typesOfSize(bits int) (types []typ) {
	for i := 0; k != nil && i < len(k.types); i++ {
		if k.types[i].size() == bits {
			types = append(types, k.types[i])
		}
	}
	return types
}

// bankFor returns k or, if that is nil, a bank that suits a type. It is nil if the target has none.
func (s *subject) bankFor(t typ, k *bank) *bank {
	if k != nil || len(s.banks) == 0 {
		return k
	}
	return s.banks[max(0, slices.IndexFunc(s.banks, func(k *bank) bool { return slices.Contains(k.types, t) }))]
}

// pieces returns the types of the operands in which the bank holds a value.
func (k *bank) pieces(t typ) []typ {
	if slices.Contains(k.types, t) {
		return []typ{t}
	}
	best := k.types[0]
	for _, piece := range k.types {
		if t.size()%piece.size() == 0 && (t.size()%best.size() != 0 || piece.size() > best.size()) {
			best = piece
		}
	}
	return slices.Repeat([]typ{best}, max(1, t.size()/best.size()))
}

// An asmCall is inline asm that is being put together.
type asmCall struct {
	outputs              []typ
	inputs               []value
	defs, uses, clobbers []string
	uniform              []bool
	// numbers are those of the named registers, which must differ.
	numbers []int
}

func (l *lifter) constraint(c *asmCall, k *bank, t typ, named bool) string {
	if !named || k.Count == 0 {
		return k.Constraint
	}
	n := l.random.IntN(k.Count)
	if slices.Contains(c.numbers, n) {
		return k.Constraint
	}
	c.numbers = append(c.numbers, n)
	return "{" + k.Named(n, t.size()) + "}"
}

// addOutput returns the first of the outputs that hold a value, and the one after the last.
func (l *lifter) addOutput(c *asmCall, prefix string, k *bank, t typ, named bool) (first, end int) {
	first = len(c.outputs)
	for _, piece := range k.pieces(t) {
		c.outputs, c.uniform = append(c.outputs, piece), append(c.uniform, k.Uniform)
		c.defs = append(c.defs, prefix+l.constraint(c, k, piece, named))
	}
	return first, len(c.outputs)
}

// addInput ties the value to the outputs from a number on, unless that is -1.
func (l *lifter) addInput(c *asmCall, k *bank, v value, named bool, tied int) {
	if k.Uniform && v.divergent {
		k, tied = l.banks[0], -1
	}
	pieces := k.pieces(v.typ)
	for i, t := range pieces {
		piece, constraint := v, ""
		if len(pieces) > 1 {
			piece = l.extract(v, i*t.size(), t.size())
		}
		if n := tied + i; tied >= 0 && n < len(c.outputs) && !slices.Contains(c.uses, strconv.Itoa(n)) {
			t, constraint = c.outputs[n], strconv.Itoa(n)
		} else {
			constraint = l.constraint(c, k, t, named)
		}
		c.inputs, c.uses = append(c.inputs, l.cast(piece, t)), append(c.uses, constraint)
	}
}

// emitAsm adds the call, and returns its outputs. Its text is a comment that no other has, by which the oracle knows it.
func (l *lifter) emitAsm(c *asmCall) (outputs []value) {
	l.asms++
	word := "op"
	var types, args []string
	for _, t := range c.outputs {
		types = append(types, t.String())
	}
	unsure := false
	for _, v := range c.inputs {
		args, unsure = append(args, v.String()), unsure || v.unsure
	}
	result := strings.Join(types, ", ")
	if len(types) == 0 {
		word, result = "use", "void"
	} else if len(types) > 1 {
		result = "{ " + result + " }"
	}
	if len(types) > 0 && len(args) == 0 {
		word = "def"
	}
	call := fmt.Sprintf(`call %s asm sideeffect "%s %s %d", "%s"(%s)`, result, l.target.IR.Comment, word, l.asms,
		strings.Join(slices.Concat(c.defs, c.uses, c.clobbers), ","), strings.Join(args, ", "))
	if len(types) == 0 {
		l.line("%s", call)
		return nil
	}
	all := l.emit(c.outputs[0], "%s", call)
	for i, t := range c.outputs {
		v := all
		if len(types) > 1 {
			v = l.emit(t, "extractvalue %s %s, %d", result, all.name, i)
		}
		v.unsure, v.divergent = unsure, !c.uniform[i] || len(types) > 1 && slices.Contains(c.uniform, false)
		outputs = append(outputs, v)
	}
	return outputs
}

// fresh returns a value that nothing is known of.
func (l *lifter) fresh(t typ, k *bank) value {
	if l.takes[noAsm] {
		return l.argument(t, k != nil && k.Uniform)
	}
	c := &asmCall{}
	l.addOutput(c, "=", l.bankFor(t, k), t, l.may(namedRegisters, 3))
	return l.join(t, l.emitAsm(c))
}

// observe keeps a value from being deleted.
func (l *lifter) observe(v value, k *bank) {
	if l.takes[noAsm] {
		l.line("store %v, %v", v, l.newAddress())
		return
	}
	c := &asmCall{}
	l.addInput(c, l.bankFor(v.typ, k), v, l.may(namedRegisters, 3), -1)
	l.emitAsm(c)
}

// hide returns v as a value that has been in a bank, and that no pass knows anything of.
func (l *lifter) hide(v value, k *bank, named bool) value {
	if k = l.bankFor(v.typ, k); k == nil || k.Uniform && v.divergent {
		return v
	}
	c := &asmCall{}
	l.addOutput(c, "=", k, v.typ, named)
	l.addInput(c, k, v, false, 0)
	return l.join(v.typ, l.emitAsm(c))
}

// liftAsm lifts inline asm, or any instruction of which only the operands are known.
func (l *lifter) liftAsm(in *target.Instr) {
	var defs, uses []*target.Operand
	for k := range in.Operands {
		if o := &in.Operands[k]; isData(o) && o.IsDef() {
			defs = append(defs, o)
		} else if isData(o) {
			uses = append(uses, o)
		}
	}
	if l.takes[noAsm] {
		for _, o := range uses {
			l.observe(l.read(o), nil)
		}
		for _, o := range defs {
			l.write(o, l.fresh(l.typeOf(o), l.bankNamed(o.Bank)))
		}
		return
	}
	c := &asmCall{}
	bankOf := func(o *target.Operand) *bank { return l.bankFor(l.typeOf(o), l.bankNamed(o.Bank)) }
	named := func(o *target.Operand) bool {
		return l.may(namedRegisters, 4) || o.Kind == mir.Phys && l.random.IntN(3) > 0
	}
	ranges := make([][2]int, len(defs))
	for i, o := range defs {
		prefix := "="
		if o.Has(mir.EarlyClobber) {
			prefix = "=&"
		}
		ranges[i][0], ranges[i][1] = l.addOutput(c, prefix, bankOf(o), l.typeOf(o), named(o))
		if l.takes[extraOutputs] { // as a def of a subregister takes up the whole register
			l.addOutput(c, prefix, bankOf(o), l.types[l.registerAt(o.Loc.Spans[0])], l.random.IntN(3) == 0)
			l.addOutput(c, prefix, bankOf(o), l.typeOf(o), true)
		}
	}
	for _, o := range uses {
		tied := -1
		if i := slices.IndexFunc(defs, func(def *target.Operand) bool { return def.Text == o.Text && def.Sub == o.Sub }); i >= 0 {
			tied = ranges[i][0]
		} else if o.Tied > 0 && len(defs) > 0 && defs[0].Bank == o.Bank {
			tied = 0
		}
		l.addInput(c, bankOf(o), l.read(o), named(o), tied)
	}
	outputs := l.emitAsm(c)
	for i, o := range defs {
		l.write(o, l.join(l.typeOf(o), outputs[ranges[i][0]:ranges[i][1]]))
	}
	if l.takes[extraOutputs] && len(defs) > 0 {
		l.observe(outputs[len(outputs)-1], bankOf(defs[len(defs)-1]))
	}
}

// addPressure defines values that stay live until the function returns.
func (l *lifter) addPressure() {
	if len(l.banks) == 0 || len(l.registers) == 0 {
		return
	}
	k := l.bankFor(integer(32), l.bankNamed(pick(l, l.registers...).bank))
	t, address := pick(l, k.types...), l.newAddress()
	for range 4 + l.random.IntN(28) {
		v := l.emit(t, "load volatile %v, %v", t, address)
		l.held = append(l.held, v)
	}
	l.held = append(l.held, address)
}

// releasePressure stores the held values through the last of them.
func (l *lifter) releasePressure() {
	for i := 0; i+1 < len(l.held); i++ {
		l.line("store volatile %v, %v", l.held[i], l.held[len(l.held)-1])
	}
}

// clobber leaves few registers to the values that are live, as a call does.
func (l *lifter) clobber() {
	if len(l.banks) == 0 || !l.takes[pressure] && l.random.IntN(3) > 0 {
		l.declarations = append(l.declarations, "declare void @callee()")
		l.line("call void @callee()")
		return
	}
	c := &asmCall{}
	for _, k := range l.banks {
		for _, name := range k.Clobbers {
			c.clobbers = append(c.clobbers, "~{"+name+"}")
		}
	}
	l.emitAsm(c)
}
