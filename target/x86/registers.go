package x86

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/target"
)

// The register array of X86. A tile has a few bytes that stand for its thousand, since no opcode
// in the tables looks inside one.
const (
	gpRs     = 0
	vectors  = gpRs + 32*8
	x86Masks = vectors + 32*64
	mmx      = x86Masks + 8*8
	floats   = mmx + 8*8
	tiles    = floats + 16*x87Bytes
	specials = tiles + 8*8
	fileSize = specials + 17*8

	x87Bytes = 10
)

// registers holds every register by its name.
var registers = func() map[string]*target.PhysReg {
	regs := map[string]*target.PhysReg{}
	add := func(name, bank string, off, size, zeroedTo int) {
		regs[name] = &target.PhysReg{Bank: bank}
		regs[name].AddLane(off, size, zeroedTo)
	}
	for n := range 32 {
		off := gpRs + 8*n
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
			add(fmt.Sprint(prefix, n), "vector", vectors+64*n, 16<<i, 64)
		}
	}
	for _, name := range []string{"rsp", "esp", "sp", "spl", "sph", "hsp"} {
		regs[name].Role, regs[name].Rest = target.Frame, nil
	}
	for n := range 8 {
		add(fmt.Sprint("k", n), "mask", x86Masks+8*n, 8, 8)
		if n%2 == 0 {
			add(target.TupleName("k", n, 2), "mask", x86Masks+8*n, 16, 16)
		}
		add(fmt.Sprint("mm", n), "mmx", mmx+8*n, 8, 8)
		add(fmt.Sprint("fp", n), "x87", floats+x87Bytes*n, x87Bytes, x87Bytes)
		add(fmt.Sprint("st", n), "x87", floats+x87Bytes*(8+n), x87Bytes, x87Bytes)
		add(fmt.Sprint("tmm", n), "tile", tiles+8*n, 8, 8)
	}
	off := specials
	special := func(role target.Role, size int, names ...string) {
		for _, name := range names {
			regs[name] = &target.PhysReg{Loc: *target.Run(off, size), Role: role}
			off += 8
		}
	}
	special(target.Status, 1, "eflags", "df")
	special(target.Status, 2, "fpsw")
	special(target.Frame, 8, "ssp")
	special(target.Mode, 8, modes...)
	regs["eip"], regs["_eflags"] = &target.PhysReg{Loc: *target.Run(regs["rip"].Spans[0].Off, 4), Role: target.Mode}, regs["eflags"]
	// Code that writes a control or debug register is not interpreted, so they can all be one.
	special(target.Mode, 8, "cr0")
	for n := range 16 {
		regs[fmt.Sprint("cr", n)], regs[fmt.Sprint("dr", n)] = regs["cr0"], regs["cr0"]
	}
	return regs
}()

var modes = []string{"rip", "mxcsr", "fpcw", "cs", "ds", "es", "fs", "gs", "ss", "fs_base", "gs_base"}

// x86GPR returns the name of the low size bytes of the general register with this encoding.
func x86GPR(n, size int) string {
	if n >= 8 {
		return fmt.Sprint("r", n, [...]string{1: "b", 2: "w", 4: "d", 8: ""}[size])
	}
	word := [...]string{"ax", "cx", "dx", "bx", "sp", "bp", "si", "di"}[n]
	return [...]string{1: strings.TrimSuffix(word, "x") + "l", 2: word, 4: "e" + word, 8: "r" + word}[size]
}

// families go by how a class's name starts, which holds for synthesized classes too. The first
// match counts. A scalar in an XMM or a mask register has the size that a spill keeps.
var families = []struct {
	prefix, bank string
	size         int
}{
	{"gr8", "gpr", 1}, {"gr16", "gpr", 2}, {"gr32", "gpr", 4}, {"gr64", "gpr", 8}, {"low32_addr_access", "gpr", 4},
	{"fr16", "vector", 2}, {"fr32", "vector", 4}, {"fr64", "vector", 8}, {"fr128", "vector", 16},
	{"vr128", "vector", 16}, {"vr256", "vector", 32}, {"vr512", "vector", 64}, {"vr64", "mmx", 8},
	{"vk32", "mask", 4}, {"vk64", "mask", 8}, {"vk", "mask", 2},
	{"rfp", "x87", x87Bytes}, {"tile", "tile", 8},
}

func classSize(name string) (bank string, size int) {
	switch {
	case strings.HasPrefix(name, "vk") && strings.Contains(name, "pair"):
		return "mask", 16
	case strings.HasPrefix(name, "low32") && strings.Contains(name, "sub_32bit"):
		return "gpr", 8
	}
	for _, f := range families {
		if strings.HasPrefix(name, f.prefix) {
			return f.bank, f.size
		}
	}
	return "", 0
}

var indexes = map[string]target.Span{
	"sub_8bit": {Off: 0, Len: 1}, "sub_8bit_hi": {Off: 1, Len: 1}, "sub_8bit_hi_phony": {Off: 1, Len: 1}, "sub_16bit": {Off: 0, Len: 2}, "sub_16bit_hi": {Off: 2, Len: 2},
	"sub_32bit": {Off: 0, Len: 4}, "sub_xmm": {Off: 0, Len: 16}, "sub_ymm": {Off: 0, Len: 32}, "sub_mask_0": {Off: 0, Len: 8}, "sub_mask_1": {Off: 8, Len: 8},
}

// subreg gives a Rest to the indexes whose writes zero: 8-bit and 16-bit writes merge instead.
func subreg(_, index string, size int) *target.Loc {
	s, ok := indexes[index]
	if !ok || s.End() > size {
		return nil
	}
	loc := target.Run(s.Off, s.Len)
	if (s.Len == 4 || s.Len >= 16) && s.Len < size {
		loc.Rest = []target.Span{{Off: s.Len, Len: size - s.Len}}
	}
	return loc
}

// copyOK allows a COPY between banks, and between the classes that share XMM or mask registers.
func copyOK(dst, src *target.Operand) bool {
	return dst.Bank != src.Bank || dst.Bank != "gpr" && max(dst.Loc.Size, src.Loc.Size) <= 16
}

// regMasks gives the masks of the calling conventions.
func regMasks() map[string]target.Mask {
	spans := func(names string) (spans []target.Span) {
		for name := range strings.FieldsSeq(names) {
			spans = append(target.Without(spans, registers[name].Spans), registers[name].Spans...)
		}
		slices.SortFunc(spans, func(a, b target.Span) int { return a.Off - b.Off })
		return spans
	}
	sequence := func(prefix string, first, last int) string {
		return " " + strings.ReplaceAll(target.TupleName(prefix, first, last-first+1), "_", " ")
	}
	const (
		c32     = "esi edi ebx ebp"
		c64     = "rbx rbp r12 r13 r14 r15"
		win64   = c64 + " rsi rdi"
		runtime = c64 + " rax rcx rdx rsi rdi r8 r9 r10"
	)
	masks := map[string]target.Mask{}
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
		masks["csr_"+name] = target.Mask{Always: spans(regs), Ever: spans(regs)}
	}
	return masks
}
