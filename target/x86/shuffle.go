package x86

import (
	"fmt"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A pick says where element k of a result of count elements comes from: which source, and which
// element of it, modulo how many it has. The source is none for a zero.
type pick func(k, count, imm int) (source, index int)

const none = -1

// shuffle returns the eval that moves elements of n bits.
func shuffle(n int, p pick) func(exec) {
	return func(x exec) {
		sources, out, imm, size := [2]target.Value{x.value(0)}, x.out(), x.imm8(), n/8
		if len(x.sources) > 1 && x.sources[1].bits > 0 {
			sources[1] = x.value(1)
		}
		count := elements(out, n)
		for k := range count {
			if source, index := p(k, count, imm); source != none {
				out.Slice(k*size, size).Copy(sources[source].Slice(index%max(1, x.sources[source].bits/n)*size, size))
			}
		}
	}
}

func pickFirst(_, _, _ int) (source, index int)   { return 0, 0 }
func pickByImm(_, _, imm int) (source, index int) { return 0, imm }
func pickOfFour(k, _, imm int) (source, index int) {
	return 0, k&^3 | imm>>(k&3*2)&3
}
func pickOfTwo(k, _, imm int) (source, index int) { return 0, k&^1 | imm>>k&1 }
func blendByImm(k, _, imm int) (source, index int) {
	return imm >> (k & 7) & 1, k
}

// insertAt replaces the element that the immediate names.
func insertAt(k, count, imm int) (source, index int) {
	if k == imm%count {
		return 1, 0
	}
	return 0, k
}

// unpack interleaves the low (0) or high (1) halves of each 128 bits.
func unpack(half, n int) func(exec) {
	lane := 128 / n
	return shuffle(n, func(k, _, _ int) (int, int) { return k & 1, k&^(lane-1) + k%lane/2 + half*lane/2 })
}

// byteOf picks the byte that lies at an offset from byte k in the 128 bits of the sources, the lowest first.
func byteOf(k, offset int, sources ...int) (source, index int) {
	at := k&15 + offset
	if at < 0 || at/16 >= len(sources) {
		return none, 0
	}
	return sources[at/16], k&^15 + at&15
}

func addShuffles(v vectorRow) {
	const unaryImm, binaryImm = "v = *v i", binaryLayout + " i"
	for half, side := range []string{"L", "H"} {
		for i, n := range widths {
			if v.of(n).def("PUNPCK"+side+[]string{"BW", "WD", "DQ", "QDQ"}[i]+"@r*", binaryLayout, unpack(half, n)); n >= 32 {
				v.of(n).def("UNPCK"+side+"P"+precision(n)+"@r*", binaryLayout, unpack(half, n))
			}
		}
		v.of(16).def("PSHUF"+side+"W@*i", unaryImm, shuffle(16, func(k, count, imm int) (int, int) {
			if k>>2&1 != half {
				return 0, k
			}
			return pickOfFour(k, count, imm)
		}))
		v.converting(0, 32).def("MOVS"+side+"DUP@r*", "v = *v", shuffle(32, func(k, _, _ int) (int, int) { return 0, k&^1 | half }))
		stem := "MOV" + side + "P"
		v.in(narrow).def(stem+"S@rm "+stem+"D@rm", "v = v m64", shuffle(64, func(k, count, _ int) (int, int) { return insertAt(k, count, half) }))
		v.in(narrow).def(stem+"S@mr "+stem+"D@mr", "m64 = v", shuffle(64, func(_, _, _ int) (int, int) { return 0, half }))
	}
	v.in(narrow).def("MOVLHPS!rr", "v = v v", unpack(0, 64))
	v.in(narrow).def("MOVHLPS!rr", "v = v v", shuffle(64, func(k, _, _ int) (int, int) { return 1 - k, 1 }))
	v.in(narrow).converting(0, 64).def("MOVDDUP@r*", "v = *64", shuffle(64, pickFirst))
	v.in(wide).converting(0, 64).def("MOVDDUP@r*", "v = *v", shuffle(64, func(k, _, _ int) (int, int) { return 0, k &^ 1 }))

	v.of(32).def("PSHUFD@*i", unaryImm, shuffle(32, pickOfFour))
	v.in(vex|evex).of(32).def("PERMILPS@*i", unaryImm, shuffle(32, pickOfFour))
	v.in(vex|evex).of(64).def("PERMILPD@*i", unaryImm, shuffle(64, pickOfTwo))
	v.in(wide).of(64).def("PERMQ@*i PERMPD@*i", unaryImm, shuffle(64, pickOfFour))
	v.of(32).def("SHUFPS@r*i", binaryImm, shuffle(32, func(k, _, imm int) (int, int) { return k >> 1 & 1, k&^3 | imm>>(k&3*2)&3 }))
	v.of(64).def("SHUFPD@r*i", binaryImm, shuffle(64, func(k, _, imm int) (int, int) { return k & 1, k&^1 | imm>>k&1 }))
	v.in(notEVEX).def("PBLENDW@r*i", binaryImm, shuffle(16, blendByImm))
	v.in(notEVEX).def("BLENDPS@r*i", binaryImm, shuffle(32, blendByImm))
	v.in(vex).def("PBLENDD@r*i", binaryImm, shuffle(32, blendByImm))
	v.in(notEVEX).def("BLENDPD@r*i", binaryImm, shuffle(64, blendByImm))

	v.of(8).def("PALIGNR@r*i", binaryImm, shuffle(8, func(k, _, imm int) (int, int) { return byteOf(k, imm, 1, 0) }))
	for stem, direction := range map[string]int{"PSLLDQ": -1, "PSRLDQ": 1} {
		eval := shuffle(8, func(k, _, imm int) (int, int) { return byteOf(k, direction*imm, 0) })
		v.in(notEVEX).def(stem+"@ri", "v = v i", eval)
		v.in(evex).def(stem+"@*i", unaryImm, eval)
	}
	v.in(vex256).def("PERM2F128r*i PERM2I128r*i PERM2F128r* PERM2I128r*", binaryImm, shuffle(128, func(k, _, imm int) (int, int) {
		if imm >>= 4 * k; imm&8 != 0 {
			return none, 0
		}
		return imm >> 1 & 1, imm & 1
	}))
	for _, n := range widths[2:] {
		v.in(evex).of(n).def("ALIGN"+letter(n)+"@r*i", binaryImm, shuffle(n, func(k, count, imm int) (int, int) {
			return 1 - (k+imm%count)/count, k + imm
		}))
		v.in(evex256|evex512).of(n).def(blockNames("SHUF", n, 128, "@r*i"), binaryImm, shuffle(128, func(k, count, imm int) (int, int) {
			return k / max(1, count/2), imm >> (k * count / 2)
		}))
	}
}

// blockNames returns the names of an EVEX operation on blocks of elements of n bits, such as INSERTF32X4.
func blockNames(stem string, n, blockBits int, form string) string {
	return fmt.Sprintf("%[1]sF%[2]dX%[3]d%[4]s %[1]sI%[2]dX%[3]d%[4]s", stem, n, blockBits/n, form)
}

// addInsertsAndExtracts adds what moves one element or block. In LLVM 20 their names gained an "i",
// and "x" became "X".
func addInsertsAndExtracts(v vectorRow) {
	one := v.in(narrow)
	for _, n := range widths {
		one.def("PINSR"+letter(n)+"!r*i PINSR"+letter(n)+"!r*", ofBits("v = v *# i", n), shuffle(n, insertAt))
		one.def("PEXTR"+letter(n)+"!*ri PEXTR"+letter(n)+"!*r", ofBits("*# = v i", n), shuffle(n, pickByImm))
	}
	one.def("EXTRACTPS!*ri EXTRACTPS!*r", "*32 = v i", shuffle(32, pickByImm))
	insertFloat := shuffle(32, func(k, _, imm int) (int, int) {
		switch {
		case imm>>k&1 != 0:
			return none, 0
		case k == imm>>4&3:
			return 1, imm >> 6
		}
		return 0, k
	})
	one.def("INSERTPS!rri INSERTPS!rr", "v = v v i", insertFloat)
	one.def("INSERTPS!rmi INSERTPS!rm", "v = v m32 i", insertFloat)

	v.in(vex256).def("INSERTF128r*i INSERTI128r*i INSERTF128r* INSERTI128r*", "v = v *128 i", shuffle(128, insertAt))
	v.in(vex256).def("EXTRACTF128*ri EXTRACTI128*ri EXTRACTF128*r EXTRACTI128*r", "*128 = v i", shuffle(128, pickByImm))
	for block, set := range map[int]encodingSet{128: evex256 | evex512, 256: evex512} {
		for _, n := range widths[2:] {
			names := func(stem, form string) string {
				count := strconv.Itoa(block / n)
				return blockNames(stem, n, block, form+"i") + " " + strings.ReplaceAll(blockNames(stem, n, block, form), "X"+count, "x"+count)
			}
			v := v.in(set).converting(0, n)
			v.def(names("INSERT", "@r*"), ofBits("v = v *# i", block), shuffle(block, insertAt))
			v.def(names("EXTRACT", "@*r"), ofBits("*# = v i", block), shuffle(block, pickByImm))
		}
	}
}

func addBroadcasts(v vectorRow) {
	v = v.in(vex | evex)
	broadcast := func(v vectorRow, names, source string, n, maskBits int) {
		v.converting(0, maskBits).def(names, ofBits("v = "+source+"#", n), shuffle(n, pickFirst))
	}
	for _, n := range widths {
		broadcast(v, "PBROADCAST"+letter(n)+"@r*", "*", n, n)
		broadcast(v.in(evex), "PBROADCAST"+letter(n)+"r@rr", "r", n, n)
	}
	broadcast(v, "BROADCASTSS@r*", "*", 32, 32)
	broadcast(v.in(wide), "BROADCASTSD@r*", "*", 64, 64)
	broadcast(v.in(vex256), "BROADCASTF128rm BROADCASTI128rm BROADCASTF128 BROADCASTI128", "m", 128, 0)
	broadcast(v.in(evex), "BROADCASTI32X2@r*", "*", 64, 32)
	broadcast(v.in(evex&wide), "BROADCASTF32X2@r*", "*", 64, 32)
	for _, n := range widths[2:] {
		broadcast(v.in(evex&wide), blockNames("BROADCAST", n, 128, "@rm"), "m", 128, n)
		for _, block := range []int{128, 256} { // before LLVM 20 these had no "Z"
			broadcast(v.in(evex512), blockNames("BROADCAST", n, block, "rm"), "m", block, n)
		}
		broadcast(v.in(evex512), blockNames("BROADCAST", n, 256, "@rm"), "m", 256, n)
	}
}

// permute returns the eval that looks up each element in the sources that tables lists, laid end to
// end. Source indexes has an index for each, of which place makes a position. One past the end gives zero.
func permute(n, indexes int, tables []int, place func(k, count int, index word.Word) word.Word) func(exec) {
	return func(x exec) {
		var sources [3]target.Value
		for i := range x.sources {
			sources[i] = x.value(i)
		}
		out := x.out()
		count := elements(out, n)
		for k := range count {
			at := place(k, count, element(sources[indexes], k, n))
			w := word.Known(0)
			if table := int(at.Bits) / count; table < len(tables) {
				w = element(sources[tables[table]], int(at.Bits)%count, n)
			}
			w.Poison |= word.Derived(0, at).Poison
			setElement(out, k, n, w)
		}
	}
}

// addVariableShuffles adds the shuffles and blends that a vector steers.
func addVariableShuffles(v vectorRow) {
	inLane := func(k, lane int, index word.Word) word.Word {
		return index.And(word.Known(uint64(lane - 1))).Or(word.Known(uint64(k &^ (lane - 1))))
	}
	among := func(tables int) func(k, count int, index word.Word) word.Word {
		return func(_, count int, index word.Word) word.Word { return index.And(word.Known(uint64(tables*count - 1))) }
	}
	v.of(8).def("PSHUFB@r*", binaryLayout, permute(8, 1, []int{0}, func(k, count int, index word.Word) word.Word {
		return word.Choose(index.Shr(7), word.Known(uint64(count)), inLane(k, 16, index))
	}))
	for _, n := range widths {
		stems, across := letter(n), v.in(evex)
		if n >= 32 {
			stems, across = stems+" P"+precision(n), v.in(wide).below64(n)
			v.in(vex|evex).of(n).def("PERMILP"+precision(n)+"@r*", binaryLayout, permute(n, 1, []int{0}, func(k, _ int, index word.Word) word.Word {
				return inLane(k, 128/n, index.Shr(n/64))
			}))
		}
		for stem := range strings.FieldsSeq(stems) {
			across.of(n).def("PERM"+stem+"@r*", binaryLayout, permute(n, 0, []int{1}, among(1)))
			v.in(evex).of(n).def("PERMI2"+stem+"@r*", "v = t v *v", permute(n, 0, []int{1, 2}, among(2)))
			v.in(evex).of(n).def("PERMT2"+stem+"@r*", "v = t v *v", permute(n, 1, []int{0, 2}, among(2)))
		}
	}
	for stem, n := range map[string]int{"PBLENDVB": 8, "BLENDVPS": 32, "BLENDVPD": 64} {
		blend := func(x exec, mask target.Value) {
			a, b, out := x.value(0), x.value(1), x.out()
			for k := range elements(out, n) {
				setElement(out, k, n, word.Choose(element(mask, k, n).Shr(n-1), element(b, k, n), element(a, k, n)))
			}
		}
		v.in(vex).def(stem+"@r*r "+stem+"@r*", binaryLayout+" v", func(x exec) { blend(x, x.value(2)) })
		legacy := v.in(sse)
		legacy.Reads = []string{"$xmm0"}
		legacy.def(stem+"r*0", binaryLayout, func(x exec) { blend(x, x.Fixed("$xmm0", false)) })
	}
}
