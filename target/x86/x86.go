package x86

import (
	"embed"
	"slices"

	"mirfuzz/target"
)

//go:embed llvm
var snapshots embed.FS

// New returns the target.
func New() *target.Target {
	isa := semantics()
	t := target.New(target.Target{
		Name:   "x86",
		Arches: []string{"x86_64", "x86-64", "x86_64h", "amd64", "i386", "i486", "i586", "i686"},
		CPUs: []target.CPU{
			{Name: "generic", Has: []string{"sse"}},
			{Name: "haswell", Has: []string{"vex", "bmi"}, Like: []string{"broadwell", "alderlake", "x86-64-v3", "znver1", "znver2", "znver3"}},
			{Name: "skylake-avx512", Has: []string{"evex", "bmi"}, Like: []string{"skx", "cascadelake", "icelake", "sapphirerapids", "x86-64-v4", "znver4", "znver5"}},
		},
		Pipelines: x86Pipelines(),
		Features: append([]target.Feature{
			{Name: "high-bytes", Doc: "AH to DH, and the four registers that have them", Forms: target.Selected},
			{Name: "extensions", Doc: "zero and sign extensions", Forms: target.AnyForm},
			{Name: "compares", Doc: "compares, and the conditional moves that read their flags", Forms: target.AnyForm},
			{Name: "fixed-registers", Doc: "shifts by CL and multiplications in RAX and RDX", Forms: target.SSA | target.Virtual},
			{Name: "vector-registers", Doc: "XMM, YMM and ZMM registers", Forms: target.Selected},
			{Name: "vectors", Doc: "vector arithmetic, shuffles, and moves between banks", Forms: target.Selected},
		}, genericFeatures()...),
		Shapes:           isa.Shapes,
		Vocabulary:       vocabulary(),
		Flow:             flow,
		Selector:         target.RunPass(selector),
		IR:               irFacts(),
		GeneratorClasses: generatorClasses,
		Snapshots:        target.EmbeddedSnapshots(snapshots),
		Subtargets: []string{
			"x86_64-linux-gnu", "x86_64-linux-gnu target-cpu=skylake-avx512", "x86_64-linux-gnu target-cpu=diamondrapids",
			"x86_64-apple-macos", "x86_64-windows-msvc", "i386-linux-gnu", "i386-windows-msvc",
		},
		Registers: registerRules,
		CopyOK:    copyOK,
		Semantics: isa,
	})
	t.ABI = func(c target.Context) *target.ABI { return abi(t, c) }
	return t
}

// x86Pipelines lack the passes that need subregister liveness. X86 cannot have it, since no lane
// stands for the top half of a 64-bit register or of a vector.
func x86Pipelines() []target.Pipeline {
	pipelines := slices.DeleteFunc(target.CommonPipelines(5, 1), func(p target.Pipeline) bool { return p.Name == "rename-subregs" || p.Name == "dead-lanes" })
	pipelines = append(pipelines,
		target.Pipeline{Name: "widen-moves", Doc: "widening of 8-bit and 16-bit moves", Form: target.Physical, Args: target.RunPass("postrapseudos,x86-fixup-bw-insts")},
		target.Pipeline{Name: "fixup-leas", Doc: "rewriting of LEAs as additions", Form: target.Physical, Args: target.RunPass("x86-fixup-LEAs")},
		target.Pipeline{
			Name: "cmov-conversion", Doc: "conversion of conditional moves to branches", Form: target.SSA,
			Args: target.RunPass("x86-cmov-conversion", "-x86-cmov-converter-force-all"), Without: target.AsSelected,
		},
		target.Pipeline{Name: "fixup-setcc", Doc: "zeroing of a register before SETCC", Form: target.SSA, Args: target.RunPass("x86-fixup-setcc"), Without: target.AsSelected})
	pipelines = slices.Concat(pipelines, target.VocabularyPipelines("unpack-mi-bundles"), target.CPUPipelines(5, 1), genericPipelines())
	for i := range pipelines {
		pipelines[i].MaxLanes = 1 // only four registers have a second byte
	}
	return target.OnCPUs(pipelines, func(target.Form) []string { return []string{"generic", "haswell", "skylake-avx512"} })
}
