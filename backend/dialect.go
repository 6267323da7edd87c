package backend

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/verdict"
)

// syntax is how an llc departs from LLVM 19's MIR.
type syntax struct {
	PercentRegs   bool // %vgpr0 and $symbol, for $vgpr0 and &symbol
	NoComments    bool // no /* */ after an operand
	ByteSizes     bool // (load 4), for (load (s32))
	StackIDs      bool // stack-id: 0, for stack-id: default
	BareEndpgm    bool // S_ENDPGM needs no operand
	NoMode        bool // there is no register $mode
	NamedJumps    bool // JE_1, for JCC_1 with a condition code
	TypedPointers bool // IR has no "ptr" unless an option allows it
}

// syntaxProbes each hold a piece of LLVM 19's MIR, and the departure that its refusal shows.
// Where an old llc lets the new spelling pass, it is the acceptance of the old one that shows it.
var syntaxProbes = []struct {
	arch             string // one name of the architecture, or "" for all
	ir, field, instr string
	oldInstr         string
	shows            func(*syntax)
}{
	{instr: "KILL implicit $noreg", shows: func(s *syntax) { s.PercentRegs = true }},
	{instr: "KILL 0 /* zero */", shows: func(s *syntax) { s.NoComments = true }},
	{instr: "INLINEASM &\"\", 8 :: (load (s32))", shows: func(s *syntax) { s.ByteSizes = true }},
	{field: "stack: [{id: 0, size: 4, alignment: 4, stack-id: default}]\n", shows: func(s *syntax) { s.StackIDs = true }},
	{ir: "--- |\n  define void @f(ptr %p) { unreachable }\n...\n", shows: func(s *syntax) { s.TypedPointers = true }},
	{arch: "amdgcn", instr: "KILL implicit undef $mode", shows: func(s *syntax) { s.NoMode = true }},
	{arch: "amdgcn", instr: "S_ENDPGM 0", oldInstr: "S_ENDPGM", shows: func(s *syntax) { s.BareEndpgm = true }},
	{arch: "x86_64", instr: "JCC_1 %bb.0, 4, implicit undef $eflags", shows: func(s *syntax) { s.NamedJumps = true }},
}

func probeText(ir, fields, instrs string) string {
	return ir + "---\nname: f\n" + fields + "body: |\n  bb.0:\n    " + instrs + "\n...\n"
}

// A dialect is what one build reads for one architecture.
type dialect struct {
	syntax
	build  *build
	arch   string
	target []string // the arguments that choose the architecture
	keys   keyTable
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
		return d, false, err
	})
}

// needs reports whether a probe for an architecture applies, under any name of it: "x86_64", "x86-64", "i686".
func (d *dialect) needs(arch string) bool {
	t, err := target.Named(arch)
	return arch == "" || err == nil && slices.Contains(t.Arches, d.arch)
}

func (d *dialect) probeSyntax(ctx context.Context) (s syntax, lasts bool, err error) {
	probes := slices.Clone(syntaxProbes)
	var ir, fields string
	var instrs []string
	for i, p := range slices.Backward(probes) {
		if !d.needs(p.arch) {
			probes = slices.Delete(probes, i, i+1)
			continue
		}
		ir, fields, instrs = ir+p.ir, fields+p.field, append([]string{p.instr}, instrs...)
	}
	// A recent llc takes them all at once.
	l := d.build.llc
	if ok, lasts, err := l.accepts(ctx, d.target, probeText(ir, fields, strings.Join(instrs, "\n    "))); ok || err != nil {
		return s, lasts, err
	}
	lasts = true
	for _, p := range probes {
		ok, sure, err := l.accepts(ctx, d.target, probeText(p.ir, p.field, cmp.Or(p.oldInstr, p.instr)))
		if err != nil {
			return s, false, err
		}
		if lasts = lasts && sure; sure && ok == (p.oldInstr != "") {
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

// narrowPointers are the address spaces whose pointers have 32 bits on a 64-bit architecture.
var narrowPointers = map[string][]int{"amdgcn": {2, 3, 5, 6}}

// pointerBits returns the size of a pointer into an address space.
func (d *dialect) pointerBits(space int) int {
	narrow, listed := narrowPointers[d.arch]
	if wide := listed || strings.Contains(d.arch, "64") || d.arch == "s390x" || d.arch == ""; wide && !slices.Contains(narrow, space) {
		return 64
	}
	return 32
}
