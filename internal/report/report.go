package report

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mirfuzz/corpus"
	"mirfuzz/internal/catalogue"
	"mirfuzz/internal/cause"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A Report sums up a campaign. Its JSON is the output of "mirfuzz report --json".
type Report struct {
	Version int    `json:"version"`
	Dir     string `json:"dir"`
	Counts
	// Seconds is how long the campaign ran, added up over its shards.
	Seconds  float64      `json:"seconds"`
	Seeds    []uint64     `json:"seeds"`
	LLCs     []corpus.LLC `json:"llcs"`
	Findings []Finding    `json:"findings"`
	// Waiting holds the signatures of the failures that will be findings or symptoms once they are reduced.
	Waiting   []string   `json:"waiting"`
	Pipelines []Pipeline `json:"pipelines"`
	// Timelines has one timeline for each series.
	Timelines [][]corpus.Sample `json:"timelines"`
	Damaged   []Damage          `json:"damaged"`
	// Patches has an entry for each series whose latest run was against a base.
	Patches []*corpus.Patch `json:"patches,omitempty"`

	campaign *corpus.Campaign
	known    corpus.Known
}

// A Damage is a stored file that cannot be used; see corpus.Damage.
type Damage struct {
	Finding string `json:"finding,omitempty"`
	Error   string `json:"error"`
}

// Counts say what became of some functions; see corpus.Counts.
type Counts struct {
	Functions    int `json:"functions"`
	Rejected     int `json:"rejected"`
	Discarded    int `json:"discarded"`
	Failed       int `json:"failed"`
	Compared     int `json:"compared"`
	Inconclusive int `json:"inconclusive"`
	// Passed functions got through the passes, so the oracle had an output to judge.
	Passed int `json:"passed"`
	// Unverified functions ran without llc's verifiers.
	Unverified int `json:"unverified"`
}

// A Pipeline is one pipeline's share of a campaign.
type Pipeline struct {
	Name string `json:"name"`
	Counts
	// Seconds is the time that workers spent searching with it.
	Seconds  float64 `json:"seconds"`
	Findings int     `json:"findings"`
	// Reasons say why functions were rejected or inconclusive, the commonest first.
	Reasons []Reason `json:"reasons"`
}

// A Reason is a reason with the number of functions that gave it.
type Reason struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// A Finding is one row of the table.
type Finding struct {
	ID    string       `json:"id"`
	Kind  verdict.Kind `json:"kind"`
	Pass  string       `json:"pass"`
	Title string       `json:"title"`
	Count int          `json:"count"`
	// Dir is the absolute path of the finding's folder.
	Dir          string   `json:"dir"`
	Signature    string   `json:"signature"`
	Pipelines    []string `json:"pipelines"`
	LLCs         []string `json:"llcs"`
	Instructions int      `json:"instructions"`
	Reduced      bool     `json:"reduced"`
	Stock        bool     `json:"stock"`
	Regression   bool     `json:"regression"`
	Known        bool     `json:"known"`
	Seconds      float64  `json:"seconds"`
	// HiddenOptions are those that its test needs, and that llc has off by default.
	HiddenOptions []string `json:"hidden_options"`
	// Source is the user's file that its test is a mutant of.
	Source string `json:"source,omitempty"`
	// Witness is the absolute path of IR that reaches it, or "". Executed says that this was run, and gave a wrong answer.
	Witness  string `json:"witness"`
	Executed bool   `json:"executed"`
	// Cause is what its symptoms share, and Symptoms are those other than the one described above.
	Cause    string    `json:"cause"`
	Symptoms []Symptom `json:"symptoms"`
	// Catalogue is the entry of the catalogue of LLVM's bugs that it matches, or "".
	Catalogue string `json:"catalogue"`
	// Releases has, for the version of each installed llc that its test has been tried on, a status of "mirfuzz replay".
	Releases map[string]string `json:"releases"`
	// FlagOnly says that a miscompile is no more than a wrong killed or dead flag.
	FlagOnly bool `json:"flag_only"`
	// Like is the ID of a finding that ranks higher and has the same cause. The two were stored before that was known.
	Like string `json:"like,omitempty"`

	stored *corpus.Finding
	// aside says that it is a failure on IR of a target without semantics, in a campaign that has others too.
	aside bool
}

// A Symptom is one more way in which a finding's cause shows.
type Symptom struct {
	Kind      verdict.Kind `json:"kind"`
	Title     string       `json:"title"`
	Signature string       `json:"signature"`
	// File is the name of its reduced test in the finding's folder.
	File         string `json:"file"`
	Instructions int    `json:"instructions"`
}

