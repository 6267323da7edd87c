package riscv

import (
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A variant is what the Evals need to know of the function.
type variant struct {
	// addressFirst says that an atomic instruction lists its address before its value.
	addressFirst bool
	shadowStack  bool
}

func variantOf(x *target.Exec) (v variant) {
	if x.ABI != nil {
		v, _ = x.ABI.Variant.(variant)
	}
	return v
}

// shadowStackPointer points at a second stack of return addresses, since LLVM 17.
const shadowStackPointer = "$x3"

func abi(t *target.Target, xlen int, c target.Context) *target.ABI {
	v := variant{shadowStack: strings.Contains(c.Attributes, "shadowcallstack")}
	a := &target.ABI{
		PointerBytes: xlen / 8, StackPointerBytes: xlen / 8, StackPointer: t.Phys("$x2"), StackTop: target.StackTop & word.Ones(xlen),
		Link: t.Phys("$x1"),
		// With a thread pointer of 0, the offset of a thread-local variable is its address.
		Presets: []target.Preset{{Reg: t.Phys("$x4")}},
	}
	if v.shadowStack {
		a.Presets = append(a.Presets, target.Preset{Reg: t.Phys(shadowStackPointer)})
	}
	if c.Func != nil {
		v.addressFirst = c.Func.Field(addressFirstField) != nil
		if c.Convention == "" || c.Convention == "fastcc" {
			a.Preserved = preserved(c)
		}
	}
	a.Variant = v
	return a
}

// cMasks are the masks of C's convention. Each preserves all that the one before it does.
var cMasks = []string{"csr_ilp32e_lp64e", "csr_ilp32_lp64", "csr_ilp32f_lp64f", "csr_ilp32d_lp64d"}

// preserved names the mask that a function keeps for its caller. That depends on -target-abi, which
// MIR does not record, but which the function's own calls or its arguments show. If neither does, it
// is the mask of the general registers alone.
func preserved(c target.Context) string {
	if mask := maskOfCalls(c.Func); mask != "" {
		return mask
	}
	if slices.Contains(strings.Split(c.Features, ","), "+e") {
		return cMasks[0]
	}
	// Fastcc passes floats in their registers under any ABI, and a function without IR may list any live-in.
	isDouble := func(l mir.LiveIn) bool { return l.Reg == "$f10_d" }
	if c.Convention == "" && c.Attributes != "" && len(c.Func.Blocks) > 0 && slices.ContainsFunc(c.Func.Blocks[0].LiveIns, isDouble) {
		return cMasks[3]
	}
	return cMasks[1]
}

// maskOfCalls returns the one of cMasks that a function's calls have, or "".
func maskOfCalls(f *mir.Func) string {
	for in := range f.Instrs {
		for _, o := range in.Ops {
			if o.Kind == mir.RegMask && slices.Contains(cMasks, o.Text) {
				return o.Text
			}
		}
	}
	return ""
}
