package campaign

import (
	"math"
	"time"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A pace is how a pipeline's batches of one mode have lately gone.
type pace struct {
	// size is that of the next batch, or 0 before the first.
	size int
	// functions were run, llc died on deaths of them, and badCode of those were its verifiers' doing.
	// All decay, so that they follow the backoffs.
	functions, deaths, badCode float64
	// spent is the time that these batches have had in this run.
	spent time.Duration
}

const firstBatch, maxBatch = 64, 1000

// firstSize is the size of a pipeline's first batch. Against a base, functions cost less and failures
// are rarer, so it is larger for a pipeline of a few passes. A minor target then gets only a glance.
func (s *schedule) firstSize(p *scheduledPipeline) int {
	switch {
	case !s.againstBase && p.Form == target.IR:
		return firstBatch / 3
	case !s.againstBase || p.class != survey:
		return firstBatch
	case p.minor:
		return firstBatch / 4
	case p.Passes() != nil:
		return 3 * firstBatch
	}
	return firstBatch * 3 / 4
}

// The share of a pipeline's time that goes to exploring. It is least if the pipeline has found nothing for long.
const leastExploring, mostExploring = 0.25, 1.0

// nextMode returns the mode of a pipeline's next batch. With nothing to avoid the modes are alike, and it counts as exploring.
func (p *scheduledPipeline) nextMode(a advice) mode {
	share := min(mostExploring, leastExploring*(1+a.reward/(signatureReward+findingReward)))
	explored, avoided := p.paces[exploring].spent.Seconds(), p.paces[avoiding].spent.Seconds()
	if !a.withFeedback || len(a.backoffs) == 0 && !p.verifierFailsOften() || explored <= share*(explored+avoided) {
		return exploring
	}
	return avoiding
}

// verifierFailsOften reports whether llc's verifiers have lately killed so many exploring batches of generated
// MIR that it pays to run the others without them.
func (p *scheduledPipeline) verifierFailsOften() bool {
	pace, asked := &p.paces[exploring], len(backend.WithoutVerifiers(p.Args)) < len(p.Args)
	return p.Form != target.IR && p.key != corpusKey && !asked && pace.badCode > max(2, pace.functions/maxBatch)
}

// nextSize returns the size of a pipeline's next batch. A resumed run starts at the speed that it had.
func (p *scheduledPipeline) nextSize(m mode, batchTime time.Duration, first int) int {
	if size := p.paces[m].size; size > 0 {
		return size
	}
	if m == avoiding {
		first *= 4
	}
	if p.seconds > 0 {
		return min(max(int(float64(p.functions)/p.seconds*batchTime.Seconds()), first), maxBatch)
	}
	return first
}

// batchTime is what a batch is sized to take: long enough that llc's start-up hardly counts, and short
// enough that feedback comes quickly and little is lost at the end.
func (s *schedule) batchTime(c class) time.Duration {
	if s.againstBase && c == survey { // it has hundreds of pipelines to go round
		return max(min(time.Second/3+s.clock.elapsed()/200, 4*time.Second), 8*s.clock.latency())
	}
	longest := 4 * time.Second
	if s.clock.endsWithin(5 * time.Second) {
		longest = time.Second
	}
	return max(min(time.Second/3+time.Duration(s.clock.seconds()/60*float64(time.Second)), longest), 6*s.clock.latency())
}

// batchTimeout is when a batch is given up, to be run again in smaller parts. Only hangs should take that long.
func (s *schedule) batchTimeout() time.Duration {
	return max(20*time.Second, 200*s.clock.latency()) * time.Duration(s.llcs)
}

// resize sets the size of the next batch from how one went: what fits in the time, and no more than
// llc is likely to get through.
func (p *pace) resize(trials []*trial, spent, batchTime, timeout time.Duration) {
	const decay = 0.7
	n := float64(len(trials))
	p.functions, p.deaths, p.badCode = p.functions*decay+n, p.deaths*decay, p.badCode*decay
	for _, t := range trials {
		if t.result.Failure != nil {
			p.deaths++
		}
		if t.result.Verdict == verdict.Verifier {
			p.badCode++
		}
	}
	if len(trials) < p.size && spent < batchTime {
		return // a remnant, whose time is mostly start-up
	}
	fits := n * batchTime.Seconds() / max(spent.Seconds(), 0.001)
	if spent < timeout/2 {
		fits = max(fits, min(n, firstBatch)) // each failure costs the same in a smaller batch
	}
	// Where deaths are common, a batch of a few windows shares one process for what ran before them.
	survives := max(4*backend.Window(1), backend.Window(p.deaths/max(1, p.functions)))
	p.size = min(int(math.Ceil(min(max(fits, n/4), 16*n))), survives, maxBatch)
}

// fileTime is what a batch of mutants of one file is sized to take. It is short, since a tree has thousands of files.
const fileTime = time.Second

// nextFileSize returns the size of the next batch of a file's mutants. The first is a guess from its first function.
func (t *scheduledTrack) nextFileSize() int {
	const fewest, instructions = 4, 8000
	if t.size > 0 {
		return t.size
	}
	file := t.file.File
	if isProgram(t.file.Case) {
		return programStretch
	}
	if !reduce.CanCombine(mir.Case{File: reduce.Extract(file, file.Funcs[0])}) {
		return fewest
	}
	return min(max(instructions/(1+file.Funcs[0].NumInstrs()), fewest), seedStretch)
}

// resizeFile sets the size of the next batch of a file's mutants from the time that n of them took.
func (t *scheduledTrack) resizeFile(n int, spent, latency time.Duration) {
	fits := float64(n) * max(fileTime, 10*latency).Seconds() / max(spent.Seconds(), 0.001)
	t.size = int(min(max(fits, 1), float64(8*max(n, seedStretch)), maxBatch))
}
