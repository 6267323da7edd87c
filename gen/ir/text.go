package ir

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// A body is a function's text, cut into lines that can be edited. It knows only as much of IR's
// syntax as the edits need, and leaves the rest as it is.
type body struct {
	// The header is head + name + "(" + params + ")" + tail.
	head, name string
	params     []string
	tail       string
	blocks     []block
}

type block struct {
	// label is "" for a first block that has none.
	label  string
	instrs []instr
}

// An instr is an instruction on one line. Its result is a name with its %, or "".
type instr struct{ result, text string }

const namePattern = `(?:[-\w.$]+|"[^"]*")`

var (
	headerLine = regexp.MustCompile(`^(define .*?@)(` + namePattern + `)\((.*)\{$`)
	labelLine  = regexp.MustCompile(`^(` + namePattern + `):$`)
	resultLine = regexp.MustCompile(`^(%` + namePattern + `) = (.*)`)
	// localName also matches strings, so that a % inside one is not taken for a name.
	localName = regexp.MustCompile(`%` + namePattern + `|"[^"]*"`)
	// continuation matches the later lines of an invoke, a callbr or a landingpad.
	continuation = regexp.MustCompile(`^(to label|cleanup$|catch |filter )`)
)

// parseBody reads one definition. It returns nil if that is not laid out as LLVM prints it.
func parseBody(text string) *body {
	first, rest, _ := strings.Cut(text, "\n")
	header := headerLine.FindStringSubmatch(withoutComment(first))
	if header == nil {
		return nil
	}
	f := &body{head: header[1], name: header[2]}
	f.params, f.tail = splitList(header[3])
	open := false // a switch's list has not ended
	for line := range strings.Lines(rest) {
		line = withoutComment(line)
		if line == "" || line == "}" || strings.HasPrefix(line, "#dbg_") {
			continue
		}
		label := labelLine.FindStringSubmatch(line)
		if label != nil {
			f.blocks = append(f.blocks, block{label: label[1]})
			continue
		}
		if f.blocks == nil {
			f.blocks = []block{{}}
		}
		b := &f.blocks[len(f.blocks)-1]
		switch named := resultLine.FindStringSubmatch(line); {
		case len(b.instrs) > 0 && (open || continuation.MatchString(line)):
			b.instrs[len(b.instrs)-1].text += " " + line
		case named != nil:
			b.instrs = append(b.instrs, instr{named[1], named[2]})
		default:
			b.instrs = append(b.instrs, instr{text: line})
		}
		last := b.instrs[len(b.instrs)-1]
		open = last.opcode() == "switch" && !strings.Contains(last.text, "]")
	}
	if len(f.blocks) == 0 || slices.ContainsFunc(f.blocks, func(b block) bool { return len(b.instrs) == 0 }) {
		return nil
	}
	return f
}

func withoutComment(line string) string {
	quoted := false
	for i, c := range line {
		if quoted = quoted != (c == '"'); c == ';' && !quoted {
			line = line[:i]
			break
		}
	}
	return strings.TrimSpace(line)
}

// splitList cuts text at the commas outside brackets and strings, up to a closing bracket that it did not open.
// The rest is what follows that bracket.
func splitList(text string) (items []string, rest string) {
	depth, start, end, quoted := 0, 0, len(text), false
	for i := 0; i < end; i++ {
		switch c := text[i]; {
		case c == '"':
			quoted = !quoted
		case quoted:
		case strings.IndexByte("([{<", c) >= 0:
			depth++
		case strings.IndexByte(")]}>", c) >= 0:
			if depth--; depth < 0 {
				end, rest = i, text[i+1:]
			}
		case c == ',' && depth == 0:
			items, start = append(items, strings.TrimSpace(text[start:i])), i+1
		}
	}
	if last := strings.TrimSpace(text[start:end]); last != "" {
		items = append(items, last)
	}
	return items, rest
}

func (f *body) String() string {
	var text strings.Builder
	text.WriteString(f.head + f.name + "(" + strings.Join(f.params, ", ") + ")" + f.tail + "{\n")
	for _, b := range f.blocks {
		if b.label != "" {
			text.WriteString(b.label + ":\n")
		}
		for _, in := range b.instrs {
			text.WriteString("  ")
			if in.result != "" {
				text.WriteString(in.result + " = ")
			}
			text.WriteString(in.text + "\n")
		}
	}
	return text.String() + "}\n"
}

func (f *body) clone() *body {
	clone := *f
	clone.params, clone.blocks = slices.Clone(f.params), slices.Clone(f.blocks)
	for i := range clone.blocks {
		clone.blocks[i].instrs = slices.Clone(f.blocks[i].instrs)
	}
	return &clone
}

// A place is where an instruction is.
type place struct{ block, index int }

func (f *body) at(p place) *instr { return &f.blocks[p.block].instrs[p.index] }

