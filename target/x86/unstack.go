package x86

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// A stackOp says what an opcode that uses the x87 stack does.
type stackOp struct {
	// text is the same in pseudos, a line each. "%top" is ST0, "%new" what a push makes ST0, "%reg" the
	// register that it names, "%next" ST1, and "%address" its address.
	text string
	// growth is what it adds to the stack's depth.
	growth int
}

var stackOps = sync.OnceValue(func() map[string]stackOp {
	const swap = "$st0 = COPY %top\n%top = COPY %reg\n%reg = COPY $st0"
	ops := map[string]stackOp{
		"LD_Frr": {"%new = COPY %reg", 1}, "ST_Frr": {"%reg = COPY %top", 0}, "ST_FPrr": {"%reg = COPY %top", -1}, "XCH_F": {swap, 0},
		"LD_F0": {"%new = LD_Fp080", 1}, "LD_F1": {"%new = LD_Fp180", 1},
		"LD_F80m": {"%new = LD_Fp80m %address", 1}, "ST_FP80m": {"ST_FpP80m %address, %top", -1},
		"UCOM_FPPr": {"UCOM_Fpr80 %top, %next", -2}, "FCOMPP": {"COM_Fpr80 %top, %next", -2},
	}
	withPop := func(name, popping, text string) { ops[name], ops[popping] = stackOp{text, 0}, stackOp{text, -1} }
	withPop("UCOM_FIr", "UCOM_FIPr", "UCOM_FpIr80 %top, %reg")
	withPop("COM_FIr", "COM_FIPr", "COM_FpIr80 %top, %reg")
	withPop("UCOM_Fr", "UCOM_FPr", "UCOM_Fpr80 %top, %reg")
	withPop("COM_FST0r", "COMP_FST0r", "COM_Fpr80 %top, %reg")
	for _, n := range widths[1:] {
		ops[ofBits("ILD_F#m", n)] = stackOp{ofBits("%new = ILD_Fp#m80 %address", n), 1}
		ops[ofBits("ISTT_FP#m", n)] = stackOp{ofBits("ISTT_Fp#m80 %address, %top", n), -1}
		withPop(ofBits("IST_F#m", n), ofBits("IST_FP#m", n), ofBits("IST_Fp#m80 %address, %top", n))
		if n > 16 {
			ops[ofBits("LD_F#m", n)] = stackOp{ofBits("%new = LD_Fp#m80 %address", n), 1}
			withPop(ofBits("ST_F#m", n), ofBits("ST_FP#m", n), ofBits("ST_Fp80m# %address, %top", n))
		}
	}
	for _, name := range []string{"CHS", "ABS", "SQRT"} {
		ops[name+"_F"] = stackOp{"%top = " + name + "_Fp80 %top", 0}
	}
	for name := range x87Conditions {
		ops["CMOV"+name+"_F"] = stackOp{"%top = CMOV" + name + "_Fp80 %top, %reg", 0}
	}
	for _, name := range []string{"ADD", "SUB", "SUBR", "MUL", "DIV", "DIVR"} {
		intoTop, intoReg := "%top, %reg", "%reg, %top"
		if name[3:] == "R" {
			intoTop, intoReg = intoReg, intoTop
		}
		ops[name+"_FST0r"] = stackOp{"%top = " + name[:3] + "_Fp80 " + intoTop, 0}
		withPop(name+"_FrST0", name+"_FPrST0", "%reg = "+name[:3]+"_Fp80 "+intoReg)
		for _, n := range widths[2:] {
			ops[ofBits(name+"_F#m", n)] = stackOp{ofBits("%top = "+name+"_Fp80m# %top, %address", n), 0}
			ops[ofBits(name+"_FI#m", n/2)] = stackOp{ofBits("%top = "+name+"_FpI#m80 %top, %address", n/2), 0}
		}
	}
	return ops
})

// stackIndex returns the N of the $stN that an instruction names, or 0.
func stackIndex(in *mir.Instr) int {
	if len(in.Ops) == 0 || in.Ops[0].Has(mir.Implicit) {
		return 0
	}
	if n, ok := target.Numbered(in.Ops[0].Text, "$st", 8); ok {
		return n
	}
	return 0
}

// needs returns how deep the stack must be before in.
func (op stackOp) needs(in *mir.Instr) int {
	if op.growth > 0 && !strings.Contains(op.text, "%reg") {
		return 0
	}
	return max(stackIndex(in)+1, -op.growth)
}

