package amdgpu

import (
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A format is the type of a source or a result.
type format struct {
	bits  int
	float bool
}

var (
	b16, b32, b64 = format{16, false}, format{32, false}, format{64, false}
	f16, f32, f64 = format{16, true}, format{32, true}, format{64, true}
	// truth is a thread's bit in a mask.
	truth = format{1, false}
)

// A function computes on up to three sources, whose bits above their formats are zero.
type function func(a, b, c word.Word) word.Word

// An operation is what a VALU opcode computes for one thread, in whichever encoding.
type operation struct {
	result  format
	sources []format
	f       function

	// selects, if it is set, takes the place of f. It also gets the thread's bit of a mask, which is the
	// last source in VOP3 and else VCC. With onlyVCC it is always VCC.
	selects func(a, b, c, bit word.Word) word.Word
	onlyVCC bool
	// carry gives the thread's bit of a second result. If there is a selects, c is the bit that it gets.
	carry function
	// saturated is the integer result under the clamp modifier.
	saturated function
	// keepsHigh says that a result of 16 bits leaves the high half of its register alone on every CPU.
	keepsHigh bool
	// writesExec says that the result, a mask, goes to EXEC too.
	writesExec bool
}

func unary(t format, f word.UnaryOp) operation {
	return operation{result: t, sources: []format{t}, f: func(a, _, _ word.Word) word.Word { return f(a, t.bits) }}
}

func binary(t format, f word.BinaryOp) operation {
	return operation{result: t, sources: []format{t, t}, f: func(a, b, _ word.Word) word.Word { return f(a, b, t.bits) }}
}

func ternary(t format, f function) operation {
	return operation{result: t, sources: []format{t, t, t}, f: f}
}

// nested returns outer(inner(a, b), c).
func nested(t format, inner, outer word.BinaryOp) operation {
	return ternary(t, func(a, b, c word.Word) word.Word { return outer(inner(a, b, t.bits).Zext(t.bits), c, t.bits) })
}

func conversion(to, from format, f func(word.Word) word.Word) operation {
	return operation{result: to, sources: []format{from}, f: func(a, _, _ word.Word) word.Word { return f(a) }}
}

// from returns op with other formats for its sources.
func (op operation) from(sources ...format) operation {
	op.sources = sources
	return op
}

// A vectorISA defines VALU opcodes, and remembers their operations by the name without an encoding.
type vectorISA struct {
	*target.ISA
	operations map[string]*operation
}

// An encoding says where an instruction's modifiers and masks are.
type encoding uint8

const (
	vop2 encoding = iota // VOP1, VOP2 and VOPC: no modifiers, and VCC for masks
	vop3
	sdwa
)

// define adds an operation in all its encodings, under each of the names.
func (v vectorISA) define(names string, op operation) {
	short, long := op.opcode(vop2), op.opcode(vop3)
	for name := range strings.FieldsSeq(names) {
		v.operations[name] = &op
		v.Define(short, name+"_e32")
		v.Define(long, name, name+"_e64")
		if len(op.sources) < 3 && op.sources[0].bits < 64 || strings.Contains(name, "MAC") {
			v.Define(op.opcode(sdwa), name+"_sdwa")
		}
		if op.result.bits == 16 || op.sources[0].bits == 16 {
			v.Define(short, name+"_t16_e32", name+"_fake16_e32")
			v.Define(long, name+"_t16", name+"_fake16", name+"_t16_e64", name+"_fake16_e64", name+"_opsel_e64")
		}
	}
}

func (op *operation) opcode(e encoding) target.Opcode {
	opcode := target.Opcode{Operands: len(op.sources), Threads: target.EachThread, Compares: op.result == truth, Eval: func(x *target.Exec) { op.run(x, e) }}
	if op.writesExec {
		opcode.Writes = execNames
	}
	return opcode
}

// The bits of a source's modifiers.
const (
	modNeg     = 1 << 0
	modAbs     = 1 << 1
	modNegHigh = 1 << 1 // in a packed instruction
	modHigh    = 1 << 2 // op_sel: take the high half
	modHighToo = 1 << 3 // op_sel_hi, or on the first source of a VOP3: write the high half
	modSext    = 1 << 4 // in SDWA; before LLVM 21 it was modNeg on an integer
)

// modified returns how many of the sources come after an operand of modifiers, which follows from the
// number of operands from the first source on. It depends on the CPU and on the release.
func (op *operation) modified(operands int) int {
	switch n := len(op.sources); {
	case n == 1 && !op.sources[0].float:
		if operands > 3 || operands == 3 && !op.result.float {
			return 1
		}
	case operands >= 2*n:
		return n
	case operands == 3 && n == 2 && op.sources[0].float && op.result == truth: // V_CMP_CLASS
		return 1
	}
	return 0
}

// A decoded instruction has the values of its sources, with their modifiers applied.
type decoded struct {
	sources [3]word.Word
	bit     word.Word
	// rest is the index of the first operand after the sources, and end that after the last explicit one.
	rest, end int
	toHigh    bool
}

func (op *operation) decode(x *target.Exec, e encoding) (d decoded, ok bool) {
	n, at := len(op.sources), x.Instr.NumDefs
	d.end = explicit(x)
	masks := 0
	if op.selects != nil && e == vop3 && !op.onlyVCC {
		masks = 1
	}
	modified, selectors := 0, 0
	switch e {
	case vop3:
		modified = op.modified(d.end - at - masks)
	case sdwa:
		modified = min(n, 2)
		selectors = modified
	}
	if at+n+modified+masks+selectors > d.end || at == 0 && op.result != truth {
		x.Fault = x.Instr.Opcode + " has too few operands"
		return d, false
	}
	d.end -= selectors
	for k, t := range op.sources {
		mods := 0
		if k < modified {
			mods = x.Imm(at)
			at++
		}
		w := source(x, at)
		if k < selectors {
			w = selectField(x, d.end+k, w, mods&modSext != 0 || mods&modNeg != 0 && !t.float)
			if mods &^= modSext; !t.float {
				mods &^= modNeg
			}
		}
		if k == 0 && mods&modHighToo != 0 && op.result.bits == 16 {
			d.toHigh, mods = true, mods&^modHighToo
		}
		if mods != 0 {
			w = modify(x, at, w, t, mods)
		}
		d.sources[k] = w.Zext(t.bits)
		at++
	}
	if masks > 0 {
		d.bit = threadBit(x, x.Get(at))
	} else if op.selects != nil {
		d.bit = threadBit(x, x.Status(false).Word())
	}
	d.rest = at + masks
	return d, true
}

// modify applies modifiers to w, the value of operand i.
func modify(x *target.Exec, i int, w word.Word, t format, mods int) word.Word {
	if t.bits == 16 && mods&modHigh != 0 {
		if mods &^= modHigh; len(x.Values[i].Bits) != 2 {
			w = w.Shr(16)
		}
	}
	if mods&^(modNeg|modAbs) != 0 || mods != 0 && !t.float {
		x.Unsupported(i - 1)
	}
	if mods&modAbs != 0 {
		w = word.FAbs(w, t.bits)
	}
	if mods&modNeg != 0 {
		w = word.FNeg(w, t.bits)
	}
	return w
}

func (op *operation) run(x *target.Exec, e encoding) {
	d, ok := op.decode(x, e)
	if !ok {
		return
	}
	a, b, c := d.sources[0], d.sources[1], d.sources[2]
	var w word.Word
	if op.selects != nil {
		w, c = op.selects(a, b, c, d.bit), d.bit
	} else {
		w = op.f(a, b, c)
	}
	if op.result == truth {
		x.Compare(a, b, op.sources[0].bits)
		op.setMask(x, e, threadMask(x, w))
		return
	}
	if op.carry != nil {
		if carry := threadMask(x, op.carry(a, b, c)); x.Instr.NumDefs > 1 {
			x.Set(1, carry)
		} else if e != vop3 {
			x.Status(true).SetWord(carry)
		}
	}
	if e == sdwa {
		d.end -= 2
	}
	if d.rest < d.end {
		w = op.finish(x, &d, w)
	}
	switch {
	case op.result.bits != 16 || len(x.Values[0].Bits) == 2:
	case d.toHigh:
		w = join(word.Word{Poison: 0xFFFF}, w, 16)
	case op.keepsHigh || variantOf(x).generation >= 10:
		w = undefinedAbove(w, 16)
	default:
		w = w.Zext(16)
	}
	if e == sdwa {
		w = placeField(x, d.end, w)
	}
	x.Set(0, w)
}

// setMask writes the result of a compare.
func (op *operation) setMask(x *target.Exec, e encoding, mask word.Word) {
	switch {
	case x.Instr.NumDefs > 0:
		x.Set(0, mask)
	case !op.writesExec, e != vop3 && !strings.Contains(x.Instr.Opcode, "nosdst"):
		x.Status(true).SetWord(mask)
	}
	if op.writesExec {
		setExec(x, mask)
	}
}

// finish applies what follows the sources: clamp, then omod, then op_sel, which MIR leaves 0.
func (op *operation) finish(x *target.Exec, d *decoded, w word.Word) word.Word {
	for i := d.rest + 1; i < d.end; i++ {
		switch omod := x.Imm(i); {
		case omod == 0:
		case i == d.rest+1 && op.result.float:
			factor := [...]float64{1, 2, 4, 0.5}[x.Field(i, 4)]
			w = word.FMul(w, word.FromFloat(factor, op.result.bits, true), op.result.bits)
		default:
			x.Unsupported(i)
		}
	}
	if x.Imm(d.rest) == 0 {
		return w
	}
	return op.clamp(x, d.rest, w, d.sources)
}

// clamp returns the result under the clamp modifier, which is operand i. It is w without it.
func (op *operation) clamp(x *target.Exec, i int, w word.Word, sources [3]word.Word) word.Word {
	switch {
	case op.result.float:
		return clampFloat(w, op.result.bits)
	case op.saturated != nil:
		return op.saturated(sources[0], sources[1], sources[2])
	}
	x.Unsupported(i)
	return w
}

// field returns the bits that an SDWA selector names: one of four bytes, one of two words, or all.
func field(x *target.Exec, i int) (offset, width int) {
	switch selector := x.Field(i, 7); {
	case selector < 4:
		return 8 * selector, 8
	case selector < 6:
		return 16 * (selector - 4), 16
	}
	return 0, 32
}

func selectField(x *target.Exec, i int, w word.Word, signed bool) word.Word {
	offset, width := field(x, i)
	return w.Shr(offset).Extend(width, signed)
}

// placeField moves w to the field that operand i names. Operand i+1 says what the other bits get.
func placeField(x *target.Exec, i int, w word.Word) word.Word {
	const pad, extend, preserve = 0, 1, 2
	offset, width := field(x, i)
	unused := x.Field(i+1, preserve+1)
	w = w.Extend(width, unused == extend).Shl(offset)
	if unused == pad || unused == extend {
		return w
	}
	for k := range x.Instr.Ops {
		if o := &x.Instr.Ops[k]; o.Tied != 0 && o.Has(mir.Implicit) && len(x.Values[k].Bits) > 0 {
			return word.Blend(word.Known(word.Ones(width)<<offset), w, x.Values[k].Word())
		}
	}
	x.Unsupported(i + 1)
	return w
}

// addDual adds VOPD, which is two VOP2 instructions that read their sources before either writes.
func addDual(v vectorISA) {
	first := strings.Fields(`FMAC_F32_e32 FMAAK_F32 FMAMK_F32 MUL_F32_e32 ADD_F32_e32 SUB_F32_e32 SUBREV_F32_e32
		MUL_LEGACY_F32_e32 MOV_B32_e32 CNDMASK_B32_e32 MAX_F32_e32 MIN_F32_e32`)
	second := append(strings.Fields("ADD_U32_e32 LSHLREV_B32_e32 AND_B32_e32"), first...)
	for _, p := range first {
		for _, q := range second {
			halves := [2]*operation{v.operations["V_"+strings.TrimSuffix(p, "_e32")], v.operations["V_"+strings.TrimSuffix(q, "_e32")]}
			name := "V_DUAL_" + p + "_X_" + q
			v.Define(target.Opcode{Operands: 2 + len(halves[0].sources) + len(halves[1].sources), Eval: func(x *target.Exec) { runDual(x, halves) }},
				name+"_gfx11", name+"_gfx12")
		}
	}
}

func runDual(x *target.Exec, halves [2]*operation) {
	at := 2
	for def, op := range halves {
		var s [3]word.Word
		for k := range op.sources {
			s[k] = source(x, at).Zext(32)
			at++
		}
		if op.selects != nil {
			x.Set(def, op.selects(s[0], s[1], s[2], threadBit(x, x.Status(false).Word())))
		} else {
			x.Set(def, op.f(s[0], s[1], s[2]))
		}
	}
}
