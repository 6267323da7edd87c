package oracle_test

import (
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
)

var passKinds = map[string]oracle.Passes{"": oracle.UnknownPasses, "rewriting": oracle.Rewriting, "moving": oracle.OnlyMoving}

// TestPairs judges each archive in testdata/pairs. One has before.mir and after.mir, and starts with these fields:
//
//	target   a target's name, or a triple
//	verdict  ok, miscompile or inconclusive
//	why      the rule that decides it, for the reader
//	reason   text that the reason must have (optional)
//	passes   rewriting or moving (optional)
//	final    true if the output is about to be emitted (optional)
//	proved   true or false (optional)
func TestPairs(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "pairs", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no pairs: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".txtar"), func(t *testing.T) {
			archive, err := txtar.ParseFile(path)
			if err != nil || len(archive.Files) != 2 {
				t.Fatalf("it needs two files: %v", err)
			}
			fields := map[string]string{}
			for line := range strings.Lines(string(archive.Comment)) {
				key, value, _ := strings.Cut(line, ":")
				fields[key] = strings.TrimSpace(value)
			}
			r := judge(t, fields, string(archive.Files[0].Data), string(archive.Files[1].Data))
			if string(r.Verdict) != fields["verdict"] || !strings.Contains(r.Reason, fields["reason"]) {
				t.Errorf("it is %s: %s\nwant %s: %s (%s)", r.Verdict, r.Reason, fields["verdict"], fields["reason"], fields["why"])
			}
			if want := fields["proved"]; want != "" && want != strconv.FormatBool(r.Proved) {
				t.Errorf("proved is %t", r.Proved)
			}
		})
	}
}

// judge compares the first functions of two files, with the options that the fields of a pair give.
func judge(t testing.TB, fields map[string]string, beforeText, afterText string) oracle.Result {
	t.Helper()
	arch, _, _ := strings.Cut(fields["target"], "-")
	tg, err := target.Named(arch)
	if err != nil {
		t.Fatal(err)
	}
	before, err := mir.Parse("before.mir", beforeText)
	if err != nil {
		t.Fatal(err)
	}
	after, err := mir.Parse("after.mir", afterText)
	if err != nil {
		t.Fatal(err)
	}
	opts := oracle.Options{Passes: passKinds[fields["passes"]], Final: fields["final"] == "true"}
	if fields["target"] != tg.Name {
		opts.Triple = fields["target"]
	}
	if before.IR != "" {
		opts.Module = mir.ReadModule(before.IR)
	}
	return oracle.Compare(tg.Resolve(before.Funcs[0]), tg.Resolve(after.Funcs[0]), opts.WithOutput(before, after))
}
