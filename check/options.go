package check

import (
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
)

// passesOf translates what the table of passes knows into the oracle's words.
var passesOf = map[backend.Effect]oracle.Passes{
	backend.Rewrites:            oracle.Rewriting,
	backend.OnlyMoves:           oracle.OnlyMoving,
	backend.KeepsPhysicalWrites: oracle.KeepingPhysicalWrites,
	backend.KeepsDeadValues:     oracle.KeepingDeadValues,
}

// OptionsFor returns what a case's arguments and IR tell the oracle.
func OptionsFor(c mir.Case) oracle.Options {
	command := backend.CommandOf(c)
	opts := oracle.Options{Triple: command.Value("mtriple"), CPU: command.CPU(), Features: command.Value("mattr")}
	if command.Has("march") {
		opts.Triple = command.Arch()
	}
	opts.FastMath = command.Value("fp-contract") == "fast" || slices.ContainsFunc(command, func(o backend.Option) bool {
		return strings.HasSuffix(o.Name, "-fp-math") && o.Name != "enable-no-trapping-fp-math" && o.Value != "false" && o.Value != "0"
	})
	if command.ChoosesPasses() {
		opts.Passes = passesOf[command.Effect()]
	}
	if c.File.IR != "" {
		opts.Module = mir.ReadModule(c.File.IR)
	}
	return opts
}

// targetOf returns the target of a case as the checker's llc has it, or nil if it is unknown.
func (ck *Checker) targetOf(c mir.Case) *target.Target {
	t := backend.TargetOf(c)
	if t == nil {
		return nil
	}
	return t.ForRelease(ck.LLC.Major)
}
