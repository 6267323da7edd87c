package describe

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// exampleIR has a function for each kind of example that only instruction selection can give. A
// function's name starts with its kind, and "int" stands for an integer type.
const exampleIR = `
declare void @callee()
define void @return() { ret void }
define void @call() {
  call void @callee()
  unreachable
}
define void @branch(int %a, int %b) {
  %c = icmp eq int %a, %b
  br i1 %c, label %then, label %end
then:
  call void asm sideeffect "", ""()
  br label %end
end:
  ret void
}
define int @compute.constant() { ret int 5 }
define int @compute.registers(int %a, int %b) {
  %c = add int %a, %b
  %d = xor int %c, %a
  %e = sub int %d, %b
  %f = add int %e, 3
  ret int %f
}
`

// A Selector runs llc with some options on IR, and returns the MIR that instruction selection leaves.
type Selector func(ctx context.Context, ir string, args []string) (*mir.File, error)

// RunWithExamples is [Program.Run] for a description with examples, which [target.Infer] needs.
// The selector's llc must be of the same build as the program.
func (p Program) RunWithExamples(ctx context.Context, selector Selector, subtargets ...string) (string, error) {
	text, err := output(ctx, string(p), append([]string{"--examples"}, subtargets...)...)
	if err != nil {
		return "", err
	}
	d, err := target.ParseDescription(subtargets[0], text)
	if err != nil || len(d.Usable) == 0 {
		return text, err
	}
	triple, cpu, args := target.SplitSubtarget(subtargets[0])
	if args = append(args, "-mtriple="+triple); cpu != "generic" {
		args = append(args, "-mcpu="+cpu)
	}
	integer := fmt.Sprint("i", target.FromDescription(d).PointerBits(0))
	file, err := selector(ctx, strings.ReplaceAll(exampleIR, "int ", integer+" "), args)
	if err != nil {
		return "", err
	}
	var lines strings.Builder
	for _, f := range file.Funcs {
		kind, _, _ := strings.Cut(f.Name(), ".")
		regs := f.VirtRegs()
		for in := range f.Instrs {
			if op := d.Opcode(in.Opcode); op != nil && isExample(kind, in, op) {
				fmt.Fprintf(&lines, "example\t%s\t%s\n", kind, standAlone(in, regs))
			}
		}
	}
	return strings.TrimSuffix(text, "end\n") + lines.String() + "end\n", nil
}

// isExample reports whether an instruction is what a function of this kind was written to show.
func isExample(kind string, in *mir.Instr, op *target.OpcodeDesc) bool {
	has := func(kind mir.Kind) bool {
		return slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == kind })
	}
	switch kind {
	case "return":
		return op.Return
	case "call":
		return op.Call && has(mir.RegMask) && !has(mir.Virt)
	case "branch":
		return op.Terminator && !op.Barrier && has(mir.BlockRef)
	}
	// An opcode that all targets share gives its def no class.
	return in.NumDefs == 1 && in.Ops[0].Kind == mir.Virt && len(op.Operands) > 0 && op.Operands[0].Class != "" &&
		!op.Loads && !op.Stores && !op.SideEffects && !has(mir.Stack) && !has(mir.Global) && !has(mir.Other)
}

// standAlone returns the text of in with a class on each register, and nothing that refers to its function.
func standAlone(in *mir.Instr, regs map[string]mir.VirtReg) string {
	in = in.Clone()
	for k := range in.Ops {
		switch o := &in.Ops[k]; o.Kind {
		case mir.Virt:
			o.Class, o.Flags, o.Tied = regs[o.Text].Class, o.Flags&^(mir.Killed|mir.Dead), 0
		case mir.Global:
			o.Kind, o.Text = mir.Symbol, strings.Replace(o.Text, "@", "&", 1)
		}
	}
	return in.String()
}
