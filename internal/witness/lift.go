package witness

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/gen/ir"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A lifter makes one function of IR from a subject.
type lifter struct {
	*subject
	random *rand.Rand
	takes  [len(variations)]bool

	types                map[*register]typ
	params, declarations []string
	names, asms          int
	// entryPoint says that the function is a kernel or the like.
	entryPoint bool
	// result is what it returns, or nil.
	result *value

	// entry comes before the subject's first block. now is the one that is being lifted.
	entry, now *block
	blocks     []*block
	// pending are the PHIs of registers whose operands are still to be found.
	pending []*phi
	// held are the values that add register pressure.
	held []value
}

// A block is the IR for one of the subject's. It may be split, so it ends under another label than it starts.
type block struct {
	index        int
	label, last  string
	preds, succs []*block
	phis         []*phi
	lines        []string
	// values has what each register now holds, and unread those that the block has written and not read since.
	values map[*register]value
	unread []*register
	// compared has the values that the flags were last set from.
	compared []value
	// passes has what the block gives to each PHI instruction of a successor.
	passes map[*mir.Instr]value
}

// A phi stands for a PHI instruction of the subject's, or else carries a register into a block.
type phi struct {
	value
	at       *block
	instr    *mir.Instr
	register *register
	incoming []value
}

func newBlock(index int, label string) *block {
	return &block{index: index, label: label, last: label, values: map[*register]value{}, passes: map[*mir.Instr]value{}}
}

func (s *subject) newLifter(number int) *lifter {
	l := &lifter{subject: s, random: rand.New(rand.NewPCG(uint64(number), 0)), types: map[*register]typ{}, entry: newBlock(-1, "entry")}
	l.now = l.entry
	return l
}

var stringAttribute = regexp.MustCompile(`"[^"]+"(="[^"]*")?`)

// lift returns the subject as IR. The same number always gives the same function.
func (s *subject) lift(number int) ir.Func {
	l := s.newLifter(number)
	l.chooseVariations(number)
	convention, attribute := s.source.Convention, strings.Join(stringAttribute.FindAllString(s.source.Attributes, -1), " ")
	l.entryPoint = slices.Contains(s.target.IR.Conventions, target.IRConvention{Name: convention, Entry: true})
	if facts := s.target.IR; l.takes[otherConvention] {
		c := pick(l, append([]target.IRConvention{{}}, facts.Conventions...)...)
		convention, l.entryPoint = c.Name, c.Entry
		attribute = pick(l, append([]string{attribute, "minsize optsize"}, facts.Attributes...)...)
	}
	for _, r := range s.registers {
		if l.types[r] = r.generic; r.generic.bits == 0 {
			l.types[r] = l.typeOfSize(8*r.Len, l.bankNamed(r.bank))
		}
	}
	l.connect()
	if l.takes[pressure] {
		l.addPressure()
	}
	for _, b := range l.blocks {
		l.liftBlock(b)
	}
	if first := l.blocks[0].label; first != l.entry.label {
		l.entry.lines = append(l.entry.lines, "  br label %"+first)
	}
	return l.function(fmt.Sprint("f", number), convention, attribute)
}

// connect makes a block for each of the subject's that can be reached.
func (l *lifter) connect() {
	byIndex := map[int]*block{}
	for i, reached := range l.graph.Reachable(0) {
		if reached {
			byIndex[i] = newBlock(i, fmt.Sprint("b", i))
			l.blocks = append(l.blocks, byIndex[i])
		}
	}
	edge := func(from, to *block) {
		if !slices.Contains(from.succs, to) {
			from.succs, to.preds = append(from.succs, to), append(to.preds, from)
		}
	}
	edge(l.entry, l.blocks[0])
	exit := newBlock(-1, "exit")
	for _, b := range l.blocks {
		for _, to := range l.graph.Succs[b.index] {
			edge(b, byIndex[to])
		}
		if len(b.succs) == 0 && l.takes[outerLoop] {
			edge(b, l.blocks[0])
			edge(b, exit)
		}
	}
	if len(exit.preds) > 0 {
		l.blocks = append(l.blocks, exit)
	}
	if first := l.blocks[0]; len(first.preds) == 1 { // it goes on from the entry, with no label of its own
		first.label, first.last = l.entry.label, l.entry.label
	}
}

