package check

import (
	"slices"
	"strings"
	"sync"

	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// Compare judges a function against what some passes made of it, without running llc. The target
// is nil if it has no tables, and after is nil if there is no output.
func Compare(t *target.Target, before, after *mir.Func, opts oracle.Options) Result {
	return compare(t, before, after, opts, true)
}

// compare is Compare. Written says that the input is the user's or the generator's, and not a dump of llc's own.
func compare(t *target.Target, before, after *mir.Func, opts oracle.Options, written bool) Result {
	r := Result{Name: before.Name(), Verdict: verdict.Inconclusive, Output: after}
	if t == nil {
		r.Reason = "there are no tables to interpret this target with"
		if _, err := target.Named(opts.Triple); opts.Triple != "" && err != nil && !strings.HasPrefix(err.Error(), "no tables") {
			r.Reason += ": " + err.Error()
		}
		return r
	}
	pair := codes.Get().(*[2]target.Code)
	defer codes.Put(pair)
	in, out := &pair[0], &pair[1]
	in.Load(t, before)
	inLints := in.Lint()
	if i := slices.IndexFunc(inLints, func(p target.Problem) bool { return p.Rule == target.RuleCopyWidth }); i >= 0 && written {
		r.lint(inInput+inLints[i].Rule, inInput+inLints[i].String())
		return r
	}
	if after == nil {
		r.Reason = "llc did not fail, and printed no MIR to compare"
		return r
	}
	if after.Get("failedISel") == "true" && (written || len(after.Blocks) == 0 || target.FormOf(after) == target.Generic) {
		r.Reason = "GlobalISel does not support this function, and would leave it to SelectionDAG"
		return r
	}
	out.Load(t, after)
	r.judge(in, out, inLints, opts)
	if r.Verdict.Failed() && written {
		if marked := withEarlyClobbers(before, after); marked != nil {
			return Compare(t, marked, after, opts)
		}
	}
	return r
}

// withEarlyClobbers returns before with the early-clobber flags that llc adds as it reads a file, as
// far as after shows them, or nil if it lacks none.
func withEarlyClobbers(before, after *mir.Func) *mir.Func {
	type def struct {
		opcode string
		k      int
	}
	early := map[def]bool{}
	for in := range after.Instrs {
		for k := range in.NumDefs {
			if in.Ops[k].Has(mir.EarlyClobber) && in.Opcode != "COPY" && in.Opcode != "IMPLICIT_DEF" && in.Opcode != "KILL" {
				early[def{in.Opcode, k}] = true
			}
		}
	}
	if len(early) == 0 {
		return nil
	}
	marked, lacked := before.Clone(), false
	for in := range marked.Instrs {
		for k := range in.NumDefs {
			if early[def{in.Opcode, k}] && !in.Ops[k].Has(mir.EarlyClobber) {
				in.Ops[k].Flags, lacked = in.Ops[k].Flags|mir.EarlyClobber, true
			}
		}
	}
	if !lacked {
		return nil
	}
	return marked
}

// judge gives r the oracle's verdict, or else that of the lints.
func (r *Result) judge(in, out *target.Code, inLints []target.Problem, opts oracle.Options) {
	answer := oracle.Compare(in, out, opts)
	r.Verdict, r.Reason, r.Compared, r.Mismatch = answer.Verdict, answer.Reason, answer.Compared, answer.Mismatch
	r.Uninterpreted, r.Proved, r.Blocks, r.Reached = answer.Uninterpreted, answer.Proved, answer.Blocks, answer.Reached
	if m := r.Mismatch; m != nil {
		r.Title = string(m.Damage)
		r.Signature, r.Source = "miscompile: "+r.Title, sourceOf(opts.Module, m.Before)
	} else if p, ok := newLint(in, out, inLints); ok {
		r.lint(p.Rule, p.String())
	}
}

// codes keeps the storage of comparisons that have ended.
var codes = sync.Pool{New: func() any { return new([2]target.Code) }}

const inInput = "in the input, "

func (r *Result) lint(title, reason string) {
	r.Verdict, r.Title, r.Reason, r.Signature = verdict.Lint, title, reason, "lint: "+title
}

// newLint returns a breach in the output of a rule that the input keeps.
func newLint(in, out *target.Code, old []target.Problem) (target.Problem, bool) {
	for _, p := range out.Lint() {
		// Selection believes the types and banks of an input that says that it is legal.
		if p.Rule == target.RuleCopyWidth && in.Func.Get("legalized") == "true" && target.FormOf(in.Func) == target.Generic {
			continue
		}
		if !slices.ContainsFunc(old, func(q target.Problem) bool { return q.Rule == p.Rule }) {
			return p, true
		}
	}
	// Before allocation, passes rightly delete an IMPLICIT_DEF and leave its lanes undefined.
	// Old releases print no live-ins for a function that does not track liveness.
	if in.HasVirtual || len(out.Blocks) == 0 || len(in.Blocks) == 0 || len(out.Blocks[0].LiveIns) == 0 && len(in.Blocks[0].LiveIns) > 0 && in.Func.Get("tracksRegLiveness") != "true" {
		return target.Problem{}, false
	}
	for _, p := range out.Undefined(true) {
		// A prologue saves registers that only the caller defines, and uses reserved ones.
		name := p.Instr.Ops[p.Operand].Text
		if !strings.Contains(p.Instr.Flags, "frame-") && defines(in, name) && !in.Target.CalleeSaved(in.Target.Phys(name)) {
			return p, in.SurelyDefined()
		}
	}
	return target.Problem{}, false
}

// defines reports whether a live-in or a def of code overlaps a physical register.
func defines(code *target.Code, name string) bool {
	overlaps := func(other string) bool {
		r, o := code.Target.Phys(name), code.Target.Phys(other)
		return r != nil && o != nil && target.Overlap(r.Spans, o.Spans)
	}
	for in := range code.Func.Instrs {
		if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.Kind == mir.Phys && o.IsDef() && overlaps(o.Text) }) {
			return true
		}
	}
	return slices.ContainsFunc(code.Blocks[0].LiveIns, func(l mir.LiveIn) bool { return overlaps(l.Reg) })
}
