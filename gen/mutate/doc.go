// Package mutate changes a real machine function, for any backend, so that it stays well-formed and
// computes the same results, while its values pass through other registers and blocks.
//
// A mutation knows nothing of what an opcode means. It adds copies, blocks and empty inline asm
// around the instructions that are there. With a [mirfuzz/target.Target] it also uses subregisters
// and physical registers. Without one it copies whole virtual registers within their own class, and
// recognizes terminators by their operands and names.
//
// Any class is assumed to be one that can be copied. So a mutant may be invalid, and a caller must
// run llc's verifier on it before reporting a failure.
//
// # Forms
//
// A mutant has 1 to 16 mutations. It keeps the form that its passes accept: tuples come from REG_SEQUENCE and
// INSERT_SUBREG before two-address lowering, and from subregister defs after it. For a pass that mirfuzz does not know,
// the function's own form decides, and in doubt only whole registers are copied. GlobalISel's functions get copy-chain
// and split-edge.
//
// An AMDGPU function with no stack pointer or scratch descriptor is given them, since its mutants may spill. Nothing
// inside a bundle is mutated.
package mutate
