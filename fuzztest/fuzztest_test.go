package fuzztest

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/target"
)

func coalescerFuzzer(t *testing.T, known string) *fuzzer {
	t.Helper()
	t.Setenv("MIRFUZZ_KNOWN", "")
	fz, err := newFuzzer(t.Context(), Config{
		LLC: testenv.LLC(t), Pipelines: []string{"coalescer"}, Known: known,
		With: []string{"identity-copies", "subregs", "partial-defs", "copies"},
	})
	if err != nil {
		t.Fatal(err)
	}
	return fz
}

func randomInput(seed uint64) []byte {
	data, ch := make([]byte, headerBytes+maxFuncs*funcBytes), gen.Seeded(seed, 0)
	for i := range data {
		data[i] = byte(ch.Intn(256))
	}
	return data
}

func TestAChangedByteChangesOneFunction(t *testing.T) {
	fz, data := coalescerFuzzer(t, ""), randomInput(1)
	before := fz.decode(data).File.Funcs
	data[headerBytes+3*funcBytes+2]++
	var changed []int
	for i, f := range fz.decode(data).File.Funcs {
		if f.String() != before[i].String() {
			changed = append(changed, i)
		}
	}
	if !slices.Equal(changed, []int{3}) {
		t.Errorf("functions %v changed, want only 3", changed)
	}
}

// TestFailureIsReportedUntilKnown relies on the coalescer's trouble with identity copies.
func TestFailureIsReportedUntilKnown(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a%b") // which a shell, unlike lit, must get as it is
	if err := os.Mkdir(dir, 0o777); err != nil {
		t.Fatal(err)
	}
	t.Setenv("TMPDIR", dir)
	fz := coalescerFuzzer(t, "")
	try := func(fz *fuzzer, data []byte) string {
		ctx, cancel := context.WithTimeout(t.Context(), budget)
		defer cancel()
		report, err := fz.try(ctx, data)
		if err != nil {
			t.Fatal(err)
		}
		return report
	}
	for seed := range uint64(50) {
		data := randomInput(seed)
		report := try(fz, data)
		if report == "" {
			continue
		}
		for _, want := range []string{"# RUN: ", "body:", dir, "To run it:\n  " + fz.checker.LLC.Path} {
			if !strings.Contains(report, want) {
				t.Errorf("the report lacks %q:\n%s", want, report)
			}
		}
		line := report[strings.LastIndexByte(report, '\n'):]
		known := filepath.Join(t.TempDir(), "known.txt")
		if err := os.WriteFile(known, []byte(line), 0o644); err != nil {
			t.Fatal(err)
		}
		if again := try(coalescerFuzzer(t, known), data); strings.HasSuffix(again, line) {
			t.Errorf("a known failure is reported again:\n%s", again)
		}
		return
	}
	t.Fatal("llc failed on none of 800 functions")
}

// A choice past the header's end is always 0, so such a feature would never be switched on.
func TestHeaderHasRoomForEveryFeature(t *testing.T) {
	for _, tg := range target.All() {
		if n := len(gen.Features(tg)); 1+n > headerBytes {
			t.Errorf("%s has %d features, and the header %d bytes", tg.Name, n, headerBytes)
		}
	}
}

func TestContradictoryConfigsAreRefused(t *testing.T) {
	for want, cfg := range map[string]Config{
		"the Target is x86, but Args name aarch64": {Target: "x86", Args: []string{"-mtriple=aarch64"}},
		"the CPU is gfx900, but Args name gfx90a":  {CPU: "gfx900", Args: []string{"-mcpu=gfx90a"}},
	} {
		cfg.LLC = testenv.LLC(t)
		if _, err := newFuzzer(t.Context(), cfg); err == nil || err.Error() != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

// testdata/mypass holds the fuzz target that the first release's manual showed, unchanged.
func TestDocumentedTargetBuildsInAnotherModule(t *testing.T) {
	root, err := filepath.Abs("..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/mypass")); err != nil {
		t.Fatal(err)
	}
	// With our go.sum, the go command needs only the modules that it already has.
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err == nil {
		err = os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o644)
	}
	if err != nil {
		t.Fatal(err)
	}
	for _, args := range [][]string{
		{"mod", "init", "mypass"},
		{"mod", "edit", "-require", "mirfuzz@v0.0.0", "-replace", "mirfuzz=" + root},
		{"test", "-mod=mod", "-c", "-o", filepath.Join(dir, "mypass.test")},
	} {
		cmd := exec.CommandContext(t.Context(), "go", args...)
		cmd.Dir, cmd.Env = dir, append(os.Environ(), "GOWORK=off")
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("go %s: %v\n%s", strings.Join(args, " "), err, out)
		}
	}
}

// TestFailureFromIR relies on GlobalISel for X86, which restores a preserve_most function's result.
func TestFailureFromIR(t *testing.T) {
	t.Setenv("MIRFUZZ_KNOWN", "")
	t.Setenv("TMPDIR", t.TempDir())
	fz, err := newFuzzer(t.Context(), Config{LLC: testenv.Version(t, 22), Target: "x86", Pipelines: []string{"ir-gisel-O2"}, With: []string{"conventions"}})
	if err != nil {
		t.Fatal(err)
	}
	report, err := fz.try(t.Context(), randomInput(1))
	if err != nil || !strings.Contains(report, "; RUN: llc -mtriple=x86_64") || !strings.Contains(report, "define preserve_mostcc") {
		t.Errorf("error %v, and the report:\n%s", err, report)
	}
}
