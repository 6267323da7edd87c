package toolchain

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestSourceEntries(t *testing.T) {
	const offers = "llvm-19 | 1:19.1.7-3 | http://mirror.example/debian stable/main amd64 Packages"
	for _, tc := range []struct{ ext, text, want string }{
		{".list", "# deb http://mirror.example/debian old main\ndeb [signed-by=/k.gpg] http://mirror.example/debian/ stable main\ndeb http://other.example/ x main\n",
			"deb-src [signed-by=/k.gpg] http://mirror.example/debian/ stable main\n"},
		{".sources", "Types: deb\nURIs: http://other.example\nSuites: x\n\nTypes: deb\nURIs: http://mirror.example/debian\nSuites: stable\nSigned-By: /k.gpg\n",
			"Types: deb-src\nURIs: http://mirror.example/debian\nSuites: stable\nSigned-By: /k.gpg\n\n"},
		{".bak", "deb http://mirror.example/debian stable main\n", ""},
	} {
		if got := sourceEntries(tc.text, tc.ext, offers); got != tc.want {
			t.Errorf("%s: got\n%s\nwant\n%s", tc.ext, got, tc.want)
		}
	}
}

func TestPlanForCheckout(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "llvm-project")
	if _, err := PlanBuild(t.Context(), dir, DefaultTargets, 1, false); err == nil || !strings.Contains(err.Error(), "nor a checkout") {
		t.Errorf("with no checkout: %v", err)
	}
	write(t, filepath.Join(dir, "llvm", "tools", "llc", "CMakeLists.txt"), "")
	t.Setenv("PATH", t.TempDir())
	t.Setenv("CXX", "")
	root, err := PlanBuild(t.Context(), dir, DefaultTargets, 1, false)
	if err != nil {
		t.Fatal(err)
	}
	if inner, err := PlanBuild(t.Context(), filepath.Join(dir, "llvm"), DefaultTargets, 1, false); err != nil || inner.LLC != root.LLC {
		t.Errorf("the llvm folder is another build: %+v, %v", inner, err)
	}
	if err := root.Run(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "needs clang, cmake, ninja, python3; try:") {
		t.Errorf("with no tools: %v", err)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o777); err != nil {
		t.Fatal(err)
	}
}

// TestLauncher has the launcher run a compiler that prints its arguments, and refuses a header for clash.cpp.
func TestLauncher(t *testing.T) {
	dir := t.TempDir()
	write(t, filepath.Join(dir, "compile.sh"), string(launcher))
	write(t, filepath.Join(dir, "clang"), "#!/bin/sh\ncase $* in *clash.cpp*-include*) exit 1;; esac\necho \"$@\"\n")
	write(t, filepath.Join(dir, "hot.h.gch"), "")
	write(t, filepath.Join(dir, "cold.h.gch"), "")
	for file, added := range map[string]string{
		"lib/CodeGen/RegisterCoalescer.cpp":    " -include " + dir + "/hot.h",
		"lib/CodeGen/clash.cpp":                "",
		"lib/Transforms/Scalar/GVN.cpp":        " -O0 -include " + dir + "/cold.h",
		"lib/Object/ELF.cpp":                   " -O0",
		"utils/TableGen/AsmMatcherEmitter.cpp": "",
	} {
		source := "/home/llvm/project/llvm/" + file
		out, err := exec.Command(filepath.Join(dir, "compile.sh"), filepath.Join(dir, "clang"), "-c", source).Output()
		if want := "-c " + source + added + "\n"; err != nil || string(out) != want {
			t.Errorf("got %q, %v, want %q", out, err, want)
		}
	}
}

func TestInstallSaysWhyItCannot(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	err := Install(t.Context(), 19, "", os.Stderr)
	for _, name := range SourceNames() {
		if err == nil || !strings.Contains(err.Error(), name+": ") {
			t.Errorf("no word of %s in: %v", name, err)
		}
	}
}
