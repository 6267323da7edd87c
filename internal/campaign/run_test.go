package campaign_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/corpus"
	"mirfuzz/internal/lit"
	"mirfuzz/internal/report"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// tame leaves out the features that lead to the coalescer's own bugs.
const tame = "--without=identity-copies,implicit-def,undef-lanes,undef-uses,early-clobber,tied,redefine,partial-defs,debug-values,ordinary-code"

// logged wraps llc so that it lists the functions of each batch, each with a hash of its text.
// It runs no pass on them, so that none fails and is run again.
func logged(t *testing.T) (llc string, functions func() []string) {
	log := filepath.Join(t.TempDir(), "log")
	llc = wrapper(t, `case "$*" in *-run-pass=*coalesc*) cp "$file" '`+log+`'.$$
		exec "$llc" -mtriple=amdgcn -mcpu=gfx900 -run-pass=none -x mir -o - "$file";; esac`)
	return llc, func() []string {
		paths, err := filepath.Glob(log + ".*")
		must(t, err)
		var all []string
		for _, path := range paths {
			text, err := os.ReadFile(path)
			must(t, err)
			must(t, os.Remove(path))
			file, err := mir.Parse(path, string(text))
			must(t, err)
			for _, f := range file.Funcs {
				if strings.TrimLeft(f.Name(), "f0123456789") == "" && f.Name() != "f" {
					all = append(all, f.Name()+" "+corpus.ID(f.String()))
				}
			}
		}
		slices.Sort(all)
		return all
	}
}

func TestTheSeedAloneDecidesTheFunctions(t *testing.T) {
	t.Parallel()
	llc, functions := logged(t)
	flags := []string{tame, "--no-feedback", "--seed=5"}
	run := func(dir string, more ...string) { fuzz(t, llc, dir, slices.Concat(flags, more)...).ends(0) }

	run(t.TempDir(), "--count=150", "-j1")
	want := functions()
	if len(want) != 150 {
		t.Fatalf("llc got %d functions, want 150", len(want))
	}

	resumed := t.TempDir()
	run(resumed, "--count=50", "-j3")
	run(resumed, "--count=100", "-j3")
	if diff := cmp.Diff(want, functions()); diff != "" || read(t, resumed).Functions != 150 {
		t.Errorf("a resumed run differs: %s", diff)
	}

	// Two shards of three are merged, and a whole run in that folder does only what they left.
	a, b, merged := t.TempDir(), t.TempDir(), t.TempDir()
	run(a, "--count=150", "--shard=1/3")
	run(b, "--count=150", "--shard=3/3")
	startProgram(t, mirfuzz, "merge", "--out", merged, a, b, a).ends(0).says("100 functions")
	run(merged, "--count=50")
	if diff := cmp.Diff(want, functions()); diff != "" || read(t, merged).Functions != 150 {
		t.Errorf("shards differ: %s", diff)
	}
}

func TestFindingsReproduceWithLLCAlone(t *testing.T) {
	t.Parallel()
	llc, dir := testenv.LLC(t), t.TempDir()
	p := fuzz(t, llc, dir, "--seed=1", "-j1")
	awaitReport(t, dir, "a reduced failure of llc's", func(r *report.Report) bool {
		return slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Reduced && f.Kind != verdict.Miscompile })
	})
	must(t, p.Process.Signal(os.Interrupt))
	p.ends(1).says("each in " + dir)

	for _, f := range read(t, dir).Findings {
		if f.Kind == verdict.Miscompile || f.Kind == verdict.Lint || f.Kind == verdict.Hang {
			continue
		}
		for _, name := range []string{corpus.Original, corpus.Reduced} {
			path := filepath.Join(f.Dir, name)
			text, err := os.ReadFile(path)
			must(t, err)
			args := append(lit.Commands(string(text))[0], "-o", os.DevNull, path)
			cmd := exec.Command(llc, args...)
			cmd.Env = append(os.Environ(), "LLVM_DISABLE_SYMBOLIZATION=1")
			message, _, _ := strings.Cut(f.Title, corpus.TraitSeparator)
			message, _, _ = strings.Cut(message, " (shows in ")
			if out, err := cmd.CombinedOutput(); err == nil || f.Kind == verdict.Verifier && !strings.Contains(string(out), message) {
				t.Errorf("%s does not show %q: %v\n%s", path, f.Title, err, out)
			}
		}
	}
}

// dropsDefs is an llc whose coalescer loses the asm that defines values.
func dropsDefs(t *testing.T) string {
	return wrapper(t, `case "$*" in *-run-pass=*coalesc*) "$llc" "$@" | grep -v '; def '; exit;; esac`)
}

