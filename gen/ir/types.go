package ir

import (
	"fmt"
	"math/big"
	"strconv"
	"strings"
)

// A typ is an integer, or a vector of integers. Floats and pointers live only inside one step.
type typ struct {
	// lanes is 0 for a scalar.
	lanes, bits int
}

var i1, i8, i16, i32, i64, i128 = typ{bits: 1}, typ{bits: 8}, typ{bits: 16}, typ{bits: 32}, typ{bits: 64}, typ{bits: 128}

func (t typ) String() string { return t.of(fmt.Sprint("i", t.bits)) }

// of spells the type with t's lanes and another element.
func (t typ) of(element string) string {
	if t.lanes == 0 {
		return element
	}
	return fmt.Sprintf("<%d x %s>", t.lanes, element)
}

// mangled is the type as it stands in the name of an intrinsic.
func (t typ) mangled() string {
	if t.lanes == 0 {
		return t.String()
	}
	return fmt.Sprintf("v%di%d", t.lanes, t.bits)
}

func (t typ) size() int             { return max(1, t.lanes) * t.bits }
func (t typ) element() typ          { return typ{bits: t.bits} }
func (t typ) withBits(bits int) typ { return typ{t.lanes, bits} }
func (t typ) allLanes() laneSet     { return 1<<max(1, t.lanes) - 1 }

// parseType reads a type from a target's tables.
func parseType(text string) (t typ) {
	if _, err := fmt.Sscanf(text, "<%d x i%d>", &t.lanes, &t.bits); err != nil {
		if _, err := fmt.Sscanf(text, "i%d", &t.bits); err != nil {
			panic("gen/ir: a target's tables have the type " + text)
		}
	}
	return t
}

// A laneSet has bit i for lane i. A scalar has one lane.
type laneSet uint64

// A value is an argument, a constant or the result of an instruction.
type value struct {
	typ
	name string
	// poison holds the lanes that may be poison, or frozen poison.
	poison laneSet
	used   bool
	// bank is the constraint of the asm output that it is, if it is one.
	bank string
}

// String spells the value as an operand, with its type.
func (v *value) String() string { return v.typ.String() + " " + v.name }

// splat returns the constant with n in each lane.
func splat(t typ, n int64) *value { return constantOf(t, func() *big.Int { return big.NewInt(n) }) }

// lowBits returns the constant whose n low bits are set in each lane, or with inverted all the others.
func lowBits(t typ, n int, inverted bool) *value {
	mask := new(big.Int).Lsh(big.NewInt(-1), uint(n))
	if !inverted {
		mask.Not(mask)
	}
	return constantOf(t, func() *big.Int { return mask })
}

func constantOf(t typ, lane func() *big.Int) *value {
	spell := func() string {
		modulus := new(big.Int).Lsh(big.NewInt(1), uint(t.bits))
		n := new(big.Int).Mod(lane(), modulus)
		if t.bits > 1 && n.Bit(t.bits-1) == 1 {
			n.Sub(n, modulus)
		}
		return n.String()
	}
	if t.lanes == 0 {
		return &value{typ: t, name: spell()}
	}
	lanes := make([]string, t.lanes)
	for i := range lanes {
		lanes[i] = t.element().String() + " " + spell()
	}
	return &value{typ: t, name: "<" + strings.Join(lanes, ", ") + ">"}
}

// constant returns a constant of the kinds that backends treat specially.
func (b *builder) constant(t typ) *value {
	lane := func() *big.Int {
		power := func() *big.Int { return new(big.Int).Lsh(big.NewInt(1), uint(b.bitPosition(t))) }
		switch b.ch.Intn(8) {
		case 0:
			return big.NewInt(int64(b.ch.Intn(3)))
		case 1:
			return big.NewInt(-1)
		case 2:
			return big.NewInt(int64(b.ch.Intn(81) - 16))
		case 3:
			return power()
		case 4:
			return new(big.Int).Sub(power(), big.NewInt(1))
		case 5:
			return new(big.Int).Neg(power())
		case 6:
			return new(big.Int).Lsh(big.NewInt(int64(b.ch.Intn(256)-128)), uint(b.bitPosition(t)))
		}
		return big.NewInt(int64(b.ch.Intn(1<<16)) * 0x9E3779B97F4A7 >> b.ch.Intn(48))
	}
	if t.lanes > 0 && !b.oneIn(3) {
		n := lane()
		return constantOf(t, func() *big.Int { return n })
	}
	return constantOf(t, lane)
}

// neighbour returns a scalar plus or minus one.
func (b *builder) neighbour(v *value) *value {
	step := pick(b, []int64{1, -1})
	if n, err := strconv.ParseInt(v.name, 10, 64); err == nil {
		return splat(v.typ, n+step)
	}
	return b.binary("add", v, splat(v.typ, step))
}

// bitPosition returns the number of a bit of t's lanes, often one at the edge of a half or a byte.
func (b *builder) bitPosition(t typ) int {
	return pick(b, []int{t.bits / 2, t.bits - 1, 8, 16, 1, b.ch.Intn(t.bits), b.ch.Intn(t.bits)}) % t.bits
}
