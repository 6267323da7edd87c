// Package amdgpu holds what LLVM's description of AMDGPU cannot tell: what its opcodes compute, the shapes
// that the generator uses, and the pipelines that are worth running.
package amdgpu

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/target"
)

// The register array of AMDGPU: four banks of 32-bit registers, then the special ones.
const (
	sgprBase    = 0
	vgprBase    = sgprBase + 4*106
	agprBase    = vgprBase + 4*256
	ttmpBase    = agprBase + 4*256
	specialBase = ttmpBase + 4*16
)

// New returns the target.
func New() *target.Target {
	pipelines := append(target.CommonPipelines(10, 4),
		target.Pipeline{Name: "fold-operands", Doc: "folding of immediates and copies into operands", Form: target.SSA, Args: target.RunPass("si-fold-operands")})
	isa := semantics()
	t := &target.Target{
		Name:   "amdgpu",
		Arches: []string{"amdgcn"},
		CPUs: []target.CPU{
			{Name: "gfx900", Has: strings.Fields("gfx9 mac wave64"), Like: strings.Fields("gfx902 gfx904 gfx906 gfx909 gfx90c")},
			{Name: "gfx908", Has: strings.Fields("gfx9 mac fmac wave64 agprs")},
			{Name: "gfx90a", Has: strings.Fields("gfx9 mac fmac wave64 agprs aligned")},
			{Name: "gfx942", Has: strings.Fields("gfx9 fmac wave64 agprs aligned"), Like: strings.Fields("gfx94 gfx95")},
			{Name: "gfx1010", Has: strings.Fields("gfx9 mac fmac two-scalars"), Like: strings.Fields("gfx101")},
			{Name: "gfx1250", Has: strings.Fields("gfx9 fmac aligned"), Like: strings.Fields("gfx125")},
			{Name: "gfx1030", Has: strings.Fields("gfx9 fmac two-scalars"), Like: strings.Fields("gfx1")},
		},
		Pipelines: target.OnCPUs(pipelines, func(form target.Form) []string {
			switch form {
			case target.Virtual:
				return []string{"gfx900", "gfx908", "gfx90a"}
			case target.SSA:
				return []string{"gfx900", "gfx908", "gfx90a", "gfx1010"}
			}
			return []string{"gfx908", "gfx900", "gfx90a", "gfx1010"}
		}),
		Features: []target.Feature{
			{Name: "sgprs", Doc: "scalar registers and their tuples", Forms: target.Selected},
			{Name: "agprs", Doc: "accumulation registers and their tuples", Forms: target.Selected},
			{Name: "compares", Doc: "compares, and the selects and copies that read SCC and VCC", Forms: target.Selected},
		},
		Shapes: isa.Shapes,
		Header: [][2]string{{"machineFunctionInfo", `
  isEntryFunction: true
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
  stackPtrOffsetReg: '$sgpr32'`}},
		Ballast: ballast(),
		Flow: func(target.Form) target.Flow {
			return target.Flow{Jump: "S_BRANCH %bb.0", Return: "S_ENDPGM 0", Branches: target.Each("$scc = OPAQUE\nS_CBRANCH_SCC# %bb.0, implicit $scc", "1 0")}
		},
		FileSize:         specialBase + 96,
		GeneratorClasses: amdgpuClasses,
		ClassSize:        classSize,
		Subreg:           subreg,
		LookupPhys:       phys,
		// A 16-bit half and a lane mask are copied to and from whole registers.
		CopyOK: func(dst, src *target.Operand) bool {
			return min(dst.Loc.Size, src.Loc.Size) < 4 || dst.Role == target.Status || src.Role == target.Status
		},
		PointerBits: func(space int) int {
			if slices.Contains([]int{2, 3, 5, 6}, space) {
				return 32
			}
			return 64
		},
		Semantics:  isa,
		Masks:      masks(),
		SpareNames: []string{"$vgpr32", "$vgpr63", "$vgpr127", "$vgpr255"},
		FixedNames: target.Each("$#", "exec mode flat_scr sp_reg fp_reg private_rsrc_reg src_shared_base src_private_base sgpr_null64"),
	}
	t.ABI = func(c target.Context) *target.ABI { return abi(t, c) }
	return t
}

var banks = []struct {
	name        string
	base, count int
}{{"sgpr", sgprBase, 106}, {"vgpr", vgprBase, 256}, {"agpr", agprBase, 256}, {"ttmp", ttmpBase, 16}}

