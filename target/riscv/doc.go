// Package riscv holds what LLVM's description of RISC-V cannot tell: what its opcodes compute, the shapes
// that the generator uses, and the pipelines that are worth running. It serves both RV64 and RV32.
//
// There are two targets, because registers differ in size: riscv is RV64, and riscv32 is RV32. They share the code in
// target/riscv, and have snapshots of LLVM 16, 19 and 22.
//
// # What is modelled
//
//   - Integers: The base set, M, Zba, Zbb, Zbs and Zicond, and the pseudos for short forward branches. C needs nothing,
//     since llc compresses as it emits.
//   - Addresses: Absolute, PC-relative, through the GOT, and thread-local. The thread pointer is 0.
//   - Atomics: A, and the pseudos that become loops. One thread runs, so a conditional store succeeds.
//   - Floating point: F, D and Zfh, rounded to nearest. Conversions from and to integers have every rounding mode. The
//     sign and payload of a computed NaN are undefined.
//   - Pairs and vectors: Copies, spills and allocation of pairs, and of vector registers with their groups and tuples.
//     A vector register has 8 bytes.
//   - Frames: -msave-restore, Zcmp's pushes and pops, the shadow call stack in gp, and outlined functions.
//
// Other opcodes are uninterpreted: vector arithmetic, the vector length, CSRs, Zfinx, cryptography and vendors'
// extensions.
//
// # Limits
//
//   - riscv-opt-w-instrs may delete the sign extension of a signext argument or result, so the oracle reads those
//     attributes from the IR. If it cannot tell which register holds such an argument, as after an aggregate, a
//     function that loses a sign extension of it is inconclusive.
//   - MIR does not record -target-abi. That a function keeps the callee-saved floating-point registers is checked only
//     if it makes a call or takes a double.
//   - A write of a float leaves the rest of its register undefined, and is not checked to set it to ones.
//
// # Generated functions
//
// Every pipeline adds -mattr=+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs,+zicond, and -target-abi=lp64d or -target-abi=ilp32d,
// which is the ABI of the generated calls. Give both too when you name passes after --. The SiFive CPUs are there for
// their short forward branches. There is no generic form.
//
// # The check against real execution
//
// "go test ./internal/machinetest -run RISCV" runs generated functions under qemu-riscv64 and qemu-riscv32, and fails
// unless every opcode that has a shape is compared. It leaves out vector registers, pairs on RV64, Zicond, Zfh,
// symbols, and the acquiring and releasing variants of atomics.
package riscv
