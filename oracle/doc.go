// Package oracle decides whether a pass's output refines its input, by running both.
//
// # The idea
//
// Each bit of a register holds a value or is poison. A run starts from live-ins that are hashed
// from the number of the run, and leaves a trace: what each observer read, in order, and then what
// is in memory. Inline asm is the usual observer. It also defines values, which are hashed from
// the run, the asm's id and how often it has run, so the two sides see the same ones and take the
// same branches. Runs are repeated until every edge of the input has been taken.
//
// The output refines the input if the same observers are reached in the same order, and each bit
// that is defined in the input's trace has the same value in the output's. Poison may become
// anything. A poison bit holds noise that is computed with like any value, so the output is
// accused only of a value that really differs, never because poison was tracked too coarsely.
// Where LLVM's meaning is unclear, a bit is poison in the input and defined in the output.
//
// # The rules
//
//   - An undef use reads poison, except in lanes that another operand reads without undef. In
//     an input that operand must be implicit, since a pass may rename an explicit one. Two undef
//     reads of one register in an instruction are equal. In an output, a reserved register such as
//     XZR has its value all the same, and so has the Rest of a register that is read implicitly.
//   - An early-clobber def is written before the uses are read, other than a use tied to it.
//   - "undef %x.sub =" poisons the other lanes of %x.
//   - A real write zeroes the Rest of its register (AArch64's W and D), and a COPY poisons it.
//     In an input, the Rest of a physical register is zero only with an implicit-def of it.
//   - SUBREG_TO_REG promises zeros in an input only if its source comes straight from a real
//     instruction. In an output, so does an INSERT_SUBREG of such a source into an IMPLICIT_DEF.
//   - "killed" and "dead" poison after the instruction, except lanes that it defines live.
//   - An implicit-def poisons the lanes that the instruction neither writes, zeroes nor implicitly
//     reads. In an output, one of a physical register changes no value.
//   - A COPY of a flags register to a wider one zeroes the other bits in an output.
//   - KILL changes no value.
//   - In an input that tracks liveness, a physical register that is not a live-in of a block is
//     poison there.
//   - A call's mask poisons what it does not preserve.
//   - Asm whose text is "; word N" is matched by that text, and other asm by its order. The
//     input's implicit operands on no-ops, calls and returns are observed and defined like asm's.
//
// # Abstractions
//
// A function cannot be interpreted if either side has an opcode with no semantics or writes a mode
// register such as EXEC, or if the input branches on poison. Then such instructions become
// uninterpreted functions of what they read (opaque.go), those that store or have side effects join
// the trace (events.go), and both sides are steered along the same paths (paths.go). The output is
// right if a strict comparison agrees, and wrong if a relaxed one does not (judge.go). Spills and
// reloads keep their meaning where they can be recognized (spill.go).
//
// # What is not checked
//
// A function is inconclusive if it has a register or a mask that the tables lack, if the passes
// change an uninterpreted instruction, if every path runs past the step limit, or if nothing
// defined is observed. Not modelled: threads, floating-point rounding,
// instruction encodings, the order of memory accesses, and memory that a callee reads or writes.
package oracle

import _ "mirfuzz/target/all" // registers the targets
