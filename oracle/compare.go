package oracle

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

// A Result is the oracle's answer for one function.
type Result struct {
	// Verdict is OK, Miscompile or Inconclusive.
	Verdict verdict.Kind
	// Reason says what is wrong, or why there is no answer.
	Reason string
	// Proved says that OK holds for all paths and values. Otherwise it was tested.
	Proved bool
	// Blocks is how many blocks the input has that control can reach, and Reached how many of them
	// the tests did. A proof reaches all.
	Blocks, Reached int
	// Compared says that at least one defined value was compared.
	Compared bool
	// Mismatch is set for Miscompile.
	Mismatch *Mismatch
	// Uninterpreted says why the first instruction that has no meaning has none, if there is one.
	Uninterpreted string
}

// minReached is the share of its blocks, in percent, that tests must reach for a function to be OK.
const minReached = 80

// Compare reports whether after refines before. It writes addresses into the operands of both, so
// neither may be in use elsewhere.
func Compare(before, after *target.Code, opts Options) Result {
	before.Module = opts.Module
	before, after = target.Normalized(before, after)
	r := compare(before, after, opts)
	if r.Mismatch != nil && after.Target.IsInferred() {
		if wide := withWideMoves(before, after); wide != nil && compare(before, wide, opts).Verdict != verdict.Miscompile {
			return Result{Verdict: verdict.Inconclusive, Reason: "the output is right if a move of a subregister copies the rest of its register too, and " + after.Target.Name + " has no semantics to say"}
		}
	}
	if m := r.Mismatch; m != nil && !opts.Final {
		m.FlagOnly = compare(before, withoutLiveness(after), opts).Verdict == verdict.OK
		if m.FlagOnly && m.Damage == WrongValue { // it came through an address that the flag has ended
			m.Damage, m.Got = LostValue, "undef"
		}
		r.Reason = m.Error()
	}
	return r
}

// withoutLiveness returns code with no killed or dead flag.
func withoutLiveness(code *target.Code) *target.Code {
	f := code.Func.Clone()
	for in := range f.Instrs {
		for k := range in.Ops {
			in.Ops[k].Flags &^= mir.Killed | mir.Dead
		}
	}
	return code.Target.Resolve(f)
}

// withWideMoves returns an output whose moves also copy the Rest of their registers, or nil if that changes none.
// A subregister with a Rest has the lane mask of the whole, so an allocator that splits a live range may
// name it where it means the whole. Whether that is harmless depends on the machine: on PowerPC it is.
func withWideMoves(before, after *target.Code) *target.Code {
	if !before.HasVirtual {
		return nil
	}
	code, changed := after.Target.Resolve(after.Func), false
	for _, b := range code.Blocks {
		for _, in := range b.Instrs {
			if in.Op == nil || in.Op.Kind != target.Copy && in.Op.Kind != target.Move || in.Mem != "" {
				continue
			}
			var regs []*target.Operand
			var wide []*target.Loc
			for k := range in.Operands {
				if o := &in.Operands[k]; o.IsReg() && !o.Has(mir.Implicit) && o.Loc != nil && o.Role == target.Data {
					loc := &target.Loc{Spans: slices.Concat(o.Loc.Spans, o.Loc.Rest)}
					for _, s := range loc.Spans {
						loc.Size += s.Len
					}
					regs, wide = append(regs, o), append(wide, loc)
				}
			}
			if len(regs) < 2 || len(regs[0].Loc.Rest) == 0 || slices.ContainsFunc(wide, func(l *target.Loc) bool { return l.Size != wide[0].Size }) {
				continue
			}
			for i, o := range regs {
				o.Loc, changed = wide[i], true
			}
		}
	}
	if !changed {
		return nil
	}
	return code
}

// A comparison holds all that is needed to judge one function.
type comparison struct {
	opts   Options
	passes Passes
	abi    *target.ABI
	source mir.IRFunc
	triple string
	// fileSize is how many bytes the physical registers take.
	fileSize int
	// preserved are the registers that the function must keep for its caller.
	preserved []target.Span
	// insertsPrologue says that the output's frame is laid out, and the input's is not.
	insertsPrologue bool
	// fromIR says that the input is generic MIR that stands for IR, and the output has been selected.
	fromIR bool
	// trustsOpaques says that the passes cannot have known what an uninterpreted instruction computes.
	trustsOpaques bool
	// deletesOpaques says that they have deleted some all the same, as they do with one that is dead.
	deletesOpaques bool
	opaqueLoads    bool

	linker              linker
	programs            [2]program
	in, out             machine
	mem                 memory
	log                 log
	tracer, otherTracer tracer
	search              search
	accesses            map[*mir.Instr][]mir.MemOperand
	pointers            map[string]mir.Pointer // nil until they are needed
	spare               target.Value           // for any function to use until it calls another

	// budget is how many more steps the search may run.
	budget int
	// cautious says that whatever the oracle is not sure of gives poison in this run. A mismatch that
	// depends on a guess counts only if such a run has one too.
	cautious bool
	// freezeTo, unless it is 0, says what G_FREEZE makes of poison in this run.
	freezeTo int
	// showPhi is set by Trace.
	showPhi func(*mir.Instr, []target.Value)

	compared bool
	byTail   bool // nothing else was compared, so the last writes of physical registers are
}

