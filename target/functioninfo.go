package target

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// infoDefaults holds "key=value" for each value of a "machineFunctionInfo" that llc assumes when
// its key is absent, beyond the empty ones and false.
var infoDefaults = strings.Fields(`explicitKernArgSize=0 maxKernArgAlign=0 maxKernArgAlign=1 ldsSize=0 gdsSize=0 dynLDSAlign=1
	bytesInStackArgArea=0 numWaveDispatchSGPRs=0 numWaveDispatchVGPRs=0 scratchRSrcReg=$private_rsrc_reg frameOffsetReg=$fp_reg
	stackPtrOffsetReg=$sp_reg returnsVoid=true psInputAddr=0 psInputEnable=0 maxMemoryClusterDWords=8 ieee=true
	dx10-clamp=true fp32-input-denormals=true fp32-output-denormals=true fp64-fp16-input-denormals=true
	fp64-fp16-output-denormals=true highBitsOf32BitAddress=0 occupancy=0 dynamicVGPRBlockSize=0
	scratchReservedForDynamicVGPRs=0 numKernargPreloadSGPRs=0 varArgsFrameIndex=0 varArgsSaveSize=0 amxProgModel=None`)

// infoFalseMatters holds the keys of a "machineFunctionInfo" for which false is not the same as no value.
var infoFalseMatters = strings.Fields(`returnsVoid ieee dx10-clamp fp32-input-denormals fp32-output-denormals
	fp64-fp16-input-denormals fp64-fp16-output-denormals hasRedZone hasStackFrame hasStreamingModeChanges isLRSpilled`)

// IsInfoDefault is the [mir.InfoDefault] of all targets, whose keys do not clash.
func IsInfoDefault(file *mir.File, key, value string) bool {
	switch {
	case key == "machineFunctionInfo":
		// AMDGPU's calling conventions decide some of the field, but only when it is absent.
		return value == "" && !strings.Contains(file.IR, "amdgpu_")
	case value == "" || value == "false":
		return !slices.Contains(infoFalseMatters, key)
	}
	return slices.Contains(infoDefaults, key+"="+value)
}
