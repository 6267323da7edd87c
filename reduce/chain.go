package reduce

import (
	"context"
	"errors"
	"iter"
	"slices"
	"sync"

	"mirfuzz/mir"
)

// A move is a run of consecutive edits of one stage. It also serves as the search's position.
type move struct {
	stage  int
	unit   int // edits are taken in multiples of this; 0 at the start of a stage
	pos, n int // the run; as a place, n is the longest run left to try at pos, or 0 for any
	// exact says to try every short length at pos, and many long ones. The longest that succeeds
	// then shows which edit cannot be made, and the search steps over it.
	exact bool
	won   bool // this sweep of the stage has shrunk the case
	// misses counts the places in a row at which nothing succeeded. The more, the fewer runs are tried.
	misses int
}

// A trial is a move and what it makes of the best case.
type trial struct {
	move
	*candidate
	outcome Outcome
}

// chain searches the stages from first on, for as long as they are to be searched in order, and
// returns the next one. From each place in a stage's edits it tries the runs that start there,
// the longest first, so that the first to fail in the same way is the best.
func (r *reducer) chain(ctx context.Context, first int, thorough bool) (next int, err error) {
	at, width := move{stage: first, exact: thorough}, 1
	for {
		batches, end := r.plan(ctx, at, thorough, width)
		if len(batches) == 0 {
			return end, ctx.Err()
		}
		if err := r.judgeInOrder(ctx, batches); err != nil {
			return 0, err
		}
		// Run more batches at once only while every candidate is Gone.
		width = min(r.Jobs, 2*width)
		for _, t := range slices.Concat(batches...) {
			if t.outcome == Untried {
				at, width = t.move, 1
				break
			}
			if at, err = r.advance(ctx, t); err != nil {
				return 0, err
			}
			if t.outcome != Gone {
				width = 1
				break
			}
		}
	}
}

// advance acts on a trial's outcome, and returns where to go on.
func (r *reducer) advance(ctx context.Context, t trial) (move, error) {
	at, s := t.move, &stages[t.stage]
	switch {
	case t.outcome == Same:
		had := len(r.best.edits(s, r.banned))
		if ok, err := r.adopt(ctx, t.candidate); !ok {
			return at.shorter(at.n / 2), err
		}
		if s.choice {
			return move{stage: at.stage + 1, exact: true}, nil
		}
		// The edits that were made have left the list. Step over those that changed nothing.
		at.pos += max(0, at.n-max(0, had-len(r.best.edits(s, r.banned))))
		if at.exact && at.n < exactRuns*at.unit {
			at.pos += at.unit
		}
		at.n, at.exact, at.won, at.misses = 0, true, true, 0
		return at, nil
	case t.outcome == Invalid && !s.choice:
		if at.unit > 1 {
			return at.shorter(at.n / 2), nil
		}
		err := r.banFirstInvalid(ctx, at)
		at.n = 0
		return at, err
	case t.outcome == Different && at.n == 1 && at.unit == 1:
		r.banned[r.best.edits(s, r.banned)[at.pos]] = r.best.instrs
		at.n, at.exact, at.misses = 0, false, manyMisses
		return at, nil
	case t.outcome == Gone:
		return at.shorter(at.n - 1), nil
	}
	// Each such outcome has cost a process, and a slightly shorter run is likely to repeat it.
	return at.shorter(max(at.n/4, min(at.unit, at.n-1))), nil
}

// shorter returns the place at which no run of more than n edits is left to try at m.pos.
func (m move) shorter(n int) move {
	if m.n = n; n < m.unit {
		m.pos, m.n, m.exact, m.misses = m.pos+m.unit, 0, false, m.misses+1
	}
	return m
}

// banFirstInvalid finds the edit that makes a run invalid. llc reads all functions before it
// compiles one, so the shortest invalid run is found in one process by putting it first.
func (r *reducer) banFirstInvalid(ctx context.Context, m move) error {
	s := &stages[m.stage]
	run := r.best.edits(s, r.banned)[m.pos:][:m.n]
	var cases []mir.Case
	var last []edit
	for n := 1; n < len(run); n++ {
		if c := r.best.apply(s, run[:n]); c != nil {
			cases, last = append(cases, c.Case), append(last, run[n-1])
		}
	}
	culprit := run[len(run)-1]
	if len(cases) > 0 {
		outcomes, err := r.Judge(ctx, cases)
		if err != nil {
			return err
		}
		if i := slices.Index(outcomes, Invalid); i >= 0 {
			culprit = last[i]
		}
	}
	r.banned[culprit] = r.best.instrs
	return nil
}

