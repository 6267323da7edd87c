// Package linux says what it takes to link and start a Linux program for a CPU, with no C library.
package linux

import (
	"debug/elf"
	"encoding/binary"
)

// A Machine is a 64-bit little-endian CPU under Linux.
type Machine struct {
	// Triple is one for which llc compiles such programs.
	Triple string
	// GoArch is Go's name for a host that runs them itself, and Emulator the program that runs them on any other.
	GoArch, Emulator string
	ELF              elf.Machine
	// Start is assembly that defines _start, which calls main.
	Start string
	// Syscall is IR's inline asm for a system call. It takes the number and three arguments.
	Syscall           string
	Read, Write, Exit int
	// Relocate makes the bytes at address "at" refer to address "to". It reports whether it knows the kind.
	Relocate func(kind uint32, bytes []byte, at, to uint64) bool
}

// Machines has the CPUs whose code can be run, by the name of their target.
var Machines = map[string]*Machine{
	"x86": {
		Triple: "x86_64-linux-gnu", GoArch: "amd64", Emulator: "qemu-x86_64", ELF: elf.EM_X86_64,
		Start:   ".globl _start; _start: call main",
		Syscall: `asm sideeffect "syscall", "={rax},{rax},{rdi},{rsi},{rdx},~{rcx},~{r11},~{memory}"`,
		Read:    0, Write: 1, Exit: 60,
		Relocate: relocateX86,
	},
	"aarch64": {
		Triple: "aarch64-linux-gnu", GoArch: "arm64", Emulator: "qemu-aarch64", ELF: elf.EM_AARCH64,
		Start:   ".globl _start; _start: bl main",
		Syscall: `asm sideeffect "svc 0", "={x0},{x8},{x0},{x1},{x2},~{memory}"`,
		Read:    63, Write: 64, Exit: 93,
		Relocate: relocateAArch64,
	},
}

func relocateX86(kind uint32, bytes []byte, at, to uint64) bool {
	switch elf.R_X86_64(kind) {
	case elf.R_X86_64_64:
		binary.LittleEndian.PutUint64(bytes, to)
	case elf.R_X86_64_32, elf.R_X86_64_32S:
		binary.LittleEndian.PutUint32(bytes, uint32(to))
	case elf.R_X86_64_PC32, elf.R_X86_64_PLT32:
		binary.LittleEndian.PutUint32(bytes, uint32(to-at))
	default:
		return false
	}
	return true
}

func relocateAArch64(kind uint32, bytes []byte, at, to uint64) bool {
	var field uint64
	switch low := to & 0xFFF; elf.R_AARCH64(kind) {
	case elf.R_AARCH64_ABS64:
		binary.LittleEndian.PutUint64(bytes, to)
		return true
	case elf.R_AARCH64_PREL32:
		field = to - at
	case elf.R_AARCH64_CALL26, elf.R_AARCH64_JUMP26:
		field = (to - at) >> 2 & (1<<26 - 1)
	case elf.R_AARCH64_ADR_PREL_PG_HI21:
		pages := to>>12 - at>>12
		field = pages&3<<29 | pages>>2&(1<<19-1)<<5
	case elf.R_AARCH64_ADD_ABS_LO12_NC, elf.R_AARCH64_LDST8_ABS_LO12_NC:
		field = low << 10
	case elf.R_AARCH64_LDST16_ABS_LO12_NC:
		field = low >> 1 << 10
	case elf.R_AARCH64_LDST32_ABS_LO12_NC:
		field = low >> 2 << 10
	case elf.R_AARCH64_LDST64_ABS_LO12_NC:
		field = low >> 3 << 10
	case elf.R_AARCH64_LDST128_ABS_LO12_NC:
		field = low >> 4 << 10
	default:
		return false
	}
	binary.LittleEndian.PutUint32(bytes, binary.LittleEndian.Uint32(bytes)|uint32(field))
	return true
}