func TestRegressionKnownAndReplay(t *testing.T) {
	t.Parallel()
	base, patched, dir := testenv.LLC(t), dropsDefs(t), t.TempDir()
	fuzz(t, base, dir, "--llc", patched, tame, "--seed=1", "--count=1").ends(1).says("[regression]")
	r := read(t, dir)
	if len(r.Findings) != 1 || r.Functions != 1 {
		t.Fatalf("%d functions gave %+v", r.Functions, r.Findings)
	}
	f := r.Findings[0]
	if !strings.HasPrefix(f.Signature, "miscompile: register-coalescer, with ") || !f.Reduced || f.Instructions > 3 || f.Count != 1 {
		t.Errorf("got %+v", f)
	}
	c, err := corpus.Read(dir)
	must(t, err)
	if in := c.Findings[f.ID].Input; in.Line == 0 || !strings.Contains(in.Lines[in.Line-1], "INLINEASM") || in.Start >= in.End {
		t.Errorf("the observer is not marked: %+v", in)
	}
	startProgram(t, mirfuzz, "replay", "--llc", patched, dir).ends(1).says("1 still fail")
	startProgram(t, mirfuzz, "replay", "--llc", base, dir).ends(0).says("1 fixed")

	known := filepath.Join(t.TempDir(), "known.txt")
	must(t, os.WriteFile(known, startProgram(t, mirfuzz, "report", "--signatures", dir).ends(0).out.Bytes(), 0o666))
	fuzz(t, patched, dir, tame, "--count=1", "--known", known).ends(0).says("(1 known)")
	if f := read(t, dir).Findings[0]; f.Count != 2 {
		t.Errorf("a second hit makes a count of %d", f.Count)
	}
}

func TestAMiscompileIsReducedOnResume(t *testing.T) {
	t.Parallel()
	// The reducer's candidates, which are not called f0, take as long as the file "slow" exists.
	slow, dir := filepath.Join(t.TempDir(), "slow"), t.TempDir()
	must(t, os.WriteFile(slow, nil, 0o666))
	llc := wrapper(t, `case "$*" in *-run-pass=*coalesc*)
		if [ -e '`+slow+`' ] && grep -q '; use ' "$file" && ! grep -q '^name: *f0\?$' "$file"; then touch '`+slow+`.seen'; sleep 100; fi
		"$llc" "$@" | grep -v '; def '; exit;; esac`)
	p := fuzz(t, llc, dir, tame, "--seed=1", "--count=1")
	await(t, "the reduction", func() bool { _, err := os.Stat(slow + ".seen"); return err == nil })
	must(t, p.Process.Signal(os.Interrupt))
	p.ends(1).says("[unreduced]")
	before := read(t, dir)

	must(t, os.Remove(slow))
	fuzz(t, llc, dir, tame, "--count=1").ends(1)
	after := read(t, dir)
	keeps(t, before, after)
	if f := after.Findings[0]; len(after.Findings) != 1 || !f.Reduced || f.Count != 2 {
		t.Errorf("after resuming: %+v", after.Findings)
	}
}

func TestLLCIsRebuiltInMidCampaign(t *testing.T) {
	t.Parallel()
	llc, dir := wrapper(t, ""), t.TempDir()
	// With these, the real coalescer soon gives wrong code too.
	p := fuzz(t, llc, dir, tame, "--without=subregs,wide-tuples,copy-chains,phys-copies,hidden-options", "--seed=1", "-j1")
	awaitReport(t, dir, "some functions", func(r *report.Report) bool { return r.Functions > 0 })
	broken, err := os.ReadFile(dropsDefs(t))
	must(t, err)
	must(t, os.Remove(llc))
	writeProgram(t, llc, string(broken))
	await(t, "the new bug", func() bool {
		c, err := corpus.Read(dir)
		return err == nil && slices.ContainsFunc(c.State.Suspects, func(s *corpus.Suspect) bool { return s.Draft.Kind == verdict.Miscompile })
	})
	must(t, p.Process.Signal(os.Interrupt))
	p.ends(1).says("llc has changed")
}

func TestALimitOfAnInferredTargetIsNoFinding(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	startProgram(t, mirfuzz, "run", "--llc", testenv.Version(t, 22), "--out", dir, "--target=bpf", "--pipeline=ir-O2", "--count=6", "--no-feedback", "-j1").ends(0, 3)
	startProgram(t, mirfuzz, "report", dir).ends(0).says("rejected: stack arguments are not supported")
}

func TestATargetWithoutMIRGetsIR(t *testing.T) {
	t.Parallel()
	startProgram(t, mirfuzz, "run", "--llc", testenv.Version(t, 22), "--out", t.TempDir(), "--target=nvptx", "--count=4", "--no-feedback", "-j1").
		ends(3).says("4 functions in")
}
