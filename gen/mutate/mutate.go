package mutate

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A Mutation is one kind of change.
type Mutation struct {
	Name, Doc string
	// apply makes the change at a place of its choice. It reports false, and changes nothing, if it finds none.
	apply func(*editor) bool
}

// Mutations is the table of mutations.
var Mutations = []Mutation{
	{"copy-chain", "route a value through one to three copies", copyChain},
	{"wider-tuple", "route a value through a subregister of a wider register", widerTuple},
	{"physical-register", "route a value through a free physical register", physicalRegister},
	{"split-def", "put a value together from its lanes", splitDef},
	{"split-edge", "put a new block on an edge", splitEdge},
	{"pressure", "keep new values live across some instructions", addPressure},
	{"late-use", "read a value once more, later in its block", lateUse},
}

// A Mutator makes mutants of one function. It is safe for concurrent use.
type Mutator struct {
	f *mir.Func
	// form is what the passes accept. It is SSA|Virtual if that is not known; mutations then add only what both allow.
	form target.Form
	// target is nil for a backend that has none. classes are the generator's, and empty for a 32-bit variant.
	target    *target.Target
	classes   []*target.Class
	mutations []Mutation
}

// Options say how a function is run.
type Options struct {
	// Target is nil for a backend that has none.
	Target *target.Target
	// Arch is the first word of the triple, and CPU the value of -mcpu. Each is "" if it is not given.
	Arch, CPU string
	// Passes are those that run on it, in LLVM 19's spelling.
	Passes []string
	// Without names the mutations to leave out.
	Without []string
}

// New returns a mutator for f, which is a function of file. The error says why f cannot be mutated.
func New(file *mir.File, f *mir.Func, o Options) (*Mutator, error) {
	m := &Mutator{f: f.Clone(), form: formFor(f, o.Passes), target: o.Target}
	m.f.Delete("callSites") // which names instructions by their place
	// A 32-bit variant lacks some of the classes.
	if t := m.target; t != nil && len(t.CPUs) > 0 && (o.Arch == t.Arches[0] || strings.Contains(o.Arch, "64")) {
		cpu := cmp.Or(quoted(file.IR, `"target-cpu"=`), o.CPU)
		m.classes = slices.DeleteFunc(slices.Clone(t.Classes(cpu)), func(c *target.Class) bool { return c.Type != "" })
	}
	if m.target != nil && m.form != target.Physical {
		reserve(m.target, m.f)
	}
	for in := range f.Instrs {
		// The collector may move what they point to, so no mutant may read one after the call.
		if in.Opcode == "STATEPOINT" && in.NumDefs > 0 {
			return nil, errors.New("it has a statepoint that relocates pointers")
		}
	}
	e := m.edit(nil)
	for reg, kind := range e.regs {
		// The verifier accepts an unaligned class until an instruction needs the aligned one, as a spill does.
		if c := e.classOf(reg); c != nil && c.Lanes > 1 && strings.HasPrefix(c.Name, kind.Class+"_") {
			return nil, errors.New("it has a class of tuples that its CPU does not allow")
		}
	}
	for _, row := range Mutations {
		for try := 0; try < tries && !slices.Contains(o.Without, row.Name); try++ {
			if row.apply(m.edit(gen.Seeded(0, uint64(try)))) {
				m.mutations = append(m.mutations, row)
				break
			}
		}
	}
	if len(m.mutations) == 0 {
		return nil, errors.New("no mutation applies to it")
	}
	return m, nil
}

// tries is how often a mutation looks for a place before it is taken to have none.
const tries = 4

// quoted returns the first quoted string that follows key in text, or "".
func quoted(text, key string) string {
	_, rest, _ := strings.Cut(text, key+`"`)
	value, _, _ := strings.Cut(rest, `"`)
	return value
}

// Func returns the function that the mutants start from: the given one, with any field that they need.
func (m *Mutator) Func() *mir.Func { return m.f }

// Form returns the form that the mutants have.
func (m *Mutator) Form() target.Form {
	if m.form == target.SSA|target.Virtual {
		return target.SSA
	}
	return m.form
}

// Mutant returns the function after a few mutations, and their names. Each mutant draws on a random
// subset of the table, so that one mutation that llc often fails on does not hide the others.
func (m *Mutator) Mutant(ch gen.Choices) (*mir.Func, []string) {
	swarm := []Mutation{pick(ch, m.mutations)}
	for _, row := range m.mutations {
		if ch.Intn(2) == 0 {
			swarm = append(swarm, row)
		}
	}
	e := m.edit(ch)
	var names []string
	steps := 1 + ch.Intn(2<<ch.Intn(4))
	for try := 0; len(names) < steps && try < tries*(steps+1); try++ {
		if row := pick(ch, swarm); row.apply(e) {
			names = append(names, row.Name)
		}
	}
	return e.finish(), names
}

func pick[T any](ch gen.Choices, from []T) T { return from[ch.Intn(len(from))] }
