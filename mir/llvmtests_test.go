package mir_test

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
)

// TestLLVMTests reads each of LLVM's own tests. A file must print back byte for byte, and each
// instruction must survive being printed from its operands alone. Only a file that llc rejects
// may give an error.
func TestLLVMTests(t *testing.T) {
	files, rejected := 0, 0
	err := filepath.WalkDir(testenv.LLVMTests(t), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".mir" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		files++
		file, err := mir.Parse(path, string(text))
		if err != nil {
			rejected++
			if _, located := errors.AsType[*mir.Error](err); !located || llcParses(t, path, string(text)) {
				t.Error(err)
			}
			return nil
		}
		if file.String() != string(text) {
			t.Errorf("%s does not print back", path)
		}
		for _, f := range file.Funcs {
			for in := range f.Instrs {
				checkOperands(t, path, in)
			}
			if err := readTyped(f); err != nil && llcParses(t, path, string(text)) {
				t.Errorf("%s: %v", path, err)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
	t.Logf("%d files, of which %d are rejected, as they are by llc", files, rejected)
}

// readTyped calls each reader of fields and memory operands.
func readTyped(f *mir.Func) error {
	var errs [5]error
	_, errs[0] = f.StackObjects()
	_, errs[1] = f.FrameInfo()
	_, errs[2] = f.Constants()
	_, errs[3] = f.JumpTables()
	for in := range f.Instrs {
		if _, err := in.MemOperands(); err != nil {
			errs[4] = err
		}
	}
	return errors.Join(errs[:]...)
}

func checkOperands(t *testing.T, path string, in *mir.Instr) {
	again, err := mir.ParseInstr(in.String())
	if err != nil || again.String() != in.String() || len(again.Ops) != len(in.Ops) {
		t.Errorf("%s:%d: %s does not survive printing: %v", path, in.Line, in, err)
	}
}

// llcParses reports whether llc reads the file with the target that its text names.
func llcParses(t *testing.T, path, text string) bool {
	args := []string{"-run-pass=none", "-o", os.DevNull, path}
	words := strings.Fields(text)
	for i, word := range words {
		switch name, _, joined := strings.Cut(strings.TrimLeft(word, "-"), "="); {
		case name != "mtriple" && name != "march" && name != "mcpu" || word[0] != '-':
		case joined:
			args = append(args, word)
		case i+1 < len(words):
			args = append(args, word, words[i+1])
		}
	}
	return exec.CommandContext(t.Context(), testenv.LLC(t), args...).Run() == nil
}
