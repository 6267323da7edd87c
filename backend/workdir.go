package backend

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A scratch is the private folder of one run. It holds the input of a script, and llc's working folder.
type scratch string

func newScratch() (scratch, error) {
	temp, err := filepath.Abs(os.TempDir())
	if err != nil {
		return "", err
	}
	dir, err := os.MkdirTemp(temp, "mirfuzz-")
	if err != nil {
		return "", err
	}
	if err := os.Mkdir(scratch(dir).workDir(), 0o700); err != nil {
		return "", errors.Join(err, os.Remove(dir))
	}
	return scratch(dir), nil
}

func (s scratch) workDir() string { return filepath.Join(string(s), "work") }

// writeInput writes a job's input to a file, and returns its path.
func (s scratch) writeInput(j job) (string, error) {
	path := filepath.Join(string(s), "input.mir")
	if j.lang == IR {
		path = filepath.Join(string(s), "input.ll")
	}
	return path, os.WriteFile(path, j.input, 0o600)
}

// littered reports whether the run left anything in its working folder.
func (s scratch) littered() bool {
	entries, _ := os.ReadDir(s.workDir())
	return len(entries) > 0
}

func (s scratch) remove() {
	_ = os.RemoveAll(string(s)) // a leftover harms nothing
}

// mentionsWorkDir reports whether the text of a script refers to the current folder: by $PWD or pwd,
// or by a relative path that starts at something there, "." and ".." included.
func mentionsWorkDir(script string) bool {
	text, _ := os.ReadFile(script) // if it cannot be read, it will not run either
	for line := range strings.Lines(string(text)) {
		if strings.HasPrefix(strings.TrimSpace(line), "#") {
			continue
		}
		for word := range strings.FieldsFuncSeq(line, func(r rune) bool { return r <= ' ' || strings.ContainsRune("\"'`;:&|<>(){}=,@", r) }) {
			first, _, _ := strings.Cut(word, "/")
			if _, err := os.Lstat(first); err == nil || strings.EqualFold(strings.TrimPrefix(first, "$"), "pwd") {
				return true
			}
		}
	}
	return false
}

// pathVariables hold a path, or a list of paths.
var pathVariables = []string{"PATH", "LD_LIBRARY_PATH", "LD_PRELOAD", "DYLD_LIBRARY_PATH", "TMPDIR", "LLVM_PROFILE_FILE"}

var sanitizerPath = regexp.MustCompile(`\b(suppressions|log_path)=[^/:, '"][^:, ]*`)

// movedEnvironment returns env for a process that starts in dir, with the relative paths that llc,
// the loader and a shell would use made absolute.
func movedEnvironment(env []string, dir string) []string {
	absolute := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		wd, _ := os.Getwd() // without one, the path leads nowhere in any case
		return filepath.Join(wd, path)
	}
	moved := make([]string, 0, len(env)+1)
	for _, variable := range env {
		switch name, value, _ := strings.Cut(variable, "="); {
		case slices.Contains(pathVariables, name):
			paths := filepath.SplitList(value)
			for i, path := range paths {
				if name != "LD_PRELOAD" || strings.Contains(path, "/") { // the loader searches for a bare name
					paths[i] = absolute(path)
				}
			}
			variable = name + "=" + strings.Join(paths, string(filepath.ListSeparator))
		case strings.HasSuffix(name, "SAN_OPTIONS"):
			variable = sanitizerPath.ReplaceAllStringFunc(variable, func(setting string) string {
				key, path, _ := strings.Cut(setting, "=")
				if path == "stderr" || path == "stdout" {
					return setting
				}
				return key + "=" + absolute(path)
			})
		}
		moved = append(moved, variable)
	}
	return append(moved, "PWD="+dir)
}
