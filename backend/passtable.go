package backend

import (
	"slices"
	"strings"
)

// A Pass is what is known of one of llc's passes in every release.
type Pass struct {
	// Name is the pass's name in signatures. It is the one that LLVM 19's -run-pass takes.
	Name string
	// Effect bounds what it does to the code.
	Effect Effect
	// Bookkeeping says that it only computes an analysis, checks or prints. llc schedules such a
	// pass on demand, so no range can start or stop at it.
	Bookkeeping bool
	// NeedsLiveVars says that llc runs livevars before it, even if the command does not.
	NeedsLiveVars bool
	// Plans says that it records a decision, which a later pass carries out without checking it.
	Plans bool
	// Verifier is the option that makes it check its own work, or "".
	Verifier string

	otherNames []string // in other releases, or in the new pass manager
	onModule   bool     // it changes machine code, though it runs on the whole module
	allocates  bool     // in every pipeline, such passes follow each other with no other kind between them
}

// An Effect bounds what passes do to the code. Each promises all that those before it do.
type Effect int

// The effects.
const (
	// Rewrites promises nothing.
	Rewrites Effect = iota
	// OnlyMoves passes move, copy, rename, spill and allocate. They do not reason about what an
	// instruction computes or which way a branch goes.
	OnlyMoves
	// KeepsPhysicalWrites passes delete no write of a physical register for being dead.
	KeepsPhysicalWrites
	// KeepsDeadValues passes delete nothing for being dead.
	KeepsDeadValues
)

// passTable has a row for each pass of which more is known than its name.
var passTable = []Pass{
	{Name: "none", Effect: KeepsPhysicalWrites},

	{Name: "machineverifier", otherNames: []string{"verify"}, Bookkeeping: true, Effect: KeepsPhysicalWrites},
	{Name: "slotindexes", otherNames: []string{"slot-indexes"}, Bookkeeping: true, Effect: KeepsPhysicalWrites},
	{Name: "liveintervals", otherNames: []string{"live-intervals"}, Bookkeeping: true, Effect: KeepsPhysicalWrites},
	{Name: "livevars", otherNames: []string{"live-vars"}, Bookkeeping: true, Effect: KeepsPhysicalWrites},
	{Name: "livestacks", otherNames: []string{"live-stacks"}, Bookkeeping: true},
	{Name: "unreachable-mbb-elimination", Bookkeeping: true, Effect: OnlyMoves},
	{Name: "livedebugvars", Bookkeeping: true},
	{Name: "virtregmap", Bookkeeping: true},
	{Name: "liveregmatrix", Bookkeeping: true},
	{Name: "mir-printer", Bookkeeping: true},
	{Name: "machinedomtree", Bookkeeping: true},
	{Name: "machine-loops", Bookkeeping: true},
	{Name: "machine-trace-metrics", Bookkeeping: true},
	{Name: "reaching-deps-analysis", Bookkeeping: true},
	{Name: "reaching-defs-analysis", Bookkeeping: true},
	{Name: "gisel-known-bits", Bookkeeping: true},
	{Name: "cseinfo", Bookkeeping: true},
	{Name: "machine-uniformity", Bookkeeping: true},
	{Name: "machine-cycles", Bookkeeping: true},
	{Name: "machine-domfrontier", Bookkeeping: true},
	{Name: "stack-frame-layout", Bookkeeping: true},

	{Name: "amdgpu-isel", otherNames: []string{"isel"}},
	{Name: "finalize-isel", otherNames: []string{"expand-isel-pseudos"}},
	{Name: "opt-phis", Effect: OnlyMoves},
	{Name: "dead-mi-elimination", Effect: OnlyMoves},
	{Name: "early-machinelicm", Effect: OnlyMoves},
	{Name: "machine-cse", Effect: OnlyMoves},
	{Name: "machine-sink", Effect: OnlyMoves},
	{Name: "x86-optimize-LEAs", otherNames: []string{"x86-optimize-leas"}},

	{Name: "detect-dead-lanes", Effect: KeepsPhysicalWrites},
	{Name: "init-undef", otherNames: []string{"riscv-init-undef"}, Effect: OnlyMoves},
	{Name: "processimpdefs", otherNames: []string{"process-imp-defs"}, Effect: OnlyMoves},
	{Name: "si-opt-vgpr-liverange", NeedsLiveVars: true},
	{Name: "phi-node-elimination", NeedsLiveVars: true, Effect: KeepsPhysicalWrites},
	{Name: "twoaddressinstruction", otherNames: []string{"two-address-instruction"}, Effect: KeepsPhysicalWrites},
	{Name: "register-coalescer", otherNames: []string{"simple-register-coalescing"}, Verifier: "verify-coalescing", Effect: KeepsPhysicalWrites},
	{Name: "rename-independent-subregs", Effect: KeepsPhysicalWrites},
	{Name: "rewrite-partial-reg-uses", Effect: OnlyMoves},
	{Name: "amdgpu-rewrite-partial-reg-uses", Effect: OnlyMoves},
	{Name: "machine-scheduler", Effect: OnlyMoves},
	{Name: "si-form-memory-clauses", Effect: OnlyMoves},

	{Name: "greedy", allocates: true, Verifier: "verify-regalloc", Effect: KeepsPhysicalWrites},
	{Name: "regallocbasic", allocates: true, Verifier: "verify-regalloc", Effect: KeepsPhysicalWrites},
	{Name: "regallocfast", allocates: true, Effect: KeepsPhysicalWrites},
	{Name: "regallocpbqp", allocates: true, Effect: KeepsPhysicalWrites},
	{Name: "amdgpu-nsa-reassign", Effect: OnlyMoves},
	{Name: "virtregrewriter", otherNames: []string{"virt-reg-rewriter"}, allocates: true, Effect: KeepsPhysicalWrites},
	{Name: "amdgpu-mark-last-scratch-load", allocates: true, Effect: KeepsPhysicalWrites},
	{Name: "stack-slot-coloring", allocates: true, Effect: KeepsPhysicalWrites},

	{Name: "machine-cp", Effect: OnlyMoves},
	{Name: "machinelicm", Effect: OnlyMoves},
	{Name: "removeredundantdebugvalues", otherNames: []string{"remove-redundant-debug-values"}},
	{Name: "postra-machine-sink", Effect: OnlyMoves},
	{Name: "shrink-wrap", Plans: true},
	{Name: "prologepilog", otherNames: []string{"prolog-epilog"}},
	{Name: "postrapseudos", otherNames: []string{"post-ra-pseudos"}, Effect: KeepsDeadValues},
	{Name: "aarch64-expand-pseudo", otherNames: []string{"aarch64-expand-pseudos"}},
	{Name: "machine-outliner", onModule: true},
	{Name: "postmisched", Effect: OnlyMoves},
	{Name: "post-RA-sched", otherNames: []string{"post-ra-sched"}, Effect: OnlyMoves},
	{Name: "livedebugvalues", otherNames: []string{"live-debug-values"}},
	{Name: "x86-fixup-LEAs", otherNames: []string{"x86-fixup-leas"}},
}

