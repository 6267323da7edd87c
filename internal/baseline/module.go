package baseline

import (
	"context"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/verdict"
)

// A module is a file of MIR or of IR. Its functions are known by their index in names.
type module struct {
	file  *mir.File
	names []string
}

func moduleOf(file *mir.File) module {
	m := module{file: file}
	for _, f := range file.Funcs {
		m.names = append(m.names, f.Name())
	}
	if m.isIR() {
		reduce.ExtractIR(file.IR, func(name string) bool {
			m.names = append(m.names, name)
			return true
		})
	}
	return m
}

func (m module) isIR() bool { return len(m.file.Funcs) == 0 }

func (m module) all() []int {
	set := make([]int, len(m.names))
	for i := range set {
		set[i] = i
	}
	return set
}

// subset returns a file in which llc compiles only some of the functions.
func (m module) subset(set []int) *mir.File {
	switch {
	case len(set) == len(m.names):
		return m.file
	case !m.isIR():
		return backend.Subset(m.file, set)
	}
	kept := map[string]bool{}
	for _, i := range set {
		kept[m.names[i]] = true
	}
	return &mir.File{IR: reduce.ExtractIR(m.file.IR, func(name string) bool { return kept[name] })}
}

// A printer runs one build on some functions of a module.
type printer struct {
	check.Checker
	// spelling is the build whose dialect it is given.
	spelling *backend.LLC
	patience backend.Patience
}

// print returns what llc prints of each function of a set. The others have the zero value.
func (p printer) print(ctx context.Context, m module, set []int, args []string) ([]backend.Printed, error) {
	printed := make([]backend.Printed, len(m.names))
	if len(set) == 0 {
		return printed, nil
	}
	c, err := p.spelling.Translate(ctx, mir.Case{File: m.subset(set), Args: args})
	if err != nil {
		return nil, err
	}
	if !backend.ParseCommand(c.Args).PrintsMIR() {
		c.Args = backend.UntilEmission(c.Args)
	}
	if m.isIR() {
		err = p.printIR(ctx, m, set, c.Args, printed)
	} else {
		var some []backend.Printed
		some, err = p.LLC.Print(ctx, c, p.Limits, p.patience)
		for k, one := range some {
			printed[set[k]] = one
		}
	}
	for _, i := range set {
		printed[i].Text = steady(printed[i].Text)
	}
	return printed, err
}

// steady returns llc's output less the addresses of metadata, which differ from run to run.
func steady(output string) string { return mir.ReplaceAddresses(output, "<>") }

// printIR fills in printed for a set of functions of IR. After a failure it goes on with the functions
// that follow, and then compiles again those that llc got through. A failure that names no function counts for all.
func (p printer) printIR(ctx context.Context, m module, set []int, args []string, printed []backend.Printed) error {
	var passed []int
	for failures := 0; len(set) > 0 && (p.patience.Failures == 0 || failures < p.patience.Failures); {
		text := m.subset(set).IR
		run, err := p.LLC.RunText(ctx, []byte(text), backend.IR, args, p.Limits)
		if err != nil {
			return err
		}
		k := -1
		if f := run.Failure; f != nil {
			if failures++; f.Kind == verdict.Hang && p.patience.SkipHang {
				return nil
			}
			if f.Kind == verdict.Hang && len(set) > 1 {
				if f.Func, err = p.StuckAt(ctx, text, args); err != nil {
					return err
				}
				failures += p.patience.Failures
			}
			k = slices.IndexFunc(set, func(i int) bool { return m.names[i] == f.Func })
		}
		if k >= 0 {
			printed[set[k]].Failure = run.Failure
			passed, set = append(passed, set[:k]...), set[k+1:]
		} else {
			documents := backend.Documents(string(run.Output))
			for _, i := range set {
				printed[i] = backend.Printed{Text: documents[m.names[i]], Failure: run.Failure}
			}
			set = nil
		}
		if len(set) == 0 {
			set, passed = passed, nil
		}
	}
	return nil
}
