package aarch64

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
		Name:   "aarch64",
		Arches: []string{"aarch64", "arm64", "arm64e"},
		// Cyclone copies a W register by moving its X, and an S or a D by moving its Q.
		CPUs: []target.CPU{{Name: "generic"}, {Name: "cyclone"}},
		Pipelines: target.OnCPUs(aarch64Pipelines(), func(form target.Form) []string {
			if form == target.Generic {
				return []string{"generic"}
			}
			return []string{"generic", "cyclone"}
		}),
		Features: append([]target.Feature{
			{Name: "fprs", Doc: "floating-point and vector registers, B to Q", Forms: target.Selected},
			{Name: "vector-tuples", Doc: "tuples of D and of Q registers", Forms: target.Selected},
			{Name: "pairs", Doc: "sequential pairs of W and of X registers", Forms: target.Selected},
			{Name: "zero-extends", Doc: "moves that zero the rest of their register, and reads of the zero registers", Forms: target.Selected},
			{Name: "compares", Doc: "compares, carries and selects", Forms: target.AnyForm},
			{Name: "vectors", Doc: "vector arithmetic", Forms: target.AnyForm},
			{Name: "shuffles", Doc: "shuffles, splats, and inserts and extracts of elements", Forms: target.AnyForm},
			{Name: "extensions", Doc: "extensions, truncations, and scalars of 8 and 16 bits", Forms: target.Generic},
		}, target.GenericFeatures()...),
		Shapes:           isa.Shapes,
		Vocabulary:       vocabulary(),
		Flow:             flow,
		Selector:         target.RunPass(selector),
		IR:               irFacts(),
		GeneratorClasses: generatorClasses,
		Snapshots:        target.EmbeddedSnapshots(snapshots),
		Subtargets:       []string{"aarch64-linux-gnu", "aarch64-linux-gnu target-features=+sve,+sme2", "arm64-apple-macos", "aarch64-windows-msvc"},
		Registers:        registerRules,
		CopyOK:           func(dst, src *target.Operand) bool { return dst.Role == target.Status || src.Role == target.Status },
		Semantics:        isa,
	})
	t.ABI = func(c target.Context) *target.ABI { return abi(t, c) }
	return t
}

// aarch64Pipelines runs the passes that look at lanes both with and without subregister liveness,
// which most releases leave off on AArch64. Two passes do nothing without it.
func aarch64Pipelines() []target.Pipeline {
	const lanes = "-enable-subreg-liveness"
	var pipelines []target.Pipeline
	for _, p := range target.CommonPipelines(7, 3) {
		switch p.Name {
		case "rename-subregs", "dead-lanes":
			p.Args = append(p.Args, lanes)
		case "coalescer", "scheduler", "greedy-stress", "allocate", "stock":
			pipelines = append(pipelines, p)
			p.Name, p.Doc = p.Name+"-lanes", "the same, with subregister liveness"
			p.Args, p.Stock = append(slices.Clone(p.Args), lanes), false
		}
		pipelines = append(pipelines, p)
	}
	pipelines = append(pipelines,
		target.Pipeline{Name: "mi-peephole", Doc: "AArch64's own peephole pass", Form: target.SSA, Args: target.RunPass("aarch64-mi-peephole-opt"), Without: target.AsSelected},
		target.Pipeline{Name: "load-store", Doc: "pairing of loads and stores", Form: target.Physical, Args: target.RunPass("aarch64-ldst-opt")},
		target.Pipeline{Name: "expand-pseudos", Doc: "expansion of pseudo instructions, such as moves of any immediate", Form: target.Physical, Args: target.RunPass("aarch64-expand-pseudo")})
	return slices.Concat(pipelines, genericPipelines(), target.VocabularyPipelines("unpack-mi-bundles"), target.CPUPipelines(7, 3))
}
