package corpus

import (
	"cmp"
	"encoding/json"
	"slices"
)

// Merge adds another campaign's findings, counts and inputs to s, and saves the result.
func (s *Store) Merge(other *Campaign) error {
	for key, series := range other.State.Series {
		own := s.State.Series[key]
		if own == nil || cmp.Or(cmp.Compare(series.Revision, own.Revision), compareJSON(series, own)) > 0 {
			s.State.Series[key] = series
		}
	}
	for _, suspect := range other.State.Suspects {
		if !slices.ContainsFunc(s.State.Suspects, func(own *Suspect) bool { return own.Original == suspect.Original }) {
			s.State.Suspects = append(s.State.Suspects, suspect)
		}
	}
	for _, id := range sortedKeys(other.Findings) {
		if err := s.mergeFinding(other, id); err != nil {
			return err
		}
	}
	inputs, err := ReadInputs(other.InputsDir())
	if err != nil {
		return err
	}
	for _, in := range inputs {
		if err := in.Save(s.InputsDir()); err != nil {
			return err
		}
	}
	if err := s.SaveState(); err != nil {
		return err
	}
	return s.SaveCounts()
}

// mergeFinding keeps the better reproducer of a finding, and the earlier time.
func (s *Store) mergeFinding(other *Campaign, id string) error {
	theirs, own := other.Findings[id], s.Findings[id]
	var merged Finding
	var original, reduced string
	if own != nil && cmp.Or(compareReproducers(own, theirs), compareJSON(timeless(own), timeless(theirs))) <= 0 {
		merged = *own
	} else {
		merged = *theirs
		var err error
		if original, err = other.Reproducer(id, Original); err != nil {
			return err
		}
		if reduced, err = other.Reproducer(id, Reduced); err != nil {
			return err
		}
	}
	if own != nil {
		merged.Seconds = min(own.Seconds, theirs.Seconds)
		if merged.Found = own.Found; theirs.Found.Before(own.Found) {
			merged.Found = theirs.Found
		}
		if reduced == "" && compareJSON(&merged, own) == 0 {
			return nil
		}
	}
	return s.SaveFinding(&merged, original, reduced)
}

// timeless returns f without the fields that a merge changes.
func timeless(f *Finding) Finding {
	g := *f
	g.Count, g.Seconds, g.Found = 0, 0, Finding{}.Found
	return g
}

// compareJSON orders values that are otherwise tied, so that the order of merging cannot matter.
func compareJSON(a, b any) int {
	x, _ := json.Marshal(a) // both were read from JSON
	y, _ := json.Marshal(b)
	return slices.Compare(x, y)
}
