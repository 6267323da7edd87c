package oracle

import (
	"encoding/binary"
	"math"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// mix hashes two words into one.
func mix(a, b uint64) uint64 {
	h := (a ^ b*0x9E3779B97F4A7C15) + 0x632BE59BD9B4E019
	h = (h ^ h>>30) * 0xBF58476D1CE4E5B9
	h = (h ^ h>>27) * 0x94D049BB133111EB
	return h ^ h>>31
}

const noiseSize = 1 << 12

// noise is what poison holds. It is long enough to read noiseSize bytes from any offset below that.
var noise = func() (v target.Value) {
	v = newValue(2 * noiseSize)
	for i := range v.Bits {
		v.Bits[i], v.Poison[i] = byte(mix(7, uint64(i))), 0xFF
	}
	return v
}()

func newValue(n int) target.Value {
	bytes := make([]byte, 2*n)
	return target.Value{Bits: bytes[:n:n], Poison: bytes[n:]}
}

// resized returns a value of n bytes, in the storage of v if that is large enough.
func resized(v target.Value, n int) target.Value {
	if cap(v.Bits) < n {
		return newValue(n)
	}
	return target.Value{Bits: v.Bits[:n], Poison: v.Poison[:n]}
}

// poison fills v with the noise that starts at seed.
func poison(v target.Value, seed int) {
	bits, poison, from := v.Bits, v.Poison, noise.Bits[seed&(noiseSize-1):]
	switch len(bits) {
	case 4:
		*(*[4]byte)(bits), *(*[4]byte)(poison) = [4]byte(from), [4]byte(noise.Poison)
	case 8:
		*(*[8]byte)(bits), *(*[8]byte)(poison) = [8]byte(from), [8]byte(noise.Poison)
	default:
		for len(bits) > 0 {
			n := copy(bits, from[:noiseSize])
			copy(poison, noise.Poison[:n])
			bits, poison = bits[n:], poison[n:]
		}
	}
}

// A world gives one run its inputs.
type world struct {
	seed uint64
	// special says that values are often zero, extreme or related, as comparisons need.
	special bool
	// pivot, unless it is 0, is a value that most others then equal, negate or lie next to.
	pivot uint64
}

// fill gives v the defined value that id stands for.
func (w world) fill(v target.Value, id uint64) {
	h := mix(w.seed, id)
	size := 8
	if len(v.Bits) < 8 || w.special && h&3 == 0 {
		size = 4
	}
	for off := 0; off < len(v.Bits); off += size {
		n := mix(h, uint64(off))
		if w.special && len(v.Bits) > 1 {
			n = w.specialValue(n, size)
		}
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], n)
		if size == 8 && off+8 <= len(v.Bits) {
			*(*[8]byte)(v.Bits[off:]) = word
		} else {
			copy(v.Bits[off:], word[:size])
		}
	}
	clear(v.Poison)
}

// specialValue picks, by h, a value of size bytes that is likely to sit on an edge.
func (w world) specialValue(h uint64, size int) uint64 {
	if near := [...]uint64{w.pivot, w.pivot, w.pivot, -w.pivot, -w.pivot, w.pivot + 1, w.pivot - 1}; w.pivot != 0 && h>>48%8 < 7 {
		return near[h>>48%8]
	}
	shared := mix(w.seed, 1) >> (w.seed & 1 * 58)
	switch h >> 32 % 12 {
	case 0, 1:
		return 0
	case 2:
		return 1
	case 3:
		return math.MaxUint64
	case 4:
		return 1 << (8*size - 1)
	case 5:
		return 1<<(8*size-1) - 1
	case 6:
		return h%33 - 16
	case 7, 8:
		return shared
	case 9:
		return -shared
	}
	return h
}

// worldOf returns the inputs of a run. Special values, where they are wanted, follow random ones.
// Every other run of those turns on one value, most often a constant of the input.
func worldOf(run int, special bool, input *target.Code) world {
	w := world{seed: mix(uint64(run), 0), special: special && run >= minRuns}
	if !w.special || run%2 == 0 {
		return w
	}
	w.pivot = mix(w.seed, 2)
	seen := uint64(0)
	for in := range input.Func.Instrs {
		if n := len(in.Ops); run > minRuns+1 && n > 0 && in.Ops[n-1].Kind == mir.TypedImm && in.Ops[n-1].Imm != 0 {
			if seen++; mix(w.seed, seen)%seen == 0 {
				w.pivot = uint64(in.Ops[n-1].Imm)
			}
		}
	}
	return w
}

// pathWorld returns the inputs of a run of an abstraction. Every third has special values.
func (p *program) pathWorld(run int) world {
	return world{seed: mix(uint64(run), 0), special: p.compares && run%3 == 2}
}

// promisesNoAlias reports whether a memory operand says something of its address that two equal
// pointers could belie.
func promisesNoAlias(code *target.Code) bool {
	for in := range code.Func.Instrs {
		if strings.ContainsAny(in.Mem, "%@!") || strings.Contains(in.Mem, "invariant") {
			return true
		}
	}
	return false
}
