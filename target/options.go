package target

import (
	"slices"
	"strings"
)

// A HiddenOption is an option of llc that switches code on or changes a heuristic. No choice may
// change what a function computes.
type HiddenOption struct {
	// Choices are single arguments of llc, of which a command takes at most one. A release may lack any of them.
	Choices []string
}

// HiddenOptions returns the options that can matter in a pipeline, and that its Args do not set.
// Any of them may be given together.
func (t *Target) HiddenOptions(p Pipeline) []HiddenOption {
	set := map[string]bool{}
	for _, arg := range p.Args {
		name, _ := splitOption(arg)
		set[name] = true
	}
	var options []HiddenOption
	for _, row := range hiddenOptions {
		choices := row.spellings()
		isSet := slices.ContainsFunc(choices, func(choice string) bool {
			name, _ := splitOption(choice)
			return set[name]
		})
		matters := slices.ContainsFunc(strings.Fields(row.passes), p.MayRun)
		if matters && !isSet && row.suits(t, p) {
			options = append(options, HiddenOption{Choices: choices})
		}
	}
	return options
}

type optionRow struct {
	passes  string // those that it affects
	choices string // "-a=1|2 -b" stands for -a=1, -a=2 and -b
	// on names the only targets that are meant to support it, and notOn those that are not.
	on, notOn string
	// fromIR says that it changes which passes llc runs, or what they may assume of earlier ones.
	fromIR bool
}

const (
	armTargets = "arm thumb armeb"
	schedulers = "machine-scheduler postmisched post-RA-sched"
	licm       = "early-machinelicm machinelicm"
	tailDup    = "early-tailduplication tailduplication"
)

// hiddenOptions leaves out options that trade correctness or precision, that join functions (the
// outliner, -enable-ipra), and that force a pass on a target which has not asked for it.
var hiddenOptions = []optionRow{
	// Without these passes on IR, more is left for the machine passes.
	{passes: "codegenprepare", choices: "-disable-cgp -disable-cgp-branch-opts -disable-cgp-select2branch -stress-cgp-ext-ld-promotion -addr-sink-new-phis", notOn: "amdgpu"},
	{passes: "codegenprepare", choices: "-disable-lsr"},
	{passes: "isel", choices: "-pre-RA-sched=source|list-burr|list-hybrid|list-ilp", on: "x86 aarch64 riscv riscv32 " + armTargets},
	{passes: "isel", choices: "-combiner-global-alias-analysis"},
	{passes: "isel", choices: "-min-jump-table-entries=2|100"},
	{passes: "isel", choices: "-jump-is-expensive=0|1"},

	{passes: tailDup, choices: "-tail-dup-size=4|10|30"},
	{passes: "stack-coloring", choices: "-stackcoloring-lifetime-start-on-first-use=0 -protect-from-escaped-allocas"},
	{passes: "early-ifcvt", choices: "-stress-early-ifcvt"},
	{passes: "early-ifcvt", choices: "-x86-early-ifcvt", on: "x86"},
	{passes: "early-ifcvt", choices: "-aarch64-stress-ccmp", on: "aarch64", fromIR: true},
	{passes: "machine-combiner", choices: "-machine-combiner-inc-threshold=0"},
	{passes: licm, choices: "-hoist-cheap-insts"},
	{passes: licm, choices: "-avoid-speculation=0"},
	{passes: "early-machinelicm", choices: "-disable-hoisting-to-hotter-blocks=all"},
	{passes: "machine-cse", choices: "-aggressive-machine-cse -csuses-threshold=1"},
	{passes: "machine-sink", choices: "-sink-insts-to-avoid-spills"},
	{passes: "machine-sink", choices: "-machine-sink-split-probability-threshold=100 -machine-sink-split=0"},
	{passes: "machine-sink", choices: "-machine-sink-bfi=0"},
	{passes: "machine-sink", choices: "-machine-sink-load-instrs-threshold=4 -machine-sink-load-blocks-threshold=1 -machine-sink-cycle-limit=2"},
	{passes: "peephole-opt", choices: "-aggressive-ext-opt"},
	{passes: "peephole-opt", choices: "-rewrite-phi-limit=1 -recurrence-chain-limit=8"},

	{passes: "phi-node-elimination", choices: "-phi-elim-split-all-critical-edges -disable-phi-elim-edge-splitting -no-phi-elim-live-out-early-exit"},
	{passes: "twoaddressinstruction", choices: "-early-live-intervals", fromIR: true},
	{passes: "twoaddressinstruction", choices: "-twoaddr-reschedule=0 -dataflow-edge-limit=10"},
	{passes: "register-coalescer greedy machine-scheduler", choices: "-enable-subreg-liveness", on: "aarch64 systemz " + armTargets},
	{passes: "register-coalescer", choices: "-join-splitedges"},
	{passes: "register-coalescer", choices: "-terminal-rule=0|1"},
	{passes: "register-coalescer", choices: "-join-globalcopies=0|1"},
	{passes: "register-coalescer", choices: "-late-remat-update-threshold=0|2"},
	{passes: "register-coalescer", choices: "-large-interval-size-threshold=2"},
	{passes: "register-coalescer", choices: "-large-interval-freq-threshold=2"},

	{passes: "machine-scheduler", choices: "-misched=converge|ilpmax|ilpmin", notOn: "amdgpu hexagon"},
	{passes: "machine-scheduler", choices: "-amdgpu-sched-strategy=max-ilp|max-memory-clause", on: "amdgpu"},
	// LLVM 20 replaced the first two with the third.
	{passes: "machine-scheduler", choices: "-misched-topdown -misched-bottomup -misched-prera-direction=topdown|bottomup|bidirectional"},
	{passes: "machine-scheduler", choices: "-misched-regpressure=0 -misched-limit=2 -misched-cluster=0 -force-fast-cluster", notOn: "amdgpu hexagon"},
	{passes: "machine-scheduler", choices: "-enable-misched"},
	{passes: schedulers, choices: "-enable-aa-sched-mi"},
	{passes: schedulers, choices: "-dag-maps-huge-region=4"},

	{passes: "greedy", choices: "-regalloc=basic|pbqp -optimize-regalloc=0", on: "x86 aarch64 riscv riscv32 " + armTargets, fromIR: true},
	{passes: "greedy", choices: "-sgpr-regalloc=basic -vgpr-regalloc=basic", on: "amdgpu", fromIR: true},
	{passes: "greedy regallocbasic", choices: "-stress-regalloc=8|12", notOn: "amdgpu"},
	{passes: "greedy", choices: "-split-spill-mode=default|size"},
	{passes: "greedy", choices: "-enable-deferred-spilling"},
	{passes: "greedy", choices: "-enable-local-reassign"},
	{passes: "greedy", choices: "-regalloc-csr-first-time-cost=5|100|100000"},
	{passes: "greedy", choices: "-greedy-reverse-local-assignment -greedy-regclass-priority-trumps-globalness"},
	{passes: "greedy", choices: "-split-threshold-for-reg-with-hint=0|100 -enable-split-loopiv-heuristic=0"},
	{passes: "greedy", choices: "-huge-size-for-split=1 -grow-region-complexity-budget=4"},
	{passes: "greedy", choices: "-pass-remarks-missed=regalloc"},
	{passes: "greedy", choices: "-pbqp-coalescing", fromIR: true},

	{passes: "machine-cp", choices: "-enable-spill-copy-elim"},
	{passes: "machine-cp", choices: "-mcp-use-is-copy-instr"},
	{passes: "shrink-wrap", choices: "-enable-shrink-wrap-region-split=0"},
	{passes: "shrink-wrap", choices: "-enable-shrink-wrap", on: "x86 aarch64"},
	{passes: "branch-folder block-placement", choices: "-tail-merge-size=1|2 -tail-merge-threshold=2"},
	{passes: "post-RA-sched", choices: "-post-RA-scheduler", on: "x86 " + armTargets},
	{passes: "post-RA-sched", choices: "-break-anti-dependencies=critical", on: "x86"},
	{passes: "postmisched", choices: "-enable-post-misched", notOn: "amdgpu hexagon"},
	{passes: "postmisched", choices: "-misched-postra-direction=bottomup|bidirectional", notOn: "amdgpu hexagon"},
	{passes: "block-placement", choices: "-tail-dup-placement-threshold=6|20 -tail-dup-placement-penalty=1"},
	{passes: "block-placement", choices: "-force-precise-rotation-cost -force-loop-cold-block -triangle-chain-count=1 -enable-ext-tsp-block-placement"},
}

