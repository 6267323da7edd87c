package reduce

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// Combine returns one file that holds the function of each case, in order and under new names.
// The cases must be such that CanCombine holds for each, and have the same IR section.
func Combine(cases []mir.Case) *mir.File {
	file := &mir.File{IR: cases[0].File.IR}
	var m module
	var def *entity
	if file.IR != "" {
		m = parseModule(file.IR)
		def = m.definition(cases[0].File.Funcs[0].Name())
	}
	for i, c := range cases {
		f := *c.File.Funcs[0]
		f.Fields = slices.Clone(f.Fields)
		f.SetName(combinedName(i))
		if file.Funcs = append(file.Funcs, &f); def != nil {
			start, _ := def.params()
			m = append(m, &entity{def.head[:irFunc.FindStringIndex(def.head)[0]] + "@" + f.Name() + def.head[start:], def.body})
		}
	}
	if def != nil {
		def.declare()
		file.IR = m.String()
	}
	return file
}

// CanCombine reports whether Combine can put variants of a case in one file: it has one function,
// and nothing in its IR section belongs to that function alone.
func CanCombine(c mir.Case) bool {
	if len(c.File.Funcs) != 1 {
		return false
	}
	if ir := c.File.IR; ir != "" {
		if strings.Contains(c.File.Funcs[0].String(), "blockaddress(") { // which names the function by its old name
			return false
		}
		return len(ir) < 4096 && !strings.Contains(ir, "!dbg") && !strings.Contains(ir, "blockaddress") && !strings.Contains(ir, "comdat") &&
			!strings.Contains(ir, "@"+combinedPrefix) && parseModule(ir).definition(c.File.Funcs[0].Name()) != nil
	}
	return !c.File.Funcs[0].NeedsIR()
}

func (m module) definition(name string) *entity {
	if i := slices.IndexFunc(m, func(e *entity) bool { return e.isDefinition() && e.funcName() == name }); i >= 0 {
		return m[i]
	}
	return nil
}

const combinedPrefix = "candidate"

func combinedName(i int) string { return combinedPrefix + strconv.Itoa(i) }
