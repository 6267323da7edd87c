package amdgpu

import (
	"embed"
	"slices"
	"strings"

	"mirfuzz/target"
)

//go:embed llvm
var snapshots embed.FS

// New returns the target.
func New() *target.Target {
	isa := semantics()
	t := target.New(target.Target{
		Name:   "amdgpu",
		Arches: []string{"amdgcn"},
		CPUs: []target.CPU{
			{Name: "gfx900", Has: strings.Fields("gfx9 mac wave64"), Like: strings.Fields("gfx902 gfx904 gfx906 gfx909 gfx90c")},
			{Name: "gfx908", Has: strings.Fields("gfx9 mac fmac wave64 agprs")},
			{Name: "gfx90a", Has: strings.Fields("gfx9 mac fmac wave64 agprs aligned")},
			{Name: "gfx942", Has: strings.Fields("gfx9 fmac wave64 agprs aligned"), Like: strings.Fields("gfx94 gfx95")},
			{Name: "gfx1010", Has: strings.Fields("gfx9 mac fmac two-scalars"), Like: strings.Fields("gfx101")},
			{Name: "gfx1250", Has: strings.Fields("gfx9 fmac aligned"), Like: strings.Fields("gfx125")},
			{Name: "gfx1030", Has: strings.Fields("gfx9 fmac two-scalars"), Like: strings.Fields("gfx1")},
		},
		Pipelines: target.OnCPUs(pipelines(), func(form target.Form) []string {
			switch form {
			case target.Virtual:
				return []string{"gfx900", "gfx908", "gfx90a"}
			case target.SSA:
				return []string{"gfx900", "gfx908", "gfx90a", "gfx1010"}
			}
			return []string{"gfx908", "gfx900", "gfx90a", "gfx1010"}
		}),
		Features: []target.Feature{
			{Name: "sgprs", Doc: "scalar registers and their tuples", Forms: target.Selected},
			{Name: "agprs", Doc: "accumulation registers and their tuples", Forms: target.Selected},
			{Name: "compares", Doc: "compares, and the selects and copies that read SCC and VCC", Forms: target.Selected},
		},
		Shapes: isa.Shapes,
		Header: [][2]string{{"machineFunctionInfo", `
  isEntryFunction: true
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
  stackPtrOffsetReg: '$sgpr32'`}},
		// A kernel's prologue needs arguments that only its IR can declare, so this one has a caller.
		FrameHeader: [][2]string{{"machineFunctionInfo", `
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
  frameOffsetReg: '$sgpr33'
  stackPtrOffsetReg: '$sgpr32'`}},
		Vocabulary: vocabulary(),
		Pressure:   pressure(),
		Flow: func(target.Form) target.Flow {
			return target.Flow{Jump: "S_BRANCH %bb.0", Return: "S_ENDPGM 0", Branches: target.Each("$scc = OPAQUE\nS_CBRANCH_SCC# %bb.0, implicit $scc", "1 0")}
		},
		IR:               irFacts(),
		GeneratorClasses: generatorClasses,
		Snapshots:        target.EmbeddedSnapshots(snapshots),
		Subtargets: []string{
			"amdgcn-amd-amdhsa target-cpu=gfx900", "amdgcn-amd-amdhsa target-cpu=gfx90a", "amdgcn-amd-amdhsa target-cpu=gfx1030",
			"amdgcn-amd-amdhsa target-cpu=gfx1100 target-features=+real-true16", "amdgcn-amd-amdhsa target-cpu=gfx1250", "amdgcn target-cpu=tahiti",
		},
		Registers: registerRules,
		CopyOK:    copyOK,
		Semantics: isa,
	})
	t.ABI = func(c target.Context) *target.ABI { return abi(t, c) }
	return t
}

func pipelines() []target.Pipeline {
	return slices.Concat(target.CommonPipelines(10, 4),
		[]target.Pipeline{{Name: "fold-operands", Doc: "folding of immediates and copies into operands", Form: target.SSA, Args: target.RunPass("si-fold-operands")}},
		target.VocabularyPipelines("livedebugvalues"),
		[]target.Pipeline{
			{Name: "fix-sgpr-copies", Doc: "the repair of copies between register banks", Form: target.SSA, Args: target.RunPass("si-fix-sgpr-copies")},
			{
				Name: "shrink", Doc: "merging of accesses, SDWA, and shrinking to short encodings", Form: target.SSA,
				Args: target.RunPass("si-load-store-opt,si-peephole-sdwa,si-shrink-instructions"),
			},
			{
				Name: "before-allocation", Doc: "AMDGPU's own passes around the scheduler", Form: target.Virtual,
				Args: target.RunPass("amdgpu-pre-ra-optimizations,si-optimize-exec-masking-pre-ra,si-form-memory-clauses"),
			},
		})
}
