package target

import (
	"slices"
	"strings"
)

// The passes that only move, copy, rename, spill and allocate, under each name that they have had
// and without hyphens. None reasons about what an instruction computes or which way a branch goes.
var (
	// allocating passes follow each other in every pipeline, with no other kind between them.
	allocating = strings.Fields(`greedy regallocfast regallocbasic regallocpbqp virtregrewriter stackslotcoloring amdgpumarklastscratchload`)
	// lowering passes do not delete a write of a physical register for being dead.
	lowering = slices.Concat(allocating, strings.Fields(`livevars liveintervals slotindexes machineverifier none
		registercoalescer simpleregistercoalescing renameindependentsubregs detectdeadlanes phinodeelimination
		twoaddressinstruction`))
	moving = slices.Concat(lowering, strings.Fields(`machinecp postrapseudos processimpdefs initundef
		machinescheduler postmisched postrasched machinesink postramachinesink machinelicm earlymachinelicm machinecse
		deadmielimination optphis unreachablembbelimination rewritepartialreguses amdgpurewritepartialreguses
		siformmemoryclauses amdgpunsareassign`))
)

// runsOnly reports whether args name passes one by one, and all of them are in the list.
func runsOnly(args, list []string) bool {
	passes := strings.Join(append(flagValues(args, "run-pass"), flagValues(args, "passes")...), ",")
	return allIn(list, strings.Split(passes, ",")...)
}

func allIn(list []string, passes ...string) bool {
	return !slices.ContainsFunc(passes, func(pass string) bool {
		return !slices.Contains(list, strings.ToLower(strings.ReplaceAll(pass, "-", "")))
	})
}

// OnlyMoves reports whether the passes that args run only move, copy, rename, spill and allocate.
func OnlyMoves(args []string) bool {
	start, _, _ := strings.Cut(Flag(args, "start-before")+Flag(args, "start-after"), ",")
	stop, _, _ := strings.Cut(Flag(args, "stop-before")+Flag(args, "stop-after"), ",")
	return runsOnly(args, moving) || allIn(allocating, start, stop)
}

// KeepsDeadValues reports whether the passes that args run delete nothing for being dead.
func KeepsDeadValues(args []string) bool { return runsOnly(args, []string{"postrapseudos"}) }

// KeepsPhysicalWrites reports whether the passes that args run delete no write of a physical
// register for being dead.
func KeepsPhysicalWrites(args []string) bool { return runsOnly(args, lowering) }

// NamesPasses reports whether args say which passes run, or where they start.
func NamesPasses(args []string) bool {
	return slices.ContainsFunc([]string{"run-pass", "passes", "start-before", "start-after"},
		func(flag string) bool { return Flag(args, flag) != "" })
}
