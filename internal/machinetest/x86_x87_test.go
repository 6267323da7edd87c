package machinetest

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mirfuzz/target"
)

// x87Pops matches the opcodes that pop the stack once.
var x87Pops = regexp.MustCompile(`_FI?P[r\d]|^COMP_`)

// TestX87AgreesWithTheHost loads a control word and two values, runs an opcode, and stores what is on the stack.
func TestX87AgreesWithTheHost(t *testing.T) {
	h, random := newX86Harness(t), rand.New(rand.NewPCG(*seed, 0))
	instr := func(name string, offset int) string {
		desc := h.target.Description().Opcode(name)
		ops := map[int][]string{1: {"$st1"}, 5: {fmt.Sprintf("$rsi, 1, $noreg, %d, $noreg", offset-64)}}[len(desc.Operands)]
		ops = slices.Concat(ops, target.Each("implicit-def $#", strings.Join(desc.ImplicitDefs, " ")), target.Each("implicit $#", strings.Join(desc.ImplicitUses, " ")))
		if strings.HasPrefix(name, "CMOV") {
			ops = append(ops, "implicit $eflags")
		}
		return name + " " + strings.Join(ops, ", ") + "\n"
	}
	names := strings.Fields(`LD_F0 LD_F1 LD_Frr LD_F32m LD_F64m ILD_F16m ILD_F32m ILD_F64m ST_Frr ST_FPrr ST_F32m ST_F64m ST_FP32m ST_FP64m
		IST_F16m IST_F32m IST_FP16m IST_FP32m IST_FP64m ISTT_FP16m ISTT_FP32m ISTT_FP64m XCH_F CHS_F ABS_F SQRT_F FNSTCW16m
		UCOM_FIr UCOM_FIPr COM_FIr COM_FIPr UCOM_Fr UCOM_FPr UCOM_FPPr COM_FST0r COMP_FST0r FCOMPP`)
	names = append(names, target.Each("CMOV#_F", "B NB E NE BE NBE P NP")...)
	for op := range strings.FieldsSeq("ADD SUB SUBR MUL DIV DIVR") {
		names = append(names, target.Each(op+"_F#", "ST0r rST0 PrST0 32m 64m I16m I32m")...)
	}
	programs := map[string][]string{}
	for _, name := range names {
		text, depth := instr("FLDCW16m", 48)+instr("LD_F80m", 0)+instr("LD_F80m", 16)+instr(name, 32), 2
		switch {
		case strings.Contains(name, "LD_"):
			depth = 3
		case strings.Contains(name, "PP"):
			depth = 0
		case x87Pops.MatchString(name):
			depth = 1
		}
		if strings.Contains(name, "COM") && !strings.Contains(name, "_FI") {
			text += instr("FNSTSW16r", 0)
		}
		for i := range depth {
			text += instr("ST_FP80m", 64+16*i)
		}
		programs[name] = []string{strings.TrimSpace(text)}
	}
	x86Compare(h, programs, func(number int) []byte {
		state := x86RandomState(number, random)
		for _, at := range []int{0, 16} {
			fraction := []uint64{0, random.Uint64(), random.Uint64(), random.Uint64() << 60, ^uint64(0)}[random.IntN(5)] | 1<<63
			exponent := []int{0, 1, 0x7FFE, 0x7FFF, 0x3FFF + 127, 0x3FFF - 140, 0x3FFF - 1030, 0x3FFF + 62}[random.IntN(8)]
			if number%2 == 0 {
				exponent = 0x3FFD + random.IntN(18)
			} else if exponent == 0 {
				fraction >>= 1 + 63*random.IntN(2)
			}
			binary.LittleEndian.PutUint64(state[at:], fraction)
			binary.LittleEndian.PutUint16(state[at+8:], uint16(exponent|random.IntN(2)<<15))
		}
		if number%8 == 6 {
			copy(state[16:26], state)
		}
		binary.LittleEndian.PutUint16(state[48:], uint16(0x37F|max(0, random.IntN(6)-2)<<10))
		return state
	})
}
