// Package check gives each function of a case a verdict. It runs a real llc through package
// backend, and judges what comes out with the lints of package target and with package oracle.
// The fuzzer, the reducer and the commands all judge through it, so they never disagree.
//
// The verdict is the first of these that applies: llc's own failure; a forbidden COPY in the
// input; a miscompile; a lint that the output newly trips; code that differs with and without its
// debug instructions; and last the oracle's ok or inconclusive.
package check
