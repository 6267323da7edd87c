package userfile

import (
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantFolder checks the current folder's files. A link is given as "-> target".
func wantFolder(t *testing.T, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(".")
	must(t, err)
	got := map[string]string{}
	for _, e := range entries {
		if to, err := os.Readlink(e.Name()); err == nil {
			got[e.Name()] = "-> " + to
			continue
		}
		text, err := os.ReadFile(e.Name())
		must(t, err)
		got[e.Name()] = string(text)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestEachOverwrittenTextHasItsOwnBackup(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, step := range []struct{ text, backup string }{{"", ""}, {"a", ""}, {"a", ""}, {"b", "out.bak"}, {"c", "out.bak2"}} {
		backup, err := Write("out", []byte(step.text))
		if must(t, err); backup != step.backup {
			t.Errorf("writing %q: backup is %q, want %q", step.text, backup, step.backup)
		}
	}
	must(t, Replace("out", []byte("d")))
	wantFolder(t, map[string]string{"out": "d", "out.bak": "a", "out.bak2": "b"})
}

func TestFileKeepsOnlyTheUsersEdits(t *testing.T) {
	t.Chdir(t.TempDir())
	f := File{Path: "out"}
	for _, text := range []string{"1", "2", "3"} {
		_, err := f.Write([]byte(text))
		if must(t, err); text == "2" {
			must(t, os.WriteFile("out", []byte("e"), 0o666))
		}
	}
	wantFolder(t, map[string]string{"out": "3", "out.bak": "e"})
}

func TestLinksStayLinks(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("file", []byte("old"), 0o600))
	must(t, os.Symlink("file", "link"))
	must(t, os.Symlink("absent", "dangling"))
	must(t, os.Symlink("nowhere", "file.bak"))
	for _, path := range []string{"link", "dangling"} {
		_, err := Write(path, []byte("new"))
		must(t, err)
	}
	wantFolder(t, map[string]string{
		"link": "-> file", "file": "new", "file.bak": "-> nowhere", "file.bak2": "old", "dangling": "-> absent", "absent": "new",
	})
	for _, path := range []string{"file", "file.bak2"} {
		info, err := os.Stat(path)
		if must(t, err); info.Mode().Perm() != 0o600 {
			t.Errorf("%s has mode %v, and the user's file was private", path, info.Mode())
		}
	}
}

func TestNothingIsWrittenWithoutItsBackup(t *testing.T) {
	t.Chdir(t.TempDir())
	name := strings.Repeat("x", 254) // leaves no room for ".bak"
	must(t, os.WriteFile(name, []byte("old"), 0o666))
	if _, err := Write(name, []byte("new")); err == nil || !strings.Contains(err.Error(), "cannot keep a backup") {
		t.Errorf("got %v", err)
	}
	wantFolder(t, map[string]string{name: "old"})
}
