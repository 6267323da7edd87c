package corpus

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mirfuzz/verdict"
)

// Add stores a failure under the finding that has its ID, which it starts if there is none. The failure
// may become the finding's main one or one of its symptoms, or be dropped for a better one.
func (s *Store) Add(f *Finding, original, reduced string) error {
	failure := *f
	failure.Symptoms, failure.Digest, failure.OriginalDigest = nil, ID(reduced), ID(original)
	return s.join(&failure, func(name string) (string, error) {
		if name == Original {
			return original, nil
		}
		return reduced, nil
	})
}

// A candidate is a failure that competes for a place in a finding.
type candidate struct {
	Finding
	// read reads a file in the folder that it comes from.
	read func(name string) (string, error)
	// test is its reduced test, and present says that this could be read.
	test    file
	present bool
	// main says that it heads its finding, and stored that it is in this folder already.
	main, stored bool
}

func (c candidate) edited() bool { return c.present && c.Digest != "" && c.Digest != ID(c.test.text) }

func candidates(f *Finding, read func(string) (string, error), stored bool) (list []candidate) {
	for _, failure := range f.Failures() {
		c := candidate{Finding: *failure, read: read, main: failure == f, stored: stored}
		c.Version, c.ID, c.OtherIDs, c.Count, c.Found, c.Seconds, c.Symptoms = 0, ID(c.Signature), nil, 0, time.Time{}, 0, nil
		text, err := read(f.TestOf(failure))
		c.test, c.present = file{f.TestOf(failure), text}, err == nil
		list = append(list, c)
	}
	return list
}

// choose returns the best candidate of each signature, the finding's main one first. An edited test
// beats any that is not. A test that is not reduced is kept only as the main one.
func choose(all []candidate) (kept []candidate) {
	usable := func(a, b candidate) int {
		return cmp.Or(trueFirst(a.present, b.present), trueFirst(a.Reduced, b.Reduced))
	}
	better := func(a, b candidate) int {
		return cmp.Or(compareReproducers(&a.Finding, &b.Finding), compareJSON(&a.Finding, &b.Finding))
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(usable(a, b), trueFirst(a.edited(), b.edited()), trueFirst(a.edited() && a.stored, b.edited() && b.stored), better(a, b))
	})
	for _, c := range all {
		if len(kept) == 0 || c.Reduced && !slices.ContainsFunc(kept, func(k candidate) bool { return k.Signature == c.Signature }) {
			kept = append(kept, c)
		}
	}
	// Only a main failure comes with an original test.
	slices.SortStableFunc(kept, func(a, b candidate) int { return cmp.Or(usable(a, b), trueFirst(a.main, b.main), better(a, b)) })
	slices.SortStableFunc(kept[1:], better)
	return kept
}

// join unites theirs, whose files read gives, with the stored finding of its ID. It keeps the best
// test of each signature and the earlier time, whichever of the two came first.
func (s *Store) join(theirs *Finding, read func(name string) (string, error)) error {
	id, found, seconds := theirs.ID, theirs.Found, theirs.Seconds
	if !filepath.IsLocal(id) || filepath.Base(id) != id || id == "." {
		return fmt.Errorf("%q cannot be a finding's ID", id)
	}
	var all []candidate
	own := s.Findings[id]
	if !exists(s.FindingDir(id)) {
		own = nil // the user may have thrown it away
	}
	if own != nil {
		all = candidates(own, func(name string) (string, error) { return s.Reproducer(id, name) }, true)
		seconds = min(seconds, own.Seconds)
		if own.Found.Before(found) {
			found = own.Found
		}
	}
	otherIDs := union(theirs.OtherIDs, nil)
	if own != nil {
		otherIDs = union(otherIDs, own.OtherIDs)
	}
	for _, c := range candidates(theirs, read, false) {
		// Releases spell the signature of one miscompile with different traits.
		if i := slices.IndexFunc(all, func(old candidate) bool { return old.stored && sameWrongCode(&old.Finding, &c.Finding) }); i >= 0 {
			c.Signature, c.ID = all[i].Signature, all[i].ID
			c.FormerCause = cmp.Or(c.FormerCause, all[i].FormerCause)
		}
		all = append(all, c)
	}
	kept := choose(all)
	for i := range kept {
		for _, c := range all {
			if c.Signature == kept[i].Signature {
				kept[i].Witness = betterWitness(kept[i].Witness, c.Witness)
			}
		}
	}

	joined := kept[0].Finding
	joined.ID, joined.OtherIDs, joined.Found, joined.Seconds = id, otherIDs, found, seconds
	for _, c := range kept[1:] {
		joined.Symptoms = append(joined.Symptoms, &c.Finding)
	}
	tests := testsToWrite(&joined, kept)
	if w := joined.BestWitness(); w != nil && (own == nil || own.BestWitness() == nil || own.BestWitness().Text != w.Text) {
		tests = append([]file{{WitnessFile, w.Text}}, tests...)
	}
	var err error
	if own == nil {
		err = s.createFinding(&joined, tests)
	} else {
		err = s.updateFinding(own, &joined, tests)
	}
	if err != nil {
		return err
	}
	s.Findings[id] = &joined
	for _, test := range tests {
		s.written[ID(test.text)] = true
	}
	for _, c := range all {
		if !c.stored && c.edited() && !slices.ContainsFunc(kept, func(k candidate) bool { return k.test.text == c.test.text }) {
			err = errors.Join(err, s.setAside(id, c.test))
		}
	}
	return err
}

