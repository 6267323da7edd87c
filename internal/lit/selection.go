package lit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/internal/paste"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A Skip is the error for a file that is left out. Files with one reason are counted together.
type Skip struct{ Reason string }

func (s Skip) Error() string { return s.Reason }

var errIR = Skip{"LLVM IR, which the options leave out"}

// A Selection says which commands to run on a folder's files.
type Selection struct {
	LLC *backend.LLC
	// Args are the user's arguments for llc. [Arguments] says what they leave of each file's RUN lines.
	Args []string
	// Passes, if there are any, keep only the commands that run nothing else.
	Passes []string
	// Target, if it is not nil, keeps only the commands for it.
	Target *target.Target
	// IR says to take LLVM IR and bitcode too. Their cases have no function, and Passes do not filter them.
	IR bool
}

// Load reads a file that Walk found, and returns a case for each selected command that is expected
// to work. They share one File. If there is none, the error is a Skip.
func (s Selection) Load(ctx context.Context, path string) ([]mir.Case, error) {
	ext := strings.ToLower(filepath.Ext(path))
	namedIR := ext == ".ll" || ext == ".bc"
	if namedIR && !s.IR {
		return nil, errIR
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	var text string
	if s.IR && paste.IsBitcode(data) {
		text, err = Disassemble(ctx, s.LLC, path, data, s.Args)
	} else {
		text, err = paste.Decode(path, data)
	}
	if err != nil {
		return nil, err
	}
	if namedIR || paste.IsIR(text) {
		return s.loadIR(ctx, text)
	}
	// The RUN lines come first, since a file that is invalid on purpose need not parse.
	commands, err := s.commands(readScript(text, s.LLC.Assertions))
	if err != nil {
		return nil, err
	}
	file, err := paste.Read(path, data)
	if err != nil {
		return nil, err
	}
	if len(file.Funcs) == 0 {
		return nil, Skip{"no machine function"}
	}
	return s.pair(ctx, file, commands)
}

// loadIR is Load for the text of a module. One that is no test of lit's needs no command if it names its target.
func (s Selection) loadIR(ctx context.Context, text string) ([]mir.Case, error) {
	switch {
	case !s.IR:
		return nil, errIR
	case userOptions(s.Args).NamesPasses():
		return nil, Skip{"LLVM IR, and the arguments run passes on MIR"}
	}
	file, script := &mir.File{IR: text}, readScript(text, s.LLC.Assertions)
	if !script.isTest && len(script.runs) == 0 && !ForHost(mir.Case{File: file}) {
		script.runs = []run{{}}
	}
	commands, err := s.commands(script)
	if err != nil {
		return nil, err
	}
	s.Passes = nil
	return s.pair(ctx, file, commands)
}

// pair returns a case for each command that Filter keeps.
func (s Selection) pair(ctx context.Context, file *mir.File, commands [][]string) ([]mir.Case, error) {
	cases := make([]mir.Case, len(commands))
	for i, args := range commands {
		cases[i] = mir.Case{File: file, Args: args}
	}
	return s.Filter(ctx, cases)
}

func read(path string) ([]byte, error) {
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, Skip{"not a regular file"}
	}
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	return io.ReadAll(io.LimitReader(f, mir.MaxSize+1))
}

// commands returns those of a test that lit expects to work, with the user's arguments.
func (s Selection) commands(script script) ([][]string, error) {
	user := userOptions(s.Args)
	if len(user) > 0 && (user.NamesTarget() || user.ChoosesPasses() || len(script.runs) == 0) {
		return combine(user, script.commands()), nil
	}
	if reason := script.leftOut(s.LLC.Assertions); reason != "" && len(script.runs) > 0 {
		return nil, Skip{reason}
	}
	var commands [][]string
	skip := Skip{"no RUN line runs llc on the file"}
	for _, r := range script.runs {
		switch {
		case r.err != nil:
			skip.Reason = fmt.Sprintf("line %d: %v", r.line, r.err)
		case r.fails:
			skip.Reason = expectedToFail
		default:
			commands = append(commands, backend.Quiet(r.args))
		}
	}
	if len(commands) == 0 {
		return nil, skip
	}
	return combine(user, commands), nil
}

// Filter returns the cases that are for the selected target and passes. If there is none, the error is a Skip.
func (s Selection) Filter(ctx context.Context, cases []mir.Case) (kept []mir.Case, err error) {
	skip := Skip{"for another target"}
	for _, c := range cases {
		if s.Target != nil && backend.TargetOf(c) != s.Target {
			continue
		}
		if len(s.Passes) > 0 {
			only, err := s.LLC.RunsOnly(ctx, c, s.Passes)
			if err != nil {
				return nil, err
			}
			if skip.Reason = "runs other passes"; !only {
				continue
			}
		}
		kept = append(kept, c)
	}
	if len(kept) == 0 {
		return nil, skip
	}
	return kept, nil
}

var lacksTarget = regexp.MustCompile(`unable to get target|invalid target|No available targets`)

// Refusal is the Skip for a command that llc refuses, or that is not safe to run.
func Refusal(f *backend.Failure) Skip {
	if lacksTarget.MatchString(f.Title) {
		return Skip{"this llc lacks the target"}
	}
	return Skip{fmt.Sprintf("this llc refuses the command: %s", f.Title)}
}

// AsSkip returns the reason of a Skip, or "" for another error.
func AsSkip(err error) string {
	skip, _ := errors.AsType[Skip](err)
	return skip.Reason
}
