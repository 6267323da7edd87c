package target

import (
	"strconv"
	"strings"
	"sync"
)

type unitsKey struct {
	description *Description
	reg         string
}

var unitNames sync.Map

// UnitsOf names the register units of a physical register, such as "$w3". Two registers overlap if they
// have a unit in common. If t is nil, or its description lacks the register, the units are guessed
// from the name. The slice is shared.
func UnitsOf(t *Target, reg string) []string {
	if t == nil {
		return guessUnits(reg)
	}
	d := t.Description()
	if known, ok := unitNames.Load(unitsKey{d, reg}); ok {
		return known.([]string)
	}
	var names []string
	if number := d.Register(reg[1:]); number != 0 {
		for _, unit := range d.Units(number) {
			names = append(names, "$"+strconv.Itoa(unit))
		}
	}
	if names == nil {
		names = guessUnits(reg)
	}
	unitNames.Store(unitsKey{d, strings.Clone(reg)}, names)
	return names
}
