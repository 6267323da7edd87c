package oracle

import (
	"errors"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A walk steers both sides of an abstraction along one path. No value decides a branch, since an
// opaque one would seldom be zero and never end a loop. The input picks a direction, and finds
// operands that send its branch that way. The output's branch gets the same operands, so it follows
// even if a pass has inverted it.
type walk struct {
	turns []turn
	next  int // the turn that the output takes next
	// leadsOn says for each block of the input whether an edge that no run has taken can be reached from it.
	leadsOn []bool
}

// A turn is one execution of a conditional branch.
type turn struct {
	salt uint64 // gives the operands
	// agrees says whether the branch's own operands would have sent it the same way.
	agrees word.Word
}

var errOtherCondition = errors.New("a branch tests another condition")

// start prepares a run of the input.
func (w *walk) start(m *machine) {
	w.turns, w.next, w.leadsOn = w.turns[:0], 0, zeroed(w.leadsOn, len(m.blocks))
	for changed := true; changed; {
		changed = false
		for bi := len(m.blocks) - 1; bi >= 0; bi-- {
			if !w.leadsOn[bi] && w.isNew(m, bi, 0) {
				w.leadsOn[bi], changed = true, true
			}
		}
	}
}

// isNew reports whether a block leads to an edge that has not been taken, from one of its steps on.
func (w *walk) isNew(m *machine, bi, from int) bool {
	b := &m.blocks[bi]
	for i := from; i < len(b.steps); i++ {
		switch s := &b.steps[i]; {
		case s.in.Op.Kind == target.Return:
			return false
		case s.in.Op.Kind != target.Branch:
		case !m.taken[s.edge] || w.leadsOn[s.to]:
			return true
		case s.standIns == nil:
			return false
		}
	}
	return b.falls && (b.fallEdge >= 0 && !m.taken[b.fallEdge] || w.leadsOn[bi+1])
}

// steer decides step i of block bi, a conditional branch that has just been executed.
func (w *walk) steer(m *machine, bi, i int) (taken bool, err error) {
	s, own := &m.blocks[bi].steps[i], m.exec.Taken
	var t turn
	switch {
	case m.input:
		h := mix(m.world.seed, uint64(len(w.turns)))
		want := h&1 != 0
		if there := !m.taken[s.edge] || w.leadsOn[s.to]; there != w.isNew(m, bi, i+1) && h>>8%16 != 0 {
			want = there
		}
		for try := range uint64(32) {
			if t.salt = mix(h, try); m.pretend(s, t.salt) == truth(want) {
				break
			}
		}
	case w.next == len(w.turns):
		return false, errTraceEnded
	default:
		t = w.turns[w.next]
		w.next++
	}
	goes := m.pretend(s, t.salt)
	agrees := word.Word{Bits: (own.Bits ^ goes.Bits) & 1, Poison: own.Poison & 1}
	switch {
	case m.input:
		w.turns = append(w.turns, turn{t.salt, agrees})
	case s.in.Op.Eval != nil && t.agrees.Poison == 0 && agrees.Bits != t.agrees.Bits && !m.relaxed:
		return false, errOtherCondition
	}
	return goes.Bits != 0, nil
}

func truth(b bool) word.Word {
	if b {
		return word.Word{Bits: 1}
	}
	return word.Word{}
}

// pretend returns whether a branch jumps on the operands that salt stands for.
func (m *machine) pretend(s *step, salt uint64) word.Word {
	if s.in.Op.Eval == nil {
		return truth(salt&1 != 0)
	}
	h := salt
	for k, access := range s.access {
		if access == read {
			h = mix(h, 0)
			s.standIns[k].SetWord(word.Word{Bits: [...]uint64{0, 1, h, h}[h>>62]})
		}
	}
	x := target.Exec{Instr: s.in, Values: s.standIns, Input: m.input}
	s.in.Op.Eval(&x)
	return word.Word{Bits: x.Taken.Bits & 1, Poison: x.Taken.Poison & 1}
}
