package reduce

// A stage is passes whose edits are searched together, in the order of the passes.
type stage struct {
	passes []func(*draft)
	// choice says that the edits are alternatives, the best first, and are never combined.
	choice bool
	// alone says that the edits change the IR section or the set of functions, so that candidates
	// cannot share a process.
	alone bool
	// keepsLanes says that the edits cannot make a lane undefined, which matters on a function
	// that is too large for the lane-level check.
	keepsLanes bool
}

func passes(list ...func(*draft)) []func(*draft) { return list }

// stages are in the order in which they run. Within one, edits that nearly always succeed come
// first, because a run of edits that succeed costs one process however long it is.
var stages = []stage{
	{passes: passes(strip), choice: true, keepsLanes: true},
	{passes: passes(dropFuncs), alone: true, keepsLanes: true},
	{passes: passes(isolate, flatten), choice: true},
	{passes: passes(dropBlocks)},
	{passes: passes(dropInstrs)},
	{passes: passes(blankInstrs), keepsLanes: true},
	{passes: passes(keepLastEdge, mergeBlocks, dropJumps)},
	{passes: passes(keepFirstEdge, dropEdges)},
	{passes: passes(dropAsmOperands, dropOperands, dropInstrs)},
	{passes: passes(useSource, useEarlier, defineInPlace)},
	{passes: passes(unbundle, dropBundled, makeOpaque, makeSink, castEarlier)},
	{passes: passes(dropFields, dropKeys, dropBlockDetails, dropAnnotations, dropFlags, simplifyAsm, zeroImmediates), keepsLanes: true},
	{passes: passes(dropLanes)},
	{passes: passes(shrinkImmediates), keepsLanes: true},
	{passes: passes(dropIR, stubIR), choice: true, keepsLanes: true},
	{passes: passes(dropIREntities, simplifyIRHeaders, dropIRInstrs), alone: true, keepsLanes: true},
}
