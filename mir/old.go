package mir

import (
	"slices"
	"strings"
)

// Graph is NewGraph with barriers told by their names.
func (f *Func) Graph() Graph { return NewGraph(f, (*Instr).IsBarrier) }

// SplitWebs is the function SplitWebs with barriers told by their names.
func (f *Func) SplitWebs() { SplitWebs(f, f.Graph()) }

// The opcodes after which control never goes on, as LLVM's targets name them.
var (
	barriers        = strings.Fields(`B BR G_BR G_BRINDIRECT G_BRJT S_BRANCH J BA tB t2B PseudoBR PseudoBRIND BLR BLR8 BCTR BCTR8 Return J2_jump J2_jumpr JMP`)
	barrierPrefixes = strings.Fields(`RET ERET IRET TCRETURN TAILJMP JMP_ JMP32 JMP64 S_ENDPGM S_SETPC_B64 SI_RETURN SI_TCRETURN
		BX_RET tBX_RET tPOP_RET LDMIA_RET t2LDMIA_RET PseudoRET PseudoTAIL PseudoReturn RetRA PS_jmpret`)
)

// IsBarrier reports whether in is an unconditional branch or a return. It goes by the opcode's
// name, so for a target that it does not know, have llc print the successors first.
func (in *Instr) IsBarrier() bool {
	return slices.Contains(barriers, in.Opcode) ||
		slices.ContainsFunc(barrierPrefixes, func(p string) bool { return strings.HasPrefix(in.Opcode, p) })
}

// IsTerminator reports whether in belongs at the end of its block, as far as its name and operands tell.
func (in *Instr) IsTerminator() bool {
	return strings.HasSuffix(in.Opcode, "_term") || strings.HasSuffix(in.Opcode, "_TERMINATOR") || in.IsBranch() || in.IsBarrier()
}

// DropDefaults is the function DropDefaults with the targets' defaults built in.
func (file *File) DropDefaults() {
	DropDefaults(file, func(file *File, key, value string) bool {
		if key == "machineFunctionInfo" {
			return value == "" && !strings.Contains(file.IR, "amdgpu_")
		}
		if value == "" || value == "false" {
			return !oldFalseMatters[key]
		}
		return oldDefaults[key+"="+value]
	})
}

var oldDefaults = setOf(`stackSize=0 offsetAdjustment=0 maxAlignment=0 maxAlignment=1 maxCallFrameSize=4294967295
	cvBytesOfCalleeSavedRegisters=0 localFrameSize=0 type=default stack-id=default stack-id=0 callee-saved-restored=true
	explicitKernArgSize=0 maxKernArgAlign=0 maxKernArgAlign=1 ldsSize=0 gdsSize=0 dynLDSAlign=1 bytesInStackArgArea=0
	numWaveDispatchSGPRs=0 numWaveDispatchVGPRs=0 scratchRSrcReg=$private_rsrc_reg frameOffsetReg=$fp_reg
	stackPtrOffsetReg=$sp_reg returnsVoid=true psInputAddr=0 psInputEnable=0 maxMemoryClusterDWords=8 ieee=true
	dx10-clamp=true fp32-input-denormals=true fp32-output-denormals=true fp64-fp16-input-denormals=true
	fp64-fp16-output-denormals=true highBitsOf32BitAddress=0 occupancy=0 dynamicVGPRBlockSize=0
	scratchReservedForDynamicVGPRs=0 numKernargPreloadSGPRs=0 varArgsFrameIndex=0 varArgsSaveSize=0 amxProgModel=None`)

// oldFalseMatters holds the keys, beyond those of defaults, for which false or an empty value is not
// the same as no value.
var oldFalseMatters = setOf(`callee-saved-restored returnsVoid ieee dx10-clamp fp32-input-denormals fp32-output-denormals
	fp64-fp16-input-denormals fp64-fp16-output-denormals hasRedZone hasStackFrame hasStreamingModeChanges isLRSpilled
	noPhis isSSA noVRegs calleeSavedRegisters machineFunctionInfo`)
