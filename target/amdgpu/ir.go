package amdgpu

import (
	"fmt"

	"mirfuzz/target"
)

func irFacts() target.IRFacts {
	types := []string{"i32", "i64", "<2 x i32>", "<4 x i32>", "<3 x i32>", "<2 x i64>", "<8 x i32>"}
	return target.IRFacts{
		Triple: "amdgcn-amd-amdhsa", CPUs: []string{"gfx908", "gfx900", "gfx90a", "gfx1030"}, GlobalISel: true,
		DataSpace: 1, StackSpace: 5,
		Vectors:         [][2]int{{2, 32}, {4, 32}, {2, 16}, {3, 32}, {2, 64}, {4, 16}, {4, 8}, {8, 32}},
		Conventions:     []target.IRConvention{{Name: "amdgpu_kernel", Entry: true}},
		Attributes:      []string{`"amdgpu-num-vgpr"="64"`, `"amdgpu-waves-per-eu"="8"`, `"amdgpu-flat-work-group-size"="1,64"`},
		UniformArgument: "inreg",
		Comment:         ";",
		Banks: []target.IRBank{
			{Constraint: "v", Types: types, Named: namedTuple("v", 0), Count: 3, Clobbers: []string{"v[0:7]", "v[8:15]", "v[16:23]"}},
			{Constraint: "a", Needs: "agprs", Types: types, Named: namedTuple("a", 0), Count: 3, Clobbers: []string{"a[0:7]", "a[8:15]"}},
			{Constraint: "s", Uniform: true, Types: types, Named: namedTuple("s", 40), Count: 3, Clobbers: []string{"s[16:23]", "s[40:55]", "s[56:71]"}},
		},
		Intrinsics: []target.IRIntrinsic{
			{Name: "llvm.amdgcn.workitem.id.x", Result: "i32", Threads: true},
			{Name: "llvm.amdgcn.readfirstlane", Result: "i32", Params: []string{"i32"}, Threads: true},
			{Name: "llvm.amdgcn.perm", Result: "i32", Params: []string{"i32", "i32", "i32"}, Since: 13},
			{Name: "llvm.amdgcn.alignbyte", Result: "i32", Params: []string{"i32", "i32", "i32"}},
		},
	}
}

// namedTuple names tuples that start eight registers apart, so that each is aligned for any CPU.
func namedTuple(file string, first int) func(n, bits int) string {
	return func(n, bits int) string {
		start := first + 8*n
		if bits == 32 {
			return fmt.Sprint(file, start)
		}
		return fmt.Sprintf("%s[%d:%d]", file, start, start+bits/32-1)
	}
}
