package oracle

import (
	"fmt"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// Damage is a kind of mismatch.
type Damage string

// The kinds of mismatch.
const (
	WrongValue Damage = "wrong value"
	LostValue  Damage = "defined value became undefined"
	WrongPath  Damage = "wrong observer reached"
	// WrongOrder is a volatile or atomic access that is lost, or has changed places with another.
	WrongOrder Damage = "ordered access lost or moved"
	// WrongFrame is a breach of the calling convention, or of the stack's layout.
	WrongFrame Damage = "broken frame"
	// NewUndefined is undefined behaviour that the input does not have.
	NewUndefined Damage = "new undefined behaviour"
)

// laneSize is the bytes of the lanes in which values are shown.
const laneSize = 4

// A Mismatch is the first place where the output's trace differs from the input's.
type Mismatch struct {
	Damage Damage
	// Observer names the observer: "use 3" for the asm "; use 3".
	Observer string
	// Before and After are the observer in the input and in the output. Either may be nil.
	Before, After *mir.Instr
	// Operand is the index in Before of the operand that was read, or -1, and Register says what was read.
	Operand  int
	Register string
	// Lane counts the operand's 32-bit lanes from 0.
	Lane int
	// Want and Got are that lane's values in hexadecimal or binary, with "?" for an undefined digit.
	// Where Register is empty they say in words what was expected and what came.
	Want, Got string
	// FlagOnly says that the output would be right without its killed and dead flags.
	FlagOnly bool
	// Thread is the thread whose value is wrong, on a target that has several.
	Thread int
	// Inputs are the arguments of the run that shows it, and the other values that the search chose for that run.
	Inputs []string
	// Trail has the instructions of the output that the wrong value or the wrong turn comes from, latest first.
	Trail []*mir.Instr

	// sure says that it stands whatever the uninterpreted instructions compute.
	sure bool
	// pointers are the addresses in Want and Got, if the former is on the stack.
	pointers [2]uint64
}

func (m *Mismatch) Error() string {
	text := fmt.Sprintf("%s: at %s, lane %d of %s: expected %s, got %s", m.Damage, m.Observer, m.Lane, m.Register, m.Want, m.Got)
	switch {
	case m.Damage == NewUndefined:
		text = fmt.Sprintf("%s: %s", m.Damage, m.Got)
	case m.Register == "":
		text = fmt.Sprintf("%s: expected %s, got %s", m.Damage, m.Want, m.Got)
	case m.Operand < 0 && m.Lane == 0:
		text = fmt.Sprintf("%s: at %s, %s: expected %s, got %s", m.Damage, m.Observer, m.Register, m.Want, m.Got)
	}
	if m.Thread > 0 {
		text += fmt.Sprintf(" in thread %d", m.Thread)
	}
	if m.FlagOnly {
		text += " (the value is still there, but a killed or dead flag has ended it)"
	}
	return text
}

// differ returns the first lane in which got lacks a defined bit of want, or nil. If lenient,
// poison in got matches anything.
func differ(want, got target.Value, lenient bool) *Mismatch {
	for i, w := range want.Bits {
		wrong := (w ^ got.Bits[i]) &^ want.Poison[i]
		if lenient {
			wrong &^= got.Poison[i]
		}
		if wrong == 0 {
			continue
		}
		lane := i / laneSize
		m := &Mismatch{
			Damage: WrongValue, Lane: lane,
			Want: show(want.Slice(lane*laneSize, laneSize)), Got: show(got.Slice(lane*laneSize, laneSize)),
		}
		if wrong&got.Poison[i] != 0 {
			m.Damage = LostValue
		}
		return m
	}
	return nil
}

// show writes one lane in hexadecimal or, if a digit is only partly defined, in binary.
func show(v target.Value) string {
	if !anyDefined(v) {
		return "undef"
	}
	w := v.Word()
	text, bits := []byte("0x"), 4
	for shift := 0; shift < 8*len(v.Bits); shift += 4 {
		if digit := w.Poison >> shift & 15; digit != 0 && digit != 15 {
			text, bits = []byte("0b"), 1
		}
	}
	for shift := 8*len(v.Bits) - bits; shift >= 0; shift -= bits {
		if digit := w.Shr(shift).Zext(bits); digit.Poison != 0 {
			text = append(text, '?')
		} else {
			text = append(text, "0123456789abcdef"[digit.Bits])
		}
	}
	return string(text)
}

// Lanes shows v lane by lane, lowest first.
func Lanes(v target.Value) string {
	var lanes []string
	for off := 0; off < len(v.Bits); off += laneSize {
		lanes = append(lanes, show(v.Slice(off, laneSize)))
	}
	return "[" + strings.Join(lanes, " ") + "]"
}
