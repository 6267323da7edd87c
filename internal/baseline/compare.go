package baseline

import (
	"context"
	"slices"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/reduce"
)

// A Pair is a patched llc and its base. It is safe for concurrent use.
type Pair struct{ Patched, Base check.Checker }

// A Comparison says what two builds made of one function.
type Comparison struct {
	Name    string
	Differs bool
	// Patched and Base are nil for a build that gets through it.
	Patched, Base *backend.Failure
}

// Compare runs a case of MIR or IR on both builds, and compares what they print of each function.
// IR goes through the whole pipeline, as far as emission.
func (p Pair) Compare(ctx context.Context, c mir.Case) ([]Comparison, error) {
	m := moduleOf(c.File)
	return p.compare(ctx, m, m.all(), c.Args)
}

// compare is Compare for some of a module's functions.
func (p Pair) compare(ctx context.Context, m module, set []int, args []string) ([]Comparison, error) {
	before, err := m.print(ctx, p.Base, p.Base.LLC, set, args)
	if err != nil {
		return nil, err
	}
	// A failure costs a process's whole output, so the functions that are likely to fail go apart.
	var parts [2][]int
	for _, i := range set {
		if before[i].Failure != nil {
			parts[1] = append(parts[1], i)
		} else {
			parts[0] = append(parts[0], i)
		}
	}
	// Asking how a build spells things takes many processes, and the base's answers are more often cached.
	spelling := p.Patched.LLC
	if p.Patched.LLC.Version == p.Base.LLC.Version {
		spelling = p.Base.LLC
	}
	comparisons := make([]Comparison, len(m.names))
	for _, part := range parts {
		after, err := m.print(ctx, p.Patched, spelling, part, args)
		if err != nil {
			return nil, err
		}
		for _, i := range part {
			was, is := before[i].Failure, after[i].Failure
			same := before[i].Text == after[i].Text && before[i].Text != ""
			if was != nil && is != nil {
				same = was.Family == is.Family
			}
			comparisons[i] = Comparison{Name: m.names[i], Differs: !same, Patched: is, Base: was}
		}
	}
	return comparisons, nil
}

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

// print returns what an llc prints of each function of a set, given in the spelling of another. The others have the zero value.
func (m module) print(ctx context.Context, ck check.Checker, spelling *backend.LLC, set []int, args []string) ([]backend.Printed, error) {
	printed := make([]backend.Printed, len(m.names))
	if len(set) == 0 {
		return printed, nil
	}
	c, err := spelling.Translate(ctx, mir.Case{File: m.subset(set), Args: args})
	if err != nil {
		return nil, err
	}
	if !backend.ParseCommand(c.Args).PrintsMIR() {
		c.Args = backend.UntilEmission(c.Args)
	}
	if m.isIR() {
		return printed, m.printIR(ctx, ck, set, c.Args, printed)
	}
	some, err := ck.LLC.Print(ctx, c, ck.Limits)
	for k, one := range some {
		printed[set[k]] = one
	}
	return printed, err
}

// printIR fills in printed for a set of functions of IR. After a failure it goes on with the functions
// that follow, and then compiles again those that llc got through. A failure that names no function counts for all.
func (m module) printIR(ctx context.Context, ck check.Checker, set []int, args []string, printed []backend.Printed) error {
	var passed []int
	for len(set) > 0 {
		run, err := ck.LLC.RunText(ctx, []byte(m.subset(set).IR), backend.IR, args, ck.Limits)
		if err != nil {
			return err
		}
		k := -1
		if run.Failure != nil {
			k = slices.IndexFunc(set, func(i int) bool { return m.names[i] == run.Failure.Func })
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
