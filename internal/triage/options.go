package triage

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// An option is one of llc's, however it was spelled: "-name", "--name=value" or "-name value".
type option struct {
	name, value string
	valued      bool
}

func splitOptions(args []string) (options []option) {
	for len(args) > 0 {
		var o option
		o.name, o.value, o.valued, args = mir.CutOption(args)
		if k := slices.IndexFunc(options, func(p option) bool { return p.name == o.name }); k >= 0 && o.name == "run-pass" {
			options[k].value += "," + o.value
			continue
		}
		options = append(options, o)
	}
	return options
}

func joinOptions(options []option) (args []string) {
	for _, o := range options {
		if args = append(args, "-"+o.name); o.valued {
			args[len(args)-1] += "=" + o.value
		}
	}
	return args
}

func (o option) choosesPasses() bool {
	return slices.Contains([]string{"run-pass", "passes", "start-before", "start-after", "stop-before", "stop-after"}, o.name)
}

// dropFlags adopts c, which has passed the gates, without the options that the failure does not need
// and with a short triple. It reports whether c fails in the same way with any of them.
//
// The CPU and a few features stay. They say which instructions exist, and llc does not check that.
func (s *session) dropFlags(ctx context.Context, c mir.Case) (bool, error) {
	options := splitOptions(c.Args)
	slices.SortStableFunc(options, func(a, b option) int { return a.rank() - b.rank() })
	// Each edit puts another option in the place of one, or the zero option to drop it.
	type edit struct {
		at   int
		with option
	}
	var likely, verifiers []edit
	for i, o := range options {
		arch, _, _ := strings.Cut(o.value, "-")
		switch {
		case o.name == "mtriple" && arch != o.value:
			likely = append(likely, edit{i, option{o.name, arch, true}})
		case o.name == "mattr" && (strings.Count(o.value, ",") >= 4 || isGeneric(c.File)) && s.want.Verdict != verdict.Fatal:
			likely = append(likely, edit{at: i})
		case o.rank() <= 2 || o.choosesPasses():
		case strings.HasPrefix(o.name, "verify-") && s.want.Verdict == verdict.Verifier:
			verifiers = append(verifiers, edit{at: i})
		default:
			likely = append(likely, edit{at: i})
		}
	}
	attempt := func(edits []edit) (bool, error) {
		changed := slices.Clone(options)
		for _, e := range edits {
			changed[e.at] = e.with
		}
		args := joinOptions(slices.DeleteFunc(slices.Clone(changed), func(o option) bool { return o.name == "" }))
		ok, err := s.tryCommand(ctx, mir.Case{File: c.File, Args: args})
		if ok {
			options = changed
		}
		return ok, err
	}
	// A verifier's error needs one of them, and nearly always the one that found it.
	finder := "verify-machineinstrs"
	if stderr := stderrOf(s.seen); !strings.Contains(stderr, "Running pass 'Verify generated") && len(verifiers) > 1 {
		finder = ""
		if i := slices.IndexFunc(verifiers, func(e edit) bool {
			name := options[e.at].name
			return name != "verify-machineinstrs" && (name == "verify-coalescing") == strings.Contains(s.seen.Pass, "coalesc")
		}); i >= 0 {
			finder = options[verifiers[i].at].name
		}
	}
	if len(verifiers) > 1 {
		likely = append(likely, slices.DeleteFunc(verifiers, func(e edit) bool { return options[e.at].name == finder })...)
	}
	if ok, err := attempt(likely); ok || err != nil || len(likely) == 0 {
		return ok, err
	}
	adopted := false
	for i := 0; i < len(likely) && len(likely) > 1; i++ {
		ok, err := attempt(likely[i : i+1])
		if adopted = adopted || ok; err != nil {
			return adopted, err
		}
	}
	if adopted {
		return true, nil
	}
	return attempt(nil)
}

// rank orders options as LLVM's tests do: the target first.
func (o option) rank() int {
	switch o.name {
	case "mtriple", "march":
		return 0
	case "mcpu":
		return 1
	case "mattr":
		return 2
	}
	return 3
}

// isGeneric reports whether a file has only opcodes that every CPU has.
func isGeneric(file *mir.File) bool {
	for _, f := range file.Funcs {
		for in := range f.Instrs {
			if !in.IsBarrier() && !strings.HasPrefix(in.Opcode, "G_") && !slices.Contains(genericOpcodes, in.Opcode) {
				return false
			}
		}
	}
	return true
}

var genericOpcodes = strings.Fields("COPY IMPLICIT_DEF PHI KILL INLINEASM REG_SEQUENCE INSERT_SUBREG SUBREG_TO_REG")
