package corpus

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// A Store is a campaign that this process alone may write. It is not safe for concurrent use.
type Store struct {
	*Campaign
	// Note, if it is set, is told of each test that was set aside in place of being overwritten.
	Note func(text string)

	lock *flock.Flock
	// instance tells this folder from any copy of it.
	instance string
	// written holds the digests of the tests that this process has stored.
	written map[string]bool
}

// Open locks a campaign's folder and reads it, making it if it does not exist.
func Open(dir string) (_ *Store, err error) {
	// A folder that is refused is left as it was, without even a lock.
	if _, err := readState(dir); err != nil && !errors.Is(err, fs.ErrNotExist) {
		if exists(filepath.Join(dir, findingsDir)) {
			err = fmt.Errorf("%w; move that file away to keep the findings and lose the counts", err)
		}
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock, err := lockFolder(dir)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, lock.Unlock())
		}
	}()

	s := &Store{lock: lock, written: map[string]bool{}}
	// No copy of a file has both its inode and its time of change.
	var stat unix.Stat_t
	if err := unix.Stat(lock.Path(), &stat); err != nil {
		return nil, fmt.Errorf("%s: %w", lock.Path(), err)
	}
	s.instance = ID(fmt.Sprint(stat.Ino, stat.Ctim))
	if s.Campaign, err = Read(dir); err != nil {
		return nil, err
	}
	if s.State.Origin == "" {
		s.State.Origin = strings.ToLower(rand.Text()[:12])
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

func lockFolder(dir string) (*flock.Flock, error) {
	path := filepath.Join(dir, lockFile)
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a regular file, so the folder cannot be locked", path)
	}
	// The lock of a process that was just killed takes a moment to go.
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	lock := flock.New(path, flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(ctx, 20*time.Millisecond); errors.Is(err, context.DeadlineExceeded) {
		return nil, fmt.Errorf("%s is in use by another campaign: wait for it to end, or give another --out and merge the two later", dir)
	} else if err != nil {
		return nil, fmt.Errorf("locking %s: %w", dir, err)
	}
	return lock, nil
}

// scratch returns a folder for temporary files, which Open and Close empty.
func (s *Store) scratch() string { return filepath.Join(s.Dir, scratchDir) }

// Close gives up the folder. It saves nothing.
func (s *Store) Close() error {
	return errors.Join(os.RemoveAll(s.scratch()), s.lock.Unlock())
}

// Own returns the series of this name that only this folder writes, starting it if need be.
//
// In a copy of a folder, the series that came along are the original's, which may go on with them. So
// the copy starts another, which takes over the scheduler's state and counts from zero.
func (s *Store) Own(name string) *Series {
	prefix := s.State.Origin + "/" + name
	key := prefix + "/" + s.instance
	if s.State.Series[key] != nil {
		return s.State.Series[key]
	}
	before := new(Series)
	for _, other := range sortedKeys(s.State.Series) {
		if series := s.State.Series[other]; strings.HasPrefix(other+"/", prefix+"/") && series.End() >= before.End() {
			before = series
		}
	}
	own := &Series{Start: before.End(), Pipelines: map[string]*Counts{}, Hits: map[string]*Hits{}, Scheduler: before.Scheduler}
	before.Scheduler, s.State.Series[key] = nil, own
	return own
}

// SaveState writes the state.
func (s *Store) SaveState() error {
	text, err := json.Marshal(s.State)
	if err != nil {
		return err
	}
	return s.write(filepath.Join(s.Dir, stateFile), text)
}

// SaveCounts brings the count in each finding.json up to date.
func (s *Store) SaveCounts() error {
	for id, f := range s.Findings {
		if !exists(s.FindingDir(id)) {
			delete(s.Findings, id) // the user has thrown it away
		} else if f.Count != s.State.Hits(id).Count {
			if err := s.writeFinding(s.FindingDir(id), f, nil); err != nil {
				return err
			}
		}
	}
	return nil
}

// A file is one of those in a finding's folder.
type file struct{ name, text string }

// createFinding puts a finding's folder together out of sight, and moves it to a name that is free.
func (s *Store) createFinding(f *Finding, tests []file) error {
	draft := filepath.Join(s.scratch(), f.ID)
	if err := os.MkdirAll(draft, 0o777); err != nil {
		return err
	}
	if err := s.writeFinding(draft, f, tests); err != nil {
		return err
	}
	s.folders[f.ID] = f.ID
	for n := 2; exists(s.FindingDir(f.ID)); n++ {
		s.folders[f.ID] = fmt.Sprintf("%s.%d", f.ID, n)
	}
	return os.Rename(draft, s.FindingDir(f.ID))
}

// writeFinding writes some of a finding's tests into dir, and then its finding.json.
func (s *Store) writeFinding(dir string, f *Finding, tests []file) error {
	f.Version, f.Count = Version, s.State.Hits(f.ID).Count
	var text strings.Builder
	enc := json.NewEncoder(&text)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	if err := enc.Encode(f); err != nil {
		return err
	}
	for _, file := range append(slices.Clip(tests), file{findingFile, text.String()}) {
		if err := s.write(filepath.Join(dir, file.name), []byte(file.text)); err != nil {
			return err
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
