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
package cause
