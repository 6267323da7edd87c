// Package gen turns a stream of choices into a well-formed MIR function.
//
// [New] makes a [Generator] for one of a target's pipelines, and [Generator.Sample] makes a file of
// random functions. For control over each function, call [Generator.Func] with a [Set] of features
// and a source of [Choices]: random ones from [Seeded], or a fuzzer's from [Bytes]. Choice 0 is always
// the simplest, so a short or zeroed stream gives a small function. [Record] and [Mutate] change a
// generated function through its choices; package gen/mutate changes one that came from elsewhere.
//
// A function is built front to back, as nested diamonds and loops. For each byte of each register
// the builder knows whether it is undefined, defined on some paths, poison or a value, and it picks
// operands by that, so nothing has to be repaired afterwards. The same steps serve all four forms:
// the form decides only what a source and a destination may be. Real instructions come from the
// target's shapes. Values are created and read by observers: inline asm that no pass may delete or
// look into, and whose operands the oracle compares.
//
// Such functions give copies and subregisters much work, and the other passes little, since those stop
// at inline asm. So a target with a [target.Vocabulary] also gets ordinary code: arithmetic, compares,
// memory, calls and stack objects, often repeated or nearly so. ordinary.go says how that is made.
//
// Each thing that the builder can do is a [Feature], with a row in one table. A feature that is off
// leaves no trace in the function.
//
// Functions are spelled for LLVM 19. Package backend translates them for the llc that is to read them.
//
// # Rules that the functions keep
//
// The verifier accepts much that a pass may assume never happens. An assertion on such an input is no bug, so the
// generator keeps these rules too. Packages aarch64 and x86 have more of their own.
//
//   - Each connected set of defs and uses has a virtual register of its own. Live intervals must be connected.
//   - A function states "isSSA: false" or "noPhis: false" where its llc reads them. llc otherwise guesses from the
//     body, and then verifies a property that the pass never promised.
//   - A virtual register that is read has a def on every path. Its lanes may be undefined only with undef-lanes. Live
//     intervals need a def that reaches each read.
//   - After allocation, a block lists each lane that it reads and that comes in defined. The verifier accepts one live
//     lane of a tuple, and copy expansion may use the others as temporaries.
//   - Before allocation, a physical register is live only within one block, or into the entry. Instruction selection
//     leaves them so.
//   - The defs of one virtual register in one instruction agree on undef and early-clobber. They start one value.
//   - A use is not killed if its instruction redefines the register. The value does not end there.
//   - regallocfast gets no kill flags. It expects only those of instruction selection, and asserts on one whose value
//     might leave the block.
//   - EXTRACT_SUBREG goes only to passes that stay in SSA. No later pass lowers it; selection emits a COPY.
//   - One instruction needs no more registers than the allocator has. Running out of registers is no bug, and with
//     inline asm llc then drops the whole batch.
//   - No value lives in a register that some release reserves, such as gfx908's $vgpr32 and $vgpr63. Copy expansion
//     overwrites them.
//   - A call has the register mask that selection gives it on that CPU. Another would clobber registers that the
//     function must save for its caller.
//   - No VGPR or AGPR is copied to an SGPR, and an instruction reads at most one SGPR. Neither can be encoded.
//   - Asm operands name their register class, which is renumbered for each llc. machine-cp propagates nothing into an
//     operand without one, and llc takes a wrong number silently.
//   - After allocation, a function has stack objects only if the passes insert the prologue. No argument is then in a
//     callee-saved register, or in AArch64's $x9. Later passes take every address to be a register, and the prologue
//     uses those registers.
//   - In generic MIR, no value is in a physical register that a selected instruction writes, as X86's divisions do RAX.
//   - A DBG_VALUE has real metadata. Passes read its variable.
//
// Very rarely llc rejects a function that keeps these rules, since it computes a wrong live interval for it. A campaign
// cannot tell that from a malformed input, so it counts the function as rejected and reports nothing.
package gen
