package toolchain

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"mirfuzz/backend"
)

// DefaultTargets are the LLVM targets that a build has unless told otherwise.
var DefaultTargets = []string{"AMDGPU", "AArch64", "X86"}

// A Build is a plan to make an llc with assertions.
type Build struct {
	// LLC is where the result goes, and Dir where the source and objects stay.
	LLC, Dir string
	Targets  []string
	Jobs     int

	major   int    // the release of the source package, or 0 for a checkout
	source  string // the "llvm" folder
	cc, cxx string
	lld     string
	missing []string // the programs that are needed and not installed
}

// PlanBuild plans a build from a checkout's path, from the source package of a major version, or,
// given "", from the newest source package. It changes nothing.
func PlanBuild(ctx context.Context, from string, targets []string, jobs int) (*Build, error) {
	root, err := backend.InstallDir()
	if err != nil {
		return nil, err
	}
	b := &Build{Targets: targets, Jobs: jobs}
	var name string
	if major, err := strconv.Atoi(from); err == nil || from == "" {
		if b.major, err = sourceRelease(ctx, major); err != nil {
			return nil, err
		}
		name = fmt.Sprintf("%d-asserts", b.major)
	} else {
		if b.source, err = checkout(from); err != nil {
			return nil, err
		}
		sum := sha256.Sum256([]byte(b.source))
		name = fmt.Sprintf("%s-%x-asserts", filepath.Base(filepath.Dir(b.source)), sum[:3])
	}
	b.LLC = filepath.Join(root, name, "bin", "llc")
	b.Dir = filepath.Join(filepath.Dir(root), "build", name)
	if b.major != 0 {
		b.source = filepath.Join(b.Dir, "src", "llvm")
	}
	b.findTools()
	return b, nil
}

// checkout returns the "llvm" folder of the checkout at dir, which may be that folder itself.
func checkout(dir string) (string, error) {
	abs, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	for _, llvm := range []string{filepath.Join(abs, "llvm"), abs} {
		if exists(filepath.Join(llvm, "tools", "llc", "CMakeLists.txt")) {
			return llvm, nil
		}
	}
	return "", fmt.Errorf("%s is neither a major version nor a checkout of llvm-project: it has no llvm/tools/llc", dir)
}

func (b *Build) findTools() {
	b.cc, b.cxx = os.Getenv("CC"), os.Getenv("CXX")
	if b.cxx == "" {
		if clang := newest("clang++"); clang != "" {
			dir, name := filepath.Split(clang)
			b.cc, b.cxx = dir+strings.Replace(name, "++", "", 1), clang
			if runtime.GOOS == "linux" {
				b.lld = newest("ld.lld")
			}
		} else if b.cxx = newest("c++"); b.cxx == "" {
			b.missing = append(b.missing, "clang")
		}
	}
	tools := []string{"cmake", "ninja", "python3"}
	if b.major != 0 {
		tools = append(tools, "tar", "xz")
	}
	for _, tool := range tools {
		if !onPath(tool) {
			b.missing = append(b.missing, tool)
		}
	}
}

// newest returns the path of a program under its plain name, else under the highest "-N" suffix, else "".
func newest(name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	for major := 40; major >= 11; major-- {
		if path, err := exec.LookPath(fmt.Sprintf("%s-%d", name, major)); err == nil {
			return path
		}
	}
	return ""
}

// Describe says what the build will do and what it takes.
func (b *Build) Describe() string {
	source := b.source
	if b.major != 0 {
		source = fmt.Sprintf("the source package %s (a download of about 170 MB)", sourcePackage(b.major))
	}
	return fmt.Sprintf(`Building an llc with assertions for %s.
  source    %s
  tools     cmake, ninja, python3 and a C++ compiler (%s)
  needs     about 90 core-minutes, shared by %d jobs; 1.5 GB of memory a job; 3 GB of disk
  works in  %s
  result    %s
If it is interrupted, the same command goes on where it stopped.
`, strings.Join(b.Targets, ", "), source, b.cxx, b.Jobs, b.Dir, b.LLC)
}

