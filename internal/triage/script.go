package triage

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"mirfuzz/check"
	"mirfuzz/mir"
	"mirfuzz/reduce"
	"mirfuzz/verdict"
)

// A Test is a program that exits with 0 if a file is interesting. It gets the file's path as its
// last argument, as llvm-reduce gives it, and runs in a folder that holds only that file, under the
// input's name, as C-Vise does it.
type Test struct {
	Program string
	Args    []string
	// FileName is the name that each candidate has.
	FileName string
}

// ReduceWith shrinks a case for as long as a program finds it interesting. Options.LLC may be nil.
// If it reads the input, it must read each candidate. Options.Match applies to what the program
// prints, and Options.Fixed is not used.
func ReduceWith(ctx context.Context, opts Options, test Test, c mir.Case) (Result, error) {
	program, err := exec.LookPath(test.Program)
	if err != nil { // llvm-reduce and C-Vise take a bare name to be in the current folder
		program, _ = filepath.Abs(test.Program)
		if _, hereErr := exec.LookPath(program); errors.Is(hereErr, os.ErrPermission) {
			return Result{}, fmt.Errorf("%s is not an executable file", test.Program)
		} else if hereErr != nil {
			return Result{}, err
		}
	}
	if test.Program, err = filepath.Abs(program); err != nil {
		return Result{}, err
	}
	s := &scripted{reduction: reduction{Options: opts, best: c, limits: opts.Limits}, test: test, head: c.File.Head}
	s.Fixed = nil
	if err := s.learnTest(ctx); err != nil {
		return Result{}, err
	}
	s.improve(c)
	if err = s.learnLLC(ctx); err == nil {
		_, err = reduce.Reduce(ctx, s.best, s.reduceOptions(s.judgeTest, s.acceptTest))
	}
	if err == nil {
		err = s.finishTest(ctx)
	}
	if s.last.Notes = s.notes; ctx.Err() != nil {
		return s.last, nil
	}
	return s.last, err
}

// scripted is a reduction whose judge is the user's program.
type scripted struct {
	reduction
	test Test
	// head is the input's leading comments. The program may read its RUN lines.
	head string
	// inPlace says to run the program in the current folder, where it has files that it needs.
	inPlace bool
	timeout time.Duration
	reads   bool // llc reads the input
	last    Result
}

func (s *scripted) learnTest(ctx context.Context) error {
	s.timeout = s.Limits.Time
	text, start := s.best.File.Bytes(), time.Now()
	ok, output, err := s.run(ctx, text)
	if s.timeout == 0 {
		s.timeout = 10*time.Second + 10*time.Since(start)
	}
	if !ok && err == nil {
		s.inPlace = true
		if ok, _, err = s.run(ctx, text); ok {
			// A program that names the input would now be reading the input itself, not a candidate.
			var always bool
			always, _, err = s.run(ctx, nil)
			ok = !always
		}
	}
	if err != nil {
		return err
	}
	if !ok {
		return &InputError{verdict.OK, fmt.Sprintf("%s does not find the input interesting: it must exit with 0 for it", s.test.Program), output}
	}
	for i := range s.Repeats {
		if ok, output, err := s.run(ctx, text); err != nil {
			return err
		} else if !ok {
			return &InputError{verdict.Inconclusive, fmt.Sprintf("%s finds the input interesting only sometimes: not in run %d", s.test.Program, i+2), output}
		}
	}
	var runLines strings.Builder
	for line := range strings.Lines(s.head) {
		if litKeyword.MatchString(line) {
			runLines.WriteString(line)
		}
	}
	s.head = runLines.String()
	return nil
}

func (s *scripted) learnLLC(ctx context.Context) error {
	if s.LLC == nil {
		return nil
	}
	run, err := s.LLC.Run(ctx, mir.Case{File: s.best.File, Args: verifyArgs(s.best.Args)}, s.Limits)
	if s.reads = err == nil && run.Failure == nil; !s.reads {
		if err == nil && len(s.best.Args) > 0 {
			s.note("%v does not read the input (%s), so only the program judged candidates", s.LLC, run.Failure.Title)
		}
		return err
	}
	return s.readBack(ctx)
}

// tidy returns a candidate as the program sees it.
func (s *scripted) tidy(c mir.Case) *mir.File {
	file := c.File.Clone()
	file.Respell()
	file.Head = s.head
	return file
}

func (s *scripted) judgeTest(ctx context.Context, cases []mir.Case) ([]reduce.Outcome, error) {
	outcomes := make([]reduce.Outcome, len(cases))
	ok, _, err := s.run(ctx, s.tidy(cases[0]).Bytes())
	if outcomes[0] = reduce.Gone; ok {
		outcomes[0] = reduce.Same
	}
	if s.Judged != nil {
		s.Judged.Add(1)
	}
	return outcomes, err
}

