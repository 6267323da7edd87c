package corpus

import (
	"os"
	"path/filepath"
	"testing"
)

func TestWitnessOutlivesItsTestAndEditsAreKept(t *testing.T) {
	s, err := Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close() //nolint:errcheck // a test
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	holds := func(name, want string) {
		t.Helper()
		if got, err := s.Reproducer("a", name); got != want {
			t.Errorf("%s holds %q, want %q (%v)", name, got, want, err)
		}
	}
	fromIR := &Finding{ID: "a", Signature: "s", Reduced: true, Stock: true, FromIR: true, Witness: &Witness{Text: "long", Instructions: 9}}
	must(s.Add(fromIR, "ir", "ir"))
	must(s.Add(&Finding{ID: "a", Signature: "s", Reduced: true, Instructions: 20}, "mir", "mir"))
	holds(Reduced, "mir")
	holds(WitnessFile, "long")

	must(os.WriteFile(filepath.Join(s.FindingDir("a"), WitnessFile), []byte("edited"), 0o600))
	must(s.AddWitness("a", &Witness{Text: "longer", Instructions: 10}))
	holds(WitnessFile, "edited")
	must(s.AddWitness("a", &Witness{Text: "short", Instructions: 2}))
	holds(WitnessFile, "short")
	holds("witness.kept-"+ID("edited")+".ll", "edited")

	merged, err := Open(t.TempDir())
	must(err)
	defer merged.Close() //nolint:errcheck // a test
	_, err = merged.Merge(s.Campaign)
	must(err)
	s = merged
	holds(WitnessFile, "short")
}
