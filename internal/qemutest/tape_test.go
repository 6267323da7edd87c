package qemutest

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
)

// A tape has a slot for each register, or each register of a tuple. An asm writes its number to
// the output tape, then its uses, and then reads its defs from the input tape.
const (
	slot       = 16
	callNumber = 0xFFFF // what the stub that stands for all callees writes
)

// reserved frees X28 and X27 to point into the input and the output tape, and X26 for scratch.
const reserved = "-mattr=+reserve-x26,+reserve-x27,+reserve-x28"

func asmNumber(in *mir.Instr) int {
	text := in.AsmText()
	n, _ := strconv.Atoi(text[strings.LastIndexByte(text, ' ')+1:])
	return n
}

// asmOperands returns the indexes of an asm's uses and defs.
func asmOperands(in *mir.Instr) (uses, defs []int) {
	for _, g := range in.AsmGroups(nil) {
		if in.Ops[g.First].IsDef() {
			defs = append(defs, g.First)
		} else {
			uses = append(uses, g.First)
		}
	}
	return uses, defs
}

// parts returns the registers of a tuple.
func parts(o mir.Operand) []string { return strings.Split(o.Text[1:], "_") }

func letter(reg string) string {
	if reg == "fp" || reg == "lr" {
		return "X"
	}
	return strings.ToUpper(reg[:1])
}

// withTapes returns f, which has physical registers, with loads and stores in place of its asms.
func withTapes(f *mir.Func) *mir.Func {
	f = f.Clone()
	f.Set("tracksRegLiveness", "false")
	for _, b := range f.Blocks {
		var instrs []*mir.Instr
		emit := func(format string, args ...any) {
			instrs = append(instrs, target.ParseShape(fmt.Sprintf(format, args...))...)
		}
		store := func(reg string) { emit("early-clobber $x27 = STR%spost $%s, $x27, 16", letter(reg), reg) }
		load := func(reg string) { emit("early-clobber $x28, $%s = LDR%spost $x28, 16", reg, letter(reg)) }
		for _, in := range b.Instrs {
			if in.Opcode != "INLINEASM" {
				instrs = append(instrs, in)
				continue
			}
			emit("$x26 = MOVZXi %d, 0", asmNumber(in))
			store("x26")
			uses, defs := asmOperands(in)
			for _, k := range uses {
				for _, reg := range parts(in.Ops[k]) {
					store(reg)
				}
			}
			for _, k := range defs {
				for _, reg := range parts(in.Ops[k]) {
					if reg != "nzcv" {
						load(reg)
						continue
					}
					const systemRegisterNZCV = 55824
					load("x26")
					emit("$x26 = UBFMXri $x26, 36, 3\nMSR %d, $x26, implicit-def $nzcv", systemRegisterNZCV)
				}
			}
		}
		b.Instrs = instrs
	}
	return f
}

// A trace is one interpreted run, as tapes.
type trace struct {
	input []byte
	// output is poison where the interpreter promises nothing.
	output  target.Value
	writers []*mir.Instr // for each slot of the output
	// checked are the opcodes whose results reached the output or memory, or chose the path.
	checked map[string]bool
}

// interpret runs f. final is f with physical registers, whose asms say what the tuples are.
func interpret(t *target.Target, f, final *mir.Func, run int) (*trace, error) {
	asms := map[int]*mir.Instr{}
	for in := range final.Instrs {
		if in.Opcode == "INLINEASM" {
			asms[asmNumber(in)] = in
		}
	}
	code := t.Resolve(f)
	tr, flow := &trace{}, newFlow(code)
	err := oracle.Trace(code, run, func(s oracle.Step) {
		flow.step(s)
		if s.Instr.Opcode == "BL" || s.Instr.Opcode == "BLR" {
			tr.writeNumber(s.Instr, callNumber)
		}
		if s.Instr.Opcode != "INLINEASM" {
			return
		}
		tr.writeNumber(s.Instr, asmNumber(s.Instr))
		uses, defs := asmOperands(s.Instr)
		for _, k := range slices.Concat(uses, defs) {
			v, count := s.Values[k], 1
			if asm := asms[asmNumber(s.Instr)]; asm != nil {
				count = len(parts(asm.Ops[k]))
			}
			for i, size := 0, len(v.Bits)/count; i < count; i++ {
				if part := v.Slice(i*size, size); s.Instr.Ops[k].IsDef() {
					tr.input = append(append(tr.input, part.Bits...), make([]byte, slot-size)...)
				} else {
					tr.write(s.Instr, part)
				}
			}
		}
	})
	tr.checked = flow.checked
	return tr, err
}

