package target

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	"mirfuzz/mir"
)

// descriptionHeader is the first line of a description. It ends in the version of the format.
const descriptionHeader = "mirfuzz description 1"

// Limits that no backend comes near. They keep a damaged file from costing much time or memory.
const (
	maxRegisters = 1 << 16
	maxSubregs   = 1 << 10
	maxBits      = 1 << 16
	maxNameBytes = 1 << 10
)

// ParseDescription reads a description in the format that package describe gives. Errors start with name.
func ParseDescription(name, text string) (*Description, error) {
	return parseDescription(name, text, true)
}

// A descriptionParser holds the first error of the line that it is reading.
type descriptionParser struct {
	*Description
	lists        []*subregList
	groups       []opcodeGroup
	checkOpcodes bool
	ended        bool
	err          error
}

// An opcodeGroup is the line of some opcodes that are described alike.
type opcodeGroup struct{ names, fields string }

// lineKinds gives, for the first field of a line, how many fields follow and what reads them.
var lineKinds = map[string]struct {
	fields int
	read   func(*descriptionParser, []string)
}{
	"llvm":      {2, func(p *descriptionParser, f []string) { p.Release, p.Backend = p.number(f[0], 1, 1000), f[1] }},
	"index":     {4, (*descriptionParser).index},
	"subregs":   {2, (*descriptionParser).subregs},
	"register":  {5, (*descriptionParser).register},
	"class":     {6, (*descriptionParser).class},
	"bank":      {1, func(p *descriptionParser, f []string) { p.Banks = append(p.Banks, f[0]) }},
	"mask":      {2, func(p *descriptionParser, f []string) { p.Masks[f[0]] = p.registers(f[1]) }},
	"subtarget": {4, (*descriptionParser).subtarget},
	"jump":      {1, func(p *descriptionParser, f []string) { p.Jump = f[0] }},
	"callframe": {2, func(p *descriptionParser, f []string) { p.CallFrameSetup, p.CallFrameDestroy = f[0], f[1] }},
	"frame":     {3, (*descriptionParser).frame},
	"usable":    {3, (*descriptionParser).usable},
	"copy":      {2, func(p *descriptionParser, f []string) { p.Copies = append(p.Copies, [2]string{f[0], f[1]}) }},
	"example":   {2, (*descriptionParser).example},
	"opcodes":   {7, nil}, // which stays unsplit until it is needed
	"end":       {0, func(p *descriptionParser, _ []string) { p.ended = true }},
}

func parseDescription(name, text string, checkOpcodes bool) (*Description, error) {
	first, body, _ := strings.Cut(text, "\n")
	if first != descriptionHeader {
		return nil, fmt.Errorf("%s:1: want %q, not %.40q", name, descriptionHeader, first)
	}
	p := &descriptionParser{checkOpcodes: checkOpcodes, lists: []*subregList{{}}}
	p.Description = &Description{
		Registers: append(make([]RegisterDesc, 0, 1+strings.Count(body, "\nregister\t")), RegisterDesc{subregs: p.lists[0]}),
		Indices:   []SubRegIndex{{}},
		Masks:     map[string]Numbers{},
		Examples:  map[string][]string{},

		indexNumbers: map[string]int{},
		classNumbers: map[string]int{},
		opcodes:      sync.OnceValue(p.indexOpcodes),
	}
	var fields []string
	number := 1
	for line := range strings.Lines(body) {
		number++
		line = strings.TrimSuffix(line, "\n")
		fields = slices.AppendSeq(fields[:0], strings.SplitSeq(line, "\t"))
		switch kind, ok := lineKinds[fields[0]]; {
		case !ok:
			p.fail("no line starts with %.40q", fields[0])
		case len(fields)-1 != kind.fields:
			p.fail("%q takes %d fields, not %d", fields[0], kind.fields, len(fields)-1)
		case kind.read == nil:
			p.opcodeGroup(fields[1], line[len(fields[0])+len(fields[1])+2:])
		default:
			kind.read(p, fields[1:])
		}
		if p.err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, p.err)
		}
	}
	if !p.ended {
		return nil, fmt.Errorf("%s:%d: it is cut short", name, number)
	}
	if err := p.linkRegisters(); err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return p.Description, nil
}

