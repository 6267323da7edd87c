package paste_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"

	"mirfuzz/internal/lit"
	"mirfuzz/internal/paste"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
)

const cleanFile = `# RUN: llc -mtriple=amdgcn -run-pass=machine-cp -o - %s | FileCheck %s
--- |
  define void @f() {
  entry:
    ret void
  }
...
---
name: f
alignment: 4
tracksRegLiveness: true
liveins:
  - { reg: '$vgpr0' }
stack:
  - { id: 0, name: '', size: 4,
      alignment: 4 }
constants:
  - id: 0
    value: i32 7
    alignment: 8
machineFunctionInfo:
  argumentInfo:
    workItemIDX: { reg: '$vgpr0' }
  mode:
    ieee: false
  occupancy: 8
jumpTable:
  kind: inline
  entries:
    - id: 0
      blocks: [ '%bb.1' ]
    - id: 1
      blocks: [ '%bb.1' ]
body: |
  bb.0.entry:
    successors: %bb.1
    liveins: $vgpr0

    $vgpr1 = COPY $vgpr0
    BUNDLE implicit $vgpr1 {
      S_NOP 0, implicit $vgpr1
    }

  bb.1:
    S_ENDPGM 0
...
`

func eachLine(text string, edit func(n int, line string) string) string {
	var b strings.Builder
	n := 0
	for line := range strings.Lines(text) {
		n++
		b.WriteString(edit(n, line))
	}
	return b.String()
}

func prefixed(prefix, text string) string {
	return eachLine(text, func(_ int, line string) string { return prefix + line })
}

func unindented(text string) string {
	return eachLine(text, func(_ int, line string) string { return strings.TrimLeft(line, " \t") })
}

func utf16(text string) string {
	s, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return s
}

func tabbed(width int) func(string) string {
	return func(text string) string {
		return eachLine(text, func(_ int, line string) string {
			rest := strings.TrimLeft(line, " ")
			n := len(line) - len(rest)
			return strings.Repeat("\t", n/width) + strings.Repeat(" ", n%width) + rest
		})
	}
}

func numbered(format string) func(string) string {
	return func(text string) string {
		return eachLine(text, func(n int, line string) string { return fmt.Sprintf(format, n) + line })
	}
}

var shapes = map[string]func(string) string{
	"crlf":       func(s string) string { return strings.ReplaceAll(s, "\n", "\r\n") },
	"colours":    func(s string) string { return strings.ReplaceAll(s, "COPY", "\x1b[01;31m\x1b[KCOPY\x1b[m") },
	"bom":        func(s string) string { return "\ufeff" + s },
	"powershell": func(s string) string { return utf16(strings.ReplaceAll(s, "\n", "\r\n")) },
	"tabs of 2":  tabbed(2),
	"tabs of 4":  tabbed(4),
	"nbsp":       func(s string) string { return strings.ReplaceAll(s, "  ", "\u00a0 ") },
	"fence": func(s string) string {
		return "Summary: it crashes\n\n```\nnot MIR\n```\n\n```yaml\n" + s + "```\n\nThanks, all.\n"
	},
	"open fence":    func(s string) string { return "See\n```\n" + strings.TrimSuffix(s, "...\n") + "```\nRET is wrong\n" },
	"prose":         func(s string) string { return "Hello,\n\n" + strings.TrimSuffix(s, "...\n") + "\nAny ideas?\n" },
	"flat prose":    func(s string) string { return unindented(strings.TrimSuffix(s, "...\n")) + "\nThanks\n" },
	"code block":    func(s string) string { return "The test:\n\n" + prefixed("    ", s) + "\nIt fails.\n" },
	"mail":          func(s string) string { return "You wrote:\n" + prefixed("> ", s) + "Yes.\n" },
	"plus":          func(s string) string { return prefixed("+", s) },
	"gutter":        numbered("%6d\t"),
	"gutter colon":  numbered("%d: "),
	"gutter bar":    numbered("%3d | "),
	"gutter joined": numbered("%d"),
	"gutter lines":  numbered("%d\n"),
	"gutter column": func(s string) string { return "1\n2\n3\n4\n| " + unindented(s) },
	"flat":          unindented,
	"squeezed":      func(s string) string { return regexp.MustCompile(` +`).ReplaceAllString(s, " ") },
	"git diff": func(s string) string {
		return "diff --git a/x.cpp b/x.cpp\n--- a/x.cpp\n+++ b/x.cpp\n@@ -1 +1 @@\n-old();\n+now();\n" +
			"diff --git a/t.mir b/t.mir\n--- a/t.mir\n+++ b/t.mir\n@@ -1,4 +1,9 @@\n" +
			strings.Replace(prefixed(" ", s), "     S_ENDPGM", "-    S_NOP 1\n+    S_ENDPGM", 1) +
			"diff --git a/u.mir b/u.mir\n@@ -1 +1 @@\n-  %0 = COPY $a\n+  %0 = COPY $b\n"
	},
}