func (s *scripted) acceptTest(ctx context.Context, c mir.Case) (bool, error) {
	if s.reads {
		run, err := s.LLC.Run(ctx, mir.Case{File: c.File, Args: verifyArgs(c.Args)}, s.Limits)
		if err != nil || run.Failure != nil {
			return false, err
		}
		if ok, err := s.hasValidIntervals(ctx, c); !ok {
			return false, err
		}
	}
	s.improve(mir.Case{File: s.tidy(c), Args: c.Args})
	return true, nil
}

func (s *scripted) improve(c mir.Case) {
	if s.last = (Result{Case: c, Text: c.File.Bytes()}); s.Improved != nil {
		s.Improved(s.last)
	}
}

// finishTest tidies the result and, if llc's arguments are known, gives it the RUN line for how llc
// ends on it. The program must still find it interesting.
func (s *scripted) finishTest(ctx context.Context) error {
	c := mir.Case{File: s.tidy(s.last.Case), Args: s.last.Case.Args}
	for _, f := range c.File.Funcs {
		omitSuccessors(f, false)
	}
	result := Result{Case: c, Text: c.File.Bytes()}
	if s.reads && len(s.best.Args) > 0 {
		r, err := s.observe(ctx, c, true)
		if err != nil {
			return err
		}
		if r.Verdict.Failed() {
			result.Kind, result.Pass, result.Title, result.Signature, result.Reason = r.Verdict, r.Pass, r.Title, r.Signature, r.Reason
			result.Text = Render(c, r)
		} else if s.head == "" {
			result.Text = Render(c, check.Result{})
		}
	}
	ok, _, err := s.run(ctx, result.Text)
	if ok {
		s.last = result
	}
	return err
}

// maxOutput is how much of the program's output is kept.
const maxOutput = 1 << 20

// run runs the program on one text. Running out of time is not interesting.
func (s *scripted) run(ctx context.Context, text []byte) (interesting bool, output string, err error) {
	dir, err := os.MkdirTemp("", "mirreduce-")
	if err != nil {
		return false, "", err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	work := filepath.Join(dir, "work")
	path := filepath.Join(work, s.test.FileName)
	if err := errors.Join(os.Mkdir(work, 0o700), os.WriteFile(path, text, 0o600)); err != nil {
		return false, "", err
	}
	// With a file in place of a pipe, a child that the program leaves behind cannot keep us waiting.
	log, err := os.Create(filepath.Join(dir, "output"))
	if err != nil {
		return false, "", err
	}
	defer log.Close() //nolint:errcheck // we only read it
	limited := ctx
	if s.timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, s.timeout)
		defer cancel()
	}
	command := slices.Concat([]string{s.test.Program}, s.test.Args, []string{path})
	start := func(command []string) (*exec.Cmd, error) {
		cmd := exec.CommandContext(limited, command[0], command[1:]...)
		cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = log, log, &syscall.SysProcAttr{Setpgid: true}
		if !s.inPlace {
			cmd.Dir = work
		}
		cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
		return cmd, cmd.Start()
	}
	cmd, err := start(command)
	if errors.Is(err, syscall.ENOEXEC) { // a script with no "#!" line
		cmd, err = start(slices.Concat([]string{shell()}, command))
	}
	if err != nil && limited.Err() == nil {
		return false, "", s.cannotStart(err)
	} else if err == nil {
		interesting = cmd.Wait() == nil
	}
	printed, err := io.ReadAll(io.NewSectionReader(log, 0, maxOutput))
	interesting = interesting && (s.Match == nil || s.Match.Match(printed))
	return interesting, string(printed), errors.Join(err, ctx.Err())
}

// shell returns what runs a script that names no interpreter. Bash runs such a script itself, so
// its author may never have tried it with sh.
func shell() string {
	if bash, err := exec.LookPath("bash"); err == nil {
		return bash
	}
	return "/bin/sh"
}

// cannotStart explains an error of exec, which says "no such file" of a script whose interpreter is missing.
func (s *scripted) cannotStart(err error) error {
	text, _ := os.ReadFile(s.test.Program)
	if line, _, _ := bytes.Cut(text, []byte("\n")); errors.Is(err, os.ErrNotExist) && bytes.HasPrefix(line, []byte("#!")) {
		return fmt.Errorf("cannot run %s: the interpreter on its first line, %q, does not exist", s.test.Program, line)
	}
	return err
}
