package aarch64

import (
	"fmt"
	"strings"

	"mirfuzz/target"
)

func irFacts() target.IRFacts {
	return target.IRFacts{
		Triple: "aarch64-linux-gnu", CPUs: []string{"generic", "cyclone", "neoverse-n1"},
		GlobalISel: true, NoGlobalISel: []string{"-global-isel=0"},
		Conventions: []target.IRConvention{{Name: "fastcc"}, {Name: "preserve_mostcc"}},
		Attributes:  []string{`"stackrealign"`},
		Exceptions:  true,
		Comment:     "//",
		Banks: []target.IRBank{
			{
				Constraint: "r", Types: []string{"i64", "i32"}, Move: "mov ${0:x}, ${1:x}",
				Named: func(n, bits int) string { return fmt.Sprintf("%c%d", "wx"[bits/64], n) }, Count: 10,
				Clobbers: strings.Fields("x0 x1 x2 x3 x4 x5 x6 x7 x8 x9 x10 x11 x12 x13 x14 x15 x16 x17 x20 x21 x22 x23 x24 x25 x26"),
			},
			{
				Constraint: "w", Types: []string{"<4 x i32>", "<2 x i64>", "<8 x i16>", "<16 x i8>", "<2 x i32>", "<4 x i16>", "<8 x i8>"},
				Move:  "mov ${0}.16b, ${1}.16b",
				Named: func(n, bits int) string { return fmt.Sprintf("%c%d", "dq"[bits/128], n) }, Count: 4,
				Clobbers: strings.Fields("q0 q1 q2 q3 q4 q5 q6 q7 q8 q9 q10 q11 q12 q13 q14 q15 q16 q17 q18 q19 q20 q21 q22 q23 q24 q25 q26 q27 q28 q29"),
			},
		},
		Intrinsics: []target.IRIntrinsic{
			{Name: "llvm.aarch64.neon.umull.v2i64", Result: "<2 x i64>", Params: []string{"<2 x i32>", "<2 x i32>"}},
			{Name: "llvm.aarch64.neon.addp.v4i32", Result: "<4 x i32>", Params: []string{"<4 x i32>", "<4 x i32>"}},
			{Name: "llvm.aarch64.neon.uaddlv.i32.v8i16", Result: "i32", Params: []string{"<8 x i16>"}},
			{Name: "llvm.aarch64.neon.tbl2.v16i8", Result: "<16 x i8>", Params: []string{"<16 x i8>", "<16 x i8>", "<16 x i8>"}},
		},
	}
}
