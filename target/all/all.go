// Package all registers the targets that come with mirfuzz. The packages that need a target import it.
package all

import (
	"mirfuzz/target"
	"mirfuzz/target/aarch64"
	"mirfuzz/target/amdgpu"
	"mirfuzz/target/others"
	"mirfuzz/target/riscv"
	"mirfuzz/target/riscv32"
	"mirfuzz/target/x86"
)

func init() {
	target.Register(amdgpu.New(), aarch64.New(), x86.New(), riscv.New(), riscv32.New())
	others.Register()
}
