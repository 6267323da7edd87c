package toolchain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/google/renameio/v2"
	"golang.org/x/sync/errgroup"
)

// CoverageFiles are the files of lib/CodeGen that a quick build instruments unless it has a patch or a list.
var CoverageFiles = []string{
	"InlineSpiller", "MachineCopyPropagation", "MachineSink", "PeepholeOptimizer", "RegAllocGreedy",
	"RegisterCoalescer", "RenameIndependentSubregs", "SplitKit", "TwoAddressInstructionPass",
}

// QuickOptions say what a quick build makes.
type QuickOptions struct {
	// From is a checkout's path, a major version, or "" for the newest release that has static libraries.
	From string
	// Edits are applied to copies of their files. Patch names them, and so tells one result from another.
	Edits []Edit
	Patch string
	// Files are compiled too. Each is a path from the "llvm" folder or from lib/CodeGen, and may leave out ".cpp".
	Files []string
	// Coverage instruments the edited files and Files.
	Coverage bool
	Jobs     int
}

// A Quick is a plan to make an llc from a few source files, linked before an installed release's
// static libraries so that they take the place of the libraries' own objects.
type Quick struct {
	// LLC is where the result goes, and Dir where objects stay. Builds may share a Dir, even at once.
	LLC, Dir string

	options  QuickOptions
	libs     *libraries
	source   string // the "llvm" folder
	fetchDir string // where a source package is unpacked, or "" for a checkout
	files    []string
	cxx      string
	tables   sync.Mutex // held while TableGen runs
}

// PlanQuick plans a quick build. It changes nothing.
func PlanQuick(ctx context.Context, o QuickOptions) (*Quick, error) {
	root, err := buildRoot()
	if err != nil {
		return nil, err
	}
	q := &Quick{options: o, Dir: filepath.Join(root, "quick"), cxx: compiler()}
	if q.files, err = o.files(); err != nil {
		return nil, err
	}
	if major, err := strconv.Atoi(o.From); err == nil || o.From == "" {
		if q.libs, err = librariesOf(ctx, major); err != nil {
			return nil, err
		}
		q.fetchDir = filepath.Join(root, packageBuildName(q.libs.major))
		q.source = filepath.Join(q.fetchDir, "src", "llvm")
	} else {
		if q.source, err = checkout(o.From); err != nil {
			return nil, err
		}
		if q.libs, err = librariesFor(ctx, q.source); err != nil {
			return nil, err
		}
	}
	name := strconv.Itoa(q.libs.major)
	if o.Patch != "" {
		name += "-" + strings.TrimSuffix(filepath.Base(o.Patch), filepath.Ext(o.Patch))
	}
	if o.Coverage {
		name += "-coverage"
	}
	q.LLC = filepath.Join(q.Dir, name+"-"+digest(append([]string{q.source, o.Patch}, q.files...)...)[:6], "bin", "llc")
	return q, nil
}

// files returns the files to compile besides llc's own, as paths from the "llvm" folder.
func (o QuickOptions) files() ([]string, error) {
	names := o.Files
	if o.Coverage && len(names) == 0 && len(o.Edits) == 0 {
		names = CoverageFiles
	}
	var files []string
	for _, name := range names {
		file := strings.TrimPrefix(path.Clean(name), "llvm/")
		if !strings.HasPrefix(file, "lib/") && !strings.HasPrefix(file, "tools/") {
			file = path.Join("lib/CodeGen", file)
		}
		if path.Ext(file) == "" {
			file += ".cpp"
		}
		if !compilesAlone(file) {
			return nil, fmt.Errorf("%s is not a .cpp file of lib or tools/llc", name)
		}
		files = append(files, file)
	}
	for _, e := range o.Edits {
		files = append(files, e.File)
	}
	slices.Sort(files)
	return slices.Compact(files), nil
}

func digest(parts ...string) string {
	h := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(h, "%d:%s", len(part), part) // a hash takes every write
	}
	return fmt.Sprintf("%x", h.Sum(nil)[:12])
}

// Describe says what the build will do and what it takes.
func (q *Quick) Describe() string {
	source := q.source
	if !exists(source) {
		source = describePackage(q.libs.major)
	}
	kind := "an llc"
	if q.options.Coverage {
		kind += " for coverage"
	}
	return fmt.Sprintf(`Building %s from a few files. All the rest is the installed LLVM %s.
  source    %s
  compiles  %s
  tools     a C++ compiler (%s) and the static libraries in %s
  works in  %s
  result    %s
`, kind, q.libs.version, source, strings.Join(append([]string{"tools/llc"}, q.files...), "\n            "), q.cxx, q.libs.lib, q.Dir, q.LLC)
}

// Check returns an error that says how to install the programs that the build lacks, if any.
func (q *Quick) Check(ctx context.Context) error {
	var missing []string
	if q.cxx == "" {
		missing = append(missing, "clang")
	}
	if !exists(q.source) {
		missing = append(missing, notOnPath("tar", "xz")...)
	}
	if err := lacking(missing); err != nil || !q.options.Coverage {
		return err
	}
	return checkCoverage(ctx, q.cxx)
}

