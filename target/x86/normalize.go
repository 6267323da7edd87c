package x86

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// normalize rewrites the instructions whose operands do not say what they read and write.
func normalize(before, after *target.Code) (b, a *mir.Func) {
	b, a = nameX87Registers(before, after)
	return withoutStackProbes(b), withoutStackProbes(spellOutVZeroUpper(a))
}

// isStackProbe reports whether in calls a function such as __chkstk, which touches as many bytes of the
// stack as the accumulator says.
func isStackProbe(in *mir.Instr) bool {
	return strings.HasPrefix(in.Opcode, "CALL") && len(in.Ops) > 0 && in.Ops[0].Kind == mir.Symbol &&
		!slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.RegMask }) &&
		slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsUse() && (o.Text == "$rax" || o.Text == "$eax") })
}

// withoutStackProbes replaces each with what it does to the registers. Those of 32-bit Windows also allocate.
func withoutStackProbes(f *mir.Func) *mir.Func {
	if !slices.ContainsFunc(f.Blocks, func(b *mir.Block) bool { return slices.ContainsFunc(b.Instrs, isStackProbe) }) {
		return f
	}
	f = f.Clone()
	for in := range f.Instrs {
		if !isStackProbe(in) {
			continue
		}
		text := "CMP8rr undef $al, undef $cl, " + setsFlags // the flags are lost
		if name := in.Ops[0].Text; name == "&_chkstk" || name == "&_alloca" {
			text = "$esp = SUB32rr $esp, $eax, " + deadFlags
		}
		effect := target.ParseShape(text)[0]
		effect.Flags, effect.Line = in.Flags, in.Line
		*in = *effect
	}
	return f
}

// refuse turns down the generic MIR that lacks what selection adds: the conversions to and from the 80
// bits of an x87 register, and the base of a segment. It also turns down Windows' frame address, which
// is a fixed stack object whose offset means nothing.
func refuse(code *target.Code) error {
	for _, b := range code.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			if in.Opcode == "LEA64r" && len(in.Ops) > 1 && strings.HasPrefix(in.Ops[1].Text, "%fixed") && takesFrameAddress(code.Func) {
				return errors.New("the address of the frame is not modelled")
			}
			if !slices.ContainsFunc(in.Operands, func(o target.Operand) bool { return o.Bits > 0 }) {
				continue
			}
			if slices.ContainsFunc(in.Operands, func(o target.Operand) bool { return o.Bank == "x87" || o.Bits == 8*x87Bytes }) {
				return errors.New("x87 values are not modelled in generic MIR")
			}
			if strings.Contains(in.Mem, "addrspace 25") {
				return errors.New("segments are not modelled in generic MIR")
			}
		}
	}
	return nil
}

func takesFrameAddress(f *mir.Func) bool {
	info := f.Field("frameInfo")
	return info != nil && strings.Contains(info.Text, "isFrameAddressTaken: true")
}

// spellOutVZeroUpper follows each VZEROUPPER with a move that zeroes the upper half of each YMM register
// that f names. LLVM lists those as defs, but the lower halves keep their values.
func spellOutVZeroUpper(f *mir.Func) *mir.Func {
	var named [16]bool
	found := false
	for in := range f.Instrs {
		if in.Opcode == "VZEROUPPER" {
			found = true
			continue
		}
		for k := range in.Ops {
			if name := in.Ops[k].Text; strings.HasPrefix(name, "$ymm") || strings.HasPrefix(name, "$zmm") {
				if n, ok := target.Numbered(name[4:], "", len(named)); ok {
					named[n] = true
				}
			}
		}
	}
	if !found {
		return f
	}
	f = f.Clone()
	for _, b := range f.Blocks {
		for i, in := range slices.Backward(b.Instrs) {
			for n := 0; n < len(named) && in.Opcode == "VZEROUPPER"; n++ {
				if named[n] {
					b.Instrs = slices.Insert(b.Instrs, i+1, target.ParseShape(fmt.Sprintf("$xmm%d = VMOVAPSrr $xmm%[1]d", n))...)
				}
			}
		}
	}
	return f
}
