package target

import (
	"fmt"
	"strings"
)

// A Pipeline is a name for some of llc's passes and the form that they accept.
type Pipeline struct {
	Name, Doc string
	Form      Form
	// Args run the passes, in LLVM 19's spelling.
	Args []string
	// Triple is "" for the first of the target's Arches.
	Triple string
	// CPUs are the ones that a campaign takes turns with.
	CPUs []string
	// Stock says that this is llc's own sequence from SSA, which ordinary IR passes through.
	Stock bool
	// MaxLanes limits the lanes of one register, and of all operands of one instruction, where
	// the passes have few registers to allocate. 0 leaves the limit to the generator.
	MaxLanes int
	// Without are the generator's features that the passes may assume never reach them.
	Without []string
	// Ordinary is the percentage of functions that are ordinary code, if the target has a [Vocabulary].
	// 0 leaves it to the generator.
	Ordinary int
	// LeavesSSA says that the passes go on to two-address lowering.
	LeavesSSA bool
	// NoKillFlags says that the passes do not accept every correct kill flag. The fast allocator
	// expects only those of instruction selection, on values that cannot leave their block.
	NoKillFlags bool
	// Frame says that the passes insert the prologue. No argument may then be in a callee-saved
	// register, and the frame must know of every call.
	Frame bool
}

// Passes returns the passes of a pipeline whose Args come from [RunPass], and else nil.
func (p Pipeline) Passes() []string {
	if len(p.Args) == 0 || !strings.HasPrefix(p.Args[0], runPassPrefix) {
		return nil
	}
	return strings.Split(p.Args[0][len(runPassPrefix):], ",")
}

const runPassPrefix = "-run-pass="

// AsSelected is the Without of a pass that runs soon after instruction selection. Such a pass assumes
// that each operand is a whole register with a def, and that a physical register lives only around
// the instruction that needs it.
var AsSelected = []string{"subregs", "phys-copies", "undef-uses"}

// AsAllocated is the Without of a pass that runs after allocation and updates live-in lists. Such a pass
// assumes that each register which is read is defined as a whole, and that nothing is bundled yet.
var AsAllocated = []string{"undef-lanes", "implicit-super", "bundles"}

// RunPass returns the Args of a pipeline that runs a comma-separated list of passes.
func RunPass(passes string, flags ...string) []string {
	return append([]string{runPassPrefix + passes}, flags...)
}

// CommonPipelines returns the pipelines that every target has. One of them runs with
// -stress-regalloc=stress and a MaxLanes of lanes, which must fit in that many registers.
func CommonPipelines(stress, lanes int) []Pipeline {
	const twoAddress = "livevars,phi-node-elimination,twoaddressinstruction"
	return []Pipeline{
		{Name: "coalescer", Doc: "the register coalescer", Form: Virtual, Args: RunPass("register-coalescer")},
		{Name: "rename-subregs", Doc: "renaming of independent subregisters", Form: Virtual, Args: RunPass("rename-independent-subregs")},
		{Name: "scheduler", Doc: "the scheduler before register allocation", Form: Virtual, Args: RunPass("machine-scheduler")},
		{Name: "regallocfast", Doc: "the fast register allocator", Form: Virtual, Args: RunPass("regallocfast"), NoKillFlags: true},
		{Name: "greedy", Doc: "the greedy allocator and the rewriter", Form: Virtual, Args: RunPass("greedy,virtregrewriter")},
		{
			Name: "greedy-stress", Doc: "the same with few registers, so that it splits and spills", Form: Virtual,
			Args: RunPass("greedy,virtregrewriter", fmt.Sprintf("-stress-regalloc=%d", stress)), MaxLanes: lanes,
		},
		{
			Name: "allocate", Doc: "coalescer, greedy, rewriter, copy propagation and copy expansion", Form: Virtual,
			Args: RunPass("register-coalescer,greedy,virtregrewriter,machine-cp,postrapseudos"),
		},
		{Name: "two-address", Doc: "PHI elimination and two-address lowering", Form: SSA, Args: RunPass(twoAddress), LeavesSSA: true, Ordinary: 50},
		{Name: "leave-ssa", Doc: "the same, after processimpdefs and before the coalescer", Form: SSA, Args: RunPass("processimpdefs," + twoAddress + ",register-coalescer"), LeavesSSA: true},
		{Name: "dead-lanes", Doc: "detection of dead and undefined lanes", Form: SSA, Args: RunPass("detect-dead-lanes")},
		{Name: "peephole", Doc: "the peephole optimizer, which rewrites copies", Form: SSA, Args: RunPass("peephole-opt"), Ordinary: 45},
		{
			Name: "ssa-opt", Doc: "PHI clean-up, dead code, hoisting, CSE and sinking", Form: SSA,
			Args: RunPass("opt-phis,dead-mi-elimination,early-machinelicm,machine-cse,machine-sink"), Ordinary: 75,
		},
		{
			Name: "stock", Doc: "llc's own sequence from SSA through register allocation", Form: SSA, Stock: true, LeavesSSA: true,
			Args: []string{"-start-before=detect-dead-lanes", "-stop-after=stack-slot-coloring,last"},
		},
		{Name: "machine-cp", Doc: "copy propagation", Form: Physical, Args: RunPass("machine-cp"), Ordinary: 35},
		{Name: "machine-cp-moves", Doc: "copy propagation that also looks through real moves", Form: Physical, Args: RunPass("machine-cp", "-mcp-use-is-copy-instr")},
		{Name: "postrapseudos", Doc: "expansion of copies into moves", Form: Physical, Args: RunPass("postrapseudos")},
	}
}

