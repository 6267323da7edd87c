package campaign

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"mirfuzz/check"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// A hit is one failure of a generated function.
type hit struct {
	kind verdict.Kind
	// id and signature are those of its finding. One that has none yet has no id, and if it is a miscompile its family for a signature.
	id, signature, family string
	pipeline              *pipeline
	llcs                  []string
	traits                []string
	// fits says that it has the shape of its finding, and not only the signature.
	fits bool
	// task is its reduction, if it is to have one, and queued says that it is in the queue already.
	task   *task
	queued bool
}

// cost is how much time a hit wastes, in ordinary hits.
func (h *hit) cost() float64 {
	if h.kind == verdict.Hang {
		return 4
	}
	return 1
}

// intake looks into a trial's failure on one llc, adds a hit to the trial, and stores the finding if it
// is new. It returns the result to count, which is no failure if a closer look has shown none.
func (r *run) intake(ctx context.Context, l *llc, p *pipeline, batch mir.Case, t *trial, result check.Result) (check.Result, error) {
	c := mir.Case{File: cmp.Or(t.file, gen.File(t.f)), Args: batch.Args}
	if result.Batch != nil {
		var funcs []*mir.Func
		for _, i := range result.Batch {
			funcs = append(funcs, batch.File.Funcs[i])
		}
		c.File = gen.File(funcs...)
	}
	result, err := l.BlameFunc(ctx, c, 0, result)
	if err != nil {
		return result, err
	}
	h := &hit{kind: result.Verdict, signature: signatureOf(result), family: triage.Family(result), pipeline: p, llcs: []string{l.about().Name()}}
	if i := slices.IndexFunc(t.hits, func(newer *hit) bool { return newer.family == h.family }); i >= 0 {
		t.hits[i].llcs = append(t.hits[i].llcs, h.llcs...)
		return result, nil
	}

	h.traits = traitsOf(p.target, result.Pass, t.f, result.Output)
	r.mu.Lock()
	r.match(h)
	h.task = r.taskFor(h)
	r.mu.Unlock()
	if h.task != nil {
		confirmed, draft, err := r.confirm(ctx, l, p, c, result)
		if err != nil || draft == nil {
			return confirmed, err
		}
		if draft.Draft.Family != h.family || h.kind != verdict.Miscompile && draft.Draft.Signature != h.signature {
			// Alone it fails in another way, and that is what its RUN line shows.
			h.kind, h.signature, h.family, h.id = confirmed.Verdict, draft.Draft.Signature, draft.Draft.Family, ""
		}
		h.task.Suspect = *draft
		if err := r.storeIfNew(h); err != nil {
			return result, err
		}
	}
	t.hits = append(t.hits, h)
	return result, nil
}

// match finds the finding that a hit probably belongs to: of those that have its signature for a
// symptom, the one with the most telling shape that the hit has too.
func (r *run) match(h *hit) {
	var best *corpus.Finding
	misfit := len(h.traits)
	place := misfit + 1
	h.id = ""
	for id, f := range r.store.Findings {
		for _, s := range f.Failures() {
			if s.Signature != h.signature && (h.kind != verdict.Miscompile || s.Family != h.family) {
				continue
			}
			i := slices.Index(h.traits, neededShape(s))
			if i < 0 {
				i = misfit
			}
			if i < place || i == place && id < h.id {
				best, place, h.id = s, i, id
			}
		}
	}
	if h.fits = place < misfit; h.fits {
		h.signature = best.Signature
	}
}

// confirm checks that the verifier accepts a failing case, and that the file to be stored fails too.
// If so it returns the draft of a finding. If not, the result says why.
func (r *run) confirm(ctx context.Context, l *llc, p *pipeline, c mir.Case, first check.Result) (check.Result, *corpus.Suspect, error) {
	c, err := l.LLC.Translate(ctx, c)
	if err != nil {
		return first, nil, err
	}
	start := time.Now()
	ran, err := l.LLC.Run(ctx, mir.Case{File: c.File, Args: gateFor(c.Args, p.Form)}, l.Limits)
	if err != nil {
		return first, nil, err
	}
	r.mu.Lock()
	r.latency += (min(time.Since(start), maxLatency) - r.latency) / 4
	r.mu.Unlock()
	if ran.Failure != nil {
		return check.Result{Name: first.Name, Verdict: verdict.Invalid, Reason: ran.Failure.Title}, nil, nil
	}

	draft, result := r.draft(l, c, first), first
	// A hang has been seen alone already, and would take as long again.
	if first.Verdict != verdict.Hang {
		if draft, result, err = r.examine(ctx, l, string(triage.Render(c, first))); err != nil {
			return first, nil, err
		}
		if !result.Verdict.Failed() {
			return check.Result{Name: first.Name, Verdict: verdict.Inconclusive, Reason: "a failure did not recur: " + first.Title}, nil, nil
		}
	}
	draft.Pipeline, draft.Stock, draft.OriginalInstructions = p.key, p.Stock, draft.Instructions
	draft.Source = p.source
	text := string(triage.Render(c, result))
	if err := r.compareLLCs(ctx, l, draft, text, text); err != nil {
		return first, nil, err
	}
	return result, &corpus.Suspect{Draft: *draft, Original: text, Text: text}, nil
}

