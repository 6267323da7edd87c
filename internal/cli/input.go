package cli

import (
	"fmt"
	"io"
	"os"

	"mirfuzz/internal/mir"
)

// inputName is what messages call the input at path.
func inputName(path string) string {
	if path == "-" {
		return "<stdin>"
	}
	return path
}

// readInput returns the bytes of a file or, for "-", of standard input. It stops just past the
// limit of the reader, which then refuses them.
func readInput(path string) ([]byte, error) {
	in := os.Stdin
	if path != "-" {
		var err error
		if in, err = os.Open(path); err != nil {
			return nil, err
		}
		defer in.Close() //nolint:errcheck // only read
	}
	return io.ReadAll(io.LimitReader(in, mir.MaxSize+1))
}

// loadFile reads a MIR file in any of the shapes that mir.Read knows. "-" is standard input.
func loadFile(path string) (*mir.File, error) {
	data, err := readInput(path)
	if err != nil {
		return nil, err
	}
	return parseInput(path, data)
}

func parseInput(path string, data []byte) (*mir.File, error) {
	file, err := mir.Read(inputName(path), data)
	if err == nil && len(file.Funcs) == 0 && file.IR == "" {
		return nil, fmt.Errorf("%s: there is no MIR in the file", inputName(path))
	}
	return file, err
}

// loadCases reads a MIR file and pairs it with llcArgs or, if there are none, with each llc command
// that the file gives for itself. It returns at least one case, and they share one File.
func loadCases(path string, llcArgs []string) ([]mir.Case, error) {
	file, err := loadFile(path)
	if err != nil {
		return nil, err
	}
	commands, err := commandsFor(path, file.String, llcArgs)
	return casesOf(file, commands), err
}

func casesOf(file *mir.File, commands [][]string) []mir.Case {
	cases := make([]mir.Case, len(commands))
	for i, args := range commands {
		cases[i] = mir.Case{File: file, Args: args}
	}
	return cases
}

// commandsFor returns llcArgs or, if there are none, the commands in the input's text.
func commandsFor(path string, text func() string, llcArgs []string) ([][]string, error) {
	if len(llcArgs) > 0 {
		return [][]string{mir.Args(llcArgs)}, nil
	}
	commands := mir.Commands(text())
	if len(commands) == 0 {
		return nil, fmt.Errorf("%s: no RUN line runs llc on this file, and it has no 'Program arguments:' line; "+
			"give llc's arguments after '--', as in '-- -mtriple=amdgcn -run-pass=machine-cp'", inputName(path))
	}
	return commands, nil
}
