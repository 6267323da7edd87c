package reduce

import (
	"encoding/hex"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/mir"
)

// A module is an IR section, cut into its top-level entities. It is handled as text, which is
// enough to see what names what.
type module []*entity

// An entity is a function, a global, a type, a group of attributes, a piece of metadata or a
// line such as the triple.
type entity struct {
	head string
	body []string // of a definition, without the closing brace
}

var (
	irToken   = regexp.MustCompile(`[@%$!#]("[^"]*"|[-\w$.]+)`)
	irFunc    = regexp.MustCompile(`@("[^"]*"|[-\w$.]+)\s*\(`)
	irWord    = regexp.MustCompile(`![\w.]+ !\d+|(align|section|gc) \S+|personality .*?@\S+|("[^"]*"|\([^()]*\)|[^\s"(){}])+`)
	irLinkage = regexp.MustCompile(`\b(internal|private|linkonce_odr|linkonce|weak_odr|weak|available_externally) `)
)

func parseModule(section string) (m module) {
	var open *entity
	_, text, _ := strings.Cut(section, "\n")
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(withoutComment(line))
		switch {
		case line == "" || line == "..." || line[0] == '#':
		case open != nil && open.body == nil && line == "{":
			open.body = []string{}
		case open != nil && line == "}":
			open = nil
		case open != nil:
			if open.body = append(open.body, line); strings.HasSuffix(line, "}") && !strings.Contains(line, "{") {
				open.body[len(open.body)-1], open = strings.TrimSpace(strings.TrimSuffix(line, "}")), nil
			}
		case strings.HasPrefix(line, "define "):
			e := &entity{head: line}
			m, open = append(m, e), e
			_, end := e.params()
			if head, rest, ok := strings.Cut(line[end:], "{"); ok {
				e.head, e.body = strings.TrimSpace(line[:end]+head), []string{}
				if rest = strings.TrimSpace(rest); strings.HasSuffix(rest, "}") {
					rest, open = strings.TrimSpace(strings.TrimSuffix(rest, "}")), nil
				}
				if rest != "" {
					e.body = append(e.body, rest)
				}
			}
		default:
			m = append(m, &entity{head: line})
		}
	}
	return m
}

func withoutComment(line string) string {
	quoted := false
	for i, c := range line {
		if quoted = quoted != (c == '"'); c == ';' && !quoted {
			return line[:i]
		}
	}
	return line
}

// String returns m as the IR section of a MIR file.
func (m module) String() string {
	var b strings.Builder
	b.WriteString("--- |\n")
	for _, e := range m {
		switch b.WriteString("  " + e.head); {
		case !e.isDefinition():
		case len(e.body) == 1:
			b.WriteString(" { " + e.body[0] + " }")
		default:
			b.WriteString(" {\n    " + strings.Join(e.body, "\n    ") + "\n  }")
		}
		b.WriteString("\n")
	}
	return b.String() + "...\n"
}

// text returns m as a file of LLVM IR.
func (m module) text() string {
	var b strings.Builder
	for _, e := range m {
		if b.WriteString(e.head); e.isDefinition() {
			b.WriteString(" {\n  " + strings.Join(e.body, "\n  ") + "\n}")
		}
		b.WriteString("\n")
	}
	return b.String()
}

func (e *entity) isDefinition() bool { return strings.HasPrefix(e.head, "define ") }

// name returns what other entities call e, or "" if they cannot.
func (e *entity) name() string {
	if name := e.funcName(); name != "" {
		return "@" + name
	}
	name := irToken.FindString(e.head)
	if name == "" || !strings.HasPrefix(strings.TrimPrefix(e.head, "attributes "), name) || name[0] == '!' && (name[1] < '0' || name[1] > '9') {
		return ""
	}
	return unquoteName(name)
}

