package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/google/renameio/v2"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/catalogue"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// limits are ample for a reduced test, and keep one that hangs from taking long.
var limits = backend.Limits{Time: 2 * time.Second}

// add makes a test of a reproducer that fails on the newest release, or else on an assertion of $LLC_ASSERTS.
func add(ctx context.Context, e entry, from string, force bool) error {
	if e.name == "" || strings.Trim(e.name, "abcdefghijklmnopqrstuvwxyz0123456789-") != "" {
		return fmt.Errorf("%q: a name is lower-case letters, digits and hyphens", e.name)
	}
	c, err := readCase(from)
	if err != nil {
		return err
	}
	l, err := backend.Find(ctx, strconv.Itoa(newest))
	if err != nil {
		return err
	}
	if e.shelf, e.extension = live, mirTest; filepath.Ext(from) == witness {
		return addWitness(ctx, l, e, c, force)
	}
	if e.sentence == "" {
		return errors.New("a MIR test needs a SENTENCE")
	}
	test, result, blamed, err := judge(ctx, l, c)
	if spec := os.Getenv("LLC_ASSERTS"); err == nil && !result.Verdict.Failed() && spec != "" {
		if l, err = backend.Find(ctx, spec); err != nil {
			return err
		}
		e.shelf, e.fails = assertions, fmt.Sprint(l.Major, " with assertions")
		test, result, blamed, err = judge(ctx, l, c)
	}
	if err != nil {
		return err
	}
	if !result.Verdict.Failed() || e.shelf == assertions && result.Verdict != verdict.Assertion {
		return fmt.Errorf("%s does not fail on llc %d, nor on an assertion of $LLC_ASSERTS", from, newest)
	}
	e.kind, e.pass, e.target = result.Verdict, blamed, backend.ParseCommand(test.Args).Value("mtriple")
	path := filepath.Join(root, e.path())
	if _, err := os.Stat(path); err == nil && !force {
		return fmt.Errorf("%s exists: -f replaces it", path)
	}
	if e.shelf == live {
		if e.fails, e.passes, err = releases(ctx, test, result); err != nil {
			return err
		}
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	fmt.Printf("%s: %s in %s, on %s: %s\n", path, e.kind, e.pass, e.fails, result.Reason)
	return renameio.WriteFile(path, triage.Pin(test, result, e.comments()), 0o666)
}

// judge returns a case in the dialect of an llc, its result there, and the first pass at fault.
func judge(ctx context.Context, l *backend.LLC, c mir.Case) (mir.Case, check.Result, string, error) {
	c, err := l.Translate(ctx, c)
	if err != nil {
		return c, check.Result{}, "", err
	}
	ck := &check.Checker{LLC: l, Limits: limits}
	result, err := ck.Blame(ctx, c)
	if err != nil || !result.Verdict.Failed() {
		return c, result, "", err
	}
	origin, err := triage.Origin(ctx, ck, c, result)
	return c, result, origin.Pass, err
}

// releases runs a test on each llc without assertions that is installed. One that cannot read it,
// or whose output cannot be judged, is in neither list.
func releases(ctx context.Context, c mir.Case, want check.Result) (fails, passes string, err error) {
	var failing, passing []int
	for _, l := range backend.List(ctx) {
		if l.Assertions {
			continue
		}
		ck := &check.Checker{LLC: l, Limits: limits}
		var results []check.Result
		if len(c.File.Funcs) > 0 {
			results, err = ck.Case(ctx, c)
		} else {
			results, err = ck.Program(ctx, c, check.ProgramOptions{})
		}
		if err != nil {
			return "", "", err
		}
		switch r := results[0]; {
		case r.Verdict.Failed() && (r.Pass == "" || backend.CommonName(r.Pass) == backend.CommonName(want.Pass)):
			failing = append(failing, l.Major)
		case r.Verdict == verdict.OK, r.Verdict == verdict.Inconclusive && r.Output != nil && want.Failure != nil:
			passing = append(passing, l.Major)
		}
	}
	return catalogue.Ranges(failing), catalogue.Ranges(passing), nil
}
