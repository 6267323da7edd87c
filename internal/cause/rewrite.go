package cause

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// operation returns an opcode less its width, operands and encoding, which one bug seldom depends on.
func operation(opcode string) string {
	// Some targets start the names of pseudo-instructions with this word, and some those of an instruction set with a small letter.
	name := strings.TrimLeft(strings.TrimPrefix(opcode, "Pseudo"), "abcdefghijklmnopqrstuvwxyz0123456789")
	return mirrors.Replace(cmp.Or(target.Operation(name), opcode))
}

// mirrors are the generic operations that passes treat as they do their mirror images.
var mirrors = strings.NewReplacer("G_ROTR", "G_ROTL", "G_FSHR", "G_FSHL")

// The ranks of an instruction, by how much it says of a bug.
const (
	computes = iota // a value from registers, or has an effect
	converts        // a value to the type that another instruction needs
	moves           // a value between registers, as every target does
	supplies        // a value to the test, observes one, or holds the blocks together
)

var (
	conversions = strings.Fields("G_TRUNC G_ZEXT G_SEXT G_ANYEXT G_BITCAST G_BUILD_VECTOR G_MERGE_VALUES G_UNMERGE_VALUES G_EXTRACT_VECTOR_ELT G_INTTOPTR G_PTRTOINT")
	copies      = strings.Fields("COPY REG_SEQUENCE INSERT_SUBREG EXTRACT_SUBREG SUBREG_TO_REG PHI G_PHI KILL BUNDLE")
)

func rank(in *mir.Instr) int {
	switch {
	case slices.Contains(conversions, in.Opcode):
		return converts
	case slices.Contains(copies, in.Opcode):
		return moves
	case in.IsAsm(), in.IsDebug(), !slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsUse() && !o.Has(mir.Implicit) && o.Text != "$noreg" }):
		return supplies
	}
	return computes
}

// A census counts a function's operations.
type census struct{ count, rank map[string]int }

func censusOf(f *mir.Func) census {
	c := census{map[string]int{}, map[string]int{}}
	for in := range f.Instrs {
		name, r := operation(in.Opcode), rank(in)
		if c.count[name] > 0 {
			r = min(r, c.rank[name])
		}
		c.count[name]++
		c.rank[name] = r
	}
	return c
}

// beyond returns the operations of which c has more than other, the most telling first.
func (c census) beyond(other census) []string {
	names := slices.SortedFunc(maps.Keys(c.count), func(a, b string) int { return cmp.Or(cmp.Compare(c.rank[a], c.rank[b]), cmp.Compare(a, b)) })
	return slices.DeleteFunc(names, func(name string) bool { return c.count[name] <= other.count[name] })
}

// ofRank returns those of some names that are operations of one of some ranks.
func (c census) ofRank(names []string, ranks ...int) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return c.count[name] == 0 || !slices.Contains(ranks, c.rank[name]) })
}
