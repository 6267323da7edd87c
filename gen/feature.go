package gen

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"strings"

	"mirfuzz/target"
)

// A Feature is one thing that the generator can do.
type Feature = target.Feature

// A Set is a set of features: bit i stands for Features(t)[i].
type Set uint64

// maxFeatures is how many features a Set can hold. One too many of the constants below does not
// compile, and rowsOf panics on one too many of a target's own.
const maxFeatures = 64

// The features that every target has. A target's own follow them.
const (
	copies Set = 1 << iota
	copyChains
	identityCopies
	physCopies
	subregs
	wideSubregs
	partialDefs
	wideTuples
	subclasses
	implicitDef
	undefLanes
	undefUses
	redefine
	tied
	earlyClobber
	moves
	arithmetic
	wideObservers
	classlessAsm
	diamonds
	loops
	criticalEdges
	pressure
	regSequence
	splats
	insertExtract
	killFlags
	renamable
	implicitSuper
	memory
	calls
	bundles
	debugValues
	linkedJoins
	multiWay
	widening
	fewRegisters
	observedUndef
	deadValues
	repeats
	ordinaryCode
	repeatedCode
	commonCode
	earlyExits
	blockLayout
	liveFlags
	memoryFlags
	clobbers
	stackObjects
	lifetimes
	largeFrames
	readBack
)

// ordinaryFeatures are ordinary code and what only it has.
const ordinaryFeatures = largeFrames<<1 - ordinaryCode

// laterFeatures are those that the first release lacked.
const laterFeatures = ordinaryFeatures | readBack

// ordinaryShares take the place of a row's share in ordinary code.
var ordinaryShares = map[Set]int{
	arithmetic: 92, moves: 85, memory: 85, calls: 45, diamonds: 85, loops: 60, criticalEdges: 80, multiWay: 55, copyChains: 35, pressure: 12, killFlags: 60,
}

// A row says how a feature is generated: by its step, by the target's shapes that name it, or, if it
// has neither, by a choice within the steps of other features.
type row struct {
	bit  Set
	name string
	doc  string
	// forms are those that it may appear in.
	forms target.Form
	// share is the percentage of functions that Swarm switches it on for. weight is the relative frequency of its step.
	share, weight int
	step          func(*builder)
}

const (
	anyForm   = target.AnyForm
	selected  = target.Selected
	allocated = target.Generic | target.SSA | target.Virtual // forms whose registers are yet to be allocated
	mutable   = target.Virtual | target.Physical
)