// meaning is all that llc takes from a file.
func meaning(t *testing.T, file *mir.File) (parts []any) {
	t.Helper()
	parts = append(parts, strings.Fields(strings.TrimSuffix(strings.TrimSpace(file.IR), "...")))
	for _, f := range file.Funcs {
		for _, field := range f.Fields {
			var value any
			if err := yaml.Unmarshal([]byte(field.Text), &value); err != nil {
				value = strings.Fields(field.Text)
			}
			parts = append(parts, value)
		}
		for _, b := range f.Blocks {
			parts = append(parts, fmt.Sprint(b.ID, b.Name, b.Succs, b.LiveIns))
			for _, in := range b.Instrs {
				parts = append(parts, fmt.Sprint(in, in.Bundled))
			}
		}
	}
	return parts
}

func TestReadShapes(t *testing.T) {
	clean, err := paste.Read("clean", []byte(cleanFile))
	if err != nil || clean.String() != cleanFile {
		t.Fatalf("the clean file does not print back: %v", err)
	}
	for name, shape := range shapes {
		t.Run(name, func(t *testing.T) {
			file, err := paste.Read(name, []byte(shape(cleanFile)))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(meaning(t, clean), meaning(t, file)); diff != "" {
				t.Error(diff)
			}
			if diff := cmp.Diff(lit.Commands(cleanFile), lit.Commands(file.String())); diff != "" {
				t.Error(diff)
			}
			if strings.Contains(file.String(), "\t") {
				t.Errorf("a tab is left:\n%s", file)
			}
		})
	}
}

func TestReadErrors(t *testing.T) {
	fn := "---\nname: f\nbody: |\n  bb.0:\n    %0 = COPY $a\n"
	for _, test := range []struct{ text, want string }{
		{"# *** IR Dump After X ***:\n# Machine code for function f: IsSSA\n\nbb.0:\n  RET\n", "in:2:1: this is a debug dump"},
		{"define void @f() {\n  ret void\n}\n", "in:1:1: this is LLVM IR"},
		{"It crashes.\n", "in:1:1: there is no MIR in this text"},
		{"bb.0:\n  RET\n", "in:1:1: these blocks have no function"},
		{"-\x00-\x00-\x00", "in:1:2: a NUL byte"},
		{"```\n" + fn + "```\nbecomes\n```\n" + fn + "```\n", "in:11:1: a second function named 'f'"},
		{"@@ -1 +1 @@\n" + prefixed("+", fn) + "@@ -9 +9 @@\n+    RET\n", "in:7:1: the diff leaves out part"},
		{"@@ -1 +1 @@\n+    %0 = COPY $a\n", "in:2:1: the diff holds only part"},
		{"Look:\n" + prefixed("+", fn+"    %1 = COPY (\n    RET\n"), "in:7:16: '(' is not closed"},
		{unindented(fn + "%1 COPY\nRET\n"), "in:6:4: expected '='"},
		{fn + "    %1 COPY\n", "in:6:8: expected '='"},
	} {
		if _, err := paste.Read("in", []byte(test.text)); err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("%q: got %v, want %s", test.text, err, test.want)
		}
	}
}

