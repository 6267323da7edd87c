package execute

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"syscall"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/linux"
)

// An Outcome is what came of running a function.
type Outcome struct {
	Name string
	// Runs counts the inputs on which it was run and compared. Wrong says that one gave a wrong answer.
	Runs  int
	Wrong bool
	// Text shows the wrong answer beside the right one, or says why there is none.
	Text string
}

// witnessInputs is how many inputs Run tries on each function.
const witnessInputs = 512

// Run compiles a module with llc's arguments, and runs its functions. It returns the first outcome that
// is wrong, or else the first. Code that cannot be run on this host is no error.
func Run(ctx context.Context, l *backend.LLC, ir string, args []string) (Outcome, error) {
	outcomes, err := Each(ctx, l, ir, args, witnessInputs)
	if why, ok := errors.AsType[cannotRun](err); ok {
		return Outcome{Text: "not run: " + string(why)}, nil
	} else if err != nil {
		return Outcome{}, err
	}
	return outcomes[max(0, slices.IndexFunc(outcomes, func(o Outcome) bool { return o.Wrong }))], nil
}

// cannotRun says why no function of a module can be run.
type cannotRun string

func (why cannotRun) Error() string { return string(why) }

// Each runs each function of a module on a number of inputs, all in one program. It returns at least one outcome.
func Each(ctx context.Context, l *backend.LLC, ir string, args []string, inputs int) (outcomes []Outcome, err error) {
	p, err := build(ctx, l, ir, args)
	if err != nil {
		return nil, err
	}
	constants := constantsIn(ir)
	var trials []trial
	for index, s := range p.signatures {
		if !s.defined {
			continue
		}
		more, why, err := p.prepare(ctx, index, inputs, constants)
		if err != nil {
			return nil, err
		}
		for i := range more {
			more[i].outcome = len(outcomes)
		}
		outcomes, trials = append(outcomes, Outcome{Name: mir.SymbolName(s.name), Text: why}), append(trials, more...)
	}
	if len(outcomes) == 0 {
		return nil, cannotRun("the module defines no function that a main can call")
	}
	return outcomes, p.run(ctx, trials, outcomes)
}

// A program is a module that is linked with its driver.
type program struct {
	llc        *backend.LLC
	signatures []signature
	launcher   []string
	file       []byte
	unlinked   map[string]string
	// sources are the module without inline asm, and its driver.
	sources [2]string
	// translators name the targets that may give the meaning, the module's own first. They all lay out
	// memory alike, and GlobalISel does not translate every call for every one.
	translators []string
	meanings    map[string]*meaning
}

func build(ctx context.Context, l *backend.LLC, ir string, args []string) (*program, error) {
	c := mir.Case{File: &mir.File{IR: ir}, Args: args}
	t := backend.TargetOf(c)
	if t == nil || linux.Machines[t.Name] == nil {
		return nil, cannotRun("programs for this target cannot be run")
	}
	m := linux.Machines[t.Name]
	launcher, err := launcher(m)
	if err != nil {
		return nil, cannotRun(err.Error())
	}
	p := &program{llc: l, signatures: signatures(ir), launcher: launcher, meanings: map[string]*meaning{}}
	p.sources = [2]string{withoutAsm(targetLine.ReplaceAllString(ir, ""), t.IR), driver(p.signatures)}
	p.translators = append([]string{t.Name}, slices.Sorted(maps.Keys(linux.Machines))...)

	command := backend.CommandOf(c)
	code, err := p.compile(ctx, ir, append(command.Without("filetype").Args(), "-filetype=obj"))
	if err != nil {
		return nil, err
	}
	main, err := p.compile(ctx, p.sources[1]+mainFunction(m, p.signatures), append(command.TargetOptions().Args(), "-O1", "-filetype=obj"))
	if err != nil {
		return nil, err
	}
	linked, err := link(m, code, main)
	if err != nil {
		return nil, cannotRun("it does not link: " + err.Error())
	}
	p.unlinked = linked.unlinked
	p.file, err = linked.executable()
	return p, err
}

func (p *program) compile(ctx context.Context, ir string, args []string) ([]byte, error) {
	run, err := p.llc.RunText(ctx, []byte(ir), backend.IR, args, backend.Limits{})
	if err == nil && run.Failure != nil {
		err = cannotRun("llc does not compile it with a main: " + run.Failure.Title)
	}
	return run.Output, err
}

