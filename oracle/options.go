package oracle

import "mirfuzz/mir"

// Options say what is known of a function and of the passes that ran. The zero value knows nothing.
type Options struct {
	Passes Passes
	// Final says that the output is about to be emitted. It is then judged as the machine will run it,
	// without regard to flags such as killed, undef and nsw, which no later pass can believe.
	Final bool
	// InsertsPrologue says that the passes include the one that lays out the frame. Otherwise the output must show that.
	InsertsPrologue bool
	// FastMath says that llc's options let it change what floating-point arithmetic gives.
	FastMath bool
	// Triple, CPU and Features are llc's options. Module fills in those that are empty.
	Triple, CPU, Features string
	// Module holds the facts of the IR that the functions come with. It may be nil.
	Module *mir.Module
	// Outlined has the functions that the passes made of parts of others, by name.
	Outlined map[string]*mir.Func
}

// Passes says how far the passes may go. Each kind promises what the one before it does, and more.
type Passes uint8

// The kinds of passes.
const (
	// UnknownPasses are taken to only move if the output has the input's instructions, moves aside.
	UnknownPasses Passes = iota
	// Rewriting passes may know what an opcode computes, even one that the oracle does not.
	Rewriting
	// OnlyMoving passes only move, copy, rename, spill and allocate.
	OnlyMoving
	// KeepingPhysicalWrites passes delete no write of a physical register for being dead.
	KeepingPhysicalWrites
	// KeepingDeadValues passes delete nothing for being dead, so every register is observed at an exit.
	KeepingDeadValues
)

// WithOutput returns the options for judging the functions of before against those of after. Any
// function that only after has is one that the passes have outlined.
func (opts Options) WithOutput(before, after *mir.File) Options {
	known := map[string]bool{}
	for _, f := range before.Funcs {
		known[f.Name()] = true
	}
	opts.Outlined = map[string]*mir.Func{}
	for _, f := range after.Funcs {
		if !known[f.Name()] {
			opts.Outlined[f.Name()] = f
		}
	}
	return opts
}
