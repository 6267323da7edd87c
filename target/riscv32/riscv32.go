// Package riscv32 holds LLVM's descriptions of RV32, whose registers have other sizes than RV64's.
// All else is in package riscv.
package riscv32

import (
	"embed"

	"mirfuzz/target"
	"mirfuzz/target/riscv"
)

//go:embed llvm
var snapshots embed.FS

// New returns the target.
func New() *target.Target { return riscv.New32(target.EmbeddedSnapshots(snapshots)) }
