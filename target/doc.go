// Package target holds what is known of each LLVM backend. No other package knows one by name.
//
// A [Target] has two parts. A [Description] is LLVM's own account of the registers, classes, register
// masks and opcodes; a C++ program prints it, and snapshots of several releases are embedded. The
// target's folder, such as target/x86, adds what LLVM cannot tell: what the opcodes compute, which
// writes zero the rest of a register, the instructions that the generator may use, and the pipelines
// that are worth running. For a backend with no folder, [Infer] makes a target of the description alone.
// Package target/all registers the targets that come with mirfuzz.
//
// Registers are modelled as bytes. All physical registers lie in one array, each virtual register
// gets a stretch of its own after them, and an operand is a list of spans of that array (a [Loc]).
// Tuples, subregisters and aliases need no further rules: two operands overlap if their spans do.
// [Target.Resolve] finds the spans and the opcode of every instruction of a function, and the oracle
// and the lints both work on its result.
//
// A register that aliases another without sharing a subregister cannot be modelled as bytes, and
// neither can a class of less than a byte. Such an operand has no Loc.
package target
