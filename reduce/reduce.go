package reduce

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"maps"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An Outcome is what a Judge says of a candidate.
type Outcome uint8

// The outcomes.
const (
	Untried   Outcome = iota // the judge stopped before it got to this candidate
	Gone                     // it does not fail
	Same                     // it fails as the original does
	Different                // it fails in another way
	Invalid                  // llc does not accept it as input
)

// A Judge returns one outcome for each candidate, and must not change them. It gets a single
// candidate unless Options.Batches says otherwise, and is called concurrently if Options.Jobs is above 1.
//
// A batch is ordered from the smallest candidate. The judge may stop at the first that is not Gone,
// or at any that is Invalid, and leave the rest Untried. It must decide at least one.
type Judge func(ctx context.Context, candidates []mir.Case) ([]Outcome, error)

// Options say how to reduce. Only Judge is needed.
type Options struct {
	Judge Judge
	// Target is the case's target, as backend.TargetOf gives it. With it, registers are checked and
	// narrowed lane by lane.
	Target *target.Target
	// OptionValue returns the value that llc's arguments give an option such as "mcpu", or "". With it,
	// the triple, CPU and features of an IR section move to the arguments when the section is deleted.
	OptionValue func(args []string, name string) string
	// Batches reports whether the judge can take many variants of this case at little more than the
	// cost of one; see [Combine]. It is asked only of cases with one function, and the variants share
	// their arguments and IR section.
	Batches func(mir.Case) bool
	// Accept can refuse a candidate that the judge found Same. It is called for one at a time, and each
	// that it accepts becomes the best so far. It is the place for a costly check, or for saving progress.
	Accept func(context.Context, mir.Case) (bool, error)
	// Jobs is how many calls of the judge may run at once.
	Jobs int
	// Func is the function that fails and Message what llc says of it, if they are known. They only
	// decide what is tried first.
	Func, Message string
}

// Reduce returns the smallest case that it finds which fails as c does. If ctx ends or a callback
// fails, it returns the error together with the best case so far. It does not change c.
//
// The blocks of c should list their successors if target.IsBarrier does not know the target's branches.
// The result has no comments, and is best passed through File.Respell.
func Reduce(ctx context.Context, c mir.Case, opts Options) (mir.Case, error) {
	r := newReducer(c, opts)
	err := r.run(ctx)
	return r.best.Case, err
}

type reducer struct {
	Options
	best *base
	// seen holds the outcome of each candidate that has been judged.
	seen map[digest]Outcome
	// banned holds the edits that are not tried again, since they made the case invalid or fail in
	// another way and each such try costs a process. The value is the case's size at the time.
	banned map[edit]int
	// parts is the most pieces into which a stage cuts its edits on a large case. coarse says that in
	// this round some piece had several edits, so that a finer cut may find more.
	parts  int
	coarse bool
	// batchLen is how many candidates go into the next batch. Those after the first that fails are
	// built and read in vain, so it starts low and doubles for as long as none fails.
	batchLen int
}

func newReducer(c mir.Case, opts Options) *reducer {
	opts.Jobs = max(1, opts.Jobs)
	r := &reducer{Options: opts, seen: map[digest]Outcome{}, banned: map[edit]int{}, parts: 8, batchLen: minBatchLen}
	r.best = newBase(measure(prepare(c)), &r.Options)
	return r
}

// run goes round the stages until none of them can shrink the case.
func (r *reducer) run(ctx context.Context) error {
	for round := 0; ; round++ {
		before := r.best
		r.coarse = false
		for i := 0; i < len(stages); {
			var err error
			if r.chains(&stages[i]) {
				i, err = r.chain(ctx, i, round == 0 || r.best.instrs > smallCase)
			} else {
				i, err = i+1, r.merge(ctx, &stages[i])
			}
			if err != nil {
				return err
			}
		}
		switch {
		case r.best != before && r.best.weight*10 < before.weight*9:
		case r.coarse:
			r.parts *= 4
		case r.best != before:
		case r.unban():
		default:
			return nil
		}
	}
}

// unban lifts the bans that date from a larger case, and reports whether there were any.
func (r *reducer) unban() bool {
	had := len(r.banned)
	maps.DeleteFunc(r.banned, func(_ edit, instrs int) bool { return instrs > r.best.instrs })
	clear(r.best.lists)
	return len(r.banned) < had
}

// The sizes, in instructions, that decide how to search.
const (
	smallCase   = 32   // later rounds try short runs of edits only
	batchSize   = 3000 // llc compiles about this many in the time that it takes to start
	funcCost    = 16   // what a function costs beyond its instructions
	minBatchLen = 32
)

// chains reports whether to search a stage with chain, in batches, as opposed to with merge.
func (r *reducer) chains(s *stage) bool {
	return s.choice || !s.alone && r.best.instrs < batchSize && r.batches(r.best.Case)
}

func (r *reducer) batches(c mir.Case) bool {
	return r.Batches != nil && len(c.File.Funcs) == 1 && r.Batches(c)
}

// adopt makes a candidate that fails in the same way the best, unless Accept refuses it.
func (r *reducer) adopt(ctx context.Context, c *candidate) (bool, error) {
	if r.Accept != nil {
		if ok, err := r.Accept(ctx, c.Case); !ok || err != nil {
			r.seen[c.digest] = Different
			return false, err
		}
	}
	r.best = newBase(c, &r.Options)
	return true, nil
}

type digest [sha256.Size]byte

// A candidate is a case with its size and its hash.
type candidate struct {
	mir.Case
	instrs, weight int
	text           []byte
	digest         digest
}

func measure(c mir.Case) *candidate {
	m := &candidate{Case: c, instrs: c.File.NumInstrs(), text: c.File.Bytes()}
	for _, f := range c.File.Funcs {
		m.weight += 16
		for _, b := range f.Blocks {
			m.weight += 6 + 2*len(b.Succs)
			for _, in := range b.Instrs {
				m.weight += weigh(in)
			}
		}
	}
	h := sha256.New()
	h.Write(m.text)
	h.Write([]byte(strings.Join(c.Args, "\x00")))
	h.Sum(m.digest[:0])
	return m
}

func weigh(in *mir.Instr) int {
	if isImplicitDef(in) {
		return 6
	}
	weight := 8
	for i := range in.Ops {
		if in.Ops[i].Reads() && !in.Ops[i].Has(mir.Def) {
			weight++
		}
	}
	return weight
}

// smaller orders candidates, so that reducing ends: by weight, then as texts, the shorter first.
func (c *candidate) smaller(than *candidate) bool {
	return cmp.Or(cmp.Compare(c.weight, than.weight), cmp.Compare(len(c.text), len(than.text)), bytes.Compare(c.text, than.text)) < 0
}
