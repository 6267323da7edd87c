package target

import "slices"

// A Span is a run of bytes of the register array.
type Span struct{ Off, Len int }

// Without returns what is left of spans when those of cut are removed. It may reuse spans.
func Without(spans, cut []Span) []Span {
	for _, c := range cut {
		for i := 0; i < len(spans); i++ {
			s := spans[i]
			if !s.overlaps(c) {
				continue
			}
			below, above := Span{s.Off, c.Off - s.Off}, Span{c.End(), s.End() - c.End()}
			switch {
			case below.Len > 0 && above.Len > 0:
				spans = append(spans, above)
				spans[i] = below
			case below.Len > 0:
				spans[i] = below
			case above.Len > 0:
				spans[i] = above
			default:
				spans[i] = spans[len(spans)-1]
				spans = spans[:len(spans)-1]
				i--
			}
		}
	}
	return spans
}

// Overlap reports whether any span of a shares a byte with one of b.
func Overlap(a, b []Span) bool {
	for _, s := range a {
		for _, c := range b {
			if s.overlaps(c) {
				return true
			}
		}
	}
	return false
}

func (s Span) End() int { return s.Off + s.Len }

func (s Span) overlaps(c Span) bool { return s.Off < c.End() && c.Off < s.End() }

// appendSpan appends s, or extends the last span if s follows it.
func appendSpan(spans []Span, s Span) []Span {
	switch n := len(spans); {
	case s.Len == 0:
	case n > 0 && spans[n-1].End() == s.Off:
		spans[n-1].Len += s.Len
	default:
		spans = append(spans, s)
	}
	return spans
}

// sortSpans sorts disjoint spans in place, and joins those that touch.
func sortSpans(spans []Span) []Span {
	slices.SortFunc(spans, func(a, b Span) int { return a.Off - b.Off })
	var joined []Span
	for _, s := range spans {
		joined = appendSpan(joined, s)
	}
	return joined
}

// within returns where spans lie in the value of a register that lies at whole. It leaves out what
// lies outside the register.
func within(spans, whole []Span) (inside []Span) {
	for _, s := range spans {
		base := 0
		for _, w := range whole {
			if low, high := max(s.Off, w.Off), min(s.End(), w.End()); low < high {
				inside = appendSpan(inside, Span{base + low - w.Off, high - low})
			}
			base += w.Len
		}
	}
	return inside
}

func totalLen(spans []Span) (n int) {
	for _, s := range spans {
		n += s.Len
	}
	return n
}
