package ir

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/gen"
	"mirfuzz/target"
)

const (
	arithmetic gen.Set = 1 << iota
	shifts
	divisions
	extensions
	narrowIntegers
	wideIntegers
	oddIntegers
	halves
	vectors
	shuffles
	reductions
	poisonLanes
	freeze
	bitOps
	overflows
	selects
	flags
	assumedFlags
	floats
	memory
	intToPtr
	atomics
	allocas
	diamonds
	switches
	loops
	earlyReturns
	calls
	manyArguments
	tailCalls
	invokes
	pressure
	asm
	tied
	earlyClobber
	namedRegisters
	clobbers
	intrinsics
	threads
	conventions
	attributes
	longFunctions
	branchWeights
	breaks
	arrays
	globals
	pointerAttributes
	memoryRuns
	lifetimes
	lateUses
	invariants
	repeats
	commonCode
	compares
	guardedCalls
	chains
)

// builtOn holds the features that some others cannot do without. A swarm that has one of these gets them too.
var builtOn = map[gen.Set]gen.Set{
	memoryRuns: memory, lifetimes: allocas, lateUses: diamonds, invariants: loops | diamonds,
	repeats: diamonds, commonCode: diamonds, compares: diamonds, guardedCalls: calls | diamonds | earlyReturns,
}

// A row is a feature and how it is generated. One with no step changes how others' steps choose.
type row struct {
	bit       gen.Set
	name, doc string
	// share is the percentage of swarms that have it, and weight how often it takes a step.
	share, weight int
	step          func(*builder)
	// needs, unless it is nil, reports whether a generator can use it.
	needs func(*Generator) bool
}

