package triage_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/paste"
	"mirfuzz/internal/testenv"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// runLit runs a test under LLVM's lit, with this llc, and returns its verdict and what it printed.
func runLit(t *testing.T, l *backend.LLC, text []byte) (result, output string) {
	t.Helper()
	llc, err := filepath.EvalSymlinks(testenv.LLC(t))
	if err != nil {
		t.Fatal(err)
	}
	tools, dir := filepath.Dir(llc), t.TempDir()
	program, err := exec.LookPath("lit")
	if packaged := filepath.Join(tools, "..", "build", "utils", "lit", "lit.py"); err != nil {
		program = packaged
	}
	config := fmt.Sprintf(`import lit.formats
config.name = "reduced"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mir"]
config.environment["PATH"] = %q + ":" + config.environment["PATH"]
config.environment["LLVM_DISABLE_SYMBOLIZATION"] = "1"
config.substitutions.append((r"\bllc\b", %q))
`, tools, l.Path)
	if l.Assertions {
		config += "config.available_features.add('asserts')\n"
	}
	for name, content := range map[string][]byte{"lit.cfg": []byte(config), "test.mir": text} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	out, _ := exec.CommandContext(t.Context(), "python3", program, "-v", "-j1", dir).CombinedOutput() // it exits with 1 for a FAIL
	before, _, ok := strings.Cut(string(out), ": reduced :: test.mir")
	if !ok {
		t.Fatalf("lit did not run the test:\n%s", out)
	}
	return before[strings.LastIndexByte(before, '\n')+1:], string(out)
}

func parse(t *testing.T, args, body string) mir.Case {
	t.Helper()
	file, err := paste.Read("test", []byte("name: f\ntracksRegLiveness: true\nbody: |\n"+body))
	if err != nil {
		t.Fatal(err)
	}
	return mir.Case{File: file, Args: strings.Fields(args)}
}

const coalescer = "-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -run-pass=unreachable-mbb-elimination,register-coalescer,machine-scheduler -verify-machineinstrs"

// brokenIntervals makes llc 19's coalescer assert or, without assertions, break the live intervals.
const brokenIntervals = `
	bb.0:
	%5:vgpr_32 = V_MOV_B32_e32 77, implicit $exec
	INLINEASM &"; def 4", 1, 10, def %0:vgpr_32
	bb.1:
	undef %1.sub2:vreg_128 = COPY %0
	INLINEASM &"; op 5", 1, 11, def early-clobber %1.sub3:vreg_128, 9, %0
	INLINEASM &"; use 6", 1, 9, %5
	S_ENDPGM 0`

// lostLane makes it lose a lane.
const lostLane = `
	bb.0:
	%5:vgpr_32 = V_MOV_B32_e32 77, implicit $exec
	INLINEASM &"; def 7", 1, 10, def %0:sgpr_96
	%0:sgpr_96 = COPY %0
	INLINEASM &"; use 8", 1, 9, %0.sub0, 9, %5
	%1:sgpr_96 = COPY %0
	S_ENDPGM 0`

// TestForms reduces a failure of each kind that llc 19 has at hand. The result must pass under lit.
func TestForms(t *testing.T) {
	for _, test := range []struct {
		kind       verdict.Kind
		args, body string
		instrs     int
		head       string
	}{
		{verdict.Verifier, coalescer + " -verify-coalescing", brokenIntervals, 3,
			"# RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -verify-coalescing -run-pass=register-coalescer -o /dev/null %s\n# Bad machine code after register-coalescer: "},
		{verdict.Assertion, coalescer, brokenIntervals, 3,
			"# RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=register-coalescer -o /dev/null %s\n# REQUIRES: asserts\n# Assertion failure in "},
		{verdict.Miscompile, strings.TrimSuffix(coalescer, " -verify-machineinstrs"), lostLane, 3,
			"# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=register-coalescer -o - %s\n# Wrong code after register-coalescer: defined value became undefined: at use 2, lane 0 "},
	} {
		t.Run(string(test.kind), func(t *testing.T) {
			t.Parallel()
			l := find(t, testenv.Version(t, 19))
			if test.kind == verdict.Assertion {
				l = find(t, testenv.Asserts(t))
			}
			r, err := triage.Reduce(t.Context(), triage.Options{LLC: l}, parse(t, test.args, test.body))
			if err != nil || r.Kind != test.kind || r.Case.File.NumInstrs() != test.instrs || !strings.HasPrefix(string(r.Text), test.head) {
				t.Fatalf("got %v and\n%s", err, r.Text)
			}
			if result, output := runLit(t, l, r.Text); result != "PASS" {
				t.Error(output)
			}
		})
	}
}

