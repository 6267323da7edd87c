// Package witness looks for LLVM IR on which llc's own pipeline fails as it does on a MIR test.
//
// The test is lifted into IR many times over. Generic instructions become those that they are translated
// from. A register becomes an integer or a vector, and a subregister its bits or its elements. A real
// opcode becomes a fragment of IR for which this llc selects it. Inline asm stays, or gives way to
// arguments and stores. Each lifting takes its own set of variations, such as hiding values from
// SelectionDAG, or adding register pressure.
//
// A lifted function need not compute what the test does. It is judged by itself, and counts only if it
// fails in the same way in the same pass.
//
// # Limits
//
// Two bugs in one pass that both give wrong code are not told apart. Debug instructions are left out.
// Many shapes of MIR have no IR, since earlier passes remove them.
//
// # Lifting
//
//   - A generic instruction becomes: The instruction or intrinsic that it is translated from.
//   - A register, and its subregisters becomes: An integer and its bits, or a vector and its elements.
//   - Several defs of a register; a PHI becomes: PHIs.
//   - A live-in becomes: An argument.
//   - IMPLICIT_DEF, an undef operand becomes: poison. It never decides a branch or an address.
//   - Inline asm becomes: Inline asm with the constraint of the register's bank, tied and early-clobber as in the test.
//   - A real opcode becomes: A fragment of IR for which this llc selects it.
//
// For the last, mirfuzz compiles a table of fragments (fragment.go) at the sizes that the test uses, and takes those
// that give the opcode with the fewest other instructions. It asks llc in the same way which bank each constraint
// stands for. The constraints are in the target's IRFacts.
//
// The first lifting is the plain one. Each later one takes some of the variations in variation.go, such as arguments
// and stores in place of asm, constants and values that are hidden from SelectionDAG, named registers, register
// pressure and an outer loop. They are compiled in batches, at -O0 and -O2 with each instruction selector, wherever llc
// then runs the pass at fault. The test's other options, such as -enable-subreg-liveness, are kept, and reduction drops
// those that are not needed.
package witness
