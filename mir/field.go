package mir

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// NewFunc returns a function that has a name and nothing else.
func NewFunc(name string) *Func {
	f := &Func{}
	f.SetName(name)
	return f
}

// Name returns the function's name.
func (f *Func) Name() string { return f.Get("name") }

// SetName renames the function, but not its definition in the IR section.
func (f *Func) SetName(name string) {
	if strings.ContainsFunc(name, func(r rune) bool { return !strconv.IsPrint(r) }) {
		name = strconv.Quote(name) // Go's escapes are YAML's too
	} else if strings.ContainsFunc(name, func(r rune) bool { return r > 127 || r == '-' || r != '.' && !isNameChar(byte(r)) }) {
		name = "'" + strings.ReplaceAll(name, "'", "''") + "'"
	}
	f.Set("name", name)
}

// Field returns the field with this key, or nil.
func (f *Func) Field(key string) *Field {
	for i := range f.Fields {
		if f.Fields[i].Key == key {
			return &f.Fields[i]
		}
	}
	return nil
}

// Get returns the value of a field that holds one scalar, or "" if there is no such field.
func (f *Func) Get(key string) string {
	if field := f.Field(key); field != nil {
		return scalar(field.value())
	}
	return ""
}

// Set gives a field a value, which is YAML. One of several lines starts with a newline and is indented.
func (f *Func) Set(key, value string) {
	src := f.source()
	if !strings.HasPrefix(value, "\n") {
		value = " " + value
	}
	text := src.keyIndent + key + ":" + strings.ReplaceAll(strings.TrimRight(value, "\n"), "\n", "\n"+src.keyIndent) + "\n"
	if field := f.Field(key); field != nil {
		field.Text = text
		return
	}
	f.Fields = slices.Insert(f.Fields, max(0, len(f.Fields)-src.afterBody), Field{key, text})
}

// Delete removes a field.
func (f *Func) Delete(key string) {
	f.Fields = slices.DeleteFunc(f.Fields, func(field Field) bool { return field.Key == key })
}

// value returns all that follows the key's colon.
func (field *Field) value() string {
	_, value, _ := strings.Cut(field.Text, ":")
	return value
}

// An Entry is the text of one mapping: an item of a list such as "registers" or "stack", or a
// whole field such as "frameInfo".
//
// Entries are scanned by hand because "registers" has one for each virtual register, and is read for
// each function that llc prints. The YAML library takes 30 times the CPU time (BenchmarkYAML). The
// scanner can be misled by a string that looks like YAML, so read names and constants with
// [Func.StackObjects] and [Func.Constants].
type Entry string

// Entries returns the items of a field that is a list of mappings.
func (f *Func) Entries(key string) []Entry {
	field := f.Field(key)
	if field == nil {
		return nil
	}
	value := field.value()
	var entries []Entry
	if flow := strings.TrimSpace(value); strings.HasPrefix(flow, "[") {
		for item := range strings.SplitAfterSeq(flow, "}") {
			if i := strings.IndexByte(item, '{'); i >= 0 {
				entries = append(entries, Entry(item[i:]))
			}
		}
		return entries
	}
	pos, start, depth := 0, 0, -1
	for line := range strings.Lines(value) {
		n := len(indentOf(line))
		switch {
		case isBlankOrComment(line):
		case line[n] == '-' && (depth < 0 || n == depth):
			start, depth = pos, n
			entries = append(entries, Entry(line))
		case depth >= 0:
			entries[len(entries)-1] = Entry(value[start : pos+len(line)])
		}
		pos += len(line)
	}
	return entries
}

// Get returns the scalar that the first "key:" in the entry holds, or "".
func (e Entry) Get(key string) string {
	for s, from := string(e), 0; ; {
		i := strings.Index(s[from:], key)
		if i < 0 {
			return ""
		}
		i += from
		from = i + len(key)
		if from == len(s) || s[from] != ':' || i > 0 && isNameChar(s[i-1]) {
			continue
		}
		value := strings.TrimLeft(s[from+1:], " \t")
		if end := strings.IndexAny(value, ",}\n"); end >= 0 && value[0] != '\'' && value[0] != '"' {
			value = value[:end]
		}
		return scalar(value)
	}
}

// scalar returns the YAML scalar at the start of text, without its quotes or a comment after it.
func scalar(text string) string {
	text = strings.TrimLeft(text, " \t\r\n")
	if text == "" || text[0] == '#' {
		return ""
	}
	if quote := text[:1]; quote == `'` || quote == `"` {
		for i := 1; i < len(text); i++ {
			switch {
			case text[i] == '\n':
				return text[1:i]
			case strings.HasPrefix(text[i:], `''`) && quote == `'`, text[i] == '\\' && quote == `"`:
				i++
			case text[i] == '"' && quote == `"` && strings.Contains(text[:i], `\`):
				value := text[1:i]
				_ = yaml.Unmarshal([]byte(text[:i+1]), &value) // an escape that YAML lacks stays as written, for llc to refuse
				return value
			case text[i] == quote[0]:
				return strings.ReplaceAll(text[1:i], quote+quote, quote)
			}
		}
	}
	text, _, _ = strings.Cut(text, "\n")
	text, _, _ = strings.Cut(text, " #")
	return strings.TrimSpace(text)
}

// A VirtReg is what a function says about one of its virtual registers.
type VirtReg struct {
	Class string // a class, a bank or "_"
	Type  string // "s32", or "" if it has none
}

// VirtRegs returns the class and type of each virtual register that the body names, whether they
// are given on an operand or in the "registers" list.
func (f *Func) VirtRegs() map[string]VirtReg {
	regs := make(map[string]VirtReg, f.NumInstrs())
	for in := range f.Instrs {
		for i := range in.Ops {
			o := &in.Ops[i]
			if o.Kind != Virt {
				continue
			}
			was, seen := regs[o.Text]
			r := was
			if o.Class != "" {
				r.Class = o.Class
			}
			if o.Type != "" {
				r.Type = o.Type
			}
			if !seen || r != was {
				regs[o.Text] = r
			}
		}
	}
	for _, r := range regs {
		if r.Class == "" {
			f.addListedClasses(regs)
			break
		}
	}
	return regs
}

func (f *Func) addListedClasses(regs map[string]VirtReg) {
	for _, e := range f.Entries("registers") {
		name := "%" + e.Get("id")
		if r, ok := regs[name]; ok && r.Class == "" {
			r.Class = e.Get("class")
			regs[name] = r
		}
	}
}
