package mir

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Tidy puts the file in the shape that LLVM's reviewers ask for: no field at its default, classes
// on the defs in place of a "registers" list, and all that Respell does. It keeps every instruction
// and comment. CHECK lines that spell out a register's or a block's number are not updated.
func (file *File) Tidy(isInfoDefault InfoDefault) {
	for _, f := range file.Funcs {
		f.spellClasses()
		f.dropPlainRegisters()
	}
	DropDefaults(file, isInfoDefault)
	file.Respell()
}

// Respell numbers each function's blocks, virtual registers and other objects in order, and lays the file out as
// llc does. The function that llc builds from it stays the same.
func (file *File) Respell() {
	if file.IR != "" {
		lines := strings.Split(strings.TrimSpace(file.IR), "\n")
		if lines = lines[1:]; len(lines) > 0 && isMarker(lines[len(lines)-1]) {
			lines = lines[:len(lines)-1]
		}
		indentIR(lines)
		file.IR = "--- |\n" + strings.TrimRight(strings.Join(lines, "\n"), "\n") + "\n...\n"
	}
	for _, f := range file.Funcs {
		f.spellClasses()
		f.renumber()
		f.renumberObjects()
		f.layOut()
	}
	file.Head, file.Tail = commentLines(file.Head, '#', ""), commentLines(file.Tail, '#', "")
}

// spellClasses gives each virtual register's class and type on its defs or, if it has none, on its uses.
func (f *Func) spellClasses() {
	regs := f.VirtRegs()
	defined := make(map[string]bool, len(regs))
	for in := range f.Instrs {
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == Virt && o.Has(Def) {
				defined[o.Text] = true
			}
		}
	}
	for in := range f.Instrs {
		for i := range in.Ops {
			o := &in.Ops[i]
			if o.Kind != Virt {
				continue
			}
			r := regs[o.Text]
			switch {
			case !o.Has(Def) && defined[o.Text]:
				r = VirtReg{}
			case o.Tied > 0: // llc reads a tie or a type, not both
				r.Type = ""
			case r.Class == "" && r.Type != "":
				r.Class = "_"
			}
			o.Class, o.Type = r.Class, r.Type
		}
	}
}

// dropPlainRegisters keeps only those entries of "registers" that say more than the body does.
func (f *Func) dropPlainRegisters() {
	field := f.Field("registers")
	if field == nil {
		return
	}
	inBody, inFields := f.VirtRegs(), map[string]bool{}
	for _, other := range f.Fields {
		for _, name := range quotedVirt.FindAllString(other.Text, -1) {
			inFields[strings.Trim(name, `'"`)] = true
		}
	}
	var list strings.Builder
	for _, e := range f.Entries("registers") {
		name := "%" + e.Get("id")
		_, used := inBody[name]
		hint, flags := e.Get("preferred-register"), strings.Trim(e.Get("flags"), "[] ")
		if used && hint == "" && flags == "" || !used && !inFields[name] {
			continue
		}
		list.WriteString("\n  - { id: " + name[1:] + ", class: " + e.Get("class"))
		if hint != "" {
			list.WriteString(", preferred-register: '" + hint + "'")
		}
		if flags != "" {
			list.WriteString(", flags: [ " + flags + " ]")
		}
		list.WriteString(" }")
	}
	comments := commentLines(field.Text, '#', "")
	f.Set("registers", list.String())
	field.Text += comments
}

var (
	quotedVirt = regexp.MustCompile(`['"]%\d+['"]`)
	entryID    = regexp.MustCompile(`(^|[\s{,])id: *\d+`)
	blockText  = regexp.MustCompile(`%bb\.\d+`)
)

func (f *Func) renumber() {
	blocks := make(map[int]int, len(f.Blocks))
	for i, b := range f.Blocks {
		blocks[b.ID], b.ID = i, i
	}
	block := func(id int) int {
		if n, ok := blocks[id]; ok {
			return n
		}
		return id + len(blocks) // a block that does not exist stays one
	}
	blocksIn := func(text string) string {
		if !strings.Contains(text, "%bb.") {
			return text
		}
		return blockText.ReplaceAllStringFunc(text, func(ref string) string {
			id, _ := strconv.Atoi(ref[len("%bb."):])
			return "%bb." + strconv.Itoa(block(id))
		})
	}
	regs := map[string]string{}
	reg := func(name string) string {
		if regs[name] == "" {
			regs[name] = VirtName(len(regs))
		}
		return regs[name]
	}
	for _, b := range f.Blocks {
		for i := range b.Succs {
			b.Succs[i].ID = block(b.Succs[i].ID)
		}
		for _, in := range b.Instrs {
			for i := range in.Ops {
				switch o := &in.Ops[i]; {
				case o.Kind == BlockRef:
					o.Imm = int64(block(int(o.Imm)))
				case o.Kind == Virt && isDigit(o.Text[1]):
					o.Text = reg(o.Text)
				case o.Kind == Other:
					o.Text = blocksIn(o.Text)
				}
			}
		}
	}
	for i := range f.Fields {
		field := &f.Fields[i]
		if field.Key == "registers" {
			field.Text = entryID.ReplaceAllStringFunc(field.Text, func(id string) string {
				before, number, _ := strings.Cut(id, ":")
				return before + ": " + reg("%" + strings.TrimSpace(number))[1:]
			})
		}
		field.Text = quotedVirt.ReplaceAllStringFunc(blocksIn(field.Text), func(name string) string {
			return "'" + reg(name[1:len(name)-1]) + "'"
		})
	}
}