// TestReadUnindentedLLVMTests takes the indentation from each of LLVM's tests and has it put back.
func TestReadUnindentedLLVMTests(t *testing.T) {
	err := filepath.WalkDir(testenv.LLVMTests(t), func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".mir" {
			return err
		}
		text, err := os.ReadFile(path)
		if err != nil || len(text) > 100_000 {
			return err
		}
		clean, err := paste.Read(path, text)
		if err != nil || clean.NumInstrs() == 0 || strings.Contains(string(text), "RUN: not ") {
			return nil
		}
		if file, err := paste.Read(path, []byte(unindented(string(text)))); err != nil {
			t.Error(err)
		} else if diff := cmp.Diff(meaning(t, clean), meaning(t, file)); diff != "" {
			t.Errorf("%s: %.600s", path, diff)
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzRead(f *testing.F) {
	for _, shape := range shapes {
		f.Add([]byte(shape(cleanFile)))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		paste.Commands(string(data))
		paste.IR(string(data))
		if _, err := paste.Read("in", data); err != nil {
			if !strings.HasPrefix(err.Error(), "in:") {
				t.Errorf("an error that does not name the file: %v", err)
			}
		}
	})
}

func TestReadEndsTheLastMarker(t *testing.T) {
	const text = "---\nname: f\nbody: |\n  bb.0:\n..."
	if file, err := paste.Read("test", []byte(text)); err != nil || file.String() != text+"\n" {
		t.Errorf("got %q, %v", file, err)
	}
}

func TestBinaryFilesAreNamed(t *testing.T) {
	var compressed, archived bytes.Buffer
	gz := gzip.NewWriter(&compressed)
	_, err := gz.Write([]byte(cleanFile))
	tw := tar.NewWriter(&archived)
	if err := errors.Join(err, gz.Close(), tw.WriteHeader(&tar.Header{Name: "f.mir"}), tw.Close()); err != nil {
		t.Fatal(err)
	}
	for data, want := range map[string]string{
		compressed.String(): "gunzip", archived.String(): "tar -xf", "\xfd7zXZ\x00\x00": "unxz", "BC\xc0\xde5\x14\x00": "bitcode",
	} {
		if _, err := paste.Read("in", []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestIsIR(t *testing.T) {
	labels, err := os.ReadFile("testdata/named-labels.ll")
	if err != nil {
		t.Fatal(err)
	}
	const module = "define void @f() {\nbody:\n  ret void\n}\n"
	for _, text := range []string{string(labels), module, "; CHECK: body: |\n" + module, `module asm "nop"`, "@g = global i32 0"} {
		if !paste.IsIR(text) || paste.IR(text) != text {
			t.Errorf("not read as IR:\n%s", text)
		}
	}
	if got := paste.IR("Run\n```\nllc -O2\n```\non\n```llvm\n" + module + "```\nThanks\n"); got != "\n\n\n\n\n\n"+module {
		t.Errorf("the IR in a fence is %q", got)
	}
	for name, shape := range shapes {
		if text, err := paste.Decode(name, []byte(shape(cleanFile))); err != nil || paste.IsIR(text) {
			t.Errorf("%s: MIR is read as IR, or %v", name, err)
		}
	}
}

func TestPastedFiles(t *testing.T) {
	for name, want := range map[string]string{
		"pasted-run-in-lower-case.mir": "[[-mtriple=x86_64 -verify-coalescing -run-pass=register-coalescer]]",
		"pasted-with-file-name.txt":    "[[-mtriple=amdgcn -mcpu=gfx1100 -run-pass si-fold-operands -verify-machineinstrs]]",
		"pasted-with-comment.mir":      "in:9:27: '#' does not start a comment within a function's body; write ';' in its place",
	} {
		data, err := os.ReadFile(filepath.Join("testdata", name))
		if err != nil {
			t.Fatal(err)
		}
		for _, shape := range []string{"crlf", "bom", "powershell", "nbsp"} {
			file, err := paste.Read("in", []byte(shapes[shape](string(data))))
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(lit.Commands(file.String()))
			}
			if got != want {
				t.Errorf("%s, %s: got %s, want %s", name, shape, got, want)
			}
		}
	}
}
