// Package triage turns a failing case into a finished test. It runs llc to learn how the case fails,
// narrows the command to the pass at fault, has package reduce shrink the file while llc fails in
// that way, drops needless flags, and writes the RUN line.
//
// Many candidates share one llc process, so two things are checked only at the end: that the result
// also fails alone, and that its live intervals are valid if the input's are. If not, the reduction
// goes back to the last candidate for which both hold, and from there checks each one.
//
// Two bugs can fail with the same message. If another release passes the input and fails the result,
// the reduction starts again, and that release must pass every candidate.
//
// [ReduceWith] has a program of the user's as its judge. [ReduceIR] and [ReduceModule]
// start from LLVM IR. A failure that comes only sometimes is refused.
package triage
