package corpus

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Add stores a failure under the finding that has its ID, which it starts if there is none. It may
// become the finding's reproducer or one of its symptoms, or be dropped for a better one.
func (s *Store) Add(f *Finding, original, reduced string) error {
	return s.join(f, func(name string) (string, error) {
		if name == Original {
			return original, nil
		}
		return reduced, nil
	})
}

// A witness is a failure, and where its files are.
type witness struct {
	Finding
	read func(name string) (string, error)
	test string
	// stored says that it is in this folder already.
	stored bool
}

func witnesses(f *Finding, read func(string) (string, error), stored bool) (list []witness) {
	for _, failure := range f.Failures() {
		w := witness{*failure, read, f.TestOf(failure), stored}
		w.Version, w.ID, w.Count, w.Found, w.Seconds, w.Symptoms = 0, ID(w.Signature), 0, time.Time{}, 0, nil
		list = append(list, w)
	}
	return list
}

// join unites theirs, whose files read gives, with the stored finding of its ID. It keeps the best
// test of each signature and the earlier time, whichever of the two came first.
func (s *Store) join(theirs *Finding, read func(name string) (string, error)) error {
	id, found, seconds := theirs.ID, theirs.Found, theirs.Seconds
	var all []witness
	own := s.Findings[id]
	if _, err := os.Stat(s.FindingDir(id)); err != nil {
		own = nil // the user may have thrown it away
	}
	if own != nil {
		all = witnesses(own, func(name string) (string, error) { return s.Reproducer(id, name) }, true)
		if seconds = min(seconds, own.Seconds); own.Found.Before(found) {
			found = own.Found
		}
	}
	all = append(all, witnesses(theirs, read, false)...)
	slices.SortStableFunc(all, func(a, b witness) int {
		return cmp.Or(compareReproducers(&a.Finding, &b.Finding), compareJSON(&a.Finding, &b.Finding))
	})

	joined := all[0].Finding
	joined.ID, joined.Found, joined.Seconds = id, found, seconds
	var files []file
	for _, w := range slices.Backward(distinct(all)) {
		name := joined.TestOf(&w.Finding)
		if name != Reduced {
			joined.Symptoms = slices.Insert(joined.Symptoms, 0, &w.Finding)
		}
		if w.stored && w.test == name {
			continue
		}
		text, err := w.read(w.test)
		if err != nil {
			return err
		}
		if name == Reduced {
			original, err := w.read(Original)
			if err != nil {
				return err
			}
			files = append(files, file{Original, original})
		}
		files = append(files, file{name, text})
	}
	if len(files) == 0 && found.Equal(own.Found) && seconds == own.Seconds {
		return nil
	}
	if err := s.saveFinding(&joined, files); err != nil {
		return err
	}
	// What was a lesser symptom may now be the finding's own.
	err := os.Remove(filepath.Join(s.FindingDir(id), symptomFile(&joined)))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// distinct returns the first witness, and the first that is reduced of each other signature.
func distinct(all []witness) []witness {
	kept := all[:1:1]
	for _, w := range all {
		if w.Reduced && !slices.ContainsFunc(kept, func(k witness) bool { return k.Signature == w.Signature }) {
			kept = append(kept, w)
		}
	}
	return kept
}
