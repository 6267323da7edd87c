package x86

import (
	"fmt"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A row holds what some opcodes and their shapes have in common.
type row struct {
	isa *target.ISA
	target.Shape
	target.Opcode
	// imm is the hole that fills an immediate.
	imm string
	// before and after are lines around the instruction, and implicit its implicit operands.
	before, implicit, after string
	// aligned says that a memory operand must be aligned to its size.
	aligned bool
	// noShapes says that def adds only the opcode.
	noShapes bool
	// extended, unless it is nil, collects the opcodes of which APX has variants.
	extended *[]definition
}

// A definition is the arguments of a call of def.
type definition struct {
	target.Opcode
	name, layout string
	eval         func(exec)
}

// unselected is what no CPU has. It keeps from the generator the opcodes that selection does not
// emit on every release, and that a pass may therefore not expect.
const unselected = "unselected"

// opcodes returns a row for opcodes that the generator does not use.
func opcodes(isa *target.ISA) row { return row{isa: isa, noShapes: true} }

// bare returns the row without its shapes.
func (r row) bare() row {
	r.noShapes = true
	return r
}

// needing returns the row for the CPUs that also have something.
func (r row) needing(need string) row {
	r.Needs += " " + need
	return r
}

// beforeAllocation returns the row for shapes that copy or name physical registers, which in the
// physical form could be those of their other operands.
func (r row) beforeAllocation() row {
	r.Forms = target.SSA | target.Virtual
	return r
}

// touching returns the row for opcodes that read and write these registers implicitly.
func (r row) touching(reads, writes string) row {
	r.Reads, r.Writes = strings.Fields(reads), strings.Fields(writes)
	return r
}

// as returns the row for opcodes of a kind.
func (r row) as(kind target.OpKind) row {
	r.Kind = kind
	return r
}

// def adds an opcode and a shape for it. See parseLayout for the layout.
func (r row) def(name, layout string, eval func(exec)) {
	r.define(name, parseLayout(layout), eval)
	if r.extended != nil {
		*r.extended = append(*r.extended, definition{r.Opcode, name, layout, eval})
	}
	if !r.noShapes {
		r.shape(name, layout)
	}
}

// defEach is def for each of several names.
func (r row) defEach(names, layout string, eval func(exec)) {
	for name := range strings.FieldsSeq(names) {
		r.def(name, layout, eval)
	}
}

// defFolded adds an opcode whose layout has one "*" operand, once as a register and once in memory.
// In the name, "*" becomes "r" or "m".
func (r row) defFolded(name, layout string, eval func(exec)) {
	for _, mode := range []string{"r", "m"} {
		r.def(strings.Replace(name, "*", mode, 1), strings.Replace(layout, "*", mode, 1), eval)
	}
}

// defEither adds an opcode that has more operands in some releases than in others.
func (r row) defEither(name, short, long string, eval func(exec)) {
	few, many := parseLayout(short), parseLayout(long)
	evalFew, evalMany := few.bind(eval), many.bind(eval)
	r.Operands, r.Eval = few.count, func(x *target.Exec) {
		if ops := x.Instr.Ops; len(ops) >= many.count && !ops[many.count-1].Has(mir.Implicit) {
			evalMany(x)
		} else {
			evalFew(x)
		}
	}
	r.isa.Define(r.Opcode, name)
}

func (r row) define(name string, l *layout, eval func(exec)) {
	r.Operands, r.Eval = l.count, l.bind(eval)
	r.isa.Define(r.Opcode, name)
}

// shape adds the shape of an opcode with this layout.
func (r row) shape(name, layout string) {
	var ops, accesses []string
	operand := func(word, register, access string) {
		switch {
		case word[0] == 'm' && r.aligned:
			ops, accesses = append(ops, "%p:r64, 1, $noreg, oneof(0 | 0 | 64), $noreg"), append(accesses, fmt.Sprintf("(%s (s%s))", access, word[1:]))
		case word[0] == 'm':
			ops, accesses = append(ops, "%p:r64, 1, $noreg, oneof(0 | 0 | 1 | 4 | -8), $noreg"), append(accesses, fmt.Sprintf("(%s (s%s), align 1)", access, word[1:]))
		case word == "i":
			ops = append(ops, r.imm)
		default:
			ops = append(ops, register+":"+word)
		}
	}
	result, sources, _ := strings.Cut(layout, "=")
	text := name + " "
	if result = strings.TrimSpace(result); result != "" {
		if operand(result, "%d", "store"); result[0] != 'm' {
			text, ops = ops[0]+" = "+text, nil
		}
	}
	for i, word := range strings.Fields(sources) {
		switch {
		case word != "t":
			operand(word, "%"+"abc"[i:i+1], "load")
		case result[0] == 'm':
			accesses = append(accesses, strings.Replace(accesses[0], "store", "load", 1))
		default:
			operand(result, "%d", "")
		}
	}
	if r.implicit != "" {
		ops = append(ops, r.implicit)
	}
	if text += strings.Join(ops, ", "); len(accesses) > 0 {
		text += " :: " + strings.Join(accesses, ", ")
		r.Feature = "memory"
	}
	r.use(r.before + text + r.after)
}

// shapeFolded is to shape what defFolded is to def.
func (r row) shapeFolded(name, layout string) {
	for _, mode := range []string{"r", "m"} {
		r.shape(strings.Replace(name, "*", mode, 1), strings.Replace(layout, "*", mode, 1))
	}
}

// use adds shapes alone.
func (r row) use(texts ...string) {
	r.isa.Shapes = append(r.isa.Shapes, target.Shapes(r.Shape, texts...)...)
}

var widths = []int{8, 16, 32, 64}

// ofBits puts a number of bits in the place of each "#".
func ofBits(text string, n int) string { return strings.ReplaceAll(text, "#", strconv.Itoa(n)) }

// letter returns what stands for n bits in the name of an opcode.
func letter(n int) string { return [...]string{1: "B", 2: "W", 4: "D", 8: "Q"}[n/8] }

// gpr returns the low n bits of the general register "a", "b", "c" or "d".
func gpr(name string, n int) string {
	return "$" + [...]string{1: name + "l", 2: name + "x", 4: "e" + name + "x", 8: "r" + name + "x"}[n/8]
}

// pointerRegister returns the low 32 or 64 bits of "sp", "bp", "si" or "di".
func pointerRegister(name string, n int) string {
	if n == 32 {
		return "$e" + name
	}
	return "$r" + name
}
