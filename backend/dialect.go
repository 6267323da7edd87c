package backend

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/respell"
	"mirfuzz/verdict"
)

// syntax is how an llc departs from LLVM 19's MIR.
type syntax struct {
	PercentRegs   bool // %vgpr0 and $symbol, for $vgpr0 and &symbol
	NoComments    bool // no /* */ after an operand
	ByteSizes     bool // (load 4), for (load (s32))
	StackIDs      bool // stack-id: 0, for stack-id: default
	TypedPointers bool // IR has no "ptr" unless an option allows it
}

// syntaxProbes each hold a piece of LLVM 19's MIR, and the departure that its refusal shows.
var syntaxProbes = []struct {
	ir, field, instr string
	shows            func(*syntax)
}{
	{instr: "KILL implicit $noreg", shows: func(s *syntax) { s.PercentRegs = true }},
	{instr: "KILL 0 /* zero */", shows: func(s *syntax) { s.NoComments = true }},
	{instr: "INLINEASM &\"\", 8 :: (load (s32))", shows: func(s *syntax) { s.ByteSizes = true }},
	{field: "stack: [{id: 0, size: 4, alignment: 4, stack-id: default}]\n", shows: func(s *syntax) { s.StackIDs = true }},
	{ir: "--- |\n  define void @f(ptr %p) { unreachable }\n...\n", shows: func(s *syntax) { s.TypedPointers = true }},
}

func probeText(ir, fields, instrs string) string {
	return ir + "---\nname: f\n" + fields + "body: |\n  bb.0:\n    " + instrs + "\n...\n"
}

// A dialect is what one build reads for one architecture.
type dialect struct {
	syntax
	build    *build
	arch     string
	target   []string // the arguments that choose the architecture
	keys     keyTable
	rewrites []respell.Rewrite
}

func (b *build) dialect(ctx context.Context, c Command) (*dialect, error) {
	arch := c.Arch()
	if triple, ok := c.Find("mtriple"); ok {
		first, _, _ := strings.Cut(triple.Value, "-")
		c = Command{NewOption("mtriple", first)}.With(c.Without("mtriple")...)
	}
	return ask(b.cache, "dialect "+arch, func() (*dialect, bool, error) {
		d := &dialect{build: b, arch: arch, target: c.Without("mcpu", "mattr").Args()}
		var err error
		d.syntax, err = ask(b.cache, "syntax "+arch, func() (syntax, bool, error) { return d.probeSyntax(ctx) })
		if err == nil {
			d.rewrites, err = d.findRewrites(ctx)
		}
		return d, false, err
	})
}

// findRewrites returns what this llc needs of the changes to its architecture's instructions.
func (d *dialect) findRewrites(ctx context.Context) ([]respell.Rewrite, error) {
	var rewrites []respell.Rewrite
	for _, change := range respell.Changes() {
		// An architecture has several names: "x86_64", "x86-64", "i686".
		if t, err := target.Named(change.Arch); err != nil || !slices.Contains(t.Arches, d.arch) {
			continue
		}
		old, err := ask(d.build.cache, "predates "+d.arch+" "+change.Probe, func() (bool, bool, error) {
			ok, sure, err := d.build.llc.accepts(ctx, d.target, probeText("", "", change.Probe))
			return sure && ok == change.ProbeIsOld, sure, err
		})
		if err != nil {
			return nil, err
		}
		rewrite := change.ToNew
		if old {
			rewrite = change.ToOld
		}
		if rewrite != nil {
			rewrites = append(rewrites, rewrite)
		}
	}
	return rewrites, nil
}

func (d *dialect) probeSyntax(ctx context.Context) (s syntax, lasts bool, err error) {
	var ir, fields string
	var instrs []string
	for _, p := range syntaxProbes {
		ir, fields, instrs = ir+p.ir, fields+p.field, append(instrs, p.instr)
	}
	// A recent llc takes them all at once.
	l := d.build.llc
	if ok, lasts, err := l.accepts(ctx, d.target, probeText(ir, fields, strings.Join(instrs, "\n    "))); ok || err != nil {
		return s, lasts, err
	}
	lasts = true
	for _, p := range syntaxProbes {
		ok, sure, err := l.accepts(ctx, d.target, probeText(p.ir, p.field, p.instr))
		if err != nil {
			return s, false, err
		}
		if lasts = lasts && sure; sure && !ok {
			p.shows(&s)
		}
	}
	return s, lasts, nil
}

// symbolizes reports whether it takes an option to keep llc from symbolizing a crash, which costs ten
// times the run itself. Later releases take that from the environment.
func (b *build) symbolizes() bool { return b.about.Major < 13 }

// maxClasses is more than any target has.
const maxClasses = 2000

var printedClass = regexp.MustCompile(`\$(\d+):\[reguse:(\w+)\]`)

// classes returns the number of each register class. It has llc print an inline asm with an operand
// of every number, which names them one by one until it crashes past the last.
func (d *dialect) classes(ctx context.Context) (map[string]int64, error) {
	return ask(d.build.cache, "classes "+d.arch, func() (map[string]int64, bool, error) {
		text := []byte(`INLINEASM &"", 1`)
		if d.PercentRegs {
			text = []byte(`INLINEASM $"", 1`)
		}
		for id := range maxClasses {
			text = fmt.Appendf(text, ", %d, _", (id+1)<<16|9)
		}
		e, err := d.build.llc.run(ctx, job{args: WithPasses(d.target, printerName), input: []byte(probeText("", "", string(text))), lang: MIR})
		if err != nil {
			return nil, false, err
		}
		classes := map[string]int64{}
		for id, m := range printedClass.FindAllStringSubmatch(e.stderr, maxClasses) {
			if _, again := classes[m[2]]; again || m[1] != strconv.Itoa(id) {
				break // past the end of llc's table
			}
			classes[m[2]] = int64(id)
		}
		return classes, len(classes) > 0, nil
	})
}

// accepts reports whether l reads a text of MIR. Only a refusal counts against it, and lasts
// says that the answer was not a guess.
func (l *LLC) accepts(ctx context.Context, target []string, text string) (ok, lasts bool, err error) {
	e, err := l.run(ctx, job{args: WithPasses(target), input: []byte(text), lang: MIR})
	if err != nil {
		return false, false, err
	}
	f := diagnose(e)
	refused := f != nil && f.Kind == verdict.Invalid && !f.usage
	return !refused, f == nil || refused, nil
}

// complaint returns llc's reason to refuse an instruction, or "".
func (d *dialect) complaint(ctx context.Context, instr string) (string, error) {
	return ask(d.build.cache, "complaint "+d.arch+" "+instr, func() (string, bool, error) {
		e, err := d.build.llc.run(ctx, job{args: WithPasses(d.target), input: []byte(probeText("", "", instr)), lang: MIR})
		if err != nil {
			return "", false, err
		}
		if f := diagnose(e); f != nil {
			return f.Title, f.Kind == verdict.Invalid && !f.usage, nil
		}
		return "", true, nil
	})
}

// pointerBits returns the size of a pointer into an address space.
func (d *dialect) pointerBits(space int) int { return respell.PointerBits(d.arch, space) }