// VocabularyPipelines returns the pipelines of every target that has a [Vocabulary]. Two run llc's own
// sequence up to last, the target's last pass before emission.
func VocabularyPipelines(last string) []Pipeline {
	stop := "-stop-after=" + last
	return []Pipeline{
		{
			Name: "backend", Doc: "llc's own sequence from SSA to the last pass", Form: SSA, Stock: true, LeavesSSA: true,
			Args: []string{"-start-after=finalize-isel", stop}, Without: AsSelected, Frame: true, Ordinary: 80,
		},
		{
			Name: "after-allocation", Doc: "llc's own sequence from the end of allocation to the last pass", Form: Physical,
			Args: []string{"-start-before=machine-cp", stop}, Without: AsAllocated, Frame: true, Ordinary: 85,
		},
		{
			Name: "two-address-intervals", Doc: "two-address lowering that updates live intervals", Form: SSA, LeavesSSA: true, Ordinary: 50,
			Args: RunPass("livevars,phi-node-elimination,liveintervals,twoaddressinstruction"),
		},
	}
}

// CPUPipelines returns further pipelines for a target whose [Vocabulary] has calls and stack objects. They have a few passes
// each, so that these meet what the passes before them would have removed. Stress and lanes are as for [CommonPipelines].
func CPUPipelines(stress, lanes int) []Pipeline {
	allocator := func(name, doc, passes string) Pipeline {
		return Pipeline{Name: name, Doc: doc, Form: Virtual, MaxLanes: lanes, Ordinary: 50, Args: RunPass(passes, fmt.Sprintf("-stress-regalloc=%d", stress))}
	}
	return []Pipeline{
		{
			Name: "ssa-branches", Doc: "tail duplication, stack colouring, if-conversion and the combiner, in SSA", Form: SSA, Without: AsSelected, Ordinary: 95,
			Args: RunPass("early-tailduplication,stack-coloring,localstackalloc,early-ifcvt,machine-combiner"),
		},
		allocator("spill-slots", "greedy with few registers, slot colouring, and hoisting of reloads", "greedy,virtregrewriter,stack-slot-coloring,machinelicm"),
		allocator("regallocbasic", "the basic allocator with few registers", "regallocbasic,virtregrewriter"),
		{
			Name: "prologue", Doc: "hoisting, sinking of copies, shrink-wrapping, the prologue and late clean-up", Form: Physical,
			Args: RunPass("machinelicm,postra-machine-sink,shrink-wrap,prologepilog,machine-latecleanup"), Without: AsAllocated, Frame: true, Ordinary: 90,
		},
		{
			Name: "branch-folding", Doc: "the prologue, then branch folding, tail duplication and block placement", Form: Physical,
			Args: RunPass("prologepilog,branch-folder,tailduplication,block-placement"), Without: AsAllocated, Frame: true, Ordinary: 95,
		},
	}
}

// OnCPUs gives each pipeline the CPUs of its form.
func OnCPUs(pipelines []Pipeline, cpus func(Form) []string) []Pipeline {
	for i := range pipelines {
		pipelines[i].CPUs = cpus(pipelines[i].Form)
	}
	return pipelines
}
