package triage

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

// lit and FileCheck act on their keywords anywhere on any line of a test, even inside a name or a
// string. This file keeps the user's text from holding one, and from holding a terminal's escapes.

const (
	litKeywords   = `(?:RUN|REQUIRES|UNSUPPORTED|XFAIL|DEFINE|ALLOW_RETRIES):|END\.`
	checkSuffix   = `(?:-[A-Z]+(?:-\d+)?)*(?:\{[A-Z, ]*\})?:`
	controlCodes  = `[\x00-\x08\x0b-\x1f\x7f-\x9f\x{202a}-\x{202e}\x{2066}-\x{2069}]`
	defaultPrefix = "CHECK"
)

var (
	litKeyword = regexp.MustCompile(litKeywords)
	// hazard matches a keyword or a control character. Without its last character, a match is harmless.
	hazard = regexp.MustCompile(litKeywords + "|" + defaultPrefix + checkSuffix + "|" + controlCodes)
	// quotedString matches a string of LLVM IR or MIR, which cannot hold a bare quote.
	quotedString = regexp.MustCompile(`"[^"\n]*"`)
)

// defuse replaces the last character of each hazard in text.
func defuse(text string, spell func(last rune) string) string {
	return hazard.ReplaceAllStringFunc(text, func(match string) string {
		runes := []rune(match)
		return string(runes[:len(runes)-1]) + spell(runes[len(runes)-1])
	})
}

func asSpace(rune) string { return " " }

func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, text)
}

// comment makes one line of comment from any text.
func comment(text string) string {
	return "# " + strings.Join(strings.Fields(defuse(printable(text), asSpace)), " ") + "\n"
}

// runLineArgs joins llc's arguments for a RUN line. An empty pair of quotes, which the shell drops,
// breaks up each keyword and each "%(line)", which lit replaces even after another percent sign.
func runLineArgs(args []string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		word := backend.Quote(printable(arg))
		if (hazard.MatchString(word) || strings.Contains(word, "%")) && word[0] != '\'' {
			word = "'" + word + "'"
		}
		word = defuse(word, func(last rune) string { return "''" + string(last) })
		words[i] = strings.NewReplacer("%(", "%%''(", "%", "%%").Replace(word)
	}
	return strings.Join(words, " ")
}

// withoutDirectives returns a file that llc reads as it does this one, with no hazard in a comment,
// a string or a function's name:
//
//	name: 'RUN: x'   =>   name: "RUN\x3a x"
//	@"RUN: x"        =>   @"RUN\3A x"
//
// A bare name such as the label "RUN:" has no other spelling. withHead and checkPrefix see to those.
func withoutDirectives(file *mir.File) *mir.File {
	if !hazard.Match(bodyOf(file)) {
		return file
	}
	file = file.Clone()
	file.DropComments()
	var ir strings.Builder
	for line := range strings.Lines(file.IR) {
		code, note := cutIRComment(strings.TrimSuffix(line, "\n"))
		if hazard.MatchString(note) {
			note = ""
		}
		if kept := escapeStrings(code) + note; strings.TrimSpace(kept) != "" || strings.TrimSpace(line) == "" {
			ir.WriteString(kept + "\n")
		}
	}
	file.IR = ir.String()
	for _, f := range file.Funcs {
		if field := f.Field("name"); field != nil && hazard.MatchString(field.Text) {
			f.Set("name", defuse(strconv.Quote(f.Name()), func(last rune) string { return fmt.Sprintf(`\x%02x`, last) }))
		}
		for _, b := range f.Blocks {
			b.Attrs = escapeStrings(b.Attrs)
			for _, in := range b.Instrs {
				in.Mem = escapeStrings(in.Mem)
				for k := range in.Ops {
					o := &in.Ops[k]
					o.Text, o.Comment = escapeStrings(o.Text), defuse(o.Comment, asSpace)
				}
			}
		}
	}
	return file
}

func escapeStrings(text string) string {
	return quotedString.ReplaceAllStringFunc(text, func(quoted string) string {
		return defuse(quoted, func(last rune) (escaped string) {
			for _, b := range []byte(string(last)) {
				escaped += fmt.Sprintf(`\%02X`, b)
			}
			return escaped
		})
	})
}

func cutIRComment(line string) (code, comment string) {
	quoted := false
	for i, c := range line {
		if quoted = quoted != (c == '"'); c == ';' && !quoted {
			return line[:i], line[i:]
		}
	}
	return line, ""
}

// checkPrefix returns a prefix for FileCheck that the file does not hold, and the command that uses it.
func checkPrefix(file *mir.File) (prefix, command string) {
	body := bodyOf(file)
	prefix, command = defaultPrefix, "FileCheck %s"
	for n := 2; regexp.MustCompile(prefix + checkSuffix).Match(body); n++ {
		prefix = fmt.Sprint(defaultPrefix, n)
		command = "FileCheck --check-prefix=" + prefix + " %s"
	}
	return prefix, command
}

var patternEscapes = strings.NewReplacer("[[", `{{\[\[}}`, "{{", `{{[{][{]}}`)

// asPattern returns a pattern with which FileCheck matches text.
func asPattern(text string) string {
	return defuse(patternEscapes.Replace(text), func(last rune) string {
		if unicode.IsPrint(last) {
			return "{{[" + string(last) + "]}}"
		}
		return "{{.+}}"
	})
}