// comparisons keeps the storage of those that have ended.
var comparisons = sync.Pool{New: func() any { return new(comparison) }}

func compare(before, after *target.Code, opts Options) Result {
	c := comparisons.Get().(*comparison)
	defer comparisons.Put(c)
	printed := after
	if len(opts.Outlined) > 0 {
		after = withOutlinedCode(after, opts.Outlined)
	}
	for _, askFirst := range []bool{false, true} {
		if err := c.load(before, after, opts, askFirst); err != nil {
			return Result{Verdict: verdict.Inconclusive, Reason: err.Error()}
		}
		// Only a run checks that an outlined function returns to its caller.
		if !askFirst && after == printed {
			if r, ok := c.prove(); ok {
				return r
			}
		}
		c.search.start(c)
		c.search.run()
		if _, again := errors.AsType[unmodelled](c.search.doubt); !again || c.search.mismatch != nil {
			break
		}
	}
	return c.result()
}

// load compiles both sides.
func (c *comparison) load(before, after *target.Code, opts Options, askFirst bool) error {
	in, out := &c.programs[inputSide], &c.programs[outputSide]
	c.opts, c.compared, c.byTail, c.showPhi = opts, false, false, nil
	if c.accesses == nil {
		c.accesses = map[*mir.Instr][]mir.MemOperand{}
	}
	clear(c.accesses)
	c.pointers = nil
	if refuse := before.Target.Semantics.Refuse; refuse != nil {
		if err := refuse(before); err != nil {
			return err
		}
	}
	reserved := c.findABI(before)
	inOutput := func(err error) error {
		if err != nil {
			err = fmt.Errorf("in the output, %w", err)
		}
		return err
	}
	if err := cmp.Or(in.empty(before, c.abi, true), inOutput(out.empty(after, c.abi, false))); err != nil {
		return err
	}
	out.literal = opts.Final
	if err := cmp.Or(in.frame.read(before, c.abi, false), inOutput(out.frame.read(after, c.abi, opts.Final || opts.InsertsPrologue))); err != nil {
		return err
	}
	if in.frame.laidOut && !after.HasVirtual && len(out.frame.objects) >= len(in.frame.objects) {
		out.frame.laidOut = true
	}
	if err := layOut(c.abi, &in.frame, &out.frame); err != nil {
		return err
	}
	in.frame.bind(before)
	out.frame.bind(after)
	c.linker.reset(opts.Module)
	if err := cmp.Or(c.linker.link(in), inOutput(c.linker.link(out))); err != nil {
		return err
	}
	if err := (&compiler{program: in, passes: opts.Passes, fastMath: opts.FastMath || c.source.AllowsFastMath(), askFirst: askFirst, reserved: reserved}).compile(); err != nil {
		return err
	}
	if err := (&compiler{program: out, passes: opts.Passes, askFirst: askFirst, reserved: reserved, other: in}).compile(); err != nil {
		return inOutput(err)
	}
	c.in.load(c, inputSide)
	c.out.load(c, outputSide)
	c.passes, c.insertsPrologue, c.opaqueLoads = c.guessPasses(), out.frame.laidOut && !in.frame.laidOut, in.opaqueLoads || out.opaqueLoads
	c.fromIR = in.generic && !out.generic && opts.Module != nil
	c.deletesOpaques = !c.keepsOpaques()
	c.trustsOpaques = c.passes >= OnlyMoving && (!c.deletesOpaques || c.onlyDeletesValues())
	if call := c.addedCall(); call != nil {
		return fmt.Errorf("the output gains %s, and calls are not followed", call.name)
	}
	return nil
}

// findABI asks the target for the function's conventions, and returns the registers that they reserve.
func (c *comparison) findABI(code *target.Code) (reserved []target.Span) {
	t, opts := code.Target, c.opts
	context := target.Context{Func: code.Func, Triple: opts.Triple}
	c.source = (mir.IRFunc{})
	if opts.Module != nil {
		c.source, context.Triple = opts.Module.Funcs[code.Func.Name()], cmp.Or(opts.Triple, opts.Module.Triple)
	}
	context.CPU, context.Features = cmp.Or(opts.CPU, c.source.CPU), strings.Trim(c.source.Features+","+opts.Features, ",")
	context.Convention, context.Attributes, context.Local = c.source.Convention, c.source.Attributes, c.source.Local
	c.triple = context.Triple
	c.abi, c.fileSize = t.ABI(context), t.FileSize()
	reserved = append(reserved, c.abi.StackPointer.Spans...)
	if c.abi.Mask != nil {
		reserved = append(reserved, c.abi.Mask.Spans...)
	}
	for _, p := range c.abi.Presets {
		reserved = append(reserved, p.Reg.Spans...)
	}
	c.preserved = c.preserved[:0]
	if mask, ok := t.Mask(c.abi.Preserved); ok && !c.abi.OwnsStack && code.Func.Field("calleeSavedRegisters") == nil {
		c.preserved = target.Without(append(c.preserved, mask.Always...), reserved)
		if c.abi.Link != nil {
			c.preserved = target.Without(c.preserved, c.abi.Link.Spans)
		}
	}
	return reserved
}
