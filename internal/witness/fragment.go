package witness

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/gen/ir"
	"mirfuzz/mir"
	"mirfuzz/target"
)

// A fragment is a few instructions of IR that a target may have one opcode for. Its operands and its
// result have one type, and no operands make its behaviour undefined.
type fragment struct {
	arity int
	suits func(typ) bool
	emit  func(l *lifter, x, y, z value) value
}

// A selection is a fragment at one type.
type selection struct {
	*fragment
	typ typ
}

func integers(t typ) bool { return !t.float }
func floats(t typ) bool   { return t.float }
func vectors(t typ) bool  { return t.lanes > 1 && !t.float }

var fragments = func() (all []*fragment) {
	add := func(arity int, suits func(typ) bool, emit func(l *lifter, x, y, z value) value) {
		all = append(all, &fragment{arity, suits, emit})
	}
	not := func(l *lifter, x value) value { return l.binary("xor", x, constant(x.typ, -1)) }
	add(1, integers, func(_ *lifter, x, _, _ value) value { return x })
	add(1, integers, func(l *lifter, x, _, _ value) value { return not(l, x) })
	add(1, integers, func(l *lifter, x, _, _ value) value { return l.binary("sub", constant(x.typ, 0), x) })
	for _, op := range []string{"add", "sub", "mul", "and", "or", "xor"} {
		add(2, integers, func(l *lifter, x, y, _ value) value { return l.binary(op, x, y) })
		add(2, integers, func(l *lifter, x, y, _ value) value { return l.binary(op, x, not(l, y)) })
		add(3, integers, func(l *lifter, x, y, z value) value { return l.binary("add", l.binary(op, x, y), z) })
	}
	for _, op := range []string{"shl", "lshr", "ashr"} {
		add(2, integers, func(l *lifter, x, y, _ value) value {
			return l.binary(op, x, l.binary("and", y, constant(y.typ, int64(y.bits-1))))
		})
	}
	for _, op := range []string{"smin", "smax", "umin", "umax"} {
		add(2, integers, func(l *lifter, x, y, _ value) value { return l.intrinsic(op, x, y) })
	}
	for _, op := range []string{"ctlz", "cttz", "abs"} {
		add(1, integers, func(l *lifter, x, _, _ value) value { return l.intrinsic(op, x, constant(integer(1), 0)) })
	}
	for _, op := range []string{"ctpop", "bitreverse"} {
		add(1, integers, func(l *lifter, x, _, _ value) value { return l.intrinsic(op, x) })
	}
	add(1, func(t typ) bool { return !t.float && t.bits%16 == 0 }, func(l *lifter, x, _, _ value) value { return l.intrinsic("bswap", x) })
	add(2, integers, func(l *lifter, x, y, _ value) value { return l.intrinsic("fshl", x, x, y) })
	add(3, integers, func(l *lifter, x, y, z value) value { return l.intrinsic("fshr", x, y, z) })
	add(3, integers, func(l *lifter, x, y, z value) value {
		return l.binary("or", l.binary("and", x, y), l.binary("and", not(l, x), z))
	})
	add(3, integers, func(l *lifter, x, y, z value) value {
		return l.emit(x.typ, "select %v, %v, %v", l.emit(z.withBits(1), "icmp eq %v, %v", z, bare{constant(z.typ, 0)}), x, y)
	})
	for _, bits := range []int{8, 16, 32} {
		for _, op := range []string{"zext", "sext"} {
			add(1, func(t typ) bool { return !t.float && t.bits > bits }, func(l *lifter, x, _, _ value) value {
				return l.convert(op, l.convert("trunc", x, x.withBits(bits)), x.typ)
			})
		}
	}
	add(1, vectors, func(l *lifter, x, _, _ value) value { return l.shuffle(x, x, x.lanes, func(int) int { return 1 }) })
	add(1, vectors, func(l *lifter, x, _, _ value) value {
		return l.shuffle(x, x, x.lanes, func(i int) int { return x.lanes - 1 - i })
	})
	add(2, vectors, func(l *lifter, x, y, _ value) value { return l.insert(x, l.extract(y, y.bits, y.bits), 0) })
	add(2, vectors, func(l *lifter, x, y, _ value) value { return l.insert(x, l.cast(y, y.element()), x.bits) })
	for _, op := range []string{"fadd", "fsub", "fmul"} {
		add(2, floats, func(l *lifter, x, y, _ value) value { return l.binary(op, x, y) })
	}
	add(3, floats, func(l *lifter, x, y, z value) value { return l.intrinsic("fmuladd", x, y, z) })
	add(3, floats, func(l *lifter, x, y, z value) value { return l.intrinsic("fma", x, y, z) })
	return all
}()

