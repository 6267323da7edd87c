package reduce

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// castSources is how many of the scalars before an instruction castEarlier tries in its place.
const castSources = 3

// castEarlier replaces a generic instruction by a cast of an earlier scalar of its block, and deletes the
// instructions that only it read. So it skips what useSource cannot: a change of type, or a second result.
// It leaves a legalized function alone, since the cast may not be legal.
//
//	%1:_(s8) = G_ROTL %0, %0             %1:_(s8) = G_ROTL %0, %0
//	%2:_(s1) = G_ICMP eq, %1, %0   =>
//	%3:_(s32) = G_ZEXT %2                %3:_(s32) = G_ZEXT %1
func castEarlier(d *draft) {
	if d.f.Get("legalized") == "true" {
		return
	}
	regs := d.usages()
	for _, b := range d.f.Blocks {
		for i, in := range slices.Backward(b.Instrs) {
			def := usedScalar(in, regs)
			if _, gone := d.removed[in]; gone || def == nil || !strings.HasPrefix(in.Opcode, "G_") || in.IsPHI() {
				continue
			}
			before := b.Instrs[max(0, i-smallCase):i]
			for k, src := range lastScalars(before, regs) {
				if opcode := castOpcode(src, def); d.take(in.Line, k) {
					d.removeFeeders(before, in, src, regs)
					*in = mir.Instr{Opcode: opcode, Line: in.Line, NumDefs: 1, Ops: []mir.Operand{*def, {Kind: mir.Virt, Text: src.Text, Class: src.Class, Type: src.Type}}}
					break
				}
			}
		}
	}
}

// lastScalars returns the defs of the last few scalars that some instructions give, the latest first.
func lastScalars(instrs []*mir.Instr, regs usages) (defs []*mir.Operand) {
	for _, in := range slices.Backward(instrs) {
		if def := usedScalar(in, regs); def != nil && !isImplicitDef(in) && len(defs) < castSources {
			defs = append(defs, def)
		}
	}
	return defs
}

// removeFeeders deletes those of some instructions whose value only user reads, but for the def of kept.
func (d *draft) removeFeeders(instrs []*mir.Instr, user *mir.Instr, kept *mir.Operand, regs usages) {
	for _, in := range instrs {
		def, reads := usedScalar(in, regs), 0
		for _, o := range user.Ops {
			if def != nil && o.IsUse() && o.Text == def.Text {
				reads++
			}
		}
		if reads > 0 && def != kept && reads == regs[def.Text].uses {
			d.remove(in, false)
		}
	}
}

// usedScalar returns the def of a generic scalar, if that is the only result of in that is read. Otherwise it returns nil.
func usedScalar(in *mir.Instr, regs usages) (def *mir.Operand) {
	for k := range in.Ops {
		if o := &in.Ops[k]; o.IsDef() && (o.Kind != mir.Virt || regs[o.Text].uses > 0) {
			if def != nil || scalarBits(o) == 0 {
				return nil
			}
			def = o
		}
	}
	return def
}

// scalarBits returns the width of a generic scalar, or 0 for any other operand.
func scalarBits(o *mir.Operand) int {
	bits, _ := strconv.Atoi(strings.TrimLeft(o.Type, "si"))
	return bits
}

func castOpcode(from, to *mir.Operand) string {
	switch {
	case scalarBits(from) > scalarBits(to):
		return "G_TRUNC"
	case scalarBits(from) < scalarBits(to):
		return "G_ZEXT"
	}
	return "COPY"
}
