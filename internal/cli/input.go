package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"mirfuzz/backend"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/paste"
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

// loadFile reads a MIR file in any of the shapes that paste.Read knows. "-" is standard input.
func loadFile(path string) (*mir.File, error) {
	data, err := readInput(path)
	if err != nil {
		return nil, err
	}
	return parseInput(path, data)
}

func parseInput(path string, data []byte) (*mir.File, error) {
	file, err := paste.Read(inputName(path), data)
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

// readCases returns the cases of MIR, LLVM IR or bitcode for l to run, as casesOf does. Those of IR have no function.
func readCases(ctx context.Context, l *backend.LLC, path string, data []byte, llcArgs []string) ([]mir.Case, error) {
	if paste.IsBitcode(data) {
		ir, err := lit.Disassemble(ctx, l, inputName(path), data, llcArgs)
		if err != nil {
			return nil, err
		}
		return pairWithCommands(path, &mir.File{IR: ir}, "", llcArgs, l.Assertions)
	}
	text, err := paste.Decode(inputName(path), data)
	if err != nil {
		return nil, err
	}
	if paste.IsIR(text) {
		return pairWithCommands(path, &mir.File{IR: paste.IR(text)}, text, llcArgs, l.Assertions)
	}
	file, err := parseInput(path, data)
	if err != nil {
		return nil, err
	}
	if len(file.Funcs) > 0 {
		return pairWithCommands(path, file, file.String(), llcArgs, l.Assertions)
	}
	// llc takes a MIR file with only an IR section as it takes IR, unless it is to skip instruction selection.
	cases, err := pairWithCommands(path, &mir.File{IR: file.Module()}, text, llcArgs, l.Assertions)
	if err != nil || !paste.IsIR(file.Module()) || backend.ParseCommand(cases[0].Args).NamesPasses() {
		return nil, fmt.Errorf("%s: there is no machine function in the file", inputName(path))
	}
	return cases, nil
}

// casesOf pairs a MIR file with each command that llcArgs and its own RUN lines give, for an llc
// without assertions. It returns at least one case, and they share the file.
func casesOf(path string, file *mir.File, llcArgs []string) ([]mir.Case, error) {
	return pairWithCommands(path, file, file.String(), llcArgs, false)
}

// pairWithCommands is casesOf for a file whose own commands are in text.
func pairWithCommands(path string, file *mir.File, text string, llcArgs []string, assertions bool) (cases []mir.Case, err error) {
	commands, err := lit.Arguments(inputName(path), text, llcArgs, assertions)
	if err != nil {
		return nil, err
	}
	for _, args := range commands {
		cases = append(cases, mir.Case{File: file, Args: args})
	}
	if len(cases) > 0 {
		return cases, nil
	}
	if c := (mir.Case{File: file}); isIR(file) && !lit.ForHost(c) {
		return []mir.Case{c}, nil
	}
	example := "-mtriple=amdgcn"
	if !isIR(file) {
		example += " -run-pass=machine-cp"
	}
	return nil, fmt.Errorf("%s: %w; give llc's arguments after '--', as in '-- %s'", inputName(path), errNoCommand, example)
}

var errNoCommand = errors.New("no RUN line runs llc on this file, and it has no 'Program arguments:' line")

func isIR(file *mir.File) bool { return len(file.Funcs) == 0 }

// hostHint is what to add to llc's reason for rejecting a case, which often lacks only its target.
func hostHint(c mir.Case) string {
	if isIR(c.File) || !lit.ForHost(c) {
		return ""
	}
	return " (with no -mtriple, llc reads it as code for this machine)"
}
