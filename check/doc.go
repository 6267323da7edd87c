// Package check gives each function of a case a verdict. It runs a real llc through package
// backend, and judges what comes out with package oracle and the lints of package target.
// The fuzzer, the reducer and the commands all judge through it, so they never disagree.
//
// [Checker.Case] judges MIR under the passes that a command names, and [Checker.Program] judges IR
// through the whole backend. [Compare] judges an output that is already at hand.
//
// The verdict is the first of these that applies: llc's own failure; a forbidden COPY in the
// input; a miscompile; a lint that the output newly trips; code that differs with and without its
// debug instructions; and last the oracle's ok or inconclusive.
package check
