package corpus

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mirfuzz/mir"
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
	// Damaged lists the findings that could not be read, which Findings lacks, and the tests that are missing.
	Damaged []Damage

	// folders holds the name of each finding's folder that is not simply its ID.
	folders map[string]string
}

// A Damage is a stored file that cannot be used.
type Damage struct {
	// Finding is the ID of the finding that cannot be read without the file, or "" if all can.
	Finding string
	// Err names the file and the cause.
	Err error

	folder string
}

// Read reads a campaign's folder, which another process may be writing. If its campaign.json is no longer JSON,
// the findings are read without their counts.
func Read(dir string) (*Campaign, error) {
	var damaged []Damage
	state, err := readState(dir)
	if errors.Is(err, fs.ErrNotExist) {
		// A run that was killed at once leaves only its lock.
		if _, err := os.Stat(filepath.Join(dir, lockFile)); err != nil {
			return nil, fmt.Errorf("%s is not a campaign's folder: it has no %s", dir, stateFile)
		}
		state = &State{Version: Version, Series: map[string]*Series{}}
	} else if _, cut := errors.AsType[*json.SyntaxError](err); cut && exists(filepath.Join(dir, findingsDir)) {
		state, damaged = &State{Version: Version, Series: map[string]*Series{}}, []Damage{{Err: err}}
	} else if err != nil {
		return nil, err
	}
	c := &Campaign{Dir: dir, State: state, Damaged: damaged, Findings: map[string]*Finding{}, folders: map[string]string{}}
	entries, err := os.ReadDir(filepath.Join(dir, findingsDir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		if entry.IsDir() {
			c.readFinding(entry.Name())
		}
	}
	return c, nil
}

func readState(dir string) (*State, error) {
	s := new(State)
	if err := readJSON(dir, stateFile, s); err != nil {
		return nil, err
	}
	if s.Series == nil {
		return nil, fmt.Errorf("%s is not a campaign's: it has no \"series\"", filepath.Join(dir, stateFile))
	}
	maps.DeleteFunc(s.Series, func(_ string, series *Series) bool { return series == nil })
	s.Suspects = slices.DeleteFunc(s.Suspects, func(s *Suspect) bool { return s == nil })
	for _, suspect := range s.Suspects {
		suspect.Draft.ID, suspect.Draft.Symptoms = "", nil // a suspect has neither, and an ID would become a path
	}
	return s, nil
}

// readFinding adds what a folder holds to Findings or to Damaged. One with no file of a finding's is the user's own.
func (c *Campaign) readFinding(folder string) {
	dir := filepath.Join(c.Dir, findingsDir, folder)
	id, _, _ := strings.Cut(folder, ".")
	f := new(Finding)
	err := readJSON(dir, findingFile, f)
	if errors.Is(err, fs.ErrNotExist) && !exists(filepath.Join(dir, Reduced)) && !exists(filepath.Join(dir, Original)) {
		return
	}
	if err == nil && f.Signature == "" {
		err = fmt.Errorf("%s has no \"signature\"", filepath.Join(dir, findingFile))
	}
	if err != nil {
		if id == "" {
			id = folder
		}
		c.Damaged = append(c.Damaged, Damage{Finding: id, Err: err, folder: folder})
		return
	}
	// A finding is in "ID.2" if "ID" was taken. Any other name is the user's choice, and serves as its ID.
	if f.ID != id || id == "" || c.Findings[id] != nil {
		f.ID = folder
	}
	f.Symptoms = slices.DeleteFunc(f.Symptoms, func(s *Finding) bool { return s == nil })
	c.Findings[f.ID], c.folders[f.ID] = f, folder
	if _, err := c.Reproducer(f.ID, Reduced); err != nil {
		c.Damaged = append(c.Damaged, Damage{Err: err})
	}
}

// FindingDir returns the folder of a finding.
func (c *Campaign) FindingDir(id string) string {
	if folder, ok := c.folders[id]; ok {
		id = folder
	}
	return filepath.Join(c.Dir, findingsDir, id)
}

// Reproducer returns the text of one of a finding's tests: Original, Reduced, or a symptom's.
func (c *Campaign) Reproducer(id, name string) (string, error) {
	text, err := readFile(c.FindingDir(id), name)
	return string(text), err
}

// Reserves reports whether path, or the file that it links to, is one that some campaign keeps for itself.
func Reserves(path string) bool {
	paths := []string{path}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		paths = append(paths, target)
	}
	return slices.ContainsFunc(paths, func(path string) bool {
		// The file system resolves "..", since the folders may be links too.
		dir, name := filepath.Split(path)
		switch {
		case name == stateFile || name == lockFile:
			return exists(dir + stateFile)
		case name == findingFile || name == WitnessFile || filepath.Ext(name) == ".mir":
			return exists(dir + "../../" + stateFile)
		}
		return isInputFile(name) && exists(dir+"../"+stateFile)
	})
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// readFile reads a regular file in dir, and refuses a link that leads out of dir.
func readFile(dir, name string) (_ []byte, err error) {
	defer func() {
		if inner, ok := errors.AsType[*fs.PathError](err); ok {
			err = inner.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", filepath.Join(dir, name), err)
		}
	}()
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close() //nolint:errcheck // only read
	switch info, err := root.Stat(name); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, errors.New("not a regular file")
	case info.Size() > mir.MaxSize:
		return nil, fmt.Errorf("larger than %d MiB", mir.MaxSize>>20)
	}
	f, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close() //nolint:errcheck // only read
	return io.ReadAll(f)
}

// readJSON reads a stored file into v, unless it is of another version.
func readJSON(dir, name string, v any) error {
	text, err := readFile(dir, name)
	if err != nil {
		return err
	}
	path := filepath.Join(dir, name)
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
