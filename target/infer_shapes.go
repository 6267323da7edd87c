package target

import (
	"fmt"
	"slices"
	"strconv"

	"mirfuzz/mir"
)

// inferGenerator fills in the generator's classes, shapes and terminators from a description's examples.
func (t *Target) inferGenerator(d *Description) {
	if len(d.Usable) == 0 || t.Flow != nil {
		return
	}
	classes := t.inferClasses(d)
	s := shaper{t, d, classes}
	jumps, returns, branches := s.shapes("jump"), s.shapes("return"), s.shapes("branch")
	if len(classes) == 0 || len(jumps) == 0 || len(returns) == 0 || len(branches) == 0 {
		return
	}
	t.Flow = func(Form) Flow { return Flow{Jump: jumps[0], Return: returns[0], Branches: branches} }
	t.GeneratorClasses = func(*Target, CPU) []*Class { return classes }
	t.Features = append(slices.Clip(t.Features), Feature{Name: tuplesFeature, Doc: "tuples that no type needs", Forms: Selected})
	t.Shapes = slices.Concat(t.Shapes, t.Semantics.Shapes,
		Shapes(Shape{Feature: "calls"}, s.shapes("call")...),
		Shapes(Shape{Feature: "arithmetic"}, s.shapes("compute")...))
}

// A shaper turns examples into shapes.
type shaper struct {
	t       *Target
	d       *Description
	classes []*Class
}

// shapes returns a shape for each example of a kind that the generator can use.
func (s shaper) shapes(kind string) (texts []string) {
	for _, example := range s.d.Examples[kind] {
		if text := s.shape(ParseShape(example)[0], kind == "branch"); text != "" && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

// shape makes holes of the virtual registers of in, or returns "". A branch gets an opaque value in all that it reads.
func (s shaper) shape(in *mir.Instr, branch bool) (text string) {
	desc := s.d.Opcode(in.Opcode)
	if desc == nil {
		return ""
	}
	for k := range in.Ops {
		o := &in.Ops[k]
		if o.Kind == mir.Virt && !slices.ContainsFunc(s.classes, func(c *Class) bool { return c.Key == o.Class && (!branch || c.Lanes <= stressLanes && c.Feature == "") }) {
			if !branch || !s.makePhysical(o) {
				return ""
			}
		}
		switch o.Kind {
		case mir.Virt:
			if o.Text = "%v" + strconv.Itoa(k); branch {
				o.Text = "%t" + strconv.Itoa(k)
				text += fmt.Sprintf("%s:%s = OPAQUE\n", o.Text, o.Class)
			}
			if k < len(desc.Operands) && desc.Operands[k].Tied > 0 {
				def := &in.Ops[desc.Operands[k].Tied-1]
				if def.Class != o.Class {
					return ""
				}
				o.Text = def.Text
			}
		case mir.Phys:
			switch r := s.t.Phys(o.Text); {
			case r == nil:
				return ""
			case o.IsDef() || r.Role > Status && (!branch || r.Role != Mode):
			case branch:
				text += o.Text + " = OPAQUE\n"
			default:
				return ""
			}
		}
	}
	return text + in.String()
}

// makePhysical replaces a virtual register with the first of its class, and reports whether there is one.
func (s shaper) makePhysical(o *mir.Operand) bool {
	class := s.d.Class(o.Class)
	if class == nil {
		return false
	}
	for reg := range class.Members.All {
		if r := s.t.Phys("$" + s.d.Registers[reg].Name); r != nil && r.Role == Data {
			*o = mir.Operand{Kind: mir.Phys, Flags: o.Flags, Text: r.Name}
			return true
		}
	}
	return false
}
