package target_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// program has a call, a stack object whose address escapes, narrow integers, floating point and a loop.
const program = `
declare void @g(ptr, i64)
define double @f(ptr %p, i16 %h, double %d, i64 %n, <4 x i32> %v) {
entry:
  %slot = alloca <4 x i32>ADDRSPACE
  store <4 x i32> %v, ptrSPACE %slot
  %flat = CAST
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi double [ %d, %entry ], [ %more, %loop ]
  call void @g(ptr %flat, i64 %i)
  %old = load i16, ptr %p
  %new = mul i16 %old, %h
  store i16 %new, ptr %p
  %more = fmul double %sum, %d
  %next = add i64 %i, 1
  %again = icmp ult i64 %next, %n
  br i1 %again, label %loop, label %done
done:
  ret double %more
}`

// TestWhatLLCPrintsResolves compiles a function with the real llc, and wants bytes for every register,
// live-in and mask, and a description that fits every instruction.
func TestWhatLLCPrintsResolves(t *testing.T) {
	llc, err := backend.Find(t.Context(), testenv.Version(t, target.All()[0].Snapshots[0].Release))
	if err != nil {
		t.Fatal(err)
	}
	for args, want := range map[string]string{ // and something that the case is there for
		"-mtriple=x86_64":                                              "$xmm0",
		"-mtriple=i386 -mattr=-sse":                                    "$fp0",
		"-mtriple=aarch64 -enable-subreg-liveness":                     "$lr",
		"-mtriple=amdgcn-amd-amdhsa -mcpu=gfx900":                      "$src_private_base",
		"-mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -mattr=+real-true16": "_lo16",
	} {
		tg := backend.TargetOf(mir.Case{Args: strings.Fields(args)}).ForRelease(llc.Major)
		ir := strings.NewReplacer("ADDRSPACE", "", "SPACE", "", "CAST", "getelementptr i8, ptr %slot, i32 4").Replace(program)
		if tg.Name == "amdgpu" {
			ir = strings.NewReplacer("ADDRSPACE", ", addrspace(5)", "SPACE", " addrspace(5)", "CAST", "addrspacecast ptr addrspace(5) %slot to ptr").Replace(program)
		}
		var all strings.Builder
		for _, pass := range []string{"finalize-isel", "stack-slot-coloring", "prologepilog"} {
			cmd := exec.CommandContext(t.Context(), llc.Path, append(strings.Fields(args), "-stop-after="+pass, "-o", "-")...)
			cmd.Stdin = strings.NewReader(ir)
			text, err := cmd.Output()
			if err != nil {
				t.Fatalf("%s: %v", cmd, err)
			}
			all.Write(text)
			file, err := mir.Parse(args, string(text))
			if err != nil {
				t.Fatal(err)
			}
			if unknown := unresolved(tg.Resolve(file.Funcs[0])); len(unknown) > 0 {
				t.Errorf("%s, after %s: nothing is known of %q", args, pass, unknown)
			}
		}
		if !strings.Contains(all.String(), want) {
			t.Errorf("%s: llc's output has no %s", args, want)
		}
	}
}

func unresolved(code *target.Code) (unknown []string) {
	for _, b := range code.Blocks {
		for _, l := range b.LiveIns {
			if code.Target.LiveInLoc(l) == nil {
				unknown = append(unknown, fmt.Sprint(l))
			}
		}
		for _, in := range b.Instrs {
			if code.Target.DescribeInstr(in.Instr) == nil {
				unknown = append(unknown, in.Opcode)
			}
			for _, o := range in.Operands {
				_, isMask := code.Target.Mask(o.Text)
				if (o.IsReg() || o.Kind == mir.SubIndex) && o.Loc == nil || o.Kind == mir.RegMask && !isMask {
					unknown = append(unknown, o.Text)
				}
			}
		}
	}
	return unknown
}

func TestOnlyAMoveFromNoRegisterIsALint(t *testing.T) {
	for text, want := range map[string]int{
		"$rax = MOV64rr $noreg":                     1,
		"$rax = MOV64rm $noreg, 8, $rcx, 0, $noreg": 0,
	} {
		in, err := mir.ParseInstr(text)
		if err != nil {
			t.Fatal(err)
		}
		f := mir.NewFunc("f")
		f.Blocks = []*mir.Block{{Instrs: []*mir.Instr{in}}}
		if problems := named(t, "x86").Resolve(f).Lint(); len(problems) != want {
			t.Errorf("%s: got %v, want %d", text, problems, want)
		}
	}
}

func TestAnAccessMustFitItsSpillSlot(t *testing.T) {
	for _, c := range []struct {
		object, access string
		problems       int
	}{
		{"type: spill-slot, size: 8, alignment: 8", "(s64) into %stack.3", 0},
		{"type: spill-slot, size: 8, alignment: 8", "(s32) into %stack.3 + 4", 0},
		{"type: spill-slot, size: 8, alignment: 4", "(s64) into %stack.3, align 4", 0},
		{"type: spill-slot, size: 4, alignment: 8", "(s64) into %stack.3", 1},
		{"type: spill-slot, size: 8, alignment: 8", "(s64) into %stack.3 + 4", 1},
		{"type: spill-slot, size: 8, alignment: 4", "(s64) into %stack.3", 1},
		{"size: 4, alignment: 4", "(s64) into %stack.3", 0}, // the program may be at fault
	} {
		in, err := mir.ParseInstr("MOV64mr %stack.3, 1, $noreg, 0, $noreg, $rax :: (store " + c.access + ")")
		if err != nil {
			t.Fatal(err)
		}
		f := mir.NewFunc("f")
		f.Set("stack", "\n  - { id: 3, "+c.object+" }")
		f.Blocks = []*mir.Block{{Instrs: []*mir.Instr{in}}}
		if problems := named(t, "x86").Resolve(f).Lint(); len(problems) != c.problems {
			t.Errorf("%+v: got %v", c, problems)
		}
	}
}