// New sums up a campaign, and ranks its findings.
func New(c *corpus.Campaign, known corpus.Known) (*Report, error) {
	dir, err := filepath.Abs(c.Dir)
	if err != nil {
		return nil, err
	}
	c = new(*c)
	c.Dir = dir
	cause.SketchStored(c)
	r := &Report{Version: corpus.Version, Dir: dir, campaign: c, known: known, Damaged: []Damage{},
		Seeds: []uint64{}, LLCs: []corpus.LLC{}, Findings: []Finding{}, Waiting: []string{}, Pipelines: []Pipeline{}, Timelines: [][]corpus.Sample{}}

	for _, d := range c.Damaged {
		r.Damaged = append(r.Damaged, Damage{d.Finding, d.Err.Error()})
	}

	var total corpus.Counts
	pipelines := map[string]corpus.Counts{}
	for _, key := range slices.Sorted(maps.Keys(c.State.Series)) {
		series := c.State.Series[key]
		r.Seconds += series.Seconds
		r.Timelines = append(r.Timelines, series.Timeline)
		if series.Patch != nil {
			r.Patches = append(r.Patches, series.Patch)
		}
		if !slices.Contains(r.Seeds, series.Seed) {
			r.Seeds = append(r.Seeds, series.Seed)
		}
		for _, llc := range series.LLCs {
			if !slices.Contains(r.LLCs, llc) {
				r.LLCs = append(r.LLCs, llc)
			}
		}
		for name, counts := range series.Pipelines {
			sum := pipelines[name]
			sum.Add(*counts)
			pipelines[name] = sum
			total.Add(*counts)
		}
	}
	r.Counts = countsOf(total)

	found := map[string]int{}
	mixed := slices.ContainsFunc(slices.Collect(maps.Keys(pipelines)), func(key string) bool { return !isMinor(key) })
	for _, f := range c.Findings {
		hits := c.State.Hits(f.ID)
		hits.Add(corpus.Hits{Pipelines: []string{f.Pipeline}, LLCs: []string{f.LLC.Name()}})
		for _, name := range hits.Pipelines {
			found[name]++
		}
		// A bug that an older llc hit with another function is no regression.
		regression := f.Regression && !slices.ContainsFunc(f.Others, func(o corpus.Outcome) bool { return slices.Contains(hits.LLCs, o.LLC.Name()) })
		row := Finding{
			ID: f.ID, Kind: f.Kind, Pass: f.Pass, Title: f.Title, Count: hits.Count, Dir: c.FindingDir(f.ID),
			Signature: f.Signature, Pipelines: hits.Pipelines, LLCs: hits.LLCs, Instructions: f.Instructions,
			Reduced: f.Reduced, Stock: f.Stock, Regression: regression, Known: known.Covers(f), Seconds: f.Seconds, Source: f.Source, stored: f,
			Cause: f.Cause, Symptoms: []Symptom{}, FlagOnly: f.FlagOnly, HiddenOptions: append([]string{}, f.HiddenOptions...),
		}
		row.Catalogue, row.Releases = catalogue.Shipped().Match(f), map[string]string{}
		maps.Copy(row.Releases, f.Releases)
		row.aside = mixed && f.FromIR && isMinor(f.Pipeline)
		if w := f.BestWitness(); w != nil {
			row.Witness, row.Executed = filepath.Join(row.Dir, corpus.WitnessFile), w.Executed
		}
		for _, s := range f.Symptoms {
			row.Symptoms = append(row.Symptoms, Symptom{s.Kind, s.Title, s.Signature, f.TestOf(s), s.Instructions})
		}
		r.Findings = append(r.Findings, row)
	}
	rank(r.Findings)
	for _, s := range c.State.Suspects {
		if s.CountedAs == "" && !slices.Contains(r.Waiting, s.Draft.Signature) {
			r.Waiting = append(r.Waiting, s.Draft.Signature)
		}
	}

	for _, name := range slices.Sorted(maps.Keys(pipelines)) {
		counts := pipelines[name]
		p := Pipeline{Name: name, Counts: countsOf(counts), Seconds: counts.Seconds, Findings: found[name], Reasons: []Reason{}}
		for reason, n := range counts.Reasons {
			p.Reasons = append(p.Reasons, Reason{reason, n})
		}
		slices.SortFunc(p.Reasons, compareReasons)
		r.Pipelines = append(r.Pipelines, p)
	}
	return r, nil
}

// isMinor reports whether a pipeline, "target/name", is of a target that has no semantics.
func isMinor(key string) bool {
	name, _, _ := strings.Cut(key, "/")
	return name != "corpus" && !slices.ContainsFunc(target.All(), func(t *target.Target) bool { return t.Name == name })
}

