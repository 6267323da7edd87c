package backend

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite what the fixtures in testdata/stderr expect")

// TestFixtures reads real logs. Each file has a shell's exit status, what is expected, "----" and
// the log, in which only the folders were renamed. The sanitizers' logs are of a toy program.
func TestFixtures(t *testing.T) {
	files, _ := filepath.Glob("testdata/stderr/*.txt")
	if len(files) == 0 {
		t.Fatal("no fixtures")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, e := readFixture(t, file)
			f := diagnose(e)
			if f == nil {
				t.Fatal("no failure")
			}
			f.sign()
			got := fmt.Sprintf("%s\nsignature: %s\ntitle: %s\npass: %q\nfunction: %q\n", firstLine(want), f.Signature, f.Title, f.passTitle, f.Func)
			if *update {
				if err := os.WriteFile(file, []byte(got+"----\n"+e.stderr), 0o666); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func readFixture(t testing.TB, file string) (header string, e *exit) {
	data, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	e = &exit{}
	header, e.stderr, _ = strings.Cut(string(data), "----\n")
	if _, err := fmt.Sscanf(header, "exit: %d", &e.status); err != nil {
		t.Fatal(err)
	}
	if e.status > 128 {
		e.status, e.signal = 0, syscall.Signal(e.status-128)
	}
	return header, e
}

func TestNoiseIsRemoved(t *testing.T) {
	for want, logs := range map[string][]string{
		`assertion: I != end() && "no (such) value" in join`: {
			"llc: /a/llvm/lib/X.cpp:12: void llvm::Range<T>::join(const A<B> &) const [T = int]: Assertion `I != end() && \"no (such) value\"' failed.",
			"llc: ../lib/X.cpp:99: static llvm::A<int> *{anonymous}::Range::join(int): Assertion `I != end() && \"no (such) value\"' failed.",
			`Assertion failed: (I != end() && "no (such) value"), function join, file X.cpp, line 12.`,
			`Assertion failed: I != end() && "no (such) value" (/a/X.cpp: join: 12)`,
		},
		"assertion: idx < size() in operator[]": {
			"llc: SmallVector.h:304: reference llvm::SmallVectorTemplateCommon<int>::operator[](size_type) [T = int]: Assertion `idx < size()' failed.",
			"Assertion failed: (idx < size()), function operator[], file SmallVector.h, line 304.",
		},
		"assertion: UNREACHABLE: Use of REG in BLOCK at N": {
			"Use of %12.sub0 in %bb.3 at 48r\nUNREACHABLE executed at /a/b/X.cpp:10!",
			"Use of $vgpr1 in %bb.17.loop at 1024B\nUNREACHABLE executed at ../X.cpp:77!",
		},
		"assertion: UNREACHABLE: X.cpp": {"UNREACHABLE executed at /a/b/X.cpp:10!", "UNREACHABLE executed at X.cpp:11!"},
		"fatal: cannot select: G_INTRINSIC intrinsic(@F)": {
			"LLVM ERROR: cannot select: %1:gpr(s32) = nsw G_INTRINSIC intrinsic(@llvm.a), %0:gpr(s32) (in function: f)",
		},
		"fatal: Error while trying to spill REG from class GPR64: no slot": {
			"LLVM ERROR: Error while trying to spill X8 from class GPR64: no slot",
			"LLVM ERROR: Error while trying to spill X19 from class GPR64: no slot",
		},
		"invalid: broken IR": {
			"Only PHI nodes may reference their own value!\nllc: error: '<stdin>': input module cannot be verified",
			"Instruction does not dominate all uses!\nllc: -: error: input module is broken!",
		},
		"inconclusive: ran out of registers": {
			"LLVM ERROR: ran out of registers during register allocation",
			"error: <unknown>:0:0: ran out of registers during register allocation in function 'f'",
		},
		"hang: does not end": {"LLVM ERROR: out of memory\nAllocation failed", "terminate called after throwing an instance of 'std::bad_alloc'"},
	} {
		for _, log := range logs {
			f := diagnose(&exit{stderr: log + "\n", signal: syscall.SIGABRT})
			if f.sign(); f.Signature != want {
				t.Errorf("%s\n got %s\nwant %s", log, f.Signature, want)
			}
		}
	}
}

func FuzzDiagnose(f *testing.F) {
	files, _ := filepath.Glob("testdata/stderr/*.txt")
	for _, file := range files {
		_, e := readFixture(f, file)
		f.Add(e.stderr)
	}
	f.Fuzz(func(t *testing.T, stderr string) {
		e := &exit{stderr: stderr, signal: syscall.SIGSEGV}
		if diagnose(e) == nil || len(diagnoseTraced(e)) == 0 {
			t.Error("a death by signal is no failure")
		}
		parseStructure(stderr)
	})
}
