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
//
// # Register rules
//
// A register's value is its parts in order, and then whatever they do not cover: RAX is EAX and four more bytes. Two
// registers overlap just where LLVM gives them a common unit. A target's [RegisterRules] add what LLVM does not say. An
// inferred target needs none. These have no bytes:
//
//   - A register that aliases another without sharing a subregister. An inferred target keeps one of the two.
//   - A tuple whose parts have different roles, such as AArch64's $lr_xzr.
//   - A register that only an older release has, such as X86's $bnd0, unless it is a tuple of ones that the newest has.
//   - A class of less than a byte, such as AMDGPU's vreg_1.
//
// # Which snapshot is used
//
// Each target embeds snapshots of LLVM 8, 14, 16, 19 and 22, as far as it existed, and reads one when it is first
// needed. An older one stores only the opcodes that differ from the newest one's in more than the names of their
// classes. "go run ./tools/describe" refreshes them.
//
//   - Where a physical register lies: the newest.
//   - A class or a subregister index: the nearest that has the name. With no llc, as in diff: the newest that has it.
//   - An opcode: the nearest whose operands and implicit registers fit the instruction. With no llc, as in diff: the
//     newest that fits.
//   - A register mask: that release's; else what the two around it both preserve, and what either does. With no llc, as
//     in diff: what all preserve, and what any does.
//   - A live-in's lane mask: that release's; else unknown unless the two around it agree. With no llc, as in diff:
//     unknown unless all that could have printed it agree.
//
// An instruction that no snapshot fits is taken to do anything. A class or an index that TableGen inferred only in some
// other release is read from its name: gr64_with_sub_8bit is as wide as gr64, and qsub1_then_dsub is the dsub of qsub1.
// A register that no snapshot has makes its function inconclusive. The generator asks each llc which of its classes,
// indices and shapes that llc accepts.
//
// # What is inferred
//
// [Infer] takes each of these facts from the description. A part that is smaller than a byte, such as a bit of
// PowerPC's condition register, takes the bytes of its class.
//
//   - The generator's classes: those that hold a legal type, and tuples of them, if the backend can copy and spill
//     them.
//   - Moves, spills and reloads: what the backend emits for each class. An instruction that differs only in its
//     registers has the same meaning.
//   - The jump, a branch, the return, a call and some arithmetic: what llc selects for a few lines of IR. All but the
//     jump are uninterpreted.
//   - The ABI: the backend's stack pointer and return address, and the data layout.
//   - Flags: the registers that are neither reserved nor allocated.
//   - Writes that end the rest of a register: a register with one allocatable part, as $x3 has $r3 on PowerPC.
//   - Aliases: register units. Of two registers that share a unit and no subregister, the one that is less used has no
//     bytes.
//
// # Generic opcodes
//
// GlobalISel's G_ opcodes have the same meaning on every target.
//
//   - Integers: Scalars and vectors with elements of up to 64 bits. Wider scalars can be added, multiplied, shifted,
//     compared, selected, extended and truncated.
//   - Floating point: Half, float and double: arithmetic, rounding, minimum and maximum, compares, classes and
//     conversions.
//   - Memory: Loads and stores, atomic updates, and G_MEMCPY, G_MEMMOVE and G_MEMSET of up to 4,096 bytes.
//   - Control: Branches, jump tables, indirect branches and traps.
//   - Vectors: Building, shuffling, inserting, extracting and reducing.
//
// A run of the input is not judged if it:
//
//   - breaks a flag (nuw, nsw, nusw, exact, disjoint, nneg, samesign, nnan, ninf) or a G_ASSERT_*;
//   - shifts too far, divides by zero, indexes past a vector, or converts a float that does not fit;
//   - computes with a signaling NaN, or asks for the minimum of +0 and -0, since LLVM allows more than one result.
//
// A flag that a pass adds must hold. Where it does not, the instruction's result is poison.
//
// These have no meaning, and are uninterpreted: what llc leaves to a library (such as G_FPOW, G_FREM, floats of more
// than 64 bits, and wide division), reductions of floats in any order, fixed-point arithmetic, scalable vectors,
// G_VASTART and G_DYN_STACKALLOC.
//
// # Add a pipeline
//
// Add a row to the target's list, or to CommonPipelines if every target has the pass. Spell the arguments as LLVM 19
// does; they are translated for other releases.
//
//	target.Pipeline{Name: "load-store", Doc: "pairing of loads and stores", Form: target.Physical, Args: target.RunPass("aarch64-ldst-opt")}
//
// Try the pass first with "mirfuzz run --target aarch64 --form physical -- -run-pass=NAME", and read what it finds. llc
// does not refuse the wrong form, and some passes expect more than the verifier does: aarch64-mi-peephole-opt takes
// every operand to be a whole virtual register, so its row lists in Without the features that would break that.
//
// # Add an opcode
//
// ISA.Define gives an opcode its meaning: a function from the values of its operands to those of its defs. A word.Word
// is up to 64 bits, each defined or poison, and its methods carry poison along. The Shape is an instruction for the
// generator, with # for the opcode's name.
//
//	isa.Define(target.Opcode{
//		Shape: target.Shape{Feature: "arithmetic", Text: "%d:w = # %a:w, %b:w, range(0, 31)"},
//		Eval:  func(x *target.Exec) { x.Set(0, word.FunnelRight(x.Get(1), x.Get(2), x.Get(3), 32)) },
//	}, "EXTRWrri")
//
// The oracle handles operand flags, implicit operands and the zeroing of the rest of a register. [Opcode] lists every
// field; the common ones are:
//
//   - Kind: it is a move, which may read undefined lanes, or a pseudo, a branch, a call or a return.
//   - Compares: its result depends on equal or extreme values, so that the oracle tries those.
//   - Reads, Writes: it reaches a data register through an implicit operand, as a shift by $cl does.
//
// Each folder has helpers that call Define for a family of opcodes, such as X86's defFolded for a register form and its
// memory form.
//
// An Eval that meets an operand which it does not model calls x.Unsupported. The instruction is then treated like one
// with no meaning. After adding an AArch64 or X86 opcode, run the tests of internal/machinetest.
//
// # Add a shape
//
// A shape is one or a few instructions with holes, which the generator fills. Each belongs to a feature. A new shape or
// feature changes which functions a seed gives.
//
//		target.Shape{Feature: "compares", Text: "%t:w = SUBSWrr %a:w, %b:w, implicit-def $nzcv\n%d:w = CSELWr %a, %c:w, range(0, 13), implicit $nzcv"}
//
//	  - %a:w, first read: any available value of the class with that key; %a:_(s32) in the generic form.
//	  - %d:w, first written: a new value, tied if the same instruction reads it.
//	  - %t…: a temporary that no other instruction uses.
//	  - %p, %i: a pointer and an index, defined in every lane.
//	  - "range(0, 31)", any(32), const(32): an immediate; the last has a type.
//	  - "oneof(a | b)": one of these operands.
//	  - "$nzcv = OPAQUE": an instruction that gives its def a value which no pass can know.
//
// Each llc is asked once which shapes it accepts, and the rest are dropped, so a shape needs no version number. A
// generic shape must also get through that llc's legalizer and selector.
//
// # Add a target
//
// A row in target/others and a run of tools/describe give an inferred target. For one with semantics, make a folder
// target/NAME whose New calls target.New, and add it to target/all.
//
//  1. Describe it. List its Subtargets, embed its llvm/ folder (with any file in it, until the first refresh), and run
//     tools/describe.
//  2. Write its RegisterRules. "go test ./target" checks the layout against LLVM's units.
//  3. Choose the generator's classes, with NewClass and AddSub. The first of each form needs Regs and no Feature.
//  4. Give Flow: a jump, a return and conditional branches, the first of them opaque. Give the ABI.
//  5. Start from CommonPipelines, with a -stress-regalloc value and a limit on lanes that seldom run out of registers.
//  6. Add opcodes until "go test ./check -run Pipelines -v" passes. It wants under 1% of functions rejected and 90%
//     compared, and logs each opcode that is missing.
//  7. Read the first findings. A false alarm comes from a wrong rule or meaning, or from an input that breaks a rule
//     which the verifier does not check.
//
// For the generic form, use TypeClasses, ShapesOfTypes, GenericFlow and GenericPipeline, and set Selector. A target
// may have 64 features, with the 52 that all share; package gen panics on one that has more.
package target
