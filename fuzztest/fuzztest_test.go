package fuzztest

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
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
