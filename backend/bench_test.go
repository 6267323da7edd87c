package backend

import (
	"fmt"
	"testing"

	"mirfuzz/internal/testenv"
)

// BenchmarkBatch gives what failures cost: llc's CPU time and processes for 500 functions.
func BenchmarkBatch(b *testing.B) {
	l := find(b, testenv.LLC(b))
	for _, failures := range []int{0, 1, 5, 50} {
		b.Run(fmt.Sprint(failures, " failures"), func(b *testing.B) {
			var texts []string
			for i := range 500 {
				if name := fmt.Sprint("f", i); failures > 0 && i%(500/failures) == 250/failures {
					texts = append(texts, badSubreg(name))
				} else {
					texts = append(texts, good(name))
				}
			}
			c := translate(b, l, newCase(b, gfx900+"-run-pass=twoaddressinstruction,register-coalescer -verify-machineinstrs", texts...))
			before := l.Stats()
			for b.Loop() {
				runBatch(b, l, c, Limits{})
			}
			after := l.Stats()
			b.ReportMetric((after.CPU-before.CPU).Seconds()*1000/float64(b.N), "llc-ms/op")
			b.ReportMetric(float64(after.Processes-before.Processes)/float64(b.N), "processes/op")
		})
	}
}
