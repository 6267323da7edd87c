package bounded

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

func script(t *testing.T, body string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a tool")
	if err := os.WriteFile(path, []byte("#!/bin/sh\n"+body+"\n"), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestCommand(t *testing.T) {
	own, err := exec.Command("/bin/sh", "-c", `printf %s "$(ulimit -v)"`).Output()
	if err != nil {
		t.Fatal(err)
	}
	const show = `echo "$(ulimit -v) $(ulimit -c) $1"`
	for _, test := range []struct{ name, body, want string }{
		{"limited", show, "8388608 0 $a b\n"},
		{"cannot start under the limit", `[ "$(ulimit -v)" != 8388608 ] && ` + show, string(own) + " 0 $a b\n"},
	} {
		got, err := Command(t.Context(), script(t, test.body), "$a b").Output()
		if err != nil || string(got) != test.want {
			t.Errorf("%s: got %q, %v; want %q", test.name, got, err, test.want)
		}
	}
}

func TestLowerLimitStands(t *testing.T) {
	got, err := exec.Command("/bin/sh", "-c", "ulimit -S -v 1000000; "+limits+"; ulimit -v").Output()
	if err != nil || string(got) != "1000000\n" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMissingProgram(t *testing.T) {
	if err := Command(t.Context(), filepath.Join(t.TempDir(), "none")).Run(); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}
