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
		if !words[in.Opcode] || in.IsPHI() || isBranch(in) || in.Bundled {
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

// keepSlice keeps an instruction, one that reads each of its values so that it is not dead, and
// what feeds it.
func (d *draft) keepSlice(root *mir.Instr, depth int) {
	d.flatten()
	wanted, unread := map[string]int{}, map[string]bool{} // the depth left for a register's def
	keep := map[*mir.Instr]bool{root: true}
	instrs := d.f.Blocks[0].Instrs
	at := slices.Index(instrs, root)
	if at < 0 {
		d.spoiled = true
		return
	}
	for i := at; i >= 0; i-- {
		in, left := instrs[i], 0
		if in == root {
			left = depth + 1
		}
		for k := range in.Ops {
			if in.Ops[k].IsDef() {
				left, unread[in.Ops[k].Text] = max(left, wanted[in.Ops[k].Text]), in == root
			}
		}
		for k := 0; k < len(in.Ops) && left > 0; k++ {
			if keep[in] = true; in.Ops[k].Reads() {
				wanted[in.Ops[k].Text] = max(wanted[in.Ops[k].Text], left-1)
			}
		}
	}
	for _, in := range instrs[at+1:] {
		if _, gone := d.removed[in]; gone {
			continue
		}
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.Virt && o.Reads() && unread[o.Text] && !in.IsDebug() {
				keep[in], unread[o.Text] = true, false
			}
		}
	}
	for _, in := range instrs {
		if !keep[in] {
			d.remove(in, true)
		}
		in.Bundled = false
	}
}
