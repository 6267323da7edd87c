package amdgpu

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

var testTarget = New()

const symbolAddress = 0x1000_0400

// A bench runs straight-line code for one thread.
type bench struct {
	thread int
	regs   target.Value
	memory map[uint64]word.Word
}

func newBench(thread int, regs map[string]uint64) *bench {
	b := &bench{thread, target.NewValue(testTarget.FileSize()), map[uint64]word.Word{}}
	for name, n := range regs {
		b.register(name).SetWord(word.Known(n))
	}
	return b
}

func (b *bench) register(name string) target.Value {
	s := testTarget.Phys("$" + name).Spans[0]
	return b.regs.Slice(s.Off, s.Len)
}

func (b *bench) Load(addr uint64, into target.Value) {
	for i := range into.Bits {
		w, stored := b.memory[addr+uint64(i)]
		if !stored {
			w.Poison = 0xFF
		}
		into.Slice(i, 1).SetWord(w)
	}
}

func (b *bench) Store(addr uint64, from target.Value) {
	for i := range from.Bits {
		b.memory[addr+uint64(i)] = from.Slice(i, 1).Word()
	}
}

func (*bench) JumpTarget(uint64, word.Word) word.Word { return word.Word{} }

// run returns the first fault.
func (b *bench) run(t *testing.T, cpu, text string) string {
	t.Helper()
	file, err := mir.Parse("test", "---\nname: f\nbody: |\n  bb.0:\n    "+strings.ReplaceAll(text, "\n", "\n    ")+"\n...\n")
	if err != nil {
		t.Fatal(err)
	}
	code := testTarget.Resolve(file.Funcs[0])
	conventions := testTarget.ABI(target.Context{Func: code.Func, CPU: cpu})
	for i := range code.Blocks[0].Instrs {
		in := &code.Blocks[0].Instrs[i]
		if in.Op == nil {
			t.Fatalf("%s has no meaning", in.Opcode)
		}
		x := &target.Exec{Instr: in, Memory: b, ABI: conventions, Thread: b.thread, Values: make([]target.Value, len(in.Ops))}
		for k, o := range in.Operands {
			if o.IsReg() {
				x.Values[k] = target.NewValue(o.Loc.Size)
				x.Values[k].Copy(b.register(o.Text[1:]))
			} else if strings.Contains(o.Text, "@") {
				_, addend, _ := strings.Cut(o.Text, " + ")
				n, _ := strconv.ParseUint(addend, 10, 32) // 0 if there is none
				in.Operands[k].Address = symbolAddress + n
			}
		}
		if in.Op.Eval(x); x.Fault != "" {
			return x.Fault
		}
		for k, o := range in.Operands {
			if o.IsDef() {
				b.register(o.Text[1:]).Copy(x.Values[k])
			}
		}
	}
	return ""
}

type regs = map[string]uint64

