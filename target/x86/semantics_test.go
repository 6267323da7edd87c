package x86

import (
	"fmt"
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// flatMemory holds, at each address, its low byte until something is stored there.
type flatMemory struct {
	target.Memory
	stored map[uint64]byte
}

func (m flatMemory) Load(addr uint64, into target.Value) {
	into.Zero()
	for i := range into.Bits {
		b, ok := m.stored[addr+uint64(i)]
		if !ok {
			b = byte(addr) + byte(i)
		}
		into.Bits[i] = b
	}
}

func (m flatMemory) Store(addr uint64, from target.Value) {
	for i, b := range from.Bits {
		m.stored[addr+uint64(i)] = b
	}
}

// evaluate runs an instruction on registers that hold these elements of 32 bits, and else zeros.
func evaluate(x86 *target.Target, text string, registers map[string][]uint64) (*target.Exec, flatMemory) {
	f := &mir.Func{Blocks: []*mir.Block{{Instrs: target.ParseShape(text)}}}
	in, memory := &x86.Resolve(f).Blocks[0].Instrs[0], flatMemory{stored: map[uint64]byte{}}
	x := &target.Exec{Instr: in, Values: make([]target.Value, len(in.Ops)), Memory: memory}
	for i, o := range in.Operands {
		if o.Loc == nil {
			continue
		}
		if x.Values[i] = target.NewValue(o.Loc.Size); o.IsUse() {
			for k, n := range registers[o.Text] {
				setElement(x.Values[i], k, 32, word.Known(n))
			}
		}
	}
	in.Op.Eval(x)
	return x, memory
}

// TestLayoutsFitLLVM covers the opcodes that no test runs on a machine, AVX-512's above all.
func TestLayoutsFitLLVM(t *testing.T) {
	x86, checked := New(), 0
	for _, name := range x86.Semantics.Names() {
		op, desc := x86.Semantics.Lookup(name), x86.Description().Opcode(name)
		if desc == nil || op.Eval == nil || op.Kind == target.Branch || desc.Variadic || name == "LOAD_STACK_GUARD" {
			continue
		}
		checked++
		if op.Operands != len(desc.Operands) && !strings.HasPrefix(name, "BS") {
			t.Errorf("%s has %d operands, and LLVM says %d", name, op.Operands, len(desc.Operands))
			continue
		}
		var ops []string
		for k := 0; k < len(desc.Operands); k++ {
			switch class := desc.Operands[k].Class; {
			case k+4 < len(desc.Operands) && desc.Operands[k+4].Class == "segment_reg":
				ops, k = append(ops, "$rsi, 1, $noreg, 0, $noreg"), k+4
			case class == "":
				ops = append(ops, "4")
			default:
				ops = append(ops, fmt.Sprintf("%%%d:%s", k, class))
			}
		}
		ops = append(ops, target.Each("implicit-def $#", strings.Join(desc.ImplicitDefs, " "))...)
		ops = append(ops, target.Each("implicit $#", strings.Join(desc.ImplicitUses, " "))...)
		if x, _ := evaluate(x86, name+" "+strings.Join(ops, ", "), nil); x.Fault != "" {
			t.Error(x.Fault)
		}
	}
	if checked < 12000 {
		t.Errorf("only %d opcodes are in LLVM's description", checked)
	}
}

// TestAVX512 has results that were worked out by hand from Intel's manual.
func TestAVX512(t *testing.T) {
	x86 := New()
	registers := map[string][]uint64{
		"$xmm0": {100, 200, 300, 400}, "$xmm1": {1, 2, 3, 4}, "$xmm2": {7, 2, 0, 5}, "$k1": {0b0110}, "$rsi": {0x10},
	}
	const address = "$rsi, 1, $noreg, 0, $noreg"
	for text, want := range map[string][]uint64{
		"$xmm0 = VPADDDZ128rrk $xmm0, $k1, $xmm1, $xmm2":                      {100, 4, 3, 400},
		"$xmm0 = VPADDDZ128rrkz $k1, $xmm1, $xmm2":                            {0, 4, 3, 0},
		"$xmm0 = VPADDQZ128rrk $xmm0, $k1, $xmm1, $xmm2":                      {100, 200, 3, 9},
		"$xmm0 = VPORDZ128rmb $xmm1, " + address:                              {0x13121111, 0x13121112, 0x13121113, 0x13121114},
		"$xmm0 = VMOVDQA32Z128rrk $xmm0, $k1, $xmm1":                          {100, 2, 3, 400},
		"$xmm0 = VPBLENDMDZ128rrk $k1, $xmm0, $xmm1":                          {100, 2, 3, 400},
		"$xmm0 = VMOVSSZrrk $xmm0, $k1, $xmm1, $xmm2":                         {100, 2, 3, 4},
		"$xmm1 = VPTERNLOGDZ128rri $xmm1, $xmm2, $xmm0, 48":                   {0, 0, 3, 0},
		"$xmm1 = VPTERNLOGDZ128rrik $xmm1, $k1, $xmm2, $xmm0, 170":            {1, 200, 300, 4},
		"$xmm1 = VPTERNLOGDZ128rrikz $xmm1, $k1, $xmm2, $xmm0, 204":           {0, 2, 0, 0},
		"$xmm2 = VPERMI2DZ128rr $xmm2, $xmm0, $xmm1":                          {4, 300, 100, 2},
		"$xmm0 = VPERMT2DZ128rr $xmm0, $xmm2, $xmm1":                          {4, 300, 100, 2},
		"$xmm0 = VALIGNDZ128rri $xmm0, $xmm1, 1":                              {2, 3, 4, 100},
		"$xmm0 = VPMOVUSDBZ128rr $xmm0":                                       {0xFFFFC864, 0, 0, 0},
		"$xmm0 = VPRORDZ128ri $xmm1, 1":                                       {1 << 31, 1, 1<<31 | 1, 2},
		"$k0 = VPCMPDZ128rri $xmm1, $xmm2, 2":                                 {0b1011, 0},
		"$k0 = VPCMPUDZ128rrik $k1, $xmm1, $xmm2, 5":                          {0b0110, 0},
		"$k0 = VPTESTNMDZ128rr $xmm1, $xmm2":                                  {0b0100, 0},
		"$k0 = KUNPCKBWkk $k1, $k1":                                           {0x0606, 0},
		"$xmm0, $k1 = VPGATHERDDZ128rm $xmm0, $k1, $rsi, 4, $xmm2, 0, $noreg": {100, 0x1B1A1918, 0x13121110, 400},
	} {
		x, _ := evaluate(x86, text, registers)
		for k, n := range want {
			if got := element(x.Values[0], k, 32); got != word.Known(n) || x.Fault != "" {
				t.Errorf("%s: element %d is %#x, want %#x %s", text, k, got, n, x.Fault)
			}
		}
	}
	_, memory := evaluate(x86, "VMOVDQU32Z128mrk "+address+", $k1, $xmm1", registers)
	if len(memory.stored) != 8 || memory.stored[0x14] != 2 || memory.stored[0x18] != 3 {
		t.Errorf("a masked store wrote %v, want elements 1 and 2", memory.stored)
	}
}