// Check returns an error that says how to install the programs that the build lacks, if any.
func (b *Build) Check() error {
	if len(b.missing) == 0 {
		return nil
	}
	how := "brew install " + strings.NewReplacer("clang", "llvm").Replace(strings.Join(b.missing, " "))
	if runtime.GOOS != "darwin" {
		how = "sudo apt-get install " + strings.NewReplacer("ninja", "ninja-build", "xz", "xz-utils", "clang", "clang lld").Replace(strings.Join(b.missing, " "))
	}
	return fmt.Errorf("the build needs %s; try: %s", strings.Join(b.missing, ", "), how)
}

// Progress is told of each stage of a build, and of each step of a stage that has several.
type Progress func(stage string, done, total int)

// Run builds llc, doing only what an earlier run left undone.
func (b *Build) Run(ctx context.Context, progress Progress) (err error) {
	if err := b.Check(); err != nil {
		return err
	}
	if err := os.MkdirAll(b.Dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(b.Dir, "lock"))
	if ok, err := lock.TryLock(); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("another build is running in %s", b.Dir)
	}
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = errors.New("interrupted; the same command goes on from here")
		}
		err = errors.Join(err, lock.Unlock())
	}()

	if b.major != 0 && !exists(b.source) {
		if err := fetchSource(ctx, b.major, b.Dir, progress); err != nil {
			return err
		}
	}
	progress("configuring", 0, 0)
	if err := b.configure(ctx); err != nil {
		return err
	}
	if err := b.precompile(ctx, progress); err != nil {
		return err
	}
	if err := b.ninja(ctx, "compiling llc", "llc", nil, progress); err != nil {
		return err
	}
	return install(filepath.Join(b.objects(), "bin", "llc"), b.LLC)
}

func (b *Build) objects() string { return filepath.Join(b.Dir, "obj") }

//go:embed compile.sh
var launcher []byte

func (b *Build) configure(ctx context.Context) error {
	script := filepath.Join(b.Dir, "compile.sh")
	if err := renameio.WriteFile(script, launcher, 0o777); err != nil {
		return err
	}
	args := []string{
		"-G", "Ninja", "-S", b.source, "-B", b.objects(),
		"-DCMAKE_BUILD_TYPE=Release", "-DCMAKE_C_FLAGS_RELEASE=-O1", "-DCMAKE_CXX_FLAGS_RELEASE=-O1",
		"-DCMAKE_CXX_COMPILER=" + b.cxx, "-DCMAKE_CXX_COMPILER_LAUNCHER=" + script,
		// Left unset, lib/Target is hidden, and a precompiled header serves only one visibility.
		"-DCMAKE_CXX_VISIBILITY_PRESET=default",
		"-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON",
		"-DLLVM_ENABLE_ASSERTIONS=ON", "-DLLVM_TARGETS_TO_BUILD=" + strings.Join(b.Targets, ";"),
	}
	if b.cc != "" {
		args = append(args, "-DCMAKE_C_COMPILER="+b.cc)
	}
	if b.lld != "" {
		args = append(args, "-DLLVM_USE_LINKER="+b.lld)
	}
	for _, off := range []string{
		"ENABLE_PIC", "ENABLE_WARNINGS", "ENABLE_BINDINGS", "ENABLE_ZLIB", "ENABLE_ZSTD", "ENABLE_LIBXML2",
		"ENABLE_LIBEDIT", "ENABLE_LIBPFM", "ENABLE_TERMINFO", "INCLUDE_TESTS", "INCLUDE_BENCHMARKS",
		"INCLUDE_EXAMPLES", "INCLUDE_DOCS", "INCLUDE_RUNTIMES",
	} {
		args = append(args, "-DLLVM_"+off+"=OFF")
	}
	_, err := output(command(ctx, "cmake", args...))
	return err
}