func (p *descriptionParser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

// number reads a number from low to high. After an error it returns low.
func (p *descriptionParser) number(text string, low, high int) int {
	n, err := strconv.Atoi(text)
	if err != nil || n < low || n > high {
		p.fail("%.40q is no number from %d to %d", text, low, high)
		return low
	}
	return n
}

func (p *descriptionParser) laneMask(text string) uint64 {
	mask, err := strconv.ParseUint(text, 16, 64)
	if err != nil {
		p.fail("%.40q is no lane mask", text)
	}
	return mask
}

// numbers reads "1-3 5-9/2 20".
func (p *descriptionParser) numbers(text string, low, high int) (ns Numbers) {
	count := 0
	for word := range strings.FieldsSeq(text) {
		ends, stepText, hasStep := strings.Cut(word, "/")
		firstText, lastText, hasLast := strings.Cut(ends, "-")
		first := p.number(firstText, low, high)
		last, step := first, 1
		if hasLast {
			last = p.number(lastText, first, high)
		}
		if hasStep {
			step = p.number(stepText, 1, maxRegisters)
		}
		if count += 1 + (last-first)/step; count > maxRegisters {
			p.fail("a list has more than %d numbers", maxRegisters)
		}
		ns = append(ns, sequence{int32(first), int32(last), int32(step)})
	}
	return ns
}

func (p *descriptionParser) registers(text string) Numbers {
	return p.numbers(text, 1, len(p.Registers)-1)
}

func (p *descriptionParser) index(f []string) {
	p.indexNumbers[f[0]] = len(p.Indices)
	p.Indices = append(p.Indices, SubRegIndex{f[0], p.number(f[1], -1, maxBits), p.number(f[2], -1, maxBits), p.laneMask(f[3])})
}

func (p *descriptionParser) subregs(f []string) {
	list := &subregList{}
	for _, field := range f {
		list.parts = len(list.entries) // last set between the two fields
		for word := range strings.FieldsSeq(field) {
			index, distance, _ := strings.Cut(word, ":")
			list.entries = append(list.entries, subregEntry{
				int32(p.number(index, 1, len(p.Indices)-1)), int32(p.number(distance, -maxRegisters, maxRegisters)),
			})
		}
	}
	if len(list.entries) > maxSubregs {
		p.fail("more than %d subregisters", maxSubregs)
	}
	p.lists = append(p.lists, list)
}

func (p *descriptionParser) register(f []string) {
	if len(p.Registers) == maxRegisters {
		p.fail("more than %d registers", maxRegisters)
	}
	p.Registers = append(p.Registers, RegisterDesc{
		Name: f[0], Tuple: f[0] == "", Bits: p.number(f[1], 0, maxBits),
		Allocatable: strings.Contains(f[2], "a"), Constant: strings.Contains(f[2], "c"),
		ownUnits: p.numbers(f[3], 0, maxRegisters), subregs: p.lists[p.number(f[4], 0, len(p.lists)-1)],
	})
}

func (p *descriptionParser) class(f []string) {
	p.classNumbers[f[0]] = len(p.Classes)
	p.Classes = append(p.Classes, ClassDesc{
		Name: f[0], Bits: p.number(f[1], 0, maxBits), SpillBytes: p.number(f[2], 0, maxBits),
		Allocatable: f[3] == "a", LaneMask: p.laneMask(f[4]), Members: p.registers(f[5]),
	})
}

func (p *descriptionParser) subtarget(f []string) {
	p.Subtargets = append(p.Subtargets, Subtarget{f[0], f[1], p.registers(f[2]), p.registers(f[3])})
}

func (p *descriptionParser) frame(f []string) {
	p.StackPointer, p.ReturnAddress, p.StackGrowsUp = f[0], f[1], f[2] == "up"
}

func (p *descriptionParser) usable(f []string) {
	if p.Class(strings.ToLower(f[0])) == nil {
		p.fail("there is no class %.40q", f[0])
	}
	p.Usable = append(p.Usable, UsableClass{f[0], f[1] == "t", p.registers(f[2])})
}

func (p *descriptionParser) example(f []string) {
	if _, err := mir.ParseInstr(f[1]); err != nil {
		p.fail("%.40q is no instruction: %v", f[1], err)
	}
	p.Examples[f[0]] = append(p.Examples[f[0]], f[1])
}

func (p *descriptionParser) opcodeGroup(names, fields string) {
	if p.checkOpcodes {
		_, p.err = parseOpcode("", fields)
	}
	p.groups = append(p.groups, opcodeGroup{names, fields})
}

func (p *descriptionParser) indexOpcodes() map[string]string {
	count := 0
	for _, g := range p.groups {
		count += 1 + strings.Count(g.names, " ")
	}
	byName := make(map[string]string, count)
	for _, g := range p.groups {
		for name := range strings.SplitSeq(g.names, " ") {
			byName[name] = g.fields
		}
	}
	return byName
}

// linkRegisters checks the subregisters, which may come after their register, and names the tuples.
func (d *Description) linkRegisters() error {
	for reg := range d.Registers {
		list := d.Registers[reg].subregs
		for i, e := range list.entries {
			// A part has fewer subregisters than the whole, so no register is a part of itself.
			sub := reg + int(e.distance)
			if sub < 1 || sub >= len(d.Registers) || i < list.parts && len(d.Registers[sub].subregs.entries) >= len(list.entries) {
				return fmt.Errorf("register %d cannot have register %d as a subregister", reg, sub)
			}
		}
	}
	d.registerNumbers = make(map[string]int, len(d.Registers))
	var names strings.Builder
	for reg := 1; reg < len(d.Registers); reg++ {
		if err := d.nameTuple(reg, &names); err != nil {
			return fmt.Errorf("register %d: %w", reg, err)
		}
		d.registerNumbers[d.Registers[reg].Name] = reg
	}
	return nil
}

// nameTuple writes the name into arena, so that thousands of names take few allocations.
func (d *Description) nameTuple(reg int, arena *strings.Builder) error {
	if d.Registers[reg].Name != "" {
		return nil
	}
	size := 0
	for _, part := range d.Parts(reg) {
		if d.Registers[part].Name == "" {
			if err := d.nameTuple(part, arena); err != nil {
				return err
			}
		}
		size += 1 + len(d.Registers[part].Name)
	}
	switch {
	case size == 0:
		return errors.New("it has no name and no parts")
	case size > maxNameBytes:
		return errors.New("its name is too long")
	case arena.Cap()-arena.Len() < size:
		arena.Reset()
		arena.Grow(32 * maxNameBytes)
	}
	for _, part := range d.Parts(reg) {
		arena.WriteByte('_')
		arena.WriteString(d.Registers[part].Name)
	}
	d.Registers[reg].Name = arena.String()[arena.Len()-size+1:]
	return nil
}

// parseOpcode reads the six fields that follow the names on an "opcodes" line.
func parseOpcode(name, text string) (*OpcodeDesc, error) {
	var p descriptionParser
	f := strings.Split(text, "\t")
	op := &OpcodeDesc{ImplicitUses: strings.Fields(f[2]), ImplicitDefs: strings.Fields(f[3]), Commuted: f[5]}
	if op.Commuted == "=" {
		op.Commuted = name
	}
	properties := strings.Fields(f[0])
	has := func(word string) bool { return slices.Contains(properties, word) }
	op.Properties = Properties{
		Loads: has("load"), Stores: has("store"), SideEffects: has("effects"), RaisesFPException: has("fpexcept"), Convergent: has("convergent"),
		Commutable: has("commutable"), Rematerializable: has("remat"), CheapAsMove: has("cheap"),
		Move: has("move"), MoveImmediate: has("moveimm"), Compare: has("compare"), Select: has("select"), Call: has("call"), Return: has("return"),
		Branch: has("branch"), Indirect: has("indirect"), Barrier: has("barrier"), Terminator: has("terminator"),
		Trap: has("trap"), DelaySlot: has("delayslot"), Predicable: has("predicable"), Pseudo: has("pseudo"), Variadic: has("variadic"),
	}
	operands := strings.Fields(f[1])
	for _, word := range operands {
		var o OperandDesc
		word, o.Def = strings.CutPrefix(word, "=")
		word, o.EarlyClobber = strings.CutPrefix(word, "&")
		class, def, tied := strings.Cut(word, "@")
		if tied {
			o.Tied = 1 + p.number(def, 0, len(operands)-1)
		}
		if class != "-" {
			o.Class = class
		}
		op.Operands = append(op.Operands, o)
	}
	for word := range strings.FieldsSeq(f[4]) {
		i, j, _ := strings.Cut(word, ":")
		op.Swaps = append(op.Swaps, [2]int{p.number(i, 0, len(operands)-1), p.number(j, 0, len(operands)-1)})
	}
	return op, p.err
}
