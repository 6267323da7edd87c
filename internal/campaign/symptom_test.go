package campaign

import (
	"os"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/cause"
	"mirfuzz/internal/testenv"
	"mirfuzz/target"
)

func coalescerTest(body string) string {
	return "# RUN: llc -mtriple=amdgcn -mcpu=gfx900 -run-pass=register-coalescer -verify-coalescing -o - %s\n" +
		"---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:" + body + "\n...\n"
}

// On llc 22, the verifier fails on the first for its identity copy. The second has one too, and fails for another reason.
var (
	needsIdentity = coalescerTest(`
    %0:vreg_64 = IMPLICIT_DEF
    %0:vreg_64 = COPY %0
    %1:vgpr_32 = COPY %0.sub1`)
	hasIdentity = coalescerTest(`
    %0:vreg_64 = IMPLICIT_DEF
    %1:vgpr_32 = V_ADD3_U32_e64 %0.sub1, undef %2:vgpr_32, undef %3:vgpr_32, implicit $exec
    %0.sub0:vreg_64 = IMPLICIT_DEF
    %4:vgpr_32 = COPY %0.sub0
    %5:vgpr_32 = COPY %4
    INLINEASM &"; use 1", 1, 9, %0.sub0
    %6:vgpr_32 = V_MOV_B32_e32 1, implicit $exec
    %6:vgpr_32 = COPY %6
    INLINEASM &"; use 2", 1, 9, %6`)
)

// triagerOn22 returns a triager that has llc 22.
func triagerOn22(t *testing.T) *triager {
	found, err := backend.Find(t.Context(), testenv.Version(t, 22))
	must(t, err)
	tr := newTestTriager(t)
	tr.llcs = newLLCSet([]*backend.LLC{found}, nil, func(string) {})
	return tr
}

// queued confirms a failing test, and puts it in the queue.
func queued(t *testing.T, tr *triager, text string) *task {
	l := tr.llcs.newest()
	c, err := parse("test", text)
	must(t, err)
	result, err := l.blame(t.Context(), c)
	must(t, err)
	_, suspect, err := tr.confirm(t.Context(), failure{trial: new(trial), llc: l, pipeline: &pipeline{Pipeline: target.Pipeline{Form: target.Virtual}}, reproducer: c, failed: result})
	if err != nil || suspect == nil {
		t.Fatalf("it gives %s, %v:\n%s", result.Verdict, err, text)
	}
	suspect.Draft.Sketch, err = cause.Sketch(t.Context(), &l.Checker, c, result, nil)
	must(t, err)
	queued := &task{Suspect: *suspect, started: time.Now()}
	tr.queue.add(queued)
	return queued
}

func TestALikelySymptomWaitsAndIsNoSecondFinding(t *testing.T) {
	tr := triagerOn22(t)
	const trait, why = "an identity copy", "register-coalescer, with an identity copy"
	for _, signature := range []string{"one message", "another"} {
		must(t, tr.store(&corpus.Finding{ID: corpus.ID(why), Cause: why, Trait: trait, Signature: signature, Reduced: true}, "test", "test"))
	}
	symptom, other := queued(t, tr, needsIdentity), queued(t, tr, hasIdentity)
	must(t, tr.reduce(t.Context(), symptom))
	for other.turns == 0 || len(tr.queue.tasks) > 1 {
		other.started = time.Now()
		must(t, tr.reduce(t.Context(), other))
	}
	if symptom.symptomOf != corpus.ID(why) || other.symptomOf != "" || len(tr.storage.findings()) != 2 {
		t.Fatalf("they are symptoms of %q and %q, and there are %d findings", symptom.symptomOf, other.symptomOf, len(tr.storage.findings()))
	}
	if tr.queue.searching = 2 * tr.queue.reducing; tr.take(true) != nil {
		t.Error("it does not wait while reduction has a third of the time")
	}
	must(t, tr.storeUnreduced())
	if left := tr.queue.suspects(); len(left) != 1 || left[0].CountedAs != "" || len(tr.storage.findings()) != 2 {
		t.Fatalf("at the end there are %d findings, and these wait for the next run: %v", len(tr.storage.findings()), left)
	}
}

func TestLiveIntervalsAreVerifiedForABatchWithoutVerifiers(t *testing.T) {
	text, err := os.ReadFile("../../catalogue/llc-22/liveintervals-lane-undefined-in-outer-loop.mir")
	must(t, err)
	c, err := parse("test", string(text))
	must(t, err)
	c.Args = backend.WithoutVerifiers(c.Args)
	if rejection, err := triagerOn22(t).llcs.newest().verifyIntervals(t.Context(), c); rejection == nil {
		t.Errorf("they pass: %v", err)
	}
}

func TestAReductionWithoutVerifiersMustKeepItsBug(t *testing.T) {
	l, f := triagerOn22(t).llcs.newest(), &corpus.Finding{Trait: "an identity copy"}
	passes := coalescerTest("\n    %0:vgpr_32 = IMPLICIT_DEF")
	for _, test := range []struct {
		name, original, reduced string
		want                    bool
	}{
		{"no verifier fails on the result", hasIdentity, passes, true},
		{"both need the construct", needsIdentity, needsIdentity, true},
		{"only the result needs it", hasIdentity, needsIdentity, false},
	} {
		if got, err := l.keptItsBug(t.Context(), test.original, test.reduced, f); got != test.want || err != nil {
			t.Errorf("%s: got %t, %v", test.name, got, err)
		}
	}
}
