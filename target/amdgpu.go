package target

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// The register array of AMDGPU: four banks of 32-bit registers, then the special ones.
const (
	sgprBase    = 0
	vgprBase    = sgprBase + 4*106
	agprBase    = vgprBase + 4*256
	ttmpBase    = agprBase + 4*256
	specialBase = ttmpBase + 4*16
)

func amdgpu() *Target {
	pipelines := append(commonPipelines(10, 4),
		Pipeline{Name: "fold-operands", Doc: "folding of immediates and copies into operands", Form: SSA, Args: runPass("si-fold-operands")})
	return &Target{
		Name:   "amdgpu",
		Arches: []string{"amdgcn"},
		CPUs: []CPU{
			{Name: "gfx900", Has: strings.Fields("gfx9 mac wave64"), Like: strings.Fields("gfx902 gfx904 gfx906 gfx909 gfx90c")},
			{Name: "gfx908", Has: strings.Fields("gfx9 mac fmac wave64 agprs")},
			{Name: "gfx90a", Has: strings.Fields("gfx9 mac fmac wave64 agprs aligned")},
			{Name: "gfx942", Has: strings.Fields("gfx9 fmac wave64 agprs aligned"), Like: strings.Fields("gfx94 gfx95")},
			{Name: "gfx1010", Has: strings.Fields("gfx9 mac fmac two-scalars"), Like: strings.Fields("gfx101")},
			{Name: "gfx1250", Has: strings.Fields("gfx9 fmac aligned"), Like: strings.Fields("gfx125")},
			{Name: "gfx1030", Has: strings.Fields("gfx9 fmac two-scalars"), Like: strings.Fields("gfx1")},
		},
		Pipelines: onCPUs(pipelines, func(form Form) []string {
			switch form {
			case Virtual:
				return []string{"gfx900", "gfx908", "gfx90a"}
			case SSA:
				return []string{"gfx900", "gfx908", "gfx90a", "gfx1010"}
			}
			return []string{"gfx908", "gfx900", "gfx90a", "gfx1010"}
		}),
		Features: []Feature{
			{"sgprs", "scalar registers and their tuples", Selected},
			{"agprs", "accumulation registers and their tuples", Selected},
			{"compares", "compares, and the selects and copies that read SCC and VCC", Selected},
		},
		Shapes: amdgpuShapes(),
		Header: [][2]string{{"machineFunctionInfo", `
  isEntryFunction: true
  scratchRSrcReg: '$sgpr96_sgpr97_sgpr98_sgpr99'
  stackPtrOffsetReg: '$sgpr32'`}},
		Ballast: amdgpuBallast(),
		Flow: func(Form) Flow {
			return Flow{Jump: "S_BRANCH %bb.0", Return: "S_ENDPGM 0", Branches: each("$scc = OPAQUE\nS_CBRANCH_SCC# %bb.0, implicit $scc", "1 0")}
		},
		FileSize:  specialBase + 96,
		classes:   amdgpuClasses,
		classSize: amdgpuClassSize,
		subreg:    amdgpuSubreg,
		phys:      amdgpuPhys,
		// A 16-bit half and a lane mask are copied to and from whole registers.
		copyOK: func(dst, src *Operand) bool {
			return min(dst.Loc.Size, src.Loc.Size) < 4 || dst.Role == Status || src.Role == Status
		},
		pointer: func(space int) int {
			if slices.Contains([]int{2, 3, 5, 6}, space) {
				return 32
			}
			return 64
		},
		opcodes: amdgpuOpcodes(),
		masks:   amdgpuMasks(),
		spare:   []string{"$vgpr32", "$vgpr63", "$vgpr127", "$vgpr255"},
		fixed:   each("$#", "exec mode flat_scr sp_reg fp_reg private_rsrc_reg src_shared_base src_private_base sgpr_null64"),
	}
}

var amdgpuBanks = []struct {
	name        string
	base, count int
}{{"sgpr", sgprBase, 106}, {"vgpr", vgprBase, 256}, {"agpr", agprBase, 256}, {"ttmp", ttmpBase, 16}}

var amdgpuSpecials = map[string]struct {
	off, size int
	role      Role
}{
	"exec": {0, 8, Mode}, "exec_lo": {0, 4, Mode}, "exec_hi": {4, 4, Mode},
	"vcc": {8, 8, Status}, "vcc_lo": {8, 4, Status}, "vcc_hi": {12, 4, Status},
	"flat_scr": {16, 8, Mode}, "flat_scr_lo": {16, 4, Mode}, "flat_scr_hi": {20, 4, Mode},
	"m0": {24, 4, Data}, "mode": {28, 4, Mode}, "scc": {32, 1, Status},
	"sp_reg": {36, 4, Mode}, "fp_reg": {40, 4, Mode}, "lds_direct": {44, 4, Mode}, "private_rsrc_reg": {48, 16, Mode},
	"xnack_mask": {64, 8, Mode}, "xnack_mask_lo": {64, 4, Mode}, "xnack_mask_hi": {68, 4, Mode},
	"src_shared_base": {72, 8, Mode}, "src_private_base": {80, 8, Mode},
	"sgpr_null": {88, 4, Zero}, "sgpr_null64": {88, 8, Zero}, "m0_lo16": {24, 2, Data}, "m0_hi16": {26, 2, Data},
}

// amdgpuRun reads "vgpr2_vgpr3", "sub1_sub2" or "sub1_hi16" as bytes from the first of count lanes.
func amdgpuRun(name, prefix string, count int) (s Span, ok bool) {
	parts := strings.Split(name, "_")
	first, ok := numbered(parts[0], prefix, count)
	switch {
	case len(parts) == 2 && parts[1] == "lo16":
		return Span{4 * first, 2}, ok
	case len(parts) == 2 && parts[1] == "hi16":
		return Span{4*first + 2, 2}, ok
	}
	return Span{4 * first, 4 * len(parts)}, ok && first+len(parts) <= count && name == tupleName(prefix, first, len(parts))
}

