package mir

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Prune removes parts of a field's value. It calls drop, outermost first, with each key and each
// list item (whose key is "-"), the key that holds it, and its value if that is a scalar or empty,
// else "...". An item that has an id gives that as its value. The field is written anew only if
// something was dropped, and one that is not plain YAML is left alone.
func (f *Func) Prune(key string, drop func(parent, key, value string) bool) {
	field := f.Field(key)
	if field == nil || !strings.ContainsAny(strings.TrimSpace(field.value()), ":[") {
		return
	}
	var doc yaml.Node
	if yaml.Unmarshal([]byte(field.Text), &doc) != nil || len(doc.Content) != 1 || len(doc.Content[0].Content) != 2 {
		return
	}
	if value := doc.Content[0].Content[1]; prune(value, key, drop) {
		comments := commentLines(field.Text, '#', "")
		f.Set(key, strings.TrimPrefix(yamlText(value, "  "), " "))
		field.Text += comments
	}
}

func prune(n *yaml.Node, parent string, drop func(parent, key, value string) bool) (changed bool) {
	step := 1
	if n.Kind == yaml.MappingNode {
		step = 2
	}
	kept := n.Content[:0]
	for part := range slices.Chunk(n.Content, step) {
		key, within, value := "-", parent, part[step-1]
		text := value.Value
		if step == 2 {
			key, within = part[0].Value, part[0].Value
		}
		switch {
		case step == 1 && len(value.Content) > 1 && value.Content[0].Value == "id":
			text = value.Content[1].Value
		case len(value.Content) > 0:
			text = "..."
		}
		if drop(parent, key, text) {
			changed = true
			continue
		}
		if prune(value, within, drop) {
			changed = true
			if len(value.Content) == 0 && step == 2 && drop(parent, key, "") {
				continue
			}
		}
		kept = append(kept, part...)
	}
	n.Content = kept
	return changed
}

// yamlText writes what follows a key's colon or an item's dash, in the style of llc.
func yamlText(n *yaml.Node, indent string) string {
	if n.Kind == yaml.ScalarNode {
		if n.Style != 0 || n.Value == "" {
			return " '" + strings.ReplaceAll(n.Value, "'", "''") + "'"
		}
		return " " + n.Value
	}
	var parts []string
	open, shut := " {", " }"
	if n.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(n.Content, 2) {
			parts = append(parts, pair[0].Value+":"+yamlText(pair[1], indent+"  "))
		}
	} else {
		open, shut = " [", " ]"
		for _, item := range n.Content {
			text := strings.TrimLeft(yamlText(item, indent+"  "), " \n")
			if n.Style&yaml.FlowStyle == 0 {
				text = "- " + text
			}
			parts = append(parts, text)
		}
	}
	switch {
	case len(parts) == 0:
		return open + shut[1:]
	case n.Style&yaml.FlowStyle != 0:
		return open + " " + strings.Join(parts, ", ") + shut
	}
	return "\n" + indent + strings.Join(parts, "\n"+indent)
}

// commentLines returns the lines of text that are comments led by mark, each with this indentation.
func commentLines(text string, mark byte, indent string) string {
	var b strings.Builder
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line[0] == mark {
			b.WriteString(indent + line + "\n")
		}
	}
	return b.String()
}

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
