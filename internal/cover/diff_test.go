package cover

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

// sources returns files in which no line was reached.
func sources(t testing.TB, texts map[string]string) (files []File) {
	t.Helper()
	root := t.TempDir()
	for name, text := range texts {
		f := File{Path: filepath.Join(root, name)}
		if err := os.MkdirAll(filepath.Dir(f.Path), 0o777); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(f.Path, []byte(text), 0o666); err != nil {
			t.Fatal(err)
		}
		for i := range strings.Count(text, "\n") {
			f.Lines = append(f.Lines, Line{Number: i + 1})
		}
		files = append(files, f)
	}
	return files
}

const (
	hunk    = "@@ -1,4 +1,4 @@\n one\n \n-old\n+new\n four\n"
	gitDiff = "diff --git a/llvm/lib/A/Utils.cpp b/llvm/lib/A/Utils.cpp\nindex 1111111..2222222 100644\n" +
		"--- a/llvm/lib/A/Utils.cpp\n+++ b/llvm/lib/A/Utils.cpp\n" + hunk
)

func TestChangedLines(t *testing.T) {
	files := sources(t, map[string]string{"lib/A/Utils.cpp": "one\n\nnew\nfour\nfive\n", "lib/B/Utils.cpp": "b\nb\nb\nb\n"})
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(gitDiff)
	if err != nil {
		t.Fatal(err)
	}
	const header = "--- lib/A/Utils.cpp\n+++ lib/A/Utils.cpp\n"
	for _, c := range []struct{ name, diff, want string }{
		{"git", gitDiff, "A [3]"},
		{"CRLF", strings.ReplaceAll(gitDiff, "\n", "\r\n"), "A [3]"},
		{"UTF-16", utf16, "A [3]"},
		{"colour", strings.Replace(gitDiff, "+new", "\x1b[32m+\x1b[m\x1b[32mnew\x1b[m", 1), "A [3]"},
		{"no last newline", strings.TrimSuffix(gitDiff, "\n"), "A [3]"},
		{"trailing spaces gone", strings.ReplaceAll(gitDiff, " \n", "\n"), "A [3]"},
		{"mail", "From 1234 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] x\n\n---\n a | 2 +-\n\n" + gitDiff + "-- \n2.39.5\n", "A [3]"},
		{"fenced", "```diff\n" + gitDiff + "```\n", "A [3]"},
		{"no prefix", strings.NewReplacer("a/llvm/", "", "b/llvm/", "").Replace(gitDiff), "A [3]"},
		{"diff -u", "--- Utils.cpp.orig\t2024-01-01 00:00:00 +0000\n+++ Utils.cpp\t2024-01-02 00:00:00 +0000\n" + hunk, "A [3]"},
		{"diff -u of a copy", "--- Utils.cpp\n+++ Utils.cpp.new\n" + hunk, "A [3]"},
		{"moved", strings.Replace(gitDiff, "-1,4 +1,4", "-40,4 +40,4", 1), "A [3]"},
		{"deletion", header + "@@ -3,3 +3,2 @@\n new\n-gone\n four\n", "A [4]"},
		{"deletion with no context", header + "@@ -4 +3,0 @@\n-gone\n", "A [4]"},
		{"not applied", strings.Replace(gitDiff, "+new", "+newer", 1), "was llc built with this patch?"},
		{"another folder's file", strings.NewReplacer("/A/", "/C/", "+new", "+c").Replace(gitDiff), "no counters for llvm/lib/C/Utils.cpp"},
		{"cut short", strings.Replace(gitDiff, "-1,4 +1,4", "-1,9 +1,9", 1), "p.diff: line "},
		{"no diff", "int main() {}\n", "there is no changed line"},
	} {
		var changed []File
		d, err := ReadDiff("p.diff", []byte(c.diff))
		if err == nil {
			changed, _, err = d.Changed(files)
		}
		got := fmt.Sprint(err)
		if len(changed) == 1 {
			got = fmt.Sprint(filepath.Base(filepath.Dir(changed[0].Path)), " ", changed[0].Unreached())
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}

func FuzzDiff(f *testing.F) {
	files := sources(f, map[string]string{"lib/A/Utils.cpp": "one\n\nnew\nfour\n"})
	f.Add(gitDiff)
	f.Fuzz(func(t *testing.T, text string) {
		d, err := ReadDiff("p.diff", []byte(text))
		if err != nil {
			return
		}
		if changed, _, err := d.Changed(files); err == nil && len(changed) != 1 {
			t.Errorf("no error, and %d files", len(changed))
		}
	})
}
