// Package qemutest checks the oracle's interpreter against real execution. It has only tests.
//
// Generated AArch64 functions, in the ssa and the generic form, go through llc in stages down to
// machine code. There each asm's defs become loads from a tape, which holds the values that the
// interpreter gave them, and its uses become stores to a second tape. Hundreds of functions run in
// one qemu-aarch64 process. The interpreter then runs the function as it was at every stage, and
// each bit that it calls defined must be on the second tape.
//
// An opcode counts as checked once a defined result of it has flowed into such a comparison. The
// test goes on until every opcode of the AArch64 tables has. For a longer run:
//
//	go test ./internal/qemutest -functions 20000 -timeout 1h -v
package qemutest
