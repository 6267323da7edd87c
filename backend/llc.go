package backend

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mirfuzz/target"
)

// An LLC is an llc, or a script that wraps one. Its fields say what it was when it was found.
type LLC struct {
	Path       string
	Version    string // "19.1.7", "23.0.0git"
	Major      int
	Targets    []string // the names that -march takes: "amdgcn", "aarch64"
	Assertions bool
	Sanitizer  bool // it is built with AddressSanitizer, MemorySanitizer or ThreadSanitizer

	mu    sync.Mutex // held while build is replaced
	build atomic.Pointer[build]

	described sync.Map // the architectures that Describe has found it to have

	processes, cpu, rebuilds atomic.Int64
}

// String describes l in a few words: "llc 19.1.7 with assertions".
func (l *LLC) String() string {
	if l.Assertions {
		return "llc " + l.Version + " with assertions"
	}
	return "llc " + l.Version
}

// HasTarget reports whether l was built for the architecture of a triple: "amdgcn-amd-amdhsa", "aarch64".
func (l *LLC) HasTarget(triple string) bool {
	arch, _, _ := strings.Cut(triple, "-")
	if _, ok := l.described.Load(arch); ok || slices.Contains(l.Targets, arch) || slices.Contains(l.Targets, strings.ReplaceAll(arch, "_", "-")) {
		return true
	}
	// llc lists the names that -march takes, which a triple need not start with: "systemz" for "s390x".
	return slices.ContainsFunc(target.ArchesLike(arch), func(name string) bool { return slices.Contains(l.Targets, name) })
}

// Stats is what an LLC has done so far, probes included.
type Stats struct {
	Processes int
	CPU       time.Duration
	// Rebuilds counts the times that the program was seen to have changed.
	Rebuilds int
}

// Stats returns l's totals.
func (l *LLC) Stats() Stats {
	return Stats{int(l.processes.Load()), time.Duration(l.cpu.Load()), int(l.rebuilds.Load())}
}

// ErrGone is the error when an llc that once ran can no longer be started, and did not come back.
var ErrGone = errors.New("llc is gone")

// ErrKilled is the error when llc, or a launcher around it, was stopped from outside on every try.
// That says nothing about llc or its input, so it is never a [Failure].
var ErrKilled = errors.New("llc was stopped from outside")

// missingLimit is how long an llc may be missing, as it is while the linker writes it.
var missingLimit = 30 * time.Second

// A build is one state of an LLC's files, and what has been learned about it.
type build struct {
	*cache
	llc    *LLC
	script bool
	files  []string // the program, a script that wraps it, and the folder of their libraries
	stamp  string   // their sizes and times
	about  about
	// registered holds the names of the passes that llc is known to have.
	registered sync.Map

	inUserFolder bool          // the script needs the user's working folder
	launchCPU    time.Duration // what the script takes to start llc
	sleep        sleepBudget
}

// about is what llc says of itself.
type about struct {
	Version               string
	Major                 int
	Targets               []string
	Assertions, Sanitizer bool
}

// open identifies the llc at an absolute path.
func open(ctx context.Context, path string) (*LLC, error) {
	l := &LLC{Path: path}
	b, err := l.identify(ctx)
	if err != nil {
		return nil, err
	}
	l.build.Store(b)
	a := b.about
	l.Version, l.Major, l.Targets, l.Assertions, l.Sanitizer = a.Version, a.Major, a.Targets, a.Assertions, a.Sanitizer
	return l, nil
}

// current returns l's build, a new one if its files have changed.
func (l *LLC) current(ctx context.Context) (*build, error) {
	if b := l.build.Load(); !b.changed() {
		return b, nil
	}
	deadline := time.Now().Add(missingLimit)
	l.mu.Lock()
	defer l.mu.Unlock()
	if b := l.build.Load(); !b.changed() {
		return b, nil
	}
	for {
		b, err := l.identify(ctx)
		if err == nil {
			l.build.Store(b)
			l.rebuilds.Add(1)
			return b, nil
		}
		if err := waitForLLC(ctx, deadline, err); err != nil {
			return nil, err
		}
	}
}

// waitForLLC pauses before another try at an llc that did not start, unless it is time to give up.
func waitForLLC(ctx context.Context, deadline time.Time, cause error) error {
	if ctx.Err() == nil && time.Now().After(deadline) {
		return fmt.Errorf("%w, and did not come back within %v: %w", ErrGone, missingLimit, cause)
	}
	return pause(ctx, 200*time.Millisecond)
}

func (b *build) changed() bool { return stampOf(b.files) != b.stamp }

func stampOf(files []string) string {
	var stamp []byte
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			stamp = strconv.AppendInt(append(stamp, ' '), info.Size(), 10)
			stamp = strconv.AppendInt(append(stamp, ' '), info.ModTime().UnixNano(), 10)
		}
		stamp = append(stamp, ';')
	}
	return string(stamp)
}

