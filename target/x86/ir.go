package x86

import (
	"fmt"
	"strings"

	"mirfuzz/target"
)

func irFacts() target.IRFacts {
	// Each of these stands for its narrower parts too.
	named := strings.Fields("ax cx dx si di")
	return target.IRFacts{
		Triple: "x86_64-linux-gnu", CPUs: []string{"generic", "haswell", "skylake-avx512"}, GlobalISel: true,
		Vectors:     [][2]int{{4, 32}, {2, 64}, {8, 16}, {16, 8}, {2, 32}, {4, 16}, {8, 32}, {4, 64}},
		Conventions: []target.IRConvention{{Name: "fastcc"}, {Name: "preserve_mostcc"}},
		Attributes:  []string{`"probe-stack"="inline-asm"`, "noredzone", `"stackrealign"`},
		Exceptions:  true,
		Comment:     "#",
		Banks: []target.IRBank{
			{
				Constraint: "r", Types: []string{"i32", "i64", "i16", "i8"}, Move: "mov $1, $0",
				Named: func(n, _ int) string { return named[n] }, Count: len(named),
				Clobbers: strings.Fields("rax rcx rdx rsi rdi r8 r9 r10 r11 r12 r13"),
			},
			{
				Constraint: "x", Types: []string{"<4 x i32>", "<2 x i64>", "<8 x i16>", "<16 x i8>"}, Move: "movaps $1, $0",
				Named: func(n, _ int) string { return fmt.Sprint("xmm", n) }, Count: 4,
				Clobbers: strings.Fields("xmm0 xmm1 xmm2 xmm3 xmm4 xmm5 xmm6 xmm7 xmm8 xmm9 xmm10 xmm11 xmm12 xmm13"),
			},
		},
		Intrinsics: []target.IRIntrinsic{
			{Name: "llvm.x86.sse2.pmovmskb.128", Result: "i32", Params: []string{"<16 x i8>"}},
			{Name: "llvm.x86.sse2.pmadd.wd", Result: "<4 x i32>", Params: []string{"<8 x i16>", "<8 x i16>"}},
			{Name: "llvm.x86.sse2.packssdw.128", Result: "<8 x i16>", Params: []string{"<4 x i32>", "<4 x i32>"}},
			{Name: "llvm.x86.bmi.bzhi.32", Result: "i32", Params: []string{"i32", "i32"}, Needs: "bmi"},
			{Name: "llvm.x86.bmi.bextr.64", Result: "i64", Params: []string{"i64", "i64"}, Needs: "bmi"},
			{Name: "llvm.x86.bmi.pdep.32", Result: "i32", Params: []string{"i32", "i32"}, Needs: "bmi"},
		},
	}
}
