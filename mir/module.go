package mir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A Module holds the facts of a file's LLVM IR that its machine functions depend on.
type Module struct {
	Triple string
	// Funcs has the functions that the IR defines, by the name that their machine functions have.
	Funcs map[string]IRFunc
	// Results has, for each function that is declared or defined, the words before its name. They end
	// with the attributes and the type of its result: "define dso_local signext i32".
	Results map[string]string
	// Constants has the global variables that are constant.
	Constants map[string]bool
	// Metadata has the text of each numbered node, by its name: "!3".
	Metadata map[string]string

	// definitions has the text of each global variable and named type, by its name with the sigil.
	definitions map[string]string
}

// An IRFunc is what the IR says of a function.
type IRFunc struct {
	// Convention is its calling convention, such as "fastcc", or "" for C's.
	Convention string
	// Attributes is the text of its attributes, and CPU and Features are the values of two of them.
	Attributes, CPU, Features string
	// Local says that only this module can call it.
	Local bool
	// NoAlias says that an argument, or the result of a call, is noalias.
	NoAlias bool
	// Narrowed says that an attribute promises the range, the alignment or the class of a value.
	Narrowed bool

	body string
}

var (
	irSymbol     = regexp.MustCompile(`@("[^"]*"|[-\w$.]+)`)
	irConvention = regexp.MustCompile(`\s(\w+cc|cc \d+|(?:amdgpu|spir|ptx|aarch64|riscv|intel)_\w+)\s`)
	irGroup      = regexp.MustCompile(`\s#\d+\b`)
	irNarrowing  = regexp.MustCompile(`\b(range\(|nofpclass\(|align \d+ [^,]*[%@])`)
)

// ReadModule reads IR as llc prints it, with each declaration on one line. It passes over what it does not know.
func ReadModule(ir string) *Module {
	m := &Module{Funcs: map[string]IRFunc{}, Results: map[string]string{}, Constants: map[string]bool{}, Metadata: map[string]string{}, definitions: map[string]string{}}
	groups, inside, narrowed := map[string]string{}, "", false
	start, at := 0, 0
	for line := range strings.Lines(ir) {
		at += len(line)
		line = strings.TrimSpace(line)
		name, value, _ := strings.Cut(line, " = ")
		switch {
		case strings.HasPrefix(line, "define "):
			inside, start = m.define(line), at
		case line == "}" && inside != "":
			f := m.Funcs[inside]
			f.body = ir[start:at]
			m.Funcs[inside], inside = f, ""
		case strings.HasPrefix(line, "declare "):
			if at := irSymbol.FindStringIndex(line); at != nil {
				m.Results[SymbolName(line[at[0]:at[1]])] = strings.TrimSpace(line[:at[0]])
			}
			narrowed = narrowed || strings.Contains(line, " range(") && !strings.Contains(line, "@llvm.")
		case name == "target triple":
			m.Triple = strings.Trim(value, `"`)
		case strings.HasPrefix(line, "attributes #"):
			groups[strings.TrimPrefix(name, "attributes ")] = value
		case strings.HasPrefix(line, "!"):
			m.Metadata[name] = value
		case strings.HasPrefix(line, "@"):
			if words := strings.Fields(value); slices.Contains(words[:min(len(words), 7)], "constant") {
				m.Constants[SymbolName(name)] = true
			}
			m.definitions[name] = value
		case inside == "" && strings.HasPrefix(value, "type "):
			m.definitions[name] = value
		case inside != "" && (strings.Contains(line, "call ") || strings.Contains(line, "invoke ")) && !strings.Contains(line, "@llvm."):
			f := m.Funcs[inside]
			result, _, _ := strings.Cut(line, "@")
			f.NoAlias = f.NoAlias || strings.Contains(result, " noalias ")
			f.Narrowed = f.Narrowed || strings.Contains(line, "!range") || irNarrowing.MatchString(result+"@")
			m.Funcs[inside] = f
		}
	}
	for name, f := range m.Funcs {
		f.Attributes = irGroup.ReplaceAllStringFunc(f.Attributes, func(group string) string { return " " + groups[group[1:]] })
		f.CPU, f.Features, f.Narrowed = attribute(f.Attributes, "target-cpu"), attribute(f.Attributes, "target-features"), f.Narrowed || narrowed
		m.Funcs[name] = f
	}
	return m
}

// define records the function that a line starts, and returns its name.
func (m *Module) define(line string) string {
	at := irSymbol.FindStringIndex(line)
	if at == nil {
		return ""
	}
	head, rest := line[:at[0]], line[at[1]:]
	f := IRFunc{
		Attributes: rest, Local: strings.Contains(head, " internal ") || strings.Contains(head, " private "),
		NoAlias: strings.Contains(rest, "noalias"), Narrowed: irNarrowing.MatchString(rest),
	}
	if words := irConvention.FindStringSubmatch(head); words != nil && words[1] != "ccc" {
		f.Convention = words[1]
	}
	name := SymbolName(line[at[0]:at[1]])
	m.Funcs[name], m.Results[name] = f, strings.TrimSpace(head)
	return name
}

// AllowsFastMath reports whether the function's attributes let a pass change what floating-point arithmetic gives.
func (f IRFunc) AllowsFastMath() bool { return strings.Contains(f.Attributes, `-fp-math"="true"`) }

func attribute(attributes, key string) string {
	_, rest, _ := strings.Cut(attributes, `"`+key+`"="`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}

// SymbolName returns the name in an operand such as @f or &"a\01b": without its sigil and quotes, and with its escapes read.
func SymbolName(text string) string {
	if len(text) < 2 || text[1] != '"' {
		return text[min(1, len(text)):]
	}
	text = strings.TrimSuffix(text[2:], `"`)
	var name []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:min(i+3, len(text))], 16, 8); err == nil {
				c, i = byte(n), i+2
			} else if text[i+1] == c {
				i++
			}
		}
		name = append(name, c)
	}
	return string(name)
}

var irField = regexp.MustCompile(`(\w+): ("[^"]*"|[!\w]+)`)

// Source returns the place in the source that an instruction comes from, such as "a.c:12:3", or "".
func (m *Module) Source(in *Instr) string {
	fieldsOf := func(node string) map[string]string {
		if text, ok := m.Metadata[node]; ok {
			node = text
		}
		fields := map[string]string{}
		for _, field := range slices.Backward(irField.FindAllStringSubmatch(node, -1)) {
			fields[field[1]] = field[2]
		}
		return fields
	}
	for _, o := range in.Ops {
		if node, ok := strings.CutPrefix(o.Text, "debug-location "); ok && o.Kind == Attr {
			at := fieldsOf(node)
			file := fieldsOf(fieldsOf(at["scope"])["file"])["filename"]
			if at["line"] == "" || at["line"] == "0" || file == "" {
				return ""
			}
			return strings.TrimSuffix(SymbolName("@"+file)+":"+at["line"]+":"+at["column"], ":")
		}
	}
	return ""
}
