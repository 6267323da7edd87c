package clang

import (
	"strings"
	"testing"
)

func TestOnlyKnownOptionsReachClang(t *testing.T) {
	for _, test := range []struct{ line, clang, llc, ignored string }{
		{`"-triple" "armv7" "-Os" "-emit-obj" "-mrelocation-model" "pic" "-target-feature" "-neon" "-fno-builtin" "-std=c11" "-Wall"`,
			"-triple armv7 -Os -mrelocation-model pic -target-feature -neon -fno-builtin -std=c11", "-O2 -filetype=obj -relocation-model=pic", ""},
		{`"-D" "A=\"b\"" "-UB" "-mllvm" "-enable-misched" "-mllvm" "-crash-diagnostics-dir=."`, `-DA="b" -UB`, "-O0 -enable-misched", ""},
		{`"-load" "a.so" "-fplugin=a.so" "-fpass-plugin=a.so" "-o" "out" "-dependency-file" "d" "@more" "-mllvm" "@more"`,
			"", "-O0", "-load -fplugin=a.so -fpass-plugin=a.so -o"},
		{`"-target-cpu" "@more" "-std=../x" "-D" "@more" "-triple"`, "-D@more", "-O0", "-target-cpu -std=../x -triple"},
	} {
		job := jobOf(splitWords(test.line))
		got := [3]string{strings.Join(job.args[1:], " "), strings.Join(job.LLCArgs, " "), strings.Join(job.Ignored, " ")}
		if want := [3]string{test.clang, test.llc, test.ignored}; got != want {
			t.Errorf("%s\ngives %q,\n want %q", test.line, got, want)
		}
	}
}

func FuzzScript(f *testing.F) {
	f.Add(`"-triple" "x" "-D" "\"" "-mllvm"`)
	f.Fuzz(func(t *testing.T, line string) {
		for _, arg := range jobOf(splitWords(line)).args {
			if strings.HasPrefix(arg, "@") {
				t.Errorf("%q would make clang read options from a file", arg)
			}
		}
	})
}
