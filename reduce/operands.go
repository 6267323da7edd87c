package reduce

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// dropOperandsFunc deletes operands right of the "=", and keeps the ties pointing at their defs.
func (d *draft) dropOperandsFunc(in *mir.Instr, drop func(k int, o *mir.Operand) bool) {
	var kept []mir.Operand
	place := make([]int16, len(in.Ops)) // 1 + the new index, or 0
	for k := range in.Ops {
		if o := &in.Ops[k]; k < in.NumDefs || !drop(k, o) {
			kept, place[k] = append(kept, *o), int16(len(kept)+1)
		} else if o.IsDef() {
			d.lose(o)
		}
	}
	if len(kept) == len(in.Ops) {
		return
	}
	for k := range kept {
		if tied := kept[k].Tied; tied > 0 && int(tied) <= len(place) {
			kept[k].Tied = place[tied-1]
		}
	}
	in.Ops = kept
}

// dropOperands deletes implicit operands, and the parts of a REG_SEQUENCE.
func dropOperands(d *draft) {
	for _, in := range d.backward {
		if in.Opcode == "REG_SEQUENCE" && len(in.Ops) > 3 {
			d.dropUnreadParts(in)
		} else if in.Opcode != "BUNDLE" && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Has(mir.Implicit) }) {
			free := 0 // an operand in one of an asm's groups is for dropAsmOperands
			if groups := in.AsmGroups(nil); len(groups) > 0 {
				free = groups[len(groups)-1].End
			}
			d.dropOperandsFunc(in, func(k int, o *mir.Operand) bool { return k >= free && d.mayBeOptional(in, o) && d.take(in.Line, k) })
		}
	}
}

// dropUnreadParts deletes the sources of a REG_SEQUENCE whose lanes nothing reads.
func (d *draft) dropUnreadParts(seq *mir.Instr) {
	if d.base.instrs > 4*smallCase {
		return
	}
	def, t := seq.Ops[0], d.base.target
	isRead := func(index string) bool {
		for in := range d.f.Instrs {
			for _, o := range in.Ops {
				if o.Text != def.Text || !o.Reads() {
					continue
				}
				if t == nil {
					return true
				}
				if part, read := t.Lanes(def.Class, index), t.Lanes(def.Class, o.Sub); part == nil || read == nil || target.Overlap(part.Spans, read.Spans) {
					return true
				}
			}
		}
		return false
	}
	left, dropping := len(seq.Ops)/2, false
	d.dropOperandsFunc(seq, func(k int, _ *mir.Operand) bool {
		if k%2 == 1 && k+1 < len(seq.Ops) {
			if dropping = !isRead(strings.TrimPrefix(seq.Ops[k+1].Text, "%subreg.")) && d.take(seq.Line, k) && left > 1; dropping {
				left--
			}
		}
		return dropping
	})
}

// mayBeOptional reports whether o is an implicit operand that the opcode does not demand.
func (d *draft) mayBeOptional(in *mir.Instr, o *mir.Operand) bool {
	switch {
	case !o.Has(mir.Implicit):
		return false
	case o.Kind == mir.Virt, in.Opcode == "COPY", in.Opcode == "KILL", isImplicitDef(in), in.IsAsm():
		return true
	}
	desc := d.describe(in)
	if desc == nil { // opcodes mostly demand special registers, which have no number
		return strings.ContainsFunc(o.Text, unicode.IsDigit)
	}
	reg, demanded := d.base.target.Phys(o.Text), desc.Uses
	if o.IsDef() {
		demanded = desc.Defs
	}
	// A spill's description does not list the stack pointer, which nothing in the function defines.
	if d.isSpill(in) && slices.ContainsFunc(target.UnitsOf(d.base.target, o.Text), func(unit string) bool { return d.facts.undefined[unit] }) {
		return false
	}
	return reg != nil && !slices.ContainsFunc(demanded, func(r *target.PhysReg) bool { return target.Overlap(r.Spans, reg.Spans) })
}

// describe returns LLVM's description of an opcode, or nil.
func (d *draft) describe(in *mir.Instr) *target.InstrDesc {
	if d.base.target == nil {
		return nil
	}
	return d.base.target.DescribeInstr(in)
}

// isSpill reports whether in is a pseudo that loads from a stack slot or stores to one.
func (d *draft) isSpill(in *mir.Instr) bool {
	desc := d.describe(in)
	return desc != nil && desc.Pseudo && (desc.Loads || desc.Stores) && slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Stack })
}