var specials = map[string]struct {
	off, size int
	role      target.Role
}{
	"exec": {0, 8, target.Mode}, "exec_lo": {0, 4, target.Mode}, "exec_hi": {4, 4, target.Mode},
	"vcc": {8, 8, target.Status}, "vcc_lo": {8, 4, target.Status}, "vcc_hi": {12, 4, target.Status},
	"flat_scr": {16, 8, target.Mode}, "flat_scr_lo": {16, 4, target.Mode}, "flat_scr_hi": {20, 4, target.Mode},
	"m0": {24, 4, target.Data}, "mode": {28, 4, target.Mode}, "scc": {32, 1, target.Status},
	"sp_reg": {36, 4, target.Mode}, "fp_reg": {40, 4, target.Mode}, "lds_direct": {44, 4, target.Mode}, "private_rsrc_reg": {48, 16, target.Mode},
	"xnack_mask": {64, 8, target.Mode}, "xnack_mask_lo": {64, 4, target.Mode}, "xnack_mask_hi": {68, 4, target.Mode},
	"src_shared_base": {72, 8, target.Mode}, "src_private_base": {80, 8, target.Mode},
	"sgpr_null": {88, 4, target.Zero}, "sgpr_null64": {88, 8, target.Zero}, "m0_lo16": {24, 2, target.Data}, "m0_hi16": {26, 2, target.Data},
}

// run reads "vgpr2_vgpr3", "sub1_sub2" or "sub1_hi16" as bytes from the first of count lanes.
func run(name, prefix string, count int) (s target.Span, ok bool) {
	parts := strings.Split(name, "_")
	first, ok := target.Numbered(parts[0], prefix, count)
	switch {
	case len(parts) == 2 && parts[1] == "lo16":
		return target.Span{Off: 4 * first, Len: 2}, ok
	case len(parts) == 2 && parts[1] == "hi16":
		return target.Span{Off: 4*first + 2, Len: 2}, ok
	}
	return target.Span{Off: 4 * first, Len: 4 * len(parts)}, ok && first+len(parts) <= count && name == target.TupleName(prefix, first, len(parts))
}

func phys(name string) *target.PhysReg {
	if s, ok := specials[name]; ok {
		return &target.PhysReg{Loc: *target.Run(specialBase+s.off, s.size), Bank: "sgpr", Role: s.role}
	}
	for _, bank := range banks {
		if s, ok := run(name, bank.name, bank.count); ok {
			return &target.PhysReg{Loc: *target.Run(bank.base+s.Off, s.Len), Bank: bank.name}
		}
	}
	return nil
}

func subreg(_, index string, size int) *target.Loc {
	if strings.HasPrefix(index, "lo16") || strings.HasPrefix(index, "hi16") {
		index = "sub0_" + strings.Replace(index, "lo16_hi16", "lo16_sub0_hi16", 1)
	}
	if s, ok := run(index, "sub", size/4); ok {
		return target.Run(s.Off, s.Len)
	}
	// TableGen names a run that has no index of its own by all its halves.
	loc := &target.Loc{}
	for half := range slices.Chunk(strings.Split(index, "_"), 2) {
		s, ok := run(strings.Join(half, "_"), "sub", size/4)
		if !ok || s.Len != 2 {
			return nil
		}
		loc.AddLane(s.Off, 2, 2)
	}
	return loc
}

var classBanks = map[string]string{"sgpr": "sgpr", "sreg": "sgpr", "vgpr": "vgpr", "vreg": "vgpr", "agpr": "agpr", "areg": "agpr", "av": "av", "vs": "vs"}

// classSize reads the bank and width that every class's name starts with, synthesized ones too.
func classSize(name string) (bank string, size int) {
	parts := strings.SplitN(strings.TrimPrefix(strings.TrimPrefix(name, "gfx_"), "ccr_"), "_", 3)
	if bank = classBanks[parts[0]]; bank == "" || len(parts) < 2 {
		return "", 0
	}
	width, ok := target.Numbered(strings.TrimPrefix(parts[1], "lo"), "", 1025)
	if !ok || width%16 != 0 {
		return "", 0
	}
	return bank, width / 8
}

