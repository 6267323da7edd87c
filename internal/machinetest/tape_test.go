package machinetest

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
	slot       = 64
	callNumber = 0xFFFF // what the stub that stands for all callees writes
)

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
func parts(o mir.Operand) []string {
	if strings.HasSuffix(o.Text, "_f") || strings.HasSuffix(o.Text, "_d") { // RISC-V's floats
		return []string{o.Text[1:]}
	}
	return strings.Split(o.Text[1:], "_")
}

// registers returns the registers of these operands, with each tuple taken apart.
func registers(in *mir.Instr, operands []int) (names []string) {
	for _, k := range operands {
		names = append(names, parts(in.Ops[k])...)
	}
	return names
}

// withTapes returns f, which has physical registers, with loads and stores in place of its asms.
func (m *machine) withTapes(f *mir.Func) *mir.Func {
	f = f.Clone()
	f.Set("tracksRegLiveness", "false")
	for _, b := range f.Blocks {
		var instrs []*mir.Instr
		for _, in := range b.Instrs {
			if in.Opcode != "INLINEASM" {
				instrs = append(instrs, in)
				continue
			}
			uses, defs := asmOperands(in)
			instrs = append(instrs, target.ParseShape(m.transfer(asmNumber(in), registers(in, uses), registers(in, defs)))...)
		}
		b.Instrs = instrs
	}
	return f
}

// assembly returns an instruction that is these lines of assembly.
func assembly(lines ...string) string { return `INLINEASM &"` + strings.Join(lines, "; ") + `", 1` }

// All pointers lead into one window of memory, which each function fills first and observes last.
const (
	pointerBase = dataAddr + 0x100
	windowStart = pointerBase - 32
	windowSize  = 192
)

// enclose makes all that f depends on or affects pass through asms: its live-ins, and the window.
func (h *harness) enclose(f *mir.Func) {
	var head, tail strings.Builder
	id := 1000
	asm := func(to *strings.Builder, operand string) {
		id++
		fmt.Fprintf(to, "INLINEASM &\"; op %d\", 1, %s\n", id, operand)
	}
	for addr := windowStart; addr < windowStart+windowSize && touchesMemory(f); addr += h.target.Phys(h.vector).Size {
		asm(&head, "10, implicit-def "+h.vector)
		fmt.Fprintf(&head, h.store+"\n", addr-h.base)
		fmt.Fprintf(&tail, h.load+"\n", addr-h.base)
		asm(&tail, "9, "+h.vector)
	}
	first, last := f.Blocks[0], f.Blocks[len(f.Blocks)-1]
	for _, l := range first.LiveIns {
		asm(&head, "10, implicit-def "+l.Reg)
	}
	first.LiveIns, first.Instrs = nil, append(target.ParseShape(head.String()), first.Instrs...)
	last.Instrs = slices.Insert(last.Instrs, len(last.Instrs)-1, target.ParseShape(tail.String())...)
	f.Set("frameInfo", "{adjustsStack: true, hasCalls: true}") // a call would overwrite a red zone
}

func touchesMemory(f *mir.Func) bool {
	for in := range f.Instrs {
		if in.Mem != "" || strings.HasPrefix(in.Opcode, "LD") || strings.HasPrefix(in.Opcode, "ST") {
			return true
		}
	}
	return false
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
func (h *harness) interpret(f, final *mir.Func, run int) (*trace, error) {
	asms := map[int]*mir.Instr{}
	for in := range final.Instrs {
		if in.Opcode == "INLINEASM" {
			asms[asmNumber(in)] = in
		}
	}
	code := h.target.Resolve(f)
	if h.normalizes {
		code, _ = target.Normalized(code, code)
	}
	tr, flow := &trace{}, newFlow(code)
	for _, in := range flow.instrs {
		if in.Op == nil { // its trace would hold made-up values
			return nil, fmt.Errorf("no semantics for %s", in.Opcode)
		}
	}
	err := oracle.Trace(code, run, func(s oracle.Step) {
		flow.step(s)
		if flow.instrs[s.Instr].Op.Kind == target.Call {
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
					if s.Instr.Ops[k].Text == h.flags {
						binary.LittleEndian.PutUint64(tr.input[len(tr.input)-slot:], h.placeFlags(part.Word().Bits))
					}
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
	stores := strings.Contains(in.Mem, "store") || strings.HasPrefix(n.opcode, "ST")
	definedBytes(false, func(writer **node, defined bool) {
		stores = stores && defined
		if defined && *writer != nil && !slices.Contains(n.sources, *writer) {
			n.sources = append(n.sources, *writer)
		}
	})
	definedBytes(true, func(writer **node, defined bool) {
		if *writer = nil; defined {
			*writer = n
		}
	})
	if s.Observer != "" || in.Op.Kind == target.Branch || in.Op.Kind == target.Nop || stores {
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