// TestHang reduces with an llc that spins on any input with a certain opcode.
func TestHang(t *testing.T) {
	t.Parallel()
	wrapper := filepath.Join(t.TempDir(), "llc")
	script := fmt.Sprintf(`#!/bin/sh
for input; do :; done
case "$*" in *machine-cp*) if grep -qs V_NOT_B32 "$input"; then while :; do :; done; fi;; esac
exec '%s' "$@"
`, testenv.LLC(t))
	if err := os.WriteFile(wrapper, []byte(script), 0o700); err != nil {
		t.Fatal(err)
	}
	l := find(t, wrapper)
	c := parse(t, "-mtriple=amdgcn -run-pass=machine-cp", "bb.0:\n$vgpr0 = V_NOT_B32_e32 1, implicit $exec\nS_ENDPGM 0")
	r, err := triage.Reduce(t.Context(), triage.Options{LLC: l, Limits: backend.Limits{Time: 500 * time.Millisecond}}, c)
	if err != nil || r.Kind != verdict.Hang || r.Case.File.NumInstrs() != 1 {
		t.Fatalf("got %v and\n%s", err, r.Text)
	}
	if result, output := runLit(t, l, r.Text); result != "UNSUPPORTED" {
		t.Error(output)
	}
}

// TestRegressionTest has lit run a test that was reduced with a fixed llc, on both compilers.
func TestRegressionTest(t *testing.T) {
	for _, test := range []struct {
		name, failure string
		instrs        int
	}{
		{"family3-follow-copy-chain", "Running pass 'Simple Register Coalescing'", 14},
		{"family2-fold-through-physreg-copy", "error: CHECK", 9},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			c := testenv.ReadCase(t, test.name)
			bad, good := find(t, c.Failing(t)), find(t, testenv.Version(t, c.FixedBy))
			r, err := triage.Reduce(t.Context(), triage.Options{LLC: bad, Fixed: good}, read(t, c))
			if err != nil || r.Case.File.NumInstrs() > test.instrs || len(r.Notes) > 0 {
				t.Fatalf("got %v, %v and\n%s", err, r.Notes, r.Text)
			}
			t.Logf("\n%s", r.Text)
			for _, l := range []*backend.LLC{bad, good} {
				run, err := l.RunText(t.Context(), r.Text, backend.MIR, backend.WithPasses(r.Case.Args), backend.Limits{})
				if err != nil || run.Failure != nil {
					t.Errorf("%v does not read it: %v, %v", l, run.Failure, err)
				}
			}
			if result, output := runLit(t, bad, r.Text); result != "FAIL" || !strings.Contains(output, test.failure) {
				t.Errorf("before the fix:\n%s", output)
			}
			if result, output := runLit(t, good, r.Text); result != "PASS" {
				t.Errorf("after the fix:\n%s", output)
			}
		})
	}
}

func TestStopsWithACheckedResult(t *testing.T) {
	t.Parallel()
	l, c := find(t, testenv.Version(t, 19)), parse(t, "-mtriple=amdgcn -run-pass=register-coalescer -verify-coalescing", brokenIntervals)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last triage.Result
	r, err := triage.Reduce(ctx, triage.Options{LLC: l, Improved: func(best triage.Result) {
		if last = best; best.Case.File.NumInstrs() < c.File.NumInstrs() {
			cancel()
		}
	}}, c)
	if err != nil || ctx.Err() == nil || string(r.Text) != string(last.Text) {
		t.Fatalf("got %v and\n%s", err, r.Text)
	}
	if f := rerun(t, l, r.Text, false); f == nil || f.Signature != r.Signature {
		t.Errorf("by its RUN line it gives %v", f)
	}
}

func TestMissingTestProgram(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := triage.ReduceWith(t.Context(), triage.Options{}, triage.Test{Program: "nonesuch", FileName: "f.mir"}, parse(t, "", "bb.0:"))
	if !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

// TestFamilyAcrossReleases has an old name of a pass match the line that LLVM 19 gives for a list of known failures.
func TestFamilyAcrossReleases(t *testing.T) {
	r := check.Result{Verdict: verdict.Miscompile, Pass: "simple-register-coalescing"}
	if got, want := triage.Family(r), "miscompile: register-coalescer"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
