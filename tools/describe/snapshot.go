package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/google/renameio/v2"

	"mirfuzz/target"
)

// A release is a description, both parsed and as it was printed.
type release struct {
	*target.Description
	text string
}

// writeSnapshots replaces the snapshots in a target's folder.
func writeSnapshots(folder string, releases []release) error {
	slices.SortFunc(releases, func(a, b release) int { return b.Release - a.Release })
	stale, err := filepath.Glob(filepath.Join(folder, "llvm", "*.gz"))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(folder, "llvm"), 0o777); err != nil {
		return err
	}
	for _, r := range releases {
		registersFile, opcodesFile := target.SnapshotFiles(r.Release)
		registers, opcodes := r.split(releases[0])
		for file, text := range map[string]string{registersFile: registers, opcodesFile: opcodes} {
			path := filepath.Join(folder, file)
			if err := writeGzip(path, text); err != nil {
				return err
			}
			stale = slices.DeleteFunc(stale, func(old string) bool { return old == path })
		}
	}
	for _, path := range stale {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return nil
}

// split returns the description without its opcodes, and one with only those that differ from the newest release's.
func (r release) split(newest release) (registers, opcodes string) {
	var head, tail strings.Builder
	header, _, _ := strings.Cut(r.text, "\n")
	tail.WriteString(header + "\n")
	for line := range strings.Lines(r.text) {
		rest, ok := strings.CutPrefix(line, "opcodes\t")
		if !ok {
			head.WriteString(line)
			continue
		}
		list, fields, _ := strings.Cut(rest, "\t")
		names := slices.DeleteFunc(strings.Fields(list), func(name string) bool {
			return r.Description != newest.Description && reflect.DeepEqual(r.essentials(name), newest.essentials(name))
		})
		if len(names) > 0 {
			tail.WriteString("opcodes\t" + strings.Join(names, " ") + "\t" + fields)
		}
	}
	return head.String(), tail.String() + "end\n"
}

// essentials returns what must differ for an older release's opcode to be stored. Classes are
// renamed and narrowed in every release, so only their sizes count.
func (r release) essentials(opcode string) any {
	op := r.Opcode(opcode)
	if op == nil {
		return nil
	}
	bits := make([]int, len(op.Operands))
	for i := range op.Operands {
		if class := r.Class(op.Operands[i].Class); class != nil {
			bits[i] = class.Bits
		}
		op.Operands[i].Class = ""
	}
	op.Swaps, op.Commuted = nil, ""
	return []any{op, bits}
}

func writeGzip(path, text string) error {
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression) // the level is valid
	_, err := w.Write([]byte(text))
	if err := errors.Join(err, w.Close()); err != nil {
		return err
	}
	return renameio.WriteFile(path, packed.Bytes(), 0o644)
}
