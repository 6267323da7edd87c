package x86

import "mirfuzz/target"

// types returns the classes of the generic form. X86's GlobalISel selects too few vector operations for vectors to be worth generating.
func types() []*target.Class {
	// Selection writes RAX, RCX and RDX for divisions and shifts, so no value may be in one across a generic instruction.
	numbers := []int{6, 7, 8, 9}
	regs := func(t target.GenericType) []string { return gprNames(numbers, t.Bits/8) }
	return target.TypeClasses(nil, regs, gprNames(numbers, 8))
}

const selector = "legalizer,regbankselect,instruction-select"

func genericPipelines() []target.Pipeline {
	return []target.Pipeline{
		target.GenericPipeline("gisel-legalizer", "GlobalISel's legalizer", "legalizer"),
		target.GenericPipeline("gisel-select", "legalizer, register banks and instruction selection", selector),
	}
}

func genericFeatures() []target.Feature {
	features := target.GenericFeatures()
	for i := range features {
		features[i].Later = true
	}
	return features
}
