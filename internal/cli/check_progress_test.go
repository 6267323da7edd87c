package cli

import "testing"

func TestProgressNamesTheOldestFile(t *testing.T) {
	p := &checkProgress{total: 4}
	a, b := p.start("a.ll"), p.start("b.ll")
	p.start("c.ll")
	b.function("f", 2, 9)
	a.finish()
	if got, want := p.String(), "checked 1 of 4 files; now at b.ll, function f (3 of 9)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
