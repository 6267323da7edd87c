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
package mutate