func sameWrongCode(a, b *Finding) bool {
	return a.Kind == verdict.Miscompile && a.Reduced && b.Reduced && a.Family != "" && a.Family == b.Family
}

// Amend changes what is stored of one of a finding's failures, other than its signature and its tests. It does
// nothing if the failure has given way to one with another test.
func (s *Store) Amend(id string, failure *Finding, change func(*Finding)) error {
	if s.Findings[id] == nil || !exists(s.FindingDir(id)) {
		return nil // the user has thrown it away
	}
	f := new(*s.Findings[id])
	f.Symptoms = slices.Clone(f.Symptoms)
	for i, symptom := range f.Symptoms {
		f.Symptoms[i] = new(*symptom)
	}
	i := slices.IndexFunc(f.Failures(), func(now *Finding) bool { return now.Signature == failure.Signature && now.Digest == failure.Digest })
	if i < 0 {
		return nil
	}
	change(f.Failures()[i])
	if err := s.writeFinding(s.FindingDir(id), f, nil); err != nil {
		return err
	}
	s.Findings[id] = f
	return nil
}

// testsToWrite returns the tests of a finding's failures that are not in their place yet, the main one's last.
func testsToWrite(f *Finding, kept []candidate) (tests []file) {
	for _, c := range slices.Backward(kept) {
		name := f.TestOf(&c.Finding)
		if c.stored && c.test.name == name {
			continue
		}
		if name == Reduced {
			if text, err := c.read(Original); err == nil {
				tests = append(tests, file{Original, text})
			}
		}
		if c.present {
			tests = append(tests, file{name, c.test.text})
		}
	}
	return tests
}

// updateFinding turns the folder of old into that of f. Whatever it would lose, and cannot show to be
// as mirfuzz wrote it, is set aside first.
func (s *Store) updateFinding(old, f *Finding, tests []file) error {
	f.Version, f.Count = old.Version, old.Count
	if len(tests) == 0 && compareJSON(old, f) == 0 {
		return nil
	}
	dir := s.FindingDir(f.ID)
	// What was a lesser symptom may now be the main one.
	obsolete := symptomFile(f)
	for _, test := range append(slices.Clip(tests), file{name: obsolete}) {
		path := filepath.Join(dir, test.name)
		text, err := s.Reproducer(f.ID, test.name)
		digest := ID(text)
		switch {
		case err != nil && exists(path): // a link that leads out of the folder, perhaps
			aside := asideName(path, strings.ToLower(rand.Text()[:10]))
			if err := os.Rename(path, aside); err != nil {
				return err
			}
			s.noteAside(aside)
		case err != nil, s.written[digest] && old.Digest == "", old.records(digest):
		case !slices.ContainsFunc(tests, func(t file) bool { return t.text == text }):
			if err := s.setAside(f.ID, file{test.name, text}); err != nil {
				return err
			}
		}
	}
	if err := s.writeFinding(dir, f, tests); err != nil {
		return err
	}
	if err := os.Remove(filepath.Join(dir, obsolete)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// records reports whether mirfuzz wrote a test with this digest for the finding.
func (f *Finding) records(digest string) bool {
	return slices.ContainsFunc(f.Failures(), func(s *Finding) bool {
		return s.Digest == digest || s.OriginalDigest == digest || s.Witness != nil && ID(s.Witness.Text) == digest
	})
}

// setAside keeps a test in a finding's folder under a name made from its text, so doing it twice adds nothing.
func (s *Store) setAside(id string, test file) error {
	path := asideName(filepath.Join(s.FindingDir(id), test.name), ID(test.text))
	for exists(path) {
		if text, _ := s.Reproducer(id, filepath.Base(path)); text == test.text {
			return nil
		}
		path = asideName(path, ID(test.text)) // the copy has been edited in its turn
	}
	if err := s.write(path, []byte(test.text)); err != nil {
		return err
	}
	s.noteAside(path)
	return nil
}

func asideName(path, tag string) string {
	ext := filepath.Ext(path)
	return strings.TrimSuffix(path, ext) + ".kept-" + tag + ext
}

func (s *Store) noteAside(path string) {
	if s.Note != nil {
		s.Note("a test that may have been edited is kept as " + path)
	}
}
