package corpus

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"time"

	"mirfuzz/verdict"
)

// The tests in a finding's folder. Each begins with a RUN line that holds llc's whole command.
const (
	Original = "original.mir"
	Reduced  = "reduced.mir"
)

// A Finding is one cause, described by the worst of its symptoms and that symptom's best reproducer.
// It is stored as finding.json.
type Finding struct {
	Version int    `json:"version,omitempty"`
	ID      string `json:"id"`
	// OtherIDs are those that it had in folders of an earlier release, or of a later one, which were merged into it.
	OtherIDs []string `json:"other_ids,omitempty"`
	// Cause is what the symptoms share: the first pass at fault, or the signature of the first thing that
	// goes wrong, and a trait of the test. It is "" until the test is reduced.
	Cause string `json:"cause,omitempty"`
	// FormerCause is the cause that an earlier release gave it, if that was another.
	FormerCause string `json:"former_cause,omitempty"`
	Signature   string `json:"signature"`
	// Family is the signature less what holds for one build only: the place of a crash, a miscompile's trait.
	Family string       `json:"family"`
	Kind   verdict.Kind `json:"kind"`
	Pass   string       `json:"pass"`
	Title  string       `json:"title"`
	// Count is a copy of the State's count, brought up to date when a run ends.
	Count int `json:"count,omitempty"`
	// Found is when it was first hit, and Seconds how far into its series that was.
	Found   time.Time `json:"found,omitzero"`
	Seconds float64   `json:"seconds"`
	// Symptoms are the cause's other signatures, the worst first. Each has a reduced test, and no count or time.
	Symptoms []*Finding `json:"symptoms,omitempty"`

	// The rest describes the reproducer.

	Pipeline string `json:"pipeline"`
	// Source is the user's file that it is a mutant of, or "" if it was generated.
	Source string `json:"source,omitempty"`
	// FromIR says that it starts as LLVM IR. Its tests are then MIR files with only an IR section.
	FromIR bool `json:"from_ir,omitempty"`
	// Witness is nil until IR is known to reach this failure.
	Witness *Witness `json:"witness,omitempty"`
	// Stock says that it was generated as IR or SSA and run through the stock pipeline.
	Stock bool     `json:"stock"`
	LLC   LLC      `json:"llc"`
	Args  []string `json:"args"`
	// HiddenOptions are those among Args that switch on code which llc does not run by default, and that the test needs.
	HiddenOptions []string `json:"hidden_options,omitempty"`
	// Reduced says that reduction has ended. Until then, reduced.mir is the best so far.
	Reduced              bool `json:"reduced"`
	Instructions         int  `json:"instructions"`
	OriginalInstructions int  `json:"original_instructions"`
	// Digest and OriginalDigest are the IDs of the two tests' texts as mirfuzz wrote them, or "" if that is not known.
	Digest         string `json:"digest,omitempty"`
	OriginalDigest string `json:"original_digest,omitempty"`
	// Traits describe the reduced test. They are nil until it is reduced, and where an earlier release stored it.
	Traits *Traits `json:"traits,omitempty"`
	// Trait names what stands out most among them, such as "a kill flag and TEST".
	Trait string `json:"shape,omitempty"`
	// Sketch stands in for Traits in a test that has none. It may be nil.
	Sketch Sketch `json:"sketch,omitempty"`
	// KnownAs is the line for it in a list of known failures, or "" if that is its signature.
	KnownAs string `json:"known_as,omitempty"`
	// FlagOnly says that a miscompile's output would be right without its killed and dead flags.
	FlagOnly bool `json:"flag_only,omitempty"`
	// Reason says what goes wrong, and Stderr is what llc printed.
	Reason string `json:"reason"`
	Stderr string `json:"stderr,omitempty"`
	// Input and Output are the function before and after the passes. A failure of llc's leaves no Output.
	Input  Listing `json:"input"`
	Output Listing `json:"output,omitzero"`
	// Others is what the campaign's other llcs make of the reproducer.
	Others []Outcome `json:"others,omitempty"`
	// Regression says that the campaign's newest llc fails on the reproducer and the others get through it.
	Regression bool `json:"regression,omitempty"`
	// Releases says whether each installed llc that the reproducer has been tried on has the bug. It is keyed by
	// the version, and holds a status of "mirfuzz replay": "fails", "changed", "fixed" or "unknown".
	Releases map[string]string `json:"releases,omitempty"`
}

