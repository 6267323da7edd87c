package mir

import (
	"slices"
	"strings"
)

// functionKeys are the top-level keys of a machine function, in all releases.
var functionKeys = setOf(`name alignment exposesReturnsTwice legalized regBankSelected selected failedISel
	tracksRegLiveness hasWinCFI noPhis isSSA noVRegs hasFakeUses callsEHReturn callsUnwindInit hasEHCatchret
	hasEHContTarget hasEHScopes hasEHFunclets isOutlined debugInstrRef failsVerification tracksDebugUserValues
	registers liveins calleeSavedRegisters frameInfo fixedStack stack entry_values callSites
	debugValueSubstitutions constants machineFunctionInfo jumpTable machineMetadataNodes calledGlobals body`)

// nestedKeys are the keys under each key that holds a mapping or a list of them, where they could
// be taken for those of an outer one. A key of none of these sets belongs to the nearest mapping
// that has no set.
var nestedKeys = map[string]map[string]bool{
	"stack":        stackKeys,
	"fixedStack":   stackKeys,
	"constants":    setOf(`id value alignment isTargetSpecific`),
	"entries":      setOf(`id blocks`),
	"savePoint":    setOf(`point registers`),
	"restorePoint": setOf(`point registers`),
	"mode": setOf(`ieee dx10-clamp fp32-input-denormals fp32-output-denormals fp64-fp16-input-denormals
		fp64-fp16-output-denormals`),
	"argumentInfo": setOf(`privateSegmentBuffer dispatchPtr queuePtr kernargSegmentPtr dispatchID flatScratchInit
		privateSegmentSize firstKernArgPreloadReg workGroupIDX workGroupIDY workGroupIDZ workGroupInfo LDSKernelId
		privateSegmentWaveByteOffset implicitArgPtr implicitBufferPtr workItemIDX workItemIDY workItemIDZ`),
}

var stackKeys = setOf(`id name type offset size alignment stack-id isImmutable isAliased callee-saved-register
	callee-saved-restored local-offset debug-info-variable debug-info-expression debug-info-location
	di-variable di-expression di-location`)

// A nest is a key whose value is on the lines after it.
type nest struct {
	key    string
	indent int      // of its children
	seen   []string // the keys of its current list item
	list   bool
}

// holds reports whether key is one of n's children. The sign of side says whether the line's own
// indentation makes it a top-level key (-1), a nested one (1) or tells nothing.
func (n *nest) holds(key string, side int, outermost bool) bool {
	switch known := nestedKeys[n.key]; {
	case side < 0:
		return false
	case known[key]:
		return !slices.Contains(n.seen, key) && (n.list || !functionKeys[key])
	case outermost && side > 0:
		return true
	case known != nil || functionKeys[key]:
		return false
	}
	return outermost || n.list && side > 0 || !n.list && (isDigit(key[0]) || key == "reg" || key == "mask" || key == "offset")
}

// indentFunction indents the lines of a function's document by what they are.
func indentFunction(lines []string) {
	margin := len(indentOf(lines[0]))
	indented := slices.ContainsFunc(lines, func(line string) bool {
		return len(indentOf(line)) > margin && !isBlankOrComment(line)
	})
	var nests []nest
	open, inBody, inBundle := 0, false, false
	for i, line := range lines {
		side := 0
		if indented {
			if side = 1; len(indentOf(line)) <= margin {
				side = -1
			}
		}
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "-\t") {
			line = "- " + line[2:]
		}
		item := strings.HasPrefix(line, "- ") || line == "-"
		key, rest, isKey := splitKey(strings.TrimPrefix(line, "- "))
		if inBody && side <= 0 && functionKeys[key] && (key != "liveins" || startsList(rest, lines[i+1:])) {
			inBody = false
		}
		indent := 0
		switch {
		case line == "" || line[0] == '#':
		case inBody:
			indent, inBundle = bodyIndent(line, inBundle)
			if line[0] == ';' && keyOf(lines[lastCode(lines, i)]) == "body" {
				indent = 2
			}
		case open > 0 || !isKey && !item:
			if indent = 4; len(nests) > 0 {
				indent += nests[len(nests)-1].indent
			}
		case item && len(nests) > 0:
			// An item that starts with a key belongs to the nearest list of mappings.
			for isKey && len(nests) > 1 && nestedKeys[nests[len(nests)-1].key] == nil {
				nests = nests[:len(nests)-1]
			}
			n := &nests[len(nests)-1]
			indent, n.list, n.seen = n.indent, true, []string{key}
		case isKey:
			for len(nests) > 0 && !nests[len(nests)-1].holds(key, side, len(nests) == 1) {
				nests = nests[:len(nests)-1]
			}
			if len(nests) > 0 {
				n := &nests[len(nests)-1]
				if indent = n.indent; n.list {
					indent, n.seen = indent+2, append(n.seen, key)
				}
			}
			if inBody = key == "body"; !inBody && isBlankOrComment(rest) {
				nests = append(nests, nest{key: key, indent: indent + 2})
			}
		}
		if !inBody && line != "" && line[0] != '#' {
			open = max(0, open+openBrackets(line))
		}
		lines[i] = strings.Repeat(" ", indent) + line
	}
}

// lastCode returns the last line before i that is not blank.
func lastCode(lines []string, i int) int {
	for i--; i > 0 && lines[i] == ""; {
		i--
	}
	return i
}

// startsList reports whether a key with this value and these lines after it holds a YAML list.
func startsList(value string, after []string) bool {
	return strings.HasPrefix(strings.TrimSpace(value), "[") || len(after) > 0 && strings.HasPrefix(strings.TrimSpace(after[0]), "- ")
}

func bodyIndent(line string, inBundle bool) (indent int, stillInBundle bool) {
	code, _, _ := strings.Cut(line, " ;")
	switch code = strings.TrimSpace(code); {
	case strings.HasPrefix(line, "bb."):
		return 2, false
	case line[0] == '}':
		return 4, false
	case inBundle:
		return 6, true
	}
	return 4, line[0] != ';' && strings.HasSuffix(code, "{")
}

// openBrackets counts the brackets that a line of YAML opens, less those that it closes.
func openBrackets(line string) int {
	n, quote := 0, byte(0)
	for i := range len(line) {
		switch c := line[i]; {
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '\'' || c == '"':
			quote = c
		case c == '#' && i > 0 && line[i-1] == ' ':
			return n
		case c == '{' || c == '[':
			n++
		case c == '}' || c == ']':
			n--
		}
	}
	return n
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