// The results are worked out by hand from AMD's manuals. The thread is number 2.
var meanings = []struct {
	text     string
	in, want regs
}{
	{"$vgpr0, $sgpr0_sgpr1 = V_ADD_CO_U32_e64 -1, 3, 0", nil, regs{"vgpr0": 2, "sgpr0_sgpr1": 4}},
	{"$vgpr0 = V_SUBBREV_U32_e32 5, $vgpr1, implicit-def $vcc, implicit $vcc", regs{"vgpr1": 5, "vcc": 4}, regs{"vgpr0": 0xFFFFFFFF, "vcc": 4}},
	{"$vgpr0, $vcc = V_ADDC_U32_e64 1, 2, $sgpr0_sgpr1, 0", regs{"sgpr0_sgpr1": 3}, regs{"vgpr0": 3, "vcc": 0}},
	{"$vgpr0 = V_SUB_U32_e64 1, 2, 1", regs{"vgpr0": 9}, regs{"vgpr0": 0}},
	{"$vgpr0 = V_ADD_I32_e64 2147483647, 2, 1", nil, regs{"vgpr0": 0x7FFFFFFF}},
	{"$vgpr0 = V_ADD_U16_e32 -3, $vgpr1", regs{"vgpr1": 0x70001}, regs{"vgpr0": 0xFFFE}},
	{"$vgpr0_vgpr1, $vcc = V_MAD_I64_I32_e64 -2, 3, 1, 0", nil, regs{"vgpr0_vgpr1": 1<<64 - 5, "vcc": 4}},
	{"$vgpr0 = V_MUL_HI_I32_I24_e32 16777215, $vgpr1", regs{"vgpr1": 1}, regs{"vgpr0": 0xFFFFFFFF}},
	{"$vgpr0 = V_BFE_I32_e64 3840, 8, 4", nil, regs{"vgpr0": 0xFFFFFFFF}},
	{"$vgpr0 = V_ALIGNBIT_B32_opsel_e64 0, 1, 0, 32, 0, 36, 0, 0", nil, regs{"vgpr0": 0x10000002}},
	{"$vgpr0 = V_PERM_B32_e64 $vgpr1, $vgpr2, $vgpr3", regs{"vgpr1": 0x88776655, "vgpr2": 0x44332211, "vgpr3": 0x0B0C0501}, regs{"vgpr0": 0xFF006622}},
	{"$vgpr0 = V_FFBH_I32_e32 -5\n$vgpr1 = V_FFBL_B32_e32 0", nil, regs{"vgpr0": 29, "vgpr1": 0xFFFFFFFF}},
	{"$vgpr0 = V_MED3_I32_e64 9, -4, 2", nil, regs{"vgpr0": 2}},
	{"$vgpr0 = V_MBCNT_LO_U32_B32_e64 -1, 10", nil, regs{"vgpr0": 12}},
	{"$vgpr0 = V_CNDMASK_B32_e64 0, 1, 1, 2, $vcc", regs{"vcc": 4}, regs{"vgpr0": 0x80000002}},
	{"$vgpr0 = V_ADD_U32_sdwa 16, $vgpr1, 0, $vgpr1, 0, 5, 0, 1, 0", regs{"vgpr1": 0xFF03}, regs{"vgpr0": 0x20000}},
	{"$vgpr0 = V_MOV_B32_sdwa 0, $vgpr1, 0, 1, 2, 5, implicit $vgpr0(tied-def 0)", regs{"vgpr0": 0x11111111, "vgpr1": 0x770000}, regs{"vgpr0": 0x11117711}},
	{"$vcc = V_CMP_LT_I16_sdwa 1, $vgpr1, 0, $vgpr2, 0, 0, 6", regs{"vgpr1": 0x80}, regs{"vcc": 4}},
	{"V_CMPX_NLT_F32_nosdst_e32 2143289344, $vgpr0, implicit-def $exec", nil, regs{"exec": 4}},
	{"$vcc = V_CMP_CLASS_F32_e64 1, 1, 16", nil, regs{"vcc": 4}},
	// -|2.0| * 3.0 * 0.5, and 2.0 + 3.0 clamped.
	{"$vgpr0 = V_MUL_F32_e64 3, 1073741824, 0, 1077936128, 0, 3", nil, regs{"vgpr0": 0xC0400000}},
	{"$vgpr0 = V_ADD_F32_e64 0, 1073741824, 0, 1077936128, 1, 0", nil, regs{"vgpr0": 0x3F800000}},
	{"$vgpr0 = V_CVT_F32_I32_e64 -2, 0, 1\n$vgpr1 = V_CVT_U32_F32_e64 1, $vgpr0, 0, 0", nil, regs{"vgpr0": 0xC0800000, "vgpr1": 4}},
	{"$vgpr0 = V_PK_SUB_I16 4, $vgpr1, 8, $vgpr2, 0, 0, 0, 0, 0", regs{"vgpr1": 0x90005, "vgpr2": 0x10002}, regs{"vgpr0": 0x40007}},
	{"$vgpr0 = V_FMA_MIX_F32 12, $vgpr1, 0, 1073741824, 8, $vgpr1, 0, 0, 0", regs{"vgpr1": 0x40003C00}, regs{"vgpr0": 0x40A00000}},
	{"$vgpr0, $vgpr1 = V_DUAL_MOV_B32_e32_X_LSHLREV_B32_e32_gfx11 $vgpr1, 3, $vgpr0", regs{"vgpr0": 1, "vgpr1": 5}, regs{"vgpr0": 5, "vgpr1": 8}},
	{"$sgpr0 = S_BFE_I32 240, 262148, implicit-def $scc", nil, regs{"sgpr0": 0xFFFFFFFF, "scc": 1}},
	{"$sgpr0 = S_SUBB_U32 1, 1, implicit-def $scc, implicit $scc", regs{"scc": 1}, regs{"sgpr0": 0xFFFFFFFF, "scc": 1}},
	{"$sgpr0 = S_MOVK_I32 65535\nS_CMPK_GT_U32 $sgpr0, 65535, implicit-def $scc", nil, regs{"sgpr0": 0xFFFFFFFF, "scc": 1}},
	{"$vcc = S_ANDN2_SAVEEXEC_B64 $vcc, implicit-def $exec, implicit-def $scc, implicit $exec", regs{"vcc": 6, "exec": 3}, regs{"vcc": 3, "exec": 4}},
	{"$vcc = SI_IF $vcc, %bb.0, implicit-def $exec, implicit $exec", regs{"vcc": 6, "exec": 3}, regs{"vcc": 1, "exec": 2}},
	{"$vcc = SI_ELSE $vcc, %bb.0, implicit-def $exec, implicit $exec", regs{"vcc": 1, "exec": 2}, regs{"vcc": 2, "exec": 1}},
	{
		"BUFFER_STORE_DWORD_OFFEN $vgpr0, $vgpr1, $sgpr0_sgpr1_sgpr2_sgpr3, $sgpr32, 4, 0, 0\n$vgpr2 = FLAT_LOAD_SBYTE $vgpr4_vgpr5, 15, 0\n$vgpr3 = SCRATCH_LOAD_SHORT_D16_HI_ST 14, 0, $vgpr1",
		regs{"vgpr0": 0x80112233, "vgpr1": 6, "sgpr32": 128, "vgpr4_vgpr5": scratchBase}, regs{"vgpr2": 0xFFFFFF80, "vgpr3": 0x80110006},
	},
	{
		"DS_WRITE2ST64_B32_gfx9 $vgpr0, $vgpr1, $vgpr2, 0, 1, 0\n$vgpr3 = DS_ADD_RTN_U32_gfx9 $vgpr0, $vgpr1, 256, 0\n$vgpr4_vgpr5 = DS_READ2_B32_gfx9 $vgpr0, 64, 0, 0",
		regs{"vgpr1": 1, "vgpr2": 2}, regs{"vgpr3": 2, "vgpr4_vgpr5": 1<<32 | 3},
	},
	{
		"GLOBAL_STORE_DWORD_SADDR $vgpr0, $vgpr3, $sgpr0_sgpr1, -4, 0\n$vgpr1 = GLOBAL_ATOMIC_CMPSWAP_RTN $vgpr4_vgpr5, $vgpr2_vgpr3, 0, 1\n$sgpr2 = S_LOAD_DWORD_IMM $sgpr0_sgpr1, 4, 0",
		regs{"vgpr0": 8, "vgpr2": 9, "vgpr3": 7, "sgpr0_sgpr1": 0x100, "vgpr4_vgpr5": 0x104}, regs{"vgpr1": 7, "sgpr2": 9},
	},
	{
		"$vgpr0 = V_WRITELANE_B32 7, 41, $vgpr0\n$vgpr1 = V_MOV_B32_e32 $vgpr0\n$vgpr0 = V_WRITELANE_B32 8, 41, $vgpr0\n$vgpr0 = V_WRITELANE_B32 9, 1, $vgpr0\n" +
			"$sgpr0 = V_READLANE_B32 $vgpr1, 41\n$sgpr1 = V_READLANE_B32 $vgpr0, 41\n$sgpr2 = V_READLANE_B32 $vgpr0, 1",
		nil, regs{"sgpr0": 7, "sgpr1": 8, "sgpr2": 9},
	},
}

