package target

import "mirfuzz/target/word"

// A ByteSet has a bit for each byte of the register array.
type ByteSet []uint64

// NewByteSet returns an empty set for an array of size bytes.
func NewByteSet(size int) ByteSet { return make(ByteSet, (size+63)/64) }

// words yields each word that the spans touch, with the mask of their bits in it.
func (s ByteSet) words(spans []Span, visit func(word *uint64, mask uint64)) {
	for _, span := range spans {
		for off := span.Off; off < span.End(); {
			n := min(64-off%64, span.End()-off)
			visit(&s[off/64], word.Ones(n)<<(off%64))
			off += n
		}
	}
}

// Put adds or removes the spans.
func (s ByteSet) Put(spans []Span, on bool) {
	s.words(spans, func(word *uint64, mask uint64) {
		if *word &^= mask; on {
			*word |= mask
		}
	})
}

// Has reports whether some, and whether every, byte of the spans is in s.
func (s ByteSet) Has(spans []Span) (some, every bool) {
	every = true
	s.words(spans, func(word *uint64, mask uint64) {
		some, every = some || *word&mask != 0, every && *word&mask == mask
	})
	return some, every
}

func (s ByteSet) gather(spans []Span) []bool {
	var bits []bool
	for _, span := range spans {
		for i := span.Off; i < span.End(); i++ {
			bits = append(bits, s[i/64]>>(i%64)&1 != 0)
		}
	}
	return bits
}

func (s ByteSet) scatter(spans []Span, bits []bool) {
	for _, span := range spans {
		for i := range span.Len {
			s.Put([]Span{{span.Off + i, 1}}, bits[i])
		}
		bits = bits[span.Len:]
	}
}

// Meet joins other into s, by union or else by intersection, and reports whether s changed.
func (s ByteSet) Meet(other ByteSet, union bool) (changed bool) {
	for i, word := range other {
		if union {
			word |= s[i]
		} else {
			word &= s[i]
		}
		changed, s[i] = changed || word != s[i], word
	}
	return changed
}

// spans returns the bytes of s, sorted.
func (s ByteSet) spans() (spans []Span) {
	for i := range 64 * len(s) {
		if s[i/64]>>(i%64)&1 != 0 {
			spans = appendSpan(spans, Span{i, 1})
		}
	}
	return spans
}
