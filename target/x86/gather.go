package x86

import (
	"fmt"

	"mirfuzz/target/word"
)

// addGathers adds the loads and stores whose index is a vector. Each also zeroes its mask.
func addGathers(v vectorRow) {
	for _, e := range encodings {
		if v.encodings&^sse&e.set == 0 {
			continue
		}
		for _, indexBits := range widths[2:] {
			for _, n := range widths[2:] {
				g := gather{indexBits, n, e.bits / max(indexBits, n)}
				for _, stem := range []string{"P%s" + letter(indexBits) + letter(n), "%s" + letter(indexBits) + "P" + precision(n)} {
					load := e.spell(fmt.Sprintf(stem, "GATHER") + "@rm")
					if e.set&vex != 0 {
						v.row.def(load, "r256 = _ t m64 r256", func(x exec) {
							g.load(x, 1, func(k int) word.Word { return element(x.value(2), k, n).Shr(n - 1) })
						})
						continue
					}
					v.row.def(load, "r512 = _ t k64 m64", func(x exec) { g.load(x, 2, x.arg(1).Shr) })
					v.row.def(e.spell(fmt.Sprintf(stem, "SCATTER")+"@mr"), "k64 = m64 k64 r512", g.store)
				}
			}
		}
	}
}

// A gather reaches count elements of n bits.
type gather struct{ indexBits, n, count int }

// pointer returns the address of element k, given the source that is in memory.
func (g gather) pointer(x exec, source, k int) uint64 {
	at := x.sources[source].at
	index := element(x.Values[at+2], k, g.indexBits).Sext(g.indexBits)
	return x.Pointer(indexedAddress(x.Exec, at, &index, true))
}

func (g gather) load(x exec, source int, on func(k int) word.Word) {
	out := x.out()
	out.Zero()
	x.Values[1].Zero()
	for k := range g.count {
		w := element(x.value(0), k, g.n)
		if x.Pointer(on(k).Zext(1)) != 0 {
			w = x.load(g.pointer(x, source, k), g.n/8).Word()
		}
		setElement(out, k, g.n, w)
	}
}

func (g gather) store(x exec) {
	x.Values[0].Zero()
	for k := range g.count {
		if x.Pointer(x.arg(1).Shr(k).Zext(1)) != 0 {
			x.store(g.pointer(x, 0, k), element(x.value(2), k, g.n), g.n/8)
		}
	}
}
