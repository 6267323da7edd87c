package target

import (
	"math"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target/word"
)

// poolConstant returns the entry of f's constant pool that an operand names, or nil. It reads
// integers, doubles and vectors of them.
func poolConstant(f *mir.Func, operand string) *Value {
	_, id, ok := strings.Cut(operand, "%const.")
	if !ok {
		return nil
	}
	for _, entry := range f.Entries("constants") {
		if entry.Get("id") == id {
			return parseConstant(entry.Get("value"))
		}
	}
	return nil
}

// parseConstant reads "i64 7", "<2 x i32> <i32 1, i32 undef>", "<2 x i32> splat (i32 1)" or
// "<2 x i32> zeroinitializer".
func parseConstant(text string) *Value {
	elements := []string{text}
	if vector, ok := strings.CutPrefix(text, "<"); ok {
		typ, list, _ := strings.Cut(vector, "> ")
		digits, elem, _ := strings.Cut(typ, " x ")
		count, ok := Numbered(digits, "", maxTypeBytes)
		if !ok {
			return nil
		}
		if list == "zeroinitializer" {
			list = elem + " 0"
		}
		elements = strings.Split(strings.Trim(strings.TrimPrefix(list, "splat "), "<>()"), ", ")
		for splat := len(elements) == 1; splat && len(elements) < count; {
			elements = append(elements, elements[0])
		}
	}
	v := &Value{}
	for _, element := range elements {
		w, size := parseElement(element)
		if size == 0 {
			return nil
		}
		v.Bits, v.Poison = append(v.Bits, make([]byte, size)...), append(v.Poison, make([]byte, size)...)
		v.Slice(len(v.Bits)-size, size).SetWord(w)
	}
	return v
}

// parseElement returns a scalar constant and its size in bytes, which is 0 if it cannot be read.
func parseElement(text string) (word.Word, int) {
	typ, number, _ := strings.Cut(text, " ")
	size := map[string]int{"i8": 1, "i16": 2, "i32": 4, "i64": 8, "double": 8}[typ]
	if number == "undef" || number == "poison" {
		return word.Word{Bits: 0x5A5A5A5A5A5A5A5A, Poison: ^uint64(0)}, size
	}
	if n, err := strconv.ParseInt(number, 10, 64); err == nil && (typ != "double" || n == 0) {
		return word.Known(uint64(n)), size
	}
	if digits, ok := strings.CutPrefix(number, "0x"); ok && typ == "double" {
		if n, err := strconv.ParseUint(digits, 16, 64); err == nil {
			return word.Known(n), size
		}
	} else if f, err := strconv.ParseFloat(number, 64); err == nil && typ == "double" {
		return word.Known(math.Float64bits(f)), size
	}
	return word.Word{}, 0
}
