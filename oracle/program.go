package oracle

import (
	"errors"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A program is a function made ready to run.
type program struct {
	code   *target.Code
	abi    *target.ABI
	input  bool // this is the function before the passes
	frame  frame
	blocks []block
	steps  []step
	index  map[int]int // of a block, by its ID
	graph  mir.Graph   // empty until successors needs it
	tables []jumpTable

	observers, nops []*observer
	liveIns         []target.Span
	ownBytes        []bool        // for each byte of the registers, whether each thread has its own
	ownSpans        []target.Span // those of the physical registers that this side has marked
	size            int           // of the registers
	scratch         int           // the most bytes that the operands of a step, or the PHIs of a block, hold
	width           int           // the most operands of a step
	goals           int32         // how many edges and near misses the search may look for

	// literal says that flags do not count: see Options.Final.
	literal, tracksLiveness bool
	generic                 bool // it has GlobalISel's opcodes
	compares                bool // special values are worth trying
	numbered                bool // some asm has an id
	calls, returns          bool
	asmOnStack              bool
	// nameless says that it takes the address of a label that has no name, as a far branch does.
	nameless bool
	// symbols counts the operands that name each symbol, if it has calls.
	symbols map[string]int

	// digest is the same for two programs whose interpreted instructions differ only in order and registers,
	// moves aside, and whose conditional branches are in the same order. Shapes counts the uninterpreted ones, and uninterpreted says why the first is so.
	digest        uint64
	moves         int
	shapes        map[uint64]int
	uninterpreted string
	opaqueLoads   bool

	// The storage of the above, which the next compilation uses again.
	accesses  []access
	spans     []target.Span
	observing []observer
	reads     []int
}

type block struct {
	id          int
	address     uint64
	phis, steps []step
	poison      []target.Span // on entry
	falls       bool          // control may go on to the next block
	endsInCall  bool          // no other observer follows its last call
	rejoins     []*step
	// A landing pad is entered at its label, with some registers set by the unwinder.
	isPad   bool
	label   int
	unwound []target.Span
	// long says that runs which end visit it many times.
	long bool
}

// A step is an instruction with all that its flags imply worked out.
type step struct {
	in          *target.Instr
	site, block int32           // its index in the program, and that of its block
	access      []access        // for each operand
	blank       [][]target.Span // for each operand, what it reads as poison; usually nil
	// before is poisoned once the uses are read, zero is zeroed with the defs, and after is
	// poisoned last.
	before, zero, after []target.Span
	effects             target.Effects // before Eval
	observer            *observer
	opaque              *opaque
	unsure              *unsure
	objects             []int // the stack objects that it names, in the input
	digest              uint64

	// to is the block that a branch goes to, and exits those that any other step may.
	to    int
	exits []int
	// edge is the first of its goals, one for each way that control may go, and near the first of the
	// three for what it compares. Each is -1 if it has none.
	edge, near int32
	// callBytes is the size of the arguments on the stack, for a CallSetup, and calleePops how many of them a call takes off.
	callBytes, calleePops uint64

	transfers bool // it may send control elsewhere
	// followsBranch says that it is a terminator that runs even if the branch before it is taken.
	followsBranch bool
	// plainCopy says that it copies one span to another of its size, and does nothing else.
	plainCopy bool
	// ignoresUses says that its results are the same whatever its undefined uses hold.
	ignoresUses, freezes bool
	// spreadsPoison says that in LLVM IR its whole result is poison if a part of an operand is.
	spreadsPoison bool
	// float says that it is floating-point arithmetic of the output.
	float bool
	// hasCompared says that some run has seen it compare two values.
	hasCompared           bool
	perThread, writesMask bool
	invariant, ordered    bool // of its access to memory
}

// An unsure says that LLVM may rightly give a step another meaning than the oracle does. In a cautious
// run, the spans are poison after it.
type unsure struct {
	reason string
	spans  []target.Span
}

type access uint8

const (
	none access = iota
	read
	write
)

// empty leaves p with no steps, and with room for those of code.
func (p *program) empty(code *target.Code, abi *target.ABI, input bool) error {
	if len(code.Blocks) == 0 {
		return errors.New("the function has no body")
	}
	if p.index == nil {
		p.index = map[int]int{}
	}
	clear(p.index)
	instrs, operands, generic := 0, 0, false
	for i, b := range code.Blocks {
		p.index[b.ID] = i
		for _, in := range b.Instrs {
			instrs, operands = instrs+1, operands+len(in.Ops)
			if in.Op == nil || in.Op.Eval != nil && strings.Contains(in.Mem, "%stack") {
				instrs, operands = instrs+1, operands+1 // it may be unfolded
			}
			generic = generic || strings.HasPrefix(in.Opcode, "G_")
		}
	}
	*p = program{
		code: code, abi: abi, input: input, generic: generic, size: code.Size, frame: p.frame, index: p.index,
		blocks: zeroed(p.blocks, len(code.Blocks)), observers: p.observers[:0], nops: p.nops[:0], liveIns: p.liveIns[:0],
		ownBytes: p.ownBytes[:0], ownSpans: p.ownSpans[:0],
		steps: slices.Grow(p.steps[:0], instrs), accesses: zeroed(p.accesses, operands), spans: slices.Grow(p.spans[:0], 4*instrs)[:4*instrs],
		observing: slices.Grow(p.observing[:0], instrs), reads: zeroed(p.reads, 2*operands),
		tracksLiveness: input && code.Func.Get("tracksRegLiveness") == "true",
	}
	if abi.Mask != nil {
		p.ownBytes = zeroed(p.ownBytes, code.Size)
	}
	return nil
}

// successors returns the indexes of the blocks that may follow the block of s.
func (p *program) successors(s *step) []int { return p.flow().Succs[s.block] }

func (p *program) flow() mir.Graph {
	if p.graph.Succs == nil {
		p.graph = mir.NewGraph(p.code.Func, p.code.Target.IsBarrier)
	}
	return p.graph
}

// undecided is what a step's Dest and Taken hold until its Eval sets them.
var undecided = word.Word{Poison: ^uint64(0)}
