package campaign

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/internal/execute"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/triage"
	"mirfuzz/internal/witness"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

const (
	// witnessShare is the share of the workers' time that may go to looking for witnesses.
	witnessShare = 0.05
	// A finding gets searchTime, and a witness that is found gets polishTime to be reduced.
	searchTime, polishTime = 3 * time.Second, 15 * time.Second
)

// A witnesser looks for IR that reaches the findings from MIR, and runs the witnesses of wrong code.
// It is safe for concurrent use.
type witnesser struct {
	plan    *Plan
	clock   *clock
	storage *storage
	// limits are those of one search.
	limits witness.Options

	mu    sync.Mutex
	state witnessState
	// spent is the time of this run's searches, counting one that is under way at its longest.
	spent time.Duration
	// generated holds the IDs of the texts that this run has made from nothing of the user's. Only those are
	// run without Execute, since a folder may come from a stranger. ran holds those that it has run.
	generated, ran map[string]bool
}

// witnessState is what a witnesser stores.
type witnessState struct {
	// Searched holds the IDs of the findings that have had their search.
	Searched map[string]bool `json:"witness_searches,omitempty"`
}

func newWitnesser(plan *Plan, c *clock, s *storage) (*witnesser, error) {
	w := &witnesser{plan: plan, clock: c, storage: s, generated: map[string]bool{}, ran: map[string]bool{}}
	w.limits = witness.Options{Search: searchTime, Reduce: polishTime}
	err := s.series.Scheduler.Get(&w.state)
	if w.state.Searched == nil {
		w.state.Searched = map[string]bool{}
	}
	return w, err
}

// trust notes that this run has generated a test or a witness.
func (w *witnesser) trust(text string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.generated[corpus.ID(text)] = true
}

// next returns a job that is due, the worst finding's first, or nil. Busy is the time that the workers have had for others.
func (w *witnesser) next(busy time.Duration) job {
	w.mu.Lock()
	defer w.mu.Unlock()
	findings := slices.SortedFunc(maps.Values(w.storage.findings()), func(a, b *corpus.Finding) int {
		return cmp.Or(cmp.Compare(a.Severity(), b.Severity()), cmp.Compare(a.Instructions, b.Instructions), cmp.Compare(a.ID, b.ID))
	})
	// A run with a count ends as soon as it can.
	maySearch := w.plan.Count == 0 && (w.spent+searchTime).Seconds() <= witnessShare*busy.Seconds() && !w.clock.endsWithin(searchTime+polishTime)
	for _, f := range findings {
		switch {
		case !f.Reduced:
		case f.Witness != nil:
			id := corpus.ID(f.Witness.Text)
			if f.Kind == verdict.Miscompile && !f.Witness.Executed && !w.ran[id] && (w.generated[id] || w.plan.Execute) {
				w.ran[id] = true
				return w.job(f, "run the witness of", w.execute)
			}
		case maySearch && !w.state.Searched[f.ID] && f.Kind != verdict.Hang:
			w.state.Searched[f.ID] = true
			w.spent += searchTime + polishTime
			return w.job(f, "look for a witness of", w.search)
		}
	}
	return nil
}

// job returns one that stores the witness that work gives, if any. What goes wrong with one finding ends no run.
func (w *witnesser) job(f *corpus.Finding, what string, work func(context.Context, *llc, *corpus.Finding) (*corpus.Witness, error)) job {
	return func(ctx context.Context) error {
		var found *corpus.Witness
		err := contain(func() (err error) {
			found, err = work(ctx, w.plan.llcs.withPath(f.LLC.Path), f)
			return err
		})
		switch {
		case err != nil && (ctx.Err() != nil || stopsRun(err)):
			return err
		case err != nil:
			w.plan.Display.Note(fmt.Sprintf("cannot %s %s: %v", what, f.ID, err))
		case found != nil:
			return w.storage.addWitness(f, found)
		}
		return nil
	}
}

func (w *witnesser) search(ctx context.Context, l *llc, f *corpus.Finding) (*corpus.Witness, error) {
	defer func(start time.Time) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.spent += time.Since(start) - searchTime - polishTime
	}(time.Now())
	text, err := w.storage.reproducer(f.ID)
	if err != nil {
		return nil, err
	}
	c, err := parse(corpus.Reduced, text)
	if err != nil {
		return nil, err
	}
	if err := l.LLC.Vet(ctx, c); err != nil {
		return nil, err
	}
	r, err := witness.Find(ctx, &l.Checker, c, w.limits)
	if err != nil || !r.Found() {
		return nil, err
	}
	w.plan.Display.Note("witness " + f.ID)
	w.mu.Lock()
	defer w.mu.Unlock()
	w.generated[corpus.ID(string(r.Text))] = w.generated[corpus.ID(text)]
	return &corpus.Witness{Text: string(r.Text), Instructions: triage.Result{Case: r.Case}.Instrs()}, nil
}

func (w *witnesser) execute(ctx context.Context, l *llc, f *corpus.Finding) (*corpus.Witness, error) {
	ran := *f.Witness
	commands := lit.Commands(ran.Text)
	if len(commands) == 0 {
		return nil, fmt.Errorf("%s has no RUN line", corpus.WitnessFile)
	}
	if err := l.LLC.Vet(ctx, mir.Case{File: &mir.File{IR: ran.Text}, Args: commands[0]}); err != nil {
		return nil, err
	}
	outcome, err := execute.Run(ctx, l.LLC, ran.Text, commands[0])
	if err != nil || !outcome.Wrong {
		return nil, err
	}
	ran.Executed, ran.Answers = true, outcome.Text
	return &ran, nil
}

func (w *witnesser) save(to *snapshot) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return to.scheduler.Set(w.state)
}
