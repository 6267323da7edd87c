package main

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// table returns the text of a backend's table. Opcodes that are described alike share a line.
func (db records) table() (string, error) {
	inferred, twins := db.inferEffects(), db.twins()
	alike := map[string][]string{}
	for _, name := range db.all("Instruction") {
		e, hasPattern := inferred[name]
		line := db.describe(name, effectsOf(db[name], e, hasPattern), twins)
		alike[line] = append(alike[line], name)
	}
	var b strings.Builder
	b.WriteString("mirfuzz table 1\n")
	for _, line := range slices.Sorted(maps.Keys(alike)) {
		fmt.Fprintf(&b, "op\t%s\t%s\n", strings.Join(alike[line], " "), line)
	}
	for _, name := range slices.Sorted(maps.Keys(twins)) {
		if !isSet(db[name].IsOrig) {
			fmt.Fprintf(&b, "reverse\t%s\t%s\n", name, twins[name])
		}
	}
	for _, name := range db.all("CalleeSavedRegs") {
		regs, err := db.union([]any{db[name].SaveList, db[name].OtherPreserved})
		if err != nil {
			return "", fmt.Errorf("%s: %w", name, err)
		}
		b.WriteString(strings.ToLower(fmt.Sprintf("mask\t%s\t%s\n", name, strings.Join(regs, " "))))
	}
	return b.String(), nil
}

// twins pairs the opcodes that turn into each other when their sources are swapped.
func (db records) twins() map[string]string {
	rows := map[any][]string{}
	for _, name := range db.all("Commutable_REV") {
		rows[db[name].RevOp] = append(rows[db[name].RevOp], name)
	}
	twins := map[string]string{}
	for _, row := range rows {
		if len(row) == 2 && isSet(db[row[0]].IsOrig) != isSet(db[row[1]].IsOrig) {
			twins[row[0]], twins[row[1]] = row[1], row[0]
		}
	}
	return twins
}

// describe returns the fields of an opcode's line that follow its name.
func (db records) describe(name string, e effects, twins map[string]string) string {
	r := db[name]
	var letters []byte
	for i, has := range []bool{
		e.loads, e.stores, e.other, isSet(r.IsCommutable), twins[name] != "", isSet(r.IsReMaterializable), isSet(r.IsMoveReg),
		isSet(r.IsCall), isSet(r.IsReturn), isSet(r.IsBranch), isSet(r.IsIndirectBranch), isSet(r.IsBarrier), isSet(r.IsTerminator),
	} {
		if has {
			letters = append(letters, "lsecwmvCRBIXT"[i])
		}
	}
	outs, outNames := db.operands(r.OutOperandList)
	ins, inNames := db.operands(r.InOperandList)
	var swaps []string
	if isSet(r.IsCommutable) || twins[name] != "" {
		swaps = swapsOf(append(outNames, inNames...), len(outs))
	}
	fields := []string{strings.Join(append(outs, ins...), " "), strings.Join(defs(r.Uses), " "), strings.Join(defs(r.Defs), " "), strings.Join(swaps, " ")}
	return string(letters) + "\t" + strings.ToLower(strings.Join(fields, "\t"))
}

// operands flattens a list of operands to those of a machine instruction: a register class or "-"
// for each, and its name.
func (db records) operands(dag any) (classes, names []string) {
	values, argNames := args(dag)
	for i, v := range values {
		name := def(v) + operator(v)
		r, class := db[name], "-"
		switch {
		case r == nil:
		case name == "variable_ops":
			continue
		case r.is("RegisterClass"):
			class = name
		case r.is("RegisterOperand"):
			class = def(r.RegClass)
		default:
			if parts, _ := db.operands(r.MIOperandInfo); len(parts) > 0 {
				classes, names = append(classes, parts...), append(names, make([]string, len(parts))...)
				continue
			}
		}
		classes, names = append(classes, class), append(names, argNames[i])
	}
	return classes, names
}

// swapsOf returns the pairs of operands that change places when an instruction is commuted: those
// that AMDGPU numbers 0 and 1, or else the first two sources.
func swapsOf(names []string, firstSource int) (swaps []string) {
	for _, suffix := range []string{"", "_modifiers", "_sel"} {
		if i, j := slices.Index(names, "src0"+suffix), slices.Index(names, "src1"+suffix); i >= 0 && j >= 0 && !slices.Contains(names, "mask") {
			swaps = append(swaps, fmt.Sprint(i, j))
		}
	}
	if swaps == nil && firstSource+1 < len(names) {
		swaps = append(swaps, fmt.Sprint(firstSource, firstSource+1))
	}
	return swaps
}

// set returns the registers that one of TableGen's set expressions stands for.
func (db records) set(v any) ([]string, error) {
	values, _ := args(v)
	switch r := db[def(v)]; {
	case v == nil:
		return nil, nil
	case r.is("CalleeSavedRegs"):
		return db.set(r.SaveList)
	case r.is("RegisterClass"):
		return db.set(r.MemberList)
	case r.is("Register"):
		return []string{def(v)}, nil
	case list(v) != nil:
		return db.union(list(v))
	case operator(v) == "add":
		return db.union(values)
	case operator(v) == "sub":
		from, err := db.set(values[0])
		if err != nil {
			return nil, err
		}
		cut, err := db.union(values[1:])
		return slices.DeleteFunc(from, func(name string) bool { return slices.Contains(cut, name) }), err
	case operator(v) == "sequence" && len(values) == 3:
		format, _ := values[0].(string)
		first, _ := values[1].(float64)
		last, _ := values[2].(float64)
		var regs []string
		for n := min(first, last); n <= max(first, last); n++ {
			regs = append(regs, strings.Replace(format, "%u", fmt.Sprint(n), 1))
		}
		return regs, nil
	}
	return nil, fmt.Errorf("cannot read the set %v", field(v, "printable"))
}

func (db records) union(sets []any) (regs []string, err error) {
	for _, v := range sets {
		more, err := db.set(v)
		if err != nil {
			return nil, err
		}
		regs = append(regs, more...)
	}
	return regs, nil
}
