package toolchain

import (
	"bufio"
	"context"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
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
	// Coverage instruments lib/CodeGen and lib/Target.
	Coverage bool

	major   int    // the release of the source package, or 0 for a checkout
	source  string // the "llvm" folder
	cc, cxx string
	lld     string
	missing []string // the programs that are needed and not installed
}

// PlanBuild plans a build from a checkout's path, from the source package of a major version, or,
// given "", from the newest source package. It changes nothing.
func PlanBuild(ctx context.Context, from string, targets []string, jobs int, coverage bool) (*Build, error) {
	root, err := backend.InstallDir()
	if err != nil {
		return nil, err
	}
	builds, err := buildRoot()
	if err != nil {
		return nil, err
	}
	b := &Build{Targets: targets, Jobs: jobs, Coverage: coverage}
	var name string
	if major, err := strconv.Atoi(from); err == nil || from == "" {
		if b.major, err = sourceRelease(ctx, major); err != nil {
			return nil, err
		}
		name = packageBuildName(b.major)
	} else {
		if b.source, err = checkout(from); err != nil {
			return nil, err
		}
		sum := sha256.Sum256([]byte(b.source))
		name = fmt.Sprintf("%s-%x-asserts", filepath.Base(filepath.Dir(b.source)), sum[:3])
	}
	b.LLC = filepath.Join(root, name, "bin", "llc")
	b.Dir = filepath.Join(builds, name)
	if coverage {
		// Outside InstallDir, this slower llc never becomes the default.
		b.Dir += "-coverage"
		b.LLC = filepath.Join(b.Dir, "bin", "llc")
	}
	if b.major != 0 {
		b.source = filepath.Join(b.Dir, "src", "llvm")
	}
	b.findTools()
	return b, nil
}

// buildRoot returns the folder of every build's source and objects.
func buildRoot() (string, error) {
	installed, err := backend.InstallDir()
	return filepath.Join(filepath.Dir(installed), "build"), err
}

func packageBuildName(major int) string { return fmt.Sprintf("%d-asserts", major) }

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
	b.cc, b.cxx = os.Getenv("CC"), compiler()
	if b.cxx == "" {
		b.missing = append(b.missing, "clang")
	} else if dir, name := filepath.Split(b.cxx); os.Getenv("CXX") == "" && strings.HasPrefix(name, "clang") {
		b.cc = dir + strings.Replace(name, "++", "", 1)
		if runtime.GOOS == "linux" {
			b.lld = newest("ld.lld")
		}
	}
	b.missing = append(b.missing, notOnPath("cmake", "ninja", "python3")...)
	if b.major != 0 {
		b.missing = append(b.missing, notOnPath("tar", "xz")...)
	}
}

// Describe says what the build will do and what it takes.
func (b *Build) Describe() string {
	source := b.source
	if b.major != 0 {
		source = describePackage(b.major)
	}
	with := "assertions"
	if b.Coverage {
		with += " and coverage"
	}
	return fmt.Sprintf(`Building an llc with %s for %s.
  source    %s
  tools     cmake, ninja, python3 and a C++ compiler (%s)
  needs     about 90 core-minutes, shared by %d jobs; 1.5 GB of memory a job; 3 GB of disk
  works in  %s
  result    %s
If it is interrupted, the same command goes on where it stopped.
`, with, strings.Join(b.Targets, ", "), source, b.cxx, b.Jobs, b.Dir, b.LLC)
}

// Check returns an error that says how to install the programs that the build lacks, if any.
func (b *Build) Check(ctx context.Context) error {
	if err := lacking(b.missing); err != nil || !b.Coverage {
		return err
	}
	return checkCoverage(ctx, b.cxx)
}

// Progress is told of each stage of a build, and of each step of a stage that has several.
type Progress func(stage string, done, total int)

var errInterrupted = errors.New("interrupted; the same command goes on from here")

// Run builds llc, doing only what an earlier run left undone.
func (b *Build) Run(ctx context.Context, progress Progress) error {
	if err := b.Check(ctx); err != nil {
		return err
	}
	err := locked(b.Dir, func() error { return b.run(ctx, progress) })
	if err != nil && ctx.Err() != nil {
		return errInterrupted
	}
	return err
}

// locked runs work, unless another build is using dir.
func locked(dir string, work func() error) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock := flock.New(filepath.Join(dir, "lock"))
	if ok, err := lock.TryLock(); err != nil {
		return err
	} else if !ok {
		return fmt.Errorf("another build is running in %s", dir)
	}
	return errors.Join(work(), lock.Unlock())
}

func (b *Build) run(ctx context.Context, progress Progress) error {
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
	if b.Coverage {
		flags, err := coverageArgs(filepath.Join(b.Dir, "coverage.list"),
			"src:*/lib/CodeGen/*", "src:*/lib/Target/*", "!src:*/include/llvm/ADT/*", "!src:*/include/llvm/Support/*", "!src:*.inc")
		if err != nil {
			return err
		}
		args = append(args, `-DCMAKE_CXX_FLAGS="`+strings.Join(flags, `" "`)+`"`)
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
		if err := writeIfChanged(filepath.Join(b.Dir, name), text); err != nil {
			return err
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
