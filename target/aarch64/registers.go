package aarch64

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/target"
)

// The register array of AArch64: X0 to X30 and XZR, SP, Q0 to Q31, a byte for what each Z register
// has above its Q, the special registers, P0 to P15, and more special ones.
const (
	gprBase       = 0
	spBase        = gprBase + 8*32
	fprBase       = spBase + 8
	aboveQBase    = fprBase + 16*32
	fpcrBase      = aboveQBase + 32
	nzcvBase      = fpcrBase + 8
	predicateBase = nzcvBase + 8
	stateBase     = predicateBase + 16*predicateBytes
	fileSize      = stateBase + 16
)

// letterBytes is the size of the register that each letter names.
var letterBytes = map[byte]int{'w': 4, 'x': 8, 'b': 1, 'h': 2, 's': 4, 'd': 8, 'q': 16}

var specials = map[string]target.PhysReg{
	"sp":     {Loc: *target.Run(spBase, 8), Bank: "gpr", Role: target.Frame},
	"wsp":    {Loc: *target.Run(spBase, 4), Bank: "gpr", Role: target.Frame},
	"wsp_hi": {Loc: *target.Run(spBase+4, 4), Bank: "gpr", Role: target.Frame},
	"xzr":    {Loc: *target.Run(gprBase+8*31, 8), Bank: "gpr", Role: target.Zero},
	"wzr":    {Loc: *target.Run(gprBase+8*31, 4), Bank: "gpr", Role: target.Zero},
	"wzr_hi": {Loc: *target.Run(gprBase+8*31+4, 4), Bank: "gpr", Role: target.Zero},
	"fpcr":   {Loc: *target.Run(fpcrBase, 8), Bank: "", Role: target.Mode},
	"nzcv":   {Loc: *target.Run(nzcvBase, 1), Bank: "", Role: target.Status}, // V is bit 0, as in CCMP's immediate
	"fpsr":   {Loc: *target.Run(stateBase, 2), Bank: "", Role: target.Mode},
	"ffr":    {Loc: *target.Run(stateBase+2, 2), Bank: "", Role: target.Mode},
	"vg":     {Loc: *target.Run(stateBase+4, 2), Bank: "", Role: target.Mode},
	"fpmr":   {Loc: *target.Run(stateBase+6, 2), Bank: "", Role: target.Mode},
	"zt0":    {Loc: *target.Run(stateBase+8, 8), Bank: "", Role: target.Mode},
}

// phys reads "w3", "q31_q0", "x28_fp", and "w3_hi", which is the part of X3 above W3.
// The pair of LR and XZR is left out, since only half of it holds data.
func phys(name string) *target.PhysReg {
	if r, ok := specials[name]; ok {
		return &r
	}
	if r := scalable(name); r != nil {
		return r
	}
	name, high := strings.CutSuffix(name, "_hi")
	parts := strings.Split(strings.NewReplacer("fp", "x29", "lr", "x30").Replace(name), "_")
	if parts[0] == "" || len(parts) > 4 {
		return nil
	}
	letter := parts[0][:1]
	r, size, base, stride, count := &target.PhysReg{Bank: "fpr"}, letterBytes[letter[0]], fprBase, 16, 32
	if letter == "w" || letter == "x" {
		r.Bank, base, stride, count = "gpr", gprBase, 8, 31
	}
	for _, part := range parts {
		n, ok := target.Numbered(part, letter, count)
		switch {
		case !ok || size == 0:
			return nil
		case high && size == stride:
			r.Loc = *target.Run(aboveQBase+n, 1)
		case high:
			r.Loc = *target.Run(base+stride*n+size, size)
		default:
			r.AddLane(base+stride*n, size, stride)
		}
	}
	return r
}

// A layout is a family of classes: count registers of size bytes each.
type layout struct {
	prefix, bank string
	count, size  int
}

// layouts go by how a class's name starts, which holds for synthesized classes too. The
// first match counts.
var layouts = []layout{
	{"gpr64x8", "", 0, 0},
	{"gpr32", "gpr", 1, 4}, {"matrixindexgpr32", "gpr", 1, 4},
	{"gpr64", "gpr", 1, 8}, {"tcgpr", "gpr", 1, 8}, {"rtcgpr", "gpr", 1, 8}, {"fixed_regs", "gpr", 1, 8},
	{"wseqpairs", "gpr", 2, 4}, {"xseqpairs", "gpr", 2, 8},
	{"fpr8", "fpr", 1, 1}, {"fpr16", "fpr", 1, 2}, {"fpr32", "fpr", 1, 4}, {"fpr64", "fpr", 1, 8}, {"fpr128", "fpr", 1, 16},
	{"dddd", "fpr", 4, 8}, {"ddd", "fpr", 3, 8}, {"dd", "fpr", 2, 8},
	{"qqqq", "fpr", 4, 16}, {"qqq", "fpr", 3, 16}, {"qq", "fpr", 2, 16},
	{"zpr4", "zpr", 4, zBytes}, {"zpr3", "zpr", 3, zBytes}, {"zpr2", "zpr", 2, zBytes}, {"zpr", "zpr", 1, zBytes},
	{"ppr2", "ppr", 2, predicateBytes}, {"ppr", "ppr", 1, predicateBytes}, {"pnr", "ppr", 1, predicateBytes},
}

func layoutOf(class string) layout {
	for _, l := range layouts {
		if strings.HasPrefix(class, l.prefix) {
			return l
		}
	}
	return layout{}
}

func classSize(name string) (bank string, size int) {
	l := layoutOf(name)
	return l.bank, l.count * l.size
}

