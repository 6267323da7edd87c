package corpus

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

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

func TestRangesAgreeWithASet(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var r Ranges
		var set [80]bool
		for range rapid.IntRange(0, 10).Draw(t, "spans") {
			lo := rapid.IntRange(0, 50).Draw(t, "lo")
			hi := lo + rapid.IntRange(1, 10).Draw(t, "length")
			r = r.With(lo, hi)
			for k := lo; k < hi; k++ {
				set[k] = true
			}
		}
		for k, want := range set {
			if r.Has(k) != want {
				t.Fatalf("%v: Has(%d) = %v", r, k, !want)
			}
		}
		lo, hi := r.Gap(5)
		if lo != slices.Index(set[:], false) || hi <= lo || slices.Contains(set[lo:hi], true) || hi < lo+5 && !set[hi] {
			t.Fatalf("%v: Gap = %d, %d", r, lo, hi)
		}
	})
}

func TestShardsSplitTheFunctions(t *testing.T) {
	for _, first := range []int{0, 1} {
		var numbers []int
		for i := first; i < first+4; i++ {
			s, err := ParseShard(fmt.Sprintf("%d/4", i))
			must(t, err)
			for k := range 3 {
				numbers = append(numbers, s.Nth("amdgpu/greedy/gfx900", k))
			}
		}
		slices.Sort(numbers)
		if want := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}; !slices.Equal(numbers, want) {
			t.Errorf("shards from %d run %v", first, numbers)
		}
	}
	for _, bad := range []string{"", "1", "5/4", "-1/4", "0/0", "a/b", "1/2/3", "1/99999999999"} {
		if _, err := ParseShard(bad); err == nil {
			t.Errorf("ParseShard(%q) gave no error", bad)
		}
	}
}

func TestRanSeesOtherShards(t *testing.T) {
	state := open(t, t.TempDir()).State
	shard := Shard{Index: 1, Of: 3}
	state.Own(7, shard).Tracks["t"] = &Track{Done: Ranges{{0, 2}}}
	for i := range 12 {
		want := i == shard.Nth("t", 0) || i == shard.Nth("t", 1)
		if state.Ran(7, "t", i) != want || state.Ran(8, "t", i) {
			t.Errorf("Ran is wrong for function %d", i)
		}
	}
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
	series := s.State.Own(1, Shard{Of: 1})
	series.Pipelines["p"] = &Counts{Functions: functions}
	for signature, size := range sizes {
		series.Hits[ID(signature)] = &Hits{Count: 10}
		f := &Finding{ID: ID(signature), Signature: signature, Kind: verdict.Crash, Reduced: true, Instructions: size,
			Reason: fmt.Sprint(functions), Seconds: float64(functions), Found: time.Unix(int64(functions), 0).UTC()}
		must(t, s.Add(f, "original", fmt.Sprintf("%d instructions from %d", size, functions)))
	}
	must(t, (&Input{Pipeline: "p", Choices: []uint32{uint32(functions)}}).Save(s.InputsDir()))
	must(t, s.SaveState())
	c, err := Read(s.Dir)
	must(t, err)
	return c
}

func TestMergeInAnyOrderAndTwice(t *testing.T) {
	a := campaign(t, 100, map[string]int{"x": 5, "tie": 4})
	b := campaign(t, 200, map[string]int{"x": 3, "y": 9, "tie": 4})
	c := campaign(t, 400, map[string]int{"tie": 4})
	merge := func(all ...*Campaign) *Campaign {
		s := open(t, t.TempDir())
		for _, other := range all {
			must(t, s.Merge(other))
		}
		merged, err := Read(s.Dir)
		must(t, err)
		return merged
	}
	want := merge(a, b, c)
	if f := want.Findings[ID("x")]; f.Instructions != 3 || f.Count != 20 || f.Seconds != 100 || len(want.Findings) != 3 {
		t.Errorf("merged into %d findings, and x is %+v", len(want.Findings), f)
	}
	for _, got := range []*Campaign{merge(c, b, a), merge(b, a, c, a, b), merge(merge(c, a), merge(b, c), want)} {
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
		if inputs, _ := ReadInputs(got.InputsDir()); len(inputs) != 3 {
			t.Errorf("%d inputs, want 3", len(inputs))
		}
	}
}

func TestMergeTakesTheLaterStateOfASeries(t *testing.T) {
	early := campaign(t, 100, nil)
	late, err := Read(early.Dir)
	must(t, err)
	series := late.State.Own(1, Shard{Of: 1})
	series.Revision++
	series.Pipelines["p"].Functions = 1000
	s := open(t, t.TempDir())
	for _, c := range []*Campaign{early, late, early} {
		must(t, s.Merge(c))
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
			c.State.Ran(0, "t", 1)
			must(t, open(t, t.TempDir()).Merge(c))
		}
	})
}
