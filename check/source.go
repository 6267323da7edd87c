package check

import (
	"slices"
	"strings"

	"mirfuzz/mir"
)

// sourceOf returns the place in the source of the first instruction that has one, or "". Any may be nil.
func sourceOf(module *mir.Module, instrs ...*mir.Instr) string {
	for _, in := range instrs {
		if module != nil && in != nil {
			if place := module.Source(in); place != "" {
				return place
			}
		}
	}
	return ""
}

// culprit returns the instruction that a pass got wrong, or nil. Before and after are the function on each
// side of the pass, and trail has the instructions of after that the wrong result comes from, most suspect first.
func culprit(before, after *mir.Func, trail []*mir.Instr) *mir.Instr {
	// An instruction that has only been renamed or given other flags is the last to be suspected.
	for _, text := range []func(*mir.Instr) string{withoutRegisters, withoutFlags, (*mir.Instr).String} {
		gained := map[string]int{}
		for in := range after.Instrs {
			gained[text(in)]++
		}
		for in := range before.Instrs {
			gained[text(in)]--
		}
		if i := slices.IndexFunc(trail, func(in *mir.Instr) bool { return gained[text(in)] > 0 }); i >= 0 {
			return trail[i]
		}
	}
	// The pass has only moved or deleted instructions. Suspect one that has another neighbour.
	follows := map[[2]string]bool{}
	for _, f := range []*mir.Func{before, after} {
		previous := ""
		for in := range f.Instrs {
			pair := [2]string{previous, withoutFlags(in)}
			previous = pair[1]
			if f == before {
				follows[pair] = true
			} else if !follows[pair] && slices.Contains(trail, in) {
				return in
			}
		}
	}
	return nil
}

func withoutFlags(in *mir.Instr) string {
	var text strings.Builder
	text.WriteString(in.Flags + " " + in.Opcode)
	for _, o := range in.Ops {
		if o.Kind != mir.Attr {
			text.WriteString(" " + mir.Operand{Kind: o.Kind, Text: o.Text, Sub: o.Sub, Imm: o.Imm}.String())
		}
	}
	return text.String()
}

func withoutRegisters(in *mir.Instr) string {
	bare := &mir.Instr{Opcode: in.Opcode, Flags: in.Flags}
	for _, o := range in.Ops {
		if !o.IsReg() && o.Kind != mir.BlockRef {
			bare.Ops = append(bare.Ops, o)
		}
	}
	return withoutFlags(bare)
}
