package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"mirfuzz/backend"
	"mirfuzz/check"
	"mirfuzz/internal/paste"
	"mirfuzz/internal/triage"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// exitSkip has git bisect try another commit. It would take any other error for a bad commit.
const exitSkip exitStatus = 125

type bisection struct {
	llcs        []string
	match       string
	asJSON, git bool
}

func bisectCommand() *cobra.Command {
	var b bisection
	cmd := &cobra.Command{
		Use:   "bisect [flags] FILE [-- ARGS]",
		Short: "Say which LLVM releases have a bug",
		Long: `Bisect runs a reproducer, in MIR or LLVM IR, on every llc at hand, in the dialect of each, and prints
their verdicts. One that cannot read the file is "invalid".
` + argsHelp + `

With --git it judges one llc for git bisect:

  git bisect run sh -c 'ninja -C build llc || exit 125; mirfuzz bisect --git --llc build bug.mir'`,
		RunE: func(cmd *cobra.Command, args []string) error { return b.forGit(cmd, b.run(cmd, args)) },
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		b.git = slices.Contains(os.Args, "--git") // parsing may have stopped before it
		return b.forGit(cmd, flagError(cmd, err))
	})
	cmd.Flags().StringArrayVar(&b.llcs, "llc", nil, "an `llc` to run: a path, a build tree, a name on PATH or a major version (repeatable; default all that are found)")
	cmd.Flags().StringVar(&b.match, "match", "", "count only a failure whose signature or log matches this regular expression; any other is inconclusive")
	cmd.Flags().BoolVar(&b.asJSON, "json", false, "print the verdicts as JSON")
	cmd.Flags().BoolVar(&b.git, "git", false, "judge one llc, and exit 0 if it is good, 1 if it is bad, and 125 if there is no telling")
	return cmd
}

// forGit turns every ending but "good" and "bad" into "skip", if git is asking.
func (b *bisection) forGit(cmd *cobra.Command, err error) error {
	if !b.git || err == nil || errors.Is(err, exitFailure) {
		return err
	}
	if _, said := errors.AsType[exitStatus](err); !said {
		complain(cmd, err)
	}
	return exitSkip
}

// A release is one llc's verdict on the reproducer.
type release struct {
	Major      int          `json:"major"`
	Verdict    verdict.Kind `json:"verdict"`
	Version    string       `json:"version"`
	Assertions bool         `json:"assertions"`
	Path       string       `json:"path"`
	Pass       string       `json:"pass,omitempty"`
	Reason     string       `json:"reason,omitempty"`

	// unjudged says that llc did not fail, and the oracle has no answer. unjudgeable says that it would have
	// none on any release, since it cannot interpret the input.
	unjudged, unjudgeable bool
}

func (b *bisection) run(cmd *cobra.Command, args []string) error {
	if err := operands(1, 1, "one file")(cmd, args); err != nil {
		return err
	}
	paths, llcArgs := splitArgs(cmd, args)
	match, err := regexp.Compile(b.match)
	if err != nil {
		return fmt.Errorf("--match: %w", err)
	}
	data, err := readInput(paths[0])
	if err != nil {
		return err
	}
	llcs, err := b.find(cmd.Context())
	if err != nil {
		return err
	}
	// Each llc reads bitcode for itself, and RUN lines may depend on its assertions.
	cases := make([][]mir.Case, len(llcs))
	releases := make([]release, len(llcs))
	for i, l := range llcs {
		cases[i], err = readCases(cmd.Context(), l, paths[0], data, llcArgs)
		if err != nil && (!paste.IsBitcode(data) || cmd.Context().Err() != nil || errors.Is(err, backend.ErrKilled)) {
			return err
		} else if err != nil {
			releases[i] = release{Verdict: verdict.Invalid, Reason: err.Error()}.of(l)
		}
	}
	judgeAll := func(compareIR bool) error {
		g, ctx := errgroup.WithContext(cmd.Context())
		g.SetLimit(runtime.GOMAXPROCS(0))
		for i, l := range llcs {
			if len(cases[i]) > 0 && (!compareIR || isIR(cases[i][0].File)) {
				g.Go(func() (err error) {
					releases[i], err = judgeRelease(ctx, l, cases[i], match, compareIR)
					return err
				})
			}
		}
		return g.Wait()
	}
	// To compare IR with its code takes many compilations, and is needless if the bug is a crash.
	err = judgeAll(false)
	if err == nil && !slices.ContainsFunc(releases, release.fails) {
		err = judgeAll(true)
	}
	if err != nil {
		return err
	}
	settleReleases(releases, b.git)
	if err := b.print(releases); err != nil {
		return err
	}
	var kinds []verdict.Kind
	for _, r := range releases {
		kinds = append(kinds, r.Verdict)
	}
	return statusOf(kinds)
}

func (b *bisection) find(ctx context.Context) ([]*backend.LLC, error) {
	if b.git && len(b.llcs) > 1 {
		return nil, errors.New("--git judges one llc: that of the commit")
	}
	if len(b.llcs) > 0 || b.git {
		return findLLCs(ctx, b.llcs)
	}
	all, _, err := everyLLC(ctx)
	return all, err
}

// judgeCase judges each function of MIR. Of IR it only asks whether llc fails, unless compareIR is set.
func judgeCase(ctx context.Context, l *backend.LLC, c mir.Case, compareIR bool) ([]check.Result, error) {
	checker := &check.Checker{LLC: l}
	switch {
	case !isIR(c.File):
		return checker.Case(ctx, c)
	case compareIR:
		return checker.Program(ctx, c, check.ProgramOptions{})
	}
	result, err := triage.CompileIR(ctx, l, c)
	return []check.Result{result}, err
}

