package cause

import (
	"fmt"

	"mirfuzz/internal/lit"
	"mirfuzz/internal/paste"
	"mirfuzz/mir"
)

// ReadTest reads a test that a campaign has stored, with its RUN line. One of IR is a MIR file with only an IR section.
func ReadTest(name, text string) (mir.Case, error) {
	file, err := paste.Read(name, []byte(text))
	if err != nil {
		return mir.Case{}, err
	}
	commands := lit.Commands(text)
	if len(commands) == 0 || len(file.Funcs) == 0 && !paste.IsIR(file.Module()) {
		return mir.Case{}, fmt.Errorf("%s: a reproducer needs a RUN line and a function", name)
	}
	if len(file.Funcs) == 0 {
		file = &mir.File{IR: file.Module()}
	}
	return mir.Case{File: file, Args: commands[0]}, nil
}

func isProgram(c mir.Case) bool { return len(c.File.Funcs) == 0 }
