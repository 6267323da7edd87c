package reduce

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// strip tries to delete, in one step, what is seldom needed and makes every candidate slow: the
// functions that llc did not name, the IR section and the "registers" list.
func strip(d *draft) {
	blamed := d.file.Func(d.base.opts.Func)
	if len(d.file.Funcs) == 1 {
		blamed = d.f
	}
	if d.f != blamed {
		return
	}
	others, listed := len(d.file.Funcs) > 1, d.f.Field("registers") != nil
	if !others && d.base.instrs <= smallCase && !listed && d.base.opts.Batches == nil {
		return
	}
	for i, step := range []struct{ ir, body, list bool }{
		{true, true, true}, {false, true, true}, {false, false, true}, {true, true, false}, {false, false, false},
	} {
		if step.body && d.file.IR == "" || step.list && !listed && !step.body && !others || !step.list && !listed ||
			!step.list && !step.ir && !others || !d.take(i, 0) {
			continue
		}
		d.keepFuncs(func(f *mir.Func) bool { return f == blamed })
		if step.list {
			d.f.Delete("registers")
		}
		if step.ir {
			d.dropIR()
		} else if step.body {
			d.stubIR()
		}
	}
}

// dropFuncs deletes functions.
func dropFuncs(d *draft) {
	if !d.first() || len(d.file.Funcs) == 1 {
		return
	}
	gone := map[*mir.Func]bool{}
	for _, f := range d.file.Funcs {
		gone[f] = d.takeNamed(0, 0, f.Name())
	}
	if d.taken > 0 {
		d.keepFuncs(func(f *mir.Func) bool { return !gone[f] })
	}
}

// Extract returns a file with one of the functions of another, and what that needs of the IR section.
func Extract(file *mir.File, f *mir.Func) *mir.File {
	d := draft{file: &mir.File{IR: file.IR, Funcs: slices.Clone(file.Funcs)}}
	d.keepFuncs(func(other *mir.Func) bool { return other == f })
	return d.file
}

// ExtractIR returns a module of LLVM IR in which only the functions to keep have bodies. One that an
// alias names keeps its body too, as LLVM demands.
func ExtractIR(ir string, keep func(name string) bool) string {
	m := parseModule("\n" + ir)
	aliased := map[string]bool{}
	for _, e := range m {
		if e.funcName() == "" && (strings.Contains(e.head, " alias ") || strings.Contains(e.head, " ifunc ") || strings.Contains(e.head, "blockaddress(")) {
			for _, name := range names(e.head) {
				aliased[name] = true
			}
		}
	}
	for _, e := range m {
		if e.isDefinition() && !keep(e.funcName()) && !aliased[e.name()] {
			e.declare()
		}
	}
	return m.text()
}

// keepFuncs deletes the other functions, and their definitions in the IR section.
func (d *draft) keepFuncs(keep func(*mir.Func) bool) {
	gone := map[string]bool{}
	d.file.Funcs = slices.DeleteFunc(d.file.Funcs, func(f *mir.Func) bool {
		gone[f.Name()] = !keep(f)
		return !keep(f)
	})
	if d.file.IR == "" || len(gone) == len(d.file.Funcs) {
		return
	}
	m := parseModule(d.file.IR)
	for _, e := range m {
		if e.isDefinition() && gone[e.funcName()] {
			e.declare()
		}
	}
	d.file.IR = m.collect(d.file).String()
}
