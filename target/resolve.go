package target

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// Code is a function with its registers and opcodes looked up in a target.
type Code struct {
	Target *Target
	Func   *mir.Func
	Blocks []Block
	// Size is the size of the register array: the physical registers, then the virtual ones.
	Size int
	// HasVirtual says that there is at least one virtual register.
	HasVirtual bool
	// Module holds the facts of the function's IR, for [ISA.Normalize]. The oracle sets it, and it may be nil.
	Module *mir.Module

	// refusal says why an inferred target cannot compare this function with what the passes made of it.
	refusal error

	// The storage of the above, which Load uses again.
	instrs   []Instr
	operands []Operand
	resolver resolver
}

// A Block is a block of a Code.
type Block struct {
	*mir.Block
	Instrs []Instr
}

// An Instr is an instruction of a Code.
type Instr struct {
	*mir.Instr
	// Op is nil if the opcode has no semantics.
	Op *Opcode
	// Operands are parallel to Ops.
	Operands []Operand
}

// An Operand is an operand of a Code. Only a register has the fields after the first.
type Operand struct {
	*mir.Operand
	// Loc is where the operand lies in the register array, or nil if that is not known.
	// For a SubIndex it is where that subregister lies in the instruction's wide register.
	Loc *Loc
	// Whole is the whole of a virtual register.
	Whole Span
	Bank  string
	Role  Role
	// Elems and Bits give a generic register's type. A scalar has one element, and each element
	// takes a whole number of bytes.
	Elems, Bits int
	// Address is set by the oracle: that of the stack object, the symbol or the block that the operand names.
	Address uint64
	class   *classInfo
}

// maxTypeBytes is the size of the largest type that is modelled.
const maxTypeBytes = 256

// resolver gives out the storage of one Code.
type resolver struct {
	code   *Code
	regs   virtTable
	listed map[string]string // the classes in the header, filled only if an operand does not give a register's class
	locs   []Loc
	spans  []Span
}

// Resolve looks up the registers and opcodes of f. What the target lacks is left nil.
func (t *Target) Resolve(f *mir.Func) *Code {
	code := new(Code)
	code.Load(t, f)
	return code
}

// Load is Resolve into the storage of c, of which nothing may be in use any more.
func (c *Code) Load(t *Target, f *mir.Func) {
	numInstrs, numOps := 0, 0
	for in := range f.Instrs {
		numInstrs, numOps = numInstrs+1, numOps+len(in.Ops)
	}
	c.Target, c.Func, c.Size, c.HasVirtual, c.refusal = t, f, t.FileSize(), false, nil
	c.Blocks, c.instrs, c.operands = sized(c.Blocks, len(f.Blocks)), sized(c.instrs, numInstrs), sized(c.operands, numOps)
	clear(c.operands)
	instrs, operands, r := c.instrs, c.operands, &c.resolver
	r.code, r.listed, r.locs, r.spans = c, nil, r.locs[:0], r.spans[:0]
	for bi, b := range f.Blocks {
		n := len(b.Instrs)
		c.Blocks[bi], instrs = Block{b, instrs[:n:n]}, instrs[n:]
		for i, in := range b.Instrs {
			n := len(in.Ops)
			out := &c.Blocks[bi].Instrs[i]
			*out, operands = Instr{in, t.opcode(in.Opcode), operands[:n:n]}, operands[n:]
			for k := range in.Ops {
				r.operand(&out.Operands[k], &in.Ops[k])
			}
			t.resolveIndexes(out)
		}
	}
	t.learned.recognize(c)
}

// sized returns n elements of any value, in the storage of s if that is large enough.
func sized[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }

func (r *resolver) operand(out *Operand, o *mir.Operand) {
	t := r.code.Target
	switch o.Kind {
	case mir.Phys:
		if reg := t.Phys(o.Text); reg != nil && o.Sub == "" {
			out.Loc, out.Bank, out.Role = &reg.Loc, reg.Bank, reg.Role
		}
	case mir.Virt:
		r.virtual(out, o)
	}
	out.Operand = o
}

