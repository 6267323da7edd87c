package mirfuzz_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mirfuzz/target"
	_ "mirfuzz/target/all"
)

// sources parses every Go file but the tests, by its path.
func sources(t *testing.T) map[string]*ast.File {
	t.Helper()
	files := map[string]*ast.File{}
	err := filepath.WalkDir(".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && d.IsDir() && d.Name() == "testdata" {
			return fs.SkipDir
		}
		if err == nil && strings.HasSuffix(name, ".go") && !strings.HasSuffix(name, "_test.go") {
			files[filepath.ToSlash(name)], err = parser.ParseFile(token.NewFileSet(), name, nil, 0)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatalf("cannot read the sources: %v", err)
	}
	return files
}

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestImportOrder holds the packages to the table in docs/architecture.md. A folder counts as the row that it is in.
func TestImportOrder(t *testing.T) {
	var rows []string
	for _, row := range regexp.MustCompile("(?m)^\\| `([a-z/]+)` \\|").FindAllStringSubmatch(read(t, "docs/architecture.md"), -1) {
		if _, err := os.Stat(row[1]); err != nil {
			t.Errorf("the table lists %s: %v", row[1], err)
		}
		rows = append(rows, row[1])
	}
	rowOf := func(dir string) int {
		return slices.IndexFunc(rows, func(row string) bool { return strings.HasPrefix(dir+"/", row+"/") })
	}
	for name, file := range sources(t) {
		own := rowOf(path.Dir(name))
		if own < 0 {
			t.Errorf("the table lacks the package of %s", name)
			continue
		}
		for _, spec := range file.Imports {
			if dir, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), "mirfuzz/"); ours && rowOf(dir) > own {
				t.Errorf("%s imports %s, which stands below it", name, dir)
			}
		}
	}
}

// TestOnlyTargetsNameOpcodes looks for a target's opcode among the words of each string outside target/.
func TestOnlyTargetsNameOpcodes(t *testing.T) {
	owners := map[string]string{}
	for _, tg := range target.All() {
		for _, name := range tg.Semantics.Names() {
			// A name that every target has is LLVM's, and a short word in capitals is as often a placeholder.
			if !slices.ContainsFunc(target.All(), func(other *target.Target) bool { return other != tg && other.Describe(name) != nil }) && len(name) > 2 {
				owners[name] = tg.Name
			}
		}
	}
	if owners["BLR"] == "" || owners["S_ENDPGM"] == "" {
		t.Fatalf("the %d opcodes lack some that are well known", len(owners))
	}
	words := regexp.MustCompile(`\w+`)
	for name, file := range sources(t) {
		ast.Inspect(file, func(node ast.Node) bool {
			if literal, ok := node.(*ast.BasicLit); ok && literal.Kind == token.STRING {
				text, _ := strconv.Unquote(literal.Value) // it has been parsed
				for _, word := range words.FindAllString(text, -1) {
					if owners[word] != "" {
						t.Errorf("%s names %s, an opcode of %s", name, word, owners[word])
					}
				}
			}
			return !strings.HasPrefix(name, "target/")
		})
	}
}

// TestAnotherModule runs the examples of the public packages, and the program of docs/go.md, from a module of their own.
func TestAnotherModule(t *testing.T) {
	root, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	_, requirements, _ := strings.Cut(read(t, "go.mod"), "\n")
	_, program, _ := strings.Cut(read(t, "docs/go.md"), "```go\n")
	program, _, _ = strings.Cut(program, "```")
	files := map[string]string{
		"go.mod":  "module user\n" + requirements + "\nrequire mirfuzz v0.0.0\nreplace mirfuzz => " + strconv.Quote(root) + "\n",
		"go.sum":  read(t, "go.sum"),
		"main.go": program,
	}
	dir := t.TempDir()
	// One test binary holds them all, so each example needs a name of its own.
	for _, pkg := range []string{"gen", "oracle", "backend", "reduce", "corpus", "check"} {
		text := strings.Replace(read(t, pkg+"/example_test.go"), "package "+pkg+"_test", "package main", 1)
		files[pkg+"_test.go"] = regexp.MustCompile(`func Example_?`).ReplaceAllString(text, "func Example_"+pkg)
	}
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.CopyFS(filepath.Join(dir, "testdata"), os.DirFS("corpus/testdata")); err != nil {
		t.Fatal(err)
	}
	for _, run := range []struct{ args, want string }{{"test -vet=off -v .", "--- PASS: Example_reduce"}, {"run .", " ok"}} {
		cmd := exec.CommandContext(t.Context(), "go", strings.Fields(run.args)...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
		if output, err := cmd.CombinedOutput(); err != nil || !strings.Contains(string(output), run.want) {
			t.Errorf("go %s: %v\n%s", run.args, err, output)
		}
	}
}
