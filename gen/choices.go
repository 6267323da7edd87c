package gen

import (
	"math/rand/v2"

	fuzz "github.com/AdaLogics/go-fuzz-headers"
)

// Choices is where the generator's decisions come from.
type Choices interface {
	// Intn returns a number from 0 to n-1.
	Intn(n int) int
}

// Seeded returns random choices. Each pair of seed and stream has its own.
func Seeded(seed, stream uint64) Choices {
	return seeded{rand.New(rand.NewPCG(seed*0x9E3779B97F4A7C15+stream, stream*0xBF58476D1CE4E5B9^seed))}
}

type seeded struct{ *rand.Rand }

func (s seeded) Intn(n int) int { return s.IntN(n) }

// Bytes returns the choices that a fuzzer's bytes spell, and zeros once they run out. A choice
// takes one byte unless it has more than 256 options, so a changed byte is one changed decision.
func Bytes(data []byte) Choices { return consumer{fuzz.NewConsumer(data)} }

type consumer struct{ *fuzz.ConsumeFuzzer }

func (c consumer) Intn(n int) int {
	v := 0
	for span := 1; span < n; span <<= 8 {
		b, _ := c.GetByte() // 0 at the end
		v += int(b) * span
	}
	return v % n
}

func pick[T any](ch Choices, from []T) T { return from[ch.Intn(len(from))] }
