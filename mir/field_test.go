package mir_test

import (
	"testing"

	"mirfuzz/mir"
)

func TestSetEntry(t *testing.T) {
	for before, want := range map[string]string{
		"":                            "info:\n  k: 2\n",
		"info:\n    a: 1\n":           "info:\n  a: 1\n  k: 2\n",
		"info:\n  a: 1\n  k: 1\n":     "info:\n  a: 1\n  k: 2\n",
		"info:\n  k: 1\n":             "info:\n  k: 2\n",
		"info: { a: 1 }\n":            "info: { a: 1, k: 2 }\n",
		"info:\n  inner:\n    k: 1\n": "info:\n  inner:\n    k: 1\n  k: 2\n",
	} {
		file, err := mir.Parse("test", "name: f\n"+before+"body: |\n  bb.0:\n")
		if err != nil {
			t.Fatal(err)
		}
		f := file.Funcs[0]
		if f.SetEntry("info", "k", "2"); f.Field("info").Text != want {
			t.Errorf("%q became %q, want %q", before, f.Field("info").Text, want)
		}
	}
}

func TestNames(t *testing.T) {
	for spelling, name := range map[string]string{`f.1 # c`: "f.1", `'it''s'`: "it's", `"RUN\x3a x"`: "RUN: x", `"a\e[31m\n\""`: "a\x1b[31m\n\""} {
		file, err := mir.Parse("test", "name: "+spelling+"\n")
		if err != nil || file.Funcs[0].Name() != name {
			t.Fatalf("%s is read as %v, %v", spelling, file, err)
		}
		if again, err := mir.Parse("test", mir.NewFunc(name).String()); err != nil || again.Funcs[0].Name() != name {
			t.Errorf("%q is written as %v, %v", name, again, err)
		}
	}
}
