package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/backend"
	"mirfuzz/internal/execute"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

var dir = filepath.Join("..", "..", root)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestIndexAndFilesAgree(t *testing.T) {
	entries, err := readEntries(dir)
	must(t, err)
	text, err := os.ReadFile(filepath.Join(dir, indexFile))
	must(t, err)
	page, err := index(entries)
	must(t, err)
	if diff := cmp.Diff(page, string(text)); diff != "" {
		t.Errorf("run 'go run ./tools/catalogue':\n%s", diff)
	}
	var tests int
	must(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, err error) error {
		if filepath.Ext(path) == mirTest || filepath.Ext(path) == witness {
			tests++
		}
		return err
	}))
	if tests != len(entries) || tests == 0 {
		t.Errorf("there are %d tests, and %d in the index", tests, len(entries))
	}
}

// onEachShelf runs a subtest for each shelf, with its llc and its entries.
func onEachShelf(t *testing.T, test func(t *testing.T, s shelf, llc string, entries []entry)) {
	all, err := readEntries(dir)
	must(t, err)
	for _, s := range shelves {
		t.Run(s.dir, func(t *testing.T) {
			t.Parallel()
			var entries []entry
			for _, e := range all {
				if e.shelf == s {
					entries = append(entries, e)
				}
			}
			if s == assertions {
				test(t, s, testenv.Asserts(t), entries)
			} else {
				test(t, s, testenv.Version(t, newest), entries)
			}
		})
	}
}

func TestEachStillFailsAsItSays(t *testing.T) {
	onEachShelf(t, func(t *testing.T, s shelf, llc string, entries []entry) {
		l, err := backend.Find(t.Context(), llc)
		must(t, err)
		for _, e := range entries {
			c, err := readCase(filepath.Join(dir, e.path()))
			must(t, err)
			if e.extension == witness {
				checkWitness(t, l, e, c)
				continue
			}
			_, result, pass, err := judge(t.Context(), l, c)
			must(t, err)
			if result.Verdict != e.kind || pass != e.pass || !strings.Contains(e.fails, strconv.Itoa(l.Major)) {
				t.Errorf("%s says %s in %s on %s, and gives %s in %s: %s", e.name, e.kind, e.pass, e.fails, result.Verdict, pass, result.Reason)
			}
		}
	})
}

func checkWitness(t *testing.T, l *backend.LLC, e entry, c mir.Case) {
	t.Helper()
	result, err := judgeWitness(t.Context(), l, c)
	if err != nil || result.Verdict != e.kind || result.Pass != e.pass {
		t.Errorf("%s says %s in %s, and gives %s in %s: %s, %v", e.path(), e.kind, e.pass, result.Verdict, result.Pass, result.Reason, err)
	}
	if !mustRun(c, result) {
		return
	}
	outcome, err := execute.Run(t.Context(), l, c.File.IR, c.Args)
	must(t, err)
	if e.executed == "" || !outcome.Wrong && !strings.HasSuffix(outcome.Text, "is not installed") {
		t.Errorf("%s says that a run shows %q, and it shows %q", e.path(), e.executed, outcome.Text)
	}
}

func TestUnderLit(t *testing.T) {
	path, err := filepath.EvalSymlinks(testenv.LLC(t))
	must(t, err)
	tools := filepath.Dir(path)
	lit := filepath.Join(tools, "..", "build", "utils", "lit", "lit.py") // where Debian puts it
	if _, err := os.Stat(lit); err != nil {
		if lit, err = exec.LookPath("lit"); err != nil {
			t.Skip("needs lit, beside llc or on PATH")
		}
	}
	onEachShelf(t, func(t *testing.T, s shelf, llc string, entries []entry) {
		out, err := exec.CommandContext(t.Context(), "python3", lit, "-j1", "-v",
			"-Dllc="+llc, "-Dtools="+tools, "-Dout="+t.TempDir(), filepath.Join(dir, s.dir)).CombinedOutput()
		entries = slices.DeleteFunc(entries, func(e entry) bool { return e.kind == verdict.Hang }) // lit is told to skip those
		if passed := strings.Count(string(out), "PASS: catalogue ::"); err != nil || passed != len(entries) {
			t.Errorf("%d of %d pass: %v\n%s", passed, len(entries), err, out)
		}
	})
}
