// Package cause tells the bugs of one llc apart, with no knowledge of any one pass or bug.
//
// [Assign] asks three questions of a reduced test. Which pass is the first at fault? Which of MIR's unusual
// constructs, such as a kill flag or an undef operand, does the failure need? Each is taken out in turn, and llc
// is run again. And which operations does the pass rewrite? The answers that tell most make the test's trait:
//
//	peephole-opt, with a kill flag and TEST
//	verifier: machine-cp: Using an undefined physical register, with an undef operand
//	miscompile: legalizer, with G_ROTL
//
// A failure that is not reduced has many constructs that it does not need. [Sketch] lists the traits that it could
// come down to, and runs llc once for each construct that a candidate names. That is enough to count a hit under
// a finding, or to look it up in a list of known failures, without reducing it.
//
// A cause depends only on the test and on the llc that it fails on. It is an estimate: one bug can have minimal
// tests that need different things, and two bugs of one pass can need the same.
//
// # The rules
//
// The pass at fault is an earlier one than that which fails if its output is wrong already, or if the failure goes away
// when that output is printed and read again, which means that it left an analysis broken. Wrong values after the
// rewriter are the allocator's if it has split, spilled or rematerialized, and livevars' if a def that it added lacks
// only a read. The title then ends with "(shows in PASS)".
//
// Which failures of one pass share a cause depends on what their tests need. A construct marked † cannot be taken out,
// and counts as needed if reduction has left it.
//
//   - A bundle†, an identity copy, an early-clobber def, a dead or kill flag, an extra implicit operand†, tied
//     operands†, overlapping physical registers†. All miscompiles, lints and verifier errors that need it and in which
//     the same operation is rewritten. A crash, an assertion or a fatal error goes by the next row. For example:
//     "peephole-opt, with a kill flag and TEST".
//   - A debug value, an undef operand, an IMPLICIT_DEF. Those with one message that need it. For a crash, the signal
//     counts and the place does not. For example: "verifier: machine-cp: Using an undefined physical register, with an
//     undef operand".
//   - None of these, and the code is wrong. Those in which the same operation is rewritten, beside the same other one.
//     For example: "miscompile: legalizer, with G_ROTL and some G_XOR".
//   - None of these, and llc says what is wrong. Those with one signature. For example: "verifier: greedy: No live
//     segment at use".
//
// A finding's ID comes from its cause and never changes. So a failure is listed only once it is reduced, and until then
// report counts it as waiting. These are listed at once, with an ID from their signature, and are tagged like if their
// cause turns out to have another finding:
//
//   - hangs;
//   - what is unreduced when a run ends;
//   - llc's own failures under "--count --no-feedback" with no --time.
package cause
