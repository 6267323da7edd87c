package corpus

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/verdict"
)

func crash(instructions int) *Finding {
	return &Finding{ID: "id", Signature: "crash", Kind: verdict.Crash, Reduced: true, Instructions: instructions}
}

// storeWith returns a store with one finding, whose test the user has changed to edit unless that is "".
func storeWith(t *testing.T, instructions int, edit string) *Store {
	s := open(t, t.TempDir())
	must(t, s.Add(crash(instructions), "original", "as written"))
	if edit != "" {
		must(t, os.WriteFile(filepath.Join(s.FindingDir("id"), Reduced), []byte(edit), 0o666))
	}
	return s
}

// testsOf returns the text of the finding's reduced test, and then those of its other tests but the original.
func testsOf(t *testing.T, s *Store) []string {
	paths, err := filepath.Glob(filepath.Join(s.FindingDir("id"), "*-*.mir"))
	must(t, err)
	var texts []string
	for _, path := range append([]string{Reduced}, paths...) {
		text, err := s.Reproducer("id", filepath.Base(path))
		must(t, err)
		texts = append(texts, text)
	}
	slices.Sort(texts[1:])
	return texts
}

func TestAnEditedTestIsKept(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*Store)
		want   []string
	}{
		"a smaller test": {func(s *Store) { must(t, s.Add(crash(1), "original", "smaller")) }, []string{"mine"}},
		"a merge":        {func(s *Store) { merge(t, s, storeWith(t, 1, "").Campaign) }, []string{"mine"}},
		"another edit":   {func(s *Store) { merge(t, s, storeWith(t, 1, "theirs").Campaign) }, []string{"mine", "theirs"}},
		"a worse symptom": {func(s *Store) {
			must(t, s.Add(&Finding{ID: "id", Signature: "wrong", Kind: verdict.Miscompile, Reduced: true}, "original", "worse"))
		}, []string{"worse", "mine"}},
	} {
		s := storeWith(t, 5, "mine")
		c.change(s)
		c.change(s)
		if diff := cmp.Diff(c.want, testsOf(t, s)); diff != "" {
			t.Errorf("after %s: %s", name, diff)
		}
	}
	s := storeWith(t, 1, "")
	merge(t, s, storeWith(t, 5, "theirs").Campaign)
	if got := testsOf(t, s); !slices.Equal(got, []string{"theirs"}) {
		t.Errorf("an edit in a folder that is merged in leaves %q", got)
	}
}

func TestAFindingIsStoredBesideItsDamagedFolder(t *testing.T) {
	first := storeWith(t, 5, "mine")
	path := filepath.Join(first.FindingDir("id"), findingFile)
	must(t, os.WriteFile(path, []byte("{"), 0o666))
	must(t, first.Close())
	must(t, open(t, first.Dir).Add(crash(1), "original", "new"))
	c := read(t, first.Dir)
	text, err := c.Reproducer("id", Reduced)
	if left, _ := os.ReadFile(path); err != nil || text != "new" || len(c.Damaged) != 1 || string(left) != "{" {
		t.Errorf("the test is %q (%v), the damage %v, and the damaged file holds %q", text, err, c.Damaged, left)
	}
}

func TestAnIDIsNoPath(t *testing.T) {
	for _, id := range []string{"", ".", "..", "../x", "a/b", "/x"} {
		if err := open(t, t.TempDir()).Add(&Finding{ID: id}, "", ""); err == nil {
			t.Errorf("%q was taken", id)
		}
	}
}

func TestCopiesThatWentOnWithOneSeries(t *testing.T) {
	series := func(revision int, functions map[string]int) *Series {
		s := &Series{Revision: revision, Pipelines: map[string]*Counts{}, Hits: map[string]*Hits{}}
		for name, n := range functions {
			s.Pipelines[name], s.Hits[name] = &Counts{Functions: n}, &Hits{Count: n}
		}
		return s
	}
	got := later(series(3, map[string]int{"a": 10, "b": 5}), series(4, map[string]int{"a": 20}))
	if diff := cmp.Diff(series(4, map[string]int{"a": 20, "b": 5}), got); diff != "" {
		t.Error(diff)
	}
}
