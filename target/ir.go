package target

import (
	"cmp"
	"slices"
)

// IRFacts are what a generator of LLVM IR may know of a target. With none of them it makes plain IR.
type IRFacts struct {
	// Triple is the one that programs are compiled for. "" stands for the first of the target's Arches.
	Triple string
	// CPUs are those that a campaign takes turns with.
	CPUs []string
	// GlobalISel says that the target has it. NoGlobalISel are the options that keep it out of -O0, if any must.
	GlobalISel   bool
	NoGlobalISel []string

	// DataSpace and StackSpace are the address spaces of pointer arguments and of allocas.
	DataSpace, StackSpace int
	// Vectors are the types worth using, as lanes and bits of a lane. Nil stands for those of 64 and 128 bits.
	Vectors [][2]int
	// Conventions are the calling conventions besides C's.
	Conventions []IRConvention
	// Attributes are function attributes that change the code, as IR spells them.
	Attributes []string
	// UniformArgument is the attribute of an argument that is the same in all threads of a GPU.
	UniformArgument string
	// Exceptions says that invoke may be used.
	Exceptions bool

	// Comment starts a comment in assembly. Inline asm needs it, and Banks.
	Comment    string
	Banks      []IRBank
	Intrinsics []IRIntrinsic
}

// An IRConvention is a calling convention.
type IRConvention struct {
	Name string
	// Entry says that such a function returns nothing, and that no other calls it.
	Entry bool
}

// An IRBank is a kind of register that an operand of inline asm can ask for.
type IRBank struct {
	// Constraint asks for any of them, and Needs is what the CPU must have; see [CPU.Can].
	Constraint, Needs string
	// Types are those that fit, as IR spells them.
	Types []string
	// Named returns the constraint for the nth register of a size, without its braces. Those for
	// different n, from 0 to Count-1, do not overlap.
	Named func(n, bits int) string
	Count int
	// Clobbers are the registers that asm may clobber. Enough are left for its operands.
	Clobbers []string
	// Move copies operand 1 to operand 0, so that a program with it can be run. Without it, an output is any value.
	Move string
	// Uniform says that a register has one value for all threads, so that not every value can be put in one.
	Uniform bool
}

// An IRIntrinsic is one of a target's own. It has a defined result for all arguments.
type IRIntrinsic struct {
	Name, Result string
	// Params are types, as IR spells them.
	Params []string
	// Needs is what the CPU must have, and Since the first release of LLVM with this name.
	Needs string
	Since int
	// Threads says that it tells threads apart, or reads another's value.
	Threads bool
}

// IRPipelines are llc's own, from IR to assembly, at each level and with each instruction selector.
func (t *Target) IRPipelines() []Pipeline {
	cpus := t.IR.CPUs
	if len(cpus) == 0 {
		cpus = []string{"generic"}
	}
	triple := cmp.Or(t.IR.Triple, t.Arches[0])
	var pipelines []Pipeline
	add := func(name, doc string, args ...string) {
		pipelines = append(pipelines, Pipeline{Name: name, Doc: doc, Form: IR, Args: args, Triple: triple, CPUs: cpus, Stock: true})
	}
	levels := []string{"-O2", "-O0", "-O1", "-O3"}
	for _, level := range levels {
		args := []string{level}
		if level == "-O0" {
			args = slices.Concat(args, t.IR.NoGlobalISel)
		}
		add("ir"+level, "all of llc at "+level, args...)
	}
	if t.IR.GlobalISel {
		for _, level := range levels {
			add("ir-gisel"+level, "all of llc at "+level+", with GlobalISel where it can select the function", level, "-global-isel", "-global-isel-abort=0")
		}
	}
	return pipelines
}
