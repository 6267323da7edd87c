package lit

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/backend"
)

// describe gives a script in one line: its commands, with "not" before one that is to fail.
func describe(s script) string {
	var runs []string
	for _, r := range s.runs {
		switch {
		case r.err != nil:
			runs = append(runs, fmt.Sprintf("line %d: %v", r.line, r.err))
		case r.fails:
			runs = append(runs, "not "+Quote(r.args))
		default:
			runs = append(runs, Quote(r.args))
		}
	}
	return strings.Join(runs, " / ")
}

var scripts = []struct{ text, want string }{
	{"# RUN: llc -mtriple x86_64 -run-pass=a -o - %s | FileCheck %s", "-mtriple x86_64 -run-pass=a"},
	{"# RUN: not --crash llc -O0 \\\n# RUN:  -x mir < %s 2>&1 > /dev/null | FileCheck %s", "not -O0"},
	{"  ; RUN: llc -passes='a,b<c>' %s -o=%t; llc-19 -a %s -pass-remarks-output %t.y", "'-passes=a,b<c>' / -a"},
	{"# RUN: llc -a %s -o - | llc -b -x mir\n# RUN: sed s/a/b/ %s | llc -c\n# RUN: cat %s | llc -d", "-a / -d"},
	{"# RUN: env A=b llc -a<%s>%t && llc -b %{s:real} -c %/t.x || true", "-a / not -b"},
	{"# RUN: llc -a %s\n# RUN: llc -a %s\n# 0. Program arguments: llc -b x.mir", "-a"},
	{"# RUN: llc '-a=$(touch x)' \"-b=it's\" -c=5%% -d=%%t %s", `'-a=$(touch x)' '-b=it'"'"'s' -c=5%% -d=%%t`},
	{"# RUN: llc %s -a @file.mir", "-a @file.mir"},
	{"\n# RUN: llc -a=%(line) -b=%(line+3) %s", "-a=2 -b=5"},

	{"# DEFINE: %{run} = llc \\\n# DEFINE: -a %s\n# RUN: %{run} -b", "-a -b"},
	{"# RUN: %if asserts %{ llc -a %s %}\n# RUN: llc %s %if !asserts && (x || true) %{ -b %if x %{ -c %} %else %{ -d %} %} %else %{ -e %}", "-b -d"},
	{"# RUN: llc %s %if x86-registered-target %{ -a %}", "-a"},
	{"# RUN: llc -a %s\n# END. of story\n# RUN: llc -b %s\n# END.\n# RUN: llc -c %s", "-a / -b"},
	{"@s = constant [9 x i8] c\"DEFINE: x\"\n@t = constant [6 x i8] c\"RUN: '\"", ""},

	{"# RUN: llc -a %s \\", `line 1: the RUN line ends with '\', and no RUN line continues it`},
	{"# RUN: llc '-a %s", "line 1: the command has a quote that is not closed"},
	{"# RUN: llc %s %if a %{ -a", "line 1: %if has no closing '%}'"},
	{"# RUN: llc %s %if a && %{ -a %}", `line 1: the condition of %if is malformed: "a &&"`},
	// A definition can use only older ones.
	{"# DEFINE: %{a} = %{b}\n# DEFINE: %{b} = -b\n# RUN: llc %s %{a}", "line 3: no DEFINE line gives %{b} a value"},

	{"# 0.\tProgram arguments: /opt/bin/llc -o out.s -mcpu gfx900 -passes=a<b> dir/x.mir", "-mcpu gfx900 '-passes=a<b>'"},
	{`# Program arguments: C:\llvm\llc.exe -a x.ll`, "-a"},
	{"# Program arguments: clang -c x.c\n# llc crashes - sadly", ""},
	{"# $ llc -a \\\n#   -b x.mir", "-a -b"},
	{"# Run: llc -a -o - %s", "-a"},
	{"# me@box:~/src$ build/bin/llc bug.txt -a # fails", "-a"},
	{"# `llc -x mir saved -run-pass p`", "-run-pass p"},
	{"# llc -a saved.txt -mtriple thumbv8m.main", "-a -mtriple thumbv8m.main"},
}

func TestScripts(t *testing.T) {
	for _, test := range scripts {
		if got := describe(readScript(test.text, false)); got != test.want {
			t.Errorf("%q:\n got %s\nwant %s", test.text, got, test.want)
		}
		for _, args := range Commands(test.text) {
			if again := Commands("# RUN: llc %s " + Quote(args)); !cmp.Equal(again, [][]string{args}) {
				t.Errorf("%q is read back as %q", args, again)
			}
		}
	}
}

