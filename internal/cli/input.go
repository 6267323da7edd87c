package cli

import (
	"fmt"
	"io"
	"os"

	"mirfuzz/internal/suite"
	"mirfuzz/mir"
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

// parseFuncs is parseInput for a command that needs a machine function.
func parseFuncs(path string, data []byte) (*mir.File, error) {
	file, err := parseInput(path, data)
	if err == nil && len(file.Funcs) == 0 {
		return nil, fmt.Errorf("%s: there is no machine function in the file", inputName(path))
	}
	return file, err
}

// loadFuncs is loadFile for such a command.
func loadFuncs(path string) (*mir.File, error) {
	data, err := readInput(path)
	if err != nil {
		return nil, err
	}
	return parseFuncs(path, data)
}

// parseCases returns the cases of MIR or LLVM IR, as casesOf does. Those of IR have no function.
func parseCases(path string, data []byte, llcArgs []string) ([]mir.Case, error) {
	text, err := mir.Decode(inputName(path), data)
	if err != nil {
		return nil, err
	}
	if mir.IsIR(text) {
		return casesOf(path, &mir.File{IR: text}, llcArgs)
	}
	file, err := parseFuncs(path, data)
	if err != nil {
		return nil, err
	}
	return casesOf(path, file, llcArgs)
}

// casesOf pairs a file with each command that llcArgs and its own RUN lines give. It returns at
// least one case, and they share the file.
func casesOf(path string, file *mir.File, llcArgs []string) (cases []mir.Case, err error) {
	text, example := file.IR, "-mtriple=amdgcn"
	if !isIR(file) {
		text, example = file.String(), example+" -run-pass=machine-cp"
	}
	for _, args := range suite.Combine(llcArgs, mir.Commands(text)) {
		cases = append(cases, mir.Case{File: file, Args: args})
	}
	if len(cases) > 0 {
		return cases, nil
	}
	if c := (mir.Case{File: file}); isIR(file) && !suite.ForHost(c) {
		return []mir.Case{c}, nil
	}
	return nil, fmt.Errorf("%s: no RUN line runs llc on this file, and it has no 'Program arguments:' line; "+
		"give llc's arguments after '--', as in '-- %s'", inputName(path), example)
}

func isIR(file *mir.File) bool { return len(file.Funcs) == 0 }

// hostHint is what to add to llc's reason for rejecting a case, which often lacks only its target.
func hostHint(c mir.Case) string {
	if isIR(c.File) || !suite.ForHost(c) {
		return ""
	}
	return " (with no -mtriple, llc reads it as code for this machine)"
}
