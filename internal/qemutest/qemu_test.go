package qemutest

import (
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

// The stages from the generic form down. The last two start from the ssa form.
var stages = []string{
	"legalizer,aarch64-postlegalizer-lowering",
	"regbankselect,instruction-select",
	"processimpdefs,livevars,phi-node-elimination,twoaddressinstruction,register-coalescer,greedy,virtregrewriter",
	"prologepilog,postrapseudos,aarch64-expand-pseudo",
}

// A subject is one function, as it is at each stage.
type subject []*mir.Func

func (s subject) final() *mir.Func { return s[len(s)-1] }

type harness struct {
	*testing.T
	llc    *backend.LLC
	target *target.Target
	dir    string

	checked                    map[string]bool
	compared, dropped, batches int
}

func TestInterpreterAgreesWithQEMU(t *testing.T) {
	h := newHarness(t)
	dialect, err := (&check.Checker{LLC: h.llc}).Dialect(t.Context(), h.target, "generic")
	h.must(err)
	all := h.target.Shapes
	defer func() { h.target.Shapes = all }()
	shapes := runnable(slices.DeleteFunc(slices.Clone(all), func(s target.Shape) bool { return !dialect.HasShape(s) }))
	for h.compared < *functions && !t.Failed() {
		h.batch(target.SSA, shapes)
		h.batch(target.Generic, shapes)
	}
	// Chance leaves some opcodes out, so these rounds have only the shapes that hold one.
	for round := 0; round < 6 && len(h.unchecked()) > 0 && !t.Failed(); round++ {
		missing := h.unchecked()
		wanted := slices.DeleteFunc(slices.Clone(shapes), func(s target.Shape) bool {
			return !slices.ContainsFunc(target.ParseShape(s.Text), func(in *mir.Instr) bool { return slices.Contains(missing, in.Opcode) })
		})
		for _, form := range []target.Form{target.SSA, target.Generic} {
			if slices.ContainsFunc(wanted, func(s target.Shape) bool { return s.Fits(form, target.CPU{}) }) {
				h.batch(form, wanted)
			}
		}
	}
	if missing := h.unchecked(); len(missing) > 0 {
		t.Errorf("never compared with the machine: %s", strings.Join(missing, " "))
	}
	if h.dropped*10 > h.compared {
		t.Errorf("%d functions were dropped, and only %d compared", h.dropped, h.compared)
	}
	t.Logf("%s: %d functions agree in %d runs each, and %d were dropped; %d opcodes were checked, %d of them AArch64's own",
		h.llc, h.compared, len(runs), h.dropped, len(h.checked), len(h.own()))
	t.Log("generic opcodes that were not:", slices.DeleteFunc(slices.Sorted(slices.Values(h.target.Opcodes())), func(name string) bool {
		return h.checked[name] || !strings.HasPrefix(name, "G_")
	}))
}

func newHarness(t *testing.T) *harness {
	h := &harness{T: t, dir: t.TempDir(), checked: map[string]bool{}}
	var err error
	h.llc, err = backend.Find(t.Context(), testenv.LLC(t))
	h.must(err)
	h.target, err = target.Named("aarch64")
	h.must(err)
	return h
}

func (h *harness) must(err error) {
	if h.Helper(); err != nil {
		h.Fatal(err)
	}
}

// own returns the opcodes that only AArch64 has, and that do something.
func (h *harness) own() []string {
	names := map[string]bool{}
	for _, name := range h.target.Opcodes() {
		f := &mir.Func{Blocks: []*mir.Block{{Instrs: []*mir.Instr{{Opcode: name}}}}}
		if h.target.Resolve(f).Blocks[0].Instrs[0].Op.Kind != target.Ignored {
			names[name] = true
		}
	}
	for _, name := range new(target.Target).Opcodes() {
		delete(names, name)
	}
	return slices.Sorted(maps.Keys(names))
}

// unchecked counts CPYi8 and DUPi8 as one, since no llc reads both names.
func (h *harness) unchecked() []string {
	return slices.DeleteFunc(h.own(), func(name string) bool { return h.checked[strings.Replace(name, "CPYi", "DUPi", 1)] })
}

// batch generates functions from the shapes, and compares their runs.
func (h *harness) batch(form target.Form, shapes []target.Shape) {
	h.target.Shapes = shapes
	g := gen.New(h.target, target.Pipeline{Form: form}, "generic", nil)
	// These only make llc fail more often, and bring no opcode. Nothing lowers EXTRACT_SUBREG.
	off, err := gen.Mask(h.target, []string{"debug-values", "insert-extract", "phys-copies", "undef-lanes", "pressure"})
	h.must(err)
	h.batches++
	ch := gen.Seeded(*seed, uint64(h.batches))
	subjects := make([]subject, batchSize)
	for i := range subjects {
		on := g.Swarm(ch)
		on |= g.Swarm(ch) // most shapes need several features
		f, _ := g.Func(fmt.Sprint("f", i), on&^off, ch)
		enclose(f)
		subjects[i] = subject{f}
	}
	first := 0
	if form == target.SSA {
		first = 2
	}
	for _, passes := range stages[first:] {
		subjects = h.lower(subjects, passes)
	}
	before := h.compared
	h.compare(subjects)
	h.dropped += batchSize - (h.compared - before)
}

// lower adds a stage to each subject, and drops those on which llc fails.
func (h *harness) lower(subjects []subject, passes string) []subject {
	file := &mir.File{}
	for _, s := range subjects {
		file.Funcs = append(file.Funcs, s.final())
	}
	c, err := h.llc.Translate(h.Context(), mir.Case{File: file, Args: []string{
		"-mtriple=aarch64", reserved, "-global-isel-abort=0", "-verify-machineinstrs", "-run-pass=" + passes,
	}})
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

// compare runs the subjects on the machine, and each of their stages in the interpreter. The
// interpreter must finish the first stage. It may lack an opcode of a later one, such as a prologue's.
func (h *harness) compare(subjects []subject) {
	var calls []call
	var input []byte
	outputSize := 0
	file := &mir.File{Funcs: []*mir.Func{nil}}
	subjects = slices.DeleteFunc(subjects, func(s subject) bool {
		var traces []*trace
		for _, run := range runs {
			tr, err := interpret(h.target, s[0], s.final(), run)
			if err != nil {
				return true
			}
			traces = append(traces, tr)
		}
		for _, tr := range traces {
			calls = append(calls, call{s[0].Name(), len(input), outputSize})
			input, outputSize = append(input, tr.input...), outputSize+len(tr.output.Bits)+slot
		}
		file.Funcs = append(file.Funcs, withTapes(s.final()))
		return false
	})
	file.Funcs[0] = driver(calls, inputAddr+len(input), outputSize)
	output := h.execute(file, input, outputSize)
	calls = append(calls, call{output: outputSize})
	for i, s := range subjects {
		h.compared++
		for j, run := range runs {
			n := i*len(runs) + j
			if !h.agree(s, run, input[calls[n].input:], output[calls[n].output:calls[n+1].output]) {
				break
			}
		}
	}
}

// agree compares one run. The last stage goes first: if only earlier ones differ, llc may be at fault.
func (h *harness) agree(s subject, run int, input, output []byte) bool {
	for stage, f := range slices.Backward(s) {
		tr, err := interpret(h.target, f, s.final(), run)
		// Whether values are special turns on the opcodes, so a stage may have had other inputs.
		if err != nil || stage > 0 && !slices.Equal(tr.input, input[:min(len(tr.input), len(input))]) && run > 0 {
			continue
		}
		if err := tr.compare(output); err != nil {
			h.Errorf("batch %d, stage %d, run %d: %v\n%s", h.batches, stage, run, err, &mir.File{Funcs: s[stage:min(stage+2, len(s))]})
			return false
		}
		maps.Copy(h.checked, tr.checked)
	}
	return true
}

// execute assembles, links and runs the program, and returns its output tapes.
func (h *harness) execute(file *mir.File, input []byte, outputSize int) []byte {
	source, object, program := filepath.Join(h.dir, "f.mir"), filepath.Join(h.dir, "f.o"), filepath.Join(h.dir, "f")
	h.must(os.WriteFile(source, file.Bytes(), 0o600))
	h.command(testenv.LLC(h), "-mtriple=aarch64", reserved, "-O0", "-start-before=branch-relaxation", "-filetype=obj", "-o", object, source)
	data, err := os.ReadFile(object)
	h.must(err)
	data, err = link(data, input, outputSize)
	h.must(err)
	h.must(os.WriteFile(program, data, 0o700))
	output := h.command("qemu-aarch64", program)
	if len(output) != outputSize {
		h.Fatalf("the program wrote %d bytes, want %d", len(output), outputSize)
	}
	return output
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
