package campaign

import (
	"context"
	"hash/fnv"
	"time"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

const (
	// sourceTime is what a batch of mutants is sized to take. It is short, since a tree has thousands of files.
	sourceTime = time.Second
	// seedStretch is how many mutants in a row come from one function, where each needs an IR section of its own.
	seedStretch = 64
)

// nextSource returns the source that has had the least time, and the size of its next batch. So a file
// whose mutants keep killing llc gets no more than its share. At least one track must have room.
func (r *run) nextSource(p *pipeline) (next *track, size int) {
	// What earlier runs did counts too, so that a resumed run goes on to other files.
	had := func(t *track) time.Duration {
		done, _ := t.state.Done.Gap(1)
		return max(t.source.spent, min(time.Duration(done)*time.Millisecond, sourceTime)) + time.Duration(len(t.running))*sourceTime
	}
	for _, t := range p.tracks {
		if r.room(t) > 0 && (next == nil || had(t) < had(next)) {
			next = t
		}
	}
	if next.source.size == 0 {
		next.source.size = firstSize(next.source.File)
	}
	return next, next.source.size
}

// firstSize guesses from a file's first function how many mutants fit in a batch.
func firstSize(file *mir.File) int {
	const fewest, instructions = 4, 8000
	if !reduce.CanCombine(mir.Case{File: reduce.Extract(file, file.Funcs[0])}) {
		return fewest
	}
	return min(max(instructions/(1+file.Funcs[0].NumInstrs()), fewest), seedStretch)
}

func (t *track) hash() uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(t.key)) // a hash never fails to write
	return h.Sum64()
}

// mutants makes and judges a batch of a source's mutants.
func (r *run) mutants(ctx context.Context, b *batch) (trials []*trial, err error) {
	s := b.source
	if err := r.prove(ctx, b.track); err != nil {
		return nil, err
	}
	start := time.Now()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		spent := time.Since(start)
		s.spent += spent
		fits := float64(len(b.numbers)) * max(sourceTime, 10*r.latency).Seconds() / spent.Seconds()
		s.size = int(min(max(fits, 1), float64(8*max(len(b.numbers), seedStretch)), maxBatch))
	}()

	var seeds []*seed
	for _, number := range b.numbers {
		turn := uint64(number)
		if s.File.IR != "" {
			turn /= seedStretch
		}
		seed := s.seeds[(b.hash()>>1+r.series.Seed>>1+turn)%uint64(len(s.seeds))]
		t := new(trial)
		t.f, _ = seed.Mutant(gen.Seeded(r.series.Seed, b.hash()+uint64(number)))
		t.file = &mir.File{IR: seed.file.IR, Funcs: []*mir.Func{t.f}}
		trials, seeds = append(trials, t), append(seeds, seed)
	}
	for first, end := 0, 0; first < len(trials); first = end {
		for end++; end < len(trials) && seeds[first].combinesWith(seeds[end]); {
			end++
		}
		if err := r.judgeMutants(ctx, s, seeds[first:end], trials[first:end]); err != nil {
			return nil, err
		}
	}
	return trials, r.noticeRebuilds(ctx)
}

func (s *seed) combinesWith(other *seed) bool {
	return s.combines && other.combines && (s == other || s.file.IR == "")
}

// judgeMutants runs mutants that can share a file on each llc, and looks into their failures.
func (r *run) judgeMutants(ctx context.Context, s *source, seeds []*seed, trials []*trial) error {
	c := mir.Case{File: trials[0].file, Args: s.Args}
	if len(trials) > 1 {
		cases := make([]mir.Case, len(trials))
		for i, t := range trials {
			cases[i].File = t.file
		}
		c.File = reduce.Combine(cases)
	}
	for n, l := range r.llcs {
		results, err := l.Sift(ctx, c, func(int, *mir.Func) {})
		for i := 0; i < len(results) && err == nil; i++ {
			if results[i].Verdict.Failed() {
				results[i], err = r.mutantFailed(ctx, l, s, seeds[i], c, trials[i], results[i])
			}
			if n == 0 {
				trials[i].result = results[i]
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// mutantFailed hands a failure to intake, unless it is not the mutation's doing or is no bug. It returns the result to count.
func (r *run) mutantFailed(ctx context.Context, l *llc, s *source, seed *seed, batch mir.Case, t *trial, result check.Result) (check.Result, error) {
	if seed.Form() == target.Generic && result.Verdict == verdict.Fatal {
		// It matches patterns, such as a branch on an intrinsic, that a copy may rightly hide.
		return check.Result{Verdict: verdict.Inconclusive, Reason: "GlobalISel gives up on the mutant"}, nil
	}
	if unsound, err := r.unsound(ctx, seed, s.Args); unsound || err != nil {
		return check.Result{Verdict: verdict.Inconclusive, Reason: failsUnmutated}, err
	}
	if result.Batch != nil {
		defer func(own *mir.File) { t.file = own }(t.file)
		t.file, result.Batch = backend.Subset(batch.File, result.Batch), nil
	}
	p := &pipeline{key: corpusKey, target: target.Of(s.Case), source: s.path}
	p.Form = seed.Form()
	return r.intake(ctx, l, p, batch, t, result)
}