// examine runs a reproducer as a user would, from its text and its RUN line, and describes what it shows.
func (r *run) examine(ctx context.Context, l *llc, text string) (*corpus.Finding, check.Result, error) {
	c, err := parse("the reproducer", text)
	if err != nil {
		return nil, check.Result{}, err
	}
	result, err := l.Blame(ctx, c)
	if err != nil {
		return nil, result, err
	}
	return r.draft(l, c, result), result, nil
}

// draft describes a case's failure as a finding that has no ID yet.
func (r *run) draft(l *llc, c mir.Case, result check.Result) *corpus.Finding {
	f := &corpus.Finding{
		Signature: signatureOf(result), Family: triage.Family(result), Kind: result.Verdict, Pass: runPassName(c, result.Pass), Title: result.Title,
		Found: time.Now().UTC().Truncate(time.Second), Seconds: r.seconds(),
		LLC: l.about(), Args: c.Args, Instructions: c.File.NumInstrs(), Reason: result.Reason,
		FlagOnly: result.Mismatch != nil && result.Mismatch.FlagOnly,
	}
	addEvidence(f, c, result)
	return f
}

// storeIfNew saves what a hit shows, if that is new, and queues its reduction. This does not wait for
// the batch to be counted, which may never happen.
//
// A failure is no finding until reduction has shown its cause, since a finding's ID is for good. But
// a hang is slow to reduce, and in an exhaustive run it would take the reduction of every hit to make
// the causes depend on the seed alone. There, llc's message is the finding.
func (r *run) storeIfNew(h *hit) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	t := h.task
	if h.id != "" {
		return nil
	}
	if r.match(h); h.id != "" || !r.wantsFirst(h) { // another worker was quicker
		h.task = r.taskFor(h)
		if h.task != nil {
			h.task.Suspect = t.Suspect
		}
		return nil
	}
	h.queued, t.sample, t.stream = true, false, ""
	r.enqueue(t)
	if r.Feedback {
		r.series.Pay[h.pipeline.key] += signaturePay
	}
	if h.kind == verdict.Miscompile || h.kind != verdict.Hang && !r.exhaustive() {
		return r.save()
	}
	h.id = corpus.ID(h.signature)
	t.Draft.ID, t.CountedAs = h.id, h.id
	f := t.Draft
	return r.add(&f, t.Text, t.Text)
}

// add stores a failure under its ID, and announces it if it is a new finding or a new symptom.
func (r *run) add(f *corpus.Finding, original, reduced string) error {
	old := r.store.Findings[f.ID]
	if err := r.store.Add(f, original, reduced); err != nil {
		return err
	}
	word := "new"
	switch {
	case old != nil && (!old.Reduced || shows(old, f.Signature)):
		return nil
	case old != nil:
		word = "also"
	case r.Known.Covers(f):
		word = "known"
	}
	if r.Feedback && old == nil {
		r.series.Pay[f.Pipeline] += findingPay
	}
	note := fmt.Sprintf("%s %s  %s  %s  %s", word, f.ID, f.Kind, f.Pass, f.Title)
	if f.Source != "" {
		note += "  (a mutant of " + f.Source + ")"
	}
	r.display.Note(note)
	return nil
}

// shows reports whether a signature is one of a finding's.
func shows(f *corpus.Finding, signature string) bool {
	return slices.ContainsFunc(f.Failures(), func(s *corpus.Finding) bool { return s.Signature == signature })
}

// count adds a hit to its finding, and queues its reduction.
func (r *run) count(h *hit) {
	one := corpus.Hits{Count: 1, Pipelines: []string{h.pipeline.key}, LLCs: h.llcs}
	if h.id == "" && !h.queued {
		r.match(h)
	}
	switch {
	case h.id != "":
		r.addHits(h.id, one)
	case !h.queued: // one that is queued is counted when it has been reduced
		r.addHits(corpus.ID(h.signature), one)
	}
	if h.task != nil && !h.queued {
		h.task.CountedAs = h.id
		r.enqueue(h.task)
	}
}

func (r *run) addHits(id string, hits corpus.Hits) {
	if r.series.Hits[id] == nil {
		r.series.Hits[id] = new(corpus.Hits)
	}
	r.series.Hits[id].Add(hits)
}

// signatureOf returns a failure's signature. That of a miscompile lacks its shape.
func signatureOf(result check.Result) string {
	if result.Failure != nil {
		return result.Signature
	}
	return triage.Family(result)
}

// parse reads a reproducer and its RUN line.
func parse(name, text string) (mir.Case, error) {
	file, err := mir.Read(name, []byte(text))
	if err != nil {
		return mir.Case{}, err
	}
	commands := mir.Commands(text)
	if len(commands) == 0 || len(file.Funcs) == 0 {
		return mir.Case{}, fmt.Errorf("%s: a reproducer needs a RUN line and a function", name)
	}
	return mir.Case{File: file, Args: commands[0]}, nil
}
