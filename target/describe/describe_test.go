package describe_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"mirfuzz/target"
	_ "mirfuzz/target/all"
	"mirfuzz/target/describe"
)

// TestProgram builds the program against the release of the newest snapshots, or $LLVM_CONFIG's.
func TestProgram(t *testing.T) {
	llvmConfig := os.Getenv("LLVM_CONFIG")
	if llvmConfig == "" {
		llvmConfig = fmt.Sprint("llvm-config-", target.All()[0].Snapshots[0].Release)
		include, _ := exec.CommandContext(t.Context(), llvmConfig, "--includedir").Output()
		if _, err := os.Stat(filepath.Join(strings.TrimSpace(string(include)), "llvm", "CodeGen")); err != nil {
			t.Skipf("%s or its headers are missing; set $LLVM_CONFIG", llvmConfig)
		}
	}
	program, err := describe.Build(t.Context(), llvmConfig, t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	run := func(t *testing.T, subtargets ...string) *target.Description {
		t.Helper()
		text, err := program.Run(t.Context(), subtargets...)
		if err != nil {
			t.Fatal(err)
		}
		d, err := target.ParseDescription(subtargets[0], text)
		if err != nil {
			t.Fatal(err)
		}
		return d
	}

	t.Run("the newest snapshots are up to date", func(t *testing.T) {
		for _, tg := range target.All() {
			now, stored := run(t, tg.Subtargets...), tg.Description()
			if now.Release != stored.Release {
				t.Skipf("%s is of release %d", llvmConfig, now.Release)
			}
			if !reflect.DeepEqual([]any{now.Registers, now.Indices, now.Classes, now.Masks, now.Subtargets}, []any{stored.Registers, stored.Indices, stored.Classes, stored.Masks, stored.Subtargets}) ||
				slices.ContainsFunc(now.Opcodes(), func(name string) bool { return !reflect.DeepEqual(now.Opcode(name), stored.Opcode(name)) }) {
				t.Errorf("%s differs from what %s gives; run tools/describe", tg.Name, llvmConfig)
			}
		}
	})

	t.Run("RISC-V needs no folder", func(t *testing.T) {
		riscv := target.FromDescription(run(t, "riscv64 target-features=+d,+v"))
		x10, single, double := riscv.Phys("$x10"), riscv.Phys("$f8_f"), riscv.Phys("$f8_d")
		mask, _ := riscv.Mask("csr_ilp32d_lp64d")
		got := fmt.Sprint(x10.Size, single.Size, double.Size, single.Spans[0].Off == double.Spans[0].Off, riscv.Class("gpr").Bytes,
			riscv.Lanes("vrm2", "sub_vrm1_1").Spans, x10.Role == target.Data, riscv.Phys("$x2").Reserved,
			riscv.CalleeSaved(riscv.Phys("$x9")), riscv.CalleeSaved(x10), target.Overlap(mask.Always, double.Spans), " ", riscv.Description().Jump)
		if want := "8 4 8 true 8 [{8 8}] true true true false true PseudoBR"; got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	})

	t.Run("two backends are refused", func(t *testing.T) {
		if _, err := program.Run(t.Context(), "x86_64", "aarch64"); err == nil || !strings.Contains(err.Error(), "aarch64 belongs to another backend") {
			t.Errorf("got %v", err)
		}
	})
}
