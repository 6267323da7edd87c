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
	// Operand is the index in Before of the operand that was read, and Register its text.
	Operand  int
	Register string
	// Lane counts the operand's 32-bit lanes from 0.
	Lane int
	// Want and Got are that lane's values in hexadecimal, with "?" for an undefined digit.
	// For WrongPath they are the observers.
	Want, Got string
	// FlagOnly says that the output would be right without its killed and dead flags.
	FlagOnly bool
	// Run is the number of the run, which Trace takes.
	Run int
}

func (m *Mismatch) Error() string {
	text := fmt.Sprintf("%s: at %s, lane %d of %s: expected %s, got %s", m.Damage, m.Observer, m.Lane, m.Register, m.Want, m.Got)
	if m.Damage == WrongPath {
		text = fmt.Sprintf("%s: expected %s, got %s", m.Damage, m.Want, m.Got)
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
			Want: hex(want.Slice(lane*laneSize, laneSize)), Got: hex(got.Slice(lane*laneSize, laneSize)),
		}
		if wrong&got.Poison[i] != 0 {
			m.Damage = LostValue
		}
		return m
	}
	return nil
}

// hex shows one lane.
func hex(v target.Value) string {
	if !anyDefined(v) {
		return "undef"
	}
	text := []byte("0x")
	w := v.Word()
	for shift := 8*len(v.Bits) - 4; shift >= 0; shift -= 4 {
		if w.Poison>>shift&15 != 0 {
			text = append(text, '?')
		} else {
			text = append(text, "0123456789abcdef"[w.Bits>>shift&15])
		}
	}
	return string(text)
}

// Lanes shows v lane by lane, lowest first.
func Lanes(v target.Value) string {
	var lanes []string
	for off := 0; off < len(v.Bits); off += laneSize {
		lanes = append(lanes, hex(v.Slice(off, laneSize)))
	}
	return "[" + strings.Join(lanes, " ") + "]"
}
