// Package amdgpu holds what LLVM's description of AMDGPU cannot tell: what its opcodes compute, the shapes
// that the generator uses, and the pipelines that are worth running.
//
// # Threads
//
// The search for inputs runs one thread. Then two or three threads run together under EXEC, each on an input that the
// search has found, so that branches and loops diverge. The other threads of the wave are off.
//
//   - A thread that is off keeps its vector registers, also over a call.
//   - A vector PHI takes, for each thread, the value from the last block in which that thread was on.
//   - SI_END_CF and SI_ELSE switch their threads on from the start of the block, as si-lower-control-flow does.
//   - In a waterfall loop, a thread that waits for a later lap keeps the registers that the loop's head kills.
//   - A callee restores the frame pointer, and one that is not local or may recurse restores the callee-saved
//     registers, whatever the mask that LLVM computed for it.
//   - Each thread has its own scratch memory. A run in which threads race on other memory is skipped.
//   - SGPRs that are spilled to lanes of a VGPR are followed in all 64 lanes.
//
// # What is modelled
//
// The CPU and its features give the generation, the size of a wave and the kind of scratch addressing. With a triple
// and no CPU that is llc's default, gfx6. With neither it is gfx900.
//
//   - SALU: Integer arithmetic, logic, bit fields and compares with SCC, the SAVEEXEC forms, and the floats of gfx1150
//     and later.
//   - VALU: Integers and floats of 16, 32 and 64 bits, as VOP1, VOP2, VOPC, VOP3, VOP3P, SDWA, VOPD and true 16-bit,
//     with neg, abs, op_sel, clamp and omod.
//   - Floating point: Rounded to nearest, with denormals. V_RCP and its kin give the exact result, and the steps of a
//     division only come close to the hardware's. The sign and payload of a computed NaN are undefined.
//   - Memory: Flat, global, scratch, LDS and scalar accesses, and buffers with an offset, whose bounds are not checked.
//     Atomics on flat, global and LDS memory.
//   - Control flow: Branches, the pseudos from SI_IF to SI_END_CF and their expansions, and waterfall loops.
//   - Calls: Direct, indirect and tail calls, PC-relative and GOT addresses, and the frames of kernels and of callable
//     functions.
//   - Tuples: Reads and writes by an index, through MOVREL or S_SET_GPR_IDX_ON.
//
// Other opcodes are uninterpreted: DPP, dot products, MFMA and WMMA, images, typed and indexed buffers, exports, kills,
// whole-quad and whole-wave modes, long branches, and PC-relative addresses on gfx12. A program is judged from the
// selected MIR on, so instruction selection is not: generic MIR does not say how threads run.
//
// Waits, hazards and cache control do nothing, so a missing S_WAITCNT or S_NOP, a wrong cache policy or a fence that
// was lowered too weakly is not seen. Nor is an operand that its encoding cannot hold, unless llc's verifier finds it.
//
// There is no check against real execution. The tests hold some results against values worked out from the manuals, and
// the places of operands against LLVM's description.
package amdgpu
