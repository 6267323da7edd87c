package x86

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A row holds what some opcodes and their shapes have in common.
type row struct {
	isa *target.ISA
	target.Shape
	target.Opcode
	// imm is the hole that fills an immediate.
	imm string
	// before and after are lines around the instruction, and implicit its implicit operands.
	before, implicit, after string
	// aligned says that a memory operand must be aligned to its size.
	aligned bool
	// noShapes says that def adds only the opcode.
	noShapes bool
}

// An x86Operand is a register, an immediate, or the five operands of an address.
type x86Operand struct {
	at, bits int
	memory   bool
}

// A exec is an Exec whose operands may be in memory, so that one function serves for an opcode
// and for the forms that a spill or a load is folded into.
type exec struct {
	*target.Exec
	result  x86Operand
	sources []x86Operand
}

// unselected is what no CPU has. It keeps from the generator the opcodes that selection does not
// emit on every release, and that a pass may therefore not expect.
const unselected = "unselected"

// def adds an opcode and a shape for it. The layout lists the result, if any, and the sources:
//
//	r32 = t m32
//
// "m32" is memory of that many bits, "i" an immediate, "t" the old value of the result, and any
// other word the key of a class, which ends in its bits.
func (r row) def(name, layout string, eval func(exec)) {
	var e exec
	var ops, accesses []string
	at := 0
	operand := func(word, register, access string) x86Operand {
		o := x86Operand{at: at, memory: word[0] == 'm'}
		o.bits, _ = strconv.Atoi(word[1:])
		switch at++; {
		case o.memory && r.aligned:
			at += 4
			ops, accesses = append(ops, "%p:r64, 1, $noreg, oneof(0 | 0 | 64), $noreg"), append(accesses, fmt.Sprintf("(%s (s%d))", access, o.bits))
		case o.memory:
			at += 4
			ops, accesses = append(ops, "%p:r64, 1, $noreg, oneof(0 | 0 | 1 | 4 | -8), $noreg"), append(accesses, fmt.Sprintf("(%s (s%d), align 1)", access, o.bits))
		case word == "i":
			ops = append(ops, r.imm)
		default:
			ops = append(ops, register+":"+word)
		}
		return o
	}
	result, sources, _ := strings.Cut(layout, "=")
	text := name + " "
	if result = strings.TrimSpace(result); result != "" {
		if e.result = operand(result, "%d", "store"); !e.result.memory {
			text, ops = ops[0]+" = "+text, nil
		}
	}
	for i, word := range strings.Fields(sources) {
		switch {
		case word != "t":
			e.sources = append(e.sources, operand(word, "%"+"abc"[i:i+1], "load"))
		case e.result.memory:
			e.sources, accesses = append(e.sources, e.result), append(accesses, strings.Replace(accesses[0], "store", "load", 1))
		default:
			e.sources = append(e.sources, operand(result, "%d", ""))
		}
	}
	if r.implicit != "" {
		ops = append(ops, r.implicit)
	}
	if text += strings.Join(ops, ", "); len(accesses) > 0 {
		text += " :: " + strings.Join(accesses, ", ")
		r.Feature = "memory"
	}
	r.Operands, r.Eval = at, func(x *target.Exec) { eval(exec{x, e.result, e.sources}) }
	r.isa.Define(r.Opcode, name)
	if !r.noShapes {
		r.use(r.before + text + r.after)
	}
}

// use adds shapes alone.
func (r row) use(texts ...string) {
	r.isa.Shapes = append(r.isa.Shapes, target.Shapes(r.Shape, texts...)...)
}

// defFolded adds an opcode whose layout has one "*" operand, once as a register and once in memory.
// In the name, "*" becomes "r" or "m".
func (r row) defFolded(name, layout string, eval func(exec)) {
	for _, mode := range []string{"r", "m"} {
		r.def(strings.Replace(name, "*", mode, 1), strings.Replace(layout, "*", mode, 1), eval)
	}
}

// needing returns the row for the CPUs that also have something.
func (r row) needing(need string) row {
	r.Needs += " " + need
	return r
}

// arg returns source i, of which a register or memory gives at most its bits.
func (x exec) arg(i int) word.Word {
	o := x.sources[i]
	if o.bits == 0 {
		return x.Constant(o.at)
	}
	return x.value(i).Word().Zext(min(o.bits, 64))
}

// value returns source i, which is a register or in memory.
func (x exec) value(i int) target.Value {
	o := x.sources[i]
	if !o.memory {
		if !x.Instr.Operands[o.at].IsReg() {
			x.Unsupported(o.at)
		}
		return x.Values[o.at].Slice(0, o.bits/8)
	}
	v := target.NewValue(o.bits / 8)
	if c := x.Instr.Operands[o.at+3].Pool; c != nil && len(c.Bits) >= len(v.Bits) && x.Instr.Ops[o.at+2].Kind == mir.NoReg {
		v.Copy(*c)
	} else {
		x.Memory.Load(x.Pointer(x86Address(x.Exec, o.at)), v)
	}
	return v
}

// put sets the result. A register that is wider than the word gets zeros above it.
func (x exec) put(w word.Word) {
	if x.result.memory {
		v := target.NewValue(x.result.bits / 8)
		v.SetWord(w)
		x.putValue(v)
		return
	}
	x.Values[0].Zero()
	x.Set(0, w.Zext(min(x.result.bits, 64)))
}

// putValue is put for a value of any size.
func (x exec) putValue(v target.Value) {
	if x.result.memory {
		x.Memory.Store(x.Pointer(x86Address(x.Exec, 0)), v.Slice(0, x.result.bits/8))
		return
	}
	x.Values[0].Zero()
	x.Values[0].Copy(v)
}

// x86Address computes base + scale * index + displacement + segment from the operands at i. An
// address that is relative to RIP is that of its symbol.
func x86Address(x *target.Exec, i int) word.Word {
	sum, bits := x.Constant(i+3), 0
	for k, scale := range [...]int{0: 1, 2: x.Imm(i + 1)} {
		switch o := &x.Instr.Operands[i+k]; {
		case k == 1 || o.Kind == mir.NoReg || o.Role == target.Mode:
		case o.Kind == mir.Stack:
			sum, bits = sum.Add(word.Known(x.Address(i+k))), 64
		case !o.IsReg():
			x.Unsupported(i + k)
		case o.Role == target.Frame:
			sum, bits = sum.Add(x.Get(i+k).Sext(32).Add(word.Known(target.StackTop))), 64
		default:
			sum, bits = sum.Add(x.Get(i+k).Mul(word.Known(uint64(scale)))), max(bits, 8*o.Loc.Size)
		}
	}
	if sum = sum.Zext(min(64, cmp.Or(bits, 64))); x.Instr.Operands[i+4].Loc != nil {
		sum = sum.Add(word.Known(uint64(x.Instr.Operands[i+4].Loc.Spans[0].Off) << 40))
	}
	return sum
}

// beforeAllocation returns the row for shapes that copy or name physical registers, which in the
// physical form could be those of their other operands.
func (r row) beforeAllocation() row {
	r.Forms = target.SSA | target.Virtual
	return r
}

var widths = []int{8, 16, 32, 64}

// ofBits puts a number of bits in the place of each "#".
func ofBits(text string, n int) string { return strings.ReplaceAll(text, "#", strconv.Itoa(n)) }