func (tr *trace) write(in *mir.Instr, v target.Value) {
	padding := make([]byte, slot-len(v.Bits))
	tr.output.Bits = append(append(tr.output.Bits, v.Bits...), padding...)
	tr.output.Poison = append(append(tr.output.Poison, v.Poison...), padding...)
	tr.writers = append(tr.writers, in)
}

func (tr *trace) writeNumber(in *mir.Instr, n int) {
	tr.write(in, target.Value{Bits: binary.LittleEndian.AppendUint64(nil, uint64(n)), Poison: make([]byte, 8)})
}

// compare checks the tape that the machine wrote, which has one slot to spare.
func (tr *trace) compare(tape []byte) error {
	if len(tape) != len(tr.output.Bits)+slot || slices.Max(tape[len(tape)-slot:]) != 0 {
		return fmt.Errorf("the machine and the interpreter reach different numbers of asms")
	}
	for i, want := range tr.output.Bits {
		if (want^tape[i])&^tr.output.Poison[i] != 0 {
			at := i &^ (slot - 1)
			return fmt.Errorf("at %s\nthe interpreter has %s\nand the machine has %s", tr.writers[i/slot],
				oracle.Lanes(tr.output.Slice(at, slot)), oracle.Lanes(target.Value{Bits: tape[at : at+slot], Poison: make([]byte, slot)}))
		}
	}
	return nil
}

// A flow follows defined values from the instructions that make them to those that show them.
type flow struct {
	instrs  map[*mir.Instr]*target.Instr
	writers []*node // for each byte of the registers
	checked map[string]bool
}

// A node is one execution of an instruction.
type node struct {
	opcode  string
	sources []*node
}

func newFlow(code *target.Code) *flow {
	fl := &flow{map[*mir.Instr]*target.Instr{}, make([]*node, code.Size), map[string]bool{}}
	for _, b := range code.Blocks {
		for i := range b.Instrs {
			fl.instrs[b.Instrs[i].Instr] = &b.Instrs[i]
		}
	}
	return fl
}

func (fl *flow) step(s oracle.Step) {
	in, n := fl.instrs[s.Instr], &node{opcode: s.Instr.Opcode}
	// definedBytes visits the register bytes of the uses or the defs, and says which have a defined bit.
	definedBytes := func(defs bool, visit func(writer **node, defined bool)) {
		for k, v := range s.Values {
			if len(v.Bits) == 0 || in.Ops[k].IsDef() != defs {
				continue
			}
			for _, span := range in.Operands[k].Loc.Spans {
				for i := range span.Len {
					visit(&fl.writers[span.Off+i], v.Poison[i] != 0xFF)
				}
				v = v.Slice(span.Len, len(v.Bits))
			}
		}
	}
	definedBytes(false, func(writer **node, defined bool) {
		if defined && *writer != nil && !slices.Contains(n.sources, *writer) {
			n.sources = append(n.sources, *writer)
		}
	})
	definedBytes(true, func(writer **node, defined bool) {
		if *writer = nil; defined {
			*writer = n
		}
	})
	stores := strings.HasPrefix(n.opcode, "ST") || strings.HasSuffix(n.opcode, "_STORE")
	if s.Observer != "" || in.Op.Kind == target.Branch || in.Op.Kind == target.Nop || stores && len(n.sources) > 1 {
		fl.mark(n)
	}
}

func (fl *flow) mark(n *node) {
	sources := n.sources
	fl.checked[n.opcode], n.sources = true, nil
	for _, source := range sources {
		fl.mark(source)
	}
}
