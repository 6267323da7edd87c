package cover

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"debug/elf"
	"debug/macho"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// tools are an llvm-profdata and the llvm-cov of the same release.
type tools struct{ profdata, cov string }

// installedTools returns the pair that the environment names, or else those on PATH: the one
// without a version, and then from the newest to the oldest.
func installedTools() []tools {
	if named := (tools{os.Getenv("LLVM_PROFDATA"), os.Getenv("LLVM_COV")}); named != (tools{}) {
		return []tools{{cmp.Or(named.profdata, "llvm-profdata"), cmp.Or(named.cov, "llvm-cov")}}
	}
	var majors []int
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		entries, _ := os.ReadDir(dir) // PATH may name what does not exist
		for _, entry := range entries {
			if suffix, ok := strings.CutPrefix(entry.Name(), "llvm-profdata-"); ok {
				if major, err := strconv.Atoi(suffix); err == nil {
					majors = append(majors, major)
				}
			}
		}
	}
	slices.Sort(majors)
	suffixes := []string{""}
	for _, major := range slices.Backward(slices.Compact(majors)) {
		suffixes = append(suffixes, fmt.Sprint("-", major))
	}
	var found []tools
	for _, suffix := range suffixes {
		profdata, err1 := exec.LookPath("llvm-profdata" + suffix)
		cov, err2 := exec.LookPath("llvm-cov" + suffix)
		if err1 == nil && err2 == nil {
			found = append(found, tools{profdata, cov})
		}
	}
	return found
}

// merge writes an indexed profile, and returns the tool's warnings. If lenient, it goes on without
// a profile that is cut short, as one is when llc is killed while it first writes it.
func (t tools) merge(ctx context.Context, out string, profiles []string, lenient bool) (string, error) {
	args := []string{"merge", "-sparse", "-o", out}
	if lenient {
		args = append(args, "-failure-mode=all")
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, t.profdata, append(args, profiles...)...)
	cmd.Stderr = &log
	return outcome(ctx, cmd, cmd.Run(), &log)
}

// export returns the lines of each source file, and the tool's warnings.
func (t tools) export(ctx context.Context, profile string, objects []string) ([]File, string, error) {
	args := []string{"export", "-format=lcov", "-skip-functions", "-instr-profile=" + profile}
	for i, object := range objects {
		object, err := filepath.Abs(object)
		if err != nil {
			return nil, "", err
		}
		if i > 0 {
			args = append(args, "-object")
		}
		args = append(args, object)
	}
	var log bytes.Buffer
	cmd := exec.CommandContext(ctx, t.cov, args...)
	cmd.Stderr = &log
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, "", err
	}
	if err := cmd.Start(); err != nil {
		return nil, "", err
	}
	files, unreadable := readLCOV(out)
	_, _ = io.Copy(io.Discard, out) // so that the tool can end
	warnings, err := outcome(ctx, cmd, cmp.Or(cmd.Wait(), unreadable), &log)
	return files, warnings, err
}

func outcome(ctx context.Context, cmd *exec.Cmd, err error, log *bytes.Buffer) (warnings string, _ error) {
	if ctx.Err() != nil {
		return "", ctx.Err()
	}
	if err != nil {
		first, _, _ := strings.Cut(log.String(), "\n")
		return "", fmt.Errorf("%s: %s", cmd.Args[0], cmp.Or(first, err.Error()))
	}
	return log.String(), nil
}

// readLCOV reads the records "SF:path" and "DA:line,count".
func readLCOV(in io.Reader) ([]File, error) {
	var files []File
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, 1<<20)
	for lines.Scan() {
		switch kind, rest, _ := strings.Cut(lines.Text(), ":"); {
		case kind == "SF":
			files = append(files, File{Path: rest})
		case kind == "DA" && len(files) > 0:
			numeral, count, _ := strings.Cut(rest, ",")
			number, err := strconv.Atoi(numeral)
			if err != nil {
				return nil, fmt.Errorf("cannot read the record %q", lines.Text())
			}
			f := &files[len(files)-1]
			f.Lines = append(f.Lines, Line{Number: number, Reached: count != "0"})
		}
	}
	return slices.DeleteFunc(files, func(f File) bool { return len(f.Lines) == 0 }), lines.Err()
}

// instrumentedObjects returns those that have a coverage mapping among a program and the libraries
// that it loads from its own search path, as it does in a build of LLVM with shared libraries.
func instrumentedObjects(program string) []string {
	var found []string
	seen := map[string]bool{}
	for queue := []string{program}; len(queue) > 0; queue = queue[1:] {
		path, err := filepath.EvalSymlinks(queue[0])
		if err != nil || seen[path] {
			continue
		}
		seen[path] = true
		mapped, libraries := inspect(path)
		if mapped {
			found = append(found, path)
		}
		queue = append(queue, libraries...)
	}
	return found
}

// inspect reports whether an object has a coverage mapping, and where its libraries may be.
func inspect(path string) (mapped bool, libraries []string) {
	const section = "__llvm_covmap"
	var names, dirs []string
	if f, err := elf.Open(path); err == nil {
		defer f.Close() //nolint:errcheck // only read
		mapped = f.Section(section) != nil
		names, _ = f.ImportedLibraries() // a static program has none of these
		runpath, _ := f.DynString(elf.DT_RUNPATH)
		rpath, _ := f.DynString(elf.DT_RPATH)
		dirs = filepath.SplitList(strings.ReplaceAll(strings.Join(append(runpath, rpath...), ":"), "$ORIGIN", filepath.Dir(path)))
	} else if f, err := macho.Open(path); err == nil {
		defer f.Close() //nolint:errcheck // only read
		mapped = f.Section(section) != nil
		names, _ = f.ImportedLibraries()
		dirs = []string{filepath.Join(filepath.Dir(path), "..", "lib")}
	}
	for _, dir := range dirs {
		for _, name := range names {
			libraries = append(libraries, filepath.Join(dir, filepath.Base(name)))
		}
	}
	return mapped, libraries
}