// Run builds llc. It compiles only what no earlier build has, and leaves an up-to-date llc alone.
func (q *Quick) Run(ctx context.Context, progress Progress) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = errInterrupted
		}
	}()
	if err := q.Check(ctx); err != nil {
		return err
	}
	if q.fetchDir != "" {
		if err := q.fetch(ctx, progress); err != nil {
			return err
		}
	}
	units, err := q.units()
	if err != nil {
		return err
	}
	const stage = "compiling"
	progress(stage, 0, 0)
	var (
		objects = make([]string, len(units))
		mu      sync.Mutex
		done    int
	)
	g, compiling := errgroup.WithContext(ctx)
	g.SetLimit(q.options.Jobs)
	for i, u := range units {
		g.Go(func() (err error) {
			if objects[i], err = q.compile(compiling, u); err != nil {
				return fmt.Errorf("%s: %w", u.file, err)
			}
			mu.Lock()
			defer mu.Unlock()
			done++
			progress(stage, done, len(units))
			return nil
		})
	}
	if err := g.Wait(); err != nil {
		return err
	}
	return q.link(ctx, objects, progress)
}

// fetch gets the source package, which the full build of that release shares.
func (q *Quick) fetch(ctx context.Context, progress Progress) error {
	if !exists(q.source) {
		if _, err := sourceRelease(ctx, q.libs.major); err != nil {
			return err
		}
		if err := locked(q.fetchDir, func() error { return fetchSource(ctx, q.libs.major, q.fetchDir, progress) }); err != nil {
			return err
		}
	}
	if err := q.libs.matches(q.source); err != nil {
		return fmt.Errorf("%w; upgrade llvm-%d-dev, and delete %s", err, q.libs.major, q.fetchDir)
	}
	return nil
}

// units returns what to compile: the chosen files, with their edits, and then the rest of tools/llc.
func (q *Quick) units() ([]unit, error) {
	own, err := os.ReadDir(filepath.Join(q.source, "tools", "llc"))
	if err != nil {
		return nil, err
	}
	files := slices.Clone(q.files)
	for _, entry := range own {
		if file := "tools/llc/" + entry.Name(); compilesAlone(file) && !slices.Contains(files, file) {
			files = append(files, file)
		}
	}
	var units []unit
	for i, file := range files {
		u := unit{file: file, path: filepath.Join(q.source, file), coverage: q.options.Coverage && i < len(q.files)}
		original, err := os.ReadFile(u.path)
		if err != nil {
			return nil, err
		}
		text := string(original)
		for _, e := range q.options.Edits {
			if e.File != file {
				continue
			}
			if text, err = e.Apply(text); err != nil {
				return nil, fmt.Errorf("%s does not apply to %s: %w", q.options.Patch, u.path, err)
			}
		}
		if text != string(original) {
			// The copy stays, since a coverage report shows it.
			u.path = filepath.Join(q.Dir, "src", digest(text), "llvm", file)
			if err := writeIfChanged(u.path, []byte(text)); err != nil {
				return nil, err
			}
		}
		units = append(units, u)
	}
	return units, nil
}

func (q *Quick) link(ctx context.Context, objects []string, progress Progress) error {
	libs, err := q.libs.linkArgs(ctx, q.source)
	if err != nil {
		return err
	}
	// Exported names let a crash's backtrace name its functions.
	flags := []string{"-rdynamic"}
	if runtime.GOOS == "linux" {
		// Both shorten llc's start-up.
		flags = append(flags, "-no-pie", "-Wl,--as-needed")
		flags = append(flags, quickestLinker(ctx, q.cxx)...)
	}
	if q.options.Coverage {
		flags = append(flags, "-fprofile-instr-generate")
	}
	args := slices.Concat(flags, objects, libs)

	// The objects' names are hashes of all that went into them.
	keyFile, key := filepath.Join(filepath.Dir(q.LLC), ".llc-inputs"), digest(args...)
	if old, _ := os.ReadFile(keyFile); string(old) == key && exists(q.LLC) {
		return nil
	}
	if err := os.Remove(keyFile); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	progress("linking", 0, 0)
	if err := produce(ctx, q.LLC, q.cxx, args...); err != nil {
		if strings.Contains(err.Error(), "find library") || strings.Contains(err.Error(), "cannot find -l") {
			return fmt.Errorf("%w\nllvm-%d-dev does not bring every library that it needs; try: sudo apt-get install libzstd-dev zlib1g-dev", err, q.libs.major)
		}
		return err
	}
	return renameio.WriteFile(keyFile, []byte(key), 0o666)
}

// quickestLinker returns the flag that chooses it, or none for the compiler's default.
func quickestLinker(ctx context.Context, cxx string) []string {
	for _, name := range []string{"mold", "lld", "gold"} {
		if onPath("ld." + name) {
			return []string{"-fuse-ld=" + name}
		}
		// Only clang takes a path, which a name like ld.lld-22 needs.
		if linker := newest("ld." + name); linker != "" && isClang(ctx, cxx) {
			return []string{"-fuse-ld=" + linker}
		}
	}
	return nil
}
