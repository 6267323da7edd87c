// Package mutate changes a real machine function, for any target, so that it stays well-formed and
// computes what it did, while its values take other ways.
//
// A mutation knows nothing of what an opcode means. It adds copies, blocks and empty inline asm
// around the instructions that are there. For a target with tables it also uses subregisters and
// physical registers; for any other it copies whole virtual registers within their own class.
//
// Terminators are told by their operands and names, and a class is taken to be one that can be copied.
// So llc's verifier has the last word on a mutant, and whoever reports a failure must ask it first.
package mutate
