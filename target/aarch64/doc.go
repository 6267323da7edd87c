// Package aarch64 holds what LLVM's description of AArch64 cannot tell: what its opcodes compute, the shapes
// that the generator uses, and the pipelines that are worth running.
//
// # What is modelled
//
//   - Integers: All of the base instruction set, with NZCV, conditional compares, CRC32 and FEAT_CSSC. nsw on an add or
//     a subtract is checked, since peephole-opt relies on it.
//   - Memory: Every addressing mode, pairs, and the structure loads and stores from LD1 to ST4.
//   - Addresses: MOVaddr, LOADgot, ADRP and their kin in each code model, jump tables, and ELF's thread-local
//     variables. The thread pointer is 0.
//   - Atomics: Acquire and release, exclusives, LSE and the CMP_SWAP pseudos. One thread runs, so an exclusive store
//     succeeds.
//   - Floating point: Half, single and double, scalar and vector, rounded to nearest and with denormals. The sign and
//     payload of a computed NaN are undefined.
//   - NEON: Arithmetic, compares, shifts, saturation, widening and narrowing, reductions, permutes and dot products.
//   - Pointer authentication: A signature depends on the key and the modifier, so signing with one stack pointer and
//     authenticating with another gives a wrong address.
//   - Memory tagging: What the stores of tags do to pointers, data and flags. The tags themselves are not kept.
//   - Generic MIR: The generic opcodes, AArch64's own, and the intrinsics for exclusives, interleaved accesses, table
//     lookups and widening or saturating arithmetic.
//
// Other opcodes are uninterpreted: SME, SVE beyond copies and spills, BFloat16, cryptography, reciprocal estimates,
// FEAT_MOPS, the opcodes that tag a pointer, most system registers, and a tail call that changes the size of the
// arguments on the stack. A big-endian triple has no semantics, and is treated as a backend that no snapshot has.
//
// The tests run the opcodes under qemu and compare the results. They cannot do so for those that name a symbol, pointer
// authentication, memory tagging, FEAT_CSSC, fences, traps, and indirect jumps and tail calls.
//
// # Generated functions
//
// Pipelines whose names end in -lanes add -enable-subreg-liveness, which is not the default on AArch64. rename-subregs
// and dead-lanes always have it, since those passes do nothing without. The CPU cyclone is there because it copies a W
// register by moving its X.
//
// Generated functions keep these rules, which llc's verifier does not check:
//
//   - SUBREG_TO_REG takes only the result of a real instruction. A COPY does not zero the rest.
//   - $x0 is read after a write of $w0 only if that write has "implicit-def $x0". Without it, machine-cp may take a
//     move for a mere copy.
//   - EXTRACT_SUBREG goes only to passes that stay in SSA, since nothing lowers it.
//   - A vector of s1 is only the result of a compare, on its way to a select or an extension.
//   - No shift is by too much, no divisor is zero, and no instruction has a flag such as nuw.
//
// The gisel pipelines pass -global-isel-abort=0. A function that GlobalISel cannot legalize or select is then
// inconclusive, not a failure: llc would leave it to SelectionDAG.
package aarch64
