// Package catalogue says which entry of the catalogue of LLVM's bugs a finding matches.
//
// It holds no tests, only an index of how each one fails: its cause and its traits, as package cause gives them.
// "go run ./tools/catalogue" writes the index. A match is an estimate, which docs/measurements.md scores.
//
// A finding matches the entry of the test that is most like it, of those with its cause or its message. Rare things in
// common count for more, and the less the two causes agree, the more alike the tests must be. No entry matches a finding
// that passes on the entry's own release, a regression, or an unreduced finding that is wrong code or fits several.
package catalogue

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"fmt"
	"strings"
	"sync"

	"mirfuzz/corpus"
	"mirfuzz/verdict"
)

// A Test is one way in which an entry's bug shows.
type Test struct {
	// Entry names the bug. File is the test's path in the catalogue, and Digest the ID of its text.
	Entry  string `json:"entry"`
	File   string `json:"file"`
	Digest string `json:"digest"`
	// Release is the major version of the llc that it fails on.
	Release int `json:"release"`

	// These are as in a [corpus.Finding].
	Kind      verdict.Kind  `json:"kind"`
	Signature string        `json:"signature"`
	Family    string        `json:"family"`
	Cause     string        `json:"cause"`
	Trait     string        `json:"trait"`
	FromIR    bool          `json:"from_ir,omitempty"`
	Traits    corpus.Traits `json:"traits"`
}

// Finding returns the finding that a campaign would make of the test.
func (t *Test) Finding() *corpus.Finding {
	return &corpus.Finding{Kind: t.Kind, Signature: t.Signature, Family: t.Family, Cause: t.Cause, Trait: t.Trait,
		FromIR: t.FromIR, Traits: &t.Traits, Reduced: true}
}

// An Index is a list of tests. It is stored with one on each line, so that two changes to it seldom conflict.
type Index []*Test

//go:embed index.jsonl
var stored []byte

// Shipped returns the index that is built into the program.
var Shipped = sync.OnceValue(func() Index {
	index, _ := Parse(stored) // a test holds that it parses
	return index
})

// Parse reads what [Index.Bytes] writes. With an error it returns the lines before that.
func Parse(text []byte) (index Index, err error) {
	for line := range bytes.Lines(text) {
		t := new(Test)
		if err := json.Unmarshal(line, t); err != nil {
			return index, fmt.Errorf("line %d of the catalogue's index: %w", len(index)+1, err)
		}
		index = append(index, t)
	}
	return index, nil
}

// Bytes returns the index as it is stored.
func (x Index) Bytes() []byte {
	var text bytes.Buffer
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	for _, t := range x {
		_ = enc.Encode(t) // it holds only strings and numbers
	}
	return text.Bytes()
}

// Ranges writes sorted releases as "8, 12-14".
func Ranges(majors []int) string {
	var parts []string
	for i := 0; i < len(majors); {
		j := i
		for j+1 < len(majors) && majors[j+1] <= majors[j]+1 {
			j++
		}
		if parts = append(parts, fmt.Sprint(majors[i])); majors[j] > majors[i] {
			parts[len(parts)-1] += fmt.Sprint("-", majors[j])
		}
		i = j + 1
	}
	return strings.Join(parts, ", ")
}
