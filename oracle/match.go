package oracle

import (
	"errors"
	"fmt"
	"slices"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// An event is one execution of an observer of the input.
type event struct {
	*observer
	off int // in the trace
}

var errTraceEnded = errors.New("the input's trace ends here")

func (c *comparison) record(obs *observer, values []target.Value) error {
	if e := (event{obs, len(c.trace.Bits)}); c.floats(obs) {
		c.recordFloating(e)
	} else {
		c.events = append(c.events, e)
	}
	for _, k := range obs.reads {
		c.trace.Bits = append(c.trace.Bits, values[k].Bits...)
		c.trace.Poison = append(c.trace.Poison, values[k].Poison...)
		poisonPadding(c.trace.Poison[len(c.trace.Poison)-len(values[k].Poison):], obs.in.Operands[k].Bits)
	}
	return nil
}

// poisonPadding marks the bits that round each element of a type, such as s1, up to whole bytes.
func poisonPadding(poison []byte, bits int) {
	if bits%8 == 0 {
		return
	}
	for top := bits / 8; top < len(poison); top += bits/8 + 1 {
		poison[top] |= 0xFF << (bits % 8)
	}
}

// match checks an event of the output against the input's next one.
func (c *comparison) match(obs *observer, values []target.Value) error {
	if c.floats(obs) {
		return c.matchFloating(obs, values)
	}
	if c.next == len(c.events) {
		return errTraceEnded
	}
	e := c.events[c.next]
	c.next++
	if e.key != obs.key {
		if slices.ContainsFunc(c.in.observers, func(o *observer) bool { return o.loose }) {
			return fmt.Errorf("%s comes where the input has %s, and they may have been moved", obs.name, e.name)
		}
		if e.isCall() || obs.isCall() {
			return fmt.Errorf("%s comes where the input has %s, and calls are not followed", obs.name, e.name)
		}
		return &Mismatch{Damage: WrongPath, Observer: e.name, Before: e.instr(), After: obs.instr(), Want: e.name, Got: obs.name}
	}
	return c.matchOperands(e, obs, values)
}

// matchOperands checks what an observer of the output reads against an event of the input.
func (c *comparison) matchOperands(e event, obs *observer, values []target.Value) error {
	off := e.off
	for i, k := range e.reads {
		o := &e.in.Operands[k]
		want := c.trace.Slice(off, o.Loc.Size)
		if off += o.Loc.Size; e.bytes != nil {
			want = want.Slice(0, e.bytes[i])
		}
		if !anyDefined(want) || o.Role == target.Mode && c.in.relaxed {
			continue
		}
		j, ok := -1, o.Kind == mir.Phys
		if e.bytes != nil {
			if ok = len(obs.reads) == len(e.reads); ok {
				j = obs.reads[i]
			}
		} else if obs.in != nil {
			j, ok = counterpart(e.in, obs.in, k)
		}
		var got target.Value
		switch {
		case !ok || j >= 0 && len(values[j].Bits) < len(want.Bits):
			return fmt.Errorf("the operands of %s do not match the input's", obs.name)
		case j < 0:
			got = c.out.read(o.Loc)
		default:
			got = values[j]
		}
		c.compared = c.compared || o.Role < target.Frame
		if m := differ(want, got, false); m != nil {
			if e.vague || private(want.Word().Bits) {
				return fmt.Errorf("%s reads another value, but it may be another instruction or a stack address", obs.name)
			}
			if m.Damage == LostValue && o.Kind == mir.Phys && c.in.code.Target.MayReserve(o.Loc, m.Lane*laneSize) {
				return fmt.Errorf("%s reads a register that llc may have reserved for itself", obs.name)
			}
			m.Observer, m.Before, m.After, m.Operand, m.Register = e.name, e.instr(), obs.instr(), k, register(o)
			return m
		}
	}
	return nil
}

func (obs *observer) isCall() bool { return obs.in != nil && obs.in.Op.Kind == target.Call }

func (obs *observer) instr() *mir.Instr {
	if obs.in == nil {
		return nil
	}
	return obs.in.Instr
}

func register(o *target.Operand) string {
	return mir.Operand{Kind: o.Kind, Text: o.Text, Sub: o.Sub}.String()
}

func anyDefined(v target.Value) bool {
	return slices.ContainsFunc(v.Poison, func(p byte) bool { return p != 0xFF })
}
