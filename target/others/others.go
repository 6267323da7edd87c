// Package others holds the backends of LLVM that have no folder of their own. Each is a row and a
// snapshot, of which [target.Infer] makes a target when it is first needed.
package others

import (
	"embed"
	"io/fs"
	"strings"

	"mirfuzz/target"
)

//go:embed snapshots
var snapshots embed.FS

// Rows returns what cannot be inferred of each backend: its name, the triples that select it, and the
// subtargets to describe. Functions are generated for the first subtarget. A backend has a second row
// where its sizes, its byte order or its instructions differ.
func Rows() []target.Target {
	row := func(name, arches string, subtargets ...string) target.Target {
		return target.Target{Name: name, Arches: strings.Fields(arches), Subtargets: subtargets}
	}
	sparc := row("sparc", "sparc sparcel", "sparc")
	sparc.Registers.Bytes = map[string]int{"intregs": 4} // the class for V9 has the same registers
	r600 := row("r600", "r600", "r600")
	// It has no flat addresses, and its first CPUs cannot store to memory.
	r600.IR = target.IRFacts{Triple: "r600", CPUs: []string{"cypress"}, DataSpace: 1, StackSpace: 5}
	return []target.Target{
		row("arm", "armv7 arm armv* xscale", "armv7-linux-gnueabihf target-features=+neon"),
		row("thumb", "thumbv7 thumb thumbv*", "thumbv7-linux-gnueabihf target-features=+neon"),
		row("armeb", "armebv7 armeb* thumbeb* armeb", "armebv7-linux-gnueabihf target-features=+neon"),
		row("powerpc", "powerpc64le ppc64le", "powerpc64le-linux-gnu target-cpu=pwr9"),
		row("powerpc64", "powerpc64 ppc64", "powerpc64-linux-gnu target-cpu=pwr8", "powerpc64-ibm-aix"),
		row("powerpc32", "ppc32 ppc powerpc powerpcspe powerpcle ppc32le ppcle", "powerpc-linux-gnu target-cpu=g4", "powerpc-ibm-aix"),
		row("systemz", "s390x systemz", "s390x-linux-gnu target-cpu=z13", "s390x-ibm-zos"),
		row("loongarch", "loongarch64", "loongarch64 target-cpu=la464"),
		row("loongarch32", "loongarch32", "loongarch32 target-features=+d"),
		row("mips", "mips mipsel mipsisa32* mipsr6* mipsallegrex*", "mips-linux-gnu target-cpu=mips32r2", "mips-linux-gnu target-cpu=mips32r6"),
		row("mips64", "mips64 mips64* mipsisa64* mipsn32*", "mips64-linux-gnuabi64 target-cpu=mips64r2"),
		row("hexagon", "hexagon", "hexagon target-cpu=hexagonv68"),
		sparc,
		row("sparc64", "sparcv9 sparc64", "sparcv9"),
		row("avr", "avr", "avr target-cpu=atmega328p"),
		row("bpf", "bpfeb bpf bpfel", "bpfeb target-cpu=v3"),
		row("msp430", "msp430", "msp430"),
		row("ve", "ve", "ve"),
		row("lanai", "lanai", "lanai"),
		row("m68k", "m68k", "m68k"),
		row("xtensa", "xtensa", "xtensa"),
		row("xcore", "xcore", "xcore"),
		// These allocate no registers, so only their descriptions are of use.
		row("nvptx", "nvptx64 nvptx", "nvptx64"),
		row("wasm", "wasm32 wasm64", "wasm32"),
		row("spirv", "spirv64 spirv*", "spirv64"),
		r600,
	}
}

// Register registers the rows. It reads no snapshot.
func Register() {
	for _, row := range Rows() {
		target.RegisterInferred(row, func() []target.Snapshot {
			folder, _ := fs.Sub(snapshots, "snapshots/"+row.Name) // the path is valid
			return target.EmbeddedSnapshots(folder)
		})
	}
}
