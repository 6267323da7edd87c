package reduce

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/internal/mir"
	"mirfuzz/internal/target"
)

// dropIR deletes the IR section, and debug information with it.
func dropIR(d *draft) {
	if d.first() && d.file.IR != "" && d.take(0, 0) {
		d.dropIR()
	}
}

var irTargetSettings = []struct {
	flag string
	re   *regexp.Regexp
}{
	{"mtriple", regexp.MustCompile(`target triple = "([^"]+)"`)},
	{"mcpu", regexp.MustCompile(`"target-cpu"="([^"]+)"`)},
	{"mattr", regexp.MustCompile(`"target-features"="([^"]+)"`)},
}

// dropIR moves what the section says of the target to the arguments.
func (d *draft) dropIR() {
	for _, f := range d.file.Funcs {
		f.DetachIR()
		f.DropDebugInfo()
		d.spoiled = d.spoiled || f.NeedsIR()
	}
	m := parseModule(d.file.IR)
	for _, e := range m {
		e.body = nil
	}
	ir := m.collect(d.file).String()
	for _, setting := range irTargetSettings {
		if match := setting.re.FindStringSubmatch(ir); match != nil && target.Flag(d.args, setting.flag) == "" {
			d.args = append(slices.Clip(d.args), "-"+setting.flag+"="+match[1])
		}
	}
	d.file.IR = ""
}

// stubIR empties the bodies of the IR functions, and deletes what nothing then names.
//
//	define i32 @f(ptr %p) #0 { ... }   =>   define i32 @f(ptr %p) #0 { unreachable }
func stubIR(d *draft) {
	if !d.first() || d.file.IR == "" {
		return
	}
	switch {
	case d.take(0, 0):
		for _, f := range d.file.Funcs {
			f.DropDebugInfo()
		}
		d.file.IR = irDebugAttachment.ReplaceAllString(d.file.IR, "")
		d.stubIR()
	case d.take(1, 0):
		d.stubIR()
	case d.take(2, 0):
		d.file.IR = parseModule(d.file.IR).collect(d.file).String()
	}
}

var irDebugAttachment = regexp.MustCompile(`,? !dbg !\d+`)

func (d *draft) stubIR() {
	for _, f := range d.file.Funcs {
		f.DetachIR()
	}
	m := parseModule(d.file.IR)
	for _, e := range m {
		switch {
		case !e.isDefinition():
		case d.file.Func(e.funcName()) == nil:
			e.declare()
		default:
			e.body = []string{"unreachable"}
		}
	}
	d.file.IR = m.collect(d.file).String()
}

// editModule runs an edit of the whole IR section, once for the file.
func (d *draft) editModule(edit func(module) module) {
	if !d.first() || d.file.IR == "" {
		return
	}
	before := d.taken
	if m := edit(parseModule(d.file.IR)); d.taken > before {
		d.file.IR = m.collect(d.file).String()
	}
}

// dropIREntities deletes the lines that nothing can name, such as the data layout and module flags.
func dropIREntities(d *draft) {
	d.editModule(func(m module) module {
		return slices.DeleteFunc(m, func(e *entity) bool {
			if strings.HasPrefix(e.head, "target triple") && target.Flag(d.args, "mtriple") == "" {
				return false
			}
			return e.name() == "" && strings.Contains(e.head, " = ") && d.takeNamed(0, 0, e.head)
		})
	})
}

// simplifyIRHeaders takes parameters and attributes from functions.
func simplifyIRHeaders(d *draft) {
	d.editModule(func(m module) module {
		for _, e := range m {
			dropWords := func(text string) string {
				return strings.Join(strings.Fields(irWord.ReplaceAllStringFunc(text, func(word string) string {
					if d.takeNamed(0, 0, e.name()+" "+word) {
						return ""
					}
					return word
				})), " ")
			}
			if head, group, ok := strings.Cut(e.head, "{"); ok && strings.HasPrefix(head, "attributes ") {
				// A group may not be empty; the function's reference to it goes instead.
				if group = dropWords(group); group != "}" {
					e.head = head + "{ " + group
				}
				continue
			}
			if e.funcName() == "" {
				continue
			}
			start, end := e.params()
			at := irFunc.FindStringIndex(e.head)[0]
			before, name, params, after := e.head[:at], e.head[at:start], e.head[start:end], dropWords(e.head[end:])
			keyword, _, _ := strings.Cut(before, " ")
			stub := len(e.body) == 0 || len(e.body) == 1 && (e.body[0] == "unreachable" || e.body[0] == "ret void")
			if stub && !strings.HasPrefix(name, "@llvm.") {
				if params != "()" && d.takeNamed(0, 1, name) {
					params = "()"
				}
				plain := keyword + " " + irConvention.FindString(before) + "void "
				if before != plain && d.takeNamed(0, 2, name) {
					before = plain
				}
			}
			e.head = strings.TrimSpace(before + name + params + " " + after)
		}
		return m
	})
}

var (
	irConvention = regexp.MustCompile(`\b(\w+cc|cc ?\d+|amdgpu_\w+|\w+_pcs|\w+_kernel) `)
	irTerminator = regexp.MustCompile(`^(%\S+ = )?(ret|br|switch|indirectbr|invoke|callbr|resume|unreachable|catch\w*|cleanup\w*|landingpad|to|i\d+|\]|\S+:)( |$)`)
)

// dropIRInstrs deletes, from bodies that have to stay, the instructions whose values nothing names.
func dropIRInstrs(d *draft) {
	d.editModule(func(m module) module {
		inMIR := map[string]bool{}
		for _, name := range namesIn(d.file) {
			inMIR[strings.Replace(name, "%ir.", "%", 1)] = true
		}
		for _, f := range d.file.Funcs {
			for _, object := range f.Entries("stack") {
				inMIR["%"+object.Get("name")] = true
			}
		}
		for _, e := range m {
			count := map[string]int{}
			for _, name := range names(e.body...) {
				count[name]++
			}
			for i, line := range slices.Backward(e.body) {
				value, _, defines := strings.Cut(line, " = ")
				numbered := defines && len(value) > 1 && '0' <= value[1] && value[1] <= '9'
				if irTerminator.MatchString(line) || numbered || defines && (count[value] > 1 || inMIR[value]) || !d.takeNamed(i, 0, e.name()) {
					continue
				}
				e.body = slices.Delete(e.body, i, i+1)
			}
		}
		return m
	})
}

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