// amdgpuClasses returns the tuples of each bank. The physical registers are few and low, so that
// tuples overlap often and those that llc reserves stay free.
func amdgpuClasses(cpu target.CPU) []*target.Class {
	var classes []*target.Class
	align := map[*target.Class]int{}
	for _, bank := range []string{"vgpr", "sgpr", "agpr"} {
		for _, lanes := range []int{1, 2, 3, 4, 5, 6, 8, 16} {
			if bank == "agpr" && !cpu.Can("agprs") {
				continue
			}
			c, step := class(bank, lanes, cpu)
			first := 0
			if bank == "sgpr" {
				first = 8
			}
			for i := first; i+lanes <= first+max(12, lanes+4); i += step {
				c.Regs = append(c.Regs, "$"+target.TupleName(bank, i, lanes))
			}
			classes, align[c] = append(classes, c), step
		}
	}
	for _, c := range classes {
		for _, other := range classes {
			if other.Lanes == c.Lanes && (c.Bank != "sgpr" || other.Bank == "sgpr") {
				c.From = append(c.From, other)
			}
			for i := 0; other.Bank == c.Bank && other.Lanes < c.Lanes && i+other.Lanes <= c.Lanes; i += align[other] {
				c.Subs = append(c.Subs, target.Sub{Index: target.TupleName("sub", i, other.Lanes), Class: other, Loc: target.Run(4*i, other.Bytes)})
			}
		}
	}
	return classes
}

// class returns a class, and the number that its first register's must be a multiple of.
func class(bank string, lanes int, cpu target.CPU) (c *target.Class, align int) {
	c, align = &target.Class{Bank: bank, Lanes: lanes, Bytes: 4 * lanes, Forms: target.Selected}, 1
	width, letter := strconv.Itoa(32*lanes), strings.ToUpper(bank[:1])
	switch {
	case bank == "sgpr" && lanes == 1:
		c.Asm, c.Subclasses = "SReg_32", []string{"sgpr_32", "sreg_32_xm0"}
	case bank == "sgpr" && lanes == 2:
		c.Asm, c.Subclasses, align = "SReg_64", []string{"sgpr_64", "sreg_64_xexec"}, 2
	case bank == "sgpr":
		c.Asm, align = "SGPR_"+width, 4
	case lanes == 1:
		c.Asm = letter + "GPR_32"
	default:
		c.Asm = fmt.Sprintf("%sReg_%s", letter, width)
	}
	c.Key = strings.ToLower(c.Asm)
	if bank != "sgpr" && lanes > 1 && cpu.Can("aligned") {
		c.Asm, align = c.Asm+"_Align2", 2
	}
	if c.Name = strings.ToLower(c.Asm); bank != "vgpr" {
		c.Feature = bank + "s"
	}
	return c, align
}

// ballast is the VGPRs from 20 of the 64 that a function has by default, less the two that
// one release or another reserves for copies between AGPRs.
func ballast() []string {
	var regs []string
	for _, s := range []target.Span{{Off: 20, Len: 4}, {Off: 24, Len: 8}, {Off: 33, Len: 1}, {Off: 34, Len: 16}, {Off: 50, Len: 8}, {Off: 58, Len: 4}, {Off: 62, Len: 1}} {
		regs = append(regs, "$"+target.TupleName("vgpr", s.Off, s.Len))
	}
	return regs
}

// masks gives the C calling convention's mask, under both of its names. The callee saves
// every other group of eight VGPRs from 40, all from 32 before LLVM 11, and since LLVM 21 only
// some of the SGPRs from 30. From gfx90a on, it saves the AGPRs from 32 too.
func masks() map[string]target.Mask {
	m := target.Mask{
		Always: []target.Span{{Off: sgprBase + 4*32, Len: 4 * 8}},
		Ever:   []target.Span{{Off: sgprBase + 4*30, Len: 4 * 76}},
	}
	for first := 40; first < 256; first += 16 {
		m.Always = append(m.Always, target.Span{Off: vgprBase + 4*first, Len: 4 * 8})
	}
	old := target.Mask{Always: m.Always, Ever: append(slices.Clone(m.Ever), target.Span{Off: vgprBase + 4*32, Len: 4 * 224})}
	m.Ever = append(m.Ever, m.Always[1:]...)
	withAGPRs := func(m target.Mask) target.Mask {
		agprs := []target.Span{{Off: agprBase + 4*32, Len: 4 * 224}}
		return target.Mask{Always: slices.Concat(m.Always, agprs), Ever: slices.Concat(m.Ever, agprs)}
	}
	return map[string]target.Mask{
		"csr_amdgpu": m, "csr_amdgpu_gfx90ainsts": withAGPRs(m),
		"csr_amdgpu_highregs": old, "csr_amdgpu_highregs_with_agprs": withAGPRs(old),
	}
}
