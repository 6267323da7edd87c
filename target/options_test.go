package target_test

import (
	"slices"
	"strings"
	"testing"

	"mirfuzz/backend"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
	_ "mirfuzz/target/all"
)

func choicesOf(tg *target.Target, p target.Pipeline) (choices []string) {
	for _, o := range tg.HiddenOptions(p) {
		choices = append(choices, o.Choices...)
	}
	return choices
}

func TestHiddenOptionsSuitThePipeline(t *testing.T) {
	allocator := []string{"-start-before=detect-dead-lanes", "-stop-after=stack-slot-coloring,last"}
	for _, c := range []struct {
		target, choice string
		form           target.Form
		args           []string
		want           bool
	}{
		{"x86", "-enable-spill-copy-elim", target.Physical, target.RunPass("machine-cp"), true},
		{"x86", "-split-spill-mode=size", target.Physical, target.RunPass("machine-cp"), false},
		{"x86", "-split-spill-mode=size", target.SSA, allocator, true},
		{"x86", "-enable-spill-copy-elim", target.SSA, allocator, false},
		{"x86", "-sink-insts-to-avoid-spills", target.SSA, allocator, false},
		{"x86", "-regalloc=basic", target.SSA, allocator, false},
		{"x86", "-regalloc=basic", target.IR, []string{"-O2"}, true},
		{"x86", "-regalloc=basic", target.IR, []string{"-O0"}, false},
		{"x86", "-stress-regalloc=8", target.Virtual, target.RunPass("greedy"), true},
		{"x86", "-stress-regalloc=8", target.Virtual, target.RunPass("greedy", "-stress-regalloc=5"), false},
		{"x86", "-enable-subreg-liveness", target.SSA, allocator, false},
		{"aarch64", "-enable-subreg-liveness", target.SSA, allocator, true},
	} {
		tg, err := target.Named(c.target)
		if err != nil {
			t.Fatal(err)
		}
		if got := slices.Contains(choicesOf(tg, target.Pipeline{Form: c.form, Args: c.args}), c.choice); got != c.want {
			t.Errorf("%s %s: has %s = %v, want %v", c.target, c.args, c.choice, got, c.want)
		}
	}
}

// A finding's options are read from a file, so each must be safe. Each must also be one that llc takes.
func TestHiddenOptionsAreSafeAndKnown(t *testing.T) {
	unknown := map[string]int{}
	for _, major := range []int{19, 22} {
		l, err := backend.Find(t.Context(), testenv.Version(t, major))
		if err != nil {
			t.Fatal(err)
		}
		var choices []string
		for _, tg := range target.All() {
			choices = append(choices, choicesOf(tg, tg.IRPipelines()[0])...)
		}
		slices.Sort(choices)
		choices = slices.Compact(choices)
		if err := l.Vet(t.Context(), mir.Case{Args: choices}); err != nil || len(choices) == 0 {
			t.Fatalf("%d choices: %v", len(choices), err)
		}
		for {
			// The last option lets all the allocators be named at once.
			run, err := l.RunText(t.Context(), nil, backend.IR, append(slices.Clip(choices), "-optimize-regalloc=1"), backend.Limits{})
			if err != nil {
				t.Fatal(err)
			}
			if run.Failure == nil {
				break
			}
			i := slices.IndexFunc(choices, func(choice string) bool { return strings.Contains(run.Failure.Title+run.Stderr, "'"+choice+"'") })
			if i < 0 {
				t.Fatalf("llc %d: %s\n%s", major, run.Failure.Title, run.Stderr)
			}
			if unknown[choices[i]]++; unknown[choices[i]] == 2 {
				t.Errorf("neither llc has %s", choices[i])
			}
			choices = slices.Delete(choices, i, i+1)
		}
	}
}

// Generated IR reaches every pass. This holds that generated MIR does too, up to emission.
func TestEveryMachinePassIsInAPipeline(t *testing.T) {
	l, err := backend.Find(t.Context(), testenv.Version(t, 22))
	if err != nil {
		t.Fatal(err)
	}
	for _, tg := range target.All() {
		passesOf := func(p target.Pipeline) (names []string) {
			c, err := l.Translate(t.Context(), mir.Case{File: &mir.File{}, Args: backend.PipelineArgs(tg, p, p.CPUs[0])})
			if err != nil {
				t.Fatal(err)
			}
			passes, err := l.Passes(t.Context(), c)
			if err != nil {
				t.Fatalf("%s/%s: %v", tg.Name, p.Name, err)
			}
			for _, pass := range passes {
				name, _, _ := strings.Cut(pass, ",")
				names = append(names, backend.CommonName(name))
			}
			return names
		}
		var fuzzed []string
		for _, p := range tg.Pipelines {
			if p.Stock {
				fuzzed = append(fuzzed, passesOf(p)...)
			}
		}
		all := passesOf(tg.IRPipelines()[0])
		selected := slices.Index(all, "finalize-isel")
		if selected < 0 || len(all)-selected < 40 {
			t.Fatalf("%s has the passes %v", tg.Name, all)
		}
		for _, pass := range all[selected+1:] {
			// These two act only on attributes of the IR.
			if !slices.Contains(fuzzed, pass) && !strings.HasSuffix(pass, "-asm-printer") && pass != "machine-sanmd" && pass != "amdgpu-preload-kern-arg-prolog" {
				t.Errorf("no pipeline of %s runs %s", tg.Name, pass)
			}
		}
	}
}
