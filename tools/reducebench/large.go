package main

import (
	"bytes"
	_ "embed"
	"text/template"
)

//go:embed testdata/large.tmpl
var largeParts string

// largeFunction returns one function of about n instructions, with a branch after every fifty. Two
// thirds of the way in are three that break the live intervals of llc 19's coalescer, whose message
// does not say which they are.
func largeFunction(n int) []byte {
	type holes struct{ To, From, N int }
	parts := template.Must(template.New("").Parse(largeParts))
	var text bytes.Buffer
	add := func(part string, h holes) {
		if err := parts.ExecuteTemplate(&text, part, h); err != nil {
			panic(err) // the embedded file lacks a part
		}
	}
	add("entry", holes{})
	blocks := n / 50
	for b, reg := 0, 0; b < blocks; b++ {
		from := 0
		for i := range 49 {
			reg++
			if i%3 == 0 {
				add("copy", holes{To: reg, From: from})
			} else {
				add("compute", holes{To: reg, From: from, N: i})
			}
			from = reg
		}
		if b == 2*blocks/3 {
			add("bug", holes{})
		}
		add("branch", holes{To: min(b+2, blocks), N: b + 1})
	}
	add("exit", holes{})
	return text.Bytes()
}
