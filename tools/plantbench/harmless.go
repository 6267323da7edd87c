package main

// harmless are changes that leave the code right, so a campaign against the base should exit 0.
var harmless = []patch{
	base,
	{
		name:   "spill-weights",
		file:   "CalcSpillWeights.cpp",
		old:    "Weight = LiveIntervals::getSpillWeight(Writes, Reads, &MBFI, *MI);",
		new:    "Weight = (Writes ? 3 : 1) * LiveIntervals::getSpillWeight(Writes, Reads, &MBFI, *MI);",
		effect: "A write weighs three times as much, so other registers are evicted and spilled.",
	},
	{
		name:   "no-forwarding",
		file:   "MachineCopyPropagation.cpp",
		after:  "void MachineCopyPropagation::forwardUses(",
		old:    "if (!Tracker.hasAnyCopies())",
		new:    "if (true)",
		effect: "Copy propagation no longer forwards a copy's source to its uses.",
	},
	{
		name:   "scheduler-latency",
		file:   "MachineScheduler.cpp",
		old:    "if (!RegionPolicy.DisableLatencyHeuristic && TryCand.Policy.ReduceLatency &&",
		new:    "if (!RegionPolicy.DisableLatencyHeuristic &&",
		effect: "The scheduler weighs latency in every region, so the allocator gets other code and its old bugs move to new inputs.",
	},
}

// uncovering are changes that are right in themselves, but lead llc into old bugs that the base hardly ever shows.
// No test tells those from new ones, so some campaigns exit 1.
var uncovering = []patch{
	{
		name:   "scheduler-order",
		file:   "MachineScheduler.cpp",
		old:    "|| (!Zone->isTop() && TryCand.SU->NodeNum > Cand.SU->NodeNum)) {",
		new:    "|| (!Zone->isTop() && TryCand.SU->NodeNum < Cand.SU->NodeNum)) {",
		effect: "The scheduler reverses any two instructions that it has no reason to keep in order, which shows each dependence that it lacks.",
	},
}
