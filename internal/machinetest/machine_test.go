package machinetest

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
)

var (
	functions = flag.Int("functions", 350, "how many functions to compare at least")
	seed      = flag.Uint64("seed", 1, "the generator's seed")
)

const batchSize = 200

// runs are the interpreter's runs that each function makes: one on random values, two on special ones.
var runs = []int{0, 2, 3}

// A machine says how to run one target's code.
type machine struct {
	name string
	// cpus are those that can run here. If that is not all of the target's, partial is set.
	cpus     []string
	partial  bool
	emulator string // "" to run on the host
	args     []string
	// without are features on which llc is known to give wrong code.
	without []string
	// generic are the stages from the generic form to the ssa form, expand the pass that expands the
	// last pseudos, and emit the pass from which llc makes an object file.
	generic      []string
	expand, emit string

	// runnable returns the shapes in a form that cannot fault, and more for the opcodes that have none.
	runnable func([]target.Shape) []target.Shape
	// standIn returns the opcode whose check counts for another, that one itself, or "" if none can.
	standIn func(opcode string) string

	// store and load move the register vector to and from the address %d plus base.
	vector, store, load string
	base                int
	// normalizes says that the interpreter needs a function as the target rewrites it.
	normalizes bool
	// placeFlags moves the bits of the register flags to where the machine has them.
	flags      string
	placeFlags func(uint64) uint64
	// transfer returns the instructions that stand for an asm.
	transfer func(number int, uses, defs []string) string
	// driver returns the assembly that starts the program, which is entered at entry. It holds the
	// stub for all callees, makes the calls, and writes the size bytes of output at addr to stdout.
	driver func(calls []call, addr, size int) []string
	entry  uint64
	// relocation returns the bits to set in the eight bytes at offset at, so that it refers to offset to.
	relocation func(kind uint32, at, to int) (bits int, ok bool)
}

// A subject is one function, as it is at each stage.
type subject []*mir.Func

func (s subject) final() *mir.Func { return s[len(s)-1] }

type harness struct {
	*testing.T
	*machine
	llc    *backend.LLC
	target *target.Target
	dir    string
	cpu    string // of the current batch

	checked                    map[string]bool
	compared, dropped, batches int
}

// A source is a form on a CPU, with the shapes that llc reads there.
type source struct {
	form   target.Form
	cpu    string
	shapes []target.Shape
}

func newHarness(t *testing.T, m *machine) *harness {
	h := &harness{T: t, machine: m, dir: t.TempDir(), checked: map[string]bool{}}
	var err error
	h.llc, err = backend.Find(t.Context(), testenv.LLC(t))
	h.must(err)
	h.target, err = target.Named(m.name)
	h.must(err)
	return h
}

func (h *harness) run() {
	all := h.target.Shapes
	defer func() { h.target.Shapes = all }()
	sources := h.sources()
	for h.compared < *functions && !h.Failed() {
		for _, s := range sources {
			h.batch(s, batchSize*2/len(sources))
		}
	}
	// Chance leaves some opcodes out, so these rounds have only the shapes that hold one.
	for round := 0; round < 8 && !h.Failed(); round++ {
		for _, s := range sources {
			missing := h.unchecked()
			s.shapes = slices.DeleteFunc(slices.Clone(s.shapes), func(s target.Shape) bool {
				return !slices.ContainsFunc(target.ParseShape(s.Text), func(in *mir.Instr) bool { return slices.Contains(missing, in.Opcode) })
			})
			if len(s.shapes) > 0 {
				h.batch(s, min(batchSize, 40+4*len(s.shapes)))
			}
		}
	}
	if missing := h.unchecked(); len(missing) > 0 && !h.partial {
		h.Errorf("never compared with the machine: %s", strings.Join(missing, " "))
	}
	if h.dropped*10 > h.compared {
		h.Errorf("%d functions were dropped, and only %d compared", h.dropped, h.compared)
	}
	own := h.own()
	h.Logf("%s: %d functions agree in %d runs each, and %d were dropped; the target has %d opcodes of its own",
		h.llc, h.compared, len(runs), h.dropped, len(own))
	h.Log("not themselves checked:", slices.DeleteFunc(slices.Sorted(slices.Values(h.target.Opcodes())), func(name string) bool {
		return h.checked[name] || !slices.Contains(own, name) && (h.generic == nil || !strings.HasPrefix(name, "G_"))
	}))
}

