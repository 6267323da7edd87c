package backend

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"slices"
	"strings"
)

// fileDirective matches the assembler's directives that read a file, and those that define a macro,
// which could put such a directive together from pieces.
var fileDirective = regexp.MustCompile(`(?i)(?:^|[^\w.])(\.(?:incbin|include|macro|irpc?))(?:[^\w.]|$)`)

// readingDirective returns a directive with which the inline or module assembly of an input could read
// a file, or "". It is also "" if the command stops before llc parses assembly.
func readingDirective(c Command, input []byte) string {
	parsesAssembly := func(pass string) bool {
		return strings.Contains(pass, "asm-printer") || strings.Contains(pass, "summary") // which lists the module's symbols
	}
	if c.stopsEarly() && !slices.ContainsFunc(passWords(strings.Join(c.ListedPasses(), ",")), parsesAssembly) {
		return ""
	}
	if bytes.HasPrefix(input, []byte("BC\xc0\xde")) || bytes.HasPrefix(input, []byte("\xde\xc0\x17\x0b")) {
		return "directives that cannot be seen in bitcode"
	}
	if !bytes.Contains(input, []byte("asm")) && !bytes.Contains(input, []byte("INLINEASM")) {
		return ""
	}
	// A string of IR or MIR holds no quotation mark, but a comment may hold an odd one. So the text
	// after every mark counts, unless it is plainly data, metadata or a name: c"", !"", @"" or %"".
	parts := bytes.Split(input, []byte(`"`))
	for i := 1; i < len(parts)-1; i++ {
		if before := parts[i-1]; len(before) > 0 && strings.IndexByte("c!@%", before[len(before)-1]) >= 0 {
			continue
		}
		if m := fileDirective.FindSubmatch(assemblyText(parts[i])); m != nil {
			return strings.ToLower(string(m[1]))
		}
	}
	return ""
}

// stopsEarly reports whether llc is sure to stop before it emits code. It ignores an option with an empty value.
func (c Command) stopsEarly() bool {
	return c.Value("run-pass") != "" || c.Value("passes") != "" || c.Value("stop-before")+c.Value("stop-after") != ""
}

var (
	stringEscape = regexp.MustCompile(`\\(\\|[[:xdigit:]]{2})`)
	dialectMark  = regexp.MustCompile(`\$[(|)]`)
)

// assemblyText undoes the escapes of a string of IR, and drops the marks around the variants for each dialect.
func assemblyText(quoted []byte) []byte {
	text := stringEscape.ReplaceAllFunc(quoted, func(escape []byte) []byte {
		if b, err := hex.DecodeString(string(escape[1:])); err == nil {
			return b
		}
		return escape[1:]
	})
	// One variant may be a whole word, or a part of one.
	return slices.Concat(dialectMark.ReplaceAll(text, nil), []byte("\n"), dialectMark.ReplaceAll(text, []byte(" ")))
}
