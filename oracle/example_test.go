package oracle_test

import (
	"fmt"
	"log"

	"mirfuzz/gen"
	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
)

// This compares two functions. The second takes the wrong branch for one value.
func Example() {
	const function = `
name: below_100
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $edi
    CMP32ri $edi, 100, implicit-def $eflags
    $al = SETCCr %d, implicit $eflags
    RET 0, $al
`
	const less, lessOrEqual = 12, 14
	x86, err := target.Named("x86")
	if err != nil {
		log.Fatal(err)
	}
	with := func(condition int) *target.Code {
		file, err := mir.Parse("example.mir", fmt.Sprintf(function, condition))
		if err != nil {
			log.Fatal(err)
		}
		return x86.Resolve(file.Funcs[0])
	}
	r := oracle.Compare(with(less), with(lessOrEqual), oracle.Options{})
	fmt.Println(r.Verdict, r.Mismatch.Inputs)
	fmt.Println(r.Reason)
	// Output:
	// miscompile [$edi = 0x64]
	// wrong value: at the return, lane 0 of $al: expected 0x00, got 0x01
}

// This generates a function, and judges what a transformation of one's own makes of it.
func Example_generated() {
	x86, err := target.Named("x86")
	if err != nil {
		log.Fatal(err)
	}
	copies, err := gen.Mask(x86, []string{"copies"})
	if err != nil {
		log.Fatal(err)
	}
	f, _ := gen.New(x86, x86.Pipelines[0], "generic", nil).Func("example", copies, gen.Bytes([]byte{0, 0, 0, 0, 20}))

	broken := f.Clone()
	for in := range broken.Instrs {
		if in.Opcode == "COPY" {
			in.Ops[1].Flags |= mir.Undef
		}
	}
	for _, after := range []*mir.Func{f, broken} {
		r := oracle.Compare(x86.Resolve(f), x86.Resolve(after), oracle.Options{})
		fmt.Println(r.Verdict, r.Proved)
	}
	// Output:
	// ok true
	// miscompile false
}
