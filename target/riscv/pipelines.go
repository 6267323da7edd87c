package riscv

import (
	"slices"

	"mirfuzz/target"
)

func pipelines(xlen int) []target.Pipeline {
	own := func(name, doc string, form target.Form, passes string) target.Pipeline {
		p := target.Pipeline{Name: name, Doc: doc, Form: form, Args: target.RunPass(passes)}
		if form == target.SSA {
			p.Without = target.AsSelected
		}
		return p
	}
	list := append(target.CommonPipelines(7, 2),
		own("combiner", "the machine combiner, which reassociates", target.SSA, "machine-combiner"),
		own("expand-pseudos", "expansion of pseudo instructions, such as conditional moves", target.Physical, "riscv-expand-pseudo"))
	if xlen == 64 {
		list = append(list, own("w-instrs", "removal of sign extensions, and of the W from 32-bit opcodes", target.SSA, "riscv-opt-w-instrs"))
	}
	list = slices.Concat(list, target.VocabularyPipelines("unpack-mi-bundles"), target.CPUPipelines(7, 2))
	// Generated calls have the mask of this ABI. Older releases of llc do not infer it from the extensions.
	abiName := map[int]string{64: "lp64d", 32: "ilp32d"}[xlen]
	for i := range list {
		list[i].Args = append(slices.Clone(list[i].Args), "-mattr="+extensions, "-target-abi="+abiName)
	}
	return list
}
