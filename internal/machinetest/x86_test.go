package machinetest

import (
	"debug/elf"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"mirfuzz/target"
)

func TestX86AgreesWithTheHost(t *testing.T) {
	if runtime.GOOS != "linux" || runtime.GOARCH != "amd64" {
		t.Skip("the host is not x86-64 Linux")
	}
	cpus := []string{"generic"}
	if cpu.X86.HasAVX2 && cpu.X86.HasBMI1 {
		cpus = append(cpus, "haswell")
	}
	if cpu.X86.HasAVX512VL && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ {
		cpus = append(cpus, "skylake-avx512")
	}
	h := newHarness(t, &machine{
		name: "x86", cpus: cpus, partial: len(cpus) < 3, args: []string{"-mtriple=x86_64"},
		without: []string{"subregs"}, // LLVM 19 drops their indexes when it makes a LEA
		expand:  "x86-pseudo", emit: "stackmap-liveness",
		runnable: x86Runnable,
		vector:   "$xmm7", store: "MOVUPSmr $noreg, 1, $noreg, %d, $noreg, $xmm7", load: "$xmm7 = MOVUPSrm $noreg, 1, $noreg, %d, $noreg",
		flags: "$eflags", placeFlags: func(flags uint64) uint64 { return flags&0xC5 | flags&8<<8 },
		transfer: x86Transfer, driver: x86Driver, entry: textAddr, relocation: x86Relocation,
	})
	h.standIn = x86StandIns(h.target.Shapes)
	// The shapes that the generator leaves out must be checked too.
	plain := h.target.CPUs
	defer func() { h.target.CPUs = plain }()
	h.target.CPUs = slices.Clone(plain)
	for i, c := range plain {
		h.target.CPUs[i].Has = append(slices.Clone(c.Has), "unselected")
	}
	h.run()
}

// x86StandIns asks for a check of the opcodes that have a shape. TestX86OpcodesAgreeWithTheHost has the others.
func x86StandIns(shapes []target.Shape) func(opcode string) string {
	shaped := map[string]bool{"JMP_1": true, "JCC_1": true, "RET": true}
	for _, s := range shapes {
		for _, in := range target.ParseShape(s.Text) {
			shaped[in.Opcode] = true
		}
	}
	return func(opcode string) string {
		switch {
		case !shaped[opcode]:
			return ""
		case strings.Contains(opcode, "m"): // these differ only in the registers that they can name
			return strings.TrimSuffix(opcode, "_NOREX")
		}
		return opcode
	}
}

// x86Runnable adds shapes for the mask and MMX registers, and puts each pointer and index in range.
func x86Runnable(shapes []target.Shape) []target.Shape {
	const address = "%p:r64, 1, $noreg, 0, $noreg"
	add := func(needs, text string) {
		shapes = append(shapes, target.Shape{Feature: "moves", Needs: needs, Text: text})
	}
	through := func(needs, in, copy, out, store, load, reg string, gpr, bits int) {
		add(needs, fmt.Sprintf("%[1]s1 = %[2]s %%a:r%[5]d\n%[1]s2 = %[3]s %[1]s1\n%%d:r%[5]d = %[4]s %[1]s2", reg, in, copy, out, gpr))
		add(needs, fmt.Sprintf("%[1]s1 = %[2]s %%a:r%[4]d\n%[3]s %[6]s, %[1]s1 :: (store (s%[5]d), align 1)", reg, in, store, gpr, bits, address))
		add(needs, fmt.Sprintf("%[1]s1 = %[2]s %[6]s :: (load (s%[5]d), align 1)\n%%d:r%[4]d = %[3]s %[1]s1", reg, load, out, gpr, bits, address))
	}
	for i, size := range "BWDQ" {
		k := "KMOV" + string(size)
		through("evex", k+"kr", k+"kk", k+"rk", k+"mk", k+"km", "$k", max(32, 8<<i), 8<<i)
	}
	through("", "MMX_MOVD64to64rr", "MMX_MOVQ64rr", "MMX_MOVD64from64rr", "MMX_MOVQ64mr", "MMX_MOVQ64rm", "$mm", 64, 64)

	const dead = ", implicit-def dead $eflags\n"
	for i := range shapes {
		text, within := &shapes[i].Text, 0
		if strings.Contains(*text, "align 1") {
			within = 15
		}
		// LLVM 19 makes a wrong LEA of these, which it never selects, unless their flags are read.
		if strings.Contains(*text, "= ADD") && strings.Contains(*text, "ri8") {
			*text = strings.Replace(*text, "dead ", "", 1) + "\n%e:r8 = SETCCr 0, implicit $eflags"
		}
		if strings.Contains(*text, "%i:") {
			*text = "%i:i64 = AND64ri32 %i, 3" + dead + *text
		}
		if strings.Contains(*text, "%p:") {
			*text = fmt.Sprintf("%%p:r64 = AND64ri32 %%p, %d%s%%p = ADD64ri32 %%p, %d%[2]s", within, dead, pointerBase) + *text
		}
	}
	return shapes
}

// X86 has no register to spare, so the places in the tapes are kept in memory, and swapped with the
// stack pointer while in use. Neither that nor a LEA changes the flags.
const (
	inputPlace  = dataAddr + 0x800
	outputPlace = inputPlace + 8
)

// x86OnTape returns assembly that runs each of the lines on the next slot of a tape.
func x86OnTape(place int, lines ...string) string {
	swap := fmt.Sprintf("xchgq %%rsp, %d", place)
	text := swap
	for _, line := range lines {
		text += fmt.Sprintf("; %s; leaq %d(%%rsp), %%rsp", line, slot)
	}
	return text + "; " + swap
}

func x86Transfer(number int, uses, defs []string) string {
	move := func(reg string) string {
		var n int
		if _, err := fmt.Sscanf(reg[1:], "mm%d", &n); err != nil {
			return "mov"
		}
		if reg[0] == 'x' && n < 16 {
			return "movups"
		}
		return "vmovups"
	}
	stores, loads := []string{fmt.Sprintf("movq $$%d, (%%rsp)", number)}, []string(nil)
	for _, reg := range uses {
		stores = append(stores, move(reg)+" %"+reg+", (%rsp)")
	}
	for _, reg := range defs {
		if reg == "eflags" {
			loads = append(loads, "popfq; leaq -8(%rsp), %rsp")
		} else {
			loads = append(loads, move(reg)+" (%rsp), %"+reg)
		}
	}
	return assembly(x86OnTape(outputPlace, stores...), x86OnTape(inputPlace, loads...))
}

func x86Driver(calls []call, addr, size int) []string {
	lines := []string{"jmp 1f", "callee: " + x86OnTape(outputPlace, fmt.Sprintf("movq $$%d, (%%rsp)", callNumber)), "ret", "1:"}
	for _, c := range calls {
		lines = append(lines, fmt.Sprintf("movq $$%d, %d; movq $$%d, %d; call %s", inputAddr+c.input, inputPlace, addr+c.output, outputPlace, c.name))
	}
	write := fmt.Sprintf("movl $$1, %%eax; movl $$1, %%edi; movl $$%d, %%esi; movl $$%d, %%edx; syscall", addr, size)
	return append(lines, write, "movl $$60, %eax; movl $$0, %edi; syscall")
}

func x86Relocation(kind uint32, at, to int) (bits int, ok bool) {
	switch elf.R_X86_64(kind) {
	case elf.R_X86_64_PC32, elf.R_X86_64_PLT32:
		return int(uint32(to - at)), true
	case elf.R_X86_64_32, elf.R_X86_64_32S:
		return textAddr + to, true
	}
	return 0, false
}
