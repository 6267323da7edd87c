package baseline

import (
	"cmp"
	"debug/elf"
	"hash/crc32"
	"maps"
	"slices"
	"strings"
)

// A Guess is what the symbol tables of two builds suggest about a patch. It only says where to look
// first: a pass can change through code that it calls, and a stripped llc gives no guess.
type Guess struct {
	// Passes and Targets are those that the changed functions seem to belong to.
	Passes, Targets []string
}

// An ownerRow says whose code a function of LLVM is, by parts of its mangled name. The first row that fits counts.
type ownerRow struct{ owners, names string }

var passCode = []ownerRow{
	{"early-tailduplication tailduplication block-placement", "TailDuplicat MachineSSAUpdater"},
	{"opt-phis", "OptimizePHIs"},
	{"stack-slot-coloring", "StackSlotColoring LiveStacks"},
	{"stack-coloring", "StackColoring"},
	{"localstackalloc", "LocalStackSlot"},
	{"dead-mi-elimination", "DeadMachineInstructionElim"},
	{"early-ifcvt", "SSAIfConv EarlyIfConverter"},
	{"machine-combiner", "MachineCombiner MachineTraceMetrics Reassoc reassoc"},
	{"early-machinelicm machinelicm", "MachineLICM"},
	{"machine-cse", "MachineCSE"},
	{"postra-machine-sink", "PostRAMachineSinking"},
	{"machine-sink", "MachineSink"},
	{"peephole-opt", "PeepholeOptimizer 12ValueTracker CopyRewriter SubregRewriter RegSequenceRewriter"},
	{"detect-dead-lanes", "DetectDeadLanes DeadLaneDetector"},
	{"init-undef", "InitUndef"},
	{"processimpdefs", "ProcessImplicitDefs"},
	{"livevars", "LiveVariables"},
	{"phi-node-elimination", "PHIElimination findPHICopyInsertPoint SplitCriticalEdge"},
	{"twoaddressinstruction", "TwoAddressInstruction"},
	{"register-coalescer", "RegisterCoalescer JoinVals CoalescerPair"},
	{"rename-independent-subregs", "RenameIndependentSubregs"},
	{"post-RA-sched", "AntiDepBreaker PostRAScheduler SchedulePostRATDList"},
	{"machine-scheduler postmisched", "MachineScheduler ScheduleDAGInstrs ScheduleDAGMI GenericScheduler SchedBoundary RegPressureTracker RegisterOperands HMEditor"},
	{"regallocfast", "RegAllocFast"},
	{"regallocbasic", "RABasic"},
	{"greedy", "RAGreedy SplitEditor SplitAnalysis InsertPointAnalysis InterferenceCache SpillPlacement EvictionAdvisor"},
	{"greedy regallocbasic", "InlineSpiller HoistSpillHelper LiveRangeEdit RegAllocBase LiveRegMatrix LiveIntervalUnion VirtRegAuxInfo"},
	{"virtregrewriter", "VirtRegRewriter VirtRegMap"},
	{"register-coalescer machine-scheduler greedy", "LiveIntervals LiveIntervalCalc LiveRangeCalc LiveRangeUpdater ConnectedVNInfoEqClasses 4llvm9LiveRange 4llvm12LiveInterval"},
	{"machine-cp", "MachineCopyPropagation CopyTracker"},
	{"shrink-wrap", "ShrinkWrap"},
	{"prologepilog", "3PEI PEIImpl FrameLowering RegScavenger eliminateFrameIndex"},
	{"machine-latecleanup", "MachineLateInstrsCleanup"},
	{"branch-folder", "BranchFolder"},
	{"postrapseudos", "ExpandPostRA expandPostRAPseudo copyPhysReg lowerCopy"},
	{"if-converter", "IfConverter"},
	{"block-placement", "MachineBlockPlacement"},
	{"break-false-deps", "BreakFalseDeps ExecutionDomainFix ReachingDef"},
	{"livedebugvalues", "LiveDebugValues VarLocBasedLDV InstrRefBasedLDV"},
	{"branch-folder prologepilog", "LivePhysRegs LiveRegUnits"},
	{"branch-relaxation", "BranchRelaxation"},
	{"irtranslator", "IRTranslator CallLowering"},
	{"legalizer", "Legalizer"},
	{"regbankselect", "RegBankSelect RegisterBankInfo"},
	{"instruction-select", "InstructionSelect"},
	{"isel", "SelectionDAG DAGCombiner DAGTypeLegalizer DAGToDAGISel TargetLowering FastISel InstrEmitter"},
	{"codegenprepare", "CodeGenPrepare"},
}

