package ir

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/gen"
	"mirfuzz/target"
)

// A Mutation is one way to change a user's function. None adds undefined behaviour.
type Mutation struct {
	Name, Doc string
	// apply reports whether it found something to change.
	apply func(*mutant) bool
}

// Mutations are all that there are.
var Mutations = []Mutation{
	{"freeze", "freeze an integer", (*mutant).freeze},
	{"halves", "split an integer in two and join the halves", (*mutant).halves},
	{"lane", "pass an integer through a lane of a vector whose other lanes are poison", (*mutant).lane},
	{"tied-asm", "pass an integer through inline asm with a tied operand", (*mutant).tiedAsm},
	{"clobber", "add inline asm that clobbers most registers", (*mutant).clobber},
	{"volatile", "make a load or a store volatile", (*mutant).volatile},
	{"drop-flags", "drop an instruction's nsw, nuw, exact and the like", (*mutant).dropFlags},
	{"operation", "change the opcode or the constant of an instruction whose result is only returned", (*mutant).operation},
	{"attribute", "add a function attribute, such as minsize", (*mutant).attribute},
}

// A Mutator makes mutants of the functions of a module. It is safe for concurrent use.
type Mutator struct {
	generator *Generator
	prelude   string
	funcs     []*body
	mutations []Mutation
}

var (
	// debugInfo matches what two copies of a function may not share, and calls that only carry it.
	debugInfo = regexp.MustCompile(`,? !(dbg|DIAssignID|llvm\.loop) !\d+|(?m)^\s*(tail )?call void @llvm\.dbg\..*`)
	// linkage matches what would tie a copy to the original, or keep it from being compiled.
	linkage = regexp.MustCompile(` (private|internal|available_externally|linkonce(_odr)?|weak(_odr)?|comdat(\([^)]*\))?) `)
	// resultPromise matches the attributes that say what a function may return.
	resultPromise = regexp.MustCompile(` (noundef|range\([^)]*\))`)
)

// NewMutator returns a mutator of the definitions in a module, laid out as LLVM prints them, or nil if
// there is none. Prelude is that module with declarations in their place. T is nil for a target with no tables.
func NewMutator(module, prelude string, t *target.Target, cpu string, release int, without []string) *Mutator {
	m := &Mutator{generator: &Generator{dialect: dialectOf(release)}, prelude: prelude}
	if t != nil {
		m.generator = New(t, cpu, release)
	}
	m.mutations = slices.DeleteFunc(slices.Clone(Mutations), func(row Mutation) bool { return slices.Contains(without, row.Name) })
	for _, text := range strings.Split("\n"+module, "\ndefine ")[1:] {
		text, _, _ = strings.Cut(text, "\n}")
		f := parseBody(debugInfo.ReplaceAllString("define "+text, ""))
		if f == nil || strings.Contains(text, "blockaddress") || strings.Contains(text, "musttail") {
			continue
		}
		f.head = resultPromise.ReplaceAllString(linkage.ReplaceAllString(f.head, " "), "")
		f.tail = linkage.ReplaceAllString(f.tail, " ")
		for i, param := range f.params {
			f.params[i] = strings.Replace(param, " returned ", " ", 1)
		}
		m.funcs = append(m.funcs, f)
	}
	if len(m.funcs) == 0 {
		return nil
	}
	return m
}

// Len returns the number of functions to mutate.
func (m *Mutator) Len() int { return len(m.funcs) }

// Original returns function i as it stands, under another name.
func (m *Mutator) Original(i int, name string) Func { return m.finish(m.funcs[i].clone(), name) }

// Mutant returns function i with a few changes, under another name.
func (m *Mutator) Mutant(i int, name string, ch gen.Choices) Func {
	u := &mutant{body: m.funcs[i].clone(), b: &builder{Generator: m.generator, ch: ch}}
	const tries = 20
	for n, try := 1+ch.Intn(4), 0; n > 0 && try < tries && len(m.mutations) > 0; try++ {
		if pick(u.b, m.mutations).apply(u) {
			n--
		}
	}
	return m.finish(u.body, name)
}

func (m *Mutator) finish(f *body, name string) Func {
	f.name = name
	return Func{Name: name, Text: f.String(), Prelude: m.prelude}
}

// A mutant is a function that is being changed.
type mutant struct {
	*body
	// b has the choices and the target.
	b     *builder
	names int
}

func (u *mutant) newName() string {
	u.names++
	return fmt.Sprint("%mutant.", u.names)
}

// choose returns the place of an instruction that fits.
func (u *mutant) choose(fits func(*instr) bool) (place, bool) {
	var places []place
	for p, in := range u.all {
		if fits(in) {
			places = append(places, p)
		}
	}
	if len(places) == 0 {
		return place{}, false
	}
	return pick(u.b, places), true
}

// reroute gives the users of some integer the result of more instructions. Each text has the type as
// its first argument, the integer as its second, and then the results of the texts before it.
func (u *mutant) reroute(fits func(typ) bool, texts func(typ) []string) bool {
	p, ok := u.choose(func(in *instr) bool {
		t, ok := in.resultType()
		return ok && fits(t) && in.opcode() != "phi"
	})
	if !ok {
		return false
	}
	t, _ := u.at(p).resultType()
	old := u.at(p).result
	args := []any{t, old}
	var more []instr
	for _, text := range texts(t) {
		more = append(more, instr{u.newName(), fmt.Sprintf(text, args...)})
		args = append(args, more[len(more)-1].result)
	}
	u.replace(map[string]string{old: more[len(more)-1].result})
	u.insert(place{p.block, p.index + 1}, more...)
	return true
}

