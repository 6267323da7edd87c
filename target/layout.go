package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// RegisterRules are what a target must say about its registers because LLVM's description does not.
// Each list is a string of words: a register, as in "$sp", or a class, which stands for its members.
type RegisterRules struct {
	// Banks group the registers that are alike. A register or a class belongs to the first bank that
	// holds all of it.
	Banks []Bank
	// Roles overrides the default, which is Data for a register that some subtarget can allocate, and
	// Mode for any other. A register's role is also that of its subregisters.
	Roles map[Role]string
	// Bytes overrides the size of a register, or of a class and its members, by one word.
	Bytes map[string]int
	// ZeroExtending lists the subregister indices at which a real instruction's write zeroes the rest of
	// the register that has it as a part.
	ZeroExtending string
	// Indivisible are the registers in which a write to a part leaves the other bytes undefined.
	Indivisible string
	// Spare are the registers that llc may reserve as temporaries, depending on a function's attributes.
	Spare string
	// Conventions lists the register masks of the calling conventions, beside C's, whose registers
	// [Target.CalleeSaved] counts.
	Conventions string

	// inferred has the layout guess at the rules that are not given: see [Infer].
	inferred bool
}

// A Bank is a name for a list of registers.
type Bank struct{ Name, Registers string }

// A layout places the registers of a target's newest description in the register array. The value
// of a register is its parts, in order, and then any bytes that no part covers: RAX is EAX and four
// more bytes.
type layout struct {
	*Description
	rules RegisterRules
	regs  []placement // by register number
	// outermost are the registers that are no part of another, widest first.
	outermost []int
	size      int
	roles     []Role    // by byte
	banks     []ByteSet // parallel to rules.Banks
}

// A placement is where one register lies.
type placement struct {
	bytes, ownBytes int32 // in all, and outside its parts
	own             int32 // the offset of its own bytes
	start           int32 // the offset of the whole, or -1 if it is not contiguous
	extendsInto     int32 // the register whose rest a write to it zeroes, or 0
	indivisible     int32 // the indivisible register that it is a part of, or 0
	partBits        int32 // the size that a subregister index gives it, or -1 if that index has none
	reservedIn      int32 // how many subtargets reserve it
	sized, placed   bool
	// aliased is set if it overlaps a register that it shares no subregister with, which bytes cannot express.
	aliased bool
}

// defaultBytes is the size of a register that LLVM gives none, such as a control register.
const defaultBytes = 8

func newLayout(d *Description, rules RegisterRules) *layout {
	l := &layout{Description: d, rules: rules, regs: make([]placement, len(d.Registers))}
	isPart := l.noteParts()
	if rules.inferred {
		l.inferAliases()
	}
	for word, bytes := range rules.Bytes {
		for _, reg := range l.named(word) {
			l.regs[reg].bytes = int32(bytes)
		}
	}
	for reg := 1; reg < len(l.regs); reg++ {
		if l.measure(reg); !isPart[reg] {
			l.outermost = append(l.outermost, reg)
		}
	}
	if rules.inferred {
		l.inferExtensions()
	}
	// With the widest first, the overlapping tuples of a bank lay its registers out in a row.
	slices.SortStableFunc(l.outermost, func(a, b int) int { return cmp.Compare(l.regs[b].bytes, l.regs[a].bytes) })
	for _, reg := range l.outermost {
		l.place(reg, true)
	}
	l.assignRoles()
	for _, reg := range l.named(rules.Indivisible) {
		l.markIndivisible(reg, reg)
	}
	for _, bank := range rules.Banks {
		set := NewByteSet(l.size)
		for _, reg := range l.named(bank.Registers) {
			set.Put(l.spans(nil, reg), true)
		}
		l.banks = append(l.banks, set)
	}
	return l
}

// named returns the registers that a list of the rules stands for.
func (l *layout) named(words string) (regs []int) {
	for word := range strings.FieldsSeq(words) {
		if name, ok := strings.CutPrefix(word, "$"); ok && l.Register(name) != 0 {
			regs = append(regs, l.Register(name))
		} else if class := l.Class(word); class != nil {
			regs = slices.AppendSeq(regs, class.Members.All)
		} else {
			panic(fmt.Sprintf("target: the rules of %s name %s, which LLVM %d lacks", l.Backend, word, l.Release))
		}
	}
	return regs
}

