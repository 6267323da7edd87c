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

func newResultFile(named, input string, stdout io.Writer, say func(string)) *resultFile {
	if named == "" && input == "-" || isStdout(named) {
		named = "-"
	}
	return &resultFile{named: named, stem: strings.TrimSuffix(input, filepath.Ext(input)), stdout: stdout, say: say}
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

// update saves a result that may yet improve. A pipe or a device gets only the last.
func (o *resultFile) update(result triage.Result) error {
	path := o.path(result)
	if info, err := os.Stat(path); path == "-" || err == nil && !info.Mode().IsRegular() && !info.IsDir() {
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