func commonRows() []row {
	return []row{
		{copies, "copies", "single copies, within and between banks", anyForm, 85, 14, (*builder).copyStep},
		{copyChains, "copy-chains", "chains of copies that pass through subregisters and come back", anyForm, 65, 5, (*builder).chainStep},
		{identityCopies, "identity-copies", "copies of a register or subregister to itself", mutable, 25, 2, (*builder).identityStep},
		{physCopies, "phys-copies", "copies from and to physical registers, which are written again later", allocated, 55, 6, (*builder).physStep},
		{subregs, "subregs", "reads of subregisters", target.SSA | target.Virtual, 85, 0, nil},
		{wideSubregs, "wide-subregs", "subregisters of several lanes", target.SSA | target.Virtual, 55, 0, nil},
		{partialDefs, "partial-defs", "defs of subregisters, with and without undef", target.Virtual, 85, 3, (*builder).assembleStep},
		{wideTuples, "wide-tuples", "registers of more than four lanes", selected, 35, 0, nil},
		{subclasses, "subclasses", "classes narrower than an instruction needs", target.SSA | target.Virtual, 30, 0, nil},
		{implicitDef, "implicit-def", "IMPLICIT_DEF", anyForm, 40, 2, (*builder).implicitDefStep},
		{undefLanes, "undef-lanes", "reads of lanes that some or all paths leave undefined", selected, 35, 0, nil},
		{undefUses, "undef-uses", "operands marked undef", selected, 25, 0, nil},
		{redefine, "redefine", "new values for lanes that have one", target.Virtual, 65, 0, nil},
		{tied, "tied", "tied operands: real instructions, and asm with several pairs", selected, 45, 4, (*builder).tiedStep},
		{earlyClobber, "early-clobber", "asm with early-clobber defs", selected, 35, 3, (*builder).earlyClobberStep},
		{moves, "moves", "real moves of registers, and of immediates, which can be rematerialized", anyForm, 70, 7, nil},
		{arithmetic, "arithmetic", "additions, subtractions, logic and shifts", anyForm, 60, 8, nil},
		{wideObservers, "wide-observers", "observers of several lanes and several registers", selected, 65, 0, nil},
		{classlessAsm, "classless-asm", "asm operands that name no register class", selected, 15, 0, nil},
		{diamonds, "diamonds", "if-then-else, with values that join", anyForm, 55, 2, (*builder).diamondStep},
		{loops, "loops", "loops, with values carried around them", anyForm, 45, 2, (*builder).loopStep},
		{criticalEdges, "critical-edges", "branches that skip a block, and loops that test at the end", anyForm, 60, 0, nil},
		{pressure, "pressure", "many values live at once", selected, 20, 1, (*builder).pressureStep},
		{regSequence, "reg-sequence", "REG_SEQUENCE", target.SSA, 80, 7, (*builder).regSequenceStep},
		{splats, "splats", "tuples made of one value", target.SSA | target.Virtual, 50, 0, nil},
		{insertExtract, "insert-extract", "INSERT_SUBREG, EXTRACT_SUBREG and SUBREG_TO_REG", target.SSA, 60, 5, (*builder).insertExtractStep},
		{killFlags, "kill-flags", "killed and dead flags", selected, 50, 0, nil},
		{renamable, "renamable", "renamable flags", target.Physical, 80, 0, nil},
		{implicitSuper, "implicit-super", "implicit defs and uses of a tuple around a part of it", target.Physical, 40, 0, nil},
		{memory, "memory", "loads and stores through pointers", anyForm, 25, 4, nil},
		{calls, "calls", "calls with a register mask", anyForm, 15, 1, nil},
		{bundles, "bundles", "bundles of real instructions", target.Physical, 15, 2, (*builder).bundleStep},
		{debugValues, "debug-values", "DBG_VALUE", anyForm, 6, 5, (*builder).debugStep},
		{linkedJoins, "linked-joins", "a tuple and one of its lanes that both join, and may be undefined on the way", target.SSA | target.Virtual, 45, 0, nil},
		{multiWay, "multi-way", "joins of three ways, and loops with a second latch or exit", anyForm, 35, 0, nil},
		{widening, "widening", "SUBREG_TO_REG outside SSA, and the implicit def of the wide register that replaces it", target.Virtual, 45, 3, (*builder).widenStep},
		{fewRegisters, "few-registers", "nearly all values in three registers, so that copies repeat and undo each other", target.Physical, 40, 0, nil},
		{observedUndef, "observed-undef", "observers of a register that is an IMPLICIT_DEF on some or all paths", target.SSA | target.Virtual, 45, 0, nil},
		{deadValues, "dead-values", "many values that nothing reads, whose defs and copies passes then delete", allocated, 25, 0, nil},
		{repeats, "repeats", "two copies of one source, of which the first may read it as undef", selected, 35, 3, (*builder).repeatStep},
		{ordinaryCode, "ordinary-code", "code as a compiler writes it, with whole registers and little asm; the features down to large-frames need it", selected, 0, 0, nil},
		{repeatedCode, "repeated-code", "computations, compares and constants that come again, exactly or with one difference", selected, 70, 0, nil},
		{commonCode, "common-code", "blocks that start alike or end alike", selected, 55, 0, nil},
		{earlyExits, "early-exits", "several returns, one of them before the frame is needed", selected, 45, 0, nil},
		{blockLayout, "block-layout", "blocks out of order, and branch probabilities", selected, 40, 0, nil},
		{liveFlags, "live-flags", "flags that are live into a block", selected, 35, 0, nil},
		{memoryFlags, "memory-flags", "volatile accesses and invariant loads", selected, 35, 0, nil},
		{clobbers, "clobbers", "asm that clobbers registers, callee-saved ones too", selected, 35, 0, nil},
		{stackObjects, "stack-objects", "locals, spill slots and arguments on the stack", selected, 40, 0, nil},
		{lifetimes, "lifetimes", "lifetime markers", target.SSA, 60, 0, nil},
		{largeFrames, "large-frames", "stack objects that are large or need the stack realigned", selected, 25, 0, nil},
		{readBack, "read-back", "after an INSERT_SUBREG, copies of parts that hold, overlap or miss the inserted one", target.SSA, 60, 0, nil},
	}
}

// rowsOf returns the common rows, then the target's.
func rowsOf(t *target.Target) []row {
	rows := commonRows()
	if n := len(rows) + len(t.Features); n > maxFeatures {
		panic(fmt.Sprintf("gen: target %s has %d features, and a Set holds only %d", t.Name, n, maxFeatures))
	}
	for _, f := range t.Features {
		rows = append(rows, row{bit: 1 << len(rows), name: f.Name, doc: f.Doc, forms: f.Forms, share: 55, weight: 6})
	}
	return rows
}

// Features returns the features of a target.
func Features(t *target.Target) []Feature {
	var features []Feature
	for _, r := range rowsOf(t) {
		features = append(features, Feature{Name: r.name, Doc: r.doc, Forms: r.forms})
	}
	return features
}

// Mask returns the set of the features with these names.
func Mask(t *target.Target, names []string) (Set, error) {
	var known []string
	for _, r := range rowsOf(t) {
		known = append(known, r.name)
	}
	var set Set
	for _, name := range names {
		i := slices.Index(known, name)
		if i < 0 {
			return 0, fmt.Errorf("%s has no feature %q; it has %s", t.Name, name, strings.Join(known, ", "))
		}
		set |= 1 << i
	}
	return set, nil
}

// Swarm returns a random subset of the usable features. A bug that needs a few features is seldom
// reached when all are on.
func (g *Generator) Swarm(ch Choices) Set {
	// Stored inputs of "go test -fuzz" spell these choices, so the later features come last.
	var rolls [maxFeatures]int
	for _, last := range []bool{false, true} {
		for i, r := range g.rows {
			own := i - (len(g.rows) - len(g.target.Features))
			if later := r.bit&laterFeatures != 0 || own >= 0 && g.target.Features[own].Later; later == last {
				rolls[i] = ch.Intn(100)
			}
		}
	}
	ordinary := g.usable&ordinaryCode != 0 && rolls[bits.TrailingZeros64(uint64(ordinaryCode))] >= 100-g.ordinaryShare
	var set Set
	for i, r := range g.rows {
		share := r.share
		if ordinary {
			share = cmp.Or(ordinaryShares[r.bit], share)
		}
		if rolls[i] >= 100-share {
			set |= r.bit
		}
	}
	if ordinary {
		return (set | ordinaryCode) & g.usable
	}
	return set & g.usable &^ ordinaryFeatures
}
