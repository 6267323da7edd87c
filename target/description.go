package target

import (
	"compress/gzip"
	"embed"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
)

//go:generate go run ../tools/tablegen tables AMDGPU AArch64 X86

// tables hold what LLVM 19's TableGen files say of each target. After a line with the format's
// version, each line has fields between tabs, and each field words:
//
//	op       opcodes  a letter for each property  operands' classes  implicit uses  implicit defs  swaps
//	reverse  opcode   the opcode that it is with its sources swapped
//	mask     name     the registers that it preserves
//
//go:embed tables/*.txt.gz
var tables embed.FS

// An InstrDesc is what LLVM says of an opcode, whether or not we know what it computes.
type InstrDesc struct {
	Loads, Stores, SideEffects bool
	// Commutable says that some of its sources may change places, though perhaps only together
	// with the opcode or an immediate.
	Commutable, Rematerializable bool
	// Move says that it copies a register.
	Move         bool
	Call, Return bool
	// Branch is set for a direct or an Indirect one. Nothing runs after a Barrier.
	Branch, Indirect, Barrier, Terminator bool
	// Bytes has, for each explicit operand, the size of its register class, or 0.
	Bytes []int
	// Uses and Defs are the registers that it really reads and writes through implicit operands.
	Uses, Defs []*PhysReg
	// Swaps are the pairs of explicit operands that change places when it is commuted.
	Swaps [][2]int
	// Ordered says that commuting changes the opcode, as it does from SUB to SUBREV. One of such
	// a pair names the other as ReverseOf.
	Ordered   bool
	ReverseOf string
}

// A table is a target's file, cut into lines. It is read only when a function needs it.
type table struct{ ops, reverses, masks map[string]string }

func (t *Target) table() *table {
	t.tableOnce.Do(func() {
		t.described = &table{map[string]string{}, map[string]string{}, map[string]string{}}
		kinds := map[string]map[string]string{"op": t.described.ops, "reverse": t.described.reverses, "mask": t.described.masks}
		for line := range strings.SplitSeq(readTable(t.Name), "\n") {
			if fields := strings.SplitN(line, "\t", 3); len(fields) == 3 {
				for name := range strings.FieldsSeq(fields[1]) {
					kinds[fields[0]][name] = fields[2]
				}
			}
		}
	})
	return t.described
}

// readTable returns the text of a target's table, or "" if it has none.
func readTable(name string) string {
	file, err := tables.Open("tables/" + name + ".txt.gz")
	if err != nil {
		return ""
	}
	var text []byte
	r, err := gzip.NewReader(file)
	if err == nil {
		text, err = io.ReadAll(r)
	}
	rest, ok := strings.CutPrefix(string(text), "mirfuzz table 1\n")
	if err != nil || !ok {
		panic(fmt.Sprintf("the embedded table of %s is damaged or out of date (%v): run go generate ./target", name, err))
	}
	return rest
}

// Describe returns LLVM 19's description of an opcode, or nil if that release lacks it.
func (t *Target) Describe(opcode string) *InstrDesc {
	if d, ok := t.descriptions.Load(opcode); ok {
		return d.(*InstrDesc)
	}
	line, ok := t.table().ops[opcode]
	if !ok {
		return nil
	}
	fields := strings.Split(line, "\t")
	has := func(letter string) bool { return strings.Contains(fields[0], letter) }
	d := &InstrDesc{
		Loads: has("l"), Stores: has("s"), SideEffects: has("e"), Commutable: has("c") || has("w"), Ordered: has("w"), Rematerializable: has("m"),
		Move: has("v"), Call: has("C"), Return: has("R"), Branch: has("B"), Indirect: has("I"), Barrier: has("X"), Terminator: has("T"),
		Uses: t.physRegs(fields[2]), Defs: t.physRegs(fields[3]), ReverseOf: t.table().reverses[opcode],
	}
	for class := range strings.FieldsSeq(fields[1]) {
		_, size := t.ClassSize(class)
		d.Bytes = append(d.Bytes, size)
	}
	for pair := range slices.Chunk(strings.Fields(fields[4]), 2) {
		i, _ := strconv.Atoi(pair[0])
		j, _ := strconv.Atoi(pair[1])
		d.Swaps = append(d.Swaps, [2]int{i, j})
	}
	t.descriptions.Store(strings.Clone(opcode), d)
	return d
}

// Unfolded returns the opcode that reads a register where this one loads from an address at operand
// k, and how many operands the address takes. X86 names such a pair alike but for an "m" and an "r".
// It returns "" if there is none, or if that opcode has semantics.
func (t *Target) Unfolded(opcode string, k int) (twin string, n int) {
	d := t.Describe(opcode)
	for i := 0; d != nil && d.Loads && !d.Stores && !d.Move && i < len(opcode); i++ {
		if opcode[i] != 'm' {
			continue
		}
		twin = opcode[:i] + "r" + opcode[i+1:]
		if other := t.Describe(twin); other != nil && !other.Loads && !other.Move && t.opcode(twin) == nil &&
			k < len(other.Bytes) && other.Bytes[k] > 0 && len(other.Bytes) < len(d.Bytes) {
			return twin, len(d.Bytes) - len(other.Bytes) + 1
		}
	}
	return "", 0
}

// physRegs looks up a list of names without sigils. It leaves out those that the tables lack.
func (t *Target) physRegs(names string) (regs []*PhysReg) {
	for name := range strings.FieldsSeq(names) {
		if r := t.Phys("$" + name); r != nil {
			regs = append(regs, r)
		}
	}
	return regs
}

// describedMask reads a mask that lists its registers, or one that only LLVM 19's table has.
func (t *Target) describedMask(text string) (Mask, bool) {
	names, ok := strings.CutPrefix(text, "CustomRegMask(")
	if ok {
		names = strings.NewReplacer("$", "", ",", " ", ")", "").Replace(names)
	} else if names, ok = t.table().masks[text]; !ok {
		return Mask{}, false
	}
	var spans []Span
	for _, r := range t.physRegs(names) {
		spans = append(Without(spans, r.Spans), r.Spans...)
	}
	slices.SortFunc(spans, func(a, b Span) int { return a.Off - b.Off })
	return Mask{spans, spans}, true
}
