package ir

import (
	"fmt"
	"slices"
	"strings"
)

// takes reports whether a value can be an input in the bank.
func (k bank) takes(v *value) bool {
	return slices.Contains(k.types, v.typ) && (!k.Uniform || v.bank == k.Constraint)
}

// bankFor returns a bank that takes a value.
func (b *builder) bankFor(v *value) (bank, bool) {
	banks := slices.DeleteFunc(slices.Clone(b.banks), func(k bank) bool { return !k.takes(v) })
	if len(banks) == 0 {
		return bank{}, false
	}
	return pick(b, banks), true
}

// typeIn returns a type that fits a bank: one of the function's if there is one.
func (b *builder) typeIn(k bank) typ {
	if t := b.anyType(); slices.Contains(k.types, t) {
		return t
	}
	return pick(b, k.types)
}

// input returns a value of a type that a bank takes.
func (b *builder) input(k bank, t typ) *value {
	if !k.Uniform {
		return b.operand(t)
	}
	if v := b.find(func(v *value) bool { return v.typ == t && k.takes(v) }); v != nil {
		return v
	}
	return b.constant(t)
}

// An asmCall is a call of inline asm that is being put together. All its operands are in one bank.
type asmCall struct {
	bank
	code        string
	constraints []string
	outputs     []typ
	inputs      []*value
	// named are the registers that constraints have named.
	named []int
}

// constraint returns one for an operand: the bank's, or one that names a register that no other does.
func (b *builder) constraint(c *asmCall, t typ) string {
	if c.Count == 0 || !b.may(namedRegisters, 2) {
		return c.Constraint
	}
	n := b.ch.Intn(c.Count)
	if slices.Contains(c.named, n) {
		return c.Constraint
	}
	c.named = append(c.named, n)
	return "{" + c.Named(n, t.size()) + "}"
}

func (b *builder) addOutput(c *asmCall, prefix string, t typ) {
	c.constraints, c.outputs = append(c.constraints, prefix+b.constraint(c, t)), append(c.outputs, t)
}

func (b *builder) addInput(c *asmCall, v *value) {
	v.used = true
	c.constraints, c.inputs = append(c.constraints, b.constraint(c, v.typ)), append(c.inputs, v)
}

// emitAsm adds the call. Its text ends in a comment that no other has, by which the oracle knows it.
func (b *builder) emitAsm(c *asmCall, word string) {
	b.asms++
	text := strings.TrimSpace(fmt.Sprintf("%s %s %s %d", c.code, b.facts.Comment, word, b.asms))
	var args []any
	var poison bool
	for _, v := range c.inputs {
		args, poison = append(args, v), poison || v.poison != 0
	}
	var types []string
	for _, t := range c.outputs {
		types = append(types, t.String())
	}
	call := func(result string) string {
		return fmt.Sprintf(`call %s asm sideeffect "%s", "%s"(%s)`, result, text, strings.Join(c.constraints, ","), verbs(len(args)))
	}
	first := len(b.values)
	switch len(types) {
	case 0:
		b.line(call("void"), args...)
	case 1:
		b.emit(c.outputs[0], call(types[0]), args...)
	default:
		all := "{ " + strings.Join(types, ", ") + " }"
		name := b.local(call(all), args...)
		for i, t := range c.outputs {
			b.emit(t, "extractvalue %s %s, %d", all, name, i)
		}
	}
	for _, v := range b.values[first:] {
		v.bank, v.poison = c.Constraint, 0
		if poison && c.Move != "" { // it is a copy of an input
			v.poison = v.allLanes()
		}
	}
}

func (b *builder) asmUse(k bank, v *value) {
	c := &asmCall{bank: k}
	b.addInput(c, v)
	b.emitAsm(c, "use")
}

// asmStep reads a value, or defines some. Where a program can be run, an output is a copy of an input.
func (b *builder) asmStep() {
	k := pick(b, b.banks)
	c, t := &asmCall{bank: k, code: k.Move}, b.typeIn(k)
	if b.oneIn(3) {
		b.asmUse(k, b.input(k, t))
		return
	}
	b.addOutput(c, "=", t)
	if k.Move != "" {
		b.addInput(c, b.input(k, t))
	} else if b.oneIn(3) {
		b.addOutput(c, "=", b.typeIn(k))
	}
	b.emitAsm(c, "def")
}

func (b *builder) tiedStep() {
	c := &asmCall{bank: pick(b, b.banks)}
	for range 1 + b.ch.Intn(2) {
		b.addOutput(c, pick(b, []string{"=", "=", "=&"}), b.typeIn(c.bank))
	}
	for i, t := range c.outputs {
		v := b.input(c.bank, t)
		v.used = true
		c.constraints, c.inputs = append(c.constraints, fmt.Sprint(i)), append(c.inputs, v)
	}
	if b.oneIn(3) {
		b.addInput(c, b.input(c.bank, b.typeIn(c.bank)))
	}
	b.emitAsm(c, "tied")
}

func (b *builder) earlyClobberStep() {
	k := pick(b, b.banks)
	c, t := &asmCall{bank: k, code: k.Move}, b.typeIn(k)
	b.addOutput(c, "=&", t)
	b.addInput(c, b.input(k, t))
	if b.oneIn(2) {
		b.addInput(c, b.input(k, b.typeIn(k)))
	}
	b.emitAsm(c, "early")
}

// clobberStep leaves few registers of a bank to the values that are live.
func (b *builder) clobberStep() {
	c := &asmCall{bank: pick(b, b.banks)}
	for _, register := range c.Clobbers[:len(c.Clobbers)-b.ch.Intn(1+len(c.Clobbers)/2)] {
		c.constraints = append(c.constraints, "~{"+register+"}")
	}
	b.emitAsm(c, "clobber")
}