// The headers that most files of a library include. Those that a release lacks are left out.
var (
	irHeaders = []string{
		"ADT/DenseSet", "ADT/MapVector", "ADT/PostOrderIterator", "ADT/SetVector", "ADT/SmallSet", "ADT/Statistic",
		"ADT/StringExtras", "Support/CommandLine", "Support/Debug", "Support/KnownBits", "IR/Constants",
		"IR/DebugInfoMetadata", "IR/DiagnosticInfo", "IR/Dominators", "IR/IRBuilder", "IR/Instructions",
		"IR/IntrinsicInst", "IR/Module", "IR/PassManager", "Analysis/AliasAnalysis", "Analysis/LoopInfo",
		"Analysis/TargetLibraryInfo", "Analysis/TargetTransformInfo", "Analysis/ValueTracking", "InitializePasses", "Pass",
	}
	optimizerHeaders = []string{
		"IR/PatternMatch", "Analysis/AssumptionCache", "Analysis/OptimizationRemarkEmitter", "Analysis/ScalarEvolution",
	}
	codeGenHeaders = []string{
		"CodeGen/LiveIntervals", "CodeGen/MachineDominators", "CodeGen/MachineFrameInfo", "CodeGen/MachineFunctionPass",
		"CodeGen/MachineInstrBuilder", "CodeGen/MachineLoopInfo", "CodeGen/MachineModuleInfo",
		"CodeGen/MachineRegisterInfo", "CodeGen/Passes", "CodeGen/SelectionDAG", "CodeGen/TargetInstrInfo",
		"CodeGen/TargetLowering", "CodeGen/TargetSubtargetInfo", "Target/TargetMachine",
	}
)

// precompile builds TableGen and the generated headers, and then the launcher's two precompiled
// headers. For a checkout it does so on every run, since its headers may have changed.
func (b *Build) precompile(ctx context.Context, progress Progress) error {
	for name, headers := range map[string][]string{"hot.h": codeGenHeaders, "cold.h": optimizerHeaders} {
		var text []byte
		for _, h := range slices.Concat(irHeaders, headers) {
			if exists(filepath.Join(b.source, "include", "llvm", h+".h")) {
				text = fmt.Appendf(text, "#include \"llvm/%s.h\"\n", h)
			}
		}
		// A newer time on the header would have ninja compile everything again.
		path := filepath.Join(b.Dir, name)
		if old, _ := os.ReadFile(path); !bytes.Equal(old, text) {
			if err := renameio.WriteFile(path, text, 0o666); err != nil {
				return err
			}
		}
	}
	const sample = "lib/CodeGen/CMakeFiles/LLVMCodeGen.dir/MachineFunctionPass.cpp.o"
	if err := b.ninja(ctx, "compiling TableGen", sample, nil, progress); err != nil {
		return err
	}
	if b.major != 0 && exists(filepath.Join(b.Dir, "cold.h.gch")) {
		return nil // a source package does not change
	}
	if err := os.Remove(filepath.Join(b.objects(), sample)); err != nil {
		return err
	}
	return b.ninja(ctx, "precompiling headers", sample, []string{"MIRFUZZ_PRECOMPILE=1"}, progress)
}

func (b *Build) ninja(ctx context.Context, stage, goal string, env []string, progress Progress) error {
	progress(stage, 0, 0)
	cmd := command(ctx, "ninja", "-C", b.objects(), "-j", strconv.Itoa(b.Jobs), goal)
	cmd.Env = slices.Concat(cmd.Env, env, []string{"NINJA_STATUS=[%f/%t] "})
	out, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		return err
	}
	var messages strings.Builder
	for lines := bufio.NewReader(out); ; {
		line, err := lines.ReadString('\n')
		var done, total int
		if n, _ := fmt.Sscanf(line, "[%d/%d]", &done, &total); n == 2 {
			progress(stage, done, total)
		} else {
			messages.WriteString(line)
		}
		if err != nil {
			break
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("%s: ninja: %w\n%s", stage, err, lastLines(messages.String()))
	}
	return nil
}

// install copies a program into place atomically, so that a running campaign never sees half of it.
func install(from, to string) error {
	src, err := os.Open(from)
	if err != nil {
		return err
	}
	defer src.Close() //nolint:errcheck // only read
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	dst, err := renameio.NewPendingFile(to, renameio.WithPermissions(0o777))
	if err != nil {
		return err
	}
	defer dst.Cleanup() //nolint:errcheck // does nothing after the rename
	if _, err := io.Copy(dst, src); err != nil {
		return err
	}
	return dst.CloseAtomicallyReplace()
}
