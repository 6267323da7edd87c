package campaign

import (
	"slices"
	"time"

	"mirfuzz/internal/baseline"
	"mirfuzz/target"
)

// This file shares a run's time out: among the targets, and within each among its pipelines. Each is
// charged for its time divided by its share and its weight, and the one that has been charged least goes next.

// A class is a part of the run's time with charges of its own.
type class int

const (
	// survey goes round the pipelines.
	survey class = iota
	// focus is for the pipelines in which a patch may change something.
	focus
	classes
)

const (
	// The focus class gets focusShare of the time, if it has a pipeline.
	focusShare = 0.8
	// On a guess, a pipeline that runs a suspected pass among many others gets these parts of the time of one that lists it.
	guessedRange, guessedIR = 0.5, 0.07
	// In a run with MIR too, a pipeline for IR gets irShare of the time that another does, until it finds something.
	// A first batch of IR is slow, so each such pipeline starts irStagger seconds behind the one before it on its target.
	irShare, irStagger = 0.25, 0.1
	// A minor target gets the time of minorShare pipelines. Its first batch is slow too, so it starts
	// minorStagger behind the one before, which spreads their first turns over the first minute.
	minorShare, minorStagger = 1, 0.008
	// Against a base, a pipeline that runs a whole range of passes gets rangeShare, and goes early.
	// llc takes longer to read and print a function than to run a pass on it.
	rangeShare, rangeLead = 8, 0.01
)

// A scheduledTarget holds the pipelines of one target.
type scheduledTarget struct {
	pipelines []*scheduledPipeline
	share     float64
	charged   [classes]float64
}

// shareOut gives each pipeline its share and its target, and returns the targets.
func shareOut(plan *Plan, pipelines []*scheduledPipeline) (targets []*scheduledTarget) {
	mixed := slices.ContainsFunc(plan.pipelines, func(p *pipeline) bool { return p.Form != target.IR }) && len(plan.Pipelines) == 0
	byTarget := map[*target.Target]*scheduledTarget{}
	irStart, minorStart := map[*target.Target]float64{}, 0.0
	for _, p := range pipelines {
		t := byTarget[p.target]
		if t == nil {
			t = new(scheduledTarget)
			byTarget[p.target], targets = t, append(targets, t)
			if p.minor {
				minorStart += minorStagger
				t.share, t.charged[survey] = minorShare, minorStart
			}
		}
		p.group, p.share, t.pipelines = t, 1, append(t.pipelines, p)
		switch {
		case plan.Base != nil:
			p.share = shareAgainstBase(p.pipeline, mixed)
			p.charged[survey] = rangeLead / max(p.share, rangeLead)
		case mixed && p.Form == target.IR && !p.minor:
			irStart[p.target] += irStagger
			p.share, p.charged[survey] = irShare, irStart[p.target]
		}
		if !p.minor {
			t.share += p.share
		}
	}
	return targets
}

// shareAgainstBase is a pipeline's share of the survey that looks for what a patch changes.
func shareAgainstBase(p *pipeline, mixed bool) float64 {
	switch {
	case p.Form == target.IR && p.Name == p.target.IRPipelines()[0].Name:
		return rangeShare
	case p.Form == target.IR:
		return 2 * irShare
	case p.minor && mixed:
		return 0 // IR shows whether the patch touches the target, and needs no questions to llc first
	case p.Passes() == nil:
		return rangeShare
	}
	return 1 + float64(len(p.Passes())-1)/2
}

// nextTrack returns the track whose turn it is, or nil if none has room.
func (s *schedule) nextTrack() (*scheduledTrack, class) {
	order := [classes]class{survey, focus}
	if s.spent[focus].Seconds() <= focusShare*(s.spent[focus]+s.spent[survey]).Seconds() {
		order = [classes]class{focus, survey}
	}
	for _, c := range order {
		var next *scheduledTrack
		for _, t := range s.targets {
			if next != nil && next.owner.group.charged[c] <= t.charged[c] {
				continue
			}
			if track := s.nextTrackOf(t, c); track != nil {
				next = track
			}
		}
		if next != nil {
			return next, c
		}
	}
	return nil, survey
}

func (s *schedule) nextTrackOf(t *scheduledTarget, c class) (next *scheduledTrack) {
	for _, p := range t.pipelines {
		if p.class != c || c == survey && p.share == 0 || next != nil && next.owner.charged[c] <= p.charged[c] {
			continue
		}
		for i := range p.tracks {
			if track := p.tracks[(p.turn+i)%len(p.tracks)]; s.room(track) > 0 {
				next = track
				break
			}
		}
	}
	return next
}

// advance is charged while a batch runs, so that the next worker starts on another pipeline.
const advance = 300 * time.Millisecond

// charge counts time against a batch's pipeline and its target.
func (s *schedule) charge(b *batch, spent time.Duration, weight float64) {
	p, c := b.scheduled.owner, b.class
	share := p.share
	if c == focus {
		share = p.focus
	}
	s.spent[c] += spent
	p.charged[c] += spent.Seconds() / (weight * share)
	p.group.charged[c] += spent.Seconds() / (weight * p.group.share)
}

// focusOn moves each pipeline that gets a share above 0 to the focus class. No share there is lowered.
func (s *schedule) focusOn(share func(*pipeline) float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, p := range s.pipelines {
		if p.focus = max(p.focus, share(p.pipeline)); p.focus > 0 {
			p.class = focus
		}
	}
}

// shareOnAGuess is a pipeline's share of the focus before the builds have been seen to differ.
func shareOnAGuess(p *pipeline, g baseline.Guess) float64 {
	switch {
	case p.minor, len(g.Passes)+len(g.Targets) == 0:
	case len(g.Targets) > 0 && !slices.Contains(g.Targets, p.target.Name):
	case len(g.Passes) > 0 && !slices.ContainsFunc(g.Passes, p.MayRun):
	case p.Form == target.IR:
		return guessedIR
	case p.Passes() == nil:
		return guessedRange
	default:
		return 1
	}
	return 0
}