// sources leave out the calls that have arguments, since one stub stands for all callees.
func (h *harness) sources() (sources []source) {
	for _, cpu := range h.cpus {
		dialect, err := (&check.Checker{LLC: h.llc}).Dialect(h.Context(), h.target, cpu)
		h.must(err)
		shapes := h.runnable(slices.DeleteFunc(slices.Clone(h.target.Shapes), func(s target.Shape) bool {
			return !dialect.HasShape(s) || s.Feature == "calls" && strings.Contains(s.Text, "COPY")
		}))
		for _, form := range []target.Form{target.SSA, target.Generic} {
			fitting := slices.DeleteFunc(slices.Clone(shapes), func(s target.Shape) bool { return !s.Fits(form, h.target.CPU(cpu)) })
			if len(fitting) > 0 && (form != target.Generic || h.generic != nil) {
				sources = append(sources, source{form, cpu, fitting})
			}
		}
	}
	return sources
}

func (h *harness) must(err error) {
	if h.Helper(); err != nil {
		h.Fatal(err)
	}
}

// own returns the opcodes that only this target has, and that do something.
func (h *harness) own() []string {
	names := map[string]bool{}
	for _, name := range h.target.Opcodes() {
		f := &mir.Func{Blocks: []*mir.Block{{Instrs: []*mir.Instr{{Opcode: name}}}}}
		if h.target.Resolve(f).Blocks[0].Instrs[0].Op.Kind != target.Ignored {
			names[name] = true
		}
	}
	for _, name := range (&target.Target{Semantics: new(target.ISA)}).Opcodes() {
		delete(names, name)
	}
	return slices.Sorted(maps.Keys(names))
}

func (h *harness) unchecked() []string {
	return slices.DeleteFunc(h.own(), func(name string) bool { return h.standIn(name) == "" || h.checked[h.standIn(name)] })
}

// batch generates n functions, and compares their runs.
func (h *harness) batch(from source, n int) {
	h.target.Shapes, h.cpu = from.shapes, from.cpu
	g := gen.New(h.target, target.Pipeline{Form: from.form, MaxLanes: h.target.Pipelines[0].MaxLanes}, from.cpu, nil)
	// These only make llc fail more often, and bring no opcode. Nothing lowers EXTRACT_SUBREG, and ordinary code takes any value for a pointer.
	off, err := gen.Mask(h.target, append([]string{"ordinary-code", "debug-values", "insert-extract", "phys-copies", "undef-lanes", "pressure"}, h.without...))
	h.must(err)
	h.batches++
	ch := gen.Seeded(*seed, uint64(h.batches))
	subjects := make([]subject, n)
	for i := range subjects {
		on := g.Swarm(ch)
		on |= g.Swarm(ch) // most shapes need several features
		f, _ := g.Func(fmt.Sprint("f", i), on&^off, ch)
		h.enclose(f)
		subjects[i] = subject{f}
	}
	stages := []string{
		"processimpdefs,livevars,phi-node-elimination,twoaddressinstruction,register-coalescer,greedy,virtregrewriter",
		"prologepilog,postrapseudos," + h.expand,
	}
	if from.form == target.Generic {
		stages = slices.Concat(h.generic, stages)
	}
	for _, passes := range stages {
		subjects = h.lower(subjects, passes)
	}
	before := h.compared
	h.compare(subjects)
	h.dropped += n - (h.compared - before)
}

