package corpus

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"mirfuzz/verdict"
)

func TestMain(m *testing.M) {
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Store {
	t.Helper()
	s, err := Open(dir)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func read(t testing.TB, dir string) *Campaign {
	t.Helper()
	c, err := Read(dir)
	must(t, err)
	return c
}

func merge(t testing.TB, s *Store, other *Campaign) {
	t.Helper()
	_, err := s.Merge(other)
	must(t, err)
}

func TestTimelineStaysShortAndEven(t *testing.T) {
	var s Series
	for second := 0.0; second < 100*3600; second += 2 {
		s.Record(Sample{Seconds: second})
	}
	if n := len(s.Timeline); n > maxSamples || n < maxSamples/4 {
		t.Fatalf("%d samples", n)
	}
	for i := 1; i < len(s.Timeline); i++ {
		if gap := s.Timeline[i].Seconds - s.Timeline[i-1].Seconds; gap > 2*3600 {
			t.Errorf("a gap of %v s at %v s", gap, s.Timeline[i].Seconds)
		}
	}
}

// campaign stores a campaign with a finding for each signature, whose test has that many instructions.
func campaign(t *testing.T, functions int, sizes map[string]int) *Campaign {
	s := open(t, t.TempDir())
	series := s.Own("1")
	series.Pipelines["p"] = &Counts{Functions: functions}
	for signature, size := range sizes {
		series.Hits[ID(signature)] = &Hits{Count: 10}
		f := &Finding{ID: ID(signature), Signature: signature, Kind: verdict.Crash, Reduced: true, Instructions: size,
			Reason: fmt.Sprint(functions), Seconds: float64(functions), Found: time.Unix(int64(functions), 0).UTC()}
		must(t, s.Add(f, "original", fmt.Sprintf("%d instructions from %d", size, functions)))
	}
	must(t, os.Mkdir(filepath.Join(s.Dir, inputsDir), 0o777))
	must(t, os.WriteFile(filepath.Join(s.Dir, inputsDir, fmt.Sprintf("input-%d.json", functions)), []byte(`{"version": 1}`), 0o666))
	must(t, s.SaveState())
	c, err := Read(s.Dir)
	must(t, err)
	return c
}

func TestMergeInAnyOrderAndTwice(t *testing.T) {
	a := campaign(t, 100, map[string]int{"x": 5, "tie": 4})
	b := campaign(t, 200, map[string]int{"x": 3, "y": 9, "tie": 4})
	c := campaign(t, 400, map[string]int{"tie": 4})
	merged := func(all ...*Campaign) *Campaign {
		s := open(t, t.TempDir())
		for _, other := range all {
			merge(t, s, other)
		}
		return read(t, s.Dir)
	}
	want := merged(a, b, c)
	if f := want.Findings[ID("x")]; f.Instructions != 3 || f.Count != 20 || f.Seconds != 100 || len(want.Findings) != 3 {
		t.Errorf("merged into %d findings, and x is %+v", len(want.Findings), f)
	}
	for _, got := range []*Campaign{merged(c, b, a), merged(b, a, c, a, b), merged(merged(c, a), merged(b, c), want)} {
		if diff := cmp.Diff(want.Findings, got.Findings) + cmp.Diff(want.State.Series, got.State.Series); diff != "" {
			t.Error(diff)
		}
		for id := range want.Findings {
			wantText, err := want.Reproducer(id, Reduced)
			must(t, err)
			if text, _ := got.Reproducer(id, Reduced); text != wantText {
				t.Errorf("kept %q, want %q", text, wantText)
			}
		}
		if inputs, _ := os.ReadDir(filepath.Join(got.Dir, inputsDir)); len(inputs) != 3 {
			t.Errorf("%d inputs, want 3", len(inputs))
		}
	}
}

func TestMergeTakesTheLaterStateOfASeries(t *testing.T) {
	early := campaign(t, 100, nil)
	late, err := Read(early.Dir)
	must(t, err)
	for _, series := range late.State.Series {
		series.Revision++
		series.Pipelines["p"].Functions = 1000
	}
	s := open(t, t.TempDir())
	for _, c := range []*Campaign{early, late, early} {
		merge(t, s, c)
	}
	for _, series := range s.State.Series {
		if n := series.Pipelines["p"].Functions; n != 1000 || len(s.State.Series) != 1 {
			t.Errorf("%d series, with %d functions", len(s.State.Series), n)
		}
	}
}

func TestOneWriterAtATime(t *testing.T) {
	dir := t.TempDir()
	first := open(t, dir)
	if _, err := Open(dir); err == nil || !strings.Contains(err.Error(), "in use by another campaign") {
		t.Errorf("a second Open: %v", err)
	}
	if _, err := Read(dir); err != nil {
		t.Errorf("Read beside a writer: %v", err)
	}
	must(t, first.Close())
	open(t, dir)
}

func TestDamagedFilesAreNamedAndLeftAlone(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"version\": 1,\n,}":         "campaign.json:3: invalid character",
		"":                               "campaign.json:1: unexpected end",
		`{"version": 1, "mine": 2}`:      "is not a campaign's",
		`{"version": 99}`:                "has format version 99",
		`{"version": 1, "series": true}`: "campaign.json: json: cannot unmarshal",
	} {
		path := filepath.Join(t.TempDir(), stateFile)
		must(t, os.WriteFile(path, []byte(text), 0o666))
		if _, err := Open(filepath.Dir(path)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
		if after, _ := os.ReadFile(path); string(after) != text {
			t.Errorf("%q was changed", text)
		}
	}
}

func TestKnown(t *testing.T) {
	text := "# bugs\r\n\r\n  crash:  greedy: SIGSEGV \r\n" + ID("by id") + "\r\nmiscompile: greedy, with a bundle"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	must(t, err)
	for _, saved := range []string{text, "\ufeff" + text, utf16} {
		path := filepath.Join(t.TempDir(), "known.txt")
		must(t, os.WriteFile(path, []byte(saved), 0o666))
		known, err := ReadKnown(path)
		must(t, err)
		for _, c := range []struct {
			f    Finding
			want bool
		}{
			{Finding{Signature: "crash: greedy: SIGSEGV in f", Family: "crash: greedy: SIGSEGV"}, true},
			{Finding{Signature: "by id"}, true},
			{Finding{Signature: "# bugs"}, false},
			{Finding{Signature: "miscompile: greedy", Family: "miscompile: greedy"}, true},
			{Finding{Signature: "miscompile: greedy, with a call", Family: "miscompile: greedy", Reduced: true}, false},
		} {
			if known.Covers(&c.f) != c.want {
				t.Errorf("%q: Covers(%q) = %v", saved, c.f.Signature, !c.want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(`{"version":1,"series":{"a":{"shard":{"of":0},"tracks":{"t":{"done":[[0,2]]},"u":null}},"b":null},"suspects":[null]}`)
	f.Fuzz(func(t *testing.T, text string) {
		dir := t.TempDir()
		must(t, os.WriteFile(filepath.Join(dir, stateFile), []byte(text), 0o666))
		if c, err := Read(dir); err == nil {
			merge(t, open(t, t.TempDir()), c)
		}
	})
}

func TestFindingsOutliveADamagedState(t *testing.T) {
	s, err := Open(t.TempDir())
	must(t, err)
	must(t, s.Add(&Finding{ID: "a", Signature: "s"}, "test", "test"))
	must(t, s.Close())
	must(t, os.WriteFile(filepath.Join(s.Dir, stateFile), []byte(`{"version": 1, "ser`), 0o666))
	c, err := Read(s.Dir)
	must(t, err)
	if len(c.Findings) != 1 || len(c.Damaged) != 1 {
		t.Errorf("findings %v, damaged %v", c.Findings, c.Damaged)
	}
	if _, err := Open(s.Dir); err == nil {
		t.Error("a run could overwrite the damaged file")
	}
}
