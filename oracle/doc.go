// Package oracle decides whether a function still does what it did before some passes.
//
// # The idea
//
// Each bit of a register or of memory holds a value or is poison. The output refines the input if it
// reaches the same observers in the same order, and each bit that is defined where the input is
// observed has the same value in the output. Poison may become anything. The observers are calls,
// returns, inline asm and fences; at most of them, all memory that others can see is observed too.
//
// [Compare] first tries to prove that for all paths (prove.go), which works where the passes only move
// values around. Otherwise it tests. The input runs and chooses whatever comes from outside: arguments,
// memory, and the results of calls and asm. The output then runs on the same values. A search chooses
// them so that branches go both ways and comparisons narrowly miss (search.go), and so that accesses
// which the passes have reordered overlap (overlap.go).
//
// Only a run accuses. A poison bit holds noise that is computed with like any value, so the output is
// accused only of a value that really differs, never because poison was tracked too coarsely. Where
// LLVM's meaning is unclear, a bit is poison in the input and defined in the output.
//
// # Registers
//
//   - An undef use reads poison, except in lanes that another operand reads without undef. In
//     an input that operand must be implicit, since a pass may rename an explicit one. Two undef
//     reads of one register in an instruction are equal. In an output, a reserved register such as
//     XZR has its value all the same, and so has the Rest of a register that is read implicitly.
//   - An early-clobber def is written before the uses are read, other than a use tied to it. So is
//     a register that an asm clobbers. Two defs of one asm that overlap are poison there.
//   - "undef %x.sub =" poisons the other lanes of %x.
//   - A real write zeroes the Rest of its register (AArch64's W and D), and a COPY poisons it.
//     In an input, the Rest of a physical register is zero only with an implicit-def of it.
//   - SUBREG_TO_REG is sure to give zeros only if its source comes straight from a real instruction.
//     In an output, so does an INSERT_SUBREG of such a source into an IMPLICIT_DEF.
//   - "killed" and "dead" poison after the instruction, except lanes that it defines live.
//   - An implicit-def poisons the lanes that the instruction neither writes, zeroes nor implicitly
//     reads. In an output, one of a physical register changes no value. Nor does KILL.
//   - In an input that tracks liveness, a physical register that is not a live-in of a block is
//     poison there. A call's mask poisons what it does not preserve.
//   - G_FREEZE may give any value, so only what is the same for all of them must stay defined.
//   - In final code (see [Options]) no flag counts.
//
// # Memory, frames and threads
//
//   - A callee may read and write all memory but the stack objects whose address has not escaped, and
//     it may unwind to the landing pad (memory.go, stack.go).
//   - Volatile and atomic accesses must all be made, in their order.
//   - The input's stack objects lie where the output's frame has them (frame.go). The output restores
//     the stack pointer, the return address and the callee-saved registers (exit.go), and stores
//     nothing on the stack outside its frame.
//   - On a GPU, up to three threads run under the mask (threads.go).
//
// # Before a mismatch counts
//
// A run in which the input breaks a promise, such as nsw, invariant or a type's claim not to alias, is
// changed until it keeps it, or else skipped (confirm.go). In an output, a flag that does not hold gives poison.
//
// An opcode with no semantics is an uninterpreted function of what it reads (opaque.go). That is a guess, and
// so are fast-math arithmetic and a few other things. A mismatch that follows a guess counts only if it
// shows again in a run where all that is guessed is poison. Otherwise the verdict is inconclusive.
//
// # What is not checked
//
// Instruction encodings, unwind tables and debug information; floating-point exceptions; whether an
// access is aligned; and what other threads of a CPU see of plain accesses.
package oracle
