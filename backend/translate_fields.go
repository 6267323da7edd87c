package backend

import (
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A key is a key of a function's header: a field, or a key at any depth within one.
type key struct{ field, inner string }

// A keyTable says of each key met so far whether llc knows it. The map is replaced, never changed.
type keyTable struct {
	mu    sync.Mutex // held while keys are probed
	known atomic.Pointer[map[key]bool]
}

func (t *keyTable) load() map[key]bool {
	if known := t.known.Load(); known != nil {
		return *known
	}
	return map[key]bool{}
}

// laterFields can be left out for an llc that predates them, whatever their value. Any other field
// that llc does not know is left out only if it is empty or false, so that a misspelt
// "tracksRegLiveness: true" is refused and not dropped.
var laterFields = []string{
	"isSSA", "noPhis", "noVRegs", "hasFakeUses", "debugInstrRef", "tracksDebugUserValues", "failsVerification",
	"machineFunctionInfo", "callSites", "debugValueSubstitutions", "calledGlobals",
}

func dispensable(f mir.Field) bool {
	_, value, _ := strings.Cut(f.Text, ":")
	return slices.Contains(laterFields, f.Key) || slices.Contains([]string{"", "false", "0", "''", "[]", "{}"}, strings.Join(strings.Fields(value), ""))
}

// knownFields returns the fields less the keys that llc does not know, or nil if there are none such.
func (t *translator) knownFields(fields []mir.Field) []mir.Field {
	known := t.keys.load()
	var unknown []key
	for k := range keysOf(fields) {
		is, met := known[k]
		if !met && t.err == nil {
			known, t.err = t.learn(fields)
			is = known[k]
		}
		if !is && !slices.Contains(unknown, k) {
			unknown = append(unknown, k)
		}
	}
	if len(unknown) == 0 || t.err != nil {
		return nil
	}
	var kept []mir.Field
	for _, f := range fields {
		if slices.Contains(unknown, key{f.Key, ""}) {
			if !dispensable(f) {
				kept = append(kept, f)
			}
			continue
		}
		kept = append(kept, withoutKeys(f, func(inner string) bool { return slices.Contains(unknown, key{f.Key, inner}) }))
	}
	return kept
}

func keysOf(fields []mir.Field) iter.Seq[key] {
	return func(yield func(key) bool) {
		for _, f := range fields {
			if !yield(key{f.Key, ""}) {
				return
			}
			for _, inner := range innerKeys(f.Text) {
				if !yield(key{f.Key, inner}) {
					return
				}
			}
		}
	}
}

var unknownKey = regexp.MustCompile(`^unknown key '(.*)'`)

// learn finds out which keys of these fields llc knows. llc names one unknown key a run.
func (t *translator) learn(fields []mir.Field) (map[key]bool, error) {
	t.keys.mu.Lock()
	defer t.keys.mu.Unlock()
	known := maps.Clone(t.keys.load())
	defer t.keys.known.Store(&known)
	question := func(k key) string { return "key " + t.arch + " " + k.field + " " + k.inner }
	var open []key
	for k := range keysOf(fields) {
		if _, met := known[k]; met || slices.Contains(open, k) {
			continue
		}
		if is, ok := recall[bool](t.build.cache, question(k)); ok {
			known[k] = is
		} else {
			open = append(open, k)
		}
	}
	refused := func(k key) bool { is, met := known[k]; return met && !is }
	for len(open) > 0 {
		text, owners := "---\n", []string{"", ""} // the field of each line
		for _, f := range fields {
			if !refused(key{f.Key, ""}) {
				lines := withoutKeys(f, func(inner string) bool { return refused(key{f.Key, inner}) }).Text
				text += lines
				owners = append(owners, slices.Repeat([]string{f.Key}, strings.Count(lines, "\n"))...)
			}
		}
		e, err := t.build.llc.run(t.ctx, job{args: WithPasses(t.target), input: []byte(text), lang: MIR})
		if err != nil {
			return known, err
		}
		f := diagnose(e)
		if k, ok := refusedKey(f, owners); ok && slices.Contains(open, k) {
			known[k] = false
			t.build.remember(question(k), false, true)
			open = slices.DeleteFunc(open, func(o key) bool { return o == k })
			continue
		}
		// Keys are checked before anything else, so any later error shows that the rest are known.
		lasts := f == nil || f.Kind == verdict.Invalid && !f.usage && !strings.Contains(e.stderr, "YAML:") && !unknownKey.MatchString(f.Title)
		for _, k := range open {
			known[k] = true
			t.build.remember(question(k), true, lasts)
		}
		break
	}
	return known, nil
}

func refusedKey(f *Failure, owners []string) (key, bool) {
	if f == nil || f.Line >= len(owners) {
		return key{}, false
	}
	m := unknownKey.FindStringSubmatch(f.Title)
	if m == nil {
		return key{}, false
	}
	if owners[f.Line] == m[1] {
		return key{m[1], ""}, true
	}
	return key{owners[f.Line], m[1]}, true
}

// innerKeys yields the offset and the name of each key within a field's value.
func innerKeys(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		word := -1
		for i := strings.IndexByte(text, ':') + 1; i < len(text); i++ {
			c := text[i]
			if c == '_' || c == '-' || '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' {
				if word < 0 {
					word = i
				}
				continue
			}
			switch {
			case c == ':' && word >= 0 && (i+1 == len(text) || text[i+1] <= ' '):
				if !yield(word, text[word:i]) {
					return
				}
			case word < 0:
				i = skipLiteral(text, i)
			}
			word = -1
		}
	}
}

