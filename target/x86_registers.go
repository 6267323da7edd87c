package target

import (
	"fmt"
	"slices"
	"strings"
)

// The register array of X86. A tile has a few bytes that stand for its thousand, since no opcode
// in the tables looks inside one.
const (
	x86GPRs     = 0
	x86Vectors  = x86GPRs + 32*8
	x86Masks    = x86Vectors + 32*64
	x86MMX      = x86Masks + 8*8
	x86Floats   = x86MMX + 8*8
	x86Tiles    = x86Floats + 16*x87Bytes
	x86Specials = x86Tiles + 8*8
	x86FileSize = x86Specials + 17*8

	x87Bytes = 10
)

// x86Registers holds every register by its name.
var x86Registers = func() map[string]*PhysReg {
	regs := map[string]*PhysReg{}
	add := func(name, bank string, off, size, zeroedTo int) {
		regs[name] = &PhysReg{Bank: bank}
		regs[name].addLane(off, size, zeroedTo)
	}
	for n := range 32 {
		off := x86GPRs + 8*n
		for _, size := range []int{1, 2, 8} {
			add(x86GPR(n, size), "gpr", off, size, size)
		}
		add(x86GPR(n, 4), "gpr", off, 4, 8)
		// Only the first four second bytes can be encoded. LLVM names the other parts for liveness.
		if word := x86GPR(n, 2); n < 8 {
			add(strings.TrimSuffix(word, "x")+"h", "gpr", off+1, 1, 1)
			add("h"+word, "gpr", off+2, 2, 2)
		} else {
			add(x86GPR(n, 1)+"h", "gpr", off+1, 1, 1)
			add(word+"h", "gpr", off+2, 2, 2)
		}
		for i, prefix := range []string{"xmm", "ymm", "zmm"} {
			add(fmt.Sprint(prefix, n), "vector", x86Vectors+64*n, 16<<i, 64)
		}
	}
	for _, name := range []string{"rsp", "esp", "sp", "spl", "sph", "hsp"} {
		regs[name].Role, regs[name].Rest = Frame, nil
	}
	for n := range 8 {
		add(fmt.Sprint("k", n), "mask", x86Masks+8*n, 8, 8)
		if n%2 == 0 {
			add(tupleName("k", n, 2), "mask", x86Masks+8*n, 16, 16)
		}
		add(fmt.Sprint("mm", n), "mmx", x86MMX+8*n, 8, 8)
		add(fmt.Sprint("fp", n), "x87", x86Floats+x87Bytes*n, x87Bytes, x87Bytes)
		add(fmt.Sprint("st", n), "x87", x86Floats+x87Bytes*(8+n), x87Bytes, x87Bytes)
		add(fmt.Sprint("tmm", n), "tile", x86Tiles+8*n, 8, 8)
	}
	off := x86Specials
	special := func(role Role, size int, names ...string) {
		for _, name := range names {
			regs[name] = &PhysReg{Loc: *run(off, size), Role: role}
			off += 8
		}
	}
	special(Status, 1, "eflags", "df")
	special(Status, 2, "fpsw")
	special(Frame, 8, "ssp")
	special(Mode, 8, x86Modes...)
	regs["eip"], regs["_eflags"] = &PhysReg{Loc: *run(regs["rip"].Spans[0].Off, 4), Role: Mode}, regs["eflags"]
	// Code that writes a control or debug register is not interpreted, so they can all be one.
	special(Mode, 8, "cr0")
	for n := range 16 {
		regs[fmt.Sprint("cr", n)], regs[fmt.Sprint("dr", n)] = regs["cr0"], regs["cr0"]
	}
	return regs
}()

var x86Modes = []string{"rip", "mxcsr", "fpcw", "cs", "ds", "es", "fs", "gs", "ss", "fs_base", "gs_base"}

// x86GPR returns the name of the low size bytes of the general register with this encoding.
func x86GPR(n, size int) string {
	if n >= 8 {
		return fmt.Sprint("r", n, [...]string{1: "b", 2: "w", 4: "d", 8: ""}[size])
	}
	word := [...]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}[n]
	return [...]string{1: strings.TrimSuffix(word, "x") + "l", 2: word, 4: "e" + word, 8: "r" + word}[size]
}

