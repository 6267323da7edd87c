package mir

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Prune removes parts of a field's value. It calls drop, outermost first, with each key and each
// list item (whose key is "-"), the key that holds it, and its value if that is a scalar or empty,
// else "...". An item that has an id gives that as its value. The field is written anew only if
// something was dropped, and one that is not plain YAML is left alone.
func (f *Func) Prune(key string, drop func(parent, key, value string) bool) {
	field := f.Field(key)
	if field == nil || !strings.ContainsAny(strings.TrimSpace(field.value()), ":[") {
		return
	}
	if value := valueNode(field.Text); value != nil && prune(value, key, drop) {
		f.rewrite(field, value)
	}
}

// SetEntry gives a value, which is one line of YAML, to a name within the field key, which is a
// mapping. A field or a value that is not plain YAML is left alone.
func (f *Func) SetEntry(key, name, value string) {
	field := f.Field(key)
	if field == nil || field.plainValue() == "" {
		f.Set(key, "\n  "+name+": "+value)
		return
	}
	mapping, entry := valueNode(field.Text), valueNode(name+": "+value)
	if mapping == nil || entry == nil || mapping.Kind != yaml.MappingNode {
		return
	}
	at := 0
	for at < len(mapping.Content) && mapping.Content[at].Value != name {
		at += 2
	}
	if at == len(mapping.Content) {
		mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Value: name}, nil)
	}
	mapping.Content[at+1] = entry
	f.rewrite(field, mapping)
}

// valueNode returns the value in the text "key: value", or nil if that is not YAML.
func valueNode(text string) *yaml.Node {
	var doc yaml.Node
	if yaml.Unmarshal([]byte(text), &doc) != nil || len(doc.Content) != 1 || len(doc.Content[0].Content) != 2 {
		return nil
	}
	return doc.Content[0].Content[1]
}

// rewrite gives a field of f a new value, and keeps its lines of comment.
func (f *Func) rewrite(field *Field, value *yaml.Node) {
	comments := commentLines(field.Text, '#', "")
	f.Set(field.Key, strings.TrimPrefix(yamlText(value, "  "), " "))
	field.Text += comments
}

func prune(n *yaml.Node, parent string, drop func(parent, key, value string) bool) (changed bool) {
	step := 1
	if n.Kind == yaml.MappingNode {
		step = 2
	}
	kept := n.Content[:0]
	for part := range slices.Chunk(n.Content, step) {
		key, within, value := "-", parent, part[step-1]
		text := value.Value
		if step == 2 {
			key, within = part[0].Value, part[0].Value
		}
		switch {
		case step == 1 && len(value.Content) > 1 && value.Content[0].Value == "id":
			text = value.Content[1].Value
		case len(value.Content) > 0:
			text = "..."
		}
		if drop(parent, key, text) {
			changed = true
			continue
		}
		if prune(value, within, drop) {
			changed = true
			if len(value.Content) == 0 && step == 2 && drop(parent, key, "") {
				continue
			}
		}
		kept = append(kept, part...)
	}
	n.Content = kept
	return changed
}

// yamlText writes what follows a key's colon or an item's dash, in the style of llc.
func yamlText(n *yaml.Node, indent string) string {
	if n.Kind == yaml.ScalarNode {
		if n.Style != 0 || n.Value == "" {
			return " '" + strings.ReplaceAll(n.Value, "'", "''") + "'"
		}
		return " " + n.Value
	}
	var parts []string
	open, shut := " {", " }"
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			parts = append(parts, pair[0].Value+":"+yamlText(pair[1], indent+"  "))
		}
	} else {
		open, shut = " [", " ]"
		for _, item := range n.Content {
			text := strings.TrimLeft(yamlText(item, indent+"  "), " \n")
			if n.Style&yaml.FlowStyle == 0 {
				text = "- " + text
			}
			parts = append(parts, text)
		}
	}
	switch {
	case len(parts) == 0:
		return open + shut[1:]
	case n.Style&yaml.FlowStyle != 0:
		return open + " " + strings.Join(parts, ", ") + shut
	}
	return "\n" + indent + strings.Join(parts, "\n"+indent)
}

// commentLines returns the lines of text that are comments led by mark, each with this indentation.
func commentLines(text string, mark byte, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] == mark {
			b.WriteString(indent + line + "\n")
		}
	}
	return b.String()
}