// meaningFor returns the program as GlobalISel translates it for a target.
func (p *program) meaningFor(ctx context.Context, name string) (*meaning, error) {
	if m := p.meanings[name]; m != nil {
		return m, nil
	}
	t, err := target.Named(name)
	if err != nil {
		return nil, err
	}
	m := &meaning{target: t.ForRelease(p.llc.Major), funcs: map[string]*mir.Func{}, loaded: map[string]*function{}}
	p.meanings[name] = m
	for _, source := range p.sources {
		// At -O0 no pass changes the IR first.
		text, err := p.compile(ctx, source, []string{"-mtriple=" + linux.Machines[name].Triple, "-O0", "-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator"})
		if _, refused := errors.AsType[cannotRun](err); refused {
			continue // its functions then have no meaning
		} else if err != nil {
			return nil, err
		}
		file, err := mir.Parse("llc's output", string(text))
		if err != nil {
			return nil, err
		}
		for _, f := range file.Funcs {
			m.funcs[f.Name()] = f
		}
	}
	return m, nil
}

// A trial is one call, with the world that it should leave and the index of its function's outcome.
type trial struct {
	signature
	world   []byte
	answer  target.Value
	outcome int
}

// prepare returns a trial for those of some inputs that have a right answer, or else says why there is none.
func (p *program) prepare(ctx context.Context, index, inputs int, constants []uint64) (trials []trial, why string, err error) {
	s := p.signatures[index]
	if !s.fits() {
		return nil, "not run: " + s.name + " has too many arguments, or an argument or a result that is no scalar or vector", nil
	}
	if symbol := p.unlinked[mir.SymbolName(s.name)]; symbol != "" {
		return nil, "not run: " + s.name + " needs " + symbol, nil
	}
	var unknown error
	for _, name := range p.translators {
		m, err := p.meaningFor(ctx, name)
		if err != nil {
			return nil, "", err
		}
		for n := 0; n < inputs && ctx.Err() == nil; n++ {
			t := trial{signature: s, world: newWorld(index, s, n, constants)}
			if t.answer, unknown = m.answer(callerName(index), t.world); unknown == nil {
				trials = append(trials, t)
			} else if !errors.Is(unknown, errUndefined) {
				break
			}
		}
		if len(trials) > 0 {
			return trials, "", ctx.Err()
		}
	}
	return nil, fmt.Sprintf("not run: the right answer of %s is not known: %v", s.name, unknown), ctx.Err()
}

// run makes the calls, and fills in the outcomes. If the program dies, it goes on with the next function.
func (p *program) run(ctx context.Context, trials []trial, outcomes []Outcome) error {
	for len(trials) > 0 {
		var worlds [][]byte
		for _, t := range trials {
			worlds = append(worlds, t.world)
		}
		endings, err := serve(ctx, p.launcher, p.file, worlds)
		if err != nil {
			return err
		}
		for i, e := range endings {
			if o := &outcomes[trials[i].outcome]; !o.Wrong {
				trials[i].judge(e, o)
			}
		}
		last := trials[len(endings)-1].outcome
		trials = slices.DeleteFunc(trials, func(t trial) bool { return t.outcome <= last })
	}
	return nil
}

func (t trial) judge(e ending, o *Outcome) {
	wrong := ""
	switch e.signal {
	case 0:
		wrong = difference(t.signature, t.answer, e.world)
	case syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGTRAP:
		wrong = fmt.Sprintf("dies of a signal (%v), and should return", e.signal)
	default: // this CPU may lack an instruction, or someone may have ended the program
		o.Text = fmt.Sprintf("not run to its end: %s was stopped by a signal (%v)", t.name, e.signal)
		return
	}
	o.Runs++
	o.Wrong, o.Text = wrong != "", fmt.Sprintf("%s gave the right answer for each of %d inputs", t.name, o.Runs)
	if o.Wrong {
		o.Text = describeCall(t.signature, t.world) + " " + wrong
	}
}

var integerConstant = regexp.MustCompile(`(?m) (-?\d+)(?:[,)>]|$)`)

// constantsIn returns 0 and the integers that IR spells.
func constantsIn(ir string) []uint64 {
	constants := []uint64{0}
	for _, m := range integerConstant.FindAllStringSubmatch(ir, -1) {
		if n, err := strconv.ParseInt(m[1], 10, 64); err == nil {
			constants = append(constants, uint64(n))
		}
	}
	slices.Sort(constants)
	return slices.Compact(constants)
}
