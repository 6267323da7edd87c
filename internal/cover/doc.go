// Package cover finds the lines of llc that some runs of it reach.
//
// The llc must be built with clang's -fprofile-instr-generate -fcoverage-mapping. While a [Recorder]
// is open, each llc that this process starts adds its counts to a few shared files, which
// llvm-profdata and llvm-cov then turn into lines. An llc that crashes or is killed adds nothing.
package cover
