package gen

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A shape is a target's shape, parsed.
type shape struct {
	instrs   []shapeInstr
	holes    []hole
	features Set    // that it needs
	result   *class // of the last value that it defines, or nil
	opaque   bool   // it reads nothing but what it makes OPAQUE
	calls    bool
	// readsFlags says that it has an implicit use of a status register.
	readsFlags bool
	fills      int // how many of its slots have a fill
	// fixed are the data registers that it names outright.
	fixed []ref
}

// A hole is a named register of a shape.
type hole struct {
	name            string
	class           *class
	read, def, temp bool // read means: before any def
}

type shapeInstr struct {
	*mir.Instr
	slots []slot
}

// A slot says how an operand is filled: by a hole, by a function, or as it stands.
type slot struct {
	hole int // or -1
	fill func(Choices) mir.Operand
}

// parseShape returns nil if the shape needs a class that this generator lacks.
func (g *Generator) parseShape(text string) *shape {
	s := &shape{}
	for _, in := range target.ParseShape(text) {
		si := shapeInstr{in, make([]slot, len(in.Ops))}
		for k := range in.Ops {
			o := &in.Ops[k]
			si.slots[k] = slot{hole: -1, fill: filler(o)}
			if si.slots[k].fill != nil {
				s.fills++
			}
			if o.Has(mir.EarlyClobber) {
				s.features |= earlyClobber
			}
			switch o.Kind {
			case mir.RegMask:
				mask, _ := g.target.Mask(o.Text)
				s.calls, g.calleeSaved = true, append(g.calleeSaved, mask.Ever...)
			case mir.Phys:
				s.readsFlags = s.readsFlags || o.IsUse() && g.target.Phys(o.Text).Role == target.Status
				if r := g.physRef(nil, o.Text); g.target.Phys(o.Text).Role == target.Data {
					s.fixed = append(s.fixed, r)
				}
			case mir.Virt:
				if si.slots[k].hole = s.addHole(g, in, o); si.slots[k].hole < 0 {
					return nil
				}
			}
		}
		s.instrs = append(s.instrs, si)
	}
	s.opaque = !slices.ContainsFunc(s.holes, func(h hole) bool { return h.read })
	return s
}

func (s *shape) addHole(g *Generator, in *mir.Instr, o *mir.Operand) int {
	i := slices.IndexFunc(s.holes, func(h hole) bool { return h.name == o.Text })
	if i >= 0 {
		return i
	}
	h := hole{name: o.Text, class: g.byKey[holeKey(o)], def: o.IsDef(), temp: strings.HasPrefix(o.Text, "%t")}
	if h.class == nil {
		return -1
	}
	h.read = slices.ContainsFunc(in.Ops, func(use mir.Operand) bool { return use.IsUse() && use.Text == o.Text })
	if h.def && !h.temp {
		s.result = h.class
	}
	s.features |= h.class.feature
	s.holes = append(s.holes, h)
	return len(s.holes) - 1
}

func holeKey(o *mir.Operand) string {
	if o.Type != "" {
		return o.Type
	}
	return o.Class
}

// filler returns the function that fills o if it is a hole for an immediate, else nil.
func filler(o *mir.Operand) func(Choices) mir.Operand {
	name, args, _ := strings.Cut(strings.TrimSuffix(o.Text, ")"), "(")
	if o.Kind != mir.Other {
		return nil
	}
	var lo, hi int
	_, _ = fmt.Sscanf(args, "%d, %d", &lo, &hi) // each kind reads as many as it has
	switch name {
	case "range":
		return func(ch Choices) mir.Operand { return imm(int64(lo + ch.Intn(hi-lo+1))) }
	case "any":
		return func(ch Choices) mir.Operand { return imm(constant(ch, lo)) }
	case "const":
		return func(ch Choices) mir.Operand {
			n := constant(ch, lo)
			return mir.Operand{Kind: mir.TypedImm, Imm: n, Text: "i" + args + " " + strconv.FormatInt(n, 10)}
		}
	case "oneof":
		var options []mir.Operand
		for text := range strings.SplitSeq(args, "|") {
			options = append(options, target.ParseShape("OP " + text)[0].Ops[0])
		}
		return func(ch Choices) mir.Operand { return pick(ch, options) }
	}
	return nil
}

// constant returns a signed number of this many bits: small, a bit, a mask, or any.
func constant(ch Choices, bits int) int64 {
	var n int64
	switch ch.Intn(8) {
	case 0, 1:
		n = int64(ch.Intn(9))
	case 2:
		n = -int64(1 + ch.Intn(16))
	case 3:
		n = 1 << ch.Intn(bits)
	case 4:
		n = (1<<(1+ch.Intn(bits)) - 1) << (ch.Intn(2) * ch.Intn(bits))
	default:
		for range (bits + 7) / 8 {
			n = n<<8 | int64(ch.Intn(256))
		}
	}
	return n << (64 - bits) >> (64 - bits)
}