func (e *entity) funcName() string {
	if !e.isDefinition() && !strings.HasPrefix(e.head, "declare ") {
		return ""
	}
	if match := irFunc.FindStringSubmatch(e.head); match != nil {
		return unquoteName(match[1])
	}
	return ""
}

var irEscape = regexp.MustCompile(`\\(\\|[[:xdigit:]]{2})`)

// unquoteName returns the bytes that a name of the IR stands for: @"a\3Ab" is @a:b.
func unquoteName(name string) string {
	if !strings.Contains(name, `"`) {
		return name
	}
	return irEscape.ReplaceAllStringFunc(strings.ReplaceAll(name, `"`, ""), func(escape string) string {
		if b, err := hex.DecodeString(escape[1:]); err == nil {
			return string(b)
		}
		return `\`
	})
}

// params returns where a function's parameters start and end in its head, parentheses included.
func (e *entity) params() (start, end int) {
	at := irFunc.FindStringIndex(e.head)
	if at == nil {
		return len(e.head), len(e.head)
	}
	depth := 0
	for i := at[1] - 1; i < len(e.head); i++ {
		switch e.head[i] {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return at[1] - 1, i + 1
			}
		}
	}
	return at[1] - 1, len(e.head)
}

// declare turns a definition into a declaration.
func (e *entity) declare() {
	_, end := e.params()
	e.head, e.body = "declare"+irLinkage.ReplaceAllString(strings.TrimPrefix(e.head[:end], "define"), ""), nil
}

// names returns the names that the texts mention.
func names(texts ...string) (found []string) {
	for _, text := range texts {
		if strings.ContainsAny(text, "@%$!#") {
			for _, name := range irToken.FindAllString(text, -1) {
				found = append(found, unquoteName(name))
			}
		}
	}
	return found
}

// namesIn returns the names of the IR section that the machine functions mention.
func namesIn(file *mir.File) (found []string) {
	for _, f := range file.Funcs {
		found = append(found, "@"+f.Name())
		for _, field := range f.Fields {
			if field.Key != "registers" {
				found = append(found, names(field.Text)...)
			}
		}
		for _, b := range f.Blocks {
			found = append(found, names(b.Attrs)...)
			for _, in := range b.Instrs {
				found = append(found, names(in.Mem)...)
				for _, o := range in.Ops {
					if !o.IsReg() {
						found = append(found, names(o.Text)...)
					}
				}
			}
		}
	}
	return found
}

// collect deletes the entities that neither the machine functions nor the nameless entities lead to.
// The list of compile units does not keep them alive, but stays if one of them does.
func (m module) collect(file *mir.File) module {
	byName, live := map[string]*entity{}, map[*entity]bool{}
	work := namesIn(file)
	for _, e := range m {
		if name := e.name(); name != "" {
			byName[name] = e
		} else if !strings.HasPrefix(e.head, "!llvm.dbg.cu") && !strings.HasPrefix(e.head, "!llvm.ident") && !strings.HasPrefix(e.head, "source_filename") {
			live[e], work = true, append(work, names(e.head)...)
		}
	}
	mark := func() {
		for ; len(work) > 0; work = work[1:] {
			if e := byName[work[0]]; e != nil && !live[e] {
				live[e], work = true, append(append(work, names(e.head)...), names(e.body...)...)
				if strings.Contains(e.head, " comdat") {
					work = append(work, "$"+work[0][1:])
				}
			}
		}
	}
	mark()
	for _, e := range m {
		if strings.HasPrefix(e.head, "!llvm.dbg.cu") && slices.ContainsFunc(names(e.head), func(name string) bool { return live[byName[name]] }) {
			live[e], work = true, names(e.head)
			mark()
		}
	}
	// Globals that have only a number must be numbered without gaps.
	return slices.DeleteFunc(m, func(e *entity) bool {
		name := e.name()
		return !live[e] && (len(name) < 2 || name[0] != '@' && name[0] != '%' || name[1] < '0' || name[1] > '9')
	})
}