var targetCode = []ownerRow{
	{"aarch64", "AArch64"},
	{"x86", "X86"},
	{"riscv riscv32", "RISCV"},
	{"amdgpu", "AMDGPU GCN SIInstrInfo SIRegisterInfo SIFrameLowering SITargetLowering SIFoldOperands SIFixSGPRCopies SIShrinkInstructions SILoadStoreOptimizer"},
}

const (
	// Builds that differ in more than mostChanged functions are too far apart to say anything.
	mostChanged = 1000
	// A function with no telling name belongs with the nearest one that has, of its neighbours. A linker keeps a file's code together.
	neighbours = 8
)

// GuessPatch compares the functions of two programs.
func GuessPatch(patched, base string) Guess {
	now, before := functionsOf(patched), functionsOf(base)
	changed := differing(now, before, func(f function) uint64 { return f.Size })
	if len(changed) == 0 { // nothing has moved, so code that is the same has the same bytes
		changed = differing(now, before, func(f function) uint64 { return uint64(crc32.ChecksumIEEE(f.code)) })
	}
	if len(before) == 0 || len(changed) > mostChanged {
		return Guess{}
	}
	passes, targets := map[string]int{}, map[string]int{}
	for _, i := range changed {
		for _, pass := range passesNear(now, i) {
			passes[pass]++
		}
		for _, name := range now[i].ownersIn(targetCode) {
			targets[name]++
		}
	}
	return Guess{commonest(passes), commonest(targets)}
}

// commonest leaves out the names with a small part of the highest count. Where a file was compiled with other flags, those are from its headers.
func commonest(counts map[string]int) []string {
	highest := slices.Max(append(slices.Collect(maps.Values(counts)), 0))
	return slices.DeleteFunc(slices.Sorted(maps.Keys(counts)), func(name string) bool { return 4*counts[name] < highest })
}

type function struct {
	elf.Symbol
	code []byte
}

func (f function) ownersIn(table []ownerRow) []string {
	for _, row := range table {
		if slices.ContainsFunc(strings.Fields(row.names), func(name string) bool { return strings.Contains(f.Name, name) }) {
			return strings.Fields(row.owners)
		}
	}
	return nil
}

// functionsOf returns a program's functions by address, or none if it is not ELF or has no symbols.
func functionsOf(path string) (functions []function) {
	file, err := elf.Open(path)
	if err != nil {
		return nil
	}
	defer func() { _ = file.Close() }() // it was only read
	symbols, err := file.Symbols()
	text := file.Section(".text")
	if err != nil || text == nil {
		return nil
	}
	code, err := text.Data()
	if err != nil {
		return nil
	}
	for _, s := range symbols {
		start := s.Value - text.Addr
		if elf.ST_TYPE(s.Info) == elf.STT_FUNC && start < uint64(len(code)) && s.Size <= uint64(len(code))-start {
			functions = append(functions, function{s, code[start : start+s.Size]})
		}
	}
	slices.SortStableFunc(functions, func(a, b function) int { return cmp.Compare(a.Value, b.Value) })
	return functions
}

// differing returns the indexes of the functions in now that have no namesake of the same measure in before.
func differing(now, before []function, measure func(function) uint64) (changed []int) {
	type key struct {
		name    string
		measure uint64
	}
	old := make(map[key]bool, len(before))
	for _, f := range before {
		old[key{f.Name, measure(f)}] = true
	}
	for i, f := range now {
		if !old[key{f.Name, measure(f)}] {
			changed = append(changed, i)
		}
	}
	return changed
}

func passesNear(functions []function, i int) []string {
	for distance := range neighbours + 1 {
		for _, f := range []function{functions[max(0, i-distance)], functions[min(len(functions)-1, i+distance)]} {
			if passes := f.ownersIn(passCode); passes != nil {
				return passes
			}
		}
	}
	return nil
}
