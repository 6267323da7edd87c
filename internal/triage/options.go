package triage

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// dropFlags adopts c, whose live intervals have been checked, without the options that the failure does not need
// and with a short triple. It reports whether c fails in the same way with any of them.
//
// The CPU and a few features stay. They say which instructions exist, and llc does not check that.
func (s *reduction) dropFlags(ctx context.Context, c mir.Case) (bool, error) {
	options := backend.ParseCommand(c.Args).Normalized()
	slices.SortStableFunc(options, func(a, b backend.Option) int { return rank(a) - rank(b) })
	// Each edit puts another option in the place of one, or the zero option to drop it.
	type edit struct {
		at   int
		with backend.Option
	}
	var likely, verifiers []edit
	for i, o := range options {
		arch, _, _ := strings.Cut(o.Value, "-")
		switch {
		case o.Name == "mtriple" && arch != o.Value:
			likely = append(likely, edit{i, backend.NewOption(o.Name, arch)})
		case o.Name == "mattr" && (strings.Count(o.Value, ",") >= 4 || isGeneric(c.File)) && s.want.Verdict != verdict.Fatal:
			likely = append(likely, edit{at: i})
		case o.ChoosesTarget() || o.ChoosesPasses():
		case strings.HasPrefix(o.Name, "verify-") && s.want.Verdict == verdict.Verifier:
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
		args := slices.DeleteFunc(slices.Clone(changed), func(o backend.Option) bool { return o.String() == "" }).Args()
		ok, err := s.tryCommand(ctx, mir.Case{File: c.File, Args: args})
		if ok {
			options = changed
		}
		return ok, err
	}
	// A verifier's error needs one of the -verify options, and nearly always the one that found it.
	finder := "verify-machineinstrs"
	if stderr := stderrOf(s.seen); !strings.Contains(stderr, "Running pass 'Verify generated") && len(verifiers) > 1 {
		finder = ""
		own := backend.LookupPass(s.seen.Pass).Verifier
		if i := slices.IndexFunc(verifiers, func(e edit) bool {
			name := options[e.at].Name
			return name != "verify-machineinstrs" && (name == own || own == "" && name != "verify-coalescing")
		}); i >= 0 {
			finder = options[verifiers[i].at].Name
		}
	}
	if len(verifiers) > 1 {
		likely = append(likely, slices.DeleteFunc(verifiers, func(e edit) bool { return options[e.at].Name == finder })...)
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
func rank(o backend.Option) int {
	switch o.Name {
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
			if !target.IsBarrier(in) && !strings.HasPrefix(in.Opcode, "G_") && !slices.Contains(genericOpcodes, in.Opcode) {
				return false
			}
		}
	}
	return true
}

var genericOpcodes = strings.Fields("COPY IMPLICIT_DEF PHI KILL INLINEASM REG_SEQUENCE INSERT_SUBREG SUBREG_TO_REG")