func TestMeanings(t *testing.T) {
	for _, test := range meanings {
		b := newBench(2, test.in)
		if fault := b.run(t, "gfx900", test.text); fault != "" {
			t.Errorf("%s: %s", test.text, fault)
		}
		for name, want := range test.want {
			if got := b.register(name).Word(); got != word.Known(want) {
				t.Errorf("%s: $%s = %#x, want %#x", test.text, name, got, want)
			}
		}
	}
}

func TestPCRelativeAddressSurvivesExpansion(t *testing.T) {
	b := newBench(0, nil)
	fault := b.run(t, "gfx900", `$sgpr0_sgpr1 = SI_PC_ADD_REL_OFFSET target-flags(amdgpu-rel32-lo) @f, target-flags(amdgpu-rel32-hi) @f
$sgpr2_sgpr3 = S_GETPC_B64
$sgpr2 = S_ADD_U32 $sgpr2, target-flags(amdgpu-rel32-lo) @f + 4, implicit-def $scc
$sgpr3 = S_ADDC_U32 $sgpr3, target-flags(amdgpu-rel32-hi) @f + 12, implicit-def $scc, implicit $scc`)
	if before, after := b.register("sgpr0_sgpr1").Word(), b.register("sgpr2_sgpr3").Word(); fault != "" || before != after || before.Bits != symbolAddress {
		t.Errorf("the pseudo gives %#x, and its expansion %#x %s", before, after, fault)
	}
}

// TestSourcesAreWhereLLVMHasThem holds the rule that finds a VOP3's modifiers against LLVM's description.
func TestSourcesAreWhereLLVMHasThem(t *testing.T) {
	v := vectorISA{new(target.ISA), map[string]*operation{}}
	addIntegers(v)
	addFloats(v)
	addVectorCompares(v)
	checked := 0
	for name, op := range v.operations {
		for _, suffix := range []string{"_e64", "_t16_e64", "_fake16_e64", "_opsel_e64"} {
			d := testTarget.Describe(name + suffix)
			if d == nil || v.Lookup(name+suffix) == nil {
				continue
			}
			checked++
			first, masks := 1, 0
			if op.carry != nil && !strings.HasSuffix(name, "_I32") || strings.HasPrefix(name, "V_MAD_I64") {
				first = 2
			}
			if op.selects != nil && !op.onlyVCC {
				masks = 1
			}
			var want, got []int
			for i := first; i < len(d.Bytes); i++ {
				if d.Bytes[i] > 0 {
					want = append(want, i)
				}
			}
			modified := op.modified(len(d.Bytes) - first - masks)
			for k := range op.sources {
				got = append(got, first+k+min(k+1, modified))
			}
			if len(want) < len(got) || !slices.Equal(got, want[:len(got)]) {
				t.Errorf("%s has its sources at %v, and LLVM has registers at %v", name+suffix, got, want)
			}
		}
	}
	if checked < 400 {
		t.Errorf("only %d opcodes were checked", checked)
	}
}

func BenchmarkSemantics(b *testing.B) {
	for b.Loop() {
		semantics()
	}
}
