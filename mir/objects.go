package mir

import (
	"fmt"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// A StackObject is an item of a function's "stack" or "fixedStack".
type StackObject struct {
	// ID is the N of %stack.N or, if Fixed is set, of %fixed-stack.N.
	ID    int    `yaml:"id"`
	Fixed bool   `yaml:"-"`
	Name  string `yaml:"name"`
	// Type is "default", "spill-slot" or "variable-sized".
	Type string `yaml:"type"`
	// Offset is from the stack pointer on entry. Only a fixed object has one before the frame is laid out.
	Offset int64  `yaml:"offset"`
	Size   uint64 `yaml:"size"`
	// Alignment is 0 if the function does not give it.
	Alignment uint64 `yaml:"alignment"`
	// StackID is "default", or another stack such as "scalable-vector". Before LLVM 9 the others are numbers.
	StackID   string `yaml:"stack-id"`
	Immutable bool   `yaml:"isImmutable"`
	Aliased   bool   `yaml:"isAliased"`
	// CalleeSavedRegister is the register that the prologue saves here, with its sigil, or "".
	CalleeSavedRegister string `yaml:"callee-saved-register"`
	CalleeSavedRestored bool   `yaml:"callee-saved-restored"`
	// LocalOffset is the offset within the block of local objects, or nil if it is not in that block.
	LocalOffset *int64 `yaml:"local-offset"`
}

// StackObjects returns the fixed objects of f and then the others, with llc's default for each key that is absent.
func (f *Func) StackObjects() ([]StackObject, error) {
	var objects []StackObject
	for _, key := range []string{"fixedStack", "stack"} {
		items, err := decodeField[[]yaml.Node](f, key)
		if err != nil {
			return nil, err
		}
		for _, item := range items {
			o := StackObject{Fixed: key == "fixedStack", Type: "default", StackID: "default", CalleeSavedRestored: true}
			if err := item.Decode(&o); err != nil {
				return nil, f.fieldError(key, err)
			}
			if o.StackID == "0" {
				o.StackID = "default"
			}
			objects = append(objects, o)
		}
	}
	return objects, nil
}

// FrameInfo is a function's "frameInfo". The zero value is that of a function with none.
type FrameInfo struct {
	StackSize        uint64 `yaml:"stackSize"`
	OffsetAdjustment int64  `yaml:"offsetAdjustment"`
	MaxAlignment     uint64 `yaml:"maxAlignment"`
	LocalFrameSize   uint64 `yaml:"localFrameSize"`
	// MaxCallFrameSize is nil until llc has computed it.
	MaxCallFrameSize *uint32 `yaml:"maxCallFrameSize"`
	// StackProtector is the guard's slot, such as "%stack.0.StackGuardSlot", or "".
	StackProtector string `yaml:"stackProtector"`

	AdjustsStack          bool `yaml:"adjustsStack"`
	HasCalls              bool `yaml:"hasCalls"`
	HasTailCall           bool `yaml:"hasTailCall"`
	HasVAStart            bool `yaml:"hasVAStart"`
	HasOpaqueSPAdjustment bool `yaml:"hasOpaqueSPAdjustment"`
	FrameAddressTaken     bool `yaml:"isFrameAddressTaken"`
	ReturnAddressTaken    bool `yaml:"isReturnAddressTaken"`
	CalleeSavedInfoValid  bool `yaml:"isCalleeSavedInfoValid"`
}

// FrameInfo returns what f says of its frame as a whole.
func (f *Func) FrameInfo() (FrameInfo, error) {
	info, err := decodeField[FrameInfo](f, "frameInfo")
	if info.MaxCallFrameSize != nil && *info.MaxCallFrameSize == ^uint32(0) {
		info.MaxCallFrameSize = nil
	}
	return info, err
}

// A Constant is an item of a function's constant pool.
type Constant struct {
	// ID is the N of %const.N.
	ID int `yaml:"id"`
	// Value is a constant of IR with its type, such as "double 1.0", unless TargetSpecific is set.
	Value string `yaml:"value"`
	// Alignment is 0 if the function does not give it.
	Alignment      uint64 `yaml:"alignment"`
	TargetSpecific bool   `yaml:"isTargetSpecific"`
}

// Constants returns the constant pool of f.
func (f *Func) Constants() ([]Constant, error) { return decodeField[[]Constant](f, "constants") }

// A JumpTable is one of a function's jump tables.
type JumpTable struct {
	// ID is the N of %jump-table.N.
	ID int
	// Kind says how an entry is stored, such as "block-address" or "label-difference32".
	Kind string
	// Blocks has the ID of each entry's block.
	Blocks []int
}

// JumpTables returns the jump tables of f.
func (f *Func) JumpTables() ([]JumpTable, error) {
	field, err := decodeField[struct {
		Kind    string
		Entries []struct {
			ID     int
			Blocks []string
		}
	}](f, "jumpTable")
	if err != nil {
		return nil, err
	}
	var tables []JumpTable
	for _, entry := range field.Entries {
		table := JumpTable{ID: entry.ID, Kind: field.Kind}
		for _, ref := range entry.Blocks {
			id, ok := (&parser{text: ref, end: len(ref)}).blockRef()
			if !ok {
				return nil, f.fieldError("jumpTable", fmt.Errorf("%s is not a block", strconv.Quote(ref)))
			}
			table.Blocks = append(table.Blocks, id)
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// decodeField returns the value of a field, or the zero value if it is absent or an empty list.
func decodeField[T any](f *Func, key string) (value T, err error) {
	field := f.Field(key)
	if field == nil || strings.TrimSpace(field.value()) == "[]" {
		return value, nil
	}
	var doc map[string]T
	// llc lets tabs indent, and YAML does not.
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(field.Text, "\t", " ")), &doc); err != nil {
		return value, f.fieldError(key, err)
	}
	return doc[key], nil
}

func (f *Func) fieldError(key string, err error) error {
	return fmt.Errorf("the '%s' of function %s: %w", key, f.Name(), err)
}
