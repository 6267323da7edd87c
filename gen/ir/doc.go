// Package ir turns a stream of choices into a small function of LLVM IR that has no undefined behaviour.
//
// A function is built front to back, as nested diamonds, switches and loops. Each thing that the
// builder can do is a feature, with a row in one table, and each function has its own set of them.
// Some features build a whole pattern that one machine pass looks for, or a near miss of it (motion.go).
// Choice 0 is always the simplest, so a short or zeroed stream gives a small function.
//
// # Why it is defined
//
// The builder knows which lanes of each value may be poison. Such a value is computed with, returned,
// shown to inline asm, or stored through %out, which nothing reads. It never decides a branch, an
// address or a divisor, and no callee gets it. Shift amounts and indexes are masked, divisors are kept
// from 0 and -1, allocas are written before they are read, and a loop runs at most four times.
//
// A caller must pass, as %p and %out, separate buffers of [BufferSize] defined bytes, aligned to 16.
// Any value will do for the other arguments. A callee is only declared, and may return any value.
//
// # Limits
//
// There are no scalable vectors, aggregates in memory or variadic functions. Floating-point
// arithmetic sees no NaN. What is known of a target comes from [target.IRFacts].
package ir
