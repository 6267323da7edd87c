package main

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// records are TableGen's definitions by name.
type records map[string]*record

// A record has the fields that are needed of any class. A field's type can differ between classes.
type record struct {
	Classes []string `json:"!superclasses"`

	// Instructions. A property that is null is left to be inferred.
	MayLoad, MayStore, HasSideEffects                            any
	IsCommutable, IsReMaterializable, IsCall, IsReturn, IsBranch any
	IsIndirectBranch, IsBarrier, IsTerminator, IsMoveReg         any
	OutOperandList, InOperandList, Uses, Defs, Pattern           any
	RevOp, IsOrig                                                any // AMDGPU's pairs, such as SUB and SUBREV

	RegClass, MIOperandInfo               any // operands
	PatternToMatch, ResultInstrs          any // selection patterns
	Fragments, Properties, IntrProperties any // what they match
	SaveList, OtherPreserved, MemberList  any // sets of registers
}

func readRecords(r io.Reader) (records, error) {
	db, dec := records{}, json.NewDecoder(r)
	if _, err := dec.Token(); err != nil {
		return nil, err
	}
	for dec.More() {
		key, err := dec.Token()
		if err != nil {
			return nil, err
		}
		name, _ := key.(string)
		var into any = new(json.RawMessage)
		if !strings.HasPrefix(name, "!") {
			db[name] = &record{}
			into = db[name]
		}
		if err := dec.Decode(into); err != nil {
			return nil, fmt.Errorf("record %s: %w", name, err)
		}
	}
	_, err := dec.Token()
	return db, err
}

func (r *record) is(class string) bool { return r != nil && slices.Contains(r.Classes, class) }

// all returns the names of the records of a class, sorted.
func (db records) all(class string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(db)), func(name string) bool { return !db[name].is(class) })
}

func isSet(bit any) bool { return bit == 1.0 }

func list(v any) []any {
	l, _ := v.([]any)
	return l
}

func field(v any, key string) any {
	m, _ := v.(map[string]any)
	return m[key]
}

// def returns the name of the record that v refers to, or "".
func def(v any) string {
	name, _ := field(v, "def").(string)
	return name
}

func defs(v any) (names []string) {
	for _, item := range list(v) {
		names = append(names, def(item))
	}
	return names
}

// operator returns the name of a dag's operator, or "" if v is no dag.
func operator(v any) string { return def(field(v, "operator")) }

// args returns the arguments of a dag, and their names.
func args(v any) (values []any, names []string) {
	for _, arg := range list(field(v, "args")) {
		name, _ := list(arg)[1].(string)
		values, names = append(values, list(arg)[0]), append(names, name)
	}
	return values, names
}

// mentioned appends the names of all records in a dag, or a list of them.
func mentioned(names []string, v any) []string {
	if name := def(v) + operator(v); name != "" {
		names = append(names, name)
	}
	values, _ := args(v)
	for _, item := range append(values, list(v)...) {
		names = mentioned(names, item)
	}
	return names
}
