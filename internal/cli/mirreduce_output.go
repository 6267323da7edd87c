package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/internal/triage"
	"mirfuzz/internal/userfile"
)

// A resultFile is where mirreduce keeps its best result.
type resultFile struct {
	// named is the value of -o. Without one, the path is the input's stem and a suffix.
	named, stem string
	stdout      io.Writer
	say         func(line string)
	file        userfile.File
}

func newResultFile(named, input string, stdout io.Writer) *resultFile {
	if named == "" && input == "-" || isStdout(named) {
		named = "-"
	}
	return &resultFile{named: named, stem: strings.TrimSuffix(input, filepath.Ext(input)), stdout: stdout}
}

// isStdout reports whether path is another name of standard output, as /dev/stdout is.
func isStdout(path string) bool {
	info, err := os.Stat(path)
	stdout, stdoutErr := os.Stdout.Stat()
	return err == nil && stdoutErr == nil && os.SameFile(info, stdout)
}

// path returns where a result goes, or "-" for standard output.
func (o *resultFile) path(result triage.Result) string {
	switch {
	case o.named != "":
		return o.named
	case len(result.Case.File.Funcs) == 0:
		return o.stem + ".reduced.ll"
	}
	return o.stem + ".reduced.mir"
}

// forIR returns where to write the IR that goes with a result in MIR, or nil if that is in no file.
func (o *resultFile) forIR(result triage.Result) *resultFile {
	path := o.path(result)
	if isStream(path) {
		return nil
	}
	// With "-o crash.mir", the input is likely to be crash.ll.
	return &resultFile{named: strings.TrimSuffix(strings.TrimSuffix(path, ".mir"), ".reduced") + ".reduced.ll", stdout: o.stdout}
}

// isStream reports whether path is standard output, a pipe or a device.
func isStream(path string) bool {
	info, err := os.Stat(path)
	return path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir()
}

// update saves a result that may yet improve. A stream gets only the last.
func (o *resultFile) update(result triage.Result) error {
	if isStream(o.path(result)) {
		return nil
	}
	return o.finish(result)
}

func (o *resultFile) finish(result triage.Result) error {
	if o.file.Path = o.path(result); o.file.Path == "-" {
		_, err := o.stdout.Write(result.Text)
		return err
	}
	backup, err := o.file.Write(result.Text)
	if backup != "" {
		o.say(fmt.Sprintf("kept the old %s as a backup: %s", backend.Quote(o.file.Path), backend.Quote(backup)))
	}
	return err
}
