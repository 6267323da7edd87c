package aarch64

import (
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A structure is a load or a store of one to four vector registers, such as LD3.
type structure struct {
	load bool
	// class is that of the registers. A lane's number follows them if hasLane is set, and a load then also reads them.
	class   string
	hasLane bool
	bytes   int
}

// def adds the opcode and its form that moves the pointer afterwards. transfer gets the register
// to load or to store, the lane, and the address.
func (s structure) def(isa *target.ISA, name string, lanes int, transfer func(x *target.Exec, reg target.Value, lane int, addr uint64)) {
	defs, uses, pointer := "", "%d:"+s.class+", ", 1
	if s.load {
		defs, uses = "%d:"+s.class, ""
	}
	if s.hasLane {
		if pointer++; s.load {
			uses, pointer = "%d, ", pointer+1
		}
		uses += "range(0, " + strconv.Itoa(lanes-1) + "), "
	}
	access := func(x *target.Exec, first int) {
		lane := 0
		if s.hasLane {
			if lane = x.Field(first+pointer-1, lanes); s.load {
				x.Values[first].Copy(x.Values[first+1])
			}
		}
		transfer(x, x.Values[first], lane, x.Address(first+pointer))
	}
	plain, moved := "# "+uses+"%p:xsp", "%p:xsp = # "
	if s.load {
		plain, moved = defs+" = "+plain, "%p:xsp, "+defs+" = # "
	}
	addOpcode(isa, unselected, name, plain, target.Opcode{Kind: target.Move, Eval: func(x *target.Exec) { access(x, 0) }})
	define(isa, name+"_POST", moved+uses+"%p, oneof($xzr | $x7)", func(x *target.Exec) {
		access(x, 1)
		step := x.Get(pointer + 2)
		if x.Instr.Operands[pointer+2].Role == target.Zero {
			step = word.Known(uint64(s.bytes))
		}
		x.Set(0, x.Get(pointer+1).Add(step))
	})
}

func (s structure) move(x *target.Exec, addr uint64, v target.Value) {
	if s.load {
		x.Memory.Load(addr, v)
	} else {
		x.Memory.Store(addr, v)
	}
}

func addStructures(isa *target.ISA) {
	for _, op := range []string{"LD", "ST"} {
		for i, count := range []string{"One", "Two", "Three", "Four"} {
			for _, v := range append(arrangements, v1i64) {
				addStructure(isa, op, i+1, count, v)
			}
		}
	}
}

// addStructure adds the accesses of n registers. count is n as a word.
func addStructure(isa *target.ISA, op string, n int, count string, v arrangement) {
	size, name := v.count*v.size, op+strconv.Itoa(n)
	s := structure{load: op == "LD", class: strings.Repeat(v.class(), n), bytes: n * size}
	// interleave moves element k of each register, which are neighbours in memory.
	interleave := func(x *target.Exec, reg target.Value, k int, addr uint64) {
		for r := range n {
			s.move(x, addr+uint64(r*v.size), reg.Slice(r*size+k*v.size, v.size))
		}
	}
	s.def(isa, op+"1"+count+v.shortName(), 0, func(x *target.Exec, reg target.Value, _ int, addr uint64) { s.move(x, addr, reg) })
	if n > 1 && v.count > 1 {
		s.def(isa, name+count+v.shortName(), 0, func(x *target.Exec, reg target.Value, _ int, addr uint64) {
			for k := range v.count {
				interleave(x, reg, k, addr+uint64(k*n*v.size))
			}
		})
	}
	if s.bytes = n * v.size; s.load {
		s.def(isa, name+"R"+v.shortName(), 0, func(x *target.Exec, reg target.Value, _ int, addr uint64) {
			for k := range v.count {
				interleave(x, reg, k, addr)
			}
		})
	}
	if size == 16 {
		s.hasLane = true
		s.def(isa, name+"i"+strconv.Itoa(v.bits()), v.count, interleave)
	}
}
