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
package witness
