package x86

import (
	"cmp"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An encodingSet has a bit for each way in which a vector opcode is spelled.
type encodingSet uint8

const (
	sse encodingSet = 1 << iota
	vex128
	vex256
	evex128
	evex256
	evex512

	vex     = vex128 | vex256
	evex    = evex128 | evex256 | evex512
	narrow  = sse | vex128 | evex128
	wide    = vex256 | evex256 | evex512
	notEVEX = sse | vex
)

// An encoding gives an opcode's name a prefix and a suffix, and its vectors a size.
type encoding struct {
	set                   encodingSet
	needs, prefix, suffix string
	bits                  int
}

var encodings = []encoding{
	{sse, "sse", "", "", 128},
	{vex128, "vex", "V", "", 128}, {vex256, "vex", "V", "Y", 256},
	{evex128, "evex", "V", "Z128", 128}, {evex256, "evex", "V", "Z256", 256}, {evex512, "evex", "V", "Z", 512},
}

// spell returns an opcode's name in this encoding. "@" is where the suffix goes, and "!" is the same
// for an operation that has no forms of more than 128 bits.
func (e encoding) spell(name string) string {
	return e.prefix + strings.Replace(strings.Replace(name, "@", e.suffix, 1), "!", strings.TrimSuffix(e.suffix, "128"), 1)
}

// A vectorRow defines an operation in several encodings at once. In EVEX that includes the forms
// with a mask, and those that broadcast one element from memory.
type vectorRow struct {
	row
	encodings encodingSet
	// maskBits is the size of an element that one bit of a mask governs, or 0 if there are no masked forms.
	maskBits int
	// broadcastBits is the size of an element that can be broadcast, or less than 32 if none can.
	broadcastBits int
	// scalar says that a mask governs only the lowest element.
	scalar bool
}

// in returns the row for only some encodings.
func (v vectorRow) in(set encodingSet) vectorRow {
	v.encodings &= set
	return v
}

// of returns the row for operations on elements of n bits.
func (v vectorRow) of(n int) vectorRow { return v.converting(n, n) }

// converting returns the row for operations whose sources and results have elements of different sizes.
// Sources of 0 bits cannot be broadcast.
func (v vectorRow) converting(from, to int) vectorRow {
	v.broadcastBits, v.maskBits = from, to
	return v
}

// def adds an operation under each of several names, which are as for spell and defFolded.
//
// In the layout, "v" is a register of the encoding's size, and "v/2" one of half that. "mv" is as much
// memory, and "*v" either. An eval writes to x.out(), which starts as zeros. The exception is a
// result such as "f64", a scalar above which the register is undefined.
func (v vectorRow) def(names, layout string, eval func(exec)) {
	for _, e := range encodings {
		if v.encodings&e.set == 0 {
			continue
		}
		sized := sizedLayout(layout, e.bits)
		for name := range strings.FieldsSeq(names) {
			name = e.spell(name)
			before, after, folds := strings.Cut(name, "*")
			if !folds {
				v.defMasked(e, name, sized, 0, eval)
				continue
			}
			v.defMasked(e, before+"r"+after, strings.Replace(sized, "*", "r", 1), 0, eval)
			inMemory := strings.Replace(sized, "*", "m", 1)
			v.defMasked(e, before+"m"+after, inMemory, 0, eval)
			if e.set&evex != 0 && v.broadcastBits >= 32 {
				v.defMasked(e, before+"mb"+after, inMemory, v.broadcastBits, eval)
			}
		}
	}
}

// sizedLayout spells out the words of a layout that depend on the size of a vector.
func sizedLayout(layout string, bits int) string {
	words := strings.Fields(layout)
	for i, w := range words {
		if kind, fraction, ok := strings.Cut(w, "v"); ok {
			parts := 1
			if fraction != "" {
				parts = int(fraction[1] - '0')
			}
			words[i] = cmp.Or(kind, "r") + strconv.Itoa(bits/parts)
		}
	}
	return strings.Join(words, " ")
}

// defMasked adds an opcode and, in EVEX, its forms with a mask: "k" keeps the elements that are off, and "kz" zeroes them.
func (v vectorRow) defMasked(e encoding, name, text string, broadcast int, eval func(exec)) {
	maskBits, scalar, keepsRest := v.maskBits, v.scalar, text[0] == 'f'
	evalMasked := func(x exec) {
		if x.result.bits > 0 && !x.result.memory && !keepsRest {
			x.Values[0].Zero()
		}
		eval(x)
		switch {
		case x.mask != 0:
			x.applyMask(maskBits, scalar, text[0] == 'k')
		case x.result.memory:
			x.putValue(x.out())
		}
	}
	define := func(suffix, text string) {
		l := parseLayout(text)
		for i := range l.sources {
			if l.sources[i].memory {
				l.sources[i].broadcast = broadcast
			}
		}
		if suffix == "k" && l.merge == 0 && !l.result.memory && l.mask == 2 {
			l.merge = 1
		}
		v.define(name+suffix, l, evalMasked)
		if stem, ok := strings.CutSuffix(name, "_Int"); ok && suffix != "" { // as spelled since LLVM 20
			v.define(stem+suffix+"_Int", l, evalMasked)
		}
	}
	if define("", text); e.set&evex == 0 || maskBits == 0 {
		return
	}
	v.Kind = target.Real
	switch result, sources, _ := strings.Cut(text, " = "); {
	case result[0] == 'k' || result[0] == 'm':
		define("k", result+" = mask "+sources)
	case sources[0] == 't':
		define("k", result+" = t mask"+sources[1:])
		define("kz", result+" = t mask"+sources[1:])
	default:
		define("k", result+" = merge mask "+sources)
		define("kz", result+" = mask "+sources)
	}
}

// out returns where a vector operation writes its result.
func (x exec) out() target.Value {
	if x.result.memory {
		return x.stored.Slice(0, x.result.bits/8)
	}
	return x.Values[0].Slice(0, x.result.bits/8)
}

// applyMask undoes the result for the elements of n bits that are off. If the result is itself a mask, an element is a bit.
func (x exec) applyMask(n int, scalar, ofMask bool) {
	mask, out := x.Get(x.mask), x.out()
	if ofMask {
		x.Set(0, x.Values[0].Word().And(mask))
		return
	}
	count := elements(out, n)
	if scalar {
		count = 1
	}
	for k := range count {
		var old word.Word
		switch {
		case x.result.memory:
			x.storeIf(mask.Shr(k), k, out.Slice(k*n/8, n/8))
			continue
		case x.merge != 0:
			old = element(x.Values[x.merge], k, n)
		}
		setElement(out, k, n, word.Choose(mask.Shr(k), element(out, k, n), old))
	}
}

// storeIf stores v as element k of the result if the low bit of on is set.
func (x exec) storeIf(on word.Word, k int, v target.Value) {
	if x.Pointer(on.Zext(1)) != 0 {
		x.Memory.Store(x.pointer(0)+uint64(k*len(v.Bits)), v)
	}
}

// lanewise returns the eval that applies f to each pair of elements of n bits.
func lanewise(f word.BinaryOp, n int) func(exec) {
	return func(x exec) {
		a, b, out := x.value(0), x.value(1), x.out()
		for k := range elements(out, n) {
			setElement(out, k, n, f(element(a, k, n), element(b, k, n), n))
		}
	}
}

// cancelling is lanewise for an operation whose result does not depend on a value that is both of its sources.
func cancelling(f word.BinaryOp, n int) func(exec) {
	eval := lanewise(f, n)
	return func(x exec) {
		if x.sameSources() {
			fill(x.out(), f(word.Known(0), word.Known(0), n), n)
		} else {
			eval(x)
		}
	}
}

// mapping returns the eval that applies f to each element of source 0, which may change its size.
func mapping(from, to int, f func(a word.Word) word.Word) func(exec) {
	return func(x exec) {
		a, out := x.value(0), x.out()
		for k := range elements(out, to) {
			setElement(out, k, to, f(element(a, k, from)))
		}
	}
}

// unary is mapping for an operation that keeps the size.
func unary(f word.UnaryOp, n int) func(exec) {
	return mapping(n, n, func(a word.Word) word.Word { return f(a, n) })
}

// addVectors adds the vector and floating-point opcodes of some encodings.
func addVectors(isa *target.ISA, set encodingSet) {
	v := vectorRow{row: opcodes(isa), encodings: set}
	addVectorMoves(v)
	addScalarMoves(v.in(narrow))
	addVectorLogic(v)
	addVectorArithmetic(v)
	addVectorProducts(v)
	addVectorShifts(v)
	addVectorCompares(v)
	addResizing(v)
	addShuffles(v)
	addInsertsAndExtracts(v)
	addBroadcasts(v)
	addVariableShuffles(v)
	addGathers(v)
	for _, n := range widths[2:] {
		addFloatArithmetic(v, n)
		addFusedMultiplies(v.in(vex|evex), n)
		addFloatCompares(v, n)
		addScalarConversions(v.in(narrow), n)
	}
	addVectorConversions(v)
}