// A Listing is a function's body, perhaps with one operand marked.
type Listing struct {
	Lines []string `json:"lines"`
	// Line is the marked line, from 1, or 0. The mark covers its bytes from Start to End.
	Line  int `json:"line,omitempty"`
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
	// Note says what the marked operand holds.
	Note string `json:"note,omitempty"`
}

// An Outcome is one llc's verdict on a reproducer.
type Outcome struct {
	LLC     LLC          `json:"llc"`
	Verdict verdict.Kind `json:"verdict"`
}

// ID returns a short name for a text, such as a signature, that is the same in every campaign.
func ID(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:5])
}

// Failures returns f and its other symptoms.
func (f *Finding) Failures() []*Finding { return append([]*Finding{f}, f.Symptoms...) }

// Shows reports whether one of f's failures has this signature.
func (f *Finding) Shows(signature string) bool {
	return slices.ContainsFunc(f.Failures(), func(s *Finding) bool { return s.Signature == signature })
}

// Undescribed reports whether an earlier release has reduced the failure, and it has not been given its Traits since.
func (f *Finding) Undescribed() bool { return f.Reduced && f.Traits == nil }

// StandsApart reports whether a finding is a patch's regression, which has an ID of its own and is joined with no other.
func (f *Finding) StandsApart() bool {
	return f.Regression && !slices.ContainsFunc(f.Failures(), func(s *Finding) bool {
		return f.ID == ID(s.Cause) || f.ID == ID(s.FormerCause) || f.ID == ID(s.Signature)
	})
}

// TestOf returns the name, in f's folder, of the reduced test of one of f's failures.
func (f *Finding) TestOf(failure *Finding) string {
	if failure.Signature == f.Signature {
		return Reduced
	}
	return symptomFile(failure)
}

func symptomFile(f *Finding) string { return "symptom-" + ID(f.Signature) + ".mir" }

// lesserKinds are the kinds of failure other than wrong code, the worst first.
var lesserKinds = []verdict.Kind{verdict.Crash, verdict.Assertion, verdict.Hang, verdict.Verifier, verdict.Fatal, verdict.Lint}

// Severity is 0 for a wrong value, 1 for a wrong killed or dead flag, and more for each lesser kind of failure.
func (f *Finding) Severity() int {
	if f.Kind == verdict.Miscompile && !f.FlagOnly {
		return 0
	}
	return 2 + slices.Index(lesserKinds, f.Kind)
}

// compareReproducers puts first the one to keep: a reduced one beats an unreduced one, then a worse
// failure a lesser, then one that needs no hidden option any other, then MIR beats IR,
// which is kept as the witness, then one from the stock pipeline any other, then a smaller one a larger.
func compareReproducers(a, b *Finding) int {
	return cmp.Or(
		trueFirst(a.Reduced, b.Reduced),
		cmp.Compare(a.Severity(), b.Severity()),
		trueFirst(len(a.HiddenOptions) == 0, len(b.HiddenOptions) == 0),
		trueFirst(!a.FromIR, !b.FromIR),
		trueFirst(a.Stock, b.Stock),
		trueFirst(a.Regression, b.Regression),
		cmp.Compare(a.Instructions, b.Instructions),
		cmp.Compare(len(a.Args), len(b.Args)),
		trueFirst(a.Traits != nil, b.Traits != nil),
	)
}

func trueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}
