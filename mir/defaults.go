package mir

import (
	"slices"
	"strings"
)

// defaults holds "key=value" for each value that llc assumes when its key is absent, beyond the
// empty ones and false.
var defaults = setOf(`stackSize=0 offsetAdjustment=0 maxAlignment=0 maxAlignment=1 maxCallFrameSize=4294967295
	cvBytesOfCalleeSavedRegisters=0 localFrameSize=0 type=default stack-id=default stack-id=0 callee-saved-restored=true`)

// falseMatters holds the keys for which false or an empty value is not the same as no value.
var falseMatters = setOf(`callee-saved-restored noPhis isSSA noVRegs calleeSavedRegisters`)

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

// infoKey is the field whose keys are each target's own.
const infoKey = "machineFunctionInfo"

// An InfoDefault reports whether llc assumes a value for a key within "machineFunctionInfo", which
// only the target knows. An empty list or mapping has the value "". It is also asked about
// "machineFunctionInfo" itself, once that is empty.
type InfoDefault func(file *File, key, value string) bool

// DropDefaults removes each field, and each key within one, that says what llc assumes anyway.
func DropDefaults(file *File, isInfoDefault InfoDefault) {
	dropsInfo := isInfoDefault(file, infoKey, "")
	for _, f := range file.Funcs {
		f.Prune(infoKey, func(_, key, value string) bool { return key != "-" && isInfoDefault(file, key, value) })
		f.dropDefaults(dropsInfo)
	}
}

func (f *Func) dropDefaults(dropsInfo bool) {
	phis, vregs, ssa := f.properties()
	computed := map[string]bool{"noPhis": !phis, "noVRegs": !vregs, "isSSA": ssa}
	for _, field := range slices.Clone(f.Fields) {
		if field.Key != "registers" && field.Key != infoKey { // "registers" is long, and Tidy has a quicker way with it
			f.Prune(field.Key, isDefault)
		}
		current := f.Field(field.Key)
		if current == nil { // the key stood twice
			continue
		}
		text, value := current.Text, current.plainValue()
		var drop bool
		switch is, known := computed[field.Key]; {
		case known:
			drop = is == (value == "true")
		case field.Key == "alignment":
			drop = value == "" || value == "0" || value == "1"
		case field.Key == infoKey:
			drop = value == "" && dropsInfo
		case field.Key != "name":
			drop = isDefault("", field.Key, value)
		}
		if drop {
			f.Delete(field.Key)
			if comments := commentLines(text, '#', ""); comments != "" {
				f.Fields[0].Text += comments
			}
		}
	}
}

// plainValue returns the field's value without comments, or "" if it is an empty list or mapping.
func (field *Field) plainValue() string {
	var value strings.Builder
	for line := range strings.Lines(field.value()) {
		value.WriteString(scalar(line))
	}
	if strings.Trim(value.String(), "[]{} ") == "" {
		return ""
	}
	return value.String()
}

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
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
