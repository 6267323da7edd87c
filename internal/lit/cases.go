package lit

import (
	"fmt"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

// Commands returns the arguments of each llc command that the text of a MIR or IR file gives for
// itself, less the input and the files to write. It leaves out a command that cannot be read, and
// takes llc to have no assertions.
func Commands(text string) [][]string { return readScript(text, false).commands() }

func (s script) commands() (all [][]string) {
	for _, r := range s.runs {
		if r.err == nil {
			all = append(all, r.args)
		}
	}
	return distinct(all)
}

// Arguments returns the commands to run on a file that the user has named, whatever lit expects of
// them. There are none if neither the file nor args give one. Assertions says whether llc has them.
//
// Args are the user's. If they name a target they are the whole command. If they name passes they
// run for the target of each of the file's commands. Any others are added to each.
func Arguments(name, text string, args []string, assertions bool) ([][]string, error) {
	script, user := readScript(text, assertions), userOptions(args)
	if i := slices.IndexFunc(script.runs, func(r run) bool { return r.err != nil }); i >= 0 && !user.NamesTarget() {
		return nil, fmt.Errorf("%s:%d: %w", name, script.runs[i].line, script.runs[i].err)
	}
	return combine(user, script.commands()), nil
}

// combine joins the user's options to a file's commands, as Arguments describes.
func combine(user backend.Command, commands [][]string) (all [][]string) {
	if len(user) > 0 && (len(commands) == 0 || user.NamesTarget()) {
		return [][]string{user.Args()}
	}
	for _, command := range commands {
		if user.ChoosesPasses() {
			command = backend.ParseCommand(command).TargetOptions().Normalized().Args()
		}
		all = append(all, backend.Override(command, user.Args()))
	}
	return distinct(all)
}

func distinct(commands [][]string) [][]string {
	seen := map[string]bool{}
	return slices.DeleteFunc(commands, func(args []string) bool {
		key := fmt.Sprintf("%q", args)
		repeated := seen[key]
		seen[key] = true
		return repeated
	})
}

// ForHost reports whether nothing in a case names a target, so that llc takes its default one.
func ForHost(c mir.Case) bool { return !backend.CommandOf(c).NamesTarget() }

// Options returns the options in the user's arguments, which may be a whole pasted command. It leaves
// out the program, the input, -x and -o.
func Options(args []string) []string { return userOptions(args).Args() }
