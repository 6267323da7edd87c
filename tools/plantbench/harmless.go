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
		name:   "scheduler-order",
		file:   "MachineScheduler.cpp",
		old:    "|| (!Zone->isTop() && TryCand.SU->NodeNum > Cand.SU->NodeNum)) {",
		new:    "|| (!Zone->isTop() && TryCand.SU->NodeNum < Cand.SU->NodeNum)) {",
		effect: "The scheduler breaks ties the other way, so the allocator gets other code and its old bugs move to new inputs.",
	},
}
