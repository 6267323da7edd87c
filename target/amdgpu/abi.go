package amdgpu

import (
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

const (
	linkName = "$sgpr30_sgpr31"
	// calleeFrame is the offset in scratch memory at which a callable function's frame starts. A kernel's
	// starts at 0. LLVM counts on an offset being below 2^17.
	calleeFrame = 0x4000
)

// A variant is what the meaning of an instruction depends on, besides its operands.
type variant struct {
	// generation is 9 for gfx90a, and 11 for gfx1100.
	generation int
	// wave is the number of threads in a wave.
	wave int
	// flatScratch says that the stack pointer counts a thread's bytes, not the wave's.
	flatScratch bool
	// scratchDescriptor is the register that holds the descriptor of scratch memory.
	scratchDescriptor string
	// recent says that LLVM 12 or later printed the function.
	recent bool
}

var defaultVariant = variant{generation: 9, wave: 64, scratchDescriptor: "$sgpr0_sgpr1_sgpr2_sgpr3"}

func variantOf(x *target.Exec) *variant {
	if v, ok := x.ABI.Variant.(*variant); ok {
		return v
	}
	return &defaultVariant
}

// generations are those of the CPUs that do not have one in their name. With no CPU, llc takes the oldest.
var generations = map[string]int{
	"generic": 6, "tahiti": 6, "pitcairn": 6, "verde": 6, "oland": 6, "hainan": 6,
	"generic-hsa": 7, "kaveri": 7, "hawaii": 7, "kabini": 7, "mullins": 7, "bonaire": 7,
	"carrizo": 8, "iceland": 8, "tonga": 8, "fiji": 8, "polaris10": 8, "polaris11": 8, "stoney": 8, "tongapro": 8,
}

func generation(c target.Context) int {
	if c.CPU == "" && c.Triple != "" {
		c.CPU = "generic"
	}
	if n, ok := generations[c.CPU]; ok {
		return n
	}
	digits, _, generic := strings.Cut(strings.TrimPrefix(c.CPU, "gfx"), "-")
	if !generic && len(digits) > 2 {
		digits = digits[:len(digits)-2]
	}
	if n, err := strconv.Atoi(digits); err == nil {
		return n
	}
	return defaultVariant.generation
}

// hasFeature reports whether the last mention of a feature turns it on, or gives a default if there is none.
func hasFeature(c target.Context, name string, otherwise bool) bool {
	for feature := range strings.SplitSeq(c.Features, ",") {
		if len(feature) > 0 && feature[1:] == name {
			otherwise = feature[0] == '+'
		}
	}
	return otherwise
}

func newVariant(c target.Context, info mir.Entry) *variant {
	v := defaultVariant
	v.generation, v.recent = generation(c), info.Get("occupancy") != ""
	if v.generation >= 10 && !hasFeature(c, "wavefrontsize64", false) {
		v.wave = 32
	}
	architected := v.generation >= 11 || strings.HasPrefix(c.CPU, "gfx94") || strings.HasPrefix(c.CPU, "gfx95") || c.CPU == "gfx9-4-generic"
	v.flatScratch = architected || v.generation >= 9 && hasFeature(c, "enable-flat-scratch", false)
	if name := info.Get("scratchRSrcReg"); name != "" {
		v.scratchDescriptor = name
	}
	return &v
}

// abi gives the conventions of a kernel, a shader or a callable function.
func abi(t *target.Target, c target.Context) *target.ABI {
	var info mir.Entry
	if field := c.Func.Field("machineFunctionInfo"); field != nil {
		info = mir.Entry(field.Text)
	}
	v := newVariant(c, info)
	a := &target.ABI{
		PointerBytes: 8, StackPointerBytes: 4, StackPointer: t.Phys("$sgpr32"), StackTop: scratchBase, Scale: uint64(v.wave), GrowsUp: true,
		Mask: t.Phys("$exec"), ThreadBanks: []string{"vgpr", "agpr", "av"}, Variant: v,
		Restored: t.Phys("$sgpr33"), // the frame pointer, which the masks that are computed for a callee leave out
		Presets:  []target.Preset{{Reg: t.Phys("$src_private_base"), Value: scratchBase}, {Reg: t.Phys("$src_shared_base"), Value: ldsBase}},
	}
	if v.flatScratch {
		a.Scale = 1
	}
	if name := info.Get("stackPtrOffsetReg"); name == "" {
		a.StackPointer = t.Phys("$sp_reg")
	} else if r := t.Phys(name); r != nil {
		a.StackPointer = r
	}
	if info.Get("isEntryFunction") == "true" || endsProgram(c.Func) || strings.HasPrefix(c.Convention, "amdgpu_cs_chain") {
		a.OwnsStack = true
		return a
	}
	a.StackTop += calleeFrame
	a.RedZone = 1<<17 - calleeFrame // a function that makes no call leaves the stack pointer where it is
	a.Link = t.Phys(linkName)
	a.Preserved = "csr_amdgpu"
	if c.Convention == "amdgpu_gfx" {
		a.Preserved = "csr_amdgpu_si_gfx"
	}
	if t.CPU(c.CPU).Can("aligned agprs") {
		a.Preserved += "_gfx90ainsts"
	}
	return a
}

func endsProgram(f *mir.Func) bool {
	for in := range f.Instrs {
		if in.Opcode == "S_ENDPGM" || in.Opcode == "SI_RETURN_TO_EPILOG" {
			return true
		}
	}
	return false
}
