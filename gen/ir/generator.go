package ir

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/gen"
	"mirfuzz/target"
)

// BufferSize is how many bytes a function may reach through each pointer argument.
const BufferSize = 1024

// A Generator makes functions for one CPU. It is safe for concurrent use.
type Generator struct {
	facts   target.IRFacts
	dialect dialect
	rows    []row
	usable  gen.Set

	// pointer is the integer that holds an address.
	pointer                      typ
	vectors                      []typ
	banks                        []bank
	intrinsics, threadIntrinsics []target.IRIntrinsic
}

// A bank is a target's, with its types parsed.
type bank struct {
	target.IRBank
	types []typ
}

// New returns a generator of IR that the llc of a major release of LLVM reads.
func New(t *target.Target, cpu string, release int) *Generator {
	g := &Generator{facts: t.IR, dialect: dialectOf(release), rows: table(), pointer: typ{bits: t.PointerBits(t.IR.DataSpace)}}
	for _, v := range t.IR.Vectors {
		g.vectors = append(g.vectors, typ{v[0], v[1]})
	}
	if g.vectors == nil {
		g.vectors = []typ{{4, 32}, {2, 64}, {8, 16}, {16, 8}, {2, 32}, {4, 16}, {8, 8}}
	}
	for _, b := range t.IR.Banks {
		if t.CPU(cpu).Can(b.Needs) {
			parsed := bank{IRBank: b}
			for _, text := range b.Types {
				parsed.types = append(parsed.types, parseType(text))
			}
			g.banks = append(g.banks, parsed)
		}
	}
	for _, in := range t.IR.Intrinsics {
		switch {
		case !t.CPU(cpu).Can(in.Needs) || !g.dialect.has(in.Since):
		case in.Threads:
			g.threadIntrinsics = append(g.threadIntrinsics, in)
		default:
			g.intrinsics = append(g.intrinsics, in)
		}
	}
	for _, r := range g.rows {
		if r.needs == nil || r.needs(g) {
			g.usable |= r.bit
		}
	}
	return g
}

// Usable returns the features that can appear in this generator's functions.
func (g *Generator) Usable() gen.Set { return g.usable }

// A Func is a function's definition, and the declarations that it needs, one line each.
type Func struct {
	Name, Text   string
	Declarations []string
	// Prelude is what must come before a mutant: the rest of the user's module.
	Prelude string
}

// Func returns a function made with the features of on, and those of them that it uses.
func (g *Generator) Func(name string, on gen.Set, ch gen.Choices) (f Func, used gen.Set) {
	b := &builder{Generator: g, on: on & g.usable, ch: ch}
	for feature, base := range builtOn {
		if on&base != base {
			b.on &^= feature
		}
	}
	return b.function(name), b.used
}

// Module returns the text of a module that holds the functions, which must have one Prelude.
func Module(funcs ...Func) string {
	var text strings.Builder
	var declarations []string
	for i, f := range funcs {
		if i == 0 {
			text.WriteString(f.Prelude)
		}
		if text.Len() > 0 {
			text.WriteString("\n")
		}
		text.WriteString(f.Text)
		declarations = append(declarations, f.Declarations...)
	}
	slices.Sort(declarations)
	if len(declarations) > 0 {
		text.WriteString("\n" + strings.Join(slices.Compact(declarations), "\n") + "\n")
	}
	return text.String()
}

// Sample returns n functions, each with a swarm of its own that lacks the masked features.
func (g *Generator) Sample(seed uint64, n int, masked gen.Set) []Func {
	funcs := make([]Func, n)
	for i := range funcs {
		ch := gen.Seeded(seed, uint64(i+1))
		funcs[i], _ = g.Func("f"+strconv.Itoa(i), g.Swarm(ch)&^masked, ch)
	}
	return funcs
}
