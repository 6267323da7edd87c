package target

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"mirfuzz/mir"
)

// An ISA holds the meanings of a target's opcodes, and the shapes in which the generator uses them.
// The zero value is empty.
type ISA struct {
	opcodes map[string]*Opcode
	Shapes  []Shape
	// Normalize, unless it is nil, rewrites a function before and after some passes, so that operands
	// name all that its instructions read and write. It never changes the functions that it is given,
	// and returns those if there is nothing to do.
	Normalize func(before, after *Code) (b, a *mir.Func)
	// Refuse, unless it is nil, says why a function cannot stand for what the passes must compute, or returns nil.
	Refuse func(*Code) error
	// rare holds the opcodes that Later defines.
	rare func() *ISA
}

// Later has build define more opcodes, at the first lookup of one that is not known. That keeps large
// tables that few functions need out of a command's start. Their shapes are not used. Build may call Later too.
func (isa *ISA) Later(build func(*ISA)) {
	isa.rare = sync.OnceValue(func() *ISA {
		more := new(ISA)
		build(more)
		return more
	})
}

// Define gives each of the named opcodes a meaning. It is the only way to do so.
func (isa *ISA) Define(op Opcode, names ...string) {
	if isa.opcodes == nil {
		isa.opcodes = map[string]*Opcode{}
	}
	for line := range strings.Lines(op.Shape.Text) {
		if op.Operands > 0 || !strings.Contains(line, "#") {
			continue
		}
		for _, o := range ParseShape(strings.Replace(line, "#", names[0], 1))[0].Ops {
			if !o.Has(mir.Implicit) {
				op.Operands++
			}
		}
	}
	for _, name := range names {
		if op.Shape.Text != "" {
			isa.Shapes = append(isa.Shapes, Shapes(op.Shape, strings.ReplaceAll(op.Shape.Text, "#", name))...)
		}
		isa.opcodes[name] = &op
	}
}

// Use adds shapes that belong to no one opcode.
func (isa *ISA) Use(feature string, texts ...string) {
	isa.Shapes = append(isa.Shapes, Shapes(Shape{Feature: feature}, texts...)...)
}

// Lookup returns the meaning of an opcode, or nil.
func (isa *ISA) Lookup(name string) *Opcode {
	if op := isa.opcodes[name]; op != nil || isa.rare == nil {
		return op
	}
	return isa.rare().Lookup(name)
}

// Names returns the opcodes that have a meaning, in order.
func (isa *ISA) Names() []string {
	names := maps.Keys(isa.opcodes)
	if isa.rare == nil {
		return slices.Sorted(names)
	}
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(isa.rare().Names(), names))))
}

// Normalized returns a function before and after some passes, as [ISA.Normalize] rewrites it.
func Normalized(before, after *Code) (b, a *Code) {
	normalize := before.Target.Semantics.Normalize
	if normalize == nil {
		return before, after
	}
	resolved := func(code *Code, f *mir.Func) *Code {
		if f == code.Func {
			return code
		}
		return code.Target.Resolve(f)
	}
	first, second := normalize(before, after)
	return resolved(before, first), resolved(after, second)
}

// Opcodes returns the names of the opcodes that have a meaning, with those that every target has.
func (t *Target) Opcodes() []string {
	return slices.Concat(t.Semantics.Names(), standardOpcodes.Names(), genericOpcodes.Names())
}

func (t *Target) opcode(name string) *Opcode {
	if op := t.Semantics.opcodes[name]; op != nil {
		return op
	}
	if op := standardOpcodes.opcodes[name]; op != nil {
		return op
	}
	if op := genericOpcodes.opcodes[name]; op != nil {
		return op
	}
	return t.Semantics.Lookup(name)
}