func compareReasons(a, b Reason) int {
	return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Reason, b.Reason))
}

func countsOf(c corpus.Counts) Counts {
	return Counts{Functions: c.Functions, Rejected: c.Rejected, Discarded: c.Discarded, Failed: c.Failed,
		Compared: c.Compared, Inconclusive: c.Inconclusive, Passed: c.Functions - c.Rejected - c.Discarded - c.Died, Unverified: c.Unverified}
}

// rank sorts findings, and moves those that are like a better one down.
func rank(findings []Finding) {
	order := func(a, b Finding) int { return cmp.Or(slices.Compare(a.key(), b.key()), cmp.Compare(a.ID, b.ID)) }
	slices.SortFunc(findings, order)
	type group struct {
		cause             string
		known, regression bool
	}
	first := map[group]string{}
	for i, f := range findings {
		k := group{f.Cause, f.Known, f.Regression}
		findings[i].Like = first[k]
		if first[k] == "" && k.cause != "" {
			first[k] = f.ID
		}
	}
	// One that is not reduced has no cause yet, but another shard may have found that of its signature.
	for i, f := range findings {
		if k := slices.IndexFunc(findings, func(g Finding) bool { return !f.Reduced && g.Reduced && g.stored.Shows(f.Signature) }); k >= 0 {
			findings[i].Like = findings[k].ID
		}
	}
	slices.SortFunc(findings, order)
}

// key is a finding's place: new before known and unlike before like, then those that need no hidden option,
// those that are not aside, those with a witness, wrong values, wrong flags, regressions,
// then those that the stock pipeline reaches from SSA, then by kind, and the smallest test first.
func (f Finding) key() []int {
	last := func(b bool) int {
		if b {
			return 1
		}
		return 0
	}
	return []int{last(f.Known), last(f.Like != ""), last(len(f.HiddenOptions) > 0), last(f.aside), last(f.Witness == ""), min(f.stored.Severity(), 2), last(!f.Regression), last(!f.Stock),
		f.stored.Severity(), last(!f.Reduced), f.Instructions}
}

// Tags are the words that qualify a finding.
func (f Finding) Tags() []string {
	var tags []string
	for _, t := range []struct {
		on  bool
		tag string
	}{{f.Regression, "regression"}, {f.Witness != "", "witness"}, {f.Executed, "executed"}, {f.Stock && !f.stored.FromIR, "stock"},
		{f.FlagOnly, "flag only"}, {len(f.HiddenOptions) > 0, "needs " + strings.Join(f.HiddenOptions, " ")},
		{f.Known, "known"}, {f.Like != "", "like " + f.Like}, {!f.Reduced, "unreduced"}} {
		if t.on {
			tags = append(tags, t.tag)
		}
	}
	return tags
}

func (r *Report) count(holds func(Finding) bool) (n int) {
	for _, f := range r.Findings {
		if holds(f) {
			n++
		}
	}
	return n
}

// DamagedFindings returns the IDs of the findings of which no folder can be read.
func (r *Report) DamagedFindings() (ids []string) {
	for _, d := range r.Damaged {
		if d.Finding != "" && r.campaign.Findings[d.Finding] == nil && !slices.Contains(ids, d.Finding) {
			ids = append(ids, d.Finding)
		}
	}
	return ids
}

// Unknown counts the findings that are not known. A damaged finding is still a finding.
func (r *Report) Unknown() int {
	return r.count(func(f Finding) bool { return !f.Known }) + len(slices.DeleteFunc(r.DamagedFindings(), r.known.CoversID))
}

// Undescribed counts the findings that have a failure as an earlier release has stored it.
func (r *Report) Undescribed() int {
	return r.count(func(f Finding) bool {
		return slices.ContainsFunc(f.stored.Failures(), func(s *corpus.Finding) bool { return s.Undescribed() && s.Kind != verdict.Hang })
	})
}

// UnusedIDs returns the IDs in the list of known failures that stand for nothing in the campaign.
func (r *Report) UnusedIDs() []string {
	used := r.DamagedFindings()
	for _, f := range r.Findings {
		used = slices.Concat(used, []string{f.ID}, f.stored.OtherIDs)
		for _, s := range f.stored.Failures() {
			used = append(used, corpus.ID(s.Signature), corpus.ID(s.Family), corpus.ID(s.Cause), corpus.ID(s.KnownAs))
		}
	}
	return slices.DeleteFunc(slices.Sorted(maps.Keys(r.known)), func(line string) bool {
		return len(line) != len(corpus.ID("")) || strings.Trim(line, "0123456789abcdef") != "" || slices.Contains(used, line)
	})
}
