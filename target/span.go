package target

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