// dropAnnotations deletes what only describes an instruction: its flags, its memory operands, its
// debug location and its symbols. A callee in the IR section becomes an external symbol.
func dropAnnotations(d *draft) {
	for _, in := range d.backward {
		if in.Flags != "" && d.take(in.Line, -1) {
			in.Flags = ""
		}
		// A generic access or a spill is defined by its memory operand.
		if in.Mem != "" && !strings.HasPrefix(in.Opcode, "G_") && !d.isSpill(in) && d.take(in.Line, -2) {
			in.Mem = ""
		}
		isCall := slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.RegMask })
		for k := range in.Ops {
			o := &in.Ops[k]
			if _, rest, _ := strings.Cut(o.Text, ") "); o.Kind == mir.Other && strings.HasPrefix(o.Text, "target-flags(") {
				if n, err := strconv.ParseInt(rest, 10, 64); err == nil && d.take(in.Line, k) {
					*o = mir.Operand{Kind: mir.Imm, Imm: n}
				}
			} else if o.Kind == mir.Global && isCall && d.take(in.Line, k) {
				o.Kind, o.Text = mir.Symbol, strings.Replace(o.Text, "@", "&", 1)
			}
		}
		if n := len(in.Ops); n > 0 && !in.IsDebug() && (in.Ops[n-1].Kind == mir.Attr || in.Ops[n-1].Kind == mir.Meta) {
			d.dropOperandsFunc(in, func(k int, o *mir.Operand) bool {
				return (o.Kind == mir.Attr || o.Kind == mir.Meta && in.IsAsm()) && d.take(in.Line, k)
			})
		}
	}
}

// dropFlags clears the flags of operands that are true without them.
func dropFlags(d *draft) {
	for i, flag := range []mir.Flags{mir.Dead, mir.Killed, mir.Renamable} {
		for _, in := range d.backward {
			for k := range in.Ops {
				if o := &in.Ops[k]; o.Has(flag) && d.take(in.Line, 3*k+i) {
					o.Flags &^= flag
				}
			}
		}
	}
}

// zeroImmediates replaces large numbers by 0. Below 32 a number is as likely to be a condition, a
// mask or a scale, and is short anyway.
func zeroImmediates(d *draft) { d.replaceImmediates(32, func() int64 { return 0 }) }

// shrinkImmediates replaces them by small ones that differ from each other. Below 256 a number may
// be a field that takes 0 and few others, such as a shift by halfwords, which the verifier does not check.
func shrinkImmediates(d *draft) {
	used := map[int64]bool{0: true}
	for in := range d.f.Instrs {
		for _, o := range in.Ops {
			used[o.Imm] = used[o.Imm] || !in.IsAsm() && (o.Kind == mir.Imm || o.Kind == mir.TypedImm)
		}
	}
	d.replaceImmediates(256, func() (n int64) {
		for used[n] && n < 9 {
			n++
		}
		used[n] = true
		return n
	})
}

// structural are the prefixes of the opcodes whose numbers are indices, sizes or layouts, not values.
var structural = strings.Fields(`INLINEASM STACKMAP PATCHPOINT STATEPOINT FAULTING_OP SUBREG_TO_REG INSERT_SUBREG
	EXTRACT_SUBREG REG_SEQUENCE DBG_ G_`)

// replaceImmediates replaces the numbers from least up, and from 32 up where one is all that an instruction reads.
func (d *draft) replaceImmediates(least int64, value func() int64) {
	for _, in := range d.backward {
		setup, destroy := target.GuessCallFrame(in)
		if setup || destroy || in.Opcode != "G_CONSTANT" && slices.ContainsFunc(structural, func(p string) bool { return strings.HasPrefix(in.Opcode, p) }) {
			continue
		}
		least := least
		if in.NumDefs == 1 && (len(in.Ops) == 2 || len(in.Ops) > 2 && in.Ops[2].Has(mir.Implicit)) {
			least = 32
		}
		for k := range in.Ops {
			switch o := &in.Ops[k]; {
			case o.Kind != mir.Imm && o.Kind != mir.TypedImm, -2 < o.Imm && o.Imm < least, !d.take(in.Line, k):
			case o.Kind == mir.Imm:
				o.Imm, o.Comment = value(), ""
			default:
				width, _, _ := strings.Cut(o.Text, " ")
				o.Imm = value()
				o.Text = width + " " + strconv.FormatInt(o.Imm, 10)
			}
		}
	}
}
