package oracle

import "errors"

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
