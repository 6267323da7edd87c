package mir_test

import (
	"testing"

	"mirfuzz/mir"
)

func TestSetEntry(t *testing.T) {
	for before, want := range map[string]string{
		"":                            "info:\n  k: 2\n",
		"info:\n    a: 1\n":           "info:\n    k: 2\n    a: 1\n",
		"info:\n  a: 1\n  k: 1\n":     "info:\n  k: 2\n  a: 1\n",
		"info:\n  k: 1\n":             "info: { k: 2}\n",
		"info: { a: 1 }\n":            "info: { k: 2, a: 1 }\n",
		"info:\n  inner:\n    k: 1\n": "info:\n  k: 2\n  inner:\n    k: 1\n",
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