// TestFiles checks what a walk of testdata runs, with an llc that has assertions.
func TestFiles(t *testing.T) {
	const cp, pseudos = "-mtriple=x86_64 -run-pass=machine-cp", "-mtriple=x86_64 -run-pass=postrapseudos"
	for name, want := range map[string]string{
		"bang": expectedToFail, "continuation-gap": cp, "continuation-nospace": cp + ",postrapseudos", "define": cp + " / " + pseudos,
		"end": cp, "if": cp, "not-not": cp, "redefine-order": pseudos, "slash-s": cp,
	} {
		cases, err := Selection{LLC: &backend.LLC{Assertions: true}}.Load(t.Context(), filepath.Join("testdata", name+".mir"))
		var got []string
		for _, c := range cases {
			got = append(got, Quote(c.Args))
		}
		if err != nil {
			got = append(got, err.Error())
		}
		if strings.Join(got, " / ") != want {
			t.Errorf("%s: got %q, want %s", name, got, want)
		}
	}
}

func TestConditions(t *testing.T) {
	for text, want := range map[string]string{
		"XFAIL: *":                           expectedToFail,
		"XFAIL: a, !asserts":                 expectedToFail,
		"XFAIL: target={{.*}}-aix{{.*}}":     "",
		"UNSUPPORTED: a || true":             "marked UNSUPPORTED",
		"UNSUPPORTED: asserts":               "",
		"REQUIRES: a, \\\nREQUIRES: asserts": "requires an llc with assertions",
		"REQUIRES: a && asserts":             "requires a && asserts",
		"REQUIRES: a || asserts":             "",
		"REQUIRES: !a":                       "",
	} {
		if got := readScript(text, false).leftOut(false); got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestLimits(t *testing.T) {
	doubling, many, defines := "DEFINE: %{a0} = -x\n", "", ""
	for i := range 60 {
		doubling += fmt.Sprintf("DEFINE: %%{a%d} = %%{a%d} %%{a%[2]d}\n", i+1, i)
	}
	for i := range maxRuns + 1 {
		many += fmt.Sprintf("RUN: llc %%s -a=%d\n", i)
		defines += fmt.Sprintf("DEFINE: %%{a%d} = x\n", i)
	}
	for name, text := range map[string]string{
		"doubling": doubling + "RUN: llc %s %{a60}",
		"total":    doubling + strings.Repeat("RUN: %{a12}\n", 5000),
		"commands": many,
		"defines":  defines,
		"nesting":  "RUN: llc " + strings.Repeat("%if a %{", 200),
		"length":   strings.Repeat("RUN: llc -a \\\n", 10000) + "RUN: %s",
	} {
		if _, err := Arguments("in", text, nil, false); err == nil || !strings.Contains(err.Error(), "over the limit") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestArguments(t *testing.T) {
	const text = "RUN: llc -mtriple a -mcpu=b -run-pass=p -k=1 %s\nRUN: not llc -mtriple=a -mcpu=b -run-pass=q %s"
	for args, want := range map[string]string{
		"-k=2 -info-output-file=f":        "-mtriple a -mcpu=b -run-pass=p -k=2 -info-output-file=f / -mtriple=a -mcpu=b -run-pass=q -k=2 -info-output-file=f",
		"-run-pass=r":                     "-mtriple=a -mcpu=b -run-pass=r",
		"bin/llc -march=c x.mir -o x.out": "-march=c",
	} {
		commands, err := Arguments("in", text, strings.Fields(args), false)
		var got []string
		for _, c := range commands {
			got = append(got, Quote(c))
		}
		if err != nil || strings.Join(got, " / ") != want {
			t.Errorf("%s: got %q, %v", args, got, err)
		}
	}
}

// FuzzScript checks that no text makes a command with a line break, or too many of them.
func FuzzScript(f *testing.F) {
	for _, test := range scripts {
		f.Add(test.text)
	}
	define, err := os.ReadFile("testdata/define.mir")
	if err != nil {
		f.Fatal(err)
	}
	f.Add(string(define))
	f.Fuzz(func(t *testing.T, text string) {
		s := readScript(text, true)
		s.leftOut(true)
		if len(s.runs) > maxRuns {
			t.Errorf("%d commands", len(s.runs))
		}
		for _, args := range s.commands() {
			if line := Quote(args); strings.ContainsAny(line, "\r\n") || len(Commands("RUN: llc %s "+line)) > 1 {
				t.Errorf("%q is written as more than one command", args)
			}
		}
	})
}
