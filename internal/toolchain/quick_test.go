package toolchain

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const hunk = "@@ -2,3 +2,3 @@\n one\n-two\n+TWO\n three\n"

func gitDiff(name string) string {
	return "diff --git a/" + name + " b/" + name + "\n--- a/" + name + "\n+++ b/" + name + "\n" + hunk
}

func TestReadPatchNames(t *testing.T) {
	const file = "lib/CodeGen/SplitKit.cpp"
	plain := func(prefix string) string { return "--- " + prefix + file + "\n+++ " + prefix + file + "\n" + hunk }
	for _, diff := range []string{
		gitDiff("llvm/" + file), gitDiff(file),
		plain(""), plain("b/"), plain("./"), plain("b/llvm/"), plain("/home/llvm-project/llvm/"), plain("llvm-19.1.7.src/"),
		"Subject: [PATCH] Mend it\n\n---\n" + gitDiff("llvm/"+file) + "-- \n2.39\n",
		strings.ReplaceAll(gitDiff("llvm/"+file), "\n", "\r\n"),
		gitDiff("llvm/test/CodeGen/a.mir") + gitDiff("clang/lib/CodeGen/CGCall.h") + gitDiff("llvm/"+file),
	} {
		edits, _, err := ReadPatch(diff)
		if err != nil || len(edits) != 1 || edits[0].File != file {
			t.Errorf("got %v, %v from\n%s", edits, err, diff)
			continue
		}
		if got, err := edits[0].Apply("zero\none\ntwo\nthree\n"); got != "zero\none\nTWO\nthree\n" {
			t.Errorf("applying gave %q, %v from\n%s", got, err, diff)
		}
	}
}

func TestReadPatchRefuses(t *testing.T) {
	cpp := gitDiff("llvm/lib/CodeGen/SplitKit.cpp")
	for diff, want := range map[string]string{
		cpp + gitDiff("llvm/lib/CodeGen/SplitKit.h"):                              "lib/CodeGen/SplitKit.h, which other files depend on, so it needs the full build",
		cpp + gitDiff("llvm/include/llvm/CodeGen/Register.h"):                     "needs the full build",
		cpp + gitDiff("llvm/lib/Target/X86/X86.td"):                               "needs the full build",
		cpp + gitDiff("llvm/utils/TableGen/TableGen.cpp"):                         "needs the full build",
		"--- /dev/null\n+++ b/llvm/lib/CodeGen/New.cpp\n@@ -0,0 +1 @@\n+int i;\n": "adds, deletes or moves lib/CodeGen/New.cpp",
		gitDiff("llvm/test/a.mir"):                                                "changes no source of llc, only llvm/test/a.mir",
		gitDiff("lib/../../outside.cpp"):                                          "changes no source of llc",
		strings.TrimSuffix(cpp, " three\n"):                                       "line",
		"int main() {}\n":                                                         "not a unified diff",
	} {
		if _, _, err := ReadPatch(diff); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q, from\n%s", err, want, diff)
		}
	}
}

func TestApply(t *testing.T) {
	edits, _, err := ReadPatch(gitDiff("lib/CodeGen/SplitKit.cpp"))
	if err != nil {
		t.Fatal(err)
	}
	for _, tc := range []struct{ name, text, want string }{
		{"moved down", "a b c one two three", "a b c one TWO three"},
		{"nearest of two", "one two three one two three", "one TWO three one two three"},
		{"applied already", "zero one TWO three", "zero one TWO three"},
		{"other context", "zero one two four", ""},
	} {
		got, err := edits[0].Apply(strings.ReplaceAll(tc.text, " ", "\n") + "\n")
		if got = strings.Join(strings.Fields(got), " "); got != tc.want || (err != nil) != (tc.want == "") {
			t.Errorf("%s: got %q, %v, want %q", tc.name, got, err, tc.want)
		}
	}
}

func TestQuickFiles(t *testing.T) {
	edits := []Edit{{File: "lib/CodeGen/SplitKit.cpp"}}
	got, err := QuickOptions{Coverage: true, Edits: edits, Files: []string{"SplitKit", "GlobalISel/Utils.cpp", "llvm/lib/Target/X86/X86InstrInfo"}}.files()
	want := []string{"lib/CodeGen/GlobalISel/Utils.cpp", "lib/CodeGen/SplitKit.cpp", "lib/Target/X86/X86InstrInfo.cpp"}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}
	if got, _ := (QuickOptions{Coverage: true, Edits: edits}).files(); len(got) != 1 {
		t.Errorf("coverage of a patch compiles %v", got)
	}
	if got, _ := (QuickOptions{Coverage: true}).files(); len(got) != len(CoverageFiles) {
		t.Errorf("plain coverage compiles %v", got)
	}
	for _, name := range []string{"SplitKit.h", "../../../outside"} {
		if got, err := (QuickOptions{Files: []string{name}}).files(); err == nil {
			t.Errorf("%s is taken as %v", name, got)
		}
	}
}

func TestLibrariesMatchOnlyTheirRelease(t *testing.T) {
	source, libs := t.TempDir(), &libraries{include: t.TempDir(), version: "19.1.7"}
	write(t, filepath.Join(libs.include, "llvm/CodeGen/Register.h"), "class Register;")
	for text, same := range map[string]bool{"class Register;": true, "struct Register;": false} {
		write(t, filepath.Join(source, "include/llvm/CodeGen/Register.h"), text)
		if err := libs.matches(source); (err == nil) != same {
			t.Errorf("with %q: %v", text, err)
		}
	}
}

func TestPrerequisites(t *testing.T) {
	got := prerequisites("A.o: /my\\ llvm/A.cpp \\\n  /llvm/A.h AGenInstrInfo.inc\n")
	if want := []string{"/my llvm/A.cpp", "/llvm/A.h", "AGenInstrInfo.inc"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestTableGenArgs(t *testing.T) {
	got := tableGenArgs(`set(LLVM_TARGET_DEFINITIONS A.td)
tablegen(LLVM AGenInstrInfo.inc -gen-instr-info)
# tablegen(LLVM AGenOld.inc -gen-old)
set(LLVM_TARGET_DEFINITIONS B.td)
tablegen(LLVM AGenCombiner.inc -gen-global-isel-combiner
              -combiners="Early")
`, "/t")
	want := map[string][]string{
		"AGenInstrInfo.inc": {"-gen-instr-info", "/t/A.td"},
		"AGenCombiner.inc":  {"-gen-global-isel-combiner", "-combiners=Early", "/t/B.td"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
