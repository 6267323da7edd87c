package riscv

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/target"
)

func vocabulary(xlen int) *target.Vocabulary {
	const (
		near   = "%p:x, oneof(0 | 0 | 0 | 4 | 8)"
		far    = "%p:x, range(64, 800)"
		adjust = ", 0, implicit-def dead $x2, implicit $x2\n"
		down   = "ADJCALLSTACKDOWN 0" + adjust
		up     = "ADJCALLSTACKUP 0" + adjust
		call   = "PseudoCALL target-flags(riscv-call) &callee, csr_ilp32d_lp64d, implicit-def dead $x1, implicit-def $x2"
	)
	// In whole, "#" is the letter of a load or store of XLEN bits.
	whole := strings.NewReplacer("#", map[int]string{64: "D", 32: "W"}[xlen], "XLEN", fmt.Sprint(xlen)).Replace
	v := &target.Vocabulary{
		Kinds: []target.Kind{
			{
				Keys: []string{"x"}, Regs: target.Each("$x#", "10 11 12 13 14 15 18 19 20 21 24"),
				Load: whole("%d:x = L# " + far + " :: (load (sXLEN), align 1)"), Store: whole("S# %a:x, " + far + " :: (store (sXLEN), align 1)"),
			},
			{
				Keys: []string{"d"}, Regs: target.Each("$f#_d", "10 11 12 8 9 18"),
				Load: "%d:d = FLD " + far + " :: (load (s64), align 1)", Store: "FSD %a:d, " + far + " :: (store (s64), align 1)",
			},
		},
		Constants: []string{"%d:x = ADDI $x0, oneof(0 | 1 | 2 | 5 | -1)", "%d:x = LUI oneof(1 | 74565)", "%d:x = COPY $x0"},
		Operations: slices.Concat(target.Each("%d:x = # %a:x, %b:x", "ADD ADD SUB XOR AND MUL SLT SLTU"),
			target.Each("%d:x = # %a:x, oneof(0 | 1 | 2 | 5)", "ADDI XORI SLLI"), []string{"%d:d = FSGNJX_D %a:d, %b:d"}),
		Addresses: []string{"%q:x = ADDI %p:x, oneof(4 | 8 | -8)", "%q:x = ADD %p:x, %i:x"},
		Loads: []string{
			whole("%d:x = L# " + near + " :: (load (sXLEN))"), "%d:x = LW " + near + " :: (load (s32))", "%d:x = LBU " + near + " :: (load (s8))",
			"%d:d = FLD " + near + " :: (load (s64))",
		},
		Stores: []string{
			whole("S# %a:x, " + near + " :: (store (sXLEN))"), "SW %a:x, " + near + " :: (store (s32))", "SB %a:x, " + near + " :: (store (s8))",
			"FSD %a:d, " + near + " :: (store (s64))",
		},
		Calls: []string{
			down + call + "\n" + up,
			down + "$x10 = COPY %a:x\n$x11 = COPY %b:x\n" + call + ", implicit $x10, implicit $x11, implicit-def $x10\n" + up + "%d:x = COPY $x10",
			down + "$f10_d = COPY %a:d\n" + call + ", implicit $f10_d, implicit-def $f10_d\n" + up + "%d:d = COPY $f10_d",
		},
		Stack: []string{
			whole("S# %a:x, %stack.0, 0 :: (store (sXLEN) into %stack.0)"), whole("%d:x = L# %stack.0, 0 :: (load (sXLEN) from %stack.0)"),
			"SH %a:x, %stack.0, 2 :: (store (s16) into %stack.0 + 2)", "%d:x = LH %stack.0, 2 :: (load (s16) from %stack.0 + 2)",
			"%d:x = LH %stack.0, 0 :: (load (s16) from %stack.0)",
		},
		Addressed: []string{
			"%t:x = ADDI %stack.0, 0\n" + down + "$x10 = COPY %t\n" + call + ", implicit $x10\n" + up,
			"%t:x = ADDI %stack.0, 0\n%d:x = LH %t, oneof(0 | 2) :: (load (s16))",
			"%t:x = ADDI %stack.0, 0\nSH %a:x, %t, oneof(0 | 2) :: (store (s16))",
		},
		Branches: slices.Concat(target.Each("# %a:x, %b:x, %bb.0", "BEQ BNE BLT BGE BLTU BGEU"), target.Each("# %a:x, $x0, %bb.0", "BEQ BNE BLT")),
		Returns:  []string{"$x10 = COPY %a:x\nPseudoRET implicit $x10", "PseudoRET"},
		Count:    "%d:x = ADDI $x0, range(2, 3)",
		Latch:    "%d:x = ADDI %d, -1\nBLT $x0, %d, %bb.0",
		Counters: []string{"$x16", "$x17", "$x22", "$x23"},
	}
	if xlen == 64 {
		v.Operations = append(v.Operations, "%d:x = ADDW %a:x, %b:x", "%d:x = ADDIW %a:x, oneof(0 | 0 | 1)", "%d:d = FMV_D_X %a:x", "%d:x = FMV_X_D %a:d")
	}
	return v
}
