package target

import "mirfuzz/mir"

// A virtTable holds what the operands of a function say of its virtual registers. Most are found by
// their number, which is far quicker than a map.
type virtTable struct {
	regs     []virtReg
	numbered [512]int32 // 1 + the index of %N
	others   map[string]int32
}

type virtReg struct {
	mir.VirtReg
	first *Operand // the first that names it, once that is resolved
}

func (v *virtTable) load(f *mir.Func) {
	v.regs = v.regs[:0]
	clear(v.numbered[:])
	clear(v.others)
	for in := range f.Instrs {
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.Virt && (o.Class != "" || o.Type != "") {
				r := v.get(o.Text)
				if o.Class != "" {
					r.Class = o.Class
				}
				if o.Type != "" {
					r.Type = o.Type
				}
			}
		}
	}
}

// get returns the entry of a register, which is valid until the next call.
func (v *virtTable) get(name string) *virtReg {
	n := 0
	for i := 1; i < len(name) && n < len(v.numbered); i++ {
		if digit := name[i] - '0'; digit <= 9 && (n > 0 || i == 1) {
			n = 10*n + int(digit)
		} else {
			n = len(v.numbered)
		}
	}
	var index int32
	if n < len(v.numbered) {
		index = v.numbered[n]
	} else {
		index = v.others[name]
	}
	if index > 0 {
		return &v.regs[index-1]
	}
	v.regs = append(v.regs, virtReg{})
	if n < len(v.numbered) {
		v.numbered[n] = int32(len(v.regs))
	} else {
		if v.others == nil {
			v.others = map[string]int32{}
		}
		v.others[name] = int32(len(v.regs))
	}
	return &v.regs[len(v.regs)-1]
}
