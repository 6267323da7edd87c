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

// ReadInputs reads the inputs in a folder, which need not exist.
func ReadInputs(dir string) ([]*Input, error) {
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	var inputs []*Input
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), inputPrefix) || filepath.Ext(entry.Name()) != ".json" {
			continue
		}
		in := new(Input)
		if err := readJSON(filepath.Join(dir, entry.Name()), in); errors.Is(err, fs.ErrNotExist) {
			continue // another campaign has just dropped it
		} else if err != nil {
			return nil, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

// Save stores the input under a name made from its content, so campaigns may share a folder.
func (in *Input) Save(dir string) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	in.Version = Version
	text, err := json.Marshal(in)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(in.path(dir), text, 0o666, renameio.WithTempDir(dir)); err != nil {
		return fmt.Errorf("saving %s: %w", in.path(dir), err)
	}
	return nil
}

// Remove deletes the input's file, if it is there.
func (in *Input) Remove(dir string) error {
	if err := os.Remove(in.path(dir)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

func (in *Input) path(dir string) string {
	return filepath.Join(dir, inputPrefix+ID(fmt.Sprint(in.Pipeline, in.Features, in.Choices))+".json")
}
