package target

import (
	"encoding/binary"

	"mirfuzz/target/word"
)

// A Value is the bytes of an operand, low first, each with a byte of poison bits.
type Value struct{ Bits, Poison []byte }

// Slice returns n bytes of v from off, or as many as it has.
func (v Value) Slice(off, n int) Value {
	off = min(off, len(v.Bits))
	end := min(off+n, len(v.Bits))
	return Value{v.Bits[off:end], v.Poison[off:end]}
}

// Copy sets the low bytes of v to those of from.
func (v Value) Copy(from Value) {
	switch min(len(v.Bits), len(from.Bits)) {
	case 4:
		*(*[4]byte)(v.Bits), *(*[4]byte)(v.Poison) = [4]byte(from.Bits), [4]byte(from.Poison)
	case 8:
		*(*[8]byte)(v.Bits), *(*[8]byte)(v.Poison) = [8]byte(from.Bits), [8]byte(from.Poison)
	default:
		copy(v.Bits, from.Bits)
		copy(v.Poison, from.Poison)
	}
}

// Word returns the low eight bytes of v, or all that it has.
func (v Value) Word() word.Word { return word.Word{Bits: load(v.Bits), Poison: load(v.Poison)} }

// SetWord sets the low eight bytes of v, or all that it has.
func (v Value) SetWord(w word.Word) {
	store(v.Bits, w.Bits)
	store(v.Poison, w.Poison)
}

func (v Value) Zero() {
	clear(v.Bits)
	clear(v.Poison)
}

func load(b []byte) (n uint64) {
	switch {
	case len(b) >= 8:
		return binary.LittleEndian.Uint64(b)
	case len(b) == 4:
		return uint64(binary.LittleEndian.Uint32(b))
	}
	for i, c := range b {
		n |= uint64(c) << (8 * i)
	}
	return n
}

func store(b []byte, n uint64) {
	switch {
	case len(b) >= 8:
		binary.LittleEndian.PutUint64(b, n)
	case len(b) == 4:
		binary.LittleEndian.PutUint32(b, uint32(n))
	default:
		for i := range b {
			b[i] = byte(n >> (8 * i))
		}
	}
}

func NewValue(n int) Value {
	bytes := make([]byte, 2*n)
	return Value{bytes[:n], bytes[n:]}
}
