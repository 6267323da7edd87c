package target_test

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"mirfuzz/mir"
	"mirfuzz/target"
	_ "mirfuzz/target/all"
)

func named(t testing.TB, name string) *target.Target {
	t.Helper()
	tg, err := target.Named(name)
	if err != nil {
		t.Fatal(err)
	}
	return tg
}

func TestOpcodeDescs(t *testing.T) {
	type operands = []target.OperandDesc
	for _, test := range []struct {
		target, opcode string
		want           target.OpcodeDesc
	}{
		{"x86", "ADD32rr", target.OpcodeDesc{
			Properties:   target.Properties{Commutable: true},
			Operands:     operands{{Class: "gr32", Def: true}, {Class: "gr32", Tied: 1}, {Class: "gr32"}},
			ImplicitUses: []string{}, ImplicitDefs: []string{"eflags"}, Swaps: [][2]int{{1, 2}}, Commuted: "ADD32rr",
		}},
		{"aarch64", "STXRW", target.OpcodeDesc{
			Properties:   target.Properties{Loads: true, Stores: true, SideEffects: true},
			Operands:     operands{{Class: "gpr32", Def: true, EarlyClobber: true}, {Class: "gpr32"}, {Class: "gpr64sp"}},
			ImplicitUses: []string{}, ImplicitDefs: []string{},
		}},
	} {
		if diff := cmp.Diff(&test.want, named(t, test.target).Description().Opcode(test.opcode)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", test.opcode, diff)
		}
	}
	if d := named(t, "x86").Describe("V_SUB_F32_e32"); d != nil {
		t.Errorf("X86 has an opcode of AMDGPU: %+v", d)
	}
}

func TestCommuting(t *testing.T) {
	for _, test := range []struct{ target, opcode, want string }{
		{"x86", "MULSDrr", "[[1 2]] symmetric"},
		{"x86", "DIVSDrr", "no"},
		{"x86", "VADDPSZrrk", "[[3 4]] symmetric"}, // not the pass-through value and the mask
		{"x86", "CMOV32rr", "[[1 2]] ordered"},     // its condition is inverted
		{"x86", "CMPPSrri", "[[1 2]] ordered"},     // only under some predicates
		{"x86", "VFMADD231PSr", "[[1 2]] ordered VFMADD132PSr"},
		{"aarch64", "G_UADDO", "[[2 3]] symmetric"},
		{"amdgpu", "V_SUB_F32_e32", "[[1 2]] ordered"},
		{"amdgpu", "V_SUBREV_F32_e64", "[[1 3] [2 4]] ordered V_SUB_F32_e64"},
		{"amdgpu", "V_ADD_F32_sdwa", "[[1 3] [2 4] [9 10]] symmetric"},
	} {
		// LLVM 19 forgets the selectors of an SDWA instruction, and must not be believed.
		for _, release := range []int{0, 19} {
			d, got := named(t, test.target).ForRelease(release).Describe(test.opcode), "no"
			if d.Ordered {
				got = strings.TrimSpace(fmt.Sprint(d.Swaps, " ordered ", d.ReverseOf))
			} else if d.Commutable {
				got = fmt.Sprint(d.Swaps, " symmetric")
			}
			if got != test.want {
				t.Errorf("%s on release %d commutes: %s, want %s", test.opcode, release, got, test.want)
			}
		}
	}
}

func TestDescribeInstrPicksARelease(t *testing.T) {
	x86 := named(t, "x86")
	for text, want := range map[string]int{ // how many operands; -1 for no description
		"$eax = BSF32rr $eax, $ecx, implicit-def $eflags": 3, // as LLVM 22 has it
		"$eax = BSF32rr $ecx, implicit-def $eflags":       2, // as LLVM 19 has it
		"$eax = BSF32rr implicit-def $eflags":             -1,
		"$eax = BSF32rr $ecx":                             -1,
		"$eax = CMOVE32rr $eax, $ecx, implicit $eflags":   3, // only LLVM 8 has it
		"CALL64pcrel32 &f, csr_64":                        1,
		"NO_SUCH_OPCODE":                                  -1,
	} {
		in, err := mir.ParseInstr(text)
		if err != nil {
			t.Fatal(err)
		}
		got := -1
		if d := x86.DescribeInstr(in); d != nil {
			got = len(d.Operands)
		}
		if got != want {
			t.Errorf("%s: %d operands, want %d", text, got, want)
		}
	}
	for release, want := range map[int]int{0: 3, 23: 3, 22: 3, 21: 3, 19: 2, 17: 2, 7: 2} {
		if got := len(x86.ForRelease(release).Describe("BSF32rr").Operands); got != want {
			t.Errorf("BSF32rr on release %d has %d operands, want %d", release, got, want)
		}
	}
}

