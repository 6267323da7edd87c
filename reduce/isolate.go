package reduce

import (
	"cmp"
	"slices"
	"strings"

	"mirfuzz/mir"
)

// isolate keeps one instruction that llc's message seems to be about, and the instructions that
// feed it up to some depth. Where that works, one process takes a function of any size to a few lines.
func isolate(d *draft) {
	if d.base.instrs < 8 || len(d.file.Funcs) > 1 {
		return
	}
	suspects := suspects(d.f, d.base.opts.Message)
	for _, depth := range []int{0, 1, 3} {
		for _, in := range suspects {
			if d.take(in.Line, depth) {
				d.keepSlice(in, depth)
			}
		}
	}
}

// suspects returns a few instructions, no two alike, whose opcodes the message names. Those whose
// classes and types it names too come first.
func suspects(f *mir.Func, message string) []*mir.Instr {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(message) {
		words[word] = true
	}
	var found []*mir.Instr
	misses, shapes := map[*mir.Instr]int{}, map[string]bool{}
	for in := range f.Instrs {
		if !words[in.Opcode] || in.IsPHI() || in.IsBranch() || in.Bundled {
			continue
		}
		shape, missed := in.Opcode, 0
		for _, o := range in.Ops {
			shape += " " + o.Class + o.Type
			if o.Kind == mir.Virt && (!strings.Contains(message, o.Class) || o.Type != "" && !strings.Contains(message, "("+o.Type+")")) {
				missed++
			}
		}
		if !shapes[shape] {
			shapes[shape], misses[in], found = true, missed, append(found, in)
		}
	}
	slices.SortStableFunc(found, func(a, b *mir.Instr) int { return cmp.Compare(misses[a], misses[b]) })
	return found[:min(3, len(found))]
}

// keepSlice keeps an instruction and what feeds it.
func (d *draft) keepSlice(root *mir.Instr, depth int) {
	d.flatten()
	b := d.f.Blocks[0]
	at := slices.Index(b.Instrs, root)
	if at < 0 {
		d.invalid = true
		return
	}
	b.Instrs = b.Instrs[:at+1]
	wanted := map[string]int{} // the depth left for a register's def
	for _, in := range slices.Backward(b.Instrs) {
		left := 0
		if in.Bundled = false; in == root {
			left = depth + 1
		}
		for k := range in.Ops {
			if in.Ops[k].IsDef() {
				left = max(left, wanted[in.Ops[k].Text])
			}
		}
		if left == 0 || in.Opcode == "BUNDLE" {
			d.remove(in, true)
			continue
		}
		for k := range in.Ops {
			if in.Ops[k].Reads() {
				wanted[in.Ops[k].Text] = max(wanted[in.Ops[k].Text], left-1)
			}
		}
	}
	if root.NumDefs > 0 && root.Ops[0].Type != "" {
		b.Instrs = append(b.Instrs, sink(root.Ops[0], -(root.Line<<8+254)))
	}
}

// sink returns an instruction, for any target, that only keeps a generic value from being dead.
// GlobalISel's passes delete a dead instruction without looking at it.
func sink(value mir.Operand, line int) *mir.Instr {
	value.Flags = mir.Implicit
	return &mir.Instr{Opcode: "INLINEASM", Line: line, Ops: []mir.Operand{{Kind: mir.Symbol, Text: `&""`}, {Kind: mir.Imm, Imm: 1}, value}}
}

// makeSink replaces a generic instruction that needs more than one value, or a branch, by a sink
// for one of them.
//
//	G_STORE %0, %1 :: (store (s32))   =>   INLINEASM &"", 1, implicit %0
func makeSink(d *draft) {
	for b, in := range d.backward {
		reads := slices.DeleteFunc(slices.Clone(in.Ops), func(o mir.Operand) bool { return !o.IsUse() || o.Type == "" })
		if !strings.HasPrefix(in.Opcode, "G_") || in.NumDefs > 0 || len(reads) < 2 && !in.IsBranch() {
			continue
		}
		for k, value := range reads {
			if !d.take(in.Line, k) {
				continue
			}
			if in.IsBranch() {
				d.openGraph()
				d.keepOnly(b, b.Succs[:min(1, len(b.Succs))])
				delete(d.removed, in)
			}
			*in = *sink(value, in.Line)
			break
		}
	}
}
