package backend

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestParseCommand(t *testing.T) {
	args := strings.Fields("--mtriple x86_64-linux -run-pass=a -mattr -sse2 -O2 @file -run-pass b -mcpu=")
	c := ParseCommand(args)
	const want = "-mtriple=x86_64-linux -run-pass=a,b -mattr=-sse2 -O2 @file -mcpu="
	if got := strings.Join(c.Normalized().Args(), " "); got != want || c.Arch() != "x86_64" || !slices.Equal(c.Args(), args) {
		t.Errorf("got %q for %s, want %q", got, c.Arch(), want)
	}
}

func FuzzParseCommand(f *testing.F) {
	f.Add("-a b --c=d - -- -= @e -mattr -f")
	f.Fuzz(func(t *testing.T, line string) {
		if args := strings.Split(line, " "); !slices.Equal(ParseCommand(args).Args(), args) {
			t.Errorf("%q becomes %q", args, ParseCommand(args).Args())
		}
	})
}

func TestEffect(t *testing.T) {
	for args, want := range map[string]Effect{
		"":                                  Rewrites,
		"-run-pass=postrapseudos":           KeepsDeadValues,
		"-run-pass=greedy -run-pass=my-own": Rewrites,
		"-run-pass=simple-register-coalescing,machine-cp":    OnlyMoves,
		"-passes=require<live-vars>,two-address-instruction": KeepsPhysicalWrites,
		"-start-before=greedy -stop-after=virtregrewriter,1": OnlyMoves,
		"-start-before=greedy":                               Rewrites,
	} {
		if got := ParseCommand(strings.Fields(args)).Effect(); got != want {
			t.Errorf("%s: got %d, want %d", args, got, want)
		}
	}
}

func TestQuote(t *testing.T) {
	words := []string{"-a=b", "", "it's $HOME", "a\nb'\\1", "\x1b[2J", "\xff", "é", "*", "~", "{a,b}", "#"}
	line := Quote(words...)
	out, err := exec.Command("bash", "-c", `printf '%s\0' `+line).Output()
	if want := strings.Join(words, "\x00") + "\x00"; err != nil || string(out) != want || strings.ContainsFunc(line, unicode.IsControl) {
		t.Errorf("bash reads %q as %q (%v)", line, out, err)
	}
}