// noteParts records what each register's index says of it, and returns which registers are subregisters.
func (l *layout) noteParts() (isPart []bool) {
	isPart = make([]bool, len(l.regs))
	extending := make([]bool, len(l.Indices))
	for name := range strings.FieldsSeq(l.rules.ZeroExtending) {
		extending[l.indexNumbers[name]] = true
	}
	for reg := range l.regs {
		for index, part := range l.Parts(reg) {
			isPart[part], l.regs[part].partBits = true, int32(l.Indices[index].Bits)
			if extending[index] {
				l.regs[part].extendsInto = int32(reg)
			}
		}
	}
	return isPart
}

// markIndivisible records that the subregisters of reg lie in whole.
func (l *layout) markIndivisible(reg, whole int) {
	for _, part := range l.Parts(reg) {
		l.regs[part].indivisible = int32(whole)
		l.markIndivisible(part, whole)
	}
}

// measure finds the size of a register and of its parts.
func (l *layout) measure(reg int) {
	p, desc := &l.regs[reg], &l.Registers[reg]
	if p.sized {
		return
	}
	var inParts int32
	for _, part := range l.Parts(reg) {
		if !l.regs[part].sized {
			l.measure(part)
		}
		inParts, p.aliased = inParts+l.regs[part].bytes, p.aliased || l.regs[part].aliased
	}
	bits := int32(desc.Bits)
	if !desc.Allocatable && p.partBits > 0 {
		bits = p.partBits // the class of an artificial register has a dummy size
	}
	switch {
	case p.bytes > 0: // set by the rules
	case bits > 0 || inParts > 0:
		p.bytes = (bits + 7) / 8
	case p.partBits < 0:
		p.bytes = 1
	default:
		p.bytes = defaultBytes
	}
	if p.bytes = max(p.bytes, inParts); p.bytes > maxBits/8 {
		p.bytes, p.aliased = maxBits/8, true
	}
	p.ownBytes, p.sized = max(0, p.bytes-inParts), true
	// Only a register without parts has a unit of its own, and only one, unless it is declared an alias.
	if units := desc.ownUnits; !l.rules.inferred && len(units) > 0 && (inParts > 0 || len(units) > 1 || units[0].first != units[0].last) {
		p.aliased = true
	}
}

// parts returns a register's parts from the lowest up: by their offsets if those differ, and else as declared.
func (l *layout) parts(buf []subregEntry, reg int) []subregEntry {
	list := l.Registers[reg].subregs
	declared := list.entries[:list.parts]
	byOffset := func(a, b subregEntry) int { return l.Indices[a.index].Offset - l.Indices[b.index].Offset }
	if slices.IsSortedFunc(declared, byOffset) {
		return declared
	}
	sorted := append(buf, declared...)
	slices.SortFunc(sorted, byOffset)
	for i, e := range sorted {
		if l.Indices[e.index].Offset < 0 || i > 0 && byOffset(sorted[i-1], e) == 0 {
			return declared
		}
	}
	return sorted
}

// place gives bytes to a register and to those of its parts that have none. If align is set, a
// register other than a tuple starts at a multiple of its size, or of 8.
func (l *layout) place(reg int, align bool) {
	p := &l.regs[reg]
	if tuple := l.Registers[reg].Tuple; align && !tuple {
		step := 8
		for step > int(p.bytes) && step > 2 {
			step /= 2
		}
		l.size, align = (l.size+step-1)/step*step, false
	}
	var pieces int
	var end int32
	add := func(start, bytes int32) {
		if pieces == 0 {
			p.start = start
		} else if start != end {
			p.start = -1
		}
		pieces, end = pieces+1, start+bytes
	}
	for _, e := range l.parts(nil, reg) {
		part := reg + int(e.distance)
		if !l.regs[part].placed {
			l.place(part, align)
		}
		add(l.regs[part].start, l.regs[part].bytes)
	}
	if p.ownBytes > 0 {
		p.own = int32(l.size)
		l.size += int(p.ownBytes)
		add(p.own, p.ownBytes)
	}
	p.placed = true
}

