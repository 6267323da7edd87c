package ir

import (
	"fmt"
	"slices"
	"strings"
)

// tidy repairs a generated function after an edit, and removes what the edit has left of no use.
func (f *body) tidy() {
	predecessors := f.dropUnreachable()
	f.prunePhis(predecessors)
	f.joinBlocks(predecessors)
	for f.dropDeadValues() {
	}
	if before, _, ok := strings.Cut(f.tail, " personality"); ok && !strings.Contains(f.String(), "landingpad") {
		f.tail = before + " "
	}
}

// dropUnreachable returns the predecessors of each block that is left. Only a loop's branch goes back.
func (f *body) dropUnreachable() map[string][]string {
	predecessors := map[string][]string{"%" + f.blocks[0].label: {}}
	f.blocks = slices.DeleteFunc(f.blocks, func(b block) bool {
		if predecessors["%"+b.label] == nil {
			return true
		}
		for _, label := range b.successors() {
			predecessors[label] = append(predecessors[label], "%"+b.label)
		}
		return false
	})
	return predecessors
}

// prunePhis drops the values that come from no predecessor, and a PHI that has one left.
func (f *body) prunePhis(predecessors map[string][]string) {
	for i := range f.blocks {
		b := &f.blocks[i]
		for j := len(b.instrs) - 1; j >= 0; j-- {
			if b.instrs[j].opcode() != "phi" {
				continue
			}
			head, list, _ := strings.Cut(b.instrs[j].text, "[")
			incoming, _ := splitList("[" + list)
			incoming = slices.DeleteFunc(incoming, func(pair string) bool {
				return !slices.Contains(predecessors["%"+b.label], lastWord(strings.TrimSuffix(pair, " ]")))
			})
			b.instrs[j].text = head + strings.Join(incoming, ", ")
			if len(incoming) == 1 {
				pair, _ := splitList(incoming[0][1:])
				result := b.instrs[j].result
				f.remove(place{i, j})
				f.replace(map[string]string{result: pair[0]})
			}
		}
	}
}

// joinBlocks appends a block to the one before it, if that is the only way there.
func (f *body) joinBlocks(predecessors map[string][]string) {
	for i := len(f.blocks) - 1; i > 0; i-- {
		before, label := &f.blocks[i-1], "%"+f.blocks[i].label
		if last := len(before.instrs) - 1; len(predecessors[label]) == 1 && before.instrs[last].text == "br label "+label {
			before.instrs = append(before.instrs[:last], f.blocks[i].instrs...)
			f.replace(map[string]string{label: "%" + before.label})
			f.blocks = slices.Delete(f.blocks, i, i+1)
		}
	}
}

// dropDeadValues deletes the instructions that do nothing but make a value that is not used, and reports whether there was one.
func (f *body) dropDeadValues() (dropped bool) {
	uses := f.uses()
	for i := range f.blocks {
		f.blocks[i].instrs = slices.DeleteFunc(f.blocks[i].instrs, func(in instr) bool {
			dead := in.result != "" && uses[in.result] == 0 && !in.hasEffect()
			dropped = dropped || dead
			return dead
		})
	}
	return dropped
}

func (in *instr) hasEffect() bool {
	if in.opcode() == "call" {
		return !strings.Contains(in.text, "@llvm.")
	}
	return slices.Contains([]string{"landingpad", "atomicrmw", "cmpxchg"}, in.opcode()) || strings.Contains(in.text, " volatile ")
}

// renumber names the arguments and values in order.
func (f *body) renumber() {
	names := map[string]string{}
	for i, param := range f.params {
		if name := lastWord(param); name != "%p" && name != "%out" {
			names[name] = fmt.Sprintf("%%a%d", len(names))
			f.params[i] = replaceNames(param, names)
		}
	}
	args := len(names)
	for _, in := range f.all {
		if in.result != "" {
			names[in.result] = fmt.Sprintf("%%v%d", len(names)-args+1)
			in.result = names[in.result]
		}
	}
	f.replace(names)
}
