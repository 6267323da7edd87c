package backend

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// Subset returns a file in which llc compiles only the functions with these indexes. It shares them with all.
func Subset(all *mir.File, set []int) *mir.File {
	file := &mir.File{Head: all.Head, IR: all.IR}
	for _, i := range set {
		file.Funcs = append(file.Funcs, all.Funcs[i])
	}
	if file.IR != "" && len(set) < len(all.Funcs) {
		absent := map[string]bool{}
		for _, f := range all.Funcs {
			absent[f.Name()] = true
		}
		for _, f := range file.Funcs {
			delete(absent, f.Name())
		}
		file.IR = withoutCode(file.IR, absent)
	}
	return file
}

var linkages = []string{"private", "internal", "available_externally", "linkonce", "weak", "linkonce_odr", "weak_odr", "external"}

// withoutCode marks functions of an IR section as defined elsewhere. llc would otherwise give them
// an empty machine function, on which many passes crash.
func withoutCode(ir string, names map[string]bool) string {
	var out strings.Builder
	for line := range strings.Lines(ir) {
		indent, rest, ok := strings.Cut(line, "define ")
		_, name, _ := strings.Cut(rest, "@")
		name, _, _ = strings.Cut(name, "(")
		if ok && strings.TrimSpace(indent) == "" && names[unquote(name)] && !strings.Contains(rest, " comdat") {
			if word, after, _ := strings.Cut(rest, " "); slices.Contains(linkages, word) {
				rest = after
			}
			line = indent + "define available_externally " + rest
		}
		out.WriteString(line)
	}
	return out.String()
}
