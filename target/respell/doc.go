// Package respell lists the changes that LLVM's releases have made to how a target's instructions are written.
//
// No row says in which release a change came. Each has an instruction that shows it, and package
// backend asks the llc under test whether it reads that. Changes that are not listed here are not
// translated, so such an instruction is refused.
package respell