// withLibraries returns a program and the folder beside it in which a build tree keeps its shared libraries.
func withLibraries(program string) []string {
	file, err := filepath.EvalSymlinks(program)
	if err != nil || filepath.Base(filepath.Dir(file)) != "bin" {
		return []string{program}
	}
	return []string{program, filepath.Join(file, "..", "..", "lib")}
}

func (l *LLC) identify(ctx context.Context) (*build, error) {
	script, err := isScript(l.Path)
	if err != nil {
		return nil, err
	}
	b := &build{llc: l, script: script, files: withLibraries(l.Path), cache: &cache{}}
	b.about.Sanitizer = true // until it is known, limit nothing that a sanitizer needs
	if !script {
		b.stamp = stampOf(b.files)
		b.cache = openCache(l.Path, b.stamp)
		b.about, err = ask(b.cache, "about", func() (about, bool, error) {
			e, err := b.runIdle(ctx, versionJob)
			if err != nil {
				return about{}, false, err
			}
			a, err := b.readAbout(e)
			return a, true, err
		})
		return b, err
	}
	// A script may choose its llc by anything, so it is asked each time.
	b.inUserFolder = mentionsWorkDir(l.Path)
	e, err := b.runIdle(ctx, versionJob)
	if !b.inUserFolder && (err != nil && !errors.Is(err, ErrKilled) || err == nil && (!e.ok() || e.littered)) {
		b.inUserFolder = true // it fails in an empty folder, or writes there
		e, err = b.runIdle(ctx, versionJob)
	}
	if err != nil {
		return nil, err
	}
	b.launchCPU = e.cpu
	if b.about, err = b.readAbout(e); err != nil {
		return nil, err
	}
	wrapped := b.wrapped(ctx)
	if wrapped != "" {
		b.files = append(b.files, withLibraries(wrapped)...)
	}
	b.stamp = stampOf(b.files)
	if wrapped != "" {
		b.cache = openCache(l.Path+"\x00"+wrapped, fmt.Sprint(b.stamp, b.about))
	}
	return b, nil
}

func isScript(path string) (bool, error) {
	f, err := os.Open(path)
	if err != nil {
		return false, err
	}
	defer f.Close() //nolint:errcheck // only read
	var magic [2]byte
	if _, err := io.ReadFull(f, magic[:]); err != nil {
		return false, fmt.Errorf("%s is not a program", path)
	}
	return string(magic[:]) == "#!", nil
}

var (
	helpHint    = regexp.MustCompile(`Try: '(.+) --?help'`)
	versionLine = regexp.MustCompile(`LLVM version ((\d+)\S*)`)
	targetLine  = regexp.MustCompile(`(?m)^ +(\S+) +- `)
)

// wrapped returns the program that a script runs, which names itself when given an unknown option, or "".
func (b *build) wrapped(ctx context.Context) string {
	e, err := b.runIdle(ctx, job{args: []string{noSuchOption}, bare: true})
	if err != nil {
		return ""
	}
	m := helpHint.FindStringSubmatch(e.stderr + e.stdout)
	if m == nil {
		return ""
	}
	path, _ := exec.LookPath(m[1]) // "" if it lives on another machine
	return path
}

// versionJob has llc describe itself, and a sanitizer that is built into it list its options.
var versionJob = job{args: []string{"--version"}, bare: true,
	env: []string{"ASAN_OPTIONS=help=1:detect_leaks=0", "MSAN_OPTIONS=help=1", "TSAN_OPTIONS=help=1"}}

// readAbout reads the output of versionJob.
func (b *build) readAbout(e *exit) (about, error) {
	text := e.stdout
	m := versionLine.FindStringSubmatch(text)
	_, targets, hasTargets := strings.Cut(text, "Registered Targets:")
	if m == nil {
		return about{}, fmt.Errorf("%s is not an llc: --version printed %q", b.llc.Path, firstLine(text+e.stderr))
	}
	a := about{Version: m[1], Assertions: strings.Contains(text, "with assertions"),
		Sanitizer: strings.Contains(e.stderr, "Available flags for")}
	var err error
	if a.Major, err = strconv.Atoi(m[2]); err != nil {
		return about{}, fmt.Errorf("%s: version: %w", b.llc.Path, err)
	}
	if !hasTargets && !b.script {
		return about{}, fmt.Errorf("%s is an LLVM tool, but not llc: it lists no targets", b.llc.Path)
	}
	for _, m := range targetLine.FindAllStringSubmatch(targets, -1) {
		a.Targets = append(a.Targets, m[1])
	}
	return a, nil
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	return line[:min(len(line), 300)]
}
