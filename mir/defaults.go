package mir

import (
	"slices"
	"strings"
)

// defaults holds "key=value" for each value that llc assumes when its key is absent, beyond the
// empty ones and false.
var defaults = setOf(`stackSize=0 offsetAdjustment=0 maxAlignment=0 maxAlignment=1 maxCallFrameSize=4294967295
	cvBytesOfCalleeSavedRegisters=0 localFrameSize=0 type=default stack-id=default stack-id=0 callee-saved-restored=true
	explicitKernArgSize=0 maxKernArgAlign=0 maxKernArgAlign=1 ldsSize=0 gdsSize=0 dynLDSAlign=1 bytesInStackArgArea=0
	numWaveDispatchSGPRs=0 numWaveDispatchVGPRs=0 scratchRSrcReg=$private_rsrc_reg frameOffsetReg=$fp_reg
	stackPtrOffsetReg=$sp_reg returnsVoid=true psInputAddr=0 psInputEnable=0 maxMemoryClusterDWords=8 ieee=true
	dx10-clamp=true fp32-input-denormals=true fp32-output-denormals=true fp64-fp16-input-denormals=true
	fp64-fp16-output-denormals=true highBitsOf32BitAddress=0 occupancy=0 dynamicVGPRBlockSize=0
	scratchReservedForDynamicVGPRs=0 numKernargPreloadSGPRs=0 varArgsFrameIndex=0 varArgsSaveSize=0 amxProgModel=None`)

// falseMatters holds the keys, beyond those of defaults, for which false or an empty value is not
// the same as no value.
var falseMatters = setOf(`callee-saved-restored returnsVoid ieee dx10-clamp fp32-input-denormals fp32-output-denormals
	fp64-fp16-input-denormals fp64-fp16-output-denormals hasRedZone hasStackFrame hasStreamingModeChanges isLRSpilled
	noPhis isSSA noVRegs calleeSavedRegisters machineFunctionInfo`)

func isDefault(parent, key, value string) bool {
	switch {
	case key == "-", key == "id":
		return false
	case value == "" || value == "false":
		return !falseMatters[key]
	case key == "offset":
		return value == "0" && (parent == "stack" || parent == "fixedStack")
	}
	return defaults[key+"="+value]
}

// DropDefaults removes each field, and each key within one, that says what llc assumes anyway.
func (file *File) DropDefaults() {
	for _, f := range file.Funcs {
		// A function's calling convention decides some of this field, but only when it is absent.
		f.dropDefaults(strings.Contains(file.IR, "amdgpu_"))
	}
}

func (f *Func) dropDefaults(keepInfo bool) {
	phis, vregs, ssa := f.properties()
	computed := map[string]bool{"noPhis": !phis, "noVRegs": !vregs, "isSSA": ssa}
	for _, field := range slices.Clone(f.Fields) {
		if field.Key != "registers" { // long, and Tidy has a quicker way with it
			f.Prune(field.Key, isDefault)
		}
		text := f.Field(field.Key).Text
		value := ""
		for line := range strings.Lines(f.Field(field.Key).value()) {
			if !isBlankOrComment(line) {
				value += scalar(line)
			}
		}
		if strings.Trim(value, "[]{} ") == "" {
			value = ""
		}
		is, known := computed[field.Key]
		switch {
		case field.Key == "name":
		case known && is == (value == "true"), isDefault("", field.Key, value),
			field.Key == "alignment" && (value == "0" || value == "1"),
			field.Key == "machineFunctionInfo" && value == "" && !keepInfo:
			f.Delete(field.Key)
			if comments := commentLines(text, '#', ""); comments != "" {
				f.Fields[0].Text += comments
			}
		}
	}
}

// properties returns what llc computes of a function that does not state it.
func (f *Func) properties() (phis, vregs, ssa bool) {
	defined := map[string]bool{}
	ssa = true
	for in := range f.Instrs {
		phis = phis || in.IsPHI()
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == Virt {
				if vregs = true; o.Has(Def) {
					ssa = ssa && o.Sub == "" && !defined[o.Text]
					defined[o.Text] = true
				}
			}
		}
	}
	return phis, vregs, ssa
}
