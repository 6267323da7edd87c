package backend

import (
	"bytes"
	"testing"

	"mirfuzz/internal/testenv"
)

func TestAMemoSavesOnlyTheSameRun(t *testing.T) {
	l := find(t, testenv.LLC(t))
	const args = "-mtriple=x86_64 -run-pass=none"
	f, g := function("f", "$eax = MOV32ri 1"), function("g", "$eax = MOV32ri 1")
	first := run(t, l, newCase(t, args, f), Limits{}) // this also asks what llc takes
	ctx := WithMemo(t.Context(), new(Memo))
	for _, step := range []struct {
		args, text string
		limits     Limits
		processes  int
	}{
		{args, f, Limits{}, 1}, {args, f, Limits{}, 0}, {args, g, Limits{}, 1}, {args, f, Limits{Roomy: true}, 1},
		{"-mtriple=i386 -run-pass=none", f, Limits{}, 1}, {args, f, Limits{}, 0},
	} {
		before := l.Stats().Processes
		r, err := l.Run(ctx, newCase(t, step.args, step.text), step.limits)
		if ran := l.Stats().Processes - before; err != nil || r.Failure != nil || min(ran, 1) != step.processes {
			t.Errorf("%+v took %d processes: %v, %v", step, ran, r.Failure, err)
		}
		if step.processes == 0 && !bytes.Equal(r.Output, first.Output) {
			t.Errorf("the memo has\n%s\nand llc printed\n%s", r.Output, first.Output)
		}
	}
}

func TestAMemoForgetsItsOldestRuns(t *testing.T) {
	var m Memo
	third := exit{stdout: string(make([]byte, memoSize/3))}
	for _, job := range []string{"a", "b", "c"} {
		m.add(remembered{job: job, exit: third})
	}
	if m.find(nil, "a") != nil || m.find(nil, "b") == nil || m.find(nil, "c") == nil || m.find(new(build), "c") != nil {
		t.Errorf("it has %d runs of %d bytes", len(m.runs), m.size)
	}
}
