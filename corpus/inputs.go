package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// An Input is a function that made a pipeline do something new, kept as the choices that generate it.
type Input struct {
	Version  int      `json:"version"`
	Pipeline string   `json:"pipeline"`
	Features []string `json:"features"`
	Choices  []uint32 `json:"choices"`
	// Effects are hashes of the things that it was the first to make the pipeline do.
	Effects []uint32 `json:"effects"`
}

// inputPrefix starts the name of each input's file, so that other files in the folder are left alone.
const inputPrefix = "input-"

func isInputFile(name string) bool {
	return strings.HasPrefix(name, inputPrefix) && filepath.Ext(name) == ".json"
}

// Inputs reads the campaign's inputs, and lists the files that it cannot read.
func (c *Campaign) Inputs() (inputs []*Input, damaged []Damage) {
	dir := filepath.Join(c.Dir, inputsDir)
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		damaged = append(damaged, Damage{Err: err})
	}
	for _, entry := range entries {
		if !isInputFile(entry.Name()) {
			continue
		}
		in := new(Input)
		switch err := readJSON(dir, entry.Name(), in); {
		case err == nil:
			inputs = append(inputs, in)
		case !errors.Is(err, fs.ErrNotExist): // a running campaign drops old inputs
			damaged = append(damaged, Damage{Err: err})
		}
	}
	return inputs, damaged
}

// AddInput stores an input under a name made from its content. A file that has the name already stays.
func (s *Store) AddInput(in *Input) error {
	path := s.inputPath(in)
	if exists(path) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	stored := *in
	stored.Version = Version
	text, err := json.Marshal(stored)
	if err != nil {
		return err
	}
	// The folder may be a link to another file system than that of the scratch folder.
	if err := renameio.WriteFile(path, text, 0o666, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// RemoveInput deletes an input's file, unless that is missing or damaged.
func (s *Store) RemoveInput(in *Input) error {
	dir, name := filepath.Split(s.inputPath(in))
	if readJSON(dir, name, new(Input)) == nil {
		return os.Remove(dir + name)
	}
	return nil
}

func (s *Store) inputPath(in *Input) string {
	return filepath.Join(s.Dir, inputsDir, inputPrefix+ID(fmt.Sprint(in.Pipeline, in.Features, in.Choices))+".json")
}
