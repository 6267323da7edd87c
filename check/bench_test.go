package check_test

import (
	"syscall"
	"testing"
	"time"

	"mirfuzz/internal/testenv"
	"mirfuzz/target"
)

func ownCPU(b *testing.B) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		b.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBesideLLC measures, in one run, the CPU that llc takes for a function and all that we
// take around it: generating, translating, printing, parsing, linting, interpreting and collecting
// garbage. Functions on which llc fails are left out of the batches, so that llc is at its fastest.
func BenchmarkBesideLLC(b *testing.B) {
	const batch = 500
	ck := checkerFor(b, testenv.LLC(b))
	for _, tg := range target.All() {
		for _, name := range []string{"coalescer", "greedy", "peephole", "machine-cp"} {
			b.Run(tg.Name+"/"+name, func(b *testing.B) {
				p := pipeline(b, tg, name)
				next := sampler(b, ck, tg, p, batch, "debug-values", "identity-copies")
				results := judge(b, ck, next())
				own, llc, judged := ownCPU(b), ck.LLC.Stats().CPU, 0
				for b.Loop() {
					c := next()
					funcs := c.File.Funcs[:0]
					for i, f := range c.File.Funcs {
						if results[i].Failure == nil {
							funcs = append(funcs, f)
						}
					}
					c.File.Funcs = funcs
					judged += len(judge(b, ck, c))
				}
				b.ReportMetric(float64((ownCPU(b)-own).Microseconds())/float64(judged), "own-µs/func")
				b.ReportMetric(float64((ck.LLC.Stats().CPU-llc).Microseconds())/float64(judged), "llc-µs/func")
				b.ReportMetric(0, "ns/op")
			})
		}
	}
}
