package x86

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// nameX87Registers rewrites a function before and after some passes, so that every x87 value is in a register
// that an operand names. The stackifier leaves them in none: not even calls and returns mention their results.
//
//	CALLpcrel32 @f, csr_32           CALLpcrel32 @f, csr_32, implicit-def $fp0
//	LD_F1                            $fp1 = LD_Fp180
//	ADD_FPrST0 $st1                  $fp0 = ADD_Fp80 $fp0, $fp1
//	RET32                            $st0 = COPY $fp0
//	                                 RET32 implicit $st0
//
// A function that it cannot follow is returned as it is, and its stack opcodes then have no meaning.
func nameX87Registers(before, after *target.Code) (_, _ *mir.Func) {
	use := findX87Use(before)
	if !use.any || use.inAsm {
		return before.Func, after.Func
	}
	rounds := spillsRounded(after.Func)
	if rounds && use.narrowResult {
		return before.Func, after.Func
	}
	rewrite := func(code *target.Code) *mir.Func {
		if !findX87Use(code).named {
			return unstack(code, use.results)
		}
		f := withNamedResults(code)
		if !rounds {
			widenArithmetic(f)
		}
		return f
	}
	return rewrite(before), rewrite(after)
}

// An x87Use says how a function uses the x87 registers.
type x87Use struct {
	// any says that it does, and named that it has not been through the stackifier.
	any, named bool
	// results is how many of them a return names.
	results int
	// inAsm says that an asm has one as an operand.
	inAsm bool
	// narrowResult says that it keeps a callee's float or double in one. A spill would round the
	// arbitrary 80 bits that the oracle has a callee return.
	narrowResult bool
}

func findX87Use(code *target.Code) (use x87Use) {
	for _, b := range code.Blocks {
		for i := range b.Instrs {
			in, results := &b.Instrs[i], 0
			if in.Op == nil && stackOps()[in.Opcode].text != "" {
				use.any = true
			}
			for k := range in.Operands {
				o := &in.Operands[k]
				if o.Bank != "x87" || o.IsDef() && (o.Has(mir.EarlyClobber) || strings.HasPrefix(in.Opcode, "TLS_")) {
					continue
				}
				results++
				use.any, use.named = true, use.named || !strings.HasPrefix(o.Text, "$st")
				use.inAsm = use.inAsm || in.IsAsm()
				use.narrowResult = use.narrowResult ||
					in.Opcode == "COPY" && k == 1 && o.Kind == mir.Phys && in.Ops[0].Kind == mir.Virt && code.Func.VirtRegs()[in.Ops[0].Text].Class != "rfp80"
			}
			if hasKind(in, target.Return) {
				use.results = max(use.results, results)
			}
		}
	}
	return use
}

func hasKind(in *target.Instr, kind target.OpKind) bool { return in.Op != nil && in.Op.Kind == kind }

func implicitUse(name string) mir.Operand {
	return mir.Operand{Kind: mir.Phys, Flags: mir.Implicit, Text: name}
}

// returning returns copies of the results to $st0 and $st1, and then ret with those as its operands.
func returning(ret *mir.Instr, results []string) (instrs []*mir.Instr) {
	for i, result := range results {
		instrs = append(instrs, target.ParseShape(fmt.Sprintf("$st%d = COPY %s", i, result))...)
		ret.Ops = append(ret.Ops, implicitUse(fmt.Sprint("$st", i)))
	}
	return append(instrs, ret)
}

// withNamedResults has the returns of a function that is not stackified take their results from $st0 and $st1.
func withNamedResults(code *target.Code) *mir.Func {
	f := code.Func.Clone()
	for bi, b := range f.Blocks {
		last := len(b.Instrs) - 1
		if last < 0 || !hasKind(&code.Blocks[bi].Instrs[last], target.Return) {
			continue
		}
		var results []string
		ret := b.Instrs[last]
		ret.Ops = nil
		for _, o := range code.Blocks[bi].Instrs[last].Operands {
			if o.Bank != "x87" {
				ret.Ops = append(ret.Ops, *o.Operand)
			} else if o.Has(mir.Undef) {
				results = append(results, "undef "+o.Text)
			} else {
				results = append(results, o.Text)
			}
		}
		b.Instrs = append(b.Instrs[:last], returning(ret, results)...)
	}
	return f
}

var narrowStores = strings.Fields("ST_Fp32m ST_Fp64m ST_F32m ST_F64m ST_FP32m ST_FP64m")

// spillsRounded reports whether f may spill an x87 register as a float or a double.
func spillsRounded(f *mir.Func) bool {
	objects, err := f.StackObjects()
	if err != nil {
		return true
	}
	for in := range f.Instrs {
		if slices.Contains(narrowStores, in.Opcode) && slices.ContainsFunc(objects, func(o mir.StackObject) bool {
			_, place, _ := strings.Cut(in.Mem, fmt.Sprintf("into %%stack.%d", o.ID))
			return o.Type == "spill-slot" && !o.Fixed && (in.Mem == "" || strings.IndexAny(place, "),") == 0)
		}) {
			return true
		}
	}
	return false
}

// narrowArithmetic matches the pseudos whose result is a float or a double that may need rounding.
var narrowArithmetic = regexp.MustCompile(`^(?:((?:ADD|SUBR?|MUL|DIVR?|SQRT)_Fp)(32|64)(m?)(32)?|((?:ILD_Fp|\w+_FpI)\d\dm)(?:32|64))$`)

// widenArithmetic replaces each of those with its twin of 80 bits, which is what it computes if nothing spills it.
func widenArithmetic(f *mir.Func) {
	for in := range f.Instrs {
		if !strings.Contains(in.Opcode, "_Fp") {
			continue
		}
		switch m := narrowArithmetic.FindStringSubmatch(in.Opcode); {
		case m == nil:
		case m[5] != "":
			in.Opcode = m[5] + "80"
		case m[3] == "":
			in.Opcode = m[1] + "80"
		default:
			in.Opcode = m[1] + "80m" + cmp.Or(m[4], m[2])
		}
	}
}
