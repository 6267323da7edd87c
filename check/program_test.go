package check_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// judgeFile checks the text of a .ll or a .mir file, and finds the pass at fault in each function.
func judgeFile(t *testing.T, release int, name, text string, args []string) []check.Result {
	t.Helper()
	ck := checkerFor(t, testenv.Version(t, release))
	if strings.HasSuffix(name, ".ll") {
		results, err := ck.Program(t.Context(), mir.Case{File: &mir.File{IR: text}, Args: args}, check.ProgramOptions{})
		if err != nil {
			t.Fatal(err)
		}
		return results
	}
	c := mir.Case{File: parseText(t, text), Args: args}
	results := judge(t, ck, c)
	for i := range results {
		var err error
		if results[i], err = ck.BlameFunc(t.Context(), c, i, results[i]); err != nil {
			t.Fatal(err)
		}
	}
	return results
}

// TestWrongCode runs miscompiles of released llcs, on the release that has each and on one that has fixed it.
func TestWrongCode(t *testing.T) {
	paths, err := filepath.Glob(filepath.Join("testdata", "wrong-code", "*.txtar"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("there are no cases: %v", err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		fields := map[string]string{}
		for line := range strings.Lines(string(archive.Comment)) {
			key, value, _ := strings.Cut(line, ":")
			fields[key] = strings.TrimSpace(value)
		}
		name, input, args := strings.TrimSuffix(filepath.Base(path), ".txtar"), archive.Files[0], strings.Fields(fields["args"])
		run := func(t *testing.T, field string) []check.Result {
			release, err := strconv.Atoi(fields[field])
			if err != nil {
				t.Fatal(err)
			}
			return judgeFile(t, release, input.Name, string(input.Data), args)
		}
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			results := run(t, "llc")
			i := slices.IndexFunc(results, func(r check.Result) bool { return r.Verdict != verdict.OK })
			if i < 0 {
				t.Fatal("every function is ok")
			}
			r := results[i]
			if tg := backend.TargetOf(mir.Case{File: new(mir.File), Args: args}); r.Verdict == verdict.Inconclusive && (tg == nil || len(tg.Semantics.Names()) == 0) {
				return // it takes semantics to tell
			}
			if r.Verdict != verdict.Miscompile || !regexp.MustCompile("^(?i:"+fields["pass"]+")$").MatchString(r.Pass) {
				t.Errorf("%s is %s in %q: %s\nwant a miscompile in %s", r.Name, r.Verdict, r.Pass, r.Reason, fields["pass"])
			}
		})
		if fields["fixed-by"] == "none" {
			continue
		}
		t.Run(name+"/fixed", func(t *testing.T) {
			t.Parallel()
			for _, r := range run(t, "fixed-by") {
				if r.Verdict.Failed() || r.Verdict == verdict.Invalid {
					t.Errorf("%s is %s: %s", r.Name, r.Verdict, r.Reason)
				}
			}
		})
	}
}

// TestCorrectPrograms runs what llc 22 compiles correctly, and a careless oracle would accuse or give up on.
func TestCorrectPrograms(t *testing.T) {
	for _, test := range []struct{ file, args string }{
		{"small-kernels.ll", ""},
		{"poison-lane.ll", ""},
		{"named-labels.ll", ""},
		{"scalar-tied-to-vector.ll", "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -O0"},
		{"split-store-and-table.ll", "-mtriple=riscv32 -mattr=+m"},
		{"split-store-and-table.ll", "-mtriple=riscv64 -mattr=+m"},
		{"argument-after-call.ll", "-mtriple=riscv32-linux-gnu -mcpu=generic-rv32"},
		{"nsw-compare.ll", "-mtriple=aarch64"},
		{"nsw-compare.ll", "-mtriple=aarch64 -global-isel"},
		{"nsw-compare.ll", "-mtriple=i686 -O0"},
		{"folded-store.mir", "-mtriple=aarch64 -mattr=+crc -run-pass=machine-sink"},
		{"stack-id-large.mir", "-mtriple=x86_64 -run-pass=dead-mi-elimination"},
		{"stack-id-from-one.mir", "-mtriple=x86_64 -run-pass=dead-mi-elimination"},
	} {
		t.Run(test.file+" "+test.args, func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(filepath.Join("testdata", "programs", test.file))
			if err != nil {
				t.Fatal(err)
			}
			for _, r := range judgeFile(t, 22, test.file, string(text), strings.Fields(test.args)) {
				if r.Verdict != verdict.OK {
					t.Errorf("%s is %s: %s", r.Name, r.Verdict, r.Reason)
				}
			}
		})
	}
}

// TestMiscompileIsExplained has llc 22 turn a load that zero-extends into one that sign-extends.
func TestMiscompileIsExplained(t *testing.T) {
	archive, err := txtar.ParseFile(filepath.Join("testdata", "wrong-code", "aarch64-O0-zext-load.txtar"))
	if err != nil {
		t.Fatal(err)
	}
	r := judgeFile(t, 22, "input.ll", string(archive.Files[0].Data), []string{"-mtriple=aarch64", "-O0"})[0]
	if r.Mismatch == nil || len(r.Mismatch.Inputs) == 0 || r.Culprit == nil || r.Culprit.Opcode != "G_SEXTLOAD" || r.Range.After != "" {
		t.Errorf("it is %s %v, with the culprit %v: %+v", r.Verdict, r.Range, r.Culprit, r.Mismatch)
	}
}