// indexes gives, for each simple index, which register of a tuple it is in and its size.
var indexes = func() map[string]struct{ lane, size int } {
	m := map[string]struct{ lane, size int }{
		"sub32": {0, 4}, "sube32": {0, 4}, "subo32": {1, 4}, "sube64": {0, 8}, "subo64": {1, 8},
		"bsub": {0, 1}, "hsub": {0, 2}, "ssub": {0, 4}, "dsub": {0, 8}, "zsub": {0, 16}, "psub": {0, predicateBytes},
	}
	for lane := range 4 {
		m[fmt.Sprint("dsub", lane)] = struct{ lane, size int }{lane, 8}
		m[fmt.Sprint("qsub", lane)] = struct{ lane, size int }{lane, 16}
		m[fmt.Sprint("zsub", lane)] = struct{ lane, size int }{lane, zBytes}
		m[fmt.Sprint("psub", lane)] = struct{ lane, size int }{lane, predicateBytes}
	}
	return m
}()

// subreg reads indexes as TableGen composes and joins them: "dsub_qsub1_then_dsub". The
// class gives the distance between the registers of a tuple: since LLVM 20, dsub1 is byte 8 of a D
// tuple and byte 16 of a Q tuple. Without a class, only an index that leaves no doubt is known.
func subreg(class, index string, size int) *target.Loc {
	stride := layoutOf(class).size
	if class == "" {
		switch {
		case strings.Contains(index, "qsub"):
			stride = 16
		case strings.ContainsAny(strings.ReplaceAll(index, "sub_32", ""), "0123456789"):
			return nil
		default:
			stride = min(size, 16)
		}
	}
	loc := &target.Loc{}
	words := strings.Split(strings.ReplaceAll(index, "sub_32", "sub32"), "_")
	for len(words) > 0 {
		outer, ok := indexes[words[0]]
		inner := outer
		for words = words[1:]; ok && len(words) > 1 && words[0] == "then"; words = words[2:] {
			inner, ok = indexes[words[1]]
		}
		if !ok || inner.size > stride || (outer.lane+1)*stride > size {
			return nil
		}
		loc.AddLane(outer.lane*stride, inner.size, stride)
	}
	return loc
}

// aarch64Classes returns the generator's classes. The keys "wsp" and "xsp" are for the operands
// that could be the stack pointer, and so cannot be the zero register.
func aarch64Classes(target.CPU) []*target.Class {
	var classes []*target.Class
	byKey := map[string]*target.Class{}
	add := func(key, name, feature string, subclasses ...string) {
		l := layoutOf(strings.ToLower(name))
		c := &target.Class{
			Name: strings.ToLower(name), Asm: name, Key: key, Bank: l.bank, Lanes: l.count, Bytes: l.count * l.size,
			Feature: feature, Forms: target.Selected, Subclasses: subclasses, Regs: aarch64Regs(key[:1], l),
		}
		classes, byKey[key] = append(classes, c), c
	}
	add("w", "GPR32", "", "gpr32common")
	add("x", "GPR64", "", "gpr64common", "gpr64noip", "tcgpr64")
	add("wsp", "GPR32common", "")
	add("xsp", "GPR64common", "", "tcgpr64")
	add("b", "FPR8", "fprs")
	add("h", "FPR16", "fprs")
	add("s", "FPR32", "fprs")
	add("d", "FPR64", "fprs")
	add("q", "FPR128", "fprs", "fpr128_lo")
	add("ww", "WSeqPairsClass", "pairs")
	add("xx", "XSeqPairsClass", "pairs")
	for _, key := range []string{"dd", "ddd", "dddd", "qq", "qqq", "qqqq"} {
		add(key, strings.ToUpper(key), "vector-tuples")
	}
	sub := func(key, index, part string) {
		c := byKey[key]
		c.Subs = append(c.Subs, target.Sub{Index: index, Class: byKey[part], Loc: subreg(c.Name, index, c.Bytes)})
	}
	sub("x", "sub_32", "w")
	sub("xsp", "sub_32", "wsp")
	for _, half := range []string{"sube", "subo"} {
		sub("ww", half+"32", "w")
		sub("xx", half+"64", "x")
	}
	sub("xx", "sub_32", "w")
	for _, c := range classes {
		for _, other := range classes {
			if other == c || c.Lanes == 1 && other.Lanes == 1 && c.Bytes == other.Bytes {
				c.From = append(c.From, other)
			}
			switch {
			case c.Bank != "fpr" || other.Bank != "fpr":
			case c.Lanes == 1 && other.Lanes == 1 && other.Bytes < c.Bytes:
				sub(c.Key, other.Key+"sub", other.Key)
			case c.Key[0] == other.Key[0] && other.Lanes < c.Lanes:
				for first := 0; first+other.Lanes <= c.Lanes; first++ {
					sub(c.Key, target.TupleName(c.Key[:1]+"sub", first, other.Lanes), other.Key)
				}
			}
		}
	}
	sub("dd", "ssub", "s")
	sub("qq", "ssub", "s")
	return append(classes, types()...)
}

// aarch64Regs returns the few registers that the generator names. Some are callee-saved, and some
// tuples wrap around from 31 to 0.
func aarch64Regs(letter string, l layout) []string {
	numbers, step := []int{0, 1, 2, 3, 4, 5, 6, 7, 8, 30, 31}, 1
	if l.bank == "gpr" {
		numbers, step = []int{0, 1, 2, 3, 4, 5, 6, 7, 20, 21}, 2
	}
	var regs []string
	for _, first := range numbers {
		var names []string
		for i := 0; i < l.count && slices.Contains(numbers, (first+i)%32); i++ {
			names = append(names, fmt.Sprint(letter, (first+i)%32))
		}
		if len(names) == l.count && (l.count == 1 || first%step == 0) {
			regs = append(regs, "$"+strings.Join(names, "_"))
		}
	}
	return regs
}
