package oracle

import (
	"errors"
	"slices"
	"strings"

	"mirfuzz/target"
)

// checkFreezes looks for a value that the input defines by freezing poison, and that the output leaves
// poison. What a freeze gives is its own choice, so only what is the same for two choices counts.
func (c *comparison) checkFreezes(inputs []*input) *Mismatch {
	defer func() { c.freezeTo = 0 }()
	var first *Mismatch
	for c.freezeTo = 1; c.freezeTo <= 3; c.freezeTo++ {
		m, ok := errors.AsType[*Mismatch](c.runBoth(inputs))
		if !ok || m.Damage != LostValue || c.log.broken+c.log.guess != "" || len(c.log.turns) > 0 ||
			first != nil && (m.Want != first.Want || m.Before != first.Before || m.Operand != first.Operand) {
			return nil
		}
		first = m
	}
	return first
}

// freeze follows a G_FREEZE, which has handed on its poison.
func (m *machine) freeze() {
	v := m.exec.Values[0]
	for i, p := range v.Poison {
		m.c.log.froze = m.c.log.froze || p != 0 && m.input
		if m.c.freezeTo != 0 {
			chosen := [...]byte{1: 0, 2: 0xFF, 3: byte(mix(uint64(m.steps), uint64(i)))}[m.c.freezeTo]
			v.Bits[i], v.Poison[i] = v.Bits[i]&^p|chosen&p, 0
		}
	}
}

// elementMoves are the generic opcodes that hand on each element as it is, poison or not.
var elementMoves = []string{
	"G_BUILD_VECTOR", "G_CONCAT_VECTORS", "G_INSERT_VECTOR_ELT", "G_EXTRACT_VECTOR_ELT", "G_SHUFFLE_VECTOR",
	"G_MERGE_VALUES", "G_UNMERGE_VALUES", "G_SELECT", "G_ANYEXT", "G_STORE",
}

// spreadPoison follows a generic instruction that computes. G_IMPLICIT_DEF stands both for IR's undef,
// of which a zero extension has some defined bits, and for its poison, of which it has none.
func (m *machine) spreadPoison(s *step) {
	readsPoison := false
	for k, access := range s.access {
		if access == read {
			_, defined := hashValue(m.exec.Values[k], s.in.Operands[k].Bits)
			readsPoison = readsPoison || !defined
		}
	}
	if !readsPoison {
		return
	}
	m.c.log.unsure = true
	if !m.guess(s.in.Opcode + " reads a value that may be poison in the IR") {
		return
	}
	for k, access := range s.access {
		if access == write {
			poison(m.exec.Values[k], m.salt())
		}
	}
}

// isComputedNaN reports whether a result has a byte that is only partly poison, as a NaN that was computed has.
func isComputedNaN(v target.Value) bool {
	return slices.ContainsFunc(v.Poison, func(p byte) bool { return p != 0 && p != 0xFF })
}

// isFloat reports whether in is floating-point arithmetic.
func (c *compiler) isFloat(in *target.Instr) bool {
	if strings.HasPrefix(in.Opcode, "G_") {
		return strings.HasPrefix(in.Opcode, "G_F") && !slices.Contains([]string{"G_FREEZE", "G_FSHL", "G_FSHR", "G_FRAME_INDEX", "G_FENCE", "G_FCONSTANT"}, in.Opcode)
	}
	d := c.code.Target.DescribeInstr(in.Instr)
	return in.Op.Kind == target.Real && d != nil && d.RaisesFPException
}
