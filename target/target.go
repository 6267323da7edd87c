package target

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirfuzz/mir"
)

// targets are those that have been registered.
var targets []*Target

// Register adds targets to those that [Named] and [All] know. Call it from an init function.
// Package target/all registers the ones that come with mirfuzz.
func Register(more ...*Target) { targets = append(targets, more...) }

// A Target is the tables of one LLVM backend.
type Target struct {
	Name string
	// Arches are the first words of the triples that select it. The first is the one that we run,
	// and is also the name under which llc lists the target.
	Arches    []string
	CPUs      []CPU
	Pipelines []Pipeline

	// Features are the generator's features that only this target has. Classes and shapes name them.
	Features []Feature
	// Shapes are the real instructions that the generator may use.
	Shapes []Shape
	// Header holds the fields that each generated function needs, as key and YAML value.
	Header [][2]string
	// Ballast are physical registers outside those of the classes. With all of them live, a pass
	// that needs a spare register has few to choose from.
	Ballast []string
	// Flow holds the terminators for a form.
	Flow func(Form) Flow
	// Selector runs GlobalISel from the legalizer through selection. An llc has a generic shape
	// only if it gets through, since what is supported grows with each release.
	Selector []string

	// FileSize is the size in bytes of the array that holds all physical registers.
	FileSize int

	GeneratorClasses func(CPU) []*Class                     // the generator's classes
	ClassSize        func(name string) (bank string, n int) // of any class; 0 if unknown
	Subreg           func(class, index string, n int) *Loc  // within a register of this class and size, or nil
	LookupPhys       func(name string) *PhysReg             // by name without the sigil, or nil
	CopyOK           func(dst, src *Operand) bool           // whether a COPY between unequal widths is legal; may be nil
	PointerBits      func(addressSpace int) (bits int)
	Semantics        *ISA
	Masks            map[string]Mask
	SpareNames       []string // registers that llc may reserve as temporaries, by the function's attributes
	FixedNames       []string // the reserved registers that hold a value from the start

	// ABI returns the conventions that a function keeps.
	ABI func(Context) *ABI

	physCache    memo[*PhysReg]
	classCache   memo[*classInfo]
	classesOf    sync.Map // CPU name to []*Class
	descriptions sync.Map
	tableOnce    sync.Once
	described    *table
	fixedOnce    sync.Once
	fixedRegs    []*PhysReg
}

// A CPU is a value of -mcpu.
type CPU struct {
	Name string
	// Has lists what shapes and classes may ask of it.
	Has []string
	// Like are the starts of the names of other CPUs that have the same.
	Like []string
}

// A Feature is a group of classes or shapes that the generator switches together.
type Feature struct {
	Name, Doc string
	Forms     Form
}

// All returns the targets that have tables.
func All() []*Target { return slices.Clone(targets) }

// Named returns the target with this name, or with this as its triple's first word.
func Named(name string) (*Target, error) {
	var names []string
	for _, t := range targets {
		if strings.EqualFold(t.Name, name) || slices.Contains(t.Arches, name) {
			return t, nil
		}
		names = append(names, t.Name)
	}
	return nil, fmt.Errorf("no tables for target %q; there are tables for %s", name, strings.Join(names, ", "))
}

// Of returns the target of a case, or nil if there are no tables for it. It goes by the arguments,
// then by the IR section's triple, and last by the opcodes, classes and registers.
func Of(c mir.Case) *Target {
	triple := Flag(c.Args, "march")
	if triple == "" {
		triple = Flag(c.Args, "mtriple")
	}
	if _, rest, ok := strings.Cut(c.File.IR, `target triple = "`); ok && triple == "" {
		triple, _, _ = strings.Cut(rest, `"`)
	}
	if triple != "" {
		arch, _, _ := strings.Cut(triple, "-")
		t, _ := Named(arch)
		return t
	}
	return Guess(c.File)
}

// Guess returns the one target that knows all physical registers and classes of the file.
func Guess(file *mir.File) *Target {
	var found *Target
	for _, t := range targets {
		known, unknown := t.recognizes(file)
		if known > 0 && unknown == 0 {
			if found != nil {
				return nil
			}
			found = t
		}
	}
	return found
}

func (t *Target) recognizes(file *mir.File) (known, unknown int) {
	for _, f := range file.Funcs {
		for _, b := range t.Resolve(f).Blocks {
			for _, in := range b.Instrs {
				if t.Semantics.opcodes[in.Opcode] != nil {
					known++
				}
				for _, o := range in.Operands {
					switch {
					case o.IsReg() && o.Loc == nil:
						unknown++
					case o.IsReg() && o.Bank != "":
						known++
					}
				}
			}
		}
	}
	return known, unknown
}

// CPU returns the CPU with this name. One that is like none in the tables has only the basics.
func (t *Target) CPU(name string) CPU {
	for _, cpu := range t.CPUs {
		if cpu.Name == name || slices.ContainsFunc(cpu.Like, func(start string) bool { return strings.HasPrefix(name, start) }) {
			return CPU{Name: name, Has: cpu.Has}
		}
	}
	return CPU{Name: name}
}

// Can reports whether the CPU has all that a row of the tables needs: each word "x", and no "!x".
func (cpu CPU) Can(needs string) bool {
	for need := range strings.FieldsSeq(needs) {
		if name, lacks := strings.CutPrefix(need, "!"); slices.Contains(cpu.Has, name) == lacks {
			return false
		}
	}
	return true
}
