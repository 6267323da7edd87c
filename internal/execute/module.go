package execute

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/target"
)

// A signature is the first line of a definition or a declaration.
type signature struct {
	// name has its sigil. head is the convention, the result's attributes and its type.
	name, head, result string
	params             []param
	defined            bool
}

type param struct{ typ, attributes, name string }

var (
	signatureLine = regexp.MustCompile(`(?m)^\s*(define|declare) (.*?)(@[-\w.$]+|@"[^"]*")\((.*)$`)
	// irType matches the types that a call can be given, and no aggregate within another.
	irType = regexp.MustCompile(`\{[^{}]*\}|<\d+ x \w+>|\b(void|i\d+|half|float|double|ptr)\b`)
	// conventionWord matches what a caller and its callee must agree on.
	conventionWord = regexp.MustCompile(`\b(\w+cc|zeroext|signext|inreg)\b`)
	rangeAttribute = regexp.MustCompile(`\brange\([^)]*\)`)
)

// signatures returns those of a module's functions, but for intrinsics and variadic functions.
func signatures(ir string) (all []signature) {
	for _, m := range signatureLine.FindAllStringSubmatch(ir, -1) {
		head, list := rangeAttribute.ReplaceAllString(m[2], ""), splitList(m[4])
		s := signature{name: m[3], result: irType.FindString(head), defined: m[1] == "define"}
		s.head = conventionWords(head) + s.result
		for i, text := range list {
			p := param{typ: irType.FindString(text), attributes: conventionWords(text), name: "argument " + strconv.Itoa(i+1)}
			if at := strings.LastIndex(text, "%"); at >= 0 {
				p.name = text[at:]
			}
			s.params = append(s.params, p)
		}
		untyped := func(p param) bool { return p.typ == "" }
		if !strings.HasPrefix(s.name, "@llvm.") && s.result != "" && !slices.ContainsFunc(s.params, untyped) {
			all = append(all, s)
		}
	}
	return all
}

func conventionWords(text string) (words string) {
	text, _, _ = strings.Cut(text, "%")
	for _, word := range conventionWord.FindAllString(text, -1) {
		words += word + " "
	}
	return words
}

// splitList returns the items of a list that ends at the first unmatched bracket.
func splitList(text string) (items []string) {
	depth, start := 0, 0
	for i, c := range text + ")" {
		switch c {
		case '(', '<', '{', '[':
			depth++
		case ')', '>', '}', ']':
			depth--
		}
		if depth < 0 || depth == 0 && c == ',' {
			if item := strings.TrimSpace(text[start:i]); item != "" {
				items = append(items, item)
			}
			start = i + 1
		}
		if depth < 0 {
			break
		}
	}
	return items
}

var typeParts = regexp.MustCompile(`^(?:<(\d+) x )?(\w+)>?$`)

// shapeOf returns the elements of a scalar or a vector, and the bits of each. They are 0 for any other type.
func shapeOf(typ string) (elements, bits int) {
	m := typeParts.FindStringSubmatch(typ)
	if m == nil || typ == "void" {
		return 0, 0
	}
	elements, _ = strconv.Atoi(m[1]) // a scalar has no count
	bits, err := strconv.Atoi(m[2][1:])
	if err != nil {
		bits = map[string]int{"half": 16, "float": 32, "double": 64, "ptr": 64}[m[2]]
	}
	return max(elements, 1), bits
}

func bytesOf(typ string) int {
	elements, bits := shapeOf(typ)
	return (elements*bits + 7) / 8
}

var (
	asmCall    = regexp.MustCompile(`(?m)call (.*?) asm (?:\w+ )*"([^"]*)", "([^"]*)"\((.*)$`)
	targetLine = regexp.MustCompile(`(?m)^\s*(target (triple|datalayout)|source_filename) = .*$`)
)

// withoutAsm returns IR in which each inline asm is a call of a function that does the same. An output
// is the input that it is tied to or that a bank's move copies, and else poison. Asm with any other
// instruction becomes a call of a function that has no body.
func withoutAsm(ir string, facts target.IRFacts) string {
	var added strings.Builder
	count := 0
	ir = asmCall.ReplaceAllStringFunc(ir, func(call string) string {
		m := asmCall.FindStringSubmatch(call)
		result, name := irType.FindString(m[1]), fmt.Sprintf(`@"inline asm %d"`, count)
		count++
		var params []string
		for i, arg := range splitList(m[4]) {
			params = append(params, fmt.Sprintf("%s %%a%d", irType.FindString(arg), i))
		}
		code, _, _ := strings.Cut(m[2], facts.Comment)
		code = strings.TrimSpace(code)
		if code != "" && !slices.ContainsFunc(facts.Banks, func(b target.IRBank) bool { return b.Move == code }) {
			fmt.Fprintf(&added, "declare %s %s(%s)\n", result, name, strings.Join(params, ", "))
		} else {
			fmt.Fprintf(&added, "define %s %s(%s) {\n%s}\n", result, name, strings.Join(params, ", "), asmBody(result, params, m[3], code != ""))
		}
		return fmt.Sprintf("call %s %s(%s", result, name, m[4])
	})
	return ir + "\n" + added.String()
}

func asmBody(result string, params []string, constraints string, moves bool) string {
	if result == "void" {
		return "ret void\n"
	}
	outputs := []string{result}
	if result[0] == '{' {
		outputs = splitList(result[1:])
	}
	var inputs []string
	for c := range strings.SplitSeq(constraints, ",") {
		if !strings.HasPrefix(c, "=") && !strings.HasPrefix(c, "~") {
			inputs = append(inputs, c)
		}
	}
	body, all := "", "poison"
	for i, typ := range outputs {
		from, value := slices.Index(inputs, strconv.Itoa(i)), typ+" poison"
		if moves && len(outputs) == 1 {
			from = 0
		}
		if from >= 0 && from < len(params) && strings.HasPrefix(params[from], typ+" ") {
			value = params[from]
		}
		if result[0] != '{' {
			return "ret " + value + "\n"
		}
		body += fmt.Sprintf("%%r%d = insertvalue %s %s, %s, %d\n", i, result, all, value, i)
		all = fmt.Sprintf("%%r%d", i)
	}
	return fmt.Sprintf("%sret %s %s\n", body, result, all)
}
