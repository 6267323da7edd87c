package oracle

import "mirfuzz/target"

// Options say what is known of the passes. The zero value knows nothing.
type Options struct {
	// observeExit says that they delete nothing for being dead, so that each physical register
	// which is defined at an exit is observed there.
	observeExit bool
	passes      passKind
}

// A passKind decides what a difference in uninterpreted values proves.
type passKind uint8

// The kinds of pass.
const (
	// anyPasses are taken to be moving if the output has the input's instructions, moves aside,
	// and else rewriting.
	anyPasses passKind = iota
	// rewriting passes may know what an opcode computes, so only a value that they lose is held against them.
	rewriting
	// moving passes only move, copy, rename, spill and allocate.
	moving
	// lowering passes are moving, and delete no write of a physical register for being dead.
	lowering
)

// OptionsFor returns what is known of the passes that llc runs with these arguments.
func OptionsFor(args []string) Options {
	opts := Options{observeExit: target.KeepsDeadValues(args)}
	switch {
	case target.KeepsPhysicalWrites(args):
		opts.passes = lowering
	case target.OnlyMoves(args):
		opts.passes = moving
	case target.NamesPasses(args), target.Flag(args, "stop-before")+target.Flag(args, "stop-after") != "":
		opts.passes = rewriting
	}
	return opts
}
