package gen

import (
	"fmt"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// Probes returns a small function for each class and shape that the target has on a CPU for some forms,
// and the key of each in a target.Dialect. An llc has those whose function it accepts.
func Probes(t *target.Target, cpu string, forms target.Form) (file *mir.File, keys []string) {
	file = &mir.File{}
	add := func(key string, instrs []*mir.Instr) {
		f := mir.NewFunc(fmt.Sprintf("probe%d", len(keys)))
		f.Blocks = []*mir.Block{{Instrs: instrs}}
		file.Funcs, keys = append(file.Funcs, f), append(keys, key)
	}
	classes := t.Classes(cpu)
	for _, c := range classes {
		if c.Type == "" {
			add(c.Name, classProbe(c, classes))
		}
	}
	for _, c := range classes {
		for _, name := range c.Subclasses {
			if !slices.Contains(keys, name) {
				add(name, target.ParseShape("%0:"+name+" = IMPLICIT_DEF"))
			}
		}
	}
	for _, s := range t.Shapes {
		if s.Fits(forms, t.CPU(cpu)) {
			if instrs := shapeProbe(s.Text, classes); instrs != nil {
				add(s.Text, instrs)
			}
		}
	}
	for _, text := range t.Vocabulary.Plain() {
		if instrs := shapeProbe(text, classes); instrs != nil && !slices.Contains(keys, text) {
			add(text, instrs)
		}
	}
	return file, keys
}

// classProbe reads the class out of the widest one that holds it, to try its subregister index too.
func classProbe(c *target.Class, classes []*target.Class) []*mir.Instr {
	text := fmt.Sprintf("%%0:%s = IMPLICIT_DEF", c.Name)
	for _, wide := range classes {
		for _, s := range wide.Subs {
			if s.Class == c {
				text = fmt.Sprintf("%%0:%s = IMPLICIT_DEF\n%%1:%s = COPY %%0.%s", wide.Name, c.Name, s.Index)
			}
		}
	}
	return target.ParseShape(text)
}

// shapeProbe fills a shape with undefined values. It returns nil if the CPU lacks a class for it.
func shapeProbe(text string, classes []*target.Class) []*mir.Instr {
	var instrs []*mir.Instr
	regs := map[string]mir.Operand{}
	for _, in := range target.ParseShape(text) {
		if in.Opcode == "OPAQUE" {
			in.Opcode = implicitDefOpcode(in.Ops[0].Type)
		}
		for k := range in.Ops {
			o := &in.Ops[k]
			if fill := filler(o); fill != nil {
				*o = fill(Bytes(nil))
			}
			if o.Kind != mir.Virt {
				continue
			}
			reg, seen := regs[o.Text]
			for _, c := range classes {
				if !seen && c.Key == holeKey(o) {
					reg = mir.Operand{Kind: mir.Virt, Flags: mir.Def, Text: mir.VirtName(len(regs)), Class: c.Name, Type: c.Type}
					regs[o.Text] = reg
				}
			}
			if reg.Text == "" {
				return nil
			}
			if !seen && o.IsUse() && reg.Type != "" {
				instrs = append(instrs, typedProbe(reg, classes, true)...)
			} else if !seen && o.IsUse() {
				instrs = append(instrs, &mir.Instr{Opcode: "IMPLICIT_DEF", NumDefs: 1, Ops: []mir.Operand{reg}})
			}
			reg.Flags, reg.Sub = o.Flags, o.Sub
			*o = reg
		}
		instrs = append(instrs, in)
	}
	last := instrs[len(instrs)-1]
	for _, def := range last.Ops[:last.NumDefs] {
		if def.Type != "" {
			instrs = append(instrs, typedProbe(def, classes, false)...)
		}
	}
	return instrs
}

// typedProbe gives a generic register an opaque value, or observes it, so that GlobalISel can
// fold nothing away. A type that no physical register holds goes through the first that one does.
func typedProbe(reg mir.Operand, classes []*target.Class, source bool) []*mir.Instr {
	var via *target.Class
	for _, c := range classes {
		if c.Type != "" && len(c.Regs) > 0 && (via == nil || c.Type == reg.Type) {
			via = c
		}
	}
	narrow, widen := "G_TRUNC", "G_ZEXT"
	if via.Type == reg.Type {
		narrow, widen = "COPY", "COPY"
	}
	text := `INLINEASM &"", 1, 10, implicit-def PHYS
		%in:_(VIA) = COPY PHYS
		REG:_(TYPE) = ` + narrow + " %in"
	if !source {
		text = "%out:_(VIA) = " + widen + ` REG
			PHYS = COPY %out
			INLINEASM &"", 1, 9, PHYS`
	}
	return target.ParseShape(strings.NewReplacer("PHYS", via.Regs[0], "VIA", via.Type, "REG", reg.Text, "TYPE", reg.Type,
		"%in", "%in"+reg.Text[1:], "%out", "%out"+reg.Text[1:]).Replace(text))
}

func implicitDefOpcode(typ string) string {
	if typ != "" {
		return "G_IMPLICIT_DEF"
	}
	return "IMPLICIT_DEF"
}
