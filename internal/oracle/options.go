package oracle

import "mirfuzz/internal/target"

// Options say what is known of the passes. The zero value knows nothing.
type Options struct {
	// ObserveExit says that they delete nothing for being dead, so that each physical register
	// which is defined at an exit is observed there.
	ObserveExit bool
	Passes      Passes
}

// Passes is a kind of pass. It decides what a difference in uninterpreted values proves.
type Passes uint8

// The kinds of pass.
const (
	// AnyPasses are taken to be Moving if the output has the input's instructions, moves aside,
	// and else Rewriting.
	AnyPasses Passes = iota
	// Rewriting passes may know what an opcode computes, so only a value that they lose is held against them.
	Rewriting
	// Moving passes only move, copy, rename, spill and allocate.
	Moving
	// Lowering passes are Moving, and delete no write of a physical register for being dead.
	Lowering
)

// OptionsFor returns what is known of the passes that llc runs with these arguments.
func OptionsFor(args []string) Options {
	opts := Options{ObserveExit: target.KeepsDeadValues(args)}
	switch {
	case target.KeepsPhysicalWrites(args):
		opts.Passes = Lowering
	case target.OnlyMoves(args):
		opts.Passes = Moving
	case target.NamesPasses(args), target.Flag(args, "stop-before")+target.Flag(args, "stop-after") != "":
		opts.Passes = Rewriting
	}
	return opts
}