// x86Families go by how a class's name starts, which holds for synthesized classes too. The first
// match counts. A scalar in an XMM or a mask register has the size that a spill keeps.
var x86Families = []struct {
	prefix, bank string
	size         int
}{
	{"gr8", "gpr", 1}, {"gr16", "gpr", 2}, {"gr32", "gpr", 4}, {"gr64", "gpr", 8}, {"low32_addr_access", "gpr", 4},
	{"fr16", "vector", 2}, {"fr32", "vector", 4}, {"fr64", "vector", 8}, {"fr128", "vector", 16},
	{"vr128", "vector", 16}, {"vr256", "vector", 32}, {"vr512", "vector", 64}, {"vr64", "mmx", 8},
	{"vk32", "mask", 4}, {"vk64", "mask", 8}, {"vk", "mask", 2},
	{"rfp", "x87", x87Bytes}, {"tile", "tile", 8},
}

func x86ClassSize(name string) (bank string, size int) {
	switch {
	case strings.HasPrefix(name, "vk") && strings.Contains(name, "pair"):
		return "mask", 16
	case strings.HasPrefix(name, "low32") && strings.Contains(name, "sub_32bit"):
		return "gpr", 8
	}
	for _, f := range x86Families {
		if strings.HasPrefix(name, f.prefix) {
			return f.bank, f.size
		}
	}
	return "", 0
}

var x86Indexes = map[string]Span{
	"sub_8bit": {0, 1}, "sub_8bit_hi": {1, 1}, "sub_8bit_hi_phony": {1, 1}, "sub_16bit": {0, 2}, "sub_16bit_hi": {2, 2},
	"sub_32bit": {0, 4}, "sub_xmm": {0, 16}, "sub_ymm": {0, 32}, "sub_mask_0": {0, 8}, "sub_mask_1": {8, 8},
}

// x86Subreg gives a Rest to the indexes whose writes zero: 8-bit and 16-bit writes merge instead.
func x86Subreg(_, index string, size int) *Loc {
	s, ok := x86Indexes[index]
	if !ok || s.end() > size {
		return nil
	}
	loc := run(s.Off, s.Len)
	if (s.Len == 4 || s.Len >= 16) && s.Len < size {
		loc.Rest = []Span{{s.Len, size - s.Len}}
	}
	return loc
}

// x86CopyOK allows a COPY between banks, and between the classes that share XMM or mask registers.
func x86CopyOK(dst, src *Operand) bool {
	return dst.Bank != src.Bank || dst.Bank != "gpr" && max(dst.Loc.Size, src.Loc.Size) <= 16
}

// x86RegMasks gives the masks of the calling conventions.
func x86RegMasks() map[string]Mask {
	spans := func(names string) (spans []Span) {
		for name := range strings.FieldsSeq(names) {
			spans = append(Without(spans, x86Registers[name].Spans), x86Registers[name].Spans...)
		}
		slices.SortFunc(spans, func(a, b Span) int { return a.Off - b.Off })
		return spans
	}
	sequence := func(prefix string, first, last int) string {
		return " " + strings.ReplaceAll(tupleName(prefix, first, last-first+1), "_", " ")
	}
	const (
		c32     = "esi edi ebx ebp"
		c64     = "rbx rbp r12 r13 r14 r15"
		win64   = c64 + " rsi rdi"
		runtime = c64 + " rax rcx rdx rsi rdi r8 r9 r10"
	)
	masks := map[string]Mask{}
	for name, regs := range map[string]string{
		"noregs": "", "32": c32, "64": c64, "64_noneregs": "rbp",
		"32ehret": c32 + " eax edx", "64ehret": c64 + " rax rdx",
		"64_swifterror": "rbx rbp r13 r14 r15", "64_swifttail": "rbx rbp r12 r15",
		"win64_nosse": win64, "win64": win64 + sequence("xmm", 6, 15),
		"64_tls_darwin":  c64 + " rcx rdx rsi r8 r9 r10 r11",
		"64_rt_mostregs": runtime, "64_rt_allregs": runtime + sequence("xmm", 0, 15), "64_rt_allregs_avx": runtime + sequence("ymm", 0, 15),
		"64_allregs_nosse": runtime + " r11", "64_allregs": runtime + " r11" + sequence("xmm", 0, 15),
		"64_allregs_avx":    runtime + " r11" + sequence("ymm", 0, 15),
		"64_allregs_avx512": runtime + " r11" + sequence("zmm", 0, 31) + sequence("k", 0, 7),
		"32_regcall_nosse":  c32, "32_regcall": c32 + sequence("xmm", 4, 7),
		"sysv64_regcall_nosse": c64, "sysv64_regcall": c64 + sequence("xmm", 8, 15),
	} {
		masks["csr_"+name] = Mask{spans(regs), spans(regs)}
	}
	return masks
}
