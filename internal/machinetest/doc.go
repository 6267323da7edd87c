// Package machinetest checks the oracle's interpreter against real execution. It has only tests.
//
// Generated functions go through llc in stages down to machine code. There each asm's defs become
// loads from a tape, which holds the values that the interpreter gave them, and its uses become
// stores to a second tape. Hundreds of functions run in one process: AArch64's and RISC-V's under qemu,
// and X86's on the host, if that is x86-64 Linux. The interpreter then runs the function as it was
// at every stage, and each bit that it calls defined must be on the second tape.
//
// An opcode counts as checked once a defined result of it has flowed into such a comparison. The
// test goes on until every opcode of the target's tables has. For a longer run:
//
//	go test ./internal/machinetest -functions 20000 -timeout 1h -v
package machinetest