// moves yields what to try from a place on, supposing that the failure is gone each time. It sets
// end to the stage at which it stops.
func (r *reducer) moves(at move, thorough bool, end *int) iter.Seq[move] {
	return func(yield func(move) bool) {
		for at.stage < len(stages) && (at.unit > 0 || r.chains(&stages[at.stage])) {
			s := &stages[at.stage]
			total := len(r.best.edits(s, r.banned))
			if at.unit == 0 {
				parts := max(r.parts, 5*batchSize/(r.best.instrs+funcCost))
				if at.unit = max(1, (total+parts-1)/parts); s.choice {
					at.unit = 1
				}
			}
			r.coarse = r.coarse || at.unit > 1
			for ; at.pos < total; at = at.shorter(0) {
				longest := at.n
				for _, n := range at.lengths(total-at.pos, thorough) {
					if at.n = n; (longest == 0 || n <= longest) && (n == 1 || !s.choice) && !yield(at) {
						return
					}
				}
			}
			if !at.won || at.unit == 1 {
				at.stage++
			}
			at = move{stage: at.stage, exact: thorough}
		}
		*end = at.stage
	}
}

const (
	exactRuns  = 8  // up to this many units, an exact search tries every length of run
	someMisses = 6  // from here on only runs of one or two units are tried
	manyMisses = 32 // and from here on only of one
)

// lengths returns the lengths of run to try at a place where left edits remain, the longest first.
func (m move) lengths(left int, thorough bool) []int {
	switch {
	case m.misses >= manyMisses:
		left = min(left, m.unit)
	case !m.exact && (!thorough || m.misses >= someMisses):
		left = min(left, 2*m.unit)
	}
	var list []int
	for n := 1; n*m.unit < left; {
		switch list = append(list, n*m.unit); {
		case !m.exact:
			n *= 2
		case n < exactRuns:
			n++
		default:
			n += n / 3
		}
	}
	list = append(list, left)
	slices.Reverse(list)
	return list
}

// plan returns the next trials, in up to width batches. If there are none, end is the next stage.
func (r *reducer) plan(ctx context.Context, at move, thorough bool, width int) (batches [][]trial, end int) {
	planned := map[digest]bool{}
	size, full := 0, true
	for m := range r.moves(at, thorough, &end) {
		if ctx.Err() != nil {
			return nil, 0
		}
		s := &stages[m.stage]
		c := r.best.apply(s, r.best.edits(s, r.banned)[m.pos:][:m.n])
		if c == nil || planned[c.digest] || r.seen[c.digest] != Untried && r.seen[c.digest] != Same {
			continue
		}
		planned[c.digest] = true
		if full || !r.together(batches[len(batches)-1][0].Case, c.Case) {
			if len(batches) == width {
				break
			}
			batches, size = append(batches, nil), 0
		}
		last := &batches[len(batches)-1]
		*last, size = append(*last, trial{move: m, candidate: c}), size+c.instrs+funcCost+len(c.File.IR)/64
		if full = size+c.instrs > batchSize || len(*last) >= r.batchLen<<(len(batches)-1) || !r.batches(c.Case); full && len(batches) == width {
			break
		}
	}
	return batches, end
}

func (r *reducer) together(a, b mir.Case) bool {
	return a.File.IR == b.File.IR && slices.Equal(a.Args, b.Args) && r.batches(a) && r.batches(b)
}

// judgeInOrder judges the batches at once, and fills in the outcomes up to the first batch with
// an outcome other than Gone. What the later ones found is dropped, since one job would not have run them.
func (r *reducer) judgeInOrder(ctx context.Context, batches [][]trial) error {
	ctx, cancel := context.WithCancel(ctx)
	var wg sync.WaitGroup
	defer wg.Wait()
	defer cancel()
	type answer struct {
		outcomes []Outcome
		err      error
	}
	answers := make([]chan answer, len(batches))
	for i, batch := range batches {
		answers[i] = make(chan answer, 1)
		cases := make([]mir.Case, len(batch))
		for k, t := range batch {
			cases[k] = t.Case
		}
		wg.Go(func() {
			outcomes, err := r.judge(ctx, cases)
			answers[i] <- answer{outcomes, err}
		})
	}
	for i, batch := range batches {
		a := <-answers[i]
		if a.err != nil {
			return a.err
		}
		quiet := true
		for k, outcome := range a.outcomes {
			batch[k].outcome, quiet = outcome, quiet && outcome == Gone
			if outcome != Untried {
				r.seen[batch[k].digest] = outcome
			}
		}
		if quiet {
			r.batchLen = min(2*r.batchLen, batchSize)
			continue
		}
		r.batchLen = minBatchLen
		// An invalid candidate keeps llc from running those before it. Deal with its edit now, so
		// that the longer runs with that edit do not each cost a process.
		if k := slices.Index(a.outcomes, Invalid); k > 0 && batch[k-1].outcome == Untried && batch[k].unit == 1 && !stages[batch[k].stage].choice {
			return r.banFirstInvalid(ctx, batch[k].move)
		}
		break
	}
	return nil
}

// judge calls the Judge, and checks that its answer is complete.
func (r *reducer) judge(ctx context.Context, cases []mir.Case) ([]Outcome, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	outcomes, err := r.Judge(ctx, cases)
	if err == nil && (len(outcomes) != len(cases) || slices.Max(outcomes) == Untried) {
		err = errors.New("reduce: the judge must return an outcome for each candidate, and decide at least one")
	}
	return outcomes, err
}
