package execute

import (
	"flag"
	"maps"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen/ir"
	"mirfuzz/internal/testenv"
	"mirfuzz/target"
	_ "mirfuzz/target/all"
	"mirfuzz/target/linux"
	"mirfuzz/verdict"
)

var functions = flag.Int("functions", 40, "how many generated functions to run for each target")

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return v
	}
}

func llcFor(t *testing.T, name string) *backend.LLC {
	t.Helper()
	if m := linux.Machines[name]; m != nil {
		if _, err := launcher(m); err != nil {
			t.Skip(err)
		}
	}
	return must(backend.Find(t.Context(), testenv.Version(t, 22)))(t)
}

func TestRun(t *testing.T) {
	for _, test := range []struct {
		name, target, args, ir string
		wrong                  bool
		text                   string
	}{
		{"wrong result", "aarch64", "-mtriple=aarch64 -global-isel", rotate, true, "returns 0xffff, and the right value is 0x"},
		{"right result", "aarch64", "-mtriple=aarch64", rotate, false, "gave the right answer for each of 512 inputs"},
		{"wrong extension", "aarch64", "-mtriple=aarch64 -O0", `define i64 @f(ptr %p, ptr %q) {
			%b = load i8, ptr %p
			%h = zext i8 %b to i16
			%w = zext i16 %h to i32
			store i32 %w, ptr %q
			%s = sext i16 %h to i64
			ret i64 %s
			}`, true, "and the right value is 0x00"},
		{"an integer as an address", "x86", "-mtriple=x86_64", `define i64 @f(i64 %x) {
			%p = inttoptr i64 %x to ptr
			%l = load i16, ptr %p
			%z = zext i16 %l to i64
			%h = and i64 %x, -65536
			%r = or i64 %h, %z
			ret i64 %r
			}`, true, "and the right value is 0x000000010345"},
		{"poison and the stack's address", "x86", "-mtriple=x86_64", `define i64 @f(ptr %p, i32 %x) {
			%v = insertelement <2 x i32> poison, i32 %x, i32 1
			%w = and <2 x i32> %v, <i32 1, i32 1>
			store <2 x i32> %w, ptr %p
			%a = alloca i32
			%r = ptrtoint ptr %a to i64
			%low = lshr i64 %r, 8
			%far = shl i64 %low, 56
			ret i64 %far
			}`, false, "gave the right answer"},
		{"undefined behaviour", "x86", "-mtriple=x86_64", "define i32 @f(i32 %x) {\n%z = and i32 %x, 0\n%r = udiv i32 1, %z\nret i32 %r\n}", false, "undefined behaviour"},
		{"asm with an instruction", "x86", "-mtriple=x86_64", "define void @f() {\ncall void asm sideeffect \"ud2\", \"\"()\nret void\n}", false, "not known what inline asm 0 does"},
		{"a GPU", "amdgpu", "-mtriple=amdgcn", rotate, false, "not run: programs for this target"},
		{"no function", "x86", "-mtriple=x86_64", "declare void @f()", false, "not run: the module defines no function"},
	} {
		t.Run(test.name, func(t *testing.T) {
			o := must(Run(t.Context(), llcFor(t, test.target), test.ir, strings.Fields(test.args)))(t)
			if o.Wrong != test.wrong || !strings.Contains(o.Text, test.text) {
				t.Errorf("got %+v, want Wrong %v and %q", o, test.wrong, test.text)
			}
		})
	}
}

const rotate = `declare i16 @llvm.fshl.i16(i16, i16, i16)
define i16 @f(i16 %x, i16 %n) {
  %r = call i16 @llvm.fshl.i16(i16 %x, i16 %x, i16 %n)
  %c = xor i16 %r, -1
  ret i16 %c
}
`

// The oracle judges each generated function, and then its code is run. A wrong answer from a function
// that the oracle calls ok is a fault in one of the two, or a bug in llc that the oracle misses.
func TestExecutionAgreesWithTheOracle(t *testing.T) {
	for _, name := range slices.Sorted(maps.Keys(linux.Machines)) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ck := &check.Checker{LLC: llcFor(t, name)}
			tg := must(target.Named(name))(t)
			pipelines, batch := tg.IRPipelines(), min(125, *functions/2)
			tally, compared, total := map[string]int{}, 0, 0
			for round := 0; compared < *functions; round++ {
				p := pipelines[round*5%len(pipelines)]
				cpu := p.CPUs[round/len(pipelines)%2]
				args := backend.PipelineArgs(tg, p, cpu)
				args = backend.ParseCommand(args).Without("verify-machineinstrs", "verify-coalescing", "verify-regalloc").Args()
				funcs := ir.New(tg, cpu, ck.LLC.Major).Sample(uint64(round), batch, 0)
				var compiled []ir.Func
				var verdicts []check.Result
				for i, r := range must(ck.Programs(t.Context(), funcs, args))(t) {
					if r.Failure == nil {
						compiled, verdicts = append(compiled, funcs[i]), append(verdicts, r)
					}
				}
				for i, o := range must(Each(t.Context(), ck.LLC, ir.Module(compiled...), args, 8))(t) {
					r := verdicts[i]
					switch {
					case o.Runs == 0:
						tally[strings.ReplaceAll(o.Text, o.Name, "f")]++
					case r.Verdict != verdict.OK && r.Verdict != verdict.Miscompile && !o.Wrong:
						tally["run, and not judged"]++
					case o.Wrong && r.Verdict == verdict.OK:
						compared++
						t.Errorf("llc %v: the oracle says ok, but %s\n%s", args, o.Text, ir.Module(compiled[i]))
					case o.Wrong || r.Verdict == verdict.Miscompile:
						tally[string(r.Verdict)+map[bool]string{true: ", and a wrong answer", false: ", and right answers"}[o.Wrong]]++
						t.Logf("llc %v: %s: %s; %s\n%s", args, r.Verdict, r.Reason, o.Text, ir.Module(compiled[i]))
					default:
						compared++
					}
				}
				t.Logf("llc %v: %d compared so far", args, compared)
				if total += batch; round > 0 && compared < total/2 {
					t.Fatalf("only %d of %d functions were compared: %v", compared, total, tally)
				}
			}
			t.Logf("%d of %d functions were judged ok and run; the others: %v", compared, total, tally)
		})
	}
}
