package riscv

import (
	"fmt"
	"strings"

	"mirfuzz/target"
)

func irFacts(xlen int, sifive string) target.IRFacts {
	cpus, types := []string{sifive, "generic-rv32"}, []string{"i32"}
	if xlen == 64 {
		cpus, types = []string{sifive, "veyron-v1", "generic-rv64"}, []string{"i64", "i32"} // Veyron has Zba, Zbb and Zbs
	}
	return target.IRFacts{
		Triple: fmt.Sprintf("riscv%d-linux-gnu", xlen), CPUs: cpus,
		Conventions: []target.IRConvention{{Name: "fastcc"}},
		Attributes:  []string{`"stackrealign"`},
		Exceptions:  true,
		Comment:     "#",
		Banks: []target.IRBank{{
			Constraint: "r", Types: types, Move: "mv $0, $1",
			Named: func(n, _ int) string { return fmt.Sprint("x", 10+n) }, Count: 8,
			Clobbers: strings.Fields("x5 x6 x7 x10 x11 x12 x13 x14 x15 x16 x17 x18 x19 x20 x21 x22 x23 x24 x25"),
		}},
	}
}
