package aarch64

import (
	"fmt"
	"hash/fnv"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An access is a kind of load or store: the names of its scaled and its unscaled opcodes, the
// class of its register, and how many bytes it moves.
type access struct {
	scaled, unscaled, class string
	size                    int
	signed                  bool
}

func (a access) isStore() bool { return a.scaled[0] == 'S' }

// shape returns an instruction with these address operands.
func (a access) shape(address string, registers ...string) string {
	list := "%" + strings.Join(registers, ":"+a.class+", %") + ":" + a.class
	size := fmt.Sprintf(" (s%d), align 1)", 8*a.size*len(registers))
	if a.isStore() {
		return "# " + list + ", " + address + " :: (store" + size
	}
	return list + " = # " + address + " :: (load" + size
}

// transfer moves operand i to or from memory.
func (a access) transfer(x *target.Exec, i int, addr uint64) {
	v := x.Values[i].Slice(0, a.size)
	if a.isStore() {
		x.Memory.Store(addr, v)
		return
	}
	if x.Memory.Load(addr, v); a.size < 8 {
		x.Set(i, v.Word().Extend(8*a.size, a.signed))
	}
}

func (a access) def(isa *target.ISA, name, text string, eval func(*target.Exec)) {
	op := target.Opcode{Eval: eval}
	if a.isStore() {
		op.Kind = target.Move // a spill may store undefined lanes
	}
	addOpcode(isa, "memory", name, text, op)
}

func addMemory(isa *target.ISA) {
	accesses := []access{
		{"LDRSBW", "LDURSBW", "w", 1, true}, {"LDRSBX", "LDURSBX", "x", 1, true},
		{"LDRSHW", "LDURSHW", "w", 2, true}, {"LDRSHX", "LDURSHX", "x", 2, true}, {"LDRSW", "LDURSW", "x", 4, true},
	}
	for _, op := range []string{"LD", "ST"} {
		accesses = append(accesses, access{op + "RBB", op + "URBB", "w", 1, false}, access{op + "RHH", op + "URHH", "w", 2, false})
		for _, class := range []string{"w", "x", "b", "h", "s", "d", "q"} {
			letter := strings.ToUpper(class)
			a := access{op + "R" + letter, op + "UR" + letter, class, letterBytes[class[0]], false}
			if accesses = append(accesses, a); a.size >= 4 {
				addPair(isa, op+"P"+letter+"i", a)
			}
		}
		for i, count := range []string{"Two", "Three", "Four"} {
			for class, suffix := range target.Pairs("d", "v1d", "q", "v2d") {
				a := access{scaled: op, class: strings.Repeat(class, i+2), size: letterBytes[class[0]] * (i + 2)}
				a.def(isa, op+"1"+count+suffix, a.shape("%p:xsp", "d"), func(x *target.Exec) { a.transfer(x, 0, x.Address(1)) })
			}
		}
	}
	for _, a := range accesses {
		addAccess(isa, a)
	}
	addLaneAccesses(isa)
	// A symbol stands for its page, so the offset within the page is the symbol's addend.
	isa.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) {
		page, _, ok := symbol(x.Instr.Ops[1].Text)
		if x.Set(0, word.Known(page)); !ok && x.Instr.Operands[1].Pool == nil {
			x.Unsupported(1)
		}
	}}, "ADRP")
}

func addPair(isa *target.ISA, name string, a access) {
	a.def(isa, name, a.shape("%p:xsp, range(-1, 2)", "d", "e"), func(x *target.Exec) {
		addr := x.Address(2) + uint64(x.Imm(3)*a.size)
		a.transfer(x, 0, addr)
		a.transfer(x, 1, addr+uint64(a.size))
	})
}

func addAccess(isa *target.ISA, a access) {
	a.def(isa, a.scaled+"ui", a.shape("%p:xsp, range(0, 3)", "d"), func(x *target.Exec) {
		o := &x.Instr.Operands[2]
		if o.Pool != nil && !a.isStore() && len(o.Pool.Bits) >= len(x.Values[0].Bits) && a.size == len(x.Values[0].Bits) {
			x.Values[0].Copy(*o.Pool)
		} else if _, offset, ok := symbol(o.Text); ok {
			a.transfer(x, 0, x.Address(1)+offset)
		} else {
			a.transfer(x, 0, x.Address(1)+uint64(x.Imm(2)*a.size))
		}
	})
	a.def(isa, a.unscaled+"i", a.shape("%p:xsp, range(-8, 8)", "d"), func(x *target.Exec) { a.transfer(x, 0, x.Address(1)+uint64(x.Imm(2))) })
	// These move the pointer, which is their first result, before or after the access.
	indexed := "early-clobber %p:xsp, " + a.shape("%p, range(-8, 8)", "d")
	if a.isStore() {
		indexed = strings.Replace(indexed, ", #", " = #", 1)
	}
	for before, when := range []string{"post", "pre"} {
		a.def(isa, a.scaled+when, indexed, func(x *target.Exec) {
			a.transfer(x, 1, x.Address(2)+uint64(before*x.Imm(3)))
			x.Set(0, x.Get(2).Add(x.Get(3)))
		})
	}
	for _, r := range gprSizes {
		a.def(isa, a.scaled+"ro"+r.letter, a.shape(r.text("%p:xsp, %i:R, range(0, 1), range(0, 1)"), "d"), func(x *target.Exec) {
			index := x.Get(2).Extend(r.bits, x.Imm(3) != 0)
			if x.Imm(4) != 0 {
				index = index.Mul(word.Known(uint64(a.size)))
			}
			a.transfer(x, 0, x.Address(1)+x.Pointer(index))
		})
	}
}

// addLaneAccesses adds the loads and stores of one element of a vector.
func addLaneAccesses(isa *target.ISA) {
	for _, v := range arrangements {
		a := access{scaled: "LD", class: v.class(), size: v.size}
		addReal(isa, "memory", fmt.Sprintf("LD1Rv%d%s", v.count, v.letter()), a.shape("%p:xsp", "d"), func(x *target.Exec) {
			element := x.Values[0].Slice(0, v.size)
			x.Memory.Load(x.Address(1), element)
			v.fill(x, func(int) word.Word { return element.Word() })
		})
		if v.class() != "q" {
			continue
		}
		operands := v.text("range(0, LAST), %p:xsp")
		addReal(isa, "memory", fmt.Sprint("LD1i", v.bits()), "%d:q = # %d, "+operands, func(x *target.Exec) {
			x.Values[0].Copy(x.Values[1])
			x.Memory.Load(x.Address(3), x.Values[0].Slice(x.Field(2, v.count)*v.size, v.size))
		})
		addReal(isa, "memory", fmt.Sprint("ST1i", v.bits()), "# %a:q, "+operands, func(x *target.Exec) {
			x.Memory.Store(x.Address(2), x.Values[0].Slice(x.Field(1, v.count)*v.size, v.size))
		})
	}
}

// symbol reads "target-flags(aarch64-page) @g + 8", or its partner with aarch64-pageoff. It gives
// the symbol an address from its name.
func symbol(text string) (page, offset uint64, ok bool) {
	flags, name, ok := strings.Cut(text, ") @")
	if !ok || flags != "target-flags(aarch64-page" && flags != "target-flags(aarch64-pageoff, aarch64-nc" {
		return 0, 0, false
	}
	name, addend, has := strings.Cut(name, " + ")
	offset, err := strconv.ParseUint(addend, 10, 32)
	h := fnv.New32a()
	_, _ = h.Write(target.Unquoted(name))
	return uint64(h.Sum32()) << 24, offset, (!has || err == nil) && !strings.Contains(name, " - ")
}
