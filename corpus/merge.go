package corpus

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"mirfuzz/verdict"
)

// Merge adds another campaign's findings, counts and inputs to s, and saves the result. A damaged
// finding is copied as it is, to a folder of its own. Damaged inputs are returned, and not copied.
func (s *Store) Merge(other *Campaign) ([]Damage, error) {
	renamed := map[string]string{}
	for id, f := range other.Findings {
		if own := s.counterpart(f); own != id {
			renamed[id] = own
		}
	}
	for key, series := range other.State.Series {
		s.State.Series[key] = later(s.State.Series[key], series.withIDs(renamed))
	}
	for _, suspect := range other.State.Suspects {
		if !slices.ContainsFunc(s.State.Suspects, func(own *Suspect) bool { return own.Original == suspect.Original }) {
			s.State.Suspects = append(s.State.Suspects, suspect)
		}
	}
	// What was read of this very folder may be out of date by now.
	if sameFile(s.Dir, other.Dir) {
		return nil, s.SaveState()
	}
	for _, id := range sortedKeys(other.Findings) {
		read := func(name string) (string, error) { return other.Reproducer(id, name) }
		f := *other.Findings[id]
		if own, ok := renamed[id]; ok {
			f.ID, f.OtherIDs = own, slices.DeleteFunc(union(f.OtherIDs, []string{id}), func(other string) bool { return other == own })
		}
		if err := s.join(&f, read); err != nil {
			return nil, err
		}
	}
	for _, d := range other.Damaged {
		if d.Finding == "" {
			continue
		}
		if err := s.copyDamaged(d.Finding, filepath.Join(other.Dir, findingsDir, d.folder)); err != nil {
			return nil, err
		}
	}
	damaged, err := s.copyInputs(other)
	if err != nil {
		return damaged, err
	}
	if err := s.SaveState(); err != nil {
		return damaged, err
	}
	return damaged, s.SaveCounts()
}

// counterpart returns the ID that another folder's finding has in this one. That is its own, unless two
// releases have given one bug two IDs.
func (s *Store) counterpart(f *Finding) string {
	if s.Findings[f.ID] != nil || f.StandsApart() {
		return f.ID
	}
	for _, same := range []func(own *Finding) bool{
		func(own *Finding) bool {
			return slices.Contains(own.OtherIDs, f.ID) || slices.Contains(f.OtherIDs, own.ID)
		},
		func(own *Finding) bool { return own.precedes(f) || f.precedes(own) },
	} {
		for _, id := range sortedKeys(s.Findings) {
			if own := s.Findings[id]; !own.StandsApart() && same(own) {
				return id
			}
		}
	}
	return f.ID
}

// precedes reports whether f is what an earlier release has stored of the bug of g.
func (f *Finding) precedes(g *Finding) bool {
	if g.Traits == nil {
		return false
	}
	return slices.ContainsFunc(f.Failures(), func(s *Finding) bool {
		if s.Undescribed() {
			return s.Family == g.Family && s.Sketch != nil && s.Sketch.Fits(g.Trait) && (s.Kind == verdict.Miscompile || s.Signature == g.Signature)
		}
		return s.FormerCause != "" && s.Cause == g.Cause && g.FormerCause == ""
	})
}

// withIDs returns the series with the hits of some findings under other IDs.
func (s *Series) withIDs(renamed map[string]string) *Series {
	if len(renamed) == 0 {
		return s
	}
	moved := *s
	moved.Hits = map[string]*Hits{}
	for id, hits := range s.Hits {
		id = cmp.Or(renamed[id], id)
		moved.Hits[id] = cmp.Or(moved.Hits[id], new(Hits))
		moved.Hits[id].Add(*hits)
	}
	return &moved
}

func sameFile(a, b string) bool {
	x, errA := os.Stat(a)
	y, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(x, y)
}

// later returns the later of two states of one series. The first may be nil.
//
// Two copies of a folder can both have gone on with one series, if [Store.Own] could not tell them
// apart. They have then run the same functions, each as far as it got, so the greater of each count holds.
func later(a, b *Series) *Series {
	if a == nil {
		return b
	}
	if cmp.Or(cmp.Compare(a.Revision, b.Revision), compareJSON(a, b)) < 0 {
		a, b = b, a
	}
	diverged := false
	for name, counts := range b.Pipelines {
		if own := a.Pipelines[name]; own == nil || own.Functions < counts.Functions {
			a.Pipelines[name], diverged = counts, true
		}
	}
	for id, hits := range b.Hits {
		if own := a.Hits[id]; diverged && (own == nil || own.Count < hits.Count) {
			a.Hits[id] = hits
		}
	}
	return a
}

// copyDamaged copies the files that can be read from a damaged finding's folder, under a name made from them.
func (s *Store) copyDamaged(id, from string) error {
	entries, _ := os.ReadDir(from) // the damage has been reported
	var files []file
	for _, entry := range entries {
		if text, err := readFile(from, entry.Name()); err == nil {
			files = append(files, file{entry.Name(), string(text)})
		}
	}
	folder := id + ".damaged-" + ID(fmt.Sprint(files))
	draft, final := filepath.Join(s.scratch(), folder), filepath.Join(s.Dir, findingsDir, folder)
	if exists(final) {
		return nil
	}
	if err := os.MkdirAll(draft, 0o777); err != nil {
		return err
	}
	for _, f := range files {
		if err := s.write(filepath.Join(draft, f.name), []byte(f.text)); err != nil {
			return err
		}
	}
	if err := os.Rename(draft, final); err != nil {
		return err
	}
	s.readFinding(folder)
	return nil
}

// compareJSON orders values that are otherwise tied, so that the order of merging cannot matter.
func compareJSON(a, b any) int {
	x, _ := json.Marshal(a) // both were read from JSON
	y, _ := json.Marshal(b)
	return slices.Compare(x, y)
}
