package backend

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"mirfuzz/target"
)

// Find returns the llc that spec names: a path, a name on PATH, a major version, or the name of a
// folder in [InstallDir]. A major version is that release's packaged llc, if there is one. An empty
// spec is $LLC, else the newest llc that has assertions, else the newest.
//
// From then on, a triple that no target has is looked up in that llc: see [LLC.Describe].
func Find(ctx context.Context, spec string) (*LLC, error) {
	l, err := locate(ctx, spec)
	if err == nil {
		target.SetFallback(l.Path, func(triple string) (*target.Target, error) { return l.Describe(context.WithoutCancel(ctx), triple) })
	}
	return l, err
}

func locate(ctx context.Context, spec string) (*LLC, error) {
	if spec == "" {
		spec = os.Getenv("LLC")
	}
	major, err := strconv.Atoi(spec)
	if spec != "" && err != nil {
		return findNamed(ctx, spec)
	}
	if spec != "" {
		// The usual places spare a look at every other llc.
		dir, _ := InstallDir()
		for _, name := range []string{"llc-" + spec, filepath.Join(dir, spec, "bin", "llc")} {
			if l, err := findNamed(ctx, name); err == nil && l.Major == major {
				return l, nil
			}
		}
	}
	all := List(ctx)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if spec != "" {
		if i := slices.IndexFunc(all, func(l *LLC) bool { return l.Major == major }); i >= 0 {
			return all[i], nil
		}
		return nil, fmt.Errorf("no llc %d found%s; get it with 'mirfuzz llvm install %d'", major, butFound(all), major)
	}
	if len(all) == 0 {
		return nil, errors.New("no llc found; get one with 'mirfuzz llvm install 19' or 'mirfuzz llvm build', or name your own with --llc")
	}
	for _, l := range slices.Backward(all) {
		if l.Assertions {
			return l, nil
		}
	}
	return all[len(all)-1], nil
}

func butFound(all []*LLC) string {
	if len(all) == 0 {
		return ""
	}
	var majors []string
	for _, l := range all {
		majors = append(majors, strconv.Itoa(l.Major))
	}
	return " (only " + strings.Join(slices.Compact(majors), ", ") + ")"
}

func findNamed(ctx context.Context, name string) (*LLC, error) {
	// A build tree or an installation stands for its llc.
	places := []string{name, filepath.Join(name, "bin", "llc"), filepath.Join(name, "llc")}
	if dir, err := InstallDir(); err == nil {
		places = append(places, filepath.Join(dir, name, "bin", "llc"))
	}
	for _, place := range places {
		if path, err := exec.LookPath(place); err == nil {
			if path, err = filepath.Abs(path); err != nil {
				return nil, err
			}
			return open(ctx, path)
		}
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, fmt.Errorf("no llc %q: there is no such file, and no such program on PATH ('mirfuzz llvm list' shows those found)", name)
	case info.IsDir():
		return nil, fmt.Errorf("no llc in the folder %s", name)
	case info.Mode()&0o111 != 0 && !strings.Contains(name, "/"):
		return nil, fmt.Errorf("no llc %q on PATH; for the file in this folder write ./%s", name, name)
	}
	return nil, fmt.Errorf("%s is not executable", name)
}

// systemPlaces are where package managers put an llc that may not be on PATH.
var systemPlaces = []string{
	"/usr/lib/llvm-*/bin/llc", "/usr/lib/llvm[0-9]*/bin/llc", "/usr/lib64/llvm[0-9]*/bin/llc", "/usr/lib/llvm/*/bin/llc",
	"/opt/homebrew/opt/llvm*/bin/llc", "/usr/local/opt/llvm*/bin/llc", "/home/linuxbrew/.linuxbrew/opt/llvm*/bin/llc",
}

// List returns every llc on PATH, in the system's places and in [InstallDir], oldest first.
// Within a major version those with assertions come last.
func List(ctx context.Context) []*LLC {
	paths := candidates()
	all := make([]*LLC, len(paths))
	var g errgroup.Group
	g.SetLimit(runtime.NumCPU())
	for i, path := range paths {
		g.Go(func() error {
			all[i], _ = open(ctx, path) // what does not run is not listed
			return nil
		})
	}
	_ = g.Wait()
	all = slices.DeleteFunc(all, func(l *LLC) bool { return l == nil })
	rank := func(l *LLC) int {
		if l.Assertions {
			return 2*l.Major + 1
		}
		return 2 * l.Major
	}
	slices.SortStableFunc(all, func(a, b *LLC) int { return cmp.Compare(rank(a), rank(b)) })
	return all
}

// candidates returns one path for each file that is named like an llc.
func candidates() []string {
	var paths []string
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			if rest, ok := strings.CutPrefix(e.Name(), "llc"); ok && strings.Trim(rest, "-.0123456789") == "" {
				paths = append(paths, filepath.Join(dir, e.Name()))
			}
		}
	}
	for _, pattern := range systemPlaces {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	if dir, err := InstallDir(); err == nil {
		entries, _ := os.ReadDir(dir)
		for _, e := range entries {
			paths = append(paths, filepath.Join(dir, e.Name(), "bin", "llc"))
		}
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(paths, func(path string) bool {
		file, err := filepath.EvalSymlinks(path)
		again := seen[file]
		seen[file] = true
		return err != nil || again
	})
}
