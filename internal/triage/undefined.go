package triage

import (
	"context"
	"fmt"
	"regexp"
	"strings"
	"time"

	"mirfuzz/internal/bounded"
)

// An undefinedCheck keeps reduced IR from gaining undefined behaviour, under which any code would be
// right. The oracle starts from MIR, so it cannot see what llc has already made of that.
//
// It counts the signs of it in the IR, in the complaints of LLVM's lint, and in the IR after passes
// that make it plain: a read of an unwritten alloca becomes undef, a division by zero poison, and
// a store to null unreachable. No count may rise.
type undefinedCheck struct {
	opt  string // the path of LLVM's opt
	best signs
}

// signs counts each sign of undefined behaviour in each view of a module.
type signs map[sign]int

type sign struct{ view, text string }

var (
	undefinedSign = regexp.MustCompile(`\b(undef|poison|unreachable)\b|Undefined (behavior|result): .*`)
	// views are pipelines of opt. Folding can hide an undef, so the first stops short of it.
	views = []string{"function(lint,sroa)", "function(sroa,instsimplify,lint,simplifycfg)"}
)

func (s signs) add(view, text string) {
	for _, found := range undefinedSign.FindAllString(text, -1) {
		s[sign{view, found}]++
	}
}

func (s signs) within(limit signs) bool {
	for sign, count := range s {
		if count > limit[sign] {
			return false
		}
	}
	return true
}

func newUndefinedCheck(ctx context.Context, opt, ir string) (u *undefinedCheck, err error) {
	u = &undefinedCheck{opt: opt}
	u.best, err = u.count(ctx, ir)
	return u, err
}

// optTime bounds one run of opt.
const optTime = time.Minute

func (u *undefinedCheck) count(ctx context.Context, ir string) (signs, error) {
	ctx, cancel := context.WithTimeout(ctx, optTime)
	defer cancel()
	found := signs{}
	found.add("", ir)
	for _, view := range views {
		cmd := bounded.Command(ctx, u.opt, "-S", "-passes="+view, "-o", "-")
		cmd.Stdin = strings.NewReader(strings.ReplaceAll(ir, " optnone ", " ")) // which opt would skip
		output, err := cmd.CombinedOutput()
		if err != nil {
			line, _, _ := strings.Cut(string(output), "\n")
			return nil, fmt.Errorf("%s: %w: %s", u.opt, err, line)
		}
		found.add(view, withoutComments(string(output)))
	}
	return found, nil
}

// guard returns a judge that also refuses a module with a new sign of undefined behaviour.
func (u *undefinedCheck) guard(ctx context.Context, judge func(string) (bool, error)) func(string) (bool, error) {
	return func(ir string) (bool, error) {
		written := signs{}
		if written.add("", ir); !written.within(u.best) { // this costs no process
			return false, nil
		}
		found, err := u.count(ctx, ir)
		if err != nil || !found.within(u.best) {
			return false, ctx.Err()
		}
		ok, err := judge(ir)
		if ok {
			u.best = found
		}
		return ok, err
	}
}
