package x86

import (
	"strconv"
	"strings"
	"sync"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An operand is a register, an immediate (which has no bits), or the five operands of an address.
type operand struct {
	at, bits int
	memory   bool
	// broadcast, unless it is 0, is the bits of the one element in memory that fills the operand.
	broadcast int
}

// A layout says where the result and the sources of an opcode are among its operands.
type layout struct {
	result  operand
	sources []operand
	// count is the number of explicit operands.
	count int
	// mask and merge are the operands that AVX-512's masked forms add, or 0.
	mask, merge int
	memory      bool
	// noFlags marks APX's variants that leave EFLAGS alone.
	noFlags bool
}

// parseLayout reads the result, if any, and the sources of an opcode:
//
//	r32 = t m32
//
// "m32" is memory of that many bits, "i" an immediate, "t" the old value of the result, and "_" an
// operand that is not read. "mask" and "merge" are no sources: they choose the elements to write,
// and give the others. Any other word is a register, and ends in its bits.
func parseLayout(text string) *layout {
	l := &layout{sources: make([]operand, 0, 3)}
	next := func(word string) operand {
		o := operand{at: l.count, memory: word[0] == 'm'}
		if len(word) > 1 {
			o.bits, _ = strconv.Atoi(word[1:])
		}
		if l.count++; o.memory {
			l.count, l.memory = l.count+4, true
		}
		return o
	}
	result, sources, _ := strings.Cut(text, "=")
	if result = strings.TrimSpace(result); result != "" {
		l.result = next(result)
	}
	for word := range strings.FieldsSeq(sources) {
		switch {
		case word == "_":
			l.count++
		case word == "mask":
			l.mask, l.count = l.count, l.count+1
		case word == "merge":
			l.merge, l.count = l.count, l.count+1
		case word != "t":
			l.sources = append(l.sources, next(word))
		case l.result.memory:
			l.sources = append(l.sources, l.result)
		default:
			l.sources = append(l.sources, next(result))
		}
	}
	return l
}

// An exec is an Exec whose operands may be in memory, so that one function serves for an opcode
// and for the forms that a spill or a load is folded into.
type exec struct {
	*target.Exec
	*layout
	*buffers
}

// buffers hold what an instruction loads and what it stores.
type buffers struct{ loaded, stored target.Value }

var spareBuffers = sync.Pool{New: func() any { return &buffers{target.NewValue(64), target.NewValue(64)} }}

// bind returns the Eval of an opcode with this layout.
func (l *layout) bind(eval func(exec)) func(*target.Exec) {
	if !l.memory {
		return func(x *target.Exec) { eval(exec{x, l, nil}) }
	}
	return func(x *target.Exec) {
		b := spareBuffers.Get().(*buffers)
		eval(exec{x, l, b})
		spareBuffers.Put(b)
	}
}

// withMemory returns an eval that may load and store, although its layout names no memory.
func withMemory(eval func(exec)) func(exec) {
	return func(x exec) {
		x.buffers = spareBuffers.Get().(*buffers)
		eval(x)
		spareBuffers.Put(x.buffers)
	}
}

// load returns size bytes of memory. They last until the next load.
func (x exec) load(addr uint64, size int) target.Value {
	v := x.loaded.Slice(0, size)
	x.Memory.Load(addr, v)
	return v
}

func (x exec) store(addr uint64, w word.Word, size int) {
	v := x.stored.Slice(0, size)
	v.SetWord(w)
	x.Memory.Store(addr, v)
}

// pointer returns the address in the five operands from i on.
func (x exec) pointer(i int) uint64 { return x.Pointer(address(x.Exec, i, true)) }

// arg returns source i, of which a register or memory gives at most its bits.
func (x exec) arg(i int) word.Word {
	o := &x.sources[i]
	switch {
	case o.bits == 0:
		return constant(x.Exec, o.at)
	case o.memory:
		return x.value(i).Word()
	case !x.Instr.Ops[o.at].IsReg():
		x.Unsupported(o.at)
	}
	return x.Values[o.at].Word().Zext(min(o.bits, 64))
}

// value returns source i, which is a register or in memory.
func (x exec) value(i int) target.Value {
	o := &x.sources[i]
	switch {
	case !o.memory:
		if !x.Instr.Ops[o.at].IsReg() {
			x.Unsupported(o.at)
		}
		return x.Values[o.at].Slice(0, o.bits/8)
	case o.broadcast != 0:
		v := x.loaded.Slice(0, o.bits/8)
		fill(v, x.load(x.pointer(o.at), o.broadcast/8).Word(), o.broadcast)
		return v
	}
	v := x.load(x.pointer(o.at), o.bits/8)
	fixThreadLoad(x.Exec, o.at, v)
	return v
}

// imm8 returns the last source if it is an immediate, and else 0.
func (x exec) imm8() int {
	if o := &x.sources[len(x.sources)-1]; o.bits == 0 {
		return x.Imm(o.at) & 0xFF
	}
	return 0
}

// put sets the result. A register that is wider than the word gets zeros above it.
func (x exec) put(w word.Word) {
	if x.result.memory {
		x.store(x.pointer(0), w, x.result.bits/8)
		return
	}
	if len(x.Values[0].Bits) > 8 {
		x.Values[0].Zero()
	}
	x.Set(0, w.Zext(min(x.result.bits, 64)))
}

// putValue is put for a value of any size.
func (x exec) putValue(v target.Value) {
	if x.result.memory {
		x.Memory.Store(x.pointer(0), v.Slice(0, x.result.bits/8))
		return
	}
	x.Values[0].Zero()
	x.Values[0].Copy(v)
}

// sameSources reports whether the first two sources are one register, so that an idiom such as
//
//	$eax = XOR32rr undef $eax, undef $eax
//
// has a result whatever the register holds. In an input it takes that very spelling, since a pass
// may give two reads of an undefined value different registers.
func (x exec) sameSources() bool {
	if x.memory || len(x.sources) < 2 {
		return false
	}
	a, b := &x.Instr.Ops[x.sources[0].at], &x.Instr.Ops[x.sources[1].at]
	return b.IsReg() && a.Kind == b.Kind && a.Text == b.Text && a.Sub == b.Sub &&
		(!x.Input || a.Kind == mir.Phys && a.Has(mir.Undef) && b.Has(mir.Undef))
}

// element returns element k of v, where an element has n bits.
func element(v target.Value, k, n int) word.Word { return v.Slice(k*n/8, n/8).Word() }

func setElement(v target.Value, k, n int, w word.Word) { v.Slice(k*n/8, n/8).SetWord(w) }

// elements returns how many elements of n bits v has.
func elements(v target.Value, n int) int { return 8 * len(v.Bits) / n }

// fill sets each element of v.
func fill(v target.Value, w word.Word, n int) {
	for k := range elements(v, n) {
		setElement(v, k, n, w)
	}
}
