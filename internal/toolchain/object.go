package toolchain

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A unit is one file that a quick build compiles.
type unit struct {
	file     string // from the "llvm" folder
	path     string // the source's own file, or an edited copy
	coverage bool
}

// compile returns the unit's object. The object is named by a hash of the compiler, the flags,
// the libraries' version and each file read from the source, and is made only if it is missing.
func (q *Quick) compile(ctx context.Context, u unit) (string, error) {
	args := append(q.libs.compileArgs(), "-iquote", filepath.Join(q.source, filepath.Dir(u.file)))
	var tables *targetTables
	if parts := strings.Split(u.file, "/"); len(parts) > 3 && parts[1] == "Target" {
		var err error
		if tables, err = q.targetTables(parts[2]); err != nil {
			return "", err
		}
		args = append(args, "-iquote", tables.source, "-iquote", tables.dir)
	}
	rule, err := output(command(ctx, q.cxx, slices.Concat(args, []string{"-MM", "-MG", u.path})...))
	if err != nil {
		return "", err
	}
	version, err := output(command(ctx, q.cxx, "--version"))
	if err != nil {
		return "", err
	}
	key := []string{version, q.libs.stamp(), u.path}
	for _, input := range prerequisites(rule) {
		if name := filepath.Base(input); tables != nil && tables.args[name] != nil {
			if err := q.generate(ctx, tables, name); err != nil {
				return "", err
			}
			continue // its folder's name is a hash, and is among the flags
		}
		text, _ := os.ReadFile(input) // the compiler reports a missing header
		key = append(key, string(text))
	}
	if u.coverage {
		// Counting the headers' inline functions would slow all of llc, since the libraries would share them.
		rules := []string{"!src:*.h", "!src:*.inc"}
		key = append(key, rules...)
		flags, err := coverageArgs(filepath.Join(q.Dir, "coverage.list"), rules...)
		if err != nil {
			return "", err
		}
		args = slices.Concat(args, flags, []string{"-mllvm", "-limited-coverage-experimental=true"})
	}
	object := filepath.Join(q.Dir, "obj", strings.TrimSuffix(filepath.Base(u.file), ".cpp")+"-"+digest(append(key, args...)...)+".o")
	if exists(object) {
		return object, nil
	}
	return object, produce(ctx, object, q.cxx, append(args, "-c", u.path)...)
}

var makeWord = regexp.MustCompile(`(?:\\.|[^\s\\])+`)

// prerequisites returns the files after the colon of a rule for make.
func prerequisites(rule string) []string {
	_, list, _ := strings.Cut(rule, ": ")
	words := makeWord.FindAllString(list, -1)
	unescape := strings.NewReplacer(`\ `, " ", `\#`, "#", "$$", "$")
	for i, word := range words {
		words[i] = unescape.Replace(word)
	}
	return words
}

// targetTables are the headers that TableGen makes for a target, which no package ships.
type targetTables struct {
	source, dir string
	args        map[string][]string // TableGen's arguments for each header
}

func (q *Quick) targetTables(target string) (*targetTables, error) {
	t := &targetTables{source: filepath.Join(q.source, "lib", "Target", target)}
	cmake, err := os.ReadFile(filepath.Join(t.source, "CMakeLists.txt"))
	if err != nil {
		return nil, err
	}
	t.args = tableGenArgs(string(cmake), t.source)
	key := []string{q.libs.stamp(), string(cmake)}
	err = filepath.WalkDir(t.source, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".td" {
			return err
		}
		text, err := os.ReadFile(path)
		key = append(key, string(text))
		return err
	})
	t.dir = filepath.Join(q.Dir, "tables", target+"-"+digest(key...))
	return t, err
}

var tableGenCall = regexp.MustCompile(`(?m)^\s*(?:set\(LLVM_TARGET_DEFINITIONS\s+([^\s)]+)\s*\)|tablegen\(LLVM\s+(\S+)([^)]*)\))`)

// tableGenArgs reads the calls of TableGen in the CMakeLists.txt of a target's folder.
func tableGenArgs(cmake, folder string) map[string][]string {
	args := map[string][]string{}
	var definitions string
	for _, m := range tableGenCall.FindAllStringSubmatch(cmake, -1) {
		if m[1] != "" {
			definitions = filepath.Join(folder, m[1])
		} else {
			args[m[2]] = append(strings.Fields(strings.ReplaceAll(m[3], `"`, "")), definitions)
		}
	}
	return args
}

func (q *Quick) generate(ctx context.Context, t *targetTables, header string) error {
	q.tables.Lock()
	defer q.tables.Unlock()
	path := filepath.Join(t.dir, header)
	if exists(path) {
		return nil
	}
	includes := []string{"-I", t.source, "-I", filepath.Dir(t.source), "-I", q.libs.include}
	if err := produce(ctx, path, filepath.Join(q.libs.bin, "llvm-tblgen"), append(includes, t.args[header]...)...); err != nil {
		return fmt.Errorf("making %s: %w", header, err)
	}
	return nil
}