// objectLists are the fields that list numbered objects, and how the rest of a function names one.
var objectLists = []struct {
	key string
	ref *regexp.Regexp
}{
	{"stack", regexp.MustCompile(`%stack\.\d+`)},
	{"fixedStack", regexp.MustCompile(`%fixed-stack\.\d+`)},
	{"constants", regexp.MustCompile(`%const\.\d+`)},
	{"jumpTable", regexp.MustCompile(`%jump-table\.\d+`)},
}

// renumberObjects numbers the items of each list in order, as llc does when it reads them.
func (f *Func) renumberObjects() {
	for _, list := range objectLists {
		field := f.Field(list.key)
		if field == nil {
			continue
		}
		numbers, moved := map[string]int{}, false
		var text strings.Builder
		for line := range strings.Lines(field.Text) {
			if !isBlankOrComment(line) {
				line = entryID.ReplaceAllStringFunc(line, func(id string) string {
					before, id, _ := strings.Cut(id, ":")
					id, n := strings.TrimSpace(id), len(numbers)
					numbers[id], moved = n, moved || id != strconv.Itoa(n)
					return before + ": " + strconv.Itoa(n)
				})
			}
			text.WriteString(line)
		}
		if !moved {
			continue
		}
		field.Text = text.String()
		last := 0
		replace := func(text string) string {
			return list.ref.ReplaceAllStringFunc(text, func(ref string) string {
				prefix, id, _ := strings.Cut(ref, ".")
				n, ok := numbers[id]
				if !ok {
					n = len(numbers) // an object that does not exist stays one
				}
				last = n
				return prefix + "." + strconv.Itoa(n)
			})
		}
		for in := range f.Instrs {
			in.Mem = replace(in.Mem)
			for i := range in.Ops {
				if o := &in.Ops[i]; (o.Kind == Stack || o.Kind == Other) && list.ref.MatchString(o.Text) {
					if o.Text = replace(o.Text); o.Kind == Stack {
						o.Imm = int64(last)
					}
				}
			}
		}
		for i := range f.Fields {
			f.Fields[i].Text = replace(f.Fields[i].Text)
		}
	}
}

// layOut forgets how the function was spaced and indented, and keeps its comments.
func (f *Func) layOut() {
	old, src := f.source(), *newFuncSource
	src.lead = commentLines(old.lead, '#', "") + "---\n"
	src.bodyTail = commentLines(old.bodyTail, ';', "    ") + commentLines(old.bodyTail, '#', "")
	if len(f.Blocks) == 0 {
		src.bodyKey, src.bodyTail = "", commentLines(old.bodyTail, '#', "")
	}
	for i := range f.Fields {
		field := &f.Fields[i]
		lines := strings.Split(strings.TrimRight(withoutBlankLines(field.Text), "\n"), "\n")
		for k, line := range lines {
			line = strings.TrimRight(strings.TrimPrefix(line, old.keyIndent), " \t")
			if key, value, ok := splitKey(line); ok {
				line = indentOf(line) + strings.TrimSpace(key+": "+strings.TrimSpace(value))
			}
			lines[k] = line
		}
		field.Text = strings.Join(lines, "\n") + "\n"
	}
	for i, b := range f.Blocks {
		header := trailingComments(b.src)
		b.Lead, b.src = commentLines(b.Lead, ';', "  "), ""
		if !slices.ContainsFunc(b.Succs, func(s Succ) bool { return s.Prob != b.Succs[0].Prob }) {
			for k := range b.Succs {
				b.Succs[k].Prob = ""
			}
		}
		for _, in := range b.Instrs {
			in.Lead, in.src, header = header+commentLines(in.Lead, ';', "    ")+trailingComments(in.src), "", ""
		}
		if b.Lead += strings.ReplaceAll(header, "    ;", "  ;"); i == 0 {
			src.first = b.Lead
		}
	}
	f.src = &src
}

// trailingComments returns the comments in lines of a body, each on a line of its own.
func trailingComments(src string) (comments string) {
	for line := range strings.Lines(src) {
		quoted := false
		for i, c := range line {
			if quoted = quoted != (c == '"'); c == ';' && !quoted {
				comments += "    " + strings.TrimSpace(line[i:]) + "\n"
				break
			}
		}
	}
	return comments
}

// DropComments removes every comment outside the IR section, RUN lines too.
func (file *File) DropComments() {
	file.Head, file.Tail = "", ""
	for _, f := range file.Funcs {
		for _, b := range f.Blocks {
			b.Lead, b.src = "", ""
			for _, in := range b.Instrs {
				in.Lead, in.src = "", ""
			}
		}
		f.layOut()
		f.src = nil
		for i := range f.Fields {
			var text strings.Builder
			for line := range strings.Lines(f.Fields[i].Text) {
				if !isBlankOrComment(line) {
					text.WriteString(line)
				}
			}
			f.Fields[i].Text = text.String()
		}
	}
}

// indentIR indents the lines of an IR section as llc does.
func indentIR(lines []string) {
	inFunc := false
	for i, line := range lines {
		line = strings.TrimSpace(line)
		word, _, _ := strings.Cut(line, " ")
		indent := "  "
		switch {
		case line == "" || line[0] == '#':
			indent = ""
		case word == "define":
			inFunc = !strings.HasSuffix(line, "}")
		case word == "}":
			inFunc = false
		case inFunc && !strings.HasSuffix(word, ":"):
			indent = "    "
		}
		lines[i] = indent + line
	}
}

func withoutBlankLines(text string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if strings.TrimSpace(line) != "" {
			b.WriteString(line)
		}
	}
	return b.String()
}
