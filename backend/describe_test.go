package backend_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
)

// This program has llc describe a backend, and gives two of its opcodes a meaning.
// It prints "inconclusive" without them, and then "miscompile".
func ExampleLLC_Description() {
	ctx := context.Background()
	llc, err := backend.Find(ctx, "22")
	if err != nil {
		log.Fatal(err)
	}
	d, err := llc.Description(ctx, "xtensa")
	if err != nil {
		log.Fatal(err)
	}
	isa := new(target.ISA)
	isa.Define(target.Opcode{
		Shape: target.Shape{Feature: "arithmetic", Text: "%d:ar = # %a:ar, %b:ar"},
		Eval:  func(x *target.Exec) { x.Set(0, x.Get(1).Add(x.Get(2))) },
	}, "ADD")
	isa.Define(target.Opcode{
		Shape: target.Shape{Feature: "arithmetic", Text: "%d:ar = # %a:ar, %b:ar"},
		Eval:  func(x *target.Exec) { x.Set(0, x.Get(1).Sub(x.Get(2))) },
	}, "SUB")
	snapshot := target.Snapshot{Release: d.Release, Load: func() *target.Description { return d }}
	mine := target.Infer(target.Target{Snapshots: []target.Snapshot{snapshot}, Semantics: isa})

	function := func(opcode string) *mir.Func {
		file, err := mir.Parse("example", `name: f
body: |
  bb.0:
    liveins: $a2, $a3
    $a2 = `+opcode+` $a2, $a3
    RET implicit $a0, implicit $a2
`)
		if err != nil {
			log.Fatal(err)
		}
		return file.Funcs[0]
	}
	for _, t := range []*target.Target{target.FromDescription(d), mine} {
		fmt.Println(check.Compare(t, function("ADD"), function("SUB"), oracle.Options{}).Verdict)
	}
}

// TestDescriptionExample runs the example, which has no Output comment since an example cannot be skipped.
func TestDescriptionExample(t *testing.T) {
	testenv.WithHeaders(t, 22)
	printed, err := os.Create(filepath.Join(t.TempDir(), "stdout"))
	if err != nil {
		t.Fatal(err)
	}
	stdout := os.Stdout
	os.Stdout = printed
	ExampleLLC_Description()
	os.Stdout = stdout
	if err := printed.Close(); err != nil {
		t.Fatal(err)
	}
	if got, err := os.ReadFile(printed.Name()); err != nil || string(got) != "inconclusive\nmiscompile\n" {
		t.Errorf("it printed %q: %v", got, err)
	}
}

func TestDescribeSaysWhatIsMissing(t *testing.T) {
	path := testenv.WithHeaders(t, 22)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	noHeaders := filepath.Join(t.TempDir(), "llvm-config")
	script := "#!/bin/sh\nif [ \"$1\" = --includedir ]; then echo /nonexistent; else exec '" + filepath.Join(filepath.Dir(path), "llvm-config") + "' \"$@\"; fi\n"
	if err := os.WriteFile(noHeaders, []byte(script), 0o755); err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ triple, variable, value, want string }{
		{"xtensa", "CXX", "no-such-compiler", "install g++ or clang"},
		{"xtensa", "LLVM_CONFIG", "/nonexistent/llvm-config", "no llvm-config beside it or in $LLVM_CONFIG; install"},
		{"xtensa", "LLVM_CONFIG", noHeaders, "headers are not in /nonexistent; install"},
		{"vax", "CXX", "no-such-compiler", target.ErrNoBackend.Error()},
	} {
		t.Run(test.want, func(t *testing.T) {
			t.Setenv(test.variable, test.value)
			llc, err := backend.Find(t.Context(), path)
			if err != nil {
				t.Fatal(err)
			}
			if _, err := llc.Describe(t.Context(), test.triple); err == nil || !strings.Contains(err.Error(), test.want) {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestHasTargetKnowsTriples(t *testing.T) {
	llc := &backend.LLC{Targets: []string{"arm", "systemz", "ppc64le", "x86-64"}}
	for triple, want := range map[string]bool{
		"armv7-linux": true, "armv8m.main": true, "s390x-linux": true, "powerpc64le": true, "x86_64": true, "mips": false, "arm64": false, "": false,
	} {
		if got := llc.HasTarget(triple); got != want {
			t.Errorf("%q: got %v", triple, got)
		}
	}
}
