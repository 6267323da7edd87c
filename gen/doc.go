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
package gen
