package mir

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	irVariable  = regexp.MustCompile(`^((?:\S+ )*?)(?:global|constant) `)
	irTypeToken = regexp.MustCompile(`^[\s,]*([\[<]\d+ x|<?\{|\}>?|[\]>]|%(?:"[^"]*"|[-\w$.]+)|\w+(?: addrspace\(\d+\))?)(\**)`)
	irCount     = regexp.MustCompile(`^, i\d+ ([^\s,]+)`)
	floatSizes  = map[string]int{"half": 2, "bfloat": 2, "float": 4, "double": 8, "x86_fp80": 10, "fp128": 16, "ppc_fp128": 16}
)

// A size stops growing at maxSize, and a type that takes more than maxTypeTokens to spell out has none.
const maxSize, maxTypeTokens = 1 << 30, 10_000

// Size returns the bytes of a global variable such as "@g", or of an alloca of f such as "%a". No part is taken to be
// more aligned than a pointer. It is not ok for one whose size LLVM does not know either, such as one that is only declared.
func (m *Module) Size(f IRFunc, object string, pointerBytes int) (size int, ok bool) {
	r := typeReader{m: m, pointerBytes: pointerBytes}
	if head := irVariable.FindStringSubmatch(m.definitions[object]); head != nil && !strings.HasPrefix(head[1], "extern") {
		l, _, ok := r.read(m.definitions[object][len(head[0]):])
		return l.size, ok
	}
	_, text, _ := strings.Cut(f.body, " "+object+" = alloca ")
	l, text, ok := r.read(text)
	if count := irCount.FindStringSubmatch(text); count != nil {
		n, err := strconv.Atoi(count[1])
		return l.times(n).size, ok && err == nil && n >= 0
	}
	return l.size, ok
}

type layout struct{ size, align int }

func (l layout) times(n int) layout { return layout{min(maxSize, min(n, maxSize)*l.size), l.align} }

func (l layout) paddedTo(align int) int { return min(maxSize, (l.size+align-1)/align*align) }

// A typeReader lays out types of the IR.
type typeReader struct {
	m                    *Module
	pointerBytes, tokens int
}

func (r *typeReader) scalar(size int) layout {
	return layout{min(maxSize, size), max(1, min(size&-size, r.pointerBytes))}
}

// read returns the layout of the type at the start of text, and what follows it.
func (r *typeReader) read(text string) (l layout, rest string, ok bool) {
	token := irTypeToken.FindStringSubmatch(text)
	if r.tokens++; token == nil || r.tokens > maxTypeTokens {
		return l, "", false
	}
	word, rest := token[1], text[len(token[0]):]
	switch {
	case strings.Contains(word, " addrspace"): // its pointers may be narrower
		return r.scalar(min(4, r.pointerBytes)), rest, true
	case token[2] != "", word == "ptr":
		return r.scalar(r.pointerBytes), rest, true
	case word[0] == '%':
		l, _, ok = r.read(strings.TrimPrefix(r.m.definitions[word], "type "))
		return l, rest, ok
	case strings.HasSuffix(word, "{"):
		return r.readParts(rest, 1, word == "<{")
	case strings.HasSuffix(word, " x"):
		n, _ := strconv.Atoi(word[1 : len(word)-2]) // digits
		return r.readParts(rest, n, false)
	}
	if bits, err := strconv.Atoi(strings.TrimPrefix(word, "i")); err == nil {
		return r.scalar((min(bits, maxSize) + 7) / 8), rest, true
	}
	return r.scalar(floatSizes[word]), rest, floatSizes[word] > 0
}

// readParts returns the layout of n times the types up to a closing bracket, and what follows that.
func (r *typeReader) readParts(text string, n int, packed bool) (l layout, rest string, ok bool) {
	for l.align = 1; ; {
		if end := irTypeToken.FindStringSubmatch(text); end != nil && strings.Contains("}>]", end[1][:1]) {
			if l.size, rest = l.paddedTo(l.align), text[len(end[0]):]; end[2] != "" {
				return r.scalar(r.pointerBytes), rest, true
			}
			return l.times(n), rest, true
		}
		var part layout
		if part, text, ok = r.read(text); !ok {
			return l, "", false
		}
		if packed {
			part.align = 1
		}
		l = layout{l.paddedTo(part.align) + part.size, max(l.align, part.align)}
	}
}
