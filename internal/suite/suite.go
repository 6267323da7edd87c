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

	"mirfuzz/internal/backend"
	"mirfuzz/internal/mir"
	"mirfuzz/internal/target"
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
	// Args, if there are any, stand in for each file's RUN lines, which then give at most the target.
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
	if len(s.Args) > 0 {
		return retarget(mir.Args(s.Args), mir.Commands(text)), nil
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
	return commands, nil
}

// retarget returns args for the target of each command, unless they name one of their own.
func retarget(args []string, commands [][]string) (all [][]string) {
	if len(commands) == 0 || target.Flag(args, "mtriple")+target.Flag(args, "march") != "" {
		return [][]string{args}
	}
	for _, command := range commands {
		var own []string
		for _, name := range []string{"mtriple", "march", "mcpu", "mattr"} {
			if value := target.Flag(command, name); value != "" {
				own = append(own, "-"+name+"="+value)
			}
		}
		if own = backend.Override(own, args); !slices.ContainsFunc(all, func(old []string) bool { return slices.Equal(old, own) }) {
			all = append(all, own)
		}
	}
	return all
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
