package lit

import (
	"context"
	"fmt"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

// Disassemble returns the text of a bitcode file, for the target that args name if it names none.
// It has l print the module before its first pass: an llvm-dis of the same release may be missing,
// and there is none beside a wrapper script.
func Disassemble(ctx context.Context, l *backend.LLC, name string, bitcode []byte, args []string) (string, error) {
	// With -mcpu or -mattr, llc would write them into each function's attributes.
	command := userOptions(args).TargetOptions().Without("mcpu", "mattr").
		With(backend.NewOption("stop-before", "pre-isel-intrinsic-lowering"))
	result, err := l.RunText(ctx, bitcode, backend.IR, command.Args(), backend.Limits{})
	if err != nil {
		return "", err
	}
	if result.Failure != nil {
		return "", fmt.Errorf("%s: %v cannot read the bitcode: %s", name, l, result.Failure.Title)
	}
	file, err := mir.Parse(name+" (as llc prints it)", string(result.Output))
	if err != nil {
		return "", err
	}
	return file.Module(), nil
}
