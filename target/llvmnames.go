package target

import (
	"regexp"
	"strings"
)

// llvmArch matches the names of LLVM's targets, and the first word of their triples.
var llvmArch = regexp.MustCompile(`^(aarch64(_be|_32)?|arm64(e|ec|_32)?|amdgpu|amdgcn|r600|x86(_64h?)?|i[3-6]86|riscv(32|64)?(be)?|` +
	`(arm|thumb)(eb)?(v\d.*)?|(powerpc|ppc)(32|64)?(le)?|systemz|s390x|loongarch(32|64)?|mips(isa)?(32|64)?(r6)?(el)?|hexagon|` +
	`sparc(v9|el|64)?|avr|bpf(e[lb])?|msp430|ve|lanai|m68k|xtensa|xcore|arc|csky|nvptx(64)?|wasm(32|64)|webassembly|spirv.*|dxil)$`)

// InLLVM reports whether a name or a triple is that of one of LLVM's targets, with tables here or not.
func InLLVM(name string) bool {
	arch, _, _ := strings.Cut(strings.ToLower(name), "-")
	return llvmArch.MatchString(arch)
}