func (row optionRow) spellings() []string {
	var all []string
	for choice := range strings.FieldsSeq(row.choices) {
		name, values, hasValue := strings.Cut(choice, "=")
		if !hasValue {
			all = append(all, choice)
			continue
		}
		for value := range strings.SplitSeq(values, "|") {
			all = append(all, name+"="+value)
		}
	}
	return all
}

func (row optionRow) suits(t *Target, p Pipeline) bool {
	names := func(list string) bool { return slices.Contains(strings.Fields(list), t.Name) }
	return (row.on == "" || names(row.on)) && !names(row.notOn) && (!row.fromIR || p.Form == IR)
}

// stockOrder is the order in which llc runs the passes that most targets have, from -O1 on.
var stockOrder = strings.Fields(`codegenprepare isel finalize-isel early-tailduplication opt-phis stack-coloring localstackalloc
	dead-mi-elimination early-ifcvt machine-combiner early-machinelicm machine-cse machine-sink peephole-opt
	detect-dead-lanes init-undef processimpdefs livevars phi-node-elimination twoaddressinstruction register-coalescer
	rename-independent-subregs machine-scheduler greedy virtregrewriter stack-slot-coloring machine-cp machinelicm
	postra-machine-sink shrink-wrap prologepilog machine-latecleanup branch-folder tailduplication postrapseudos
	if-converter postmisched post-RA-sched block-placement break-false-deps branch-relaxation livedebugvalues`)

// MayRun reports whether p runs a pass, as far as its Args show. For a range of llc's own sequence, it knows only the passes that most targets have.
func (p Pipeline) MayRun(pass string) bool { return slices.Contains(passesOf(p), pass) }

// passesOf returns the passes that p lists, or else those of stockOrder that it may run.
func passesOf(p Pipeline) []string {
	if passes := p.Passes(); passes != nil {
		return passes
	}
	first, end := 0, len(stockOrder)
	if p.Form != IR {
		first = slices.Index(stockOrder, "finalize-isel")
	}
	for _, arg := range p.Args {
		name, value := splitOption(arg)
		pass, _, _ := strings.Cut(value, ",")
		switch at := slices.Index(stockOrder, pass); {
		case name == "O0":
			return nil
		case at < 0:
		case name == "start-before":
			first = at
		case name == "start-after":
			first = at + 1
		case name == "stop-before":
			end = at
		case name == "stop-after":
			end = at + 1
		}
	}
	return stockOrder[first:max(first, end)]
}

func splitOption(arg string) (name, value string) {
	name, value, _ = strings.Cut(strings.TrimLeft(arg, "-"), "=")
	return name, value
}
