package target

import (
	"slices"

	"mirfuzz/mir"
)

// Guess returns the target of a file that names none: the only one that has all of its physical
// registers and classes. It returns nil if none has, or several have.
func Guess(file *mir.File) *Target {
	// The older snapshots are read only if no newest one fits.
	for _, all := range []bool{false, true} {
		var found []*Target
		for _, t := range targets {
			snapshots := t.Snapshots[:1]
			if all {
				snapshots = t.Snapshots
			}
			if t.recognizes(file, snapshots) {
				found = append(found, t)
			}
		}
		if len(found) == 1 {
			return found[0]
		}
		if len(found) > 1 {
			break
		}
	}
	return nil
}

// recognizes reports whether the file has something of t's, and nothing that the snapshots lack.
func (t *Target) recognizes(file *mir.File, snapshots []Snapshot) bool {
	described := func(has func(*Description) bool) bool {
		return slices.ContainsFunc(snapshots, func(s Snapshot) bool { return has(s.Load()) })
	}
	var ownRegister, ownOpcode bool
	var otherOpcodes []string
	for _, f := range file.Funcs {
		for in := range f.Instrs {
			if t.Semantics.Lookup(in.Opcode) != nil {
				ownOpcode = true
			} else if t.opcode(in.Opcode) == nil {
				otherOpcodes = append(otherOpcodes, in.Opcode)
			}
			for k := range in.Ops {
				if o := &in.Ops[k]; o.Kind == mir.Phys {
					if !described(func(d *Description) bool { return d.Register(o.Text[1:]) != 0 }) {
						return false
					}
					ownRegister = true
				}
			}
		}
		for _, reg := range f.VirtRegs() {
			switch {
			case reg.Class == "" || reg.Class == "_":
			case described(func(d *Description) bool { return d.Class(baseClass(reg.Class)) != nil }):
				ownRegister = true
			case reg.Type == "":
				return false
			}
		}
	}
	// Other backends have registers of the same names, such as RISC-V's x10.
	return ownOpcode || ownRegister && !slices.ContainsFunc(otherOpcodes, func(opcode string) bool {
		return !described(func(d *Description) bool { return d.Opcode(opcode) != nil })
	})
}
