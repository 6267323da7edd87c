package backend

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// newest uses what only the latest releases read.
const newest = `---
name: f
tracksRegLiveness: true
isSSA: false
noPhis: true
hasEHScopes: false
registers:
  - { id: 0, class: vgpr_32, preferred-register: '$vgpr3', flags: [  ] }
stack:
  - { id: 0, size: 4, alignment: 4, stack-id: default }
machineFunctionInfo:
  isEntryFunction: true
  dynamicVGPRBlockSize: 0
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
  stackPtrOffsetReg: '$sgpr32'
body: |
  bb.0:
    liveins: $vgpr0
    %0 = COPY $vgpr0
    %1:vgpr_32 = V_ADD_F32_e32 %0, %0, implicit $mode, implicit $exec
    INLINEASM &"; use", 9 /* sideeffect mayload attdialect */, 65545 /* reguse:VGPR_32 */, %0 :: (load (<2 x s32>))
    S_ENDPGM 0
...
`

const oldest = `---
name: f
tracksRegLiveness: true
liveins:
  - { reg: '%vgpr0' }
stack:
  - { id: 0, size: 4, alignment: 4, stack-id: 0 }
body: |
  bb.0:
    liveins: %vgpr0
    %0:vgpr_32 = COPY %vgpr0, implicit %exec
    %1:vgpr_32 = V_ADD_F32_e32 %0, %0, implicit %exec
    INLINEASM $"; use", 1, 9, %1
    S_ENDPGM
...
`

func TestEveryReleaseReadsTheTranslation(t *testing.T) {
	onReleases(t, []int{6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 20, 21, 22}, func(t *testing.T, l *LLC) {
		t.Parallel()
		for _, c := range []mir.Case{
			newCase(t, gfx900+"-passes=machine-function(register-coalescer),rename-independent-subregs -verify-coalescing", newest),
			newCase(t, gfx900+"-run-pass simple-register-coalescing -force-opaque-pointers=0", oldest),
		} {
			before, args := c.File.String(), slices.Clone(c.Args)
			got := translate(t, l, c)
			if c.File.String() != before || !slices.Equal(c.Args, args) {
				t.Error("the case itself was changed")
			}
			if again := translate(t, l, got); again.File != got.File || !slices.Equal(again.Args, got.Args) {
				t.Errorf("a second translation changes it again: %v\n%s", again.Args, again.File)
			}
			if f := run(t, l, got, Limits{}).Failure; f != nil {
				t.Errorf("%v: %v", got.Args, f)
			}
		}
	})
}

func TestClassNumbers(t *testing.T) {
	onReleases(t, []int{8, 14, 22}, func(t *testing.T, l *LLC) {
		for _, tc := range []struct{ triple, reg, class string }{{"amdgcn", "$vgpr0", "VGPR_32"}, {"amdgcn", "$sgpr0_sgpr1", "SReg_64"}, {"aarch64", "$q0", "FPR128"}} {
			c := newCase(t, "-mtriple="+tc.triple+" -run-pass="+printerName, function("f",
				`INLINEASM &"", 1, 65546 /* regdef:`+tc.class+` */, def `+tc.reg+`, 65545 /* reguse:Nonesuch */, undef `+tc.reg))
			log := run(t, l, translate(t, l, c), Limits{}).Stderr
			if !strings.Contains(log, "$0:[regdef:"+tc.class+"]") || !strings.Contains(log, "$1:[reguse]") {
				t.Errorf("llc reads %s as:\n%s", tc.class, log)
			}
		}
	})
}

func TestClassThatWasSplitLater(t *testing.T) {
	onReleases(t, []int{14}, func(t *testing.T, l *LLC) {
		c := newCase(t, "-mtriple=x86_64 -run-pass="+printerName, function("f", `INLINEASM &"", 1, 65546 /* regdef:GR32_NOREX2 */, def $eax`))
		want := "$0:[regdef:GR32_NOREX2]"
		if l.Major < 18 {
			want = "$0:[regdef:GR32]"
		}
		if log := run(t, l, translate(t, l, c), Limits{}).Stderr; !strings.Contains(log, want) {
			t.Errorf("llc reads it as:\n%s", log)
		}
	})
}

func TestConditionalJump(t *testing.T) {
	onReleases(t, []int{8, 9}, func(t *testing.T, l *LLC) {
		for _, arch := range []string{"-mtriple=x86_64", "-mtriple=i686", "-march=x86-64"} {
			c := newCase(t, arch+" -run-pass=none", "---\nname: f\nbody: |\n  bb.0:\n    JCC_1 %bb.0, 4, implicit undef $eflags\n  bb.1:\n    RET 0\n...\n")
			if f := run(t, l, translate(t, l, c), Limits{}).Failure; f != nil {
				t.Errorf("%s: %v", arch, f)
			}
		}
	})
}