func (r *resolver) virtual(out *Operand, o *mir.Operand) {
	t := r.code.Target
	if !r.code.HasVirtual {
		r.code.HasVirtual = true
		r.regs.load(r.code.Func)
	}
	reg := r.regs.get(o.Text)
	if first := reg.first; first != nil {
		if *out = *first; first.Sub == o.Sub {
			return
		}
	} else {
		if reg.Class == "" {
			if r.listed == nil {
				r.listed = map[string]string{}
				for _, e := range r.code.Func.Entries("registers") {
					r.listed[e.Get("id")] = e.Get("class")
				}
			}
			reg.Class = r.listed[o.Text[1:]]
		}
		out.Elems, out.Bits = parseType(reg.Type, t.PointerBits)
		size := out.Elems * ((out.Bits + 7) / 8)
		if out.class = t.classInfo(reg.Class); out.class != nil {
			size, out.Bank = max(size, out.class.Bytes), out.class.Bank
		}
		out.Whole = Span{r.code.Size, size}
		r.code.Size += size
		reg.first = out
	}
	switch out.Loc = nil; {
	case o.Sub == "" && out.Whole.Len > 0:
		out.Loc = r.place(&Loc{Spans: []Span{{0, out.Whole.Len}}, Size: out.Whole.Len}, out.Whole.Off)
	case out.class != nil:
		if loc := t.lanes(out.class, o.Sub); loc != nil {
			out.Loc = r.place(loc, out.Whole.Off)
		}
	}
}

// place returns loc moved up by base. What it returned before stays valid if the storage grows.
func (r *resolver) place(loc *Loc, base int) *Loc {
	if len(r.locs) == cap(r.locs) {
		r.locs = make([]Loc, 0, 48+2*len(r.locs))
	}
	r.locs = append(r.locs, Loc{Spans: r.shift(loc.Spans, base), Rest: r.shift(loc.Rest, base), Size: loc.Size})
	return &r.locs[len(r.locs)-1]
}

func (r *resolver) shift(spans []Span, base int) []Span {
	if len(r.spans)+len(spans) > cap(r.spans) {
		r.spans = make([]Span, 0, 48+2*len(r.spans)+len(spans))
	}
	start := len(r.spans)
	for _, s := range spans {
		r.spans = append(r.spans, Span{s.Off + base, s.Len})
	}
	return slices.Clip(r.spans[start:])
}

// resolveIndexes finds the subregisters that the "%subreg." operands of in name. They lie in its
// result, except that those of EXTRACT_SUBREG lie in its source.
func (t *Target) resolveIndexes(in *Instr) {
	for k := 2; k < len(in.Operands); k++ {
		if in.Ops[k].Kind != mir.SubIndex {
			continue
		}
		wide := &in.Operands[0]
		if in.Opcode == "EXTRACT_SUBREG" {
			wide = &in.Operands[1]
		}
		index := strings.TrimPrefix(in.Ops[k].Text, "%subreg.")
		switch {
		case wide.Loc == nil:
		case wide.class != nil && wide.Sub == "":
			in.Operands[k].Loc = t.lanes(wide.class, index)
		case wide.Kind == mir.Phys:
			in.Operands[k].Loc = t.lanesOf(t.Phys(wide.Text), index)
		default:
			in.Operands[k].Loc = t.lanesBySize(wide.Loc.Size, index)
		}
	}
}

// parseType reads "s32", "p0" or "<4 x s16>". It returns zeros for what is not modelled.
func parseType(text string, pointer func(addressSpace int) int) (elems, bits int) {
	if text == "" {
		return 0, 0
	}
	elems, text = 1, strings.TrimSpace(text)
	if inner, ok := strings.CutPrefix(text, "<"); ok {
		count, elem, _ := strings.Cut(strings.TrimSuffix(inner, ">"), " x ")
		elems, _ = Numbered(strings.TrimSpace(count), "", maxTypeBytes+1)
		text = strings.TrimSpace(elem)
	}
	if text == "" {
		return 0, 0
	}
	n, err := strconv.ParseUint(text[1:], 10, 16)
	if bits = int(n); text[0] == 'p' {
		bits = pointer(bits)
	}
	if err != nil || elems == 0 || elems*((bits+7)/8) > maxTypeBytes {
		return 0, 0
	}
	return elems, bits
}