// skipLiteral returns the offset of the last byte of the string or comment that starts at i, or i.
func skipLiteral(text string, i int) int {
	closer := text[i]
	switch {
	case closer == '#' && text[i-1] <= ' ':
		closer = '\n'
	case closer != '\'' && closer != '"':
		return i
	}
	for i++; i < len(text) && text[i] != closer; i++ {
		if text[i] == '\\' && closer == '"' {
			i++
		}
	}
	return min(i, len(text)-1)
}

// withoutKeys removes inner keys and their values from a field, in YAML's block and flow styles.
func withoutKeys(f mir.Field, drop func(inner string) bool) mir.Field {
	var out strings.Builder
	text, done := f.Text, 0
	for start, name := range innerKeys(text) {
		if start < done || !drop(name) {
			continue
		}
		before := strings.TrimRight(text[:start], " \t\r\n")
		line := strings.LastIndexByte(text[:start], '\n') + 1
		if strings.HasSuffix(before, "{") || strings.HasSuffix(before, ",") {
			end := flowValueEnd(text, start)
			if end < len(text) && text[end] == ',' {
				end++
			}
			out.WriteString(text[done:start]) // YAML allows a comma before the closing brace
			done = end
			continue
		}
		end := blockValueEnd(text, start, start-line)
		if strings.TrimSpace(text[line:start]) == "" {
			start = line
		} else if strings.TrimSpace(text[line:start]) == "-" {
			out.WriteString(text[done:start] + "\n")
			done = end
			continue
		}
		out.WriteString(text[done:max(done, start)])
		done = end
	}
	if done > 0 {
		f.Text = out.String() + text[done:]
	}
	return f
}

// flowValueEnd returns the offset of the comma or brace that ends the entry at start.
func flowValueEnd(text string, start int) int {
	depth := 0
	for i := start; i < len(text); i++ {
		switch c := text[i]; {
		case c == '{' || c == '[':
			depth++
		case depth == 0 && (c == ',' || c == '}'):
			return i
		case c == '}' || c == ']':
			depth--
		default:
			i = skipLiteral(text, i)
		}
	}
	return len(text)
}

// blockValueEnd returns the offset of the first line that is not part of the entry at start, whose key is at column.
func blockValueEnd(text string, start, column int) int {
	end := start
	for line := range strings.Lines(text[start:]) {
		content := strings.TrimLeft(line, " ")
		indent := len(line) - len(content)
		if end > start && (indent < column || indent == column && !strings.HasPrefix(content, "- ")) {
			break
		}
		end += len(line)
	}
	return end
}
