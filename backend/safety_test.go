package backend

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

func TestOptionsFromFiles(t *testing.T) {
	unsafe := []string{
		"-load=x.so", "--load x.so", "-load x.so", "---load=x.so", "-load-pass-plugin=x.so", "-exec-on-ir-change=x",
		"-time-trace", "-time-trace-file=x", "-save-stats", "-save-stats=obj", "-ir-dump-directory=x", "-info-output-file x",
		"-split-dwarf-output=x", "-pass-remarks-output=x", "-x86-lvi-load-opt-plugin=x", "-x86-lvi-load-dot", "-rewrite-map-file=x",
		"-view-edge-bundles", "-view-block-layout-with-bfi=count", "-print-changed=diff", "-print-changed=dot-cfg",
		"-basic-block-sections=x", "-as-secure-log-file=x", "-o x", "-o=x", "-Wo=x", "-I x", "--version", "-mcpu=help",
		"@x", "-mattr @x", "-mcpu @x", "x.ll", "-- -x", "-simplify-mir x.ll", "-mcpu -mattr -load=x.so", "-mcpu=$(x)",
		"-run-pass=dot-machine-cfg", "-run-pass none,dot-machine-cfg", "-stop-after=dot-machine-cfg", "-passes=dot-cfg",
		"-p=insert-gcov-profiling", "-passes=function(view-cfg)", "-passes=default<O2>", "-passes=print<,pgo-instr-use,print>",
		"-passes=memprof-use<profile-filename=x>",
	}
	safe := []string{
		"-O2", "-O=1", "-mattr -sse2", "-mattr=+avx,-sse2", "--stress-regalloc 4", "-global-isel", "-global-isel-abort=0",
		"-enable-misched=false", "-regalloc=fast", "-enable-machine-outliner", "-filetype=obj", "-mc-relax-all", "-print-changed", "-basic-block-sections=all",
		"-amdgpu-s-branch-bits=4", "-amdgpu-spill-sgpr-to-vgpr=0", "-aarch64prelegalizercombiner-only-enable-rule=x", "-stop-after=greedy,1",
		"-passes=require<live-vars>,machine-function(phi-node-elimination)", "-passes=localstackalloc", "-passes=regallocfast<filter=sgpr>",
	}
	for _, release := range []int{14, 19, 22} {
		l := find(t, testenv.Version(t, release))
		for _, args := range unsafe {
			c := newCase(t, "-mtriple=x86_64 "+args, empty("f"))
			before := l.Vet(t.Context(), c)
			f := run(t, l, c, Limits{}).Failure
			switch {
			case !f.Refused() || f.Kind != verdict.Invalid:
				t.Errorf("%v, %s: got %v, want a refusal", l, args, f)
			case strings.HasPrefix(f.Title, "Unknown command line argument") && before == nil:
			case !errors.Is(before, ErrUnsafe) || before.Error() != f.Title || !strings.Contains(f.Title, "after '--'"):
				t.Errorf("%v, %s: Vet gives %v and Run %v", l, args, before, f)
			}
			if err := l.Vet(Trust(t.Context(), c.Args), c); err != nil {
				t.Errorf("%v, %s, trusted: %v", l, args, err)
			}
		}
		for _, args := range safe {
			if err := l.Vet(t.Context(), mir.Case{Args: strings.Fields("-mtriple=x86_64 " + args)}); err != nil {
				t.Errorf("%v: %v", l, err)
			}
		}
	}
}

func TestNoMethodRunsAnUnsafeOption(t *testing.T) {
	marker := filepath.Join(t.TempDir(), "marker")
	option := "-info-output-file=" + marker
	c := newCase(t, gfx900+"-stop-after=greedy -start-before=greedy -time-passes "+option, good("f"))
	l := find(t, testenv.LLC(t))
	ctx := Trust(t.Context(), []string{"-info-output-file=other"})

	if _, err := l.Translate(ctx, c); err != nil {
		t.Error(err)
	}
	if _, err := l.Prefix(ctx, c, 0); err == nil || !strings.Contains(err.Error(), option) {
		t.Errorf("Prefix: got %v", err)
	}
	if got, err := l.Batch(ctx, c, Limits{}); err != nil || !got[0].Failure.Refused() {
		t.Errorf("Batch: got %v, %v", got, err)
	}
	if _, err := os.Stat(marker); err == nil {
		t.Fatal("llc wrote the file")
	}

	ctx = Trust(ctx, []string{"--info-output-file", marker})
	if _, err := l.Passes(ctx, c); err != nil {
		t.Errorf("the refusal outlasts the user's trust: %v", err)
	}
	if _, err := l.Run(ctx, c, Limits{}); err != nil {
		t.Error(err)
	}
	if _, err := os.Stat(marker); err != nil {
		t.Error(err)
	}
}

func TestAssemblyThatReadsFiles(t *testing.T) {
	l := find(t, testenv.LLC(t))
	for ir, reads := range map[string]bool{
		`module asm ".incbin \22x\22"`:                                            true,
		"; an odd \"\nmodule asm\n\"a:\\0A\\2EInclude\\22x\\22\"":                 true,
		`module asm ".irp a,inc"`:                                                 true,
		`define void @f() { call void asm ".inc$(bin$) \22x\22", ""() ret void }`: true,
		`module asm "nop"` + "\n" + `@s = constant [8 x i8] c".incbin "`:          false,
	} {
		for args, emits := range map[string]bool{"": true, "-stop-after=": true, "-stop-before=finalize-isel": false} {
			r, err := l.RunText(t.Context(), []byte(ir), IR, strings.Fields("-mtriple=x86_64 "+args), Limits{})
			if err != nil || r.Failure.Refused() != (reads && emits) {
				t.Errorf("%s with %q: got %v, %v", ir, args, r.Failure, err)
			}
		}
	}
}

func TestBitcodeIsNotEmittedUnseen(t *testing.T) {
	r, err := find(t, testenv.LLC(t)).RunText(t.Context(), []byte("BC\xc0\xde"), IR, nil, Limits{})
	if err != nil || !r.Failure.Refused() {
		t.Errorf("got %v, %v; want a refusal", r.Failure, err)
	}
}

func FuzzParseHelp(f *testing.F) {
	f.Add("  --a=<value>  - A\n    =x  - X\n  -I <string> - path\n")
	f.Fuzz(func(t *testing.T, text string) {
		for name, kind := range parseHelp(text) {
			if kind == unlisted || !strings.Contains(text, "-"+name) {
				t.Errorf("%q is of kind %d", name, kind)
			}
		}
	})
}