// all yields each instruction in order.
func (f *body) all(yield func(place, *instr) bool) {
	for i := range f.blocks {
		for j := range f.blocks[i].instrs {
			if !yield(place{i, j}, &f.blocks[i].instrs[j]) {
				return
			}
		}
	}
}

func (f *body) insert(p place, more ...instr) {
	f.blocks[p.block].instrs = slices.Insert(f.blocks[p.block].instrs, p.index, more...)
}

func (f *body) remove(p place) {
	f.blocks[p.block].instrs = slices.Delete(f.blocks[p.block].instrs, p.index, p.index+1)
}

// replace gives other texts to the uses of some names.
func (f *body) replace(with map[string]string) {
	for _, in := range f.all {
		in.text = replaceNames(in.text, with)
	}
}

func replaceNames(text string, with map[string]string) string {
	for name := range maps.Keys(with) {
		if !strings.Contains(text, name) {
			continue
		}
		return localName.ReplaceAllStringFunc(text, func(name string) string {
			if other, ok := with[name]; ok {
				return other
			}
			return name
		})
	}
	return text
}

// uses counts the uses of each name, labels included.
func (f *body) uses() map[string]int {
	uses := map[string]int{}
	for _, in := range f.all {
		for _, name := range namesIn(in.text) {
			uses[name]++
		}
	}
	return uses
}

func namesIn(text string) []string {
	return slices.DeleteFunc(localName.FindAllString(text, -1), func(name string) bool { return name[0] != '%' })
}

func lastWord(text string) string { return text[strings.LastIndexByte(text, ' ')+1:] }

func (in *instr) opcode() string {
	opcode, _, _ := strings.Cut(strings.TrimPrefix(in.text, "tail "), " ")
	return opcode
}

// operands returns the text between the commas. The first starts with the opcode.
func (in *instr) operands() []string {
	operands, _ := splitList(in.text)
	return operands
}

var (
	// poisonFlag matches a flag that makes poison of a result for which it does not hold.
	poisonFlag = regexp.MustCompile(` (nsw|nuw|exact|disjoint|nneg|samesign)\b`)
	// integerType matches an integer or a vector of them, after an opcode and its flags or attributes.
	integerType = regexp.MustCompile(`^(?:[a-z_]+ )+?(i\d{1,4}|<\d{1,4} x i\d{1,4}>)(?:,| [^(]|$)`)
	castType    = regexp.MustCompile(` to (i\d{1,4}|<\d{1,4} x i\d{1,4}>)(?:,|$)`)

	binaryOpcodes = strings.Fields("add sub mul and or xor shl lshr ashr udiv sdiv urem srem")
	castOpcodes   = strings.Fields("trunc zext sext bitcast ptrtoint fptosi fptoui")
)

func typeAfterWords(text string) (typ, bool) {
	if m := integerType.FindStringSubmatch(text); m != nil {
		return parseType(m[1]), true
	}
	return typ{}, false
}

// resultType returns the type of an instruction's result, if that is an integer or a vector of them, and plain to see.
func (in *instr) resultType() (typ, bool) {
	operands := in.operands()
	switch opcode := in.opcode(); {
	case in.result == "":
	case slices.Contains(castOpcodes, opcode):
		if m := castType.FindStringSubmatch(in.text); m != nil {
			return parseType(m[1]), true
		}
	case slices.Contains(binaryOpcodes, opcode), slices.Contains([]string{"phi", "load", "call", "freeze", "insertelement"}, opcode):
		return typeAfterWords(in.text)
	case opcode == "icmp":
		t, ok := typeAfterWords(in.text)
		return t.withBits(1), ok
	case opcode == "extractelement":
		t, ok := typeAfterWords(in.text)
		return t.element(), ok
	case len(operands) < 2:
	case opcode == "select", opcode == "atomicrmw":
		return typeAfterWords("of " + operands[1])
	case opcode == "shufflevector" && len(operands) > 2:
		t, ok := typeAfterWords(in.text)
		mask, _ := typeAfterWords("of " + operands[2])
		return typ{mask.lanes, t.bits}, ok && mask.lanes > 0
	case opcode == "extractvalue" && len(operands) == 2 && (operands[1] == "0" || operands[1] == "1"):
		if fields, _ := splitList(strings.TrimPrefix(operands[0], "extractvalue { ")); len(fields) == 2 {
			return typeAfterWords("of " + fields[operands[1][0]-'0'])
		}
	}
	return typ{}, false
}

// successors returns the labels, with their %, that a block may go to.
func (b *block) successors() (labels []string) {
	for _, part := range strings.Split(b.instrs[len(b.instrs)-1].text, "label ")[1:] {
		if names := namesIn(part); len(names) > 0 && !slices.Contains(labels, names[0]) {
			labels = append(labels, names[0])
		}
	}
	return labels
}
