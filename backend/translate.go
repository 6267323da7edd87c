package backend

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/mir"
)

// Translate returns c in l's dialect. It never changes c, and the result shares all that it can with c.
// What l reads as it is keeps its meaning. What has no spelling that l takes is left, for l to refuse.
//
// In the arguments it translates the names of passes and options, and -passes= to -run-pass. The
// instance in a range, as in -stop-after=virtregrewriter,2, becomes the last one if l has fewer;
// "virtregrewriter,last" asks for that on every release.
//
// In the file it translates header fields, inline-asm class numbers (the class that the comment
// names is the truth), operand comments, the sigil of physical registers, the sizes of memory
// operands, and the instructions that package respell lists.
// c.File may be nil.
func (l *LLC) Translate(ctx context.Context, c mir.Case) (mir.Case, error) {
	b, err := l.current(ctx)
	if err != nil {
		return c, err
	}
	args, err := b.translateArgs(ctx, c)
	if err != nil || c.File == nil {
		return mir.Case{Args: args}, err
	}
	d, err := b.dialect(ctx, CommandOf(c).TargetOptions())
	if err != nil {
		return c, err
	}
	if d.TypedPointers && opaquePointer.MatchString(c.File.IR) && !ParseCommand(args).Has(opaquePointerOptions...) {
		if args, err = b.translateArgs(ctx, mir.Case{File: c.File, Args: append(args, "-opaque-pointers")}); err != nil {
			return c, err
		}
	}
	t := translator{dialect: d, ctx: ctx}
	t.complain = func(instr string) (complaint string) {
		if t.err == nil {
			complaint, t.err = d.complaint(ctx, instr)
		}
		return complaint
	}
	funcs := mapped(c.File.Funcs, t.function)
	if t.err != nil {
		return c, t.err
	}
	if funcs == nil {
		return mir.Case{File: c.File, Args: args}, nil
	}
	file := *c.File
	file.Funcs = funcs
	return mir.Case{File: &file, Args: args}, nil
}

var opaquePointer = regexp.MustCompile(`(?m)^[^;"\n]*[ (]ptr[ ,)]`)

// mapped returns the items with f applied to each, or nil if f returned every one unchanged.
func mapped[T comparable](items []T, f func(T) T) []T {
	var changed []T
	for i, item := range items {
		if to := f(item); to != item {
			if changed == nil {
				changed = slices.Clone(items)
			}
			changed[i] = to
		}
	}
	return changed
}

// A translator respells functions. Its methods return their argument if nothing in it changes, else a copy.
type translator struct {
	*dialect
	ctx          context.Context
	err          error
	classNumbers map[string]int64
	complain     func(instr string) string // [dialect.complaint], which leaves its error in err
}

func (t *translator) function(f *mir.Func) *mir.Func {
	fields := mapped(f.Fields, t.field)
	if fields == nil {
		fields = f.Fields
	}
	if known := t.knownFields(fields); known != nil {
		fields = known
	}
	blocks := mapped(f.Blocks, t.block)
	if blocks == nil && slices.Equal(fields, f.Fields) {
		return f
	}
	to := *f
	to.Fields = slices.Clip(fields)
	if blocks != nil {
		to.Blocks = blocks
	}
	return &to
}

var stackIDs = [][2]string{{"stack-id: default", "stack-id: 0"}, {"stack-id: sgpr-spill", "stack-id: 1"}}

// sigils returns the sigil of physical registers in this dialect, and in the other.
func (s *syntax) sigils() (own, other string) {
	if s.PercentRegs {
		return "%", "$"
	}
	return "$", "%"
}

func (t *translator) field(f mir.Field) mir.Field {
	own, other := t.sigils()
	if strings.Contains(f.Text, other) {
		f = f.WithSigil(own)
	}
	if f.Key == "stack" || f.Key == "fixedStack" {
		for _, id := range stackIDs {
			if t.StackIDs {
				f.Text = strings.ReplaceAll(f.Text, id[0], id[1])
			} else {
				f.Text = strings.ReplaceAll(f.Text, id[1], id[0])
			}
		}
	}
	return f
}

func (t *translator) block(b *mir.Block) *mir.Block {
	own, other := t.sigils()
	instrs := mapped(b.Instrs, t.instr)
	liveIns := mapped(b.LiveIns, func(in mir.LiveIn) mir.LiveIn {
		if name, ok := strings.CutPrefix(in.Reg, other); ok {
			in.Reg = own + name
		}
		return in
	})
	if instrs == nil && liveIns == nil {
		return b
	}
	to := *b
	if instrs != nil {
		to.Instrs = instrs
	}
	if liveIns != nil {
		to.LiveIns = liveIns
	}
	return &to
}

func (t *translator) instr(in *mir.Instr) *mir.Instr {
	to := in
	edit := func() *mir.Instr {
		if to == in {
			to = in.Clone()
		}
		return to
	}
	asm := in.IsAsm()
	for i := range in.Ops {
		o := &in.Ops[i]
		if o.Comment != "" {
			if asm && o.Kind == mir.Imm {
				if word := t.flagWord(o); word != o.Imm {
					edit().Ops[i].Imm = word
				}
			}
			if t.NoComments {
				edit().Ops[i].Comment = ""
			}
		}
		if o.Kind != mir.Virt && o.Text != "" {
			if text := t.operandText(o); text != o.Text {
				edit().Ops[i].Text = text
			}
		}
	}
	if in.Mem != "" && t.ByteSizes {
		if mem := in.MemInBytes(t.pointerBits); mem != in.Mem {
			edit().Mem = mem
		}
	}
	for _, rewrite := range t.rewrites {
		to = rewrite(to, t.complain)
	}
	return to
}

// operandText returns the text of an operand that is not a virtual register.
func (t *translator) operandText(o *mir.Operand) string {
	own, other := t.sigils()
	switch first := o.Text[:1]; {
	case (o.Kind == mir.Phys || o.Kind == mir.NoReg) && first == other:
		return own + o.Text[1:]
	case o.Kind == mir.Symbol && t.PercentRegs && first == "&":
		return "$" + o.Text[1:]
	case o.Kind == mir.Symbol && !t.PercentRegs && first == "$":
		return "&" + o.Text[1:]
	case (o.Kind == mir.Other || o.Kind == mir.RegMask) && strings.Contains(o.Text, other):
		return o.TextWithSigil(own)
	}
	return o.Text
}

// flagWord returns an inline asm's flag word with the number of the class that its comment names,
// or else of the class that it was split from, as GR32_NOREX2 was from GR32, or else with no class.
func (t *translator) flagWord(o *mir.Operand) int64 {
	kind, class, ok := strings.Cut(o.Comment, ":")
	if !ok || kind != "reguse" && kind != "regdef" && kind != "regdef-ec" && kind != "clobber" {
		return o.Imm
	}
	if t.classNumbers == nil && t.err == nil {
		t.classNumbers, t.err = t.classes(t.ctx)
	}
	if len(t.classNumbers) == 0 {
		return o.Imm
	}
	const shift, mask = 16, 0x3fff << 16
	class, _, _ = strings.Cut(class, " ")
	for ; class != ""; class = class[:max(0, strings.LastIndexByte(class, '_'))] {
		if id, ok := t.classNumbers[class]; ok {
			return o.Imm&^mask | (id+1)<<shift
		}
	}
	return o.Imm &^ mask
}
