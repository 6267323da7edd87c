package reduce

import (
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// stageFields say which passes a function has been through. llc without assertions does not check
// that a pass gets the stage that it needs, so dropping one could make the input invalid unnoticed.
var stageFields = []string{"name", "tracksRegLiveness", "legalized", "regBankSelected", "selected", "failedISel", "failsVerification"}

// listPrefixes gives, for each field that lists objects, how operands name one.
var listPrefixes = map[string]string{"stack": "%stack.", "fixedStack": "%fixed-stack.", "constants": "%const.", "jumpTable": "%jump-table."}

// mentions returns the ids that follow prefix anywhere in the function.
func (d *draft) mentions(prefix string) map[string]bool {
	ids := map[string]bool{}
	scan := func(text string) {
		for _, rest, ok := strings.Cut(text, prefix); ok; _, rest, ok = strings.Cut(rest, prefix) {
			ids[rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]] = true
		}
	}
	for in := range d.f.Instrs {
		scan(in.Mem)
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.Stack || o.Kind == mir.Other {
				scan(o.Text)
			}
		}
	}
	for _, field := range d.f.Fields {
		scan(field.Text)
	}
	return ids
}

// dropFields deletes whole fields of the header.
func dropFields(d *draft) {
	for _, field := range slices.Clone(d.f.Fields) {
		if field.Key == "liveins" && d.overwritesLiveIn() {
			continue
		}
		prefix, lists := listPrefixes[field.Key]
		if !slices.Contains(stageFields, field.Key) && (!lists || len(d.mentions(prefix)) == 0) && d.takeNamed(0, 0, field.Key) {
			d.f.Delete(field.Key)
		}
	}
}

// overwritesLiveIn reports whether allocated code writes a register that the function's "liveins"
// field and its entry block both list. Frame lowering trusts the field when it saves such a register.
func (d *draft) overwritesLiveIn() bool {
	if len(d.f.Blocks) == 0 || target.FormOf(d.f) != target.Physical {
		return false
	}
	listed := map[string]bool{}
	for _, e := range d.f.Entries("liveins") {
		listed[e.Get("reg")] = slices.ContainsFunc(d.f.Blocks[0].LiveIns, func(l mir.LiveIn) bool { return l.Reg == e.Get("reg") })
	}
	for in := range d.f.Instrs {
		if slices.ContainsFunc(in.Ops, func(o mir.Operand) bool { return o.IsDef() && listed[o.Text] }) {
			return true
		}
	}
	return false
}

// requiredKeys are those without which llc refuses an item, or reads it as another kind of thing.
var requiredKeys = []string{"id", "size", "reg", "value", "kind", "entries", "blocks", "class", "bb", "type", "stack-id"}

// dropKeys deletes keys within fields, and the objects that nothing names.
func dropKeys(d *draft) {
	for _, field := range slices.Clone(d.f.Fields) {
		if field.Key == "registers" {
			d.dropUnusedRegisters()
			continue
		}
		if field.Key == "liveins" && d.overwritesLiveIn() {
			continue
		}
		var named map[string]bool
		if prefix, ok := listPrefixes[field.Key]; ok {
			named = d.mentions(prefix)
		}
		item := 0
		d.f.Prune(field.Key, func(parent, key, value string) bool {
			switch {
			case key == "-" && parent == "blocks", slices.Contains(requiredKeys, key), key == "offset" && parent == "callSites":
				return false
			case key == "-":
				item++
				if id, err := strconv.Atoi(value); err == nil {
					item = id + 1
				}
				return !named[value] && d.takeNamed(item, 0, parent)
			case key == "name" && len(named) > 0: // operands spell it too, and stubIR sees to both
				return false
			}
			return d.takeNamed(item, 1, parent+"."+key)
		})
		if d.taken > 0 && strings.HasSuffix(strings.TrimSpace(d.f.Field(field.Key).Text), ": []") && field.Key != "calleeSavedRegisters" {
			d.f.Delete(field.Key)
		}
	}
}

// dropUnusedRegisters prunes a "registers" list that has to stay, because llc numbers registers in its order.
func (d *draft) dropUnusedRegisters() {
	regs, named := d.f.VirtRegs(), d.mentions("'%")
	entries := d.f.Entries("registers")
	kept := slices.DeleteFunc(slices.Clone(entries), func(e mir.Entry) bool {
		_, used := regs["%"+e.Get("id")]
		return !used && !named[e.Get("id")]
	})
	if len(kept) == len(entries) || !d.takeNamed(0, 0, "registers") {
		return
	}
	var list strings.Builder
	for _, e := range kept {
		list.WriteString("\n  - { id: " + e.Get("id") + ", class: " + e.Get("class"))
		if hint := e.Get("preferred-register"); hint != "" {
			list.WriteString(", preferred-register: '" + hint + "'")
		}
		list.WriteString(" }")
	}
	d.f.Set("registers", list.String())
}

// dropBlockDetails deletes the attributes of blocks, the probabilities of edges, and live-ins.
func dropBlockDetails(d *draft) {
	read := map[string]bool{}
	for in := range d.f.Instrs {
		for k := range in.Ops {
			if o := &in.Ops[k]; o.Kind == mir.Phys && o.Reads() {
				for _, name := range target.UnitsOf(d.base.target, o.Text) {
					read[name] = true
				}
			}
		}
	}
	for _, b := range d.f.Blocks {
		if b.Attrs+b.Name != "" && d.take(b.ID, 0) {
			b.Attrs, b.Name = "", ""
		}
		if len(b.Succs) > 0 && b.Succs[0].Prob != "" && d.take(b.ID, 1) {
			for i := range b.Succs {
				b.Succs[i].Prob = ""
			}
		}
		// Repair puts back one that is needed, unless it is one that repair does not follow.
		b.LiveIns = slices.DeleteFunc(b.LiveIns, func(l mir.LiveIn) bool {
			hidden := slices.ContainsFunc(target.UnitsOf(d.base.target, l.Reg), func(name string) bool { return read[name] && d.facts.undefined[name] })
			return !hidden && d.takeNamed(b.ID, 2, l.Reg)
		})
	}
}

// finishFields removes what the header says of registers and blocks that are gone.
func (d *draft) finishFields() {
	f := d.f
	if field := f.Field("liveins"); field != nil && f.Field("registers") == nil && strings.Contains(field.Text, "virtual-reg") {
		regs := f.VirtRegs()
		f.Prune("liveins", func(_, key, value string) bool {
			_, used := regs[value]
			return key == "virtual-reg" && !used
		})
	}
	// These fields state what llc can work out, and llc refuses them once they are false.
	if f.Get("noPhis") == "false" && !hasPHI(f) {
		f.Delete("noPhis")
	}
	if f.NumInstrs() < d.base.File.Func(f.Name()).NumInstrs() {
		f.Delete("callSites") // it knows calls by their place
	}
	if f.Field("jumpTable") != nil && len(d.mentions("%jump-table.")) == 0 && d.falls != nil || len(f.Blocks) == 1 {
		f.Delete("jumpTable")
	}
	blocks := d.blocksByID()
	for id := range d.mentions("%bb.") {
		if n, _ := strconv.Atoi(id); blocks[n] == nil {
			d.invalid = true
		}
	}
}
