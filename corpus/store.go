package corpus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
)

// Version is the version of every stored format.
const Version = 1

const (
	stateFile   = "campaign.json"
	lockFile    = "lock"
	findingsDir = "findings"
	findingFile = "finding.json"
	inputsDir   = "corpus"
	scratchDir  = ".mirfuzz-tmp"
)

// A Campaign is the content of a campaign's folder.
type Campaign struct {
	Dir   string
	State *State
	// Findings are keyed by ID.
	Findings map[string]*Finding
}

// Read reads a campaign's folder, which another process may be writing.
func Read(dir string) (*Campaign, error) {
	c := &Campaign{Dir: dir, State: &State{Version: Version}, Findings: map[string]*Finding{}}
	if err := readJSON(filepath.Join(dir, stateFile), c.State); errors.Is(err, fs.ErrNotExist) {
		// A run that was killed at once leaves only its lock.
		if _, err := os.Stat(filepath.Join(dir, lockFile)); err != nil {
			return nil, fmt.Errorf("%s is not a campaign's folder: it has no %s", dir, stateFile)
		}
	} else if err != nil {
		return nil, err
	}
	ensure(&c.State.Series)
	for _, series := range c.State.Series {
		series.fill()
	}
	c.State.Suspects = slices.DeleteFunc(c.State.Suspects, func(s *Suspect) bool { return s == nil })

	entries, err := os.ReadDir(filepath.Join(dir, findingsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			continue
		}
		f := new(Finding)
		if err := readJSON(filepath.Join(c.FindingDir(entry.Name()), findingFile), f); errors.Is(err, fs.ErrNotExist) {
			continue // a folder of the user's
		} else if err != nil {
			return nil, err
		}
		f.ID = entry.Name()
		f.Symptoms = slices.DeleteFunc(f.Symptoms, func(s *Finding) bool { return s == nil })
		c.Findings[f.ID] = f
	}
	return c, nil
}

// FindingDir returns the folder of a finding.
func (c *Campaign) FindingDir(id string) string { return filepath.Join(c.Dir, findingsDir, id) }

// InputsDir returns the folder in which a campaign keeps its inputs unless told otherwise.
func (c *Campaign) InputsDir() string { return filepath.Join(c.Dir, inputsDir) }

// Reproducer returns the text of one of a finding's tests: Original, Reduced, or a symptom's.
func (c *Campaign) Reproducer(id, name string) (string, error) {
	text, err := os.ReadFile(filepath.Join(c.FindingDir(id), name))
	return string(text), err
}

// A Store is a campaign that this process alone may write. It is not safe for concurrent use.
type Store struct {
	*Campaign
	lock *flock.Flock
}

// Open locks a campaign's folder and reads it, making it if it does not exist.
func Open(dir string) (_ *Store, err error) {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	// The lock of a process that was just killed takes a moment to go.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s is in use by another campaign: wait for it to end, or give another --out and merge the two later", dir)
	} else if err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, lock.Unlock())
		}
	}()

	c, err := Read(dir)
	if err != nil {
		return nil, err
	}
	s := &Store{Campaign: c, lock: lock}
	if c.State.Origin == "" {
		c.State.Origin = strings.ToLower(rand.Text()[:12])
	}
	if err := os.RemoveAll(s.scratch()); err != nil {
		return nil, err
	}
	for _, sub := range []string{findingsDir, scratchDir} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o777); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// scratch returns a folder for temporary files, which Open and Close empty.
func (s *Store) scratch() string { return filepath.Join(s.Dir, scratchDir) }

// Close gives up the folder. It saves nothing.
func (s *Store) Close() error {
	return errors.Join(os.RemoveAll(s.scratch()), s.lock.Unlock())
}

// SaveState writes the state.
func (s *Store) SaveState() error {
	text, err := json.Marshal(s.State)
	if err != nil {
		return err
	}
	return s.write(filepath.Join(s.Dir, stateFile), text)
}

// A file is one of a finding's tests.
type file struct{ name, text string }

// saveFinding stores a finding, new or not, with those of its tests that have changed.
func (s *Store) saveFinding(f *Finding, files []file) error {
	f.Version, f.Count = Version, s.State.Hits(f.ID).Count
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(f); err != nil {
		return err
	}

	// A new finding is put together out of sight. In an old one, finding.json is replaced last.
	final := s.FindingDir(f.ID)
	dir := final
	if _, err := os.Stat(final); err != nil {
		if len(files) == 0 {
			delete(s.Findings, f.ID) // the user has thrown it away
			return nil
		}
		dir = filepath.Join(s.scratch(), f.ID)
		if err := os.MkdirAll(dir, 0o777); err != nil {
			return err
		}
	}
	for _, file := range append(files, file{findingFile, text.String()}) {
		if err := s.write(filepath.Join(dir, file.name), []byte(file.text)); err != nil {
			return err
		}
	}
	if dir != final {
		if err := os.Rename(dir, final); err != nil {
			return err
		}
	}
	s.Findings[f.ID] = f
	return nil
}

// SaveCounts brings the count in each finding.json up to date.
func (s *Store) SaveCounts() error {
	for id, f := range s.Findings {
		if f.Count != s.State.Hits(id).Count {
			if err := s.saveFinding(f, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Store) write(path string, text []byte) error {
	if err := renameio.WriteFile(path, text, 0o666, renameio.WithTempDir(s.scratch())); err != nil {
		return fmt.Errorf("saving %s: %w", path, err)
	}
	return nil
}

// readJSON reads a stored file into v, unless it is of another version.
func readJSON(path string, v any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var head struct{ Version int }
	if err := json.Unmarshal(text, &head); err != nil {
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			path = fmt.Sprintf("%s:%d", path, 1+strings.Count(string(text[:syntax.Offset]), "\n"))
		}
		return fmt.Errorf("%s: %w", path, err)
	}
	if head.Version != Version {
		return fmt.Errorf("%s has format version %d, and this mirfuzz reads version %d", path, head.Version, Version)
	}
	if err := json.Unmarshal(text, v); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }
