package escape

import (
	"encoding/json"
	"testing"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"plain é \ufffd\n\tx": "plain é \ufffd\n\tx",
		"a\x1b]0;title\ab":    `a\u001b]0;title\u0007b`,
		"wrong\rok":           `wrong\u000dok`,
		"\u009b2J\x9b\x7f":    `\u009b2J\x9b\u007f`,
		"f\u202eko":           `f\u202eko`,
	} {
		if got := Text(text); got != want {
			t.Errorf("Text(%q) = %q, want %q", text, got, want)
		}
	}
	if got := Line("a\nb\tc\x1b"); got != `a\nb\tc\u001b` {
		t.Errorf("Line gives %q", got)
	}
}

func TestEscapedJSONHoldsTheSameStrings(t *testing.T) {
	const name = "f\x1b\x7f\u009b\u202e"
	data, err := json.Marshal(name)
	if err != nil {
		t.Fatal(err)
	}
	var got string
	if err := json.Unmarshal([]byte(Text(string(data))), &got); err != nil || got != name {
		t.Errorf("got %q, %v", got, err)
	}
}
