package corpus

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

// The first release kept some generated functions in a campaign's corpus folder, in order to mutate them.
// No campaign reads them now, but they are the user's.

func isInputFile(name string) bool {
	return strings.HasPrefix(name, "input-") && filepath.Ext(name) == ".json"
}

// copyInputs copies those of another campaign, and lists the ones that it cannot read.
func (s *Store) copyInputs(other *Campaign) (damaged []Damage, err error) {
	from, to := filepath.Join(other.Dir, inputsDir), filepath.Join(s.Dir, inputsDir)
	entries, err := os.ReadDir(from)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		damaged = append(damaged, Damage{Err: err})
	}
	for _, entry := range entries {
		path := filepath.Join(to, entry.Name())
		if !isInputFile(entry.Name()) || exists(path) {
			continue
		}
		text, err := readFile(from, entry.Name())
		if err = cmp.Or(err, readJSON(from, entry.Name(), new(struct{}))); err != nil {
			damaged = append(damaged, Damage{Err: err})
			continue
		}
		if err := os.MkdirAll(to, 0o777); err != nil {
			return damaged, err
		}
		// The folder may be a link to another file system than that of the scratch folder.
		if err := renameio.WriteFile(path, text, 0o666, renameio.WithTempDir(to)); err != nil {
			return damaged, err
		}
	}
	return damaged, nil
}
