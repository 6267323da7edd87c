// Package reduce shrinks a failing MIR case. It starts no process: [Reduce] offers smaller
// candidates to a [Judge], which says whether each still fails in the same way.
//
// # Candidates are well-formed
//
// A pass offers edits, such as deleting an instruction, and the search chooses which to make. One
// repair step then mends reads that lost their def, kill flags, live-ins and branches. The judge never
// sees a candidate that is no smaller, that breaks one of the target's lints anew, or that has a new
// read of a lane which some path, or every path, leaves undefined.
//
// # The search
//
// llc takes longer to start than to compile a hundred small functions, and it stops at the first
// that fails. So if the judge takes batches, the search lines up many candidates, the smallest first,
// and one process finds the best of them (chain.go). Otherwise it judges disjoint sets of edits in
// parallel and merges those that succeed (merge.go). Both decide from the outcomes alone, in a fixed
// order, so the result does not depend on the number of jobs.
//
// # Limits
//
// Without Options.Target, classes stay as they are, a subregister counts as defined only by a def
// of the same index or of the whole register, and physical registers are taken to overlap if their
// names suggest it. A wrong guess costs a candidate that llc rejects.
//
// # What is removed
//
//   - Command: A list or range of passes becomes one -run-pass, on the MIR just before it. Needless flags go and the
//     triple is shortened. -mcpu stays, because llc does not check that an instruction exists on a CPU. So does a short
//     -mattr.
//   - File: Functions. The IR section, whose triple, CPU and features move to the command. If it must stay: its bodies,
//     globals, parameters, attributes and metadata.
//   - Control flow: Blocks, edges, branches and returns. Blocks are merged.
//   - Instructions: Deleted, with their readers given the source, an earlier value, a live-in, IMPLICIT_DEF or undef.
//     A generic one may become a cast of an earlier value. Bundles are shrunk or dissolved.
//   - Operands: Implicit operands, inline-asm operands and ties, flags, memory operands, debug locations, large
//     immediates.
//   - Registers: Lanes, which gives narrower classes and simpler subregisters.
//   - Header: Fields and their keys, stack objects, constants, jump tables, live-ins.
package reduce