// typesFor returns the types that may fill a register of a size.
func typesFor(size int) (types []typ) {
	for _, bits := range []int{8, 16, 32, 64} {
		if size%bits != 0 || size > 512 || size < 64 && size != bits {
			continue
		}
		t := typ{lanes: size / bits, bits: bits}
		if t.lanes == 1 {
			t.lanes = 0
		}
		if types = append(types, t); bits >= 32 {
			t.float = true
			types = append(types, t)
		}
	}
	return types
}

// isReal reports whether an instruction is the target's own, and is no branch or call.
func (s *subject) isReal(in *mir.Instr) bool {
	desc := s.target.Describe(in.Opcode)
	standard := []string{"COPY", "KILL", "IMPLICIT_DEF", "REG_SEQUENCE", "INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"}
	return desc != nil && !desc.Terminator && !desc.Call && !in.IsAsm() && !in.IsPHI() && !in.IsDebug() &&
		!strings.HasPrefix(in.Opcode, "G_") && !slices.Contains(standard, in.Opcode)
}

// An operandForm is where a fragment's last operand comes from.
type operandForm int

const (
	fromRegister operandForm = iota
	fromConstant
	fromMemory
	fromMemoryAndBack
)

// probe returns a function that computes a fragment.
func (s *subject) probe(name string, sel selection, form operandForm, uniform bool) ir.Func {
	l := s.newLifter(0)
	var args [3]value
	for i := range sel.arity {
		args[i] = l.argument(sel.typ, uniform)
	}
	address := l.newAddress()
	if form == fromConstant {
		args[sel.arity-1] = l.cast(constant(sel.typ.withBits(sel.typ.bits), 5), sel.typ)
	} else if form != fromRegister {
		args[sel.arity-1] = l.emit(sel.typ, "load %v, %v", sel.typ, address)
	}
	if v := sel.emit(l, args[0], args[1], args[2]); form == fromMemoryAndBack {
		l.line("store %v, %v\n  ret void", v, address)
	} else {
		l.result = &v
		l.line("ret %v", v)
	}
	return l.function(name, "", "")
}

// probes returns functions that may be selected to the subject's real opcodes.
func (s *subject) probes() (funcs []ir.Func, selections []selection) {
	type kind struct {
		size    int
		form    operandForm
		uniform bool
	}
	var kinds []kind
	for _, b := range s.code.Blocks {
		for _, in := range b.Instrs {
			first := slices.IndexFunc(in.Operands, func(o target.Operand) bool { return isData(&o) })
			reads := slices.ContainsFunc(in.Operands, func(o target.Operand) bool { return isData(&o) && o.IsUse() })
			if !s.isReal(in.Instr) || !reads {
				continue
			}
			desc, bank := s.target.Describe(in.Opcode), s.bankNamed(in.Operands[first].Bank)
			k := kind{size: 8 * in.Operands[first].Loc.Size, uniform: bank != nil && bank.Uniform}
			switch {
			case desc.Stores:
				for _, size := range []int{8, 16, 32, 64} {
					kinds = append(kinds, kind{size, fromMemoryAndBack, k.uniform})
				}
			case desc.Loads:
				k.form = fromMemory
			case slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Imm }):
				kinds = append(kinds, kind{k.size, fromConstant, k.uniform})
			}
			kinds = append(kinds, k)
		}
	}
	seen := map[kind]bool{}
	for _, k := range kinds {
		if seen[k] {
			continue
		}
		seen[k] = true
		for _, t := range typesFor(k.size) {
			for _, f := range fragments {
				if f.suits(t) {
					funcs = append(funcs, s.probe(fmt.Sprint("p", len(funcs)), selection{f, t}, k.form, k.uniform))
					selections = append(selections, selection{f, t})
				}
			}
		}
	}
	return funcs, selections
}

