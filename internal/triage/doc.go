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
//
// # What a result keeps
//
// The result is also a valid input. llc's verifier accepts it, and so does -run-pass=liveintervals if that accepts the
// original. It keeps tracksRegLiveness, legalized, regBankSelected and selected, and SSA stays SSA. It breaks no lint
// that the original did not. Except through operands marked undef, it has no new read that some path leaves undefined,
// and a read that some path defined never loses its last def. That is checked by lane on a target that has a
// description.
//
// Two bugs can fail with the same message, and other releases can tell them apart. If an installed release passes the
// input but fails the result, the result may show another bug. Then the reduction starts again, that release must pass
// every candidate, and a note says so. It asks the newest release, and up to three newer and three older than the llc
// under test. In each direction it begins with the nearest, and stops at the first that passes the result. For an
// assertion only builds with assertions are asked. Campaigns skip this step, so that a finding is the same on every
// machine. Two bugs that fail alike on every release cannot be told apart; an llc with assertions, or --fixed-llc,
// helps.
//
// # IR
//
// Candidates in IR come from llvm-reduce, and are judged like those in MIR. The function's CPU and features move to the
// command first, so that losing them cannot become the cause. llvm-reduce, opt and clang are looked for beside llc, and
// then on PATH as NAME-MAJOR and NAME. Each may take 8 GiB of address space. Without llvm-reduce, only whole functions
// are removed.
//
// Reduced wrong code must not gain undefined behaviour. So a candidate may have no more undef, poison or unreachable
// than before, and no new complaint from LLVM's lint, both as it is written and after opt has run sroa, instsimplify
// and simplifycfg on it. That finds a null pointer, a division by zero and a read of an unwritten alloca. It does not
// find what only some inputs trigger; the oracle skips such inputs where the MIR shows them. Without opt, only whole
// functions are removed.
//
// # Names add no directive
//
// lit and FileCheck act on RUN:, CHECK: and the like anywhere in a test. In a function's name or a string these, and
// control characters, are written as escapes that llc reads back: @"RUN\3A x". A bare name such as the label RUN: has
// no other spelling, so the test gets an END. line or another check prefix. Options are quoted for lit and the shell.
package triage
