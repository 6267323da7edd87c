package corpus

import "cmp"

// WitnessFile is the name of a finding's witness in its folder.
const WitnessFile = "witness.ll"

// A Witness is LLVM IR with no undefined behaviour, on which llc's own pipeline shows a failure.
type Witness struct {
	// Text is that of the file. Its first line is a RUN line with llc's whole command.
	Text         string `json:"text"`
	Instructions int    `json:"instructions"`
	// Executed says that the compiled code was run and gave a wrong answer. Answers then shows that beside the right one.
	Executed bool   `json:"executed,omitempty"`
	Answers  string `json:"answers,omitempty"`
}

// BestWitness returns the witness of the worst of f's failures that has one, or nil. It is the one in WitnessFile.
func (f *Finding) BestWitness() *Witness {
	for _, failure := range f.Failures() {
		if failure.Witness != nil {
			return failure.Witness
		}
	}
	return nil
}

// betterWitness returns the one of two to keep. Either may be nil.
func betterWitness(a, b *Witness) *Witness {
	if a == nil || b != nil && cmp.Or(trueFirst(a.Executed, b.Executed), cmp.Compare(a.Instructions, b.Instructions), cmp.Compare(a.Text, b.Text)) > 0 {
		return b
	}
	return a
}

// AddWitness gives a witness to the main failure of a stored finding, unless that has a better one.
func (s *Store) AddWitness(id string, w *Witness) error {
	if s.Findings[id] == nil || !exists(s.FindingDir(id)) {
		return nil // the user has thrown it away
	}
	f := *s.Findings[id]
	f.Witness = w
	return s.join(&f, func(name string) (string, error) { return s.Reproducer(id, name) })
}
