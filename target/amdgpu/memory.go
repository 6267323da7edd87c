package amdgpu

import (
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An access is the part of a register that a load or a store moves.
type access struct {
	// name is how FLAT and MUBUF spell it, and lds how DS does.
	name, lds string
	// The bytes go to or from the register at offset.
	bytes, offset int
	signed        bool
	// half says that a load fills only 16 bits, and takes the others from its last operand.
	half bool
}

var (
	wholeAccesses = []access{
		{name: "DWORD", lds: "B32", bytes: 4}, {name: "DWORDX2", lds: "B64", bytes: 8},
		{name: "DWORDX3", lds: "B96", bytes: 12}, {name: "DWORDX4", lds: "B128", bytes: 16},
	}
	narrowLoads = []access{
		{name: "UBYTE", lds: "U8", bytes: 1}, {name: "SBYTE", lds: "I8", bytes: 1, signed: true},
		{name: "USHORT", lds: "U16", bytes: 2}, {name: "SSHORT", lds: "I16", bytes: 2, signed: true},
		{name: "UBYTE_D16", lds: "U8_D16", bytes: 1, half: true}, {name: "UBYTE_D16_HI", lds: "U8_D16_HI", bytes: 1, half: true, offset: 2},
		{name: "SBYTE_D16", lds: "I8_D16", bytes: 1, half: true, signed: true},
		{name: "SBYTE_D16_HI", lds: "I8_D16_HI", bytes: 1, half: true, signed: true, offset: 2},
		{name: "SHORT_D16", lds: "U16_D16", bytes: 2, half: true}, {name: "SHORT_D16_HI", lds: "U16_D16_HI", bytes: 2, half: true, offset: 2},
	}
	narrowStores = []access{
		{name: "BYTE", lds: "B8", bytes: 1}, {name: "BYTE_D16_HI", lds: "B8_D16_HI", bytes: 1, offset: 2},
		{name: "SHORT", lds: "B16", bytes: 2}, {name: "SHORT_D16_HI", lds: "B16_D16_HI", bytes: 2, offset: 2},
	}
)

// load fills operand 0.
func (a access) load(x *target.Exec, address uint64) {
	to := x.Values[0]
	if a.half && len(to.Bits) > 2 {
		to.Copy(x.Values[explicit(x)-1])
		to = to.Slice(a.offset, 2)
	}
	loaded := to.Slice(0, a.bytes)
	x.Memory.Load(address, loaded)
	if a.bytes < 4 {
		to.SetWord(loaded.Word().Extend(8*a.bytes, a.signed))
	}
}

// store writes operand i to memory.
func (a access) store(x *target.Exec, address uint64, i int) {
	x.Memory.Store(address, x.Values[i].Slice(a.offset, a.bytes))
}

// opcode returns a load or a store that has at least n operands.
func (a access) opcode(n int, eval func(*target.Exec)) target.Opcode {
	op := target.Opcode{Operands: n, Eval: eval}
	if a.bytes >= 4 {
		op.Kind = target.Move
	}
	return op
}

// A family is the vector loads and stores with one prefix and one addressing.
type family struct {
	prefix, suffix string
	addressing
}

var families = []family{
	{"FLAT", "", flat(2)}, {"GLOBAL", "", flat(2)}, {"FLAT", "_SADDR", flat(3)}, {"GLOBAL", "_SADDR", flat(3)},
	{"SCRATCH", "_ST", scratch(1)}, {"SCRATCH", "", scratch(2)}, {"SCRATCH", "_SADDR", scratch(2)}, {"SCRATCH", "_SVS", scratch(3)},
	{"BUFFER", "_OFFSET", buffer(3)}, {"BUFFER", "_OFFEN", buffer(4)}, {"BUFFER", "_ADDR64", buffer(4)},
}

// names returns the opcodes of the family for an action such as "LOAD_DWORD".
func (f family) names(action string, narrow bool) []string {
	name := f.prefix + "_" + action + f.suffix
	switch {
	case f.prefix == "BUFFER":
		newer := f.prefix + "_" + action + "_VBUFFER" + f.suffix
		return []string{name, newer, name + "_exact", newer + "_exact"}
	case narrow:
		return []string{name, name + "_t16"}
	}
	return []string{name}
}

// addressFirst reports whether a store's vector address comes before its data.
func (f family) addressFirst() bool { return f.prefix == "FLAT" || f.prefix == "GLOBAL" }

// around returns the address of a FLAT or GLOBAL instruction whose vector address is operand i, with the
// data between that and the other parts.
func (f family) around(x *target.Exec, i int) uint64 {
	refuseScaledOffset(x, i+f.operands+1)
	return x.Pointer(source(x, i).Add(sum(x, i+2, f.operands-1)))
}

func addMemory(isa *target.ISA) {
	for _, a := range append(narrowLoads, wholeAccesses...) {
		for _, f := range families {
			isa.Define(a.opcode(1+f.operands, func(x *target.Exec) { a.load(x, f.address(x, 1)) }), f.names("LOAD_"+a.name, a.half)...)
		}
		isa.Define(a.opcode(4, func(x *target.Exec) { a.load(x, ldsAddress(x, 1, x.Imm(2), 3)) }), ldsNames("READ_"+a.lds)...)
	}
	for _, a := range append(narrowStores, wholeAccesses...) {
		for _, f := range families {
			store := func(x *target.Exec) { a.store(x, f.address(x, 1), 0) }
			if f.addressFirst() {
				store = func(x *target.Exec) { a.store(x, f.around(x, 0), 1) }
			}
			isa.Define(a.opcode(1+f.operands, store), f.names("STORE_"+a.name, a.bytes < 4)...)
		}
		isa.Define(a.opcode(4, func(x *target.Exec) { a.store(x, ldsAddress(x, 0, x.Imm(2), 3), 1) }), ldsNames("WRITE_"+a.lds)...)
	}
	addLDSPairs(isa)
	addScalarLoads(isa)
	addAtomics(isa)
}

// ldsNames returns the DS opcodes for an action. Before gfx9 they read M0, for a bound that is not modelled.
func ldsNames(action string) []string {
	return []string{"DS_" + action, "DS_" + action + "_gfx9", "DS_" + action + "_t16"}
}

// addLDSPairs adds the accesses to two elements, each at its own offset.
func addLDSPairs(isa *target.ISA) {
	for _, size := range []int{4, 8} {
		for suffix, stride := range map[string]int{"_B": size, "ST64_B": 64 * size} {
			suffix += strconv.Itoa(8 * size)
			isa.Define(target.Opcode{Kind: target.Move, Operands: 5, Eval: func(x *target.Exec) {
				for k := range 2 {
					x.Memory.Load(ldsAddress(x, 1, stride*x.Imm(2+k), 4), x.Values[0].Slice(k*size, size))
				}
			}}, ldsNames("READ2"+suffix)...)
			isa.Define(target.Opcode{Kind: target.Move, Operands: 6, Eval: func(x *target.Exec) {
				for k := range 2 {
					x.Memory.Store(ldsAddress(x, 0, stride*x.Imm(3+k), 5), x.Values[1+k])
				}
			}}, ldsNames("WRITE2"+suffix)...)
		}
	}
}

func addScalarLoads(isa *target.ISA) {
	loads := append([]access{{name: "DWORDX8", bytes: 32}, {name: "DWORDX16", bytes: 64}}, wholeAccesses...)
	for _, a := range narrowLoads[:4] {
		a.name = a.lds
		loads = append(loads, a)
	}
	for _, a := range loads {
		for suffix, n := range map[string]int{"_IMM": 2, "_IMM_ci": 2, "_SGPR": 2, "_SGPR_IMM": 3} {
			name := "S_LOAD_" + a.name + suffix
			isa.Define(a.opcode(1+n, func(x *target.Exec) { a.load(x, scalarAddress(x, n)) }), name, name+"_ec")
			name = "S_BUFFER_LOAD_" + a.name + suffix
			isa.Define(a.opcode(1+n, func(x *target.Exec) { a.load(x, scalarAddress(x, n)&word.Ones(descriptorBaseBits)) }), name, name+"_ec")
		}
	}
}

// An atomic is a load and a store by one thread. Its data is one value, or for a compare and swap the new
// value and then the expected one.
type atomic struct {
	// name is how FLAT spells it, and lds how DS does, with a "#" for where "_RTN" goes.
	name, lds string
	f         func(old, data, expected word.Word, n int) word.Word
}

func update(f word.BinaryOp) func(old, data, _ word.Word, n int) word.Word {
	return func(old, data, _ word.Word, n int) word.Word { return f(old, data, n) }
}

var atomics = []atomic{
	{"ADD", "ADD#_U", update(word.Plus)}, {"SUB", "SUB#_U", update(word.Minus)},
	{"AND", "AND#_B", update(word.BitAnd)}, {"OR", "OR#_B", update(word.BitOr)}, {"XOR", "XOR#_B", update(word.BitXor)},
	{"SMIN", "MIN#_I", update(word.SignedMin)}, {"SMAX", "MAX#_I", update(word.SignedMax)},
	{"UMIN", "MIN#_U", update(word.UnsignedMin)}, {"UMAX", "MAX#_U", update(word.UnsignedMax)},
	{"ADD_F", "ADD#_F", update(word.FAdd)},
	{"SWAP", "WRXCHG#_B", func(_, data, _ word.Word, _ int) word.Word { return data }},
	{"CMPSWAP", "CMPSTORE#_B", func(old, data, expected word.Word, n int) word.Word {
		return word.Choose(word.Equal(old, expected, n), data, old)
	}},
	{"INC", "INC#_U", func(old, limit, _ word.Word, n int) word.Word {
		return word.Choose(word.Predicates["uge"](old, limit, n), word.Known(0), old.Add(word.Known(1)))
	}},
	{"DEC", "DEC#_U", func(old, limit, _ word.Word, n int) word.Word {
		less := old.Sub(word.Known(1)).Zext(n)
		return word.Choose(word.Predicates["uge"](less, limit, n), limit, less)
	}},
}

// run updates size bytes at an address, and gives their old value to the def if there is one.
func (a atomic) run(x *target.Exec, address uint64, size int, data, expected word.Word) {
	cell := target.NewValue(size)
	x.Memory.Load(address, cell)
	old := cell.Word()
	cell.SetWord(a.f(old, data, expected, 8*size))
	// A compare and swap that fails writes nothing.
	if a.name != "CMPSWAP" || word.Equal(old, expected, 8*size) != word.Known(0) {
		x.Memory.Store(address, cell)
	}
	if x.Instr.NumDefs > 0 {
		x.Set(0, old)
	}
}

func addAtomics(isa *target.ISA) {
	for _, a := range atomics {
		for size, suffix := range map[int]string{4: "", 8: "_X2"} {
			width := strconv.Itoa(8 * size)
			if strings.HasSuffix(a.name, "_F") {
				suffix = width
			}
			for defs, returns := range []string{"", "_RTN"} {
				for _, f := range families {
					if f.addressFirst() {
						isa.Define(target.Opcode{Operands: defs + 1 + f.operands, Eval: func(x *target.Exec) {
							a.run(x, f.around(x, defs), size, x.Elem(defs+1, 0, size), x.Elem(defs+1, 1, size))
						}}, f.prefix+"_ATOMIC_"+a.name+suffix+f.suffix+returns)
					}
				}
				// DS has an operand for each value. The older compare and swap has them the other way round.
				lds := func(name string, data, expected int) {
					offset := max(data, expected) + 1
					isa.Define(target.Opcode{Operands: offset + 2, Eval: func(x *target.Exec) {
						a.run(x, ldsAddress(x, defs, x.Imm(offset), offset+1), size, x.Get(data), x.Get(expected))
					}}, ldsNames(strings.Replace(name, "#", returns, 1) + width)[:2]...)
				}
				if a.name == "CMPSWAP" {
					lds(a.lds, defs+1, defs+2)
					lds("CMPST#_B", defs+2, defs+1)
				} else {
					lds(a.lds, defs+1, defs+1)
				}
			}
		}
	}
}