// spans appends where a register lies, low bytes first. An aliased one lies nowhere.
func (l *layout) spans(spans []Span, reg int) []Span {
	p := &l.regs[reg]
	switch {
	case p.aliased:
		return spans
	case p.start >= 0:
		return appendSpan(spans, Span{int(p.start), int(p.bytes)})
	}
	for _, e := range l.parts(nil, reg) {
		spans = l.spans(spans, reg+int(e.distance))
	}
	return appendSpan(spans, Span{int(p.own), int(p.ownBytes)})
}

// rest returns the bytes outside a register that a real write to it zeroes.
func (l *layout) rest(reg int) []Span {
	var zeroed []Span
	var visit func(reg int)
	visit = func(reg int) {
		if wide := l.widest(reg); wide != reg {
			zeroed = l.spans(zeroed, wide)
		} else {
			for _, part := range l.Parts(reg) {
				visit(part)
			}
		}
	}
	visit(reg)
	return sortSpans(Without(zeroed, l.spans(nil, reg)))
}

// widest returns the register that a real write to reg defines in full.
func (l *layout) widest(reg int) int {
	for l.regs[reg].extendsInto != 0 {
		reg = int(l.regs[reg].extendsInto)
	}
	return reg
}

func (l *layout) assignRoles() {
	for _, st := range l.Subtargets {
		for reg := range st.Reserved.All {
			l.regs[reg].reservedIn++
		}
	}
	l.roles = slices.Repeat([]Role{Mode}, l.size)
	assign := func(reg int, role Role) {
		for _, s := range l.spans(nil, reg) {
			for i := s.Off; i < s.End(); i++ {
				l.roles[i] = role
			}
		}
	}
	for reg := range l.Registers {
		if desc := &l.Registers[reg]; desc.Allocatable && !desc.Tuple && !l.reserved(reg) {
			assign(reg, Data)
		}
	}
	for reg := 1; l.rules.inferred && reg < len(l.regs); reg++ {
		if role, ok := l.inferRole(reg); ok {
			assign(reg, role)
		}
	}
	for role := Data; role <= Mode; role++ {
		for _, reg := range l.named(l.rules.Roles[role]) {
			assign(reg, role)
		}
	}
}

// reserved reports whether every subtarget reserves a register.
func (l *layout) reserved(reg int) bool {
	return l.regs[reg].reservedIn > 0 && int(l.regs[reg].reservedIn) >= len(l.Subtargets)
}

// bank returns the name of the first bank that holds all of the spans, or "".
func (l *layout) bank(spans []Span) string {
	for i, set := range l.banks {
		if _, every := set.Has(spans); every {
			return l.rules.Banks[i].Name
		}
	}
	return ""
}

// physReg returns the register that consists of these ones, or nil if it cannot be modelled: if
// one is aliased, or their bytes differ in role, as in AArch64's pair of LR and XZR.
func (l *layout) physReg(name string, regs ...int) *PhysReg {
	r := &PhysReg{Name: name}
	for _, reg := range regs {
		if reg == 0 || l.regs[reg].aliased {
			return nil
		}
		r.Spans, r.Size = l.spans(r.Spans, reg), r.Size+int(l.regs[reg].bytes)
		r.Rest, r.Reserved = append(r.Rest, l.rest(reg)...), r.Reserved || l.reserved(reg)
		if whole := int(l.regs[reg].indivisible); whole != 0 {
			r.Lost = slices.Clip(append(r.Lost, Without(l.spans(nil, whole), r.Spans)...))
		}
	}
	if len(r.Spans) == 0 {
		return nil
	}
	r.Role, r.Bank = l.roles[r.Spans[0].Off], l.bank(r.Spans)
	for _, s := range r.Spans {
		if slices.ContainsFunc(l.roles[s.Off:s.End()], func(role Role) bool { return role != r.Role }) {
			return nil
		}
	}
	if r.Role != Data {
		r.Rest = nil
	}
	r.Spans, r.Rest = slices.Clip(r.Spans), slices.Clip(r.Rest)
	return r
}
