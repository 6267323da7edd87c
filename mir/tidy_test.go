package mir_test

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/internal/lit"
	"mirfuzz/internal/paste"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
)

func TestTidy(t *testing.T) {
	file, err := mir.Parse("in", `# RUN: llc %s

---
name:            f
alignment:       1
legalized:       false
# kept
tracksRegLiveness: true
isSSA: false
noPhis: true
registers:
  - { id: 7, class: gr32, preferred-register: '' }
  - { id: 8, class: gr64, preferred-register: '' }
  - { id: 9, class: gr32, preferred-register: '%7' }
  - { id: 4, class: gr8 }
liveins:
  - { reg: '$edi', virtual-reg: '%7' }
calleeSavedRegisters: []
frameInfo:
  hasCalls:        false
  maxCallFrameSize: 4294967295
  savePoint:       '%bb.2'
stack:
  - { id: 3, name: '', type: default, offset: 0, size: 4, stack-id: 0,
      local-offset: 0, callee-saved-restored: false }
constants:       []
machineFunctionInfo:
  mode:
    ieee: true
body:             |
  bb.5:
    successors: %bb.2(0x80000000)

    %7 = COPY $edi ; why
    JMP_1 %bb.2

  bb.2:
    %9 = COPY %7:gr32, implicit undef %4
    DBG_VALUE %stack.3
`)
	if err != nil {
		t.Fatal(err)
	}
	want := `# RUN: llc %s
---
name: f
# kept
tracksRegLiveness: true
isSSA: false
registers:
  - { id: 1, class: gr32, preferred-register: '%0' }
liveins:
  - { reg: '$edi', virtual-reg: '%0' }
calleeSavedRegisters: []
frameInfo:
  savePoint: '%bb.1'
stack:
  - { id: 0, size: 4, local-offset: 0, callee-saved-restored: false }
body: |
  bb.0:
    successors: %bb.1
    ; why
    %0:gr32 = COPY $edi
    JMP_1 %bb.1

  bb.1:
    %1:gr32 = COPY %0, implicit undef %2:gr8
    DBG_VALUE %stack.0
...
`
	for range 2 {
		file.Tidy(target.IsInfoDefault)
		if diff := cmp.Diff(want, file.String()); diff != "" {
			t.Fatal(diff)
		}
	}
}

// TestTidyLLVMTests has llc read each of LLVM's tests before and after tidying, and compares what
// it prints. It takes one file in 40 unless LLVM_TESTS_ALL is set.
func TestTidyLLVMTests(t *testing.T) {
	root, llc := testenv.LLVMTests(t), testenv.Version(t, 19)
	readBack := func(text []byte, args []string) (*mir.File, error) {
		cmd := exec.CommandContext(t.Context(), llc, append(args, "-x", "mir", "-run-pass=none", "-o", "-")...)
		cmd.Stdin, cmd.Env = bytes.NewReader(text), append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
		out, err := cmd.Output()
		if err != nil {
			return nil, err
		}
		return mir.Parse("output", string(out))
	}
	seen, accepted := 0, 0
	err := filepath.WalkDir(root, func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".mir" {
			return err
		}
		if seen++; seen%40 != 0 && os.Getenv("LLVM_TESTS_ALL") == "" {
			return nil
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		args := targetArgs(lit.Commands(string(text)))
		before, err := readBack(text, args)
		if err != nil {
			return nil
		}
		accepted++
		file, err := paste.Read(path, text)
		if err != nil {
			t.Error(err)
			return nil
		}
		file.Tidy(target.IsInfoDefault)
		after, err := readBack(file.Bytes(), args)
		if err != nil {
			t.Errorf("%s is rejected once tidy: %v", path, err)
		} else if diff := cmp.Diff(instrs(before), instrs(after)); diff != "" {
			t.Errorf("%s: %.500s", path, diff)
		}
		return nil
	})
	if err != nil || accepted == 0 {
		t.Fatalf("llc accepts %d files: %v", accepted, err)
	}
	t.Logf("llc accepts %d files", accepted)
}

// targetArgs returns the arguments of the first command that choose the target.
func targetArgs(commands [][]string) (args []string) {
	for _, command := range commands[:min(1, len(commands))] {
		for i, arg := range command {
			name, _, joined := strings.Cut(strings.TrimLeft(arg, "-"), "=")
			if !slices.Contains([]string{"mtriple", "march", "mcpu", "mattr"}, name) {
				continue
			}
			if args = append(args, arg); !joined && i+1 < len(command) {
				args = append(args, command[i+1])
			}
		}
	}
	return args
}

// address is how llc prints metadata that has no number.
var address = regexp.MustCompile(`<0x[0-9a-f]+>`)

// instrs lists the instructions, successors and live-ins, with registers numbered in order.
func instrs(file *mir.File) (lines []string) {
	file.Respell()
	for _, f := range file.Funcs {
		for i, succs := range mir.NewGraph(f, target.IsBarrier).Succs {
			lines = append(lines, fmt.Sprint(f.Name(), succs, f.Blocks[i].LiveIns))
		}
		for in := range f.Instrs {
			lines = append(lines, address.ReplaceAllString(in.String(), ""))
		}
	}
	return lines
}
