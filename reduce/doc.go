// Package reduce shrinks a failing case. It starts no process: a Judge says how candidates end.
//
// A pass is a function that walks a draft, which is a copy of the best case so far, and asks
// draft.take before each edit that it could make. The search chooses which edits are taken, so it
// can apply any run of them at once and a pass knows nothing of the search. After the passes, one
// repair step makes the draft well-formed again: reads that lost their def, kill flags, live-ins,
// branches. A draft that still reads an undefined lane, or is no smaller, never reaches the judge.
//
// llc takes longer to start than to compile a hundred small functions, and it stops at the first
// that fails. So the search (chain.go) lines up many candidates, the smallest first, and one
// process finds the best of them. Where each candidate needs a process of its own, it (merge.go)
// judges disjoint sets of edits in parallel and merges those that succeed. Both decide from the
// outcomes alone, in a fixed order, so the result does not depend on the number of jobs.
//
// For a target without tables, registers are followed as wholes, classes stay as they are, and
// physical registers are taken to overlap if their names suggest it. A wrong guess there costs a
// candidate that llc rejects, and no more.
package reduce
