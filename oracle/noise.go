package oracle

import (
	"encoding/binary"
	"slices"

	"mirfuzz/target"
)

// mix hashes two words into one.
func mix(a, b uint64) uint64 {
	h := (a ^ b*0x9E3779B97F4A7C15) + 0x632BE59BD9B4E019
	h = (h ^ h>>30) * 0xBF58476D1CE4E5B9
	h = (h ^ h>>27) * 0x94D049BB133111EB
	return h ^ h>>31
}

// keyOf hashes a name.
func keyOf(name string) uint64 {
	h := uint64(0xCBF29CE484222325)
	for i := range len(name) {
		h = (h ^ uint64(name[i])) * 0x100000001B3
	}
	return h
}

const noiseSize = 1 << 13

// noise is what poison holds. It is long enough to read noiseSize bytes from any offset below that.
var noise = func() target.Value {
	v := target.NewValue(2 * noiseSize)
	fill(v, 7)
	for i := range v.Poison {
		v.Poison[i] = 0xFF
	}
	return v
}()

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

// fill gives v the defined value that id stands for.
func fill(v target.Value, id uint64) {
	fillBytes(v.Bits, id)
	clear(v.Poison)
}

func fillBytes(bytes []byte, id uint64) {
	for off := 0; off < len(bytes); off += 8 {
		var word [8]byte
		binary.LittleEndian.PutUint64(word[:], mix(id, uint64(off)))
		copy(bytes[off:], word[:])
	}
}

// resized returns a value of n bytes, in the storage of v if that is large enough.
func resized(v target.Value, n int) target.Value {
	if cap(v.Bits) < n || cap(v.Poison) < n {
		return target.Value{Bits: make([]byte, n), Poison: make([]byte, n)}
	}
	return target.Value{Bits: v.Bits[:n], Poison: v.Poison[:n]}
}

// take splits off the first n bytes of a value.
func take(free target.Value, n int) (v, rest target.Value) {
	return target.Value{Bits: free.Bits[:n], Poison: free.Poison[:n]}, target.Value{Bits: free.Bits[n:], Poison: free.Poison[n:]}
}

// zeroed returns n zeros, in the storage of s if that is large enough.
func zeroed[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func anyDefined(v target.Value) bool {
	return slices.ContainsFunc(v.Poison, func(p byte) bool { return p != 0xFF })
}
