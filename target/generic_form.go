package target

// This file holds what the targets that generate generic MIR share, but for the shapes.

// Scalars are the generic types that every such target has, narrowest first.
var Scalars = []GenericType{{Count: 1, Bits: 8}, {Count: 1, Bits: 16}, {Count: 1, Bits: 32}, {Count: 1, Bits: 64}}

// TypeClasses returns the generator's classes for the generic form. Values come from and go to the physical registers
// that regs gives for their type, or for a pointer those in pointers. As in a calling convention, the narrow scalars have none.
func TypeClasses(vectors []GenericType, regs func(GenericType) []string, pointers []string) []*Class {
	var classes []*Class
	add := func(typ string, bytes int, feature string, regs []string) {
		c := &Class{Name: "_", Type: typ, Key: typ, Bytes: bytes, Lanes: 1, Feature: feature, Forms: Generic, Regs: regs}
		c.From, classes = []*Class{c}, append(classes, c)
	}
	add("s32", 4, "", regs(Scalars[2]))
	add("s64", 8, "", regs(Scalars[3]))
	add("p0", 8, "memory", pointers)
	add("s16", 2, "extensions", nil)
	add("s8", 1, "extensions", nil)
	add("s1", 1, "", nil) // every branch needs it
	for _, t := range vectors {
		bytes := t.Count * t.Bits / 8
		add(t.String(), bytes, "vectors", regs(t))
		if bytes == 16 {
			add(t.Condition().String(), t.Count, "vectors", nil)
		}
	}
	return classes
}

// GenericFlow returns the terminators of the generic form, with a target's return.
func GenericFlow(ret string) Flow {
	branches := []string{"%t:_(s32) = OPAQUE\n%tc:_(s1) = G_TRUNC %t", "%tc:_(s1) = COPY %c:_(s1)"}
	for _, t := range Scalars[2:] {
		for _, compare := range (GenericShapes{GenericType: t}).Comparisons("%tc") {
			branches = append(branches, t.Text(compare))
		}
	}
	for i := range branches {
		branches[i] += "\nG_BRCOND %tc, %bb.0"
	}
	return Flow{Jump: "G_BR %bb.0", Return: ret, Branches: branches}
}

// GenericPipeline returns a pipeline that runs a comma-separated list of GlobalISel's passes. What they cannot
// legalize or select is no failure, since llc has SelectionDAG to fall back on.
func GenericPipeline(name, doc, passes string) Pipeline {
	return Pipeline{Name: name, Doc: doc, Form: Generic, Args: RunPass(passes, "-global-isel-abort=0")}
}

// GenericFeatures returns the features that only shapes of scalars in the generic form have.
func GenericFeatures() []Feature {
	return []Feature{
		{Name: "bit-ops", Doc: "counts, reversals, rotations and funnel shifts", Forms: Generic},
		{Name: "overflows", Doc: "arithmetic that carries, reports overflow or saturates", Forms: Generic},
		{Name: "divisions", Doc: "divisions and remainders", Forms: Generic},
	}
}
