package oracle

import (
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"strings"

	"mirfuzz/target"
	"mirfuzz/target/word"
)

// maxElements is the length of the longest vector that parseConstant reads.
const maxElements = 256

// parseConstant reads an entry of a constant pool: "i64 7", "<2 x i32> <i32 1, i32 undef>",
// "<2 x i32> splat (i32 1)", "[2 x float] [float 0.5, float 1.0]", "<2 x i32> zeroinitializer" or a string.
func parseConstant(text string) (v target.Value, ok bool) {
	if _, quoted, isString := strings.Cut(text, " x i8] c\""); isString {
		return parseString(strings.TrimSuffix(quoted, `"`))
	}
	elements := []string{text}
	if strings.HasPrefix(text, "<") || strings.HasPrefix(text, "[") {
		end := strings.IndexAny(text, ">]")
		if end < 0 {
			return v, false
		}
		digits, elem, _ := strings.Cut(text[1:end], " x ")
		count, err := strconv.Atoi(digits)
		if err != nil || count > maxElements {
			return v, false
		}
		list := strings.TrimSpace(text[end+1:])
		if list == "zeroinitializer" {
			list = elem + " 0"
		}
		elements = strings.Split(strings.Trim(strings.TrimPrefix(list, "splat "), "<>()[]"), ", ")
		for splat := len(elements) == 1; splat && len(elements) < count; {
			elements = append(elements, elements[0])
		}
	}
	for _, element := range elements {
		if wide, ok := parseWide(element); ok {
			v = appendValue(v, wide)
			continue
		}
		w, size := parseElement(element)
		if size == 0 {
			return v, false
		}
		v.Bits, v.Poison = append(v.Bits, make([]byte, size)...), append(v.Poison, make([]byte, size)...)
		v.Slice(len(v.Bits)-size, size).SetWord(w)
	}
	return v, true
}

// parseString reads the bytes between the quotes of a string, where a backslash starts two hex digits or is doubled.
func parseString(text string) (v target.Value, ok bool) {
	for len(text) > 0 {
		b, n := text[0], 1
		if strings.HasPrefix(text, `\\`) {
			n = 2
		} else if b == '\\' {
			code, err := hex.DecodeString(text[1:min(3, len(text))])
			if err != nil || len(code) == 0 {
				return v, false
			}
			b, n = code[0], 3
		}
		v.Bits, v.Poison, text = append(v.Bits, b), append(v.Poison, 0), text[n:]
	}
	return v, true
}

// parseWide reads a float of more than 64 bits. IR writes the low half of an fp128 first, and the
// sign and exponent of an x86_fp80.
func parseWide(text string) (v target.Value, ok bool) {
	if !strings.HasPrefix(text, "fp128 ") && !strings.HasPrefix(text, "x86_fp80 ") {
		return v, false
	}
	var low, high uint64
	if _, err := fmt.Sscanf(text, "fp128 0xL%16x%16x", &low, &high); err == nil {
		v = target.NewValue(16)
	} else if _, err := fmt.Sscanf(text, "x86_fp80 0xK%4x%16x", &high, &low); err == nil {
		v = target.NewValue(10)
	} else {
		return v, false
	}
	v.SetWord(word.Known(low))
	v.Slice(8, 8).SetWord(word.Known(high))
	return v, true
}

var elementBytes = map[string]int{"i8": 1, "i16": 2, "i32": 4, "i64": 8, "half": 2, "bfloat": 2, "float": 4, "double": 8}

// parseElement returns a scalar constant and its size in bytes, which is 0 if it cannot be read.
func parseElement(text string) (word.Word, int) {
	typ, number, _ := strings.Cut(text, " ")
	size := elementBytes[typ]
	switch {
	case size == 0:
		return word.Word{}, 0
	case number == "undef" || number == "poison":
		return word.Word{Bits: 0x5A5A5A5A5A5A5A5A, Poison: math.MaxUint64}, size
	case typ[0] == 'i':
		n, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return word.Word{}, 0
		}
		return word.Known(uint64(n)), size
	}
	digits, isHex := strings.CutPrefix(number, "0x")
	bits, err := strconv.ParseUint(strings.TrimLeft(digits, "HR"), 16, 64)
	if !isHex {
		var f float64
		f, err = strconv.ParseFloat(number, 64)
		bits = math.Float64bits(f)
	}
	// IR writes a float as the double of the same value.
	switch f := math.Float64frombits(bits); {
	case err != nil, size == 2 && !isHex && bits != 0:
		return word.Word{}, 0
	case size == 4 && math.IsNaN(f):
		bits = bits>>32&0xFF80_0000 | bits>>29&0x7F_FFFF
	case size == 4:
		bits = uint64(math.Float32bits(float32(f)))
	}
	return word.Known(bits), size
}