// judgeRelease returns the worst verdict of any function under any command.
func judgeRelease(ctx context.Context, l *backend.LLC, cases []mir.Case, match *regexp.Regexp, compareIR bool) (release, error) {
	var worst release
	for _, c := range cases {
		results, err := judgeCase(ctx, l, c, compareIR)
		if err != nil {
			return worst, err
		}
		for i, result := range results {
			r := release{Verdict: result.Verdict, Pass: result.Pass, Reason: result.Reason}
			// itself is the oracle's verdict on the input compared with itself.
			itself := func() verdict.Kind {
				if isIR(c.File) {
					return verdict.Inconclusive
				}
				f := c.File.Funcs[i]
				return check.Compare(backend.TargetOf(c), f, f, check.OptionsFor(c)).Verdict
			}
			switch {
			case r.Verdict == verdict.Inconclusive && result.Failure == nil:
				r.unjudged, r.unjudgeable = true, result.Output == nil || itself() != verdict.OK
			case r.Verdict == verdict.Lint && itself() == verdict.Lint: // the input's own, on every release
				r.unjudged, r.unjudgeable = true, true
			case r.Verdict.Failed() && !match.MatchString(result.Signature) && (result.Failure == nil || !match.MatchString(result.Failure.Stderr)):
				r.Verdict, r.Pass, r.Reason = verdict.Inconclusive, "", "another failure: "+result.Signature
			case r.Verdict == verdict.Invalid && result.Failure != nil && result.Failure.Line > 0:
				r.Reason = fmt.Sprintf("line %d: %s%s", result.Failure.Line, r.Reason, hostHint(c))
			}
			if worst.Verdict == "" || r.rank() > worst.rank() {
				worst = r
			}
		}
	}
	return worst.of(l), nil
}

// of returns r as the verdict of l.
func (r release) of(l *backend.LLC) release {
	r.Major, r.Version, r.Assertions, r.Path = l.Major, l.Version, l.Assertions, l.Path
	return r
}

// rank orders the verdicts of one llc by how much they say: its own failure is first.
func (r release) rank() int {
	switch {
	case r.Verdict.Failed() && !r.wrongCode():
		return 6
	case r.fails():
		return 5
	case r.Verdict == verdict.Invalid:
		return 4
	case r.Verdict == verdict.Inconclusive && !r.unjudged:
		return 3
	case r.unjudged && !r.unjudgeable:
		return 2
	case r.Verdict == verdict.OK, r.Verdict == verdict.Lint:
		return 1
	}
	return 0
}

// fails reports whether the llc itself is at fault.
func (r release) fails() bool { return r.Verdict.Failed() && !r.unjudged }

func (r release) wrongCode() bool {
	return r.Verdict == verdict.Miscompile || r.Verdict == verdict.Lint
}

// settleReleases gives a verdict to each llc that did not fail and whose output could not be judged.
// If the bug is a crash or a lint, such an llc is free of it. If it is a miscompile, nothing is known.
// A lint of the input itself is reported only if there is nothing else to report, and not to git.
func settleReleases(releases []release, git bool) {
	fails := slices.ContainsFunc(releases, release.fails)
	miscompiles := slices.ContainsFunc(releases, func(r release) bool { return r.Verdict == verdict.Miscompile })
	for i := range releases {
		r := &releases[i]
		if r.unjudged && !miscompiles && (fails || r.unjudgeable && (git || r.Verdict != verdict.Lint)) {
			r.Verdict, r.Reason = verdict.OK, "llc does not fail; its output was not compared"
		}
	}
}

func (b *bisection) print(releases []release) error {
	if b.asJSON {
		return printJSON(map[string][]release{"versions": releases})
	}
	rows := "LLC\tVERDICT\tDETAIL\n"
	for _, r := range releases {
		detail := strings.Join(strings.Fields(r.Reason), " ")
		if r.Pass != "" && r.Verdict.Failed() {
			detail = r.Pass + ": " + detail
		}
		rows += fmt.Sprintf("%s\t%s\t%s\n", r.name(), r.Verdict, detail)
	}
	if err := printColumns(rows); err != nil {
		return err
	}
	return printText(changes(releases))
}

func (r release) name() string {
	if r.Assertions {
		return r.Version + "+assertions"
	}
	return r.Version
}

// changes says between which neighbours, of those that gave an answer, the failure comes or goes.
func changes(releases []release) string {
	var text string
	failing := slices.DeleteFunc(slices.Clone(releases), func(r release) bool { return !r.Verdict.Failed() })
	onlyAsserts := len(failing) > 0 && !slices.ContainsFunc(failing, func(r release) bool { return r.Verdict != verdict.Assertion })
	if onlyAsserts && slices.ContainsFunc(releases, func(r release) bool { return !r.Assertions && r.Verdict == verdict.OK }) {
		text = "Only builds with assertions fail, so the others may have the bug too.\n"
	}
	var last *release
	for i, r := range releases {
		if r.Verdict != verdict.OK && !r.Verdict.Failed() || onlyAsserts && !r.Assertions {
			continue
		}
		if last != nil && last.Major <= r.Major && last.Verdict.Failed() != r.Verdict.Failed() {
			change := "goes away"
			if r.Verdict.Failed() {
				change = "appears"
			}
			text += fmt.Sprintf("The failure %s between %s and %s.\n", change, last.name(), r.name())
		}
		last = &releases[i]
	}
	if text == "" {
		return ""
	}
	return "\n" + text
}
