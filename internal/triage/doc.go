// Package triage takes a failing case to a finished test. It learns how llc fails, narrows the
// command to the pass at fault, has package reduce shrink the file while llc keeps failing in that
// way, drops needless flags, and writes the RUN line.
//
// Candidates are judged many to a process. What that cannot show, that the result also fails alone
// and passes the gates that the original passes, is checked at the end. If it does not, the
// reduction goes back to the last candidate that does, and from there checks each one.
//
// [ReduceWith] has a program of the user's as its judge, and [ReduceIR] and [CheckIR] start from LLVM IR.
// A failure before or during instruction selection has no MIR to reduce, and one that comes only
// sometimes is refused.
package triage
