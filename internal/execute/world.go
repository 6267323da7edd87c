package execute

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"mirfuzz/gen/ir"
	"mirfuzz/target"
)

// The world lies above 4 GB, so that an address has bits in both halves.
const worldAddress = 0x1_0345_0000

// The parts of the world, as offsets.
const (
	slotSize, maxParams, maxBuffers = 64, 32, 4
	// A call's record starts in the first logSize bytes of the log.
	logSize = 1024

	functionAt  = 0 // the index of the function to call
	logLengthAt = 8
	resultAt    = slotSize
	argumentsAt = resultAt + slotSize
	answersAt   = argumentsAt + maxParams*slotSize // what callees return
	logAt       = answersAt + logSize + slotSize   // what they are given
	buffersAt   = logAt + logSize + (maxParams+1)*slotSize
	worldSize   = buffersAt + maxBuffers*ir.BufferSize
)

// fits reports whether the world has room for the function's arguments and result.
func (s signature) fits() bool {
	fitsSlot := func(typ string) bool { return bytesOf(typ) > 0 && bytesOf(typ) <= slotSize }
	return len(s.params) <= maxParams && (s.result == "void" || fitsSlot(s.result)) &&
		!slices.ContainsFunc(s.params, func(p param) bool { return !fitsSlot(p.typ) })
}

// newWorld returns the nth input for a function. Constants are numbers that it may compare with.
func newWorld(index int, s signature, n int, constants []uint64) []byte {
	random := rand.New(rand.NewPCG(uint64(n), 0))
	element := func(bits int) uint64 {
		if n%4 == 0 || random.IntN(4) < n%4-1 {
			return random.Uint64()
		}
		sign := uint64(1) << (min(bits, 64) - 1)
		constant := constants[random.IntN(len(constants))]
		address := worldAddress + buffersAt + 16*random.Uint64N(32)
		edges := []uint64{0, 0, 1, ^uint64(0), sign, sign - 1, random.Uint64N(66), constant, constant + 1, constant - 1, address}
		return edges[random.IntN(len(edges))]
	}
	fill := func(bytes []byte, bits int) {
		for part := range slices.Chunk(bytes, min(8, (bits+7)/8)) {
			var word [8]byte
			binary.LittleEndian.PutUint64(word[:], element(bits))
			copy(part, word[:])
		}
	}
	world, buffers := make([]byte, worldSize), 0
	binary.LittleEndian.PutUint64(world[functionAt:], uint64(index))
	fill(world[answersAt:logAt], 32)
	fill(world[buffersAt:], []int{64, 32, 64, 16, 8}[n%5])
	for i, p := range s.params {
		slot := world[argumentsAt+i*slotSize:][:slotSize]
		if _, bits := shapeOf(p.typ); p.typ != "ptr" {
			fill(slot[:bytesOf(p.typ)], bits)
			continue
		}
		binary.LittleEndian.PutUint64(slot, uint64(worldAddress+buffersAt+buffers%maxBuffers*ir.BufferSize))
		buffers++
	}
	return world
}

// describeCall spells the call that a world stands for.
func describeCall(s signature, world []byte) string {
	var args []string
	for i, p := range s.params {
		slot := world[argumentsAt+i*slotSize:][:bytesOf(p.typ)]
		args = append(args, p.name+" = "+hexadecimal(slot, make([]byte, len(slot))))
	}
	return s.name + "(" + strings.Join(args, ", ") + ")"
}

// difference says where the world that a run has left lacks a defined bit of the right one, or returns "".
func difference(s signature, want target.Value, got []byte) string {
	at := 0
	for at < worldSize && (want.Bits[at]^got[at])&^want.Poison[at] == 0 {
		at++
	}
	if at == worldSize {
		return ""
	}
	size, verb := 8, "leaves"
	place := fmt.Sprintf(" at address %#x", worldAddress+at&^7)
	switch {
	case at >= resultAt && at < argumentsAt && s.result != "void":
		at, size, verb, place = resultAt, max(bytesOf(s.result), at-resultAt+1), "returns", ""
	case at == logLengthAt:
		return "makes other calls than it should"
	case at >= logAt && at < buffersAt:
		verb, place = "passes", " to a callee"
	}
	at &^= 7
	right := want.Slice(at, size)
	return fmt.Sprintf("%s %s%s, and the right value is %s", verb, hexadecimal(got[at:at+size], right.Poison), place, hexadecimal(right.Bits, right.Poison))
}

// hexadecimal spells a little-endian number, with "?" for a digit that is all poison.
func hexadecimal(bytes, poison []byte) string {
	text := []byte("0x")
	for i, b := range slices.Backward(bytes) {
		for _, shift := range []int{4, 0} {
			if poison[i]>>shift&15 == 15 {
				text = append(text, '?')
			} else {
				text = append(text, "0123456789abcdef"[b&^poison[i]>>shift&15])
			}
		}
	}
	return string(text)
}
