package gen_test

import (
	"testing"

	"mirfuzz/gen"
	"mirfuzz/target"
)

func TestAKitsGeneratorsLeaveEachOtherAlone(t *testing.T) {
	for _, tg := range target.All() {
		kits := map[string]*gen.Kit{}
		for _, p := range tg.Pipelines {
			cpu := p.CPUs[0]
			if kits[cpu] == nil {
				kits[cpu] = gen.NewKit(tg, cpu, nil)
			}
			shared, alone := kits[cpu].For(p), gen.New(tg, p, cpu, nil)
			if shared.Usable() != alone.Usable() || shared.Sample(1, 10, 0).String() != alone.Sample(1, 10, 0).String() {
				t.Errorf("%s/%s: a shared generator makes other functions than one of its own", tg.Name, p.Name)
			}
		}
	}
}