// neededDepths returns how deep the stack must be after each instruction. That tells how many results a call leaves.
func neededDepths(code *target.Code, graph mir.Graph, results int) map[*target.Instr]int {
	after, atStart := map[*target.Instr]int{}, make([]int, len(code.Blocks))
	for changed := true; changed; {
		changed = false
		for bi, b := range slices.Backward(code.Blocks) {
			need := 0
			for _, succ := range graph.Succs[bi] {
				need = max(need, atStart[succ])
			}
			for i := range slices.Backward(b.Instrs) {
				in := &b.Instrs[i]
				after[in] = need
				if op, ok := stackOps()[in.Opcode]; ok {
					need = min(8, max(need-op.growth, op.needs(in.Instr)))
				} else if hasKind(in, target.Return) {
					need = results
				} else if hasKind(in, target.Call) {
					need = 0
				}
			}
			changed, atStart[bi] = changed || need != atStart[bi], need
		}
	}
	return after
}

// unstack gives each place on the stack a register, $fp0 at the bottom. The function has some results.
func unstack(code *target.Code, results int) *mir.Func {
	f, graph := code.Func.Clone(), mir.NewGraph(code.Func, code.Target.IsBarrier)
	needed, depths := neededDepths(code, graph, results), map[int]int{0: 0}
	for work := []int{0}; len(work) > 0; work = work[1:] {
		bi := work[0]
		depth, instrs := depths[bi], []*mir.Instr(nil)
		for i, in := range f.Blocks[bi].Instrs {
			resolved := &code.Blocks[bi].Instrs[i]
			op, usesStack := stackOps()[in.Opcode]
			switch {
			case usesStack && (depth < op.needs(in) || depth+op.growth > 8), hasKind(resolved, target.Call) && (depth > 0 || needed[resolved] > 2):
				return code.Func
			case usesStack:
				instrs, depth = append(instrs, op.expand(in, depth)...), depth+op.growth
			case hasKind(resolved, target.Call):
				depth = needed[resolved]
				instrs = append(instrs, withCallResults(in, depth)...)
			case hasKind(resolved, target.Return):
				var places []string
				for place := depth - 1; place >= 0; place-- {
					places = append(places, fmt.Sprint("$fp", place))
				}
				instrs = append(instrs, returning(in, places)...)
			default:
				instrs = append(instrs, in)
			}
		}
		f.Blocks[bi].Instrs = instrs
		for _, succ := range graph.Succs[bi] {
			arrives := depth
			if strings.Contains(f.Blocks[succ].Attrs, "landing-pad") {
				arrives = 0
			}
			if known, seen := depths[succ]; !seen {
				depths[succ], work = arrives, append(work, succ)
			} else if known != arrives {
				return code.Func
			}
		}
		for place := range depths[bi] {
			f.Blocks[bi].LiveIns = append(f.Blocks[bi].LiveIns, mir.LiveIn{Reg: fmt.Sprint("$fp", place)})
		}
	}
	return f
}

// withCallResults has a call define its results. LLVM's $fp0 is the one on top.
func withCallResults(call *mir.Instr, results int) []*mir.Instr {
	for i := range results {
		call.Ops = append(call.Ops, mir.Operand{Kind: mir.Phys, Flags: mir.Implicit | mir.Def, Text: fmt.Sprint("$fp", i)})
	}
	if results < 2 {
		return []*mir.Instr{call}
	}
	return append([]*mir.Instr{call}, stackOps()["XCH_F"].expand(&mir.Instr{Ops: []mir.Operand{{Kind: mir.Phys, Text: "$st1"}}}, 2)...)
}

// expand returns the pseudos for an instruction that finds the stack at a depth.
func (op stackOp) expand(in *mir.Instr, depth int) []*mir.Instr {
	place := func(fromTop int) string { return fmt.Sprint("$fp", max(0, depth-1-fromTop)) }
	instrs := target.ParseShape(strings.NewReplacer("%top", place(0), "%next", place(1), "%new", place(-1), "%reg", place(stackIndex(in))).Replace(op.text))
	last := instrs[len(instrs)-1]
	if at := slices.IndexFunc(last.Ops, func(o mir.Operand) bool { return o.Text == "%address" }); at >= 0 {
		last.Ops = slices.Replace(last.Ops, at, at+1, in.Ops[:min(5, len(in.Ops))]...)
	}
	for _, o := range in.Ops {
		if o.Has(mir.Implicit) && !strings.HasPrefix(o.Text, "$st") && last.Opcode != "COPY" {
			last.Ops = append(last.Ops, o)
		}
	}
	last.Flags, last.Mem, last.Line = in.Flags, in.Mem, in.Line
	return instrs
}
