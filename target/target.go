package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// A Target is one LLVM backend: LLVM's descriptions of it, and what they cannot tell. Make one with [New].
type Target struct {
	Name string
	// Arches are the first words of the triples that select it. The first is the one that functions
	// are generated for, and llc lists the target under one of them. One that ends in "*" is a prefix.
	Arches    []string
	CPUs      []CPU
	Pipelines []Pipeline

	// Features are the generator's features that only this target has. Classes and shapes name them.
	Features []Feature
	// Shapes are the real instructions that the generator may use.
	Shapes []Shape
	// Vocabulary, if it is set, lets the generator write ordinary code.
	Vocabulary *Vocabulary
	// Header holds the fields that each generated function needs, as key and YAML value.
	Header [][2]string
	// FrameHeader, if it is set, takes the place of Header where the passes insert the prologue.
	FrameHeader [][2]string
	// Pressure are physical registers outside the generator's classes. It may keep all of them live,
	// so that a pass which needs a free register has few to choose from.
	Pressure []string
	// Flow returns the terminators for a form.
	Flow func(Form) Flow
	// Selector holds llc's arguments that run GlobalISel from the legalizer through selection. The
	// generator uses a generic shape only if it gets through these, since each release supports more.
	Selector []string

	// IR is what the generator of LLVM IR knows of the target.
	IR IRFacts

	// GeneratorClasses returns the classes that the generator uses on a CPU. See [Target.NewClass].
	GeneratorClasses func(*Target, CPU) []*Class

	// Snapshots are LLVM's descriptions of the backend, newest first. There is at least one.
	Snapshots []Snapshot
	// Subtargets are those that tools/describe asks LLVM about. The first gives the sizes.
	Subtargets []string
	// Registers adds what the descriptions do not say of them.
	Registers RegisterRules
	// CopyOK reports whether a COPY between unequal widths is legal. If it is nil, none is.
	CopyOK func(dst, src *Operand) bool
	// Semantics says what the opcodes compute.
	Semantics *ISA
	// ABI returns the conventions that a function keeps.
	ABI func(Context) *ABI

	// learned holds the moves and spills of a target that [Infer] has made.
	learned *learned
	*derived
	*release
}

// derived holds what is worked out from the newest description, when it is first needed. All
// releases of a target share it.
type derived struct {
	layout      func() *layout
	fixed       func() []*PhysReg
	calleeSaved func() ByteSet
	pointerBits func() map[int]int // by address space

	physCache memo[*PhysReg]
	classesOf sync.Map // CPU name to []*Class
	views     sync.Map // major version to *Target
}

// New returns a target with the exported fields of t. It reads no snapshot yet.
func New(t Target) *Target {
	if t.Semantics == nil {
		t.Semantics = new(ISA)
	}
	t.release = newRelease(t.Snapshots, 0)
	t.derived = &derived{
		layout:      sync.OnceValue(func() *layout { return newLayout(t.Snapshots[0].Load(), t.Registers) }),
		fixed:       sync.OnceValue(t.findFixed),
		calleeSaved: sync.OnceValue(t.findCalleeSaved),
		pointerBits: sync.OnceValue(func() map[int]int { return pointerSizes(t.Snapshots[0].Load()) }),
	}
	t.views.Store(0, &t)
	return &t
}

// PointerBits returns the size of a pointer into an address space, on the first subtarget.
func (t *Target) PointerBits(addressSpace int) int {
	sizes := t.pointerBits()
	return cmp.Or(sizes[addressSpace], sizes[0], 64)
}

// pointerSizes reads the entries of a data layout that are like "p3:32:32".
func pointerSizes(d *Description) map[int]int {
	sizes := map[int]int{}
	if len(d.Subtargets) == 0 {
		return sizes
	}
	for entry := range strings.SplitSeq(d.Subtargets[0].DataLayout, "-") {
		var space, bits int
		if _, err := fmt.Sscanf(strings.Replace(entry, "p:", "p0:", 1), "p%d:%d", &space, &bits); err == nil {
			sizes[space] = bits
		}
	}
	return sizes
}

// A CPU is a value of -mcpu.
type CPU struct {
	Name string
	// Has lists its capabilities, which shapes and classes test with [CPU.Can].
	Has []string
	// Like are prefixes of the names of other CPUs with the same capabilities.
	Like []string
}

// A Feature is a group of classes or shapes that the generator switches together.
type Feature struct {
	Name, Doc string
	Forms     Form
	// Later says that it came after the stored inputs of "go test -fuzz" had fixed the order in which features are drawn. It is drawn last.
	Later bool
}

// CPU returns the CPU with this name. One that matches none of t.CPUs has no capabilities.
func (t *Target) CPU(name string) CPU {
	for _, cpu := range t.CPUs {
		if cpu.Name == name || slices.ContainsFunc(cpu.Like, func(start string) bool { return strings.HasPrefix(name, start) }) {
			return CPU{Name: name, Has: cpu.Has}
		}
	}
	return CPU{Name: name}
}

// Can reports whether the CPU has each capability "x" of a list, and lacks each "!x".
func (cpu CPU) Can(needs string) bool {
	for need := range strings.FieldsSeq(needs) {
		if name, lacks := strings.CutPrefix(need, "!"); slices.Contains(cpu.Has, name) == lacks {
			return false
		}
	}
	return true
}
