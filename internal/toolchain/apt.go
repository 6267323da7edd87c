package toolchain

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

const useCheckout = "build from a checkout instead:\n" +
	"  git clone --depth 1 https://github.com/llvm/llvm-project\n  mirfuzz llvm build llvm-project"

func sourcePackage(major int) string { return fmt.Sprintf("llvm-toolchain-%d", major) }

func describePackage(major int) string {
	return fmt.Sprintf("the source package %s (a download of about 170 MB)", sourcePackage(major))
}

// aptReleases returns the major versions that apt has a package for, newest first.
func aptReleases(ctx context.Context) []int {
	out, _ := output(command(ctx, "apt-cache", "pkgnames", "llvm-")) // no apt, no releases
	var majors []int
	for name := range strings.FieldsSeq(out) {
		if major, err := strconv.Atoi(strings.TrimPrefix(name, "llvm-")); err == nil {
			majors = append(majors, major)
		}
	}
	slices.Sort(majors)
	slices.Reverse(majors)
	return majors
}

// aptHasSource reports whether the system's own deb-src entries offer a release.
func aptHasSource(ctx context.Context, major int) bool {
	return command(ctx, "apt-get", "source", "--print-uris", "--only-source", sourcePackage(major)).Run() == nil
}

// sourceRelease checks that apt knows a release or, given 0, picks one.
func sourceRelease(ctx context.Context, major int) (int, error) {
	majors := aptReleases(ctx)
	switch {
	case !onPath("apt-get"):
		return 0, errors.New("source packages come from apt, which this system lacks; " + useCheckout)
	case len(majors) == 0:
		return 0, errors.New("apt knows of no LLVM release; run 'sudo apt-get update', or " + useCheckout)
	case major != 0 && !slices.Contains(majors, major):
		return 0, fmt.Errorf("apt has LLVM %s, but not %d; %s", strings.Trim(fmt.Sprint(majors), "[]"), major, useCheckout)
	case major != 0:
		return major, nil
	}
	for _, major := range majors {
		if aptHasSource(ctx, major) {
			return major, nil
		}
	}
	return majors[0], nil
}

// fetchSource downloads a release's source package and unpacks it, unpatched, as dir/src.
func fetchSource(ctx context.Context, major int, dir string, progress Progress) error {
	progress("downloading "+sourcePackage(major), 0, 0)
	download := filepath.Join(dir, "download")
	if err := os.MkdirAll(download, 0o777); err != nil {
		return err
	}
	var options []string
	if !aptHasSource(ctx, major) {
		var err error
		if options, err = privateApt(ctx, major, filepath.Join(download, "apt")); err != nil {
			return err
		}
	}
	get := command(ctx, "apt-get", append(options, "source", "--download-only", "--only-source", sourcePackage(major))...)
	get.Dir = download
	if _, err := output(get); err != nil {
		return fmt.Errorf("%w\ntry another release, or %s", err, useCheckout)
	}
	files, err := os.ReadDir(download)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(files, func(f os.DirEntry) bool {
		return strings.Contains(f.Name(), ".orig.tar.") && !strings.HasSuffix(f.Name(), ".asc")
	})
	if i < 0 {
		return fmt.Errorf("%s holds no upstream archive; %s", sourcePackage(major), useCheckout)
	}

	progress("unpacking", 0, 0)
	partial := filepath.Join(download, "src")
	if err := os.MkdirAll(partial, 0o777); err != nil {
		return err
	}
	args := []string{"-xf", filepath.Join(download, files[i].Name()), "-C", partial, "--strip-components=1",
		"--no-same-owner", "--anchored", "--no-wildcards-match-slash"}
	for _, unused := range []string{"*/test", "*/docs", "*/unittests", "clang*", "compiler-rt", "flang", "libcxx", "lldb", "mlir"} {
		args = append(args, "--exclude=*/"+unused)
	}
	if _, err := output(command(ctx, "tar", args...)); err != nil {
		return err
	}
	if err := os.Rename(partial, filepath.Join(dir, "src")); err != nil {
		return err
	}
	return os.RemoveAll(download)
}

// privateApt sets apt up in dir with a deb-src twin of each of the system's entries that offers
// the release, and returns the options that use it. It needs no root and changes no system file.
func privateApt(ctx context.Context, major int, dir string) ([]string, error) {
	offers, err := output(command(ctx, "apt-cache", "madison", fmt.Sprintf("llvm-%d", major)))
	if err != nil {
		return nil, err
	}
	parts, lists := filepath.Join(dir, "sources.list.d"), filepath.Join(dir, "lists")
	if err := errors.Join(os.MkdirAll(parts, 0o777), os.MkdirAll(filepath.Join(lists, "partial"), 0o777)); err != nil {
		return nil, err
	}
	files, _ := filepath.Glob("/etc/apt/sources.list.d/*") // the pattern is well-formed
	for i, file := range append(files, "/etc/apt/sources.list") {
		text, err := os.ReadFile(file)
		if err != nil {
			continue // apt does without it too
		}
		twin := filepath.Join(parts, strconv.Itoa(i)+filepath.Ext(file))
		if err := os.WriteFile(twin, []byte(sourceEntries(string(text), filepath.Ext(file), offers)), 0o666); err != nil {
			return nil, err
		}
	}
	options := []string{
		"-o", "Dir::Etc::SourceList=" + os.DevNull, "-o", "Dir::Etc::SourceParts=" + parts,
		"-o", "Dir::State::Lists=" + lists, "-o", "Dir::Cache=" + dir,
	}
	if _, err := output(command(ctx, "apt-get", append(options, "update")...)); err != nil {
		return nil, fmt.Errorf("%w\nadd a deb-src entry to apt, or %s", err, useCheckout)
	}
	return options, nil
}

// sourceEntries turns the "deb" entries of a .list or .sources file into "deb-src" entries,
// keeping those whose address is among the words of offers.
func sourceEntries(text, ext, offers string) string {
	addresses := strings.Fields(offers)
	offered := func(entry string) bool {
		return slices.ContainsFunc(strings.Fields(entry), func(word string) bool {
			return strings.Contains(word, ":/") && slices.Contains(addresses, strings.TrimRight(word, "/"))
		})
	}
	var out strings.Builder
	switch ext {
	case ".list":
		for line := range strings.Lines(text) {
			if words := strings.Fields(line); len(words) > 0 && words[0] == "deb" && offered(line) {
				out.WriteString("deb-src " + strings.Join(words[1:], " ") + "\n")
			}
		}
	case ".sources":
		for stanza := range strings.SplitSeq(text, "\n\n") {
			if !offered(stanza) {
				continue
			}
			for line := range strings.SplitSeq(strings.TrimSpace(stanza), "\n") {
				if strings.HasPrefix(line, "Types:") {
					line = "Types: deb-src"
				}
				out.WriteString(line + "\n")
			}
			out.WriteString("\n")
		}
	}
	return out.String()
}