func TestMisspeltFieldIsNotDropped(t *testing.T) {
	l := find(t, testenv.LLC(t))
	c := newCase(t, gfx900+"-run-pass=none", strings.Replace(good("f"), "tracksRegLiveness", "tracksRegLivenes", 1))
	f := run(t, l, translate(t, l, c), Limits{}).Failure
	if f == nil || f.Kind != verdict.Invalid || f.Title != "unknown key 'tracksRegLivenes'" || f.Line != 3 {
		t.Errorf("got %+v", f)
	}
}

func TestOpaquePointers(t *testing.T) {
	onReleases(t, []int{14}, func(t *testing.T, l *LLC) {
		c := newCase(t, "-run-pass=none", "--- |\n  target triple = \"amdgcn\"\n  define void @f(ptr %p) { ret void }\n...\n", good("f"))
		if f := run(t, l, translate(t, l, c), Limits{}).Failure; f != nil {
			t.Error(f)
		}
	})
}

func TestWithoutKeys(t *testing.T) {
	for from, want := range map[string]string{
		"f:\n  a: 1\n  x: 2\n  b: 3\n":                               "f:\n  a: 1\n  b: 3\n",
		"f:\n  x:\n    c: { d: 1 }\n    e:\n      - 1\n  b: 3\n":     "f:\n  b: 3\n",
		"f:\n  x:\n  - 'a'\n  - 'b'\n  b: 3\n":                       "f:\n  b: 3\n",
		"f:\n  - { a: 1, x: [ 1, 2 ], b: 2 }\n  - { x: '}, ' }\n":    "f:\n  - { a: 1,  b: 2 }\n  - { }\n",
		"f:\n  - { a: 'x: 1',\n      x: 2 }\n":                       "f:\n  - { a: 'x: 1',\n      }\n",
		"f:\n  - x: 1\n    a: 2\n":                                   "f:\n  - \n    a: 2\n",
		"f:\n  a: 'it''s x: 1' # x: 2\n  ax: \"\\\" x: 3\"\n  x:4\n": "f:\n  a: 'it''s x: 1' # x: 2\n  ax: \"\\\" x: 3\"\n  x:4\n",
	} {
		got := withoutKeys(mir.Field{Key: "f", Text: from}, func(inner string) bool { return inner == "x" })
		if diff := cmp.Diff(want, got.Text); diff != "" {
			t.Errorf("%q (-want +got):\n%s", from, diff)
		}
	}
}

func FuzzWithoutKeys(f *testing.F) {
	f.Add("\n  - { a: 1, x: [ 1, 2 ], b: 2 }\n  x:\n    y: 'z'\n")
	f.Fuzz(func(t *testing.T, value string) {
		field := mir.Field{Key: "f", Text: "f:" + value}
		if got := withoutKeys(field, func(string) bool { return false }); got != field {
			t.Errorf("dropping nothing gives %q", got.Text)
		}
		withoutKeys(field, func(inner string) bool { return inner == "x" })
	})
}

func BenchmarkTranslate(b *testing.B) {
	l := find(b, testenv.LLC(b))
	c := newCase(b, gfx900+"-run-pass=register-coalescer", strings.Repeat(newest, 100))
	for name, c := range map[string]mir.Case{"changed": c, "unchanged": translate(b, l, c)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				translate(b, l, c)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(100*b.N), "ns/function")
		})
	}
}

// TestLLVMTestsStayAsTheyAre checks that translation changes no test of LLVM 19 that llc 19 reads,
// but for a class number that its comment contradicts.
func TestLLVMTestsStayAsTheyAre(t *testing.T) {
	root, l := testenv.LLVMTests(t), find(t, testenv.Version(t, 19))
	arches := map[string]string{"AMDGPU": "amdgcn", "AArch64": "aarch64", "X86": "x86_64", "ARM": "armv7"}
	n := 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		arch := arches[filepath.Base(filepath.Dir(path))]
		if err != nil || arch == "" || filepath.Ext(path) != ".mir" {
			return err
		}
		data, err := os.ReadFile(path)
		file, parseErr := mir.Parse(path, string(data))
		if err != nil || parseErr != nil || strings.Contains(string(data), "/* reg") {
			return err
		}
		n++
		c := mir.Case{File: file, Args: []string{"-mtriple=" + arch, "-run-pass=none"}}
		if got := translate(t, l, c); got.File != file && run(t, l, c, Limits{}).Failure == nil {
			t.Errorf("%s (-was +is):\n%s", path, cmp.Diff(file.String(), got.File.String()))
		}
		return nil
	})
	if err != nil || n == 0 {
		t.Fatalf("%d files, %v", n, err)
	}
	t.Logf("%d files", n)
}