// lower adds a stage to each subject, and drops those on which llc fails.
func (h *harness) lower(subjects []subject, passes string) []subject {
	file := &mir.File{}
	for _, s := range subjects {
		file.Funcs = append(file.Funcs, s.final())
	}
	c, err := h.llc.Translate(h.Context(), mir.Case{File: file, Args: h.with("-verify-machineinstrs", "-run-pass="+passes)})
	h.must(err)
	outcomes, err := h.llc.Batch(h.Context(), c, backend.Limits{})
	h.must(err)
	var lowered []subject
	for i, o := range outcomes {
		if o.Output != nil && o.Output.Get("failedISel") != "true" {
			lowered = append(lowered, append(subjects[i], o.Output))
		}
	}
	return lowered
}

// A trial is one interpreted run of a stage, and where the machine writes its output for the same input.
type trial struct {
	*trace
	stage, run, at int
}

// compare runs each stage of the subjects in the interpreter, and the last one on the machine with the
// same inputs. The interpreter may lack an opcode of a later stage, but must finish a run of the first.
func (h *harness) compare(subjects []subject) {
	var calls []call
	var input []byte
	outputSize := 0
	file := &mir.File{Funcs: []*mir.Func{nil}}
	trials := make([][]trial, len(subjects))
	for i, s := range subjects {
		for stage, f := range s {
			for _, run := range runs {
				if tr, err := h.interpret(f, s.final(), run); err == nil && (stage == 0 || len(trials[i]) > 0) {
					trials[i] = append(trials[i], trial{tr, stage, run, outputSize})
					calls = append(calls, call{f.Name(), len(input), outputSize})
					input, outputSize = append(input, tr.input...), outputSize+len(tr.output.Bits)+slot
				}
			}
		}
		if len(trials[i]) > 0 {
			file.Funcs = append(file.Funcs, h.withTapes(s.final()))
			h.compared++
		}
	}
	file.Funcs[0] = mir.NewFunc("driver")
	file.Funcs[0].Blocks = []*mir.Block{{Instrs: target.ParseShape(assembly(h.driver(calls, inputAddr+len(input), outputSize)...))}}
	output := h.execute(file, input, outputSize)
	for i, s := range subjects {
		// The last stage goes first: if only earlier ones differ, llc may be at fault.
		for _, tr := range slices.Backward(trials[i]) {
			if err := tr.compare(output[tr.at:][:len(tr.output.Bits)+slot]); err != nil {
				h.Errorf("batch %d, stage %d, run %d: %v\n%s", h.batches, tr.stage, tr.run, err, &mir.File{Funcs: s[tr.stage:min(tr.stage+2, len(s))]})
				break
			}
			maps.Copy(h.checked, tr.checked)
		}
	}
}

// execute assembles, links and runs the program, and returns its output tapes.
func (h *harness) execute(file *mir.File, input []byte, outputSize int) []byte {
	source, object, program := filepath.Join(h.dir, "f.mir"), filepath.Join(h.dir, "f.o"), filepath.Join(h.dir, "f")
	h.must(os.WriteFile(source, file.Bytes(), 0o600))
	h.command(testenv.LLC(h), h.with("-O0", "-start-before="+h.emit, "-filetype=obj", "-o", object, source)...)
	data, err := os.ReadFile(object)
	h.must(err)
	data, err = h.link(data, input, outputSize)
	h.must(err)
	h.must(os.WriteFile(program, data, 0o700))
	output := h.command(cmp.Or(h.emulator, program), program)
	if len(output) != outputSize {
		h.Fatalf("the program wrote %d bytes, want %d", len(output), outputSize)
	}
	return output
}

// with returns llc's arguments for the current batch.
func (h *harness) with(args ...string) []string {
	return slices.Concat(h.args, []string{"-mcpu=" + h.cpu}, args)
}

func (h *harness) command(name string, args ...string) []byte {
	var stderr strings.Builder
	cmd := exec.CommandContext(h.Context(), name, args...)
	cmd.Stderr, cmd.Dir = &stderr, h.dir
	output, err := cmd.Output()
	if err != nil {
		h.Fatalf("batch %d: %s: %v\n%.3000s", h.batches, name, err, stderr.String())
	}
	return output
}
