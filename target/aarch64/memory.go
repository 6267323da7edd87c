package aarch64

import (
	"strconv"
	"strings"

	"mirfuzz/mir"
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
	size := " (s" + strconv.Itoa(8*a.size*len(registers)) + "), align 1)"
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

// kind is Move for all but the loads that extend.
func (a access) kind() target.OpKind {
	if a.isStore() || a.size >= classBytes(a.class) {
		return target.Move
	}
	return target.Real
}

func (a access) def(isa *target.ISA, name, text string, eval func(*target.Exec)) {
	addOpcode(isa, "memory", name, text, target.Opcode{Kind: a.kind(), Eval: eval})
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
			a := access{op + "R" + letter, op + "UR" + letter, class, classBytes(class), false}
			if accesses = append(accesses, a); a.size >= 4 {
				addPair(isa, "memory", op+"P"+letter, a)
			}
		}
		for i, count := range []string{"Two", "Three", "Four"} {
			for class, suffix := range target.Pairs("d", "v1d", "q", "v2d") {
				a := access{scaled: op, class: strings.Repeat(class, i+2), size: classBytes(class) * (i + 2)}
				isa.Use("memory", named(op+"1"+count+suffix, a.shape("%p:xsp", "d")))
			}
		}
	}
	for _, a := range accesses {
		addAccess(isa, a)
	}
	useLaneAccesses(isa)
	addPair(isa, unselected, "LDPSW", access{scaled: "LD", class: "x", size: 4, signed: true})
	isa.Define(target.Opcode{Kind: target.Ignored}, "PRFMui", "PRFUMi", "PRFMroW", "PRFMroX", "PRFMl", "RPRFM")
}

// addPair adds the ways to address two registers. Only the one with an offset belongs to the feature.
func addPair(isa *target.ISA, feature, name string, a access) {
	both := func(x *target.Exec, first int, addr uint64) {
		a.transfer(x, first, addr)
		a.transfer(x, first+1, addr+uint64(a.size))
	}
	offset := target.Opcode{Kind: a.kind(), Eval: func(x *target.Exec) { both(x, 0, x.Address(2)+uint64(x.Imm(3)*a.size)) }}
	text := a.shape("%p:xsp, range(-1, 2)", "d", "e")
	addOpcode(isa, feature, name+"i", text, offset)
	if !a.signed { // these hint that the data is not used again
		addOpcode(isa, unselected, name[:2]+"N"+name[2:]+"i", text, offset)
	}
	for before, when := range []string{"post", "pre"} {
		define(isa, name+when, a.withWriteback(a.shape("%p, range(-1, 2)", "d", "e")), func(x *target.Exec) {
			step := uint64(x.Imm(4) * a.size)
			both(x, 1, x.Address(3)+uint64(before)*step)
			x.Set(0, x.Get(3).Add(word.Known(step)))
		})
	}
}

// withWriteback returns a shape with the moved pointer as its first result.
func (a access) withWriteback(shape string) string {
	if a.isStore() {
		return "early-clobber %p:xsp = " + shape
	}
	return "early-clobber %p:xsp, " + shape
}

func addAccess(isa *target.ISA, a access) {
	a.def(isa, a.scaled+"ui", a.shape("%p:xsp, range(0, 3)", "d"), func(x *target.Exec) {
		if x.Instr.Ops[2].Kind != mir.Imm {
			a.transfer(x, 0, x.Address(1)+addressPart(x, 2).Bits)
		} else {
			a.transfer(x, 0, x.Address(1)+uint64(x.Imm(2)*a.size))
		}
	})
	a.def(isa, a.unscaled+"i", a.shape("%p:xsp, range(-8, 8)", "d"), func(x *target.Exec) { a.transfer(x, 0, x.Address(1)+uint64(x.Imm(2))) })
	// These move the pointer, which is their first result, before or after the access.
	for before, when := range []string{"post", "pre"} {
		addReal(isa, "memory", a.scaled+when, a.withWriteback(a.shape("%p, range(-8, 8)", "d")), func(x *target.Exec) {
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

// useLaneAccesses lets the generator load and store one element of a vector.
func useLaneAccesses(isa *target.ISA) {
	for _, v := range arrangements {
		a := access{scaled: "LD", class: v.class(), size: v.size}
		isa.Use("memory", named("LD1R"+v.shortName(), a.shape("%p:xsp", "d")))
		if v.class() == "q" {
			bits, operands := strconv.Itoa(v.bits()), v.text("range(0, LAST), %p:xsp")
			isa.Use("memory", "%d:q = LD1i"+bits+" %d, "+operands, "ST1i"+bits+" %a:q, "+operands)
		}
	}
}

// classBytes returns the size of one register of a shape's class, such as "w" or "qq".
func classBytes(class string) int {
	return [...]int{1, 2, 4, 4, 8, 8, 16}[strings.IndexByte("bhswdxq", class[0])]
}
