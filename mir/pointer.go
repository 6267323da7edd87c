package mir

import (
	"regexp"
	"strconv"
	"strings"
)

// A Pointer says how a pointer of the IR is derived from another.
type Pointer struct {
	// Base is the value that it is based on. Object says that this is a variable or an alloca, and so
	// lies apart from every other.
	Base   string
	Object bool
	// Path is the types and the constant indexes of the getelementptrs that lead from Base to it.
	// Indexed says that some index on the way is not constant, or that the way goes round a loop.
	Path    string
	Indexed bool
}

var (
	irValue   = regexp.MustCompile(`[%@]("[^"]*"|[-\w$.]+)`)
	irOperand = regexp.MustCompile(`(?:ptr(?: addrspace\(\d+\))?|\*|\[) ([%@](?:"[^"]*"|[-\w$.]+))`)
)

// PointerIn is for the value of a memory operand that is no instruction or argument: a global, a constant
// that is based on one, a stack object, or a place such as "constant-pool".
func PointerIn(value string) Pointer {
	if !strings.HasPrefix(value, "`") {
		return Pointer{Base: value, Object: true}
	}
	if global := irSymbol.FindString(value); global != "" {
		return Pointer{Base: global, Object: true, Path: value}
	}
	return Pointer{Base: value}
}

// Pointers returns the function's allocas, and the pointers that it derives from others, by their
// names with the sigil. A PHI or a select is taken to be based on its first operand.
func (f IRFunc) Pointers() map[string]Pointer {
	type link struct {
		from string
		step Pointer
	}
	pointers, links := map[string]Pointer{}, map[string]link{}
	for line := range strings.Lines(f.body) {
		name, instr, _ := strings.Cut(strings.TrimSpace(line), " = ")
		instr, _, _ = strings.Cut(instr, ", !")
		opcode, _, _ := strings.Cut(instr, " ")
		switch operand := irOperand.FindStringSubmatchIndex(instr); {
		case opcode == "alloca":
			pointers[name] = Pointer{Base: name, Object: true}
		case operand == nil:
		case opcode == "getelementptr":
			indexes := instr[operand[1]:]
			links[name] = link{instr[operand[2]:operand[3]], Pointer{Path: instr[:operand[0]] + irValue.ReplaceAllString(indexes, "_"), Indexed: irValue.MatchString(indexes)}}
		case opcode == "bitcast", opcode == "addrspacecast":
			links[name] = link{from: instr[operand[2]:operand[3]]}
		case opcode == "phi", opcode == "select":
			links[name] = link{instr[operand[2]:operand[3]], Pointer{Path: name, Indexed: true}}
		}
	}
	// Each chain is followed once, to a pointer that is known or to its start.
	for name := range links {
		var chain []string
		at := name
		for _, known := pointers[at]; !known; _, known = pointers[at] {
			pointers[at] = Pointer{Base: at, Object: at[0] == '@'}
			if l, ok := links[at]; ok {
				chain, at = append(chain, at), l.from
			}
		}
		for i := len(chain) - 1; i >= 0; i-- {
			l := links[chain[i]]
			p := pointers[l.from]
			p.Indexed = p.Indexed || l.step.Indexed
			if len(p.Path) < maxPath {
				p.Path += l.step.Path
			} else {
				p.Path = chain[i]
			}
			pointers[chain[i]] = p
		}
	}
	return pointers
}

// maxPath is the length past which a Path starts again from a name.
const maxPath = 1 << 10

var irExtent = regexp.MustCompile(`dereferenceable(?:_or_null)?\((\d+)\)[^,%@]* ([%@](?:"[^"]*"|[-\w$.]+))`)

// Extent returns how many bytes the IR promises to lie behind a value such as "%p": an argument, or the result
// of a call or a load. It is 0 if there is no promise, and very large if the number is in metadata.
func (f IRFunc) Extent(value string) int {
	text, isArgument := f.Attributes, true
	if _, rest, ok := strings.Cut(f.body, " "+value+" = "); ok {
		text, _, _ = strings.Cut(rest, "\n")
		isArgument = false
	}
	if !isArgument && strings.Contains(text, "!dereferenceable") {
		return 1 << 60
	}
	for _, m := range irExtent.FindAllStringSubmatch(text, -1) {
		if !isArgument || m[2] == value {
			n, _ := strconv.Atoi(m[1]) // digits
			return n
		}
	}
	return 0
}
