// Package x86 holds what LLVM's description of X86 cannot tell: what its opcodes compute, the shapes
// that the generator uses, and the pipelines that are worth running.
//
// check and diff judge 64-bit and 32-bit code for System V, Darwin and Windows.
//
// # What is modelled
//
//   - Writes of part of a register: One of 8 or 16 bits keeps the rest. One of 32 bits zeroes it, and so does one of an
//     XMM or a YMM register, even in SSE's spelling.
//   - EFLAGS: CF, PF, ZF, SF and OF. A flag that the machine leaves undefined is poison. So is one that it keeps
//     without LLVM's knowing, such as CF after INC.
//   - Integers: Arithmetic, logic, shifts, multiplications, divisions, bit tests, BMI, BMI2, LEA, CMOV, and their forms
//     with a memory operand. APX's _ND and _NF variants, CCMP and CTEST. An ADD*_DB promises that its sources have no
//     bit in common.
//   - Frames and calls: Pushes and pops, allocations, stack probes, va_start, indirect and tail calls, and callees that
//     pop their arguments.
//   - Addresses: Symbols in each relocation model, jump tables, FS and GS, and ELF's four TLS models. RIP and the PIC
//     base are 0.
//   - Atomics and strings: The LOCK forms, exchanges, fences, "REP MOVS" and "REP STOS". One thread runs.
//   - SSE and AVX floating point: Single and double, scalar and vector, with FMA3 and F16C, rounded to nearest. The
//     sign and payload of a computed NaN are undefined.
//   - Vectors: SSE2 to AVX2: arithmetic, compares, shifts, packs, shuffles, blends, broadcasts and gathers. AVX-512's
//     forms of these with masks and broadcasts, its permutes and truncations, VPTERNLOG, and the mask registers.
//   - x87: Loads, stores, conversions, compares and the arithmetic of "long double", in each rounding mode, before and
//     after the stackifier.
//
// Other opcodes are uninterpreted: AES and SHA, reciprocal estimates, string compares, AVX-512's compress, expand,
// embedded rounding and FP16, XOP, FMA4, AMX, MMX beyond copies and spills, and system instructions. So is x87
// arithmetic on float and double, which 32-bit code uses without SSE2, in a function that spills such a value. A
// register keeps 80 bits and a spill rounds them, so a correct allocator may change what the function computes.
//
// A function with x87 values, or with a pointer into FS or GS as a stack protector has, is judged from after
// instruction selection, since generic MIR shows neither.
//
// After the stackifier, no operand says where on the x87 stack a value is. The oracle works that out, and its messages
// show the result: $fp0 is the bottom of the stack, and a return takes its value from $st0.
//
// The tests run the opcodes on the host and compare the results. They do not do so for APX, for 32-bit code, or for
// those that name a symbol. AVX-512's share their code with AVX2's, and their operands are checked against LLVM's
// description.
//
// # Generated functions
//
// Functions are generated for x86_64, on the CPUs generic (SSE2), haswell and skylake-avx512. They use a part of the
// integer and vector opcodes above, and there is no generic form. X86 has no subregister liveness, so it lacks the
// pipelines rename-subregs and dead-lanes.
//
// They keep the first three rules of package aarch64, with $eax and $rax for $w0 and $x0, and these:
//
//   - AH to DH are never copied to or from another kind of byte, since no instruction with a REX prefix can name them.
//   - A 64-bit value is a gr64_with_sub_8bit, since gr64 holds RIP. An index is a gr64_nosp.
//   - Flags live only from the instruction that sets them to a reader a few lines on. Every other def of EFLAGS is
//     dead, as selection leaves it.
//   - An fr32 or fr64 is only a temporary. An asm that named one would see the whole XMM register once it is allocated.
//   - An opcode that selection does not emit on every release, such as ADD32ri8 or SHL32r1, is interpreted but not
//     generated.
//   - cmov-conversion and fixup-setcc get no subregisters, physical copies or undef uses, since they follow selection
//     closely.
package x86
