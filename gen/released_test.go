package gen_test

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"testing"

	"mirfuzz/gen"
	"mirfuzz/target"
)

// Stored campaigns and "go test -fuzz" corpora hold choices, so the same choices must go on giving the
// same functions. The digests are those of the first release, with the features that it had. If one
// changes on purpose, say so in the changelog.
func TestChoicesKeepTheirMeaning(t *testing.T) {
	const common = 40
	for _, test := range []struct {
		target, pipeline, cpu string
		features              int
		digest                string
	}{
		{"amdgpu", "coalescer", "gfx90a", 43, "bf3b7002d995"},
		{"amdgpu", "two-address", "gfx1010", 43, "0df166e0fedc"},
		{"amdgpu", "machine-cp", "gfx908", 43, "9e596fd49d3c"},
		{"aarch64", "coalescer", "generic", 51, "e37782e770af"},
		{"aarch64", "two-address", "generic", 51, "2ba8865e2d67"},
		{"aarch64", "machine-cp", "cyclone", 51, "5254e02b82ff"},
		{"aarch64", "gisel", "generic", 51, "4bf59d27ef10"},
		{"x86", "regallocfast", "generic", 46, "f72c63950eb0"},
		{"x86", "peephole", "haswell", 46, "16bfb076d280"},
		{"x86", "machine-cp", "skylake-avx512", 46, "2fa97b3ad11e"},
	} {
		tg, err := target.Named(test.target)
		if err != nil {
			t.Fatal(err)
		}
		p := tg.Pipelines[slices.IndexFunc(tg.Pipelines, func(p target.Pipeline) bool { return p.Name == test.pipeline })]
		g, hash := gen.New(tg, p, test.cpu, nil), sha256.New()
		for i := range uint64(200) {
			ch := gen.Seeded(1, i)
			var on gen.Set
			for n := range test.features {
				bit := n
				if n >= common { // the target's own come after all that targets share
					bit += len(gen.Features(tg)) - len(tg.Features) - common
				}
				on |= gen.Set(min(1, ch.Intn(3))) << bit
			}
			f, _ := g.Func("f", on, ch)
			hash.Write([]byte(f.String()))
		}
		if got := fmt.Sprintf("%.6x", hash.Sum(nil)); got != test.digest {
			t.Errorf("%s/%s on %s: digest %s, want %s", test.target, test.pipeline, test.cpu, got, test.digest)
		}
	}
}

func BenchmarkFunc(b *testing.B) {
	for _, tg := range target.All() {
		for _, p := range tg.Pipelines {
			if p.Name != "coalescer" && p.Name != "machine-cp" {
				continue
			}
			b.Run(tg.Name+"/"+p.Name, func(b *testing.B) {
				g, ch := gen.New(tg, p, p.CPUs[0], nil), gen.Seeded(1, 0)
				for b.Loop() {
					g.Func("f", g.Swarm(ch), ch)
				}
			})
		}
	}
}
