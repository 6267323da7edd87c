// Package execute runs the code that llc makes of IR, and compares what it does with what the IR means.
//
// A second module, the driver, holds a main, a caller for each function, and a body for each function
// that the IR only declares. All that a call reads and writes lies in one block of memory, the world:
// its arguments, the buffers that they point to, its result, and what it passes to callees. The linked
// program reads a world, makes the call, and writes the world back.
//
// The right answer comes from interpreting the same two modules as GlobalISel translates them, with
// the meanings that the oracle gives to generic opcodes. That shows which bits are poison, and which
// inputs have undefined behaviour. Neither is compared.
//
// # Limits
//
// The target must be in package linux, and llc must read opaque pointers. A function cannot be run if it uses
// a global variable, a library call, or inline asm that does more than copy a register. A value that only
// inline asm reads does not show. The limits on time and memory are no sandbox.
package execute
