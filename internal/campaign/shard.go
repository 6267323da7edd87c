package campaign

import (
	"fmt"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// A Shard is one of Of equal parts of a seed's functions. The indexes Of and 0 name the same part,
// so that shards may be numbered from 1 or from 0.
type Shard struct {
	Index int `json:"index"`
	Of    int `json:"of"`
}

// ParseShard reads "I/N".
func ParseShard(text string) (Shard, error) {
	left, right, _ := strings.Cut(text, "/")
	i, errI := strconv.Atoi(left)
	n, errN := strconv.ParseInt(right, 10, 32)
	if errI != nil || errN != nil || n < 1 || i < 0 || i > int(n) {
		return Shard{}, fmt.Errorf("shard %q: want I/N with I from 1 to N or from 0 to N-1, such as 2/4", text)
	}
	return Shard{Index: i, Of: int(n)}, nil
}

func (s Shard) String() string { return fmt.Sprintf("%d/%d", s.Index, s.Of) }

// fromZero returns the shard as it is stored, with an index below Of.
func (s Shard) fromZero() Shard { return Shard{s.Index % s.Of, s.Of} }

// nth returns the number of the k-th function of a track that falls to s. Each track starts at
// another shard, so that a count of less than one function for each shard and track still spreads evenly.
func (s Shard) nth(track string, k int) int {
	h := fnv.New32a()
	_, _ = h.Write([]byte(track)) // a hash never fails to write
	return k*s.Of + (s.Index+int(h.Sum32()>>1))%s.Of
}

// ranges is a set of numbers, as half-open ranges that are sorted and do not touch.
type ranges [][2]int

// has reports whether k is in the set.
func (r ranges) has(k int) bool {
	return slices.ContainsFunc(r, func(span [2]int) bool { return span[0] <= k && k < span[1] })
}

// with returns a new set that also holds [lo, hi).
func (r ranges) with(lo, hi int) ranges {
	var before, after ranges
	for _, span := range r {
		switch {
		case span[1] < lo:
			before = append(before, span)
		case hi < span[0]:
			after = append(after, span)
		default:
			lo, hi = min(lo, span[0]), max(hi, span[1])
		}
	}
	return slices.Concat(before, ranges{{lo, hi}}, after)
}

// gap returns the first range from 0 on that is not in the set, cut to at most n numbers.
func (r ranges) gap(n int) (lo, hi int) {
	for _, span := range r {
		if lo < span[0] {
			return lo, min(lo+n, span[0])
		}
		lo = span[1]
	}
	return lo, lo + n
}
