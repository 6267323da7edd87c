package cover

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mirfuzz/backend"
)

const profileVariable = "LLVM_PROFILE_FILE"

// A Recorder collects the counts of every llc that this process starts. Only one may be open at a time.
type Recorder struct {
	dir     string
	restore func() error
	tools   tools
	objects []string
	added   []string
}

// NewRecorder returns a recorder for about this many llcs at once.
func NewRecorder(jobs int) (*Recorder, error) {
	dir, err := os.MkdirTemp("", "mirfuzz-cover-")
	if err != nil {
		return nil, err
	}
	r := &Recorder{restore: func() error { return os.Unsetenv(profileVariable) }}
	if old, ok := os.LookupEnv(profileVariable); ok {
		r.restore = func() error { return os.Setenv(profileVariable, old) }
	}
	if r.dir, err = filepath.Abs(dir); err != nil {
		return nil, errors.Join(err, os.Remove(dir))
	}
	// With %Nm, processes merge their counts into N files. Older runtimes take only one digit.
	return r, os.Setenv(profileVariable, filepath.Join(r.dir, fmt.Sprintf("llc-%%%dm.profraw", min(max(jobs, 1), 9))))
}

// Close deletes the counts.
func (r *Recorder) Close() error { return errors.Join(r.restore(), os.RemoveAll(r.dir)) }

// Attach makes sure that l writes counts and that some installed tools read them, and returns the
// files that have counters. Objects are the instrumented programs and libraries; with none, they
// are l and the libraries that were built with it.
func (r *Recorder) Attach(ctx context.Context, l *backend.LLC, objects []string) ([]File, error) {
	for _, object := range objects {
		if _, err := os.Stat(object); err != nil {
			return nil, fmt.Errorf("--object: %w", err)
		}
	}
	if _, err := l.RunText(ctx, nil, backend.IR, nil, backend.Limits{}); err != nil {
		return nil, err
	}
	if len(r.profiles()) == 0 {
		return nil, fmt.Errorf("%s writes no profile, so it was not built for coverage; 'mirfuzz llvm build --quick --coverage VERSION' makes one that is, "+
			"as does cmake's -DLLVM_BUILD_INSTRUMENTED_COVERAGE=ON with clang", l.Path)
	}
	if r.objects = objects; len(objects) == 0 {
		if r.objects = instrumentedObjects(l.Path); len(r.objects) == 0 {
			return nil, fmt.Errorf("%s writes a profile but has no coverage mapping; if it is a script, name the program that it runs with --object, "+
				"and otherwise build it with -fcoverage-mapping too", l.Path)
		}
	}
	// A raw profile is read only by tools of about the release of the clang that built llc.
	var refusals []string
	for _, r.tools = range installedTools() {
		files, _, err := r.Files(ctx)
		if err == nil || ctx.Err() != nil {
			return files, err
		}
		refusals = append(refusals, err.Error())
	}
	const advice = "put those of the clang that built llc on PATH, or name them in $LLVM_PROFDATA and $LLVM_COV"
	if len(refusals) == 0 {
		return nil, errors.New("cannot find llvm-profdata and llvm-cov; " + advice)
	}
	return nil, fmt.Errorf("no llvm-profdata and llvm-cov that were found read this llc's profile; %s\n%s", advice, strings.Join(refusals, "\n"))
}

// Add includes a profile that an earlier run has left.
func (r *Recorder) Add(ctx context.Context, path string) error {
	absolute, err := filepath.Abs(path) // so that it is taken for no option
	if err != nil {
		return err
	}
	if _, err := r.tools.merge(ctx, r.merged(), []string{absolute}, false); err != nil {
		return fmt.Errorf("%s is neither a campaign's folder nor a profile: %w", path, err)
	}
	r.added = append(r.added, absolute)
	return nil
}

// Scratch returns a path for a folder that Close deletes too.
func (r *Recorder) Scratch() string { return filepath.Join(r.dir, "scratch") }

func (r *Recorder) profiles() []string {
	entries, _ := os.ReadDir(r.dir) // without the folder there are none
	var paths []string
	for _, entry := range entries {
		if filepath.Ext(entry.Name()) == ".profraw" {
			paths = append(paths, filepath.Join(r.dir, entry.Name()))
		}
	}
	return paths
}

func (r *Recorder) merged() string { return filepath.Join(r.dir, "merged.profdata") }

// Files returns what has been reached so far, and the warnings of the tools.
func (r *Recorder) Files(ctx context.Context) (files []File, warnings string, err error) {
	skipped, err := r.tools.merge(ctx, r.merged(), append(r.profiles(), r.added...), true)
	if err != nil {
		return nil, "", err
	}
	files, warnings, err = r.tools.export(ctx, r.merged(), r.objects)
	return files, strings.TrimSpace(skipped + warnings), err
}

// Profile returns the indexed profile behind the last result of Files.
func (r *Recorder) Profile() ([]byte, error) { return os.ReadFile(r.merged()) }
