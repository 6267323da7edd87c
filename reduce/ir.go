package reduce

import (
	"regexp"
	"slices"
	"strings"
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
		d.invalid = d.invalid || f.NeedsIR()
	}
	m := parseModule(d.file.IR)
	for _, e := range m {
		e.body = nil
	}
	ir := m.collect(d.file).String()
	for _, setting := range irTargetSettings {
		if match := setting.re.FindStringSubmatch(ir); match != nil && d.base.opts.OptionValue != nil && d.option(setting.flag) == "" {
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
			if strings.HasPrefix(e.head, "target triple") && d.option("mtriple") == "" {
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
