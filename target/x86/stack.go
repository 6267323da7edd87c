package x86

import (
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// addStack adds what moves the stack pointer, or fills a part of the frame.
func addStack(isa *target.ISA) {
	for _, n := range widths[2:] {
		sp, bp, size := pointerRegister("sp", n), pointerRegister("bp", n), word.Known(uint64(n/8))
		r := opcodes(isa).touching(sp, sp)
		push := withMemory(func(x exec) {
			w, top := x.arg(0), x.Fixed(sp, false).Word().Sub(size).Zext(n)
			x.store(x.Pointer(top), w, n/8)
			x.Fixed(sp, true).SetWord(top)
		})
		pop := func(x exec, top word.Word) word.Word {
			x.Fixed(sp, true).SetWord(top.Add(size))
			return x.load(x.Pointer(top), n/8).Word()
		}
		pushes, pops, immediates, leave := "PUSH64r PUSH64rmr PUSHP64r", "POP64r POPP64r", "PUSH64i32 PUSH64i8", "LEAVE64"
		if n == 32 {
			pushes, pops, immediates, leave = "PUSH32r PUSH32rmr", "POP32r", "PUSH32i PUSH32i8 PUSHi32", "LEAVE"
		}
		r.defEach(pushes, ofBits("= r#", n), push)
		r.defEach(immediates, "= i", push)
		r.def(ofBits("PUSH#rmm", n), ofBits("= m#", n), push)
		r.defEach(pops, ofBits("r# =", n), withMemory(func(x exec) { x.put(pop(x, x.Fixed(sp, false).Word())) }))
		r.touching(bp, sp+" "+bp).def(leave, "=", withMemory(func(x exec) { x.Fixed(bp, true).SetWord(pop(x, x.Fixed(bp, false).Word())) }))
		r.touching(sp, sp+" "+gpr("a", n)).defEach(ofBits("DYN_ALLOCA_# WIN_ALLOCA_#", n), ofBits("= r#", n), func(x exec) {
			x.Fixed(sp, true).SetWord(x.Fixed(sp, false).Word().Sub(x.arg(0)))
		})
	}
	opcodes(isa).def("VASTART_SAVE_XMM_REGS", "= r8 m128 i", saveVectorArguments)
}

// saveVectorArguments stores the registers after its offset for va_arg, unless AL says that none holds an argument.
func saveVectorArguments(x exec) {
	count, addr := x.arg(0), x.pointer(1)+uint64(x.Imm(6))
	x.Compare(count, word.Known(0), 8)
	for i := x.count; i < len(x.Values) && !x.Instr.Ops[i].Has(mir.Implicit) && count.Bits != 0; i++ {
		x.Memory.Store(addr+uint64(16*(i-x.count)), x.Values[i].Slice(0, 16))
	}
}

// maxRepeat is the most bytes that one string instruction may move in a run.
const maxRepeat = 1 << 16

// addStrings adds REP MOVS and REP STOS, which LLVM uses for memcpy and memset. They always go upwards.
func addStrings(isa *target.ISA) {
	for _, pointerBits := range widths[2:] {
		cx, si, di := gpr("c", pointerBits), pointerRegister("si", pointerBits), pointerRegister("di", pointerBits)
		// repeat calls visit with the offset of each element, and returns the bytes of them all.
		repeat := func(x exec, size uint64, visit func(to, offset uint64)) word.Word {
			count, to := x.Pointer(x.Fixed(cx, false).Word()), x.Fixed(di, false).Word()
			if count > maxRepeat/size {
				x.Undefined, count = "moves more than 64 KB with one instruction", 0
			}
			for i := range count {
				visit(x.Pointer(to)+i*size, i*size)
			}
			x.Fixed(cx, true).Zero()
			x.Fixed(di, true).SetWord(to.Add(word.Known(count * size)))
			return word.Known(count * size)
		}
		for _, n := range widths {
			if n > pointerBits {
				continue
			}
			suffix, ax, all := ofBits(letter(n)+"_#", pointerBits), gpr("a", n), cx+" "+di+" "+si
			opcodes(isa).touching(all, all).def("REP_MOVS"+suffix, "=", withMemory(func(x exec) {
				from := x.Fixed(si, false).Word()
				moved := repeat(x, uint64(n/8), func(to, offset uint64) { x.Memory.Store(to, x.load(x.Pointer(from)+offset, n/8)) })
				x.Fixed(si, true).SetWord(from.Add(moved))
			}))
			if n == 32 {
				ax = gpr("a", pointerBits) // LLVM says that REP_STOSD_64 reads all of RAX
			}
			opcodes(isa).touching(ax+" "+cx+" "+di, cx+" "+di).def("REP_STOS"+suffix, "=", func(x exec) {
				v := x.Fixed(ax, false).Slice(0, n/8)
				repeat(x, uint64(n/8), func(to, _ uint64) { x.Memory.Store(to, v) })
			})
		}
	}
}
