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
		read := func(name string) (string, error) { return other.Reproducer(id, name) }
		if err := s.join(other.Findings[id], read); err != nil {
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

// compareJSON orders values that are otherwise tied, so that the order of merging cannot matter.
func compareJSON(a, b any) int {
	x, _ := json.Marshal(a) // both were read from JSON
	y, _ := json.Marshal(b)
	return slices.Compare(x, y)
}
