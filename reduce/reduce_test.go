package reduce_test

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/backend"
	"mirfuzz/internal/paste"
	"mirfuzz/mir"
	"mirfuzz/reduce"
)

// matching returns options under which a case fails if its tidy text matches all the patterns.
func matching(calls *atomic.Int64, patterns ...string) reduce.Options {
	var res []*regexp.Regexp
	for _, p := range patterns {
		res = append(res, regexp.MustCompile(p))
	}
	return reduce.Options{
		Batches: func(mir.Case) bool { return true },
		Judge: func(_ context.Context, cases []mir.Case) ([]reduce.Outcome, error) {
			calls.Add(1)
			outcomes := make([]reduce.Outcome, len(cases))
		next:
			for i, c := range cases {
				outcomes[i] = reduce.Gone
				text := tidy(c)
				for _, re := range res {
					if !re.MatchString(text) {
						continue next
					}
				}
				outcomes[i] = reduce.Same
				break
			}
			return outcomes, nil
		},
	}
}

func tidy(c mir.Case) string {
	file := c.File.Clone()
	file.Respell()
	return file.String()
}

func parse(t *testing.T, triple, text string) mir.Case {
	t.Helper()
	if !strings.Contains(text, "name:") {
		text = "name: f\ntracksRegLiveness: true\nbody: |\n" + text
	}
	file, err := paste.Read("test", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return mir.Case{File: file, Args: []string{"-mtriple=" + triple}}
}

func TestMinima(t *testing.T) {
	for _, test := range []struct {
		name, triple, in string
		keep             []string
		want             string
	}{
		{"a use becomes undef", "x86_64", `
			bb.0:
			%0:gr32 = MOV32ri 1234
			%1:gr32 = NOT32r killed %0
			$eax = COPY %1
			RET64 implicit $eax`, []string{`NOT32r`}, `
			bb.0:
			%0:gr32 = NOT32r undef %1:gr32`},
		{"a value shrinks, and a shift keeps one that it can have", "aarch64", `
			bb.0:
			%0:gpr64 = MOVZXi 4660, 48
			%1:gpr32 = MOVi32imm 48`, []string{`MOVZXi [1-9]\d*, [1-9]`, `MOVi32imm [1-9]`}, `
			bb.0:
			%0:gpr64 = MOVZXi 2, 48
			%1:gpr32 = MOVi32imm 1`},
		{"no register comes to live into a later block", "x86_64", `
			bb.0:
			bb.1:
			$ecx = MOV32ri 1
			%0:gr32 = NOT32r $ecx
			JMP_1 %bb.1`, []string{`NOT32r \$ecx`, `JMP_1 %bb.1`}, `
			bb.0:
			successors: %bb.1
			bb.1:
			successors: %bb.1
			$ecx = IMPLICIT_DEF
			%0:gr32 = NOT32r $ecx
			JMP_1 %bb.1`},
		{"a value that must be read gets an IMPLICIT_DEF", "x86_64", `
			bb.0:
			%0:gr32 = MOV32ri 1234
			%1:gr32 = INC32r %0, implicit-def dead $eflags
			%2:gr32 = NOT32r %1`, []string{`NOT32r %`}, `
			bb.0:
			%0:gr32 = IMPLICIT_DEF
			%1:gr32 = NOT32r %0`},
		{"a generic value gets to its reader past another type and a second result", "aarch64", `
			bb.0:
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(s32) = G_ROTL %0, %0
			%2:_(s32), %3:_(s1) = G_UMULO %1, %1
			%4:_(s64) = G_ZEXT %3
			$x0 = COPY %4`, []string{`COPY \$w0\n.*G_ROTL %0, %0\n(.*%1, %1\n.*ZEXT %3|.*ZEXT %1)\n.*\$x0 = COPY %`}, `
			bb.0:
			liveins: $w0
			%0:_(s32) = COPY $w0
			%1:_(s32) = G_ROTL %0, %0
			%2:_(s64) = G_ZEXT %1
			$x0 = COPY %2`},
		{"copies are forwarded, and a kill moves", "x86_64", `
			bb.0:
			%0:gr32 = MOV32ri 1234
			%1:gr32 = COPY killed %0
			%2:gr32 = NOT32r %1`, []string{`%0:gr32 = MOV32ri`, `NOT32r %0`}, `
			bb.0:
			%0:gr32 = MOV32ri 0
			%1:gr32 = NOT32r %0`},
		{"an alias becomes a live-in", "x86_64", `
			bb.0:
			$rbx = MOV64ri 1
			bb.1:
			liveins: $rbx
			$cl = MOV8rr $bl`, []string{`MOV8rr \$bl`}, `
			bb.0:
			liveins: $bl
			$cl = MOV8rr $bl`},
		{"a loop keeps its PHI and loses its diamond", "aarch64", `
			bb.0:
			%0:_(s1) = G_CONSTANT i1 true
			bb.1:
			%1:_(s1) = G_PHI %0, %bb.0, %2, %bb.3
			G_BRCOND %1, %bb.3
			bb.2:
			%3:_(s1) = G_XOR %1, %1
			bb.3:
			%2:_(s1) = G_AND %1, %0
			G_BRCOND %2, %bb.1
			bb.4:
			RET_ReallyLR`, []string{`G_PHI.*bb.*bb`, `G_AND`}, `
			bb.0:
			successors: %bb.1
			%0:_(s1) = G_IMPLICIT_DEF
			bb.1:
			successors: %bb.1
			%1:_(s1) = G_PHI %0, %bb.0, %2, %bb.1
			%2:_(s1) = G_AND %1, %0
			G_BR %bb.1`},
		{"asm operands go, and ties follow", "amdgcn", `
			bb.0:
			INLINEASM &"; def 1", 1, 10, def %0:vgpr_32
			INLINEASM &"; op 2", 1, 10, def %1:vgpr_32, 11, def early-clobber %2:vgpr_32, 9, %0, 2147549193, %0(tied-def 5)`,
			[]string{`%0\(tied-def`, `def 1`}, `
			bb.0:
			INLINEASM &"; def 1", 1, 10, def %0:vgpr_32
			INLINEASM &"; op 2", 1, 10, def %1:vgpr_32, 2147483657, %0(tied-def 3)`},
		{"classes narrow through copies, and no lane is left undefined", "amdgcn", `
			bb.0:
			undef %0.sub2:vreg_128 = V_MOV_B32_e32 1, implicit $exec
			%0.sub3:vreg_128 = V_MOV_B32_e32 2, implicit $exec
			%1:vreg_128 = COPY %0
			%2:vgpr_32 = V_SUB_U32_e32 %1.sub2, %1.sub3, implicit $exec`, []string{`V_MOV_B32_e32 1`, `= COPY %0\n`, `V_SUB_U32_e32 %1.sub., %1.sub`}, `
			bb.0:
			undef %0.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec
			%0.sub1:vreg_64 = IMPLICIT_DEF
			%1:vreg_64 = COPY %0
			%2:vgpr_32 = V_SUB_U32_e32 %1.sub0, %1.sub1, implicit $exec`},
		{"a bundle shrinks", "amdgcn", `
			bb.0:
			liveins: $vgpr0, $vgpr1
			BUNDLE implicit-def $vgpr2, implicit-def $vgpr3, implicit $vgpr0, implicit $vgpr1 {
			$vgpr2 = COPY $vgpr0
			$vgpr3 = COPY $vgpr1
			}`, []string{`BUNDLE`, `vgpr3 = COPY`}, `
			bb.0:
			liveins: $vgpr1
			BUNDLE implicit-def $vgpr3, implicit $vgpr1 {
			$vgpr3 = COPY $vgpr1
			}`},
		{"the IR section shrinks to what is named, and the header to what is used", "x86_64", `
			--- |
			@g = global i32 0
			@h = global i32 1
			define i32 @f(ptr %p) #0 {
			entry:
			%v = load i32, ptr @h
			ret i32 %v
			}
			define void @other() { ret void }
			attributes #0 = { nounwind optsize }
			...
			---
			name: f
			alignment: 16
			frameInfo:
			maxAlignment: 8
			stack:
			- { id: 0, size: 4 }
			- { id: 1, size: 8, alignment: 8 }
			constants:
			- id: 0
			value: i32 7
			body: |
			bb.0.entry:
			$eax = MOV32rm $rip, 1, $noreg, %const.0, $noreg :: (load (s32) from %ir.p)
			MOV64mi32 %stack.1, 1, $noreg, 0, $noreg, @g
			...
			---
			name: other
			...`, []string{`MOV64mi32`, `@f\(.*#0`, `optsize`}, `
			--- |
			@g = global i32 0
			define void @f() #0 { unreachable }
			attributes #0 = { optsize }
			...
			---
			name: f
			stack:
			- { id: 0, size: 8 }
			body: |
			bb.0:
			MOV64mi32 %stack.0, 1, $noreg, 0, $noreg, @g
			...`},
	} {
		t.Run(test.name, func(t *testing.T) {
			in := parse(t, test.triple, test.in)
			before := in.File.String()
			for _, batches := range []bool{true, false} {
				opts := matching(new(atomic.Int64), test.keep...)
				if opts.Target = backend.TargetOf(in); !batches {
					opts.Batches, opts.Jobs = nil, 3
				}
				got, err := reduce.Reduce(t.Context(), in, opts)
				if err != nil {
					t.Fatal(err)
				}
				if diff := cmp.Diff(tidy(parse(t, test.triple, test.want)), tidy(got)); diff != "" {
					t.Errorf("batches %v: %s", batches, diff)
				}
			}
			if in.File.String() != before {
				t.Error("the input has changed")
			}
		})
	}
}

// long returns a function of n instructions in blocks of 20, with needles spread through it.
func long(t *testing.T, n int) (c mir.Case, needles []string) {
	var text strings.Builder
	for i := range n {
		if i%20 == 0 {
			fmt.Fprintf(&text, "  bb.%d:\n", i/20)
		}
		opcode := "OP"
		if i%(n/4) == n/8 {
			opcode = fmt.Sprint("NEEDLE", len(needles))
			needles = append(needles, opcode)
		}
		if fmt.Fprintf(&text, "    %%%d:gr32 = %s", i, opcode); i > 0 {
			fmt.Fprintf(&text, " %%%d", i-1)
		}
		text.WriteString("\n")
	}
	return parse(t, "x86_64", text.String()), needles
}

func TestSearch(t *testing.T) {
	for _, test := range []struct{ instrs, maxCalls int }{{48, 16}, {4000, 70}} {
		c, needles := long(t, test.instrs)
		var first string
		for _, jobs := range []int{1, 4} {
			var calls atomic.Int64
			opts := matching(&calls, needles...)
			opts.Jobs = jobs
			got, err := reduce.Reduce(t.Context(), c, opts)
			if err != nil || got.File.NumInstrs() != len(needles) {
				t.Fatalf("%v, left:\n%s", err, got.File)
			}
			if jobs > 1 && tidy(got) != first {
				t.Errorf("%d jobs give\n%s, and one gives\n%s", jobs, tidy(got), first)
			}
			if first = tidy(got); jobs == 1 && calls.Load() > int64(test.maxCalls) {
				t.Errorf("%d instructions take %d calls of the judge, want at most %d", test.instrs, calls.Load(), test.maxCalls)
			}
		}
	}
}

func TestStopsWithTheBestSoFar(t *testing.T) {
	c, needles := long(t, 48)
	ctx, cancel := context.WithCancel(t.Context())
	opts := matching(new(atomic.Int64), needles...)
	var accepted mir.Case
	opts.Accept = func(_ context.Context, c mir.Case) (bool, error) {
		accepted = c
		cancel()
		return true, nil
	}
	if got, err := reduce.Reduce(ctx, c, opts); !errors.Is(err, context.Canceled) || got.File != accepted.File {
		t.Errorf("got %v and\n%s", err, got.File)
	}
}

func TestAcceptHasTheLastWord(t *testing.T) {
	c, needles := long(t, 48)
	opts := matching(new(atomic.Int64), needles[0])
	opts.Accept = func(_ context.Context, c mir.Case) (bool, error) { return strings.Contains(tidy(c), needles[3]), nil }
	if got, err := reduce.Reduce(t.Context(), c, opts); err != nil || got.File.NumInstrs() != 2 {
		t.Errorf("got %v and\n%s", err, got.File)
	}
}

// TestNoReadLosesItsLastDef starts from a read that one path defines. The judge would accept it with
// no def at all, as llc would give the same message for that invalid input.
func TestNoReadLosesItsLastDef(t *testing.T) {
	for _, withTarget := range []bool{true, false} {
		c := parse(t, "amdgcn", `
			bb.0:
			undef %0.sub0:vreg_64 = V_MOV_B32_e32 1, implicit $exec
			S_CBRANCH_SCC1 %bb.2, implicit undef $scc
			bb.1:
			%0.sub1:vreg_64 = V_MOV_B32_e32 2, implicit $exec
			bb.2:
			%1:vgpr_32 = V_NOT_B32_e32 %0.sub1, implicit $exec`)
		opts := matching(new(atomic.Int64), `%0.sub0:vreg_64 = V_MOV`, `V_NOT_B32_e32 %0.sub1`)
		if withTarget {
			opts.Target = backend.TargetOf(c)
		}
		got, err := reduce.Reduce(t.Context(), c, opts)
		if err != nil || !strings.Contains(tidy(got), "%0.sub1:vreg_64 = ") {
			t.Errorf("with a target: %v; got %v and\n%s", withTarget, err, tidy(got))
		}
	}
}

func TestExtractIR(t *testing.T) {
	got := reduce.ExtractIR(`@other = alias void (), ptr @aliased
define void @aliased() {
  ret void
}
define internal i32 @dropped(i32 %a) nounwind {
  ret i32 %a
}
define void @"a\3Ab"() {
  ret void
}`, func(name string) bool { return name == "a:b" })
	want := `@other = alias void (), ptr @aliased
define void @aliased() {
  ret void
}
declare i32 @dropped(i32 %a)
define void @"a\3Ab"() {
  ret void
}
`
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
