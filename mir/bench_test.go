package mir

import (
	"fmt"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// printed returns a function of n instructions with the fields that llc prints for one.
func printed(n int) string {
	var registers, body strings.Builder
	for i := range n {
		fmt.Fprintf(&registers, "  - { id: %d, class: gpr32, preferred-register: '', flags: [  ] }\n", i)
		fmt.Fprintf(&body, "    %%%d:gpr32 = ADDWrr %%%d, killed $w0\n", i, i/2)
	}
	return "---\nname: f\nalignment: 4\n" + numbered("property%d: false\n", 22) + "registers:\n" + registers.String() +
		"liveins: []\nframeInfo:\n" + numbered("  key%d: 0\n", 22) + "fixedStack: []\nstack: []\nconstants: []\n" +
		"body: |\n  bb.0:\n" + body.String() + "...\n"
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// BenchmarkYAML compares this package's two scanners of YAML with the library, on a function of the size that a campaign makes.
func BenchmarkYAML(b *testing.B) {
	text := printed(40)
	f := mustParse(b, text).Funcs[0]
	library := func(text string) {
		if err := yaml.Unmarshal([]byte(text), new(yaml.Node)); err != nil {
			b.Fatal(err)
		}
	}
	for _, bench := range []struct {
		name string
		run  func()
	}{
		{"function/Parse", func() { mustParse(b, text) }},
		{"function/library", func() { library(text) }},
		{"registers/Entries", func() {
			for _, e := range f.Entries("registers") {
				e.Get("id")
				e.Get("class")
			}
		}},
		{"registers/library", func() { library(f.Field("registers").Text) }},
		{"frameInfo/library", func() { library(f.Field("frameInfo").Text) }},
	} {
		b.Run(bench.name, func(b *testing.B) {
			for b.Loop() {
				bench.run()
			}
		})
	}
}

// BenchmarkScale shows that the time for an instruction does not grow with its function.
func BenchmarkScale(b *testing.B) {
	for _, n := range []int{2_000, 32_000} {
		text := printed(n)
		for _, tidy := range []bool{false, true} {
			b.Run(fmt.Sprintf("instrs=%d/tidy=%t", n, tidy), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				for b.Loop() {
					file := mustParse(b, text)
					if tidy {
						file.Tidy(func(*File, string, string) bool { return false })
					}
					file.Bytes()
				}
			})
		}
	}
}
