package riscv

import (
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
)

func function(text string) *mir.Func {
	f := mir.NewFunc("f")
	f.Blocks = []*mir.Block{{Instrs: target.ParseShape(text)}}
	return f
}

// TestWhatQEMUDoesNotRun checks the last result of some lines, in which every symbol lies at 0x12345a78.
func TestWhatQEMUDoesNotRun(t *testing.T) {
	const symbol, five = 0x12345a78, "$x5 = ADDI $x0, 5\n"
	tg := New()
	for text, want := range map[string]uint64{
		five + "$x6 = CZERO_EQZ $x5, $x0": 0,
		five + "$x6 = CZERO_EQZ $x5, $x5": 5,
		five + "$x6 = CZERO_NEZ $x5, $x0": 5,
		five + "$x6 = CZERO_NEZ $x5, $x5": 0,

		five + "$x6 = Select_GPR_Using_CC_GPR $x0, $x5, 2, $x5, $x0":                                 5,
		"$x5 = LUI target-flags(riscv-hi) @g":                                                        0x12346000,
		"$x5 = LUI target-flags(riscv-hi) @g\n$x5 = ADDI $x5, target-flags(riscv-lo) @g":             symbol,
		"$x5 = PseudoMovAddr target-flags(riscv-hi) @g, target-flags(riscv-lo) @g":                   symbol,
		"$x5 = AUIPC target-flags(riscv-got-hi) @g\n$x5 = ADDI $x5, target-flags(riscv-pcrel-lo) @l": target.GOTEntry(symbol),
	} {
		registers, got := map[string]target.Value{}, uint64(0)
		for _, in := range tg.Resolve(function(text)).Blocks[0].Instrs {
			x := &target.Exec{Instr: &in, Values: make([]target.Value, len(in.Ops))}
			for k, o := range in.Ops {
				in.Operands[k].Address, x.Values[k] = symbol, target.NewValue(8)
				x.Values[k].Copy(registers[o.Text])
			}
			if in.Op.Eval(x); x.Fault != "" {
				t.Fatal(x.Fault)
			}
			registers[in.Ops[0].Text], got = x.Values[0], x.Values[0].Word().Bits
		}
		if got != want {
			t.Errorf("%s\ngives %#x, want %#x", text, got, want)
		}
	}
}

func TestExtendedArguments(t *testing.T) {
	for _, test := range []struct {
		parameters        string
		floatBits         int
		extended, unknown uint32
	}{
		{"(ptr %p, i32 noundef signext range(i32 0, 2) %a, i32 %b) #0", 64, 1 << 11, 0},
		{"(i32 zeroext %a, i8 zeroext %b, i64 signext %c)", 64, 1 << 11, 0},
		{"(i32 %a, double %d, i32 signext %b)", 64, 1 << 11, 0},
		{"(i32 %a, double %d, i32 signext %b)", 32, 1 << 12, 0},
		{"(i32 signext %a, [2 x i64] %d, i32 signext %b)", 64, 1 << 10, ^uint32(1 << 10)},
		{"(i128 %d, i32 %b)", 64, 0, 0},
	} {
		if extended, unknown := assignArguments(test.parameters, test.floatBits); extended != test.extended || unknown != test.unknown {
			t.Errorf("%+v gives %#x and %#x", test, extended, unknown)
		}
	}
}

func TestSavesAreSpelledOut(t *testing.T) {
	for text, want := range map[string]string{
		"$x5 = PseudoCALLReg target-flags(riscv-call) &__riscv_save_1":                        "$x2 = ADDI $x2, -16; SW $x1, $x2, 12; SW $x8, $x2, 8; $x5 = LUI 1",
		"PseudoTAIL target-flags(riscv-call) &__riscv_restore_0, implicit $x2, implicit $x10": "$x1 = LW $x2, 12; $x2 = ADDI $x2, 16; PseudoRET implicit $x10",
		"CM_PUSH 5, 16, implicit-def $x2, implicit $x2":                                       "$x2 = ADDI $x2, -32; SW $x8, $x2, 28; SW $x1, $x2, 24",
	} {
		var lines []string
		for in := range (isa{xlen: 32}).spellOut(function(text)).Instrs {
			lines = append(lines, in.String())
		}
		if got := strings.Join(lines, "; "); got != want {
			t.Errorf("%s\nbecomes %s\nwant    %s", text, got, want)
		}
	}
}

func TestOrderOfAtomicOperands(t *testing.T) {
	tg := New()
	for _, test := range []struct {
		release int
		text    string
		want    bool
	}{
		{19, "$x5 = AMOADD_W $x10, $x11", true},
		{22, "$x5 = AMOADD_W $x11, $x10", false},
		{0, "$x5 = LR_W $x10\n$x5 = SC_W $x10, $x11", true},
		{0, "$x5 = LR_W $x10\n$x5 = SC_W $x11, $x10", false},
	} {
		if got := listsAddressFirst(tg.ForRelease(test.release), function(test.text)); got != test.want {
			t.Errorf("on release %d, the address is first in %q: %t", test.release, test.text, got)
		}
	}
}
