package suite

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A Skip is the error for a file that is left out. Files with one reason are counted together.
type Skip struct{ Reason string }

func (s Skip) Error() string { return s.Reason }

var errIR = Skip{"LLVM IR, which only 'mirfuzz check FILE.ll' takes"}

// Walk returns the MIR and IR files under dir, in the order of their names. It passes over hidden
// files and folders, and follows links to files but not to folders. A folder that cannot be read
// is returned as if it were a file, for Load to say so.
func Walk(dir string) ([]string, error) {
	var paths []string
	root := dir + string(filepath.Separator) // which follows a link
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch ext := strings.ToLower(filepath.Ext(path)); {
		case path == root:
			return err
		case err != nil:
			paths = append(paths, path)
		case strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && (ext == ".mir" || ext == ".ll"):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// Within reports whether path is dir or lies inside it. Neither need exist.
func Within(path, dir string) bool {
	rel, err := filepath.Rel(resolve(dir), resolve(path))
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

// resolve returns an absolute path with no links, as far as it exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path) // it fails only where the working folder has gone
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}

// A Selection says which commands to run on a folder's files.
type Selection struct {
	LLC *backend.LLC
	// Args are the user's arguments for llc. [Combine] says what they leave of each file's RUN lines.
	Args []string
	// Passes, if there are any, keep only the commands that run nothing else.
	Passes []string
	// Target, if it is not nil, keeps only the commands for it.
	Target *target.Target
}

// Load reads a file that Walk found, and returns a case for each selected command that is expected
// to work. They share one File. If there is none, the error is a Skip.
func (s Selection) Load(ctx context.Context, path string) ([]mir.Case, error) {
	if strings.EqualFold(filepath.Ext(path), ".ll") {
		return nil, errIR
	}
	data, err := read(path)
	if err != nil {
		return nil, err
	}
	text, err := mir.Decode(path, data)
	if err != nil {
		return nil, err
	}
	if mir.IsIR(text) {
		return nil, errIR
	}
	// The RUN lines come first, since a file that is invalid on purpose need not parse.
	commands, err := s.commands(text)
	if err != nil {
		return nil, err
	}
	file, err := mir.Read(path, data)
	if err != nil {
		return nil, err
	}
	if len(file.Funcs) == 0 {
		return nil, Skip{"no machine function"}
	}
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

func (s Selection) commands(text string) (commands [][]string, err error) {
	if len(s.Args) > 0 && (replaces(s.Args) || len(mir.Runs(text)) == 0) {
		return Combine(s.Args, mir.Commands(text)), nil
	}
	err = Skip{"no RUN line runs llc on the file"}
	for _, run := range mir.Runs(text) {
		args := backend.Quiet(run.Args)
		switch {
		case run.Disabled:
			err = Skip{"marked UNSUPPORTED"}
		case run.Fails:
			err = Skip{"llc is expected to fail"}
		case run.NeedsAssertions && !s.LLC.Assertions:
			err = Skip{"requires an llc with assertions"}
		case !slices.ContainsFunc(commands, func(old []string) bool { return slices.Equal(old, args) }):
			commands = append(commands, args)
		}
	}
	if len(commands) == 0 {
		return nil, err
	}
	return Combine(s.Args, commands), nil
}

// Combine returns what to run, given the user's arguments and a file's own commands. Arguments that
// name a target are the whole command. Those that name passes run for the target of each command,
// and any others are added to each.
func Combine(args []string, commands [][]string) (all [][]string) {
	if len(args) == 0 {
		return commands
	}
	if args = mir.Args(args); len(commands) == 0 || namesTarget(args) {
		return [][]string{args}
	}
	for _, command := range commands {
		if replaces(args) {
			command = targetFlags(command)
		}
		command = backend.Override(command, args)
		if !slices.ContainsFunc(all, func(old []string) bool { return slices.Equal(old, command) }) {
			all = append(all, command)
		}
	}
	return all
}

// replaces reports whether args say what llc is to do, so that a file's RUN lines do not.
func replaces(args []string) bool {
	return namesTarget(args) || target.NamesPasses(args) || target.Flag(args, "stop-before")+target.Flag(args, "stop-after") != ""
}

func namesTarget(args []string) bool {
	return target.Flag(args, "mtriple")+target.Flag(args, "march") != ""
}

func targetFlags(args []string) (flags []string) {
	for _, name := range []string{"mtriple", "march", "mcpu", "mattr"} {
		if value := target.Flag(args, name); value != "" {
			flags = append(flags, "-"+name+"="+value)
		}
	}
	return flags
}

// ForHost reports whether nothing in a case names a target, so that llc takes its default one.
func ForHost(c mir.Case) bool {
	return !namesTarget(c.Args) && !strings.Contains(c.File.IR, "target triple")
}

// Filter returns the cases that are for the selected target and passes. If there is none, the error is a Skip.
func (s Selection) Filter(ctx context.Context, cases []mir.Case) (kept []mir.Case, err error) {
	skip := Skip{"for another target"}
	for _, c := range cases {
		if s.Target != nil && target.Of(c) != s.Target {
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

// Refusal is the Skip for a command that llc refuses.
func Refusal(f *backend.Failure) Skip {
	if strings.Contains(f.Title, "target") {
		return Skip{"this llc lacks the target"}
	}
	return Skip{fmt.Sprintf("this llc refuses the command: %s", f.Title)}
}

// AsSkip returns the reason of a Skip, or "" for another error.
func AsSkip(err error) string {
	skip, _ := errors.AsType[Skip](err)
	return skip.Reason
}