// typeOfSize returns a type for a register of a bank, which may be nil.
func (l *lifter) typeOfSize(bits int, k *bank) typ {
	fits := k.typesOfSize(bits)
	if len(fits) == 0 && bits%32 == 0 && bits > 64 {
		fits = []typ{{lanes: bits / 32, bits: 32}}
	}
	vectors := slices.DeleteFunc(fits, func(t typ) bool { return t.lanes == 0 })
	if len(vectors) == 0 || l.takes[wideIntegers] && bits <= 128 {
		return integer(bits)
	}
	return pick(l, vectors[0], pick(l, vectors...))
}

func (l *lifter) argument(t typ, uniform bool) value {
	v, attribute := value{typ: t, name: fmt.Sprintf("%%a%d", len(l.params)), divergent: !uniform && !l.entryPoint}, ""
	if uniform && !l.entryPoint && l.target.IR.UniformArgument != "" {
		attribute = l.target.IR.UniformArgument + " "
	}
	l.params = append(l.params, fmt.Sprintf("%v %s%s", t, attribute, v.name))
	return v
}

func (l *lifter) newAddress() value { return l.argument(l.pointer(l.target.IR.DataSpace), false) }

// valueAt returns what a register holds at the end of what has been lifted of a block.
func (l *lifter) valueAt(b *block, r *register) value {
	v, ok := b.values[r]
	switch k := l.bankNamed(r.bank); {
	case ok:
	case b == l.entry && r.physical:
		v = l.argument(l.types[r], k != nil && k.Uniform)
	case b == l.entry:
		v = poison(l.types[r])
	case len(b.preds) == 1 && b.preds[0].index < b.index:
		v = l.valueAt(b.preds[0], r)
	default:
		p := l.newPhi(b, r)
		v, p.register, l.pending = p.value, r, append(l.pending, p)
	}
	b.values[r] = v
	return v
}

func (l *lifter) newPhi(b *block, r *register) *phi {
	k := l.bankNamed(r.bank)
	p := &phi{value: value{typ: l.types[r], name: l.newName(), divergent: k == nil || !k.Uniform, unsure: true}, at: b}
	b.phis = append(b.phis, p)
	return p
}

// typeOf returns a type of an operand's size.
func (l *lifter) typeOf(o *target.Operand) typ {
	if !isData(o) {
		return integer(32)
	}
	if r := l.registerAt(o.Loc.Spans[0]); r.Len == o.Loc.Size {
		return l.types[r]
	}
	return l.typeOfSize(8*o.Loc.Size, l.bankNamed(o.Bank))
}