func (u *mutant) freeze() bool {
	return u.b.dialect.freeze && u.reroute(func(typ) bool { return true }, func(typ) []string { return []string{"freeze %[1]v %[2]s"} })
}

func (u *mutant) halves() bool {
	return u.reroute(func(t typ) bool { return t.lanes == 0 && t.bits >= 16 }, func(t typ) []string {
		low := typ{bits: pick(u.b, []int{t.bits / 2, 8})}
		return []string{
			"trunc %[1]v %[2]s to " + low.String(), "zext " + low.String() + " %[3]s to %[1]v",
			"and %[1]v %[2]s, " + lowBits(t, low.bits, true).name, "or %[1]v %[5]s, %[4]s",
		}
	})
}

func (u *mutant) lane() bool {
	return u.reroute(func(t typ) bool { return t == i32 || t == i64 || t == i16 }, func(t typ) []string {
		vector := typ{128 / t.bits, t.bits}
		lane := u.b.ch.Intn(vector.lanes)
		return []string{
			fmt.Sprintf("insertelement %v, %%[1]v %%[2]s, i32 %d", u.b.poisonOf(vector), lane),
			fmt.Sprintf("extractelement %v %%[3]s, i32 %d", vector, lane),
		}
	})
}

func (u *mutant) tiedAsm() bool {
	if len(u.b.banks) == 0 {
		return false
	}
	k := pick(u.b, u.b.banks)
	// To the oracle its output is any value, and a function may be defined only for some.
	safe := u.onlyReturned()
	p, ok := u.choose(func(in *instr) bool {
		t, _ := in.resultType()
		return !k.Uniform && slices.Contains(k.types, t) && safe[in.result] && in.opcode() != "phi"
	})
	if !ok {
		return false
	}
	t, _ := u.at(p).resultType()
	old, name := u.at(p).result, u.newName()
	u.replace(map[string]string{old: name})
	text := fmt.Sprintf(`call %v asm sideeffect "%s tied %d", "=%s,0"(%v %s)`, t, u.b.facts.Comment, u.names, k.Constraint, t, old)
	u.insert(place{p.block, p.index + 1}, instr{name, text})
	return true
}

func (u *mutant) clobber() bool {
	p, ok := u.choose(func(in *instr) bool {
		return !slices.Contains([]string{"phi", "landingpad", "catchpad", "cleanuppad", "catchswitch"}, in.opcode())
	})
	if !ok || len(u.b.banks) == 0 {
		return false
	}
	u.b.clobberStep()
	u.insert(p, instr{text: strings.TrimSpace(u.b.lines[len(u.b.lines)-1])})
	return true
}

func (u *mutant) volatile() bool {
	p, ok := u.choose(func(in *instr) bool {
		return (in.opcode() == "load" || in.opcode() == "store") && !strings.Contains(in.text, " volatile ") && !strings.Contains(in.text, " atomic ")
	})
	if ok {
		u.at(p).text = strings.Replace(u.at(p).text, " ", " volatile ", 1)
	}
	return ok
}

func (u *mutant) dropFlags() bool {
	p, ok := u.choose(func(in *instr) bool { return poisonFlag.MatchString(in.text) })
	if ok {
		u.at(p).text = poisonFlag.ReplaceAllString(u.at(p).text, "")
	}
	return ok
}

// total are the binary opcodes that are defined for all operands.
var total = binaryOpcodes[:6]

// onlyReturned returns the results that may be any value without harm: they reach only a return, and
// through instructions that are defined for all operands.
func (f *body) onlyReturned() map[string]bool {
	safe := map[string]bool{}
	for _, in := range f.all {
		safe[in.result] = in.result != ""
	}
	harmless := slices.Concat(total, castOpcodes[:4], []string{"icmp", "select", "phi", "freeze", "shufflevector"})
	for changed := true; changed; {
		changed = false
		for _, in := range f.all {
			if in.opcode() == "ret" || safe[in.result] && slices.Contains(harmless, in.opcode()) {
				continue
			}
			for _, name := range namesIn(in.text) {
				changed, safe[name] = changed || safe[name], false
			}
		}
	}
	return safe
}

func (u *mutant) operation() bool {
	safe := u.onlyReturned()
	p, ok := u.choose(func(in *instr) bool {
		t, ok := in.resultType()
		return ok && t.bits > 1 && safe[in.result] && slices.Contains(total, in.opcode()) && len(in.operands()) == 2
	})
	if !ok {
		return false
	}
	in := u.at(p)
	t, _ := in.resultType()
	_, operands, _ := strings.Cut(poisonFlag.ReplaceAllString(in.text, ""), " ")
	if in.text = pick(u.b, total) + " " + operands; u.b.oneIn(2) {
		in.text = in.operands()[0] + ", " + u.b.constant(t).name
	}
	return true
}

// unnamedAddress matches what must come before a function's attributes.
var unnamedAddress = regexp.MustCompile(`^( (local_)?unnamed_addr)?( addrspace\(\d+\))?`)

func (u *mutant) attribute() bool {
	attribute := pick(u.b, []string{`"frame-pointer"="all"`, "minsize optsize", "optsize"})
	// The size attributes do not go with optnone, which may be in a group.
	if attribute[0] != '"' && strings.ContainsAny(u.tail, "#") || strings.Contains(u.tail, "optnone") || strings.Contains(u.tail, attribute) {
		return false
	}
	first := unnamedAddress.FindString(u.tail)
	u.tail = first + " " + attribute + u.tail[len(first):]
	return true
}
