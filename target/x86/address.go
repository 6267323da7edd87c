package x86

import (
	"math/bits"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// The bases of the two segments that have one.
const (
	fsBase = 0xA000_0000
	gsBase = 0xB000_0000
)

// is32Bit reports whether the code is i386's. The x32 ABI has its pointers, but a return address of 8 bytes.
func is32Bit(x *target.Exec) bool { return x.ABI != nil && x.ABI.Origin == 4 }

// threadPointer returns the base of the segment that holds thread-local variables on ELF. Such a
// variable lies at the address of its symbol, whichever TLS model reaches it.
func threadPointer(x *target.Exec) uint64 {
	if is32Bit(x) {
		return gsBase
	}
	return fsBase
}

// targetFlag returns the target flag of an operand without its "x86-", or "".
func targetFlag(o *mir.Operand) string {
	flag, ok := strings.CutPrefix(o.Text, "target-flags(x86-")
	if !ok {
		return ""
	}
	flag, _, _ = strings.Cut(flag, ")")
	return flag
}

// constant returns an immediate, or what the linker makes of a symbol. RIP, the PIC base and the
// global offset table are all at 0, so that an offset from one of them is the address itself.
func constant(x *target.Exec, i int) word.Word {
	o := &x.Instr.Ops[i]
	if o.Kind == mir.Imm {
		return word.Known(uint64(o.Imm))
	}
	if strings.HasSuffix(o.Text, "&_GLOBAL_OFFSET_TABLE_") || strings.HasSuffix(o.Text, "$pb>") {
		return word.Known(0)
	}
	w := x.Constant(i)
	switch targetFlag(o) {
	case "", "plt", "gotoff", "pic-base-offset", "tlsgd", "dtpoff", "secrel", "abs8":
	case "got", "gotpcrel", "gotpcrel-norelax", "darwin-nonlazy", "darwin-nonlazy-pic-base", "dllimport", "coffstub",
		"tlvp", "tlvp-pic-base", "gottpoff", "indntpoff", "gotntpoff":
		w.Bits = target.GOTEntry(w.Bits)
	case "tpoff", "ntpoff":
		w.Bits -= threadPointer(x)
	case "tlsld", "tlsldm":
		w.Bits = 0
	default:
		x.Unsupported(i)
	}
	return w
}

// fixThreadLoad corrects v, which was loaded from the address at i, if that is a place which the
// dynamic linker fills: the thread pointer, or a variable's offset from it.
func fixThreadLoad(x *target.Exec, i int, v target.Value) {
	ops := x.Instr.Ops[i : i+5]
	if ops[3].Kind != mir.Imm {
		switch targetFlag(&ops[3]) {
		case "gottpoff", "indntpoff", "gotntpoff":
			v.SetWord(word.Known(x.Constant(i+3).Bits - threadPointer(x)))
		}
	} else if ops[4].Kind == mir.Phys && ops[0].Kind == mir.NoReg && ops[2].Kind == mir.NoReg && ops[3].Imm == 0 &&
		segmentBase(&ops[4]) == threadPointer(x) {
		v.SetWord(word.Known(threadPointer(x)))
	}
}

func segmentBase(o *mir.Operand) uint64 {
	switch o.Text {
	case "$fs":
		return fsBase
	case "$gs":
		return gsBase
	}
	return 0
}

// address computes base + scale * index + displacement from the five operands at i, and adds the
// segment's base if asked to. Registers of 32 bits give an address of 32 bits.
func address(x *target.Exec, i int, segment bool) word.Word {
	return indexedAddress(x, i, nil, segment)
}

// indexedAddress is address with another index, unless that is nil.
func indexedAddress(x *target.Exec, i int, index *word.Word, segment bool) word.Word {
	sum, narrow := constant(x, i+3), false
	scale := x.Imm(i + 1)
	if bits.OnesCount(uint(scale)) != 1 || scale > 8 {
		x.Unsupported(i + 1)
	}
	for _, k := range [...]int{i, i + 2} {
		var term word.Word
		switch o := &x.Instr.Operands[k]; {
		case k != i && index != nil:
			term = *index
		case o.Kind == mir.NoReg || o.Role == target.Mode:
			continue
		case o.Kind == mir.Stack:
			term = word.Known(x.Address(k))
		case !o.IsReg() || len(x.Values[k].Bits) > 8:
			x.Unsupported(k)
		default:
			term, narrow = x.Values[k].Word(), narrow || len(x.Values[k].Bits) == 4
		}
		if k != i {
			term = term.Shl(bits.TrailingZeros(uint(scale)))
		}
		sum = sumOf(x, sum, term)
	}
	if narrow {
		sum = sum.Zext(32)
	}
	if o := &x.Instr.Ops[i+4]; segment && o.Kind == mir.Phys {
		sum = sum.Add(word.Known(segmentBase(o)))
	}
	if is32Bit(x) {
		sum = sum.Zext(32)
	}
	return sum
}

// sumOf adds. In an output, poison spreads only if there can be a carry, since the addition may
// have been made of a shift or an OR.
func sumOf(x *target.Exec, a, b word.Word) word.Word {
	if !x.Input && (a.Bits|a.Poison)&(b.Bits|b.Poison) == 0 {
		return a.Xor(b)
	}
	return a.Add(b)
}

// addAddresses adds LEA, which two-address lowering makes of additions and shifts.
func addAddresses(r row) {
	r.isa.Define(target.Opcode{Operands: 6, Eval: func(x *target.Exec) { x.Set(0, address(x, 1, false)) }},
		"LEA16r", "LEA32r", "LEA64r", "LEA64_8r", "LEA64_16r", "LEA64_32r")
	const scale, offset = "oneof(1 | 1 | 2 | 4 | 8)", "oneof(0 | 0 | 1 | -1 | 128 | -4096), $noreg"
	for _, lea := range []string{"%d:r64 = LEA64r ", "%d:r32 = LEA64_32r "} {
		r.use(lea+"%a:r64, "+scale+", %b:i64, "+offset, lea+"%a:r64, 1, $noreg, "+offset, lea+"$noreg, "+scale+", %b:i64, "+offset)
	}
}

// addPositionIndependence adds the PIC base, the load of the stack guard, and the pseudos that call __tls_get_addr.
func addPositionIndependence(isa *target.ISA) {
	r := opcodes(isa)
	r.def("MOVPC32r", "r32 = _", zeroResult)
	r.def("LOAD_STACK_GUARD", "r64 =", withMemory(func(x exec) {
		if _, name, ok := strings.Cut(x.Instr.Mem, " from @"); ok {
			x.putValue(x.load(x.Symbol(strings.TrimSuffix(name, ")")), 8))
		} else {
			x.Unsupported(0)
		}
	}))
	vectors := strings.Join(target.Each("$xmm#", "0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15"), " ")
	for n, clobbered := range map[int]string{32: "$eax $ecx $edx ", 64: "$rax $rcx $rdx $rsi $rdi $r8 $r9 $r10 $r11 "} {
		result := gpr("a", n)
		r.touching("", clobbered+vectors).defEach(ofBits("TLS_addr# TLS_base_addr#", n), "= m8", func(x exec) {
			x.Fixed(result, true).SetWord(constant(x.Exec, 3))
		})
	}
}