// selected returns functions as llc selects them, or nothing if it fails on one.
func selected(ctx context.Context, ck *check.Checker, targetArgs []string, funcs []ir.Func) ([]*mir.Func, error) {
	if len(funcs) == 0 {
		return nil, nil
	}
	run, err := ck.LLC.RunText(ctx, []byte(ir.Module(funcs...)), backend.IR, slices.Concat(targetArgs, []string{"-O1", "-stop-after=finalize-isel"}), ck.Limits)
	if err != nil || run.Failure != nil {
		return nil, err
	}
	file, err := mir.Parse("llc's output", string(run.Output))
	if err != nil || len(file.Funcs) != len(funcs) {
		return nil, err
	}
	return file.Funcs, nil
}

// learnBanks asks llc which registers each constraint stands for.
func (s *subject) learnBanks(ctx context.Context, ck *check.Checker, targetArgs []string) error {
	var funcs []ir.Func
	for i, k := range s.banks {
		l := s.newLifter(0)
		l.fresh(k.types[0], k)
		l.line("ret void")
		funcs = append(funcs, l.function(fmt.Sprint("p", i), "", ""))
	}
	outputs, err := selected(ctx, ck, targetArgs, funcs)
	for i, f := range outputs {
		for _, in := range s.target.Resolve(f).Blocks[0].Instrs {
			if k := slices.IndexFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Virt }); in.IsAsm() && k >= 0 {
				s.banks[i].holds = in.Operands[k].Bank
			}
		}
	}
	return err
}

// learnSelections asks llc which fragments make each of the subject's real opcodes or, failing that,
// the same operation. It keeps those that make the fewest other instructions.
func (s *subject) learnSelections(ctx context.Context, ck *check.Checker, targetArgs []string) error {
	funcs, selections := s.probes()
	outputs, err := selected(ctx, ck, targetArgs, funcs)
	wanted := map[string]bool{}
	for in := range s.code.Func.Instrs {
		if s.isReal(in) {
			wanted[in.Opcode] = true
		}
	}
	s.selections = map[string][]selection{}
	for opcode := range wanted {
		costs := map[int]int{}
		for i, f := range outputs {
			if cost, ok := s.cost(f, opcode); ok {
				costs[i] = cost
			}
		}
		order := slices.SortedFunc(maps.Keys(costs), func(i, j int) int { return cmp.Or(costs[i]-costs[j], i-j) })
		for _, i := range order {
			if costs[i] == costs[order[0]] {
				s.selections[opcode] = append(s.selections[opcode], selections[i])
			}
		}
	}
	return err
}

// cost says how far a selected function is from being only the opcode, and whether it has anything like it.
func (s *subject) cost(f *mir.Func, opcode string) (cost int, ok bool) {
	const otherForm = 3 // the same operation in another form counts as this many instructions
	exact, operation := false, target.Operation(opcode)
	for in := range f.Instrs {
		if s.isReal(in) {
			cost, exact, ok = cost+1, exact || in.Opcode == opcode, ok || target.Operation(in.Opcode) == operation
		}
	}
	if !exact {
		cost += otherForm
	}
	return cost, ok
}
