// Package describe builds and runs the C++ program that prints LLVM's own description of a backend,
// in the format that [mirfuzz/target.ParseDescription] reads. It needs a C++ compiler, and the
// headers and libraries that an llvm-config names. Most programs want
// [mirfuzz/backend.LLC.Description], which finds those and caches the result.
//
// # The format
//
// The first line is "mirfuzz description 1", and the last is end. Each other line is a keyword and fields, separated by
// tabs. Indices, subregister lists and registers are numbered from 1 in the order of their lines. "1-3 5-9/2" is the
// list 1, 2, 3, 5, 7, 9. An offset or size that LLVM does not know is -1.
//
//   - llvm: major version; backend.
//   - index: name; offset and size in bits; lane mask in hexadecimal.
//   - subregs: the disjoint parts; the other subregisters. Each is index:distance, from the register's number to its
//     own.
//   - register: name, or nothing if that is its parts' names joined by _; bits; a if allocatable and c if constant; the
//     units that no part has; its subregs line, or 0.
//   - class: name; bits; spill size in bytes; a if allocatable; lane mask; members.
//   - bank: the name of one of GlobalISel's banks.
//   - mask: name; the registers that it preserves.
//   - subtarget: triple and function attributes; data layout; the reserved and the callee-saved registers of an empty
//     function with the C convention.
//   - jump, callframe: the opcode of an unconditional branch; those before and after a call.
//   - frame: the stack pointer; the return address; up or down. This and the next three are only in the description of
//     an inferred target.
//   - usable: a class that the backend can copy and spill; t if it holds a legal type; its order of allocation.
//   - copy: two classes, destination first, between which a copy is one instruction.
//   - example: a kind: move, spill, reload, jump, branch, return, call or compute; an instruction in MIR. In the first
//     three, %d is written and %s is read.
//   - opcodes: names; properties; operands; implicit uses; implicit defs; the pairs i:j that commuting swaps; the
//     opcode after that.
//
// An operand is its class or -, after = for a def and & for an early clobber, and before @N if it is tied to operand N.
// Sizes and classes are those of the first subtarget. The swaps are found by having the backend commute examples. The
// last field is = if the opcode stays, and is empty if an immediate changes or decides the outcome.
package describe
