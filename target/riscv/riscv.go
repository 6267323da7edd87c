package riscv

import (
	"embed"
	"fmt"

	"mirfuzz/target"
)

//go:embed llvm
var snapshots embed.FS

// extensions are those that generated functions use.
const extensions = "+m,+a,+f,+d,+c,+v,+zba,+zbb,+zbs,+zicond"

// New returns the target for RV64.
func New() *target.Target { return newTarget("riscv", 64, target.EmbeddedSnapshots(snapshots)) }

// New32 returns the target for RV32, which has descriptions of its own.
func New32(descriptions []target.Snapshot) *target.Target {
	return newTarget("riscv32", 32, descriptions)
}

// newTarget takes XLEN, the number of bits in a general register.
func newTarget(name string, xlen int, descriptions []target.Snapshot) *target.Target {
	arch, isa := fmt.Sprint("riscv", xlen), semantics(xlen)
	// SiFive's 7 series runs a short forward branch as a predicate, for which LLVM has pseudos.
	sifive := map[int]string{64: "sifive-u74", 32: "sifive-e76"}[xlen]
	t := target.New(target.Target{
		Name:      name,
		Arches:    []string{arch},
		CPUs:      []target.CPU{{Name: "generic"}, {Name: sifive, Has: []string{shortBranches}}},
		Pipelines: target.OnCPUs(pipelines(xlen), func(target.Form) []string { return []string{"generic", sifive} }),
		Features: []target.Feature{
			{Name: "fprs", Doc: "floating-point registers", Forms: target.Selected},
			{Name: "pairs", Doc: "even and odd pairs of general registers", Forms: target.Selected},
			{Name: "vector-groups", Doc: "vector registers, and groups of 2, 4 and 8", Forms: target.Selected},
			{Name: "vector-tuples", Doc: "tuples of vector registers and of their groups", Forms: target.Selected},
			{Name: "compares", Doc: "compares, minima and maxima, and conditional moves", Forms: target.Selected},
			{Name: "bit-ops", Doc: "counts, extensions, rotations and single bits", Forms: target.Selected},
			{Name: "divisions", Doc: "divisions, remainders and high products", Forms: target.Selected},
			{Name: "floats", Doc: "floating-point arithmetic and conversions", Forms: target.Selected},
		},
		Shapes:           isa.Shapes,
		Vocabulary:       vocabulary(xlen),
		Flow:             flow,
		IR:               irFacts(xlen, sifive),
		GeneratorClasses: generatorClasses,
		Snapshots:        descriptions,
		Subtargets:       []string{arch + "-linux-gnu target-features=+m,+a,+f,+d,+c,+v"},
		Registers:        registerRules,
		// GlobalISel copies between general and floating-point registers of any sizes.
		CopyOK: func(dst, src *target.Operand) bool {
			return dst.Bank != src.Bank && dst.Bank != "vr" && src.Bank != "vr"
		},
		Semantics: isa,
	})
	t.ABI = func(c target.Context) *target.ABI { return abi(t, xlen, c) }
	return t
}

// A vector register has the least length that LLVM allows, 8 bytes. A write of a single-precision value
// sets the rest of its register to ones, on which LLVM does not count, so no index zero-extends.
var registerRules = target.RegisterRules{
	Banks: []target.Bank{{Name: "gpr", Registers: "gpr gprpair"}, {Name: "fpr", Registers: "fpr128"}, {Name: "vr", Registers: "vr"}},
	Roles: map[target.Role]string{
		target.Zero: "$x0 $dummy_reg_pair_with_x0",
		// Both halves of a pair need one role. No code writes X3 or X4, and the ABI gives X4 its value.
		target.Frame: "$x2 $x3",
		target.Data:  "$x4",
	},
	Indivisible: "fpr128",
	Conventions: "csr_ilp32d_lp64d csr_ilp32d_lp64d_v",
}