// The embedded files are read with fewer checks than ParseDescription makes.
func TestSnapshotsAreValid(t *testing.T) {
	for _, tg := range target.All() {
		if len(tg.Snapshots) < 2 {
			t.Errorf("%s has %d snapshots", tg.Name, len(tg.Snapshots))
		}
		for _, s := range tg.Snapshots {
			registers, opcodes := target.SnapshotFiles(s.Release)
			for _, file := range []string{registers, opcodes} {
				if _, err := target.ParseDescription(file, readGzip(t, filepath.Join(tg.Name, file))); err != nil {
					t.Errorf("%s: %v", tg.Name, err)
				}
			}
			if d := s.Load(); d.Release != s.Release || !d.Opcode(d.Jump).Barrier || d.Opcode(d.CallFrameSetup) == nil {
				t.Errorf("%s %d says that it is release %d, with the jump %q and the call frame %q", tg.Name, s.Release, d.Release, d.Jump, d.CallFrameSetup)
			}
		}
		var described []string
		for _, st := range tg.Description().Subtargets {
			described = append(described, st.Name)
		}
		if !slices.Equal(described, tg.Subtargets) {
			t.Errorf("%s: the snapshot has the subtargets %q; run tools/describe", tg.Name, described)
		}
	}
}

func readGzip(t testing.TB, path string) string {
	t.Helper()
	packed, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		t.Fatal(err)
	}
	text, err := io.ReadAll(r)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// small describes two registers of two halves each, and their pair. The high half is declared first.
const small = `mirfuzz description 1
llvm	22	Toy
index	hi	16	16	2
index	lo	0	16	1
index	first	0	32	3
index	second	0	32	C
register	h0	0		0	0
register	h1	0		1	0
register	l0	0		2	0
register	l1	0		3	0
subregs	1:-4 2:-2	
register	r0	32	a		1
register	r1	32	a		1
subregs	3:-2 4:-1	1:-6 2:-4
register		64	a		2
class	gpr	32	4	a	3	5-6
class	pair	64	8	a	F	7
mask	saved	2-6/2
subtarget	toy	e-p:16:16-p1:32:32		6
opcodes	ADD OR	commutable	=gpr gpr@0 gpr			1:2	=
end
`

func TestTargetFromDescription(t *testing.T) {
	d, err := target.ParseDescription("toy", small)
	if err != nil {
		t.Fatal(err)
	}
	toy := target.FromDescription(d)
	mask, _ := toy.Mask("saved")
	got := fmt.Sprint(toy.FileSize(), toy.Phys("$h0").Spans, toy.Phys("$r0_r1").Spans, toy.Lanes("pair", "second_then_hi").Spans, mask.Always,
		toy.CalleeSaved(toy.Phys("$l0")), toy.CalleeSaved(toy.Phys("$l1")), toy.PointerBits(0), toy.PointerBits(1), toy.PointerBits(2), toy.Describe("OR").Bytes)
	if want := "8 [{2 2}] [{0 8}] [{6 2}] [{4 4}] false true 16 32 16 [4 4 4]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestBadDescriptions(t *testing.T) {
	for _, test := range []struct{ old, new, want string }{
		{"description 1", "description 2", `toy:1: want "mirfuzz description 1"`},
		{"end\n", "", "toy:20: it is cut short"},
		{"mask\t", "musk\t", `toy:18: no line starts with "musk"`},
		{"2-6/2", "2-8/2", `toy:18: "8" is no number from 2 to 7`},
		{"\t22\tToy", "\t22", `toy:2: "llvm" takes 2 fields, not 1`},
		{"gpr@0", "gpr@3", `toy:20: "3" is no number from 0 to 2`},
		{"1:-4 2:-2", "1:-4 2:0", "toy: register 5 cannot have register 5 as a subregister"},
		{"register\th0", "register\t", "toy: register 1: it has no name and no parts"},
	} {
		_, err := target.ParseDescription("toy", strings.Replace(small, test.old, test.new, 1))
		if err == nil || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("with %q: got %v, want %s", test.new, err, test.want)
		}
	}
}

// FuzzDescription wants no panic from whatever is accepted.
func FuzzDescription(f *testing.F) {
	f.Add(small)
	f.Fuzz(func(_ *testing.T, text string) {
		d, err := target.ParseDescription("fuzz", text)
		if err != nil {
			return
		}
		tg := target.FromDescription(d)
		tg.Fixed()
		for _, r := range d.Registers {
			tg.LiveInLoc(mir.LiveIn{Reg: "$" + r.Name, Mask: "0x1"})
		}
		for _, class := range d.Classes {
			for _, index := range d.Indices {
				tg.Lanes(class.Name, index.Name)
			}
		}
		for name := range d.Masks {
			tg.Mask(name)
		}
		for _, name := range d.Opcodes() {
			tg.Describe(name)
		}
	})
}

// BenchmarkFirstUse is what a command pays before it can look at a function.
func BenchmarkFirstUse(b *testing.B) {
	for _, tg := range target.All() {
		fresh := func() *target.Target {
			spec := *tg
			spec.Snapshots = target.EmbeddedSnapshots(os.DirFS(tg.Name))
			return target.New(spec)
		}
		b.Run(tg.Name+"/registers", func(b *testing.B) {
			for b.Loop() {
				fresh().FileSize()
			}
		})
		b.Run(tg.Name+"/opcodes", func(b *testing.B) {
			for b.Loop() {
				fresh().Describe("COPY")
			}
		})
	}
}