func amdgpuPhys(name string) *PhysReg {
	if s, ok := amdgpuSpecials[name]; ok {
		return &PhysReg{*run(specialBase+s.off, s.size), "sgpr", s.role}
	}
	for _, bank := range amdgpuBanks {
		if s, ok := amdgpuRun(name, bank.name, bank.count); ok {
			return &PhysReg{Loc: *run(bank.base+s.Off, s.Len), Bank: bank.name}
		}
	}
	return nil
}

func amdgpuSubreg(_, index string, size int) *Loc {
	if strings.HasPrefix(index, "lo16") || strings.HasPrefix(index, "hi16") {
		index = "sub0_" + strings.Replace(index, "lo16_hi16", "lo16_sub0_hi16", 1)
	}
	if s, ok := amdgpuRun(index, "sub", size/4); ok {
		return run(s.Off, s.Len)
	}
	// TableGen names a run that has no index of its own by all its halves.
	loc := &Loc{}
	for half := range slices.Chunk(strings.Split(index, "_"), 2) {
		s, ok := amdgpuRun(strings.Join(half, "_"), "sub", size/4)
		if !ok || s.Len != 2 {
			return nil
		}
		loc.addLane(s.Off, 2, 2)
	}
	return loc
}

var amdgpuClassBanks = map[string]string{"sgpr": "sgpr", "sreg": "sgpr", "vgpr": "vgpr", "vreg": "vgpr", "agpr": "agpr", "areg": "agpr", "av": "av", "vs": "vs"}

// amdgpuClassSize reads the bank and width that every class's name starts with, synthesized ones too.
func amdgpuClassSize(name string) (bank string, size int) {
	parts := strings.SplitN(strings.TrimPrefix(strings.TrimPrefix(name, "gfx_"), "ccr_"), "_", 3)
	if bank = amdgpuClassBanks[parts[0]]; bank == "" || len(parts) < 2 {
		return "", 0
	}
	width, ok := numbered(strings.TrimPrefix(parts[1], "lo"), "", 1025)
	if !ok || width%16 != 0 {
		return "", 0
	}
	return bank, width / 8
}

// amdgpuClasses returns the tuples of each bank. The physical registers are few and low, so that
// tuples overlap often and those that llc reserves stay free.
func amdgpuClasses(cpu CPU) []*Class {
	var classes []*Class
	align := map[*Class]int{}
	for _, bank := range []string{"vgpr", "sgpr", "agpr"} {
		for _, lanes := range []int{1, 2, 3, 4, 5, 6, 8, 16} {
			if bank == "agpr" && !cpu.can("agprs") {
				continue
			}
			c, step := amdgpuClass(bank, lanes, cpu)
			first := 0
			if bank == "sgpr" {
				first = 8
			}
			for i := first; i+lanes <= first+max(12, lanes+4); i += step {
				c.Regs = append(c.Regs, "$"+tupleName(bank, i, lanes))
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
				c.Subs = append(c.Subs, Sub{tupleName("sub", i, other.Lanes), other, run(4*i, other.Bytes)})
			}
		}
	}
	return classes
}

// amdgpuClass returns a class, and the number that its first register's must be a multiple of.
func amdgpuClass(bank string, lanes int, cpu CPU) (c *Class, align int) {
	c, align = &Class{Bank: bank, Lanes: lanes, Bytes: 4 * lanes, Forms: Selected}, 1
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
	if bank != "sgpr" && lanes > 1 && cpu.can("aligned") {
		c.Asm, align = c.Asm+"_Align2", 2
	}
	if c.Name = strings.ToLower(c.Asm); bank != "vgpr" {
		c.Feature = bank + "s"
	}
	return c, align
}

// amdgpuBallast is the VGPRs from 20 of the 64 that a function has by default, less the two that
// one release or another reserves for copies between AGPRs.
func amdgpuBallast() []string {
	var regs []string
	for _, s := range []Span{{20, 4}, {24, 8}, {33, 1}, {34, 16}, {50, 8}, {58, 4}, {62, 1}} {
		regs = append(regs, "$"+tupleName("vgpr", s.Off, s.Len))
	}
	return regs
}

// amdgpuMasks gives the C calling convention's mask, under both of its names. The callee saves
// every other group of eight VGPRs from 40, all from 32 before LLVM 11, and since LLVM 21 only
// some of the SGPRs from 30. From gfx90a on, it saves the AGPRs from 32 too.
func amdgpuMasks() map[string]Mask {
	m := Mask{
		Always: []Span{{sgprBase + 4*32, 4 * 8}},
		Ever:   []Span{{sgprBase + 4*30, 4 * 76}},
	}
	for first := 40; first < 256; first += 16 {
		m.Always = append(m.Always, Span{vgprBase + 4*first, 4 * 8})
	}
	old := Mask{m.Always, append(slices.Clone(m.Ever), Span{vgprBase + 4*32, 4 * 224})}
	m.Ever = append(m.Ever, m.Always[1:]...)
	withAGPRs := func(m Mask) Mask {
		agprs := []Span{{agprBase + 4*32, 4 * 224}}
		return Mask{slices.Concat(m.Always, agprs), slices.Concat(m.Ever, agprs)}
	}
	return map[string]Mask{
		"csr_amdgpu": m, "csr_amdgpu_gfx90ainsts": withAGPRs(m),
		"csr_amdgpu_highregs": old, "csr_amdgpu_highregs_with_agprs": withAGPRs(old),
	}
}