func table() []row {
	hasAsm := func(g *Generator) bool { return len(g.banks) > 0 }
	return []row{
		{arithmetic, "arithmetic", "additions, subtractions, multiplications and logic", 85, 12, (*builder).arithmeticStep, nil},
		{shifts, "shifts", "shifts by constants and by masked amounts", 50, 6, (*builder).shiftStep, nil},
		{divisions, "divisions", "divisions and remainders", 15, 3, (*builder).divisionStep, nil},
		{extensions, "extensions", "extensions, truncations and bit casts", 65, 9, (*builder).extensionStep, nil},
		{narrowIntegers, "narrow-integers", "integers of 8 and 16 bits", 55, 0, nil, nil},
		{wideIntegers, "wide-integers", "integers of 128 bits", 12, 0, nil, nil},
		{oddIntegers, "odd-integers", "integers of 24 and 48 bits", 8, 0, nil, nil},
		{halves, "halves", "integers that are split, joined, or have their low part replaced", 35, 5, (*builder).halvesStep, nil},
		{vectors, "vectors", "vectors, with inserts and extracts of lanes", 40, 8, (*builder).laneStep, nil},
		{shuffles, "shuffles", "shuffles that permute, widen and narrow vectors", 25, 7, (*builder).shuffleStep, nil},
		{reductions, "reductions", "reductions of a vector to a scalar", 8, 3, (*builder).reductionStep, func(g *Generator) bool { return g.dialect.reductions }},
		{poisonLanes, "poison-lanes", "poison in some lanes of a vector, or on one way into a PHI", 35, 0, nil, nil},
		{freeze, "freeze", "freeze, also between two casts", 25, 4, (*builder).freezeStep, func(g *Generator) bool { return g.dialect.freeze }},
		{bitOps, "bit-ops", "funnel shifts, rotations, counts and reversals", 35, 6, (*builder).bitStep, nil},
		{overflows, "overflows", "arithmetic that reports overflow or saturates; minimum, maximum and absolute value", 30, 6, (*builder).overflowStep, nil},
		{selects, "selects", "compares and selects", 50, 7, (*builder).selectStep, nil},
		{flags, "flags", "nsw, nuw, exact, disjoint and nneg, on operands for which they hold", 25, 5, (*builder).flagStep, nil},
		{assumedFlags, "assumed-flags", "nsw and nuw that hold for some arguments, and give poison for others", 15, 0, nil, nil},
		{floats, "floats", "signs, conversions and compares of floating-point numbers", 12, 4, (*builder).floatStep, nil},
		{memory, "memory", "loads and stores, narrow and overlapping, some volatile", 50, 10, (*builder).memoryStep, nil},
		{intToPtr, "inttoptr", "addresses that are computed as integers, and used as data too", 15, 3, (*builder).intToPtrStep, nil},
		{atomics, "atomics", "atomicrmw and cmpxchg", 6, 3, (*builder).atomicStep, nil},
		{allocas, "allocas", "loads and stores in stack objects", 15, 5, (*builder).allocaStep, nil},
		{diamonds, "diamonds", "if-then-else, with PHIs", 45, 4, (*builder).diamondStep, nil},
		{switches, "switches", "switches, sparse and dense", 12, 3, (*builder).switchStep, nil},
		{loops, "loops", "loops, with values carried around them", 30, 3, (*builder).loopStep, nil},
		{earlyReturns, "early-returns", "branches to a return", 15, 2, (*builder).returnStep, nil},
		{calls, "calls", "calls", 18, 3, (*builder).callStep, nil},
		{manyArguments, "many-arguments", "so many arguments that some are on the stack", 12, 0, nil, nil},
		{tailCalls, "tail-calls", "returns of what a tail call returns", 8, 0, nil, nil},
		{invokes, "invokes", "invoke, with PHIs in the landing pad", 8, 3, (*builder).invokeStep, func(g *Generator) bool { return g.facts.Exceptions }},
		{pressure, "pressure", "many values live at once", 8, 4, (*builder).pressureStep, nil},
		{asm, "asm", "inline asm that defines and reads registers", 30, 9, (*builder).asmStep, hasAsm},
		{tied, "tied", "inline asm with tied operands", 20, 5, (*builder).tiedStep, hasAsm},
		{earlyClobber, "early-clobber", "inline asm with early-clobber outputs", 15, 4, (*builder).earlyClobberStep, hasAsm},
		{namedRegisters, "named-registers", "constraints that name a register", 40, 0, nil, hasAsm},
		{clobbers, "clobbers", "inline asm that clobbers most registers", 12, 3, (*builder).clobberStep, hasAsm},
		{intrinsics, "intrinsics", "the target's own intrinsics", 12, 4, (*builder).intrinsicStep, func(g *Generator) bool { return len(g.intrinsics) > 0 }},
		{threads, "threads", "values that are the same in all threads of a GPU, and values that differ", 50, 3, (*builder).threadStep, func(g *Generator) bool { return len(g.threadIntrinsics) > 0 }},
		{conventions, "conventions", "other calling conventions, such as a kernel's", 30, 0, nil, func(g *Generator) bool { return len(g.facts.Conventions) > 0 }},
		{attributes, "attributes", "attributes that change the code, such as minsize and frame-pointer", 30, 0, nil, nil},
		{longFunctions, "long-functions", "about three times as many steps", 6, 0, nil, nil},
		{branchWeights, "branch-weights", "branches that are likely or unlikely", 30, 0, nil, nil},
		{breaks, "breaks", "a second way out of a loop", 25, 0, nil, nil},
		{arrays, "arrays", "addresses that a loop's counter decides", 35, 0, nil, nil},
		{globals, "globals", "a global variable, and a constant one", 20, 0, nil, func(g *Generator) bool { return g.dialect.opaquePointers }},
		{pointerAttributes, "pointer-attributes", "noalias and dereferenceable", 25, 0, nil, nil},
		{memoryRuns, "memory-runs", "accesses in a row, and loads with a store or a call before their use", 12, 8, (*builder).memoryRunStep, nil},
		{lifetimes, "lifetimes", "stack objects with lifetime markers", 10, 8, (*builder).lifetimeStep, nil},
		{lateUses, "late-uses", "values that only a later block uses, to be sunk", 12, 9, (*builder).lateUseStep, nil},
		{invariants, "invariants", "loops with invariant loads and arithmetic, to be hoisted", 10, 9, (*builder).invariantStep, nil},
		{repeats, "repeats", "values that a later block computes again, for CSE", 10, 9, (*builder).repeatStep, nil},
		{commonCode, "common-code", "arms that end or start alike, to be merged", 10, 9, (*builder).commonCodeStep, nil},
		{compares, "compares", "compares that earlier flags may answer, also across blocks", 12, 9, (*builder).compareStep, nil},
		{guardedCalls, "guarded-calls", "calls and frames on only some ways, for shrink-wrapping", 8, 10, (*builder).guardedCallStep, nil},
		{chains, "chains", "chains of one associative operation", 10, 6, (*builder).chainStep, nil},
	}
}

// Features returns the features, in the order of a set's bits.
func Features() []gen.Feature {
	var features []gen.Feature
	for _, r := range table() {
		features = append(features, gen.Feature{Name: r.name, Doc: r.doc, Forms: target.IR})
	}
	return features
}

// Mask returns the set of the features with these names.
func Mask(names []string) (gen.Set, error) {
	var known []string
	for _, r := range table() {
		known = append(known, r.name)
	}
	var set gen.Set
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return 0, fmt.Errorf("IR has no feature %q; it has %s", name, strings.Join(known, ", "))
		}
		set |= 1 << i
	}
	return set, nil
}

// Swarm returns a random subset of the usable features.
func (g *Generator) Swarm(ch gen.Choices) gen.Set {
	var set gen.Set
	for _, r := range g.rows {
		if ch.Intn(100) >= 100-r.share {
			set |= r.bit | builtOn[r.bit]
		}
	}
	return set & g.usable
}
