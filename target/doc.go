// Package target holds what is known of each target, as tables: its registers and classes, what
// its opcodes compute, the shapes of instruction that the generator may use, and the pipelines
// that are worth running. No other package knows a target by name.
//
// Registers are modelled as bytes. All physical registers lie in one array, each virtual register
// gets a stretch of its own after them, and an operand is a list of spans of that array (a Loc).
// Tuples, subregisters and aliases need no further rules: two operands overlap if their spans do.
// Resolve finds the spans and the opcode of every instruction of a function, and the oracle and
// the lints both work on its result.
//
// The tables describe a single thread. On AMDGPU every value is uniform, and EXEC masks nothing.
package target