var passesByName = func() map[string]*Pass {
	byName := map[string]*Pass{}
	for i, p := range passTable {
		for _, name := range append([]string{p.Name}, p.otherNames...) {
			byName[name] = &passTable[i]
		}
	}
	return byName
}()

// LookupPass returns the pass that a command writes so, in any release: "greedy", "greedy,1",
// "greedy<all>", "require<live-vars>". Of a pass that is not in the table, only the name is known.
func LookupPass(written string) Pass {
	name, parameter, _ := strings.Cut(strings.TrimSuffix(written, ">"), "<")
	if name == "require" {
		name = parameter
	}
	name, _ = splitInstance(name)
	if p := passesByName[name]; p != nil {
		return *p
	}
	return Pass{Name: name}
}

// CommonName returns the one name that a pass has in signatures, however a release spells it.
func CommonName(pass string) string { return LookupPass(pass).Name }

// IsBookkeeping reports whether a pass only computes an analysis, checks or prints.
func IsBookkeeping(pass string) bool { return LookupPass(pass).Bookkeeping }

// spellings returns the names to try for p. The new pass manager often only adds hyphens to an old name.
func (p Pass) spellings() []string {
	return slices.Compact(slices.Concat([]string{p.Name}, p.otherNames, []string{strings.ReplaceAll(p.Name, "-", "")}))
}

// Effect returns what holds of all the passes that c runs.
func (c Command) Effect() Effect {
	if passes := c.ListedPasses(); len(passes) > 0 {
		effect := KeepsDeadValues
		for _, pass := range passes {
			effect = min(effect, LookupPass(pass).Effect)
		}
		return effect
	}
	start, _ := c.Find(startOptions...)
	stop, _ := c.Find(stopOptions...)
	if LookupPass(start.Value).allocates && LookupPass(stop.Value).allocates {
		return OnlyMoves
	}
	return Rewrites
}
