package check

import (
	"context"
	"slices"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
)

// A compilation is llc's own pipeline on a module of IR, which can be stopped after any pass.
type compilation struct {
	ck *Checker
	c  mir.Case
	// passes are the machine passes, in order.
	passes []string
	dumps  map[int]*dump
}

// A dump is the module after some of the passes.
type dump struct {
	file  *mir.File
	funcs map[string]*mir.Func
	// stop is the option that makes llc print it.
	stop string
}

// maxDumps is how many dumps a compilation keeps, besides those that its caller holds.
const maxDumps = 24

// after returns the module after k passes. It is nil if llc cannot stop there, or fails on the way.
func (cp *compilation) after(ctx context.Context, k int) (*dump, error) {
	if d, ok := cp.dumps[k]; ok {
		return d, nil
	}
	if len(cp.dumps) >= maxDumps {
		clear(cp.dumps)
	}
	var d *dump
	args, err := cp.ck.LLC.Prefix(ctx, cp.c, k)
	if err == nil {
		d, err = cp.run(ctx, args)
	} else {
		err = ctx.Err()
	}
	if d == nil && err == nil && k == cp.emission() && !backend.ParseCommand(cp.c.Args).Has("stop-before", "stop-after") {
		d, err = cp.run(ctx, backend.UntilEmission(cp.c.Args))
	}
	cp.dumps[k] = d
	return d, err
}

// run returns what llc prints with other arguments, or nil if it fails.
func (cp *compilation) run(ctx context.Context, args []string) (*dump, error) {
	run, err := cp.ck.LLC.RunText(ctx, []byte(cp.c.File.IR), backend.IR, args, cp.ck.Limits)
	if err != nil || run.Failure != nil {
		return nil, err
	}
	file, err := mir.Parse("llc's output", string(run.Output))
	if err != nil {
		return nil, err
	}
	d := &dump{file: file, funcs: map[string]*mir.Func{}, stop: args[len(args)-1]}
	for _, f := range file.Funcs {
		d.funcs[f.Name()] = f
	}
	return d, nil
}

// name returns pass k without the number of its instance.
func (cp *compilation) name(k int) string {
	name, _, _ := strings.Cut(cp.passes[k], ",")
	return name
}

// through returns how many passes have run once one with this common name has, or 0 if there is none.
func (cp *compilation) through(name string) int {
	return 1 + slices.IndexFunc(cp.passes, func(pass string) bool { return backend.CommonName(pass) == name })
}

// emission returns how many passes run before the code is emitted.
func (cp *compilation) emission() int {
	if k := len(cp.passes); k > 0 && strings.HasSuffix(cp.passes[k-1], "asm-printer") {
		return k - 1
	}
	return len(cp.passes)
}

// latest returns the last dump that llc can print, after more than floor passes. It is nil if there is none.
func (cp *compilation) latest(ctx context.Context, floor int, crashes bool) (k int, d *dump, err error) {
	k = cp.emission()
	if !crashes {
		for ; k > floor; k-- {
			if d, err = cp.after(ctx, k); d != nil || err != nil {
				return k, d, err
			}
		}
		return floor, nil, nil
	}
	for k, limit := floor, k+1; ; {
		if limit-k <= 1 {
			return k, d, nil
		}
		middle := (k + limit) / 2
		if at, err := cp.after(ctx, middle); err != nil {
			return k, nil, err
		} else if at == nil {
			limit = middle
		} else {
			k, d = middle, at
		}
	}
}

// generic returns the module as GlobalISel translates it, which is the meaning of the IR that selection receives.
// It is nil if llc cannot print that.
func (cp *compilation) generic(ctx context.Context) (*dump, error) {
	if k := cp.through("irtranslator"); k > 0 {
		return cp.after(ctx, k)
	}
	command := backend.ParseCommand(cp.c.Args).Without("global-isel", "global-isel-abort", "fast-isel", "stop-before", "stop-after", "verify-machineinstrs")
	return cp.run(ctx, append(command.Args(), "-global-isel", "-global-isel-abort=0", "-stop-after=irtranslator"))
}

// changers returns, for each of some functions, the passes from first up to last that change it. If llc
// cannot tell, as before release 16, those are all the passes.
func (cp *compilation) changers(ctx context.Context, names []string, first, last int) (map[string][]string, error) {
	changed := map[string][]string{}
	if len(names) == 0 {
		return changed, nil
	}
	headers, err := cp.ck.LLC.Changes(ctx, cp.c, names, cp.ck.Limits)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		for k := first; k < last; k++ {
			if pass := cp.name(k); (headers == nil || slices.Contains(headers[name], pass)) && !slices.Contains(changed[name], pass) {
				changed[name] = append(changed[name], pass)
			}
		}
	}
	return changed, nil
}