// read returns the value of an operand.
func (l *lifter) read(o *target.Operand) value {
	switch {
	case o.Kind == mir.Imm || o.Kind == mir.TypedImm:
		return constant(integer(64), o.Imm)
	case !isData(o):
		return constant(integer(64), 0)
	case o.Has(mir.Undef) && !l.may(otherUndefined, 3):
		return l.undefined(o)
	}
	var parts []value
	for _, span := range o.Loc.Spans {
		r := l.registerAt(span)
		l.now.unread = slices.DeleteFunc(l.now.unread, func(other *register) bool { return other == r })
		parts = append(parts, l.extract(l.valueAt(l.now, r), 8*(span.Off-r.Off), 8*span.Len))
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return l.join(l.typeOf(o), parts)
}

// write gives an operand a value.
func (l *lifter) write(o *target.Operand, v value) {
	if !isData(o) {
		return
	}
	if k := l.bankNamed(o.Bank); l.may(hiddenValues, 3) || o.Kind == mir.Phys && l.may(namedRegisters, 2) {
		v = l.hide(v, k, o.Kind == mir.Phys)
	}
	offset := 0
	for _, span := range o.Loc.Spans {
		r, part := l.registerAt(span), v
		if len(o.Loc.Spans) > 1 {
			part = l.extract(l.cast(v, l.typeOf(o)), offset, 8*span.Len)
		}
		offset += 8 * span.Len
		whole := poison(l.types[r])
		if span.Len < r.Len && !o.Has(mir.Undef) {
			whole = l.valueAt(l.now, r)
		}
		if span.Len == r.Len {
			part = l.cast(part, whole.typ)
		} else if part.size() != 8*span.Len {
			part = l.cast(part, integer(8*span.Len))
		}
		l.now.values[r] = l.insert(whole, part, 8*(span.Off-r.Off))
		if !slices.Contains(l.now.unread, r) {
			l.now.unread = append(l.now.unread, r)
		}
	}
}

// undefined returns a value for an operand that has none.
func (l *lifter) undefined(o *target.Operand) value {
	v, k := poison(l.typeOf(o)), l.bankNamed(o.Bank)
	if !l.takes[otherUndefined] {
		return v
	}
	switch l.random.IntN(5) {
	case 0:
		return l.emit(v.typ, "freeze %v", v)
	case 1:
		return l.fresh(v.typ, k)
	case 2: // a lane that the DAG cannot see to be undefined
		pair := l.insert(poison(typ{lanes: 2, bits: v.size()}), l.fresh(integer(v.size()), k), 0)
		l.split()
		return l.extract(pair, v.size(), v.size())
	}
	return v
}

func (l *lifter) liftBlock(b *block) {
	l.now = b
	var branch *target.Instr
	if b.index >= 0 {
		for i := range l.code.Blocks[b.index].Instrs {
			in := &l.code.Blocks[b.index].Instrs[i]
			switch {
			case in.IsDebug(), !in.IsPHI() && l.may(fewerInstrs, 4):
			case in.IsBranch() && !in.IsAsm():
				if branch == nil {
					branch = in
				}
			default:
				if l.may(splitBlocks, 3) {
					l.split()
				}
				l.liftInstr(in)
			}
		}
	}
	var condition value
	if len(b.succs) > 1 {
		condition = l.condition(branch)
	}
	for _, to := range b.succs {
		l.passToPhis(b, to)
	}
	l.keepDeadValues(b)
	l.terminate(b, branch, condition)
}

func (l *lifter) passToPhis(from, to *block) {
	if to.index < 0 {
		return
	}
	for _, in := range l.code.Blocks[to.index].Instrs {
		for k := 2; in.IsPHI() && k < len(in.Ops); k += 2 {
			if int(in.Ops[k].Imm) == l.code.Blocks[from.index].ID {
				from.passes[in.Instr] = l.cast(l.read(&in.Operands[k-1]), l.typeOf(&in.Operands[0]))
			}
		}
	}
}

// keepDeadValues observes what nothing reads, which selection would else delete.
func (l *lifter) keepDeadValues(b *block) {
	for _, r := range b.unread {
		elsewhere := slices.ContainsFunc(r.readers, func(reader int) bool { return reader != b.index })
		if (!elsewhere || len(b.succs) == 0) && !l.may(deadValues, 2) && !l.returns(b.values[r]) {
			l.observe(b.values[r], l.bankNamed(r.bank))
		}
	}
}

// returns reports whether the function is to end here by returning v, and if so notes that.
func (l *lifter) returns(v value) bool {
	isOtherExit := func(b *block) bool { return b != l.now && len(b.succs) == 0 }
	if !strings.HasPrefix(v.name, "%v") || l.result != nil || l.entryPoint || len(l.now.succs) > 0 || slices.ContainsFunc(l.blocks, isOtherExit) || !l.may(returnedValue, 1) {
		return false
	}
	l.result = &v
	return true
}

func (l *lifter) terminate(b *block, branch *target.Instr, condition value) {
	succs := slices.Clone(b.succs)
	if branch != nil && len(succs) == 2 && slices.ContainsFunc(branch.Ops, func(o mir.Operand) bool {
		return o.Kind == mir.BlockRef && l.graph.Index[int(o.Imm)] == succs[1].index
	}) {
		slices.Reverse(succs)
	}
	switch len(succs) {
	case 0:
		for _, i := range l.random.Perm(len(l.registers)) {
			l.returns(b.values[l.registers[i]])
		}
		l.releasePressure()
		if l.result == nil {
			l.line("ret void")
		} else {
			l.line("ret %v", *l.result)
		}
	case 1:
		l.line("br label %%%s", succs[0].label)
	case 2:
		l.line("br %v, label %%%s, label %%%s", condition, succs[0].label, succs[1].label)
	default:
		cases := ""
		for i, to := range succs[1:] {
			cases += fmt.Sprintf(" i32 %d, label %%%s", i, to.label)
		}
		l.line("switch %v, label %%%s [%s ]", l.argument(integer(32), true), succs[0].label, cases)
	}
}

// condition returns what a branch, which may be nil, decides on. It is never poison.
func (l *lifter) condition(branch *target.Instr) value {
	var sources []value
	for k := 0; branch != nil && k < len(branch.Operands); k++ {
		switch o := &branch.Operands[k]; {
		case !o.IsUse() || o.Has(mir.Undef):
		case o.Role == target.Status:
			sources = l.now.compared
		case isData(o):
			sources = []value{l.read(o)}
		}
	}
	c := l.compare(sources)
	if c.unsure {
		c = l.emit(c.typ, "freeze %v", c)
	}
	return c
}

// compare returns a truth value that depends on some values, or on a new one if there are none.
func (l *lifter) compare(sources []value) value {
	if len(sources) == 0 {
		k := l.bankFor(integer(32), nil)
		if i := slices.IndexFunc(l.banks, func(k *bank) bool { return k.Uniform }); i >= 0 && l.random.IntN(4) > 0 {
			k = l.banks[i]
		}
		sources = []value{l.fresh(integer(32), k)}
	}
	x := l.cast(sources[0], integer(sources[0].size()))
	if x.bits == 1 {
		return x
	}
	y := constant(x.typ, 0)
	if len(sources) > 1 && sources[1] != sources[0] {
		y = l.cast(sources[1], x.typ)
	}
	return l.emit(integer(1), "icmp %s %v, %v", pick(l, "eq", "ne", "slt", "sgt"), x, bare{y})
}

// split starts a new block that no pass before selection joins to the one before.
func (l *lifter) split() {
	side, next := fmt.Sprint("side", l.names), fmt.Sprint("next", l.names)
	c := l.emit(integer(1), "icmp eq %v, 0", l.argument(integer(32), l.random.IntN(4) > 0))
	l.line("br %v, label %%%s, label %%%s", c, side, next)
	l.now.lines = append(l.now.lines, side+":")
	l.line("store volatile i32 0, %v", l.newAddress())
	l.line("br label %%%s", next)
	l.now.lines, l.now.last = append(l.now.lines, next+":"), next
}

var localName = regexp.MustCompile(`%v\d+`)

// finishPhis finds the operands of all PHIs. It returns what replaces each that carries only one value.
func (l *lifter) finishPhis() (resolve func(name string) string) {
	for i := 0; i < len(l.pending); i++ {
		p := l.pending[i]
		for _, from := range p.at.preds {
			p.incoming = append(p.incoming, l.valueAt(from, p.register))
		}
	}
	replaced := map[string]string{}
	resolve = func(name string) string {
		for replaced[name] != "" {
			name = replaced[name]
		}
		return name
	}
	for changed := true; changed; {
		changed = false
		for _, p := range l.pending {
			var others []string
			for _, v := range p.incoming {
				if name := resolve(v.name); name != p.name && !slices.Contains(others, name) {
					others = append(others, name)
				}
			}
			if len(others) == 1 && replaced[p.name] == "" {
				replaced[p.name], changed = others[0], true
			}
		}
	}
	return resolve
}

func (p *phi) String() string {
	var operands []string
	for i, from := range p.at.preds {
		v, ok := from.passes[p.instr]
		if p.instr == nil {
			v = p.incoming[i]
		} else if !ok {
			v = poison(p.typ)
		}
		operands = append(operands, fmt.Sprintf("[ %s, %%%s ]", v.name, from.last))
	}
	return fmt.Sprintf("  %s = phi %v %s", p.name, p.typ, strings.Join(operands, ", "))
}

func (l *lifter) function(name, convention, attribute string) ir.Func {
	resolve := l.finishPhis()
	var lines []string
	for _, b := range append([]*block{l.entry}, l.blocks...) {
		if b == l.entry || b.label != l.entry.label {
			lines = append(lines, b.label+":")
		}
		for _, p := range b.phis {
			if resolve(p.name) == p.name {
				lines = append(lines, p.String())
			}
		}
		lines = append(lines, b.lines...)
	}
	result := "void"
	if l.result != nil {
		result = l.result.typ.String()
	}
	return ir.Func{
		Name: name, Declarations: l.declarations,
		Text: fmt.Sprintf("define %s @%s(%s) %s{\n%s\n}\n", strings.TrimSpace(convention+" "+result), name, strings.Join(l.params, ", "), strings.TrimLeft(attribute+" ", " "),
			localName.ReplaceAllStringFunc(strings.Join(lines, "\n"), resolve)),
	}
}
