package target

import (
	"hash/crc32"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/mir"
)

// stackAddress gives each stack object a place of its own. A fixed one goes by its offset, since
// llc numbers those anew each time that it prints them.
func stackAddress(f *mir.Func, o *mir.Operand) uint64 {
	if !strings.HasPrefix(o.Text, "%fixed") {
		return frameSlots + uint64(o.Imm)<<20
	}
	var offset int64
	for _, e := range f.Entries("fixedStack") {
		if e.Get("id") == strconv.FormatInt(o.Imm, 10) {
			offset, _ = strconv.ParseInt(e.Get("offset"), 10, 32)
		}
	}
	return frameSlots - 1<<31 + uint64(offset)
}

// symbolAddress hashes a name to a page below 2 GB, and adds the offset that follows it. The
// spellings that llc changes when it prints a function give one address.
func symbolAddress(f *mir.Func, text string) uint64 {
	name, addend := text, int64(0)
	if at := max(strings.LastIndex(name, " + "), strings.LastIndex(name, " - ")); at > 0 {
		if n, err := strconv.ParseInt(strings.ReplaceAll(name[at:], " ", ""), 10, 64); err == nil {
			name, addend = name[:at], n
		}
	}
	if flags, id, ok := strings.Cut(name, "%const."); ok {
		for _, e := range f.Entries("constants") {
			if e.Get("id") == id {
				name = flags + e.Get("value")
			}
		}
	} else if flags, _, ok := strings.Cut(name, "%jump-table."); ok {
		name = flags
	}
	return uint64(int64(crc32.ChecksumIEEE(Unquoted(name))>>1&^0xFFF) + addend)
}

// Unquoted returns text without its quotes and spaces, and with escapes such as \01 read.
func Unquoted(text string) []byte {
	var plain []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+2 < len(text) {
			if n, err := strconv.ParseUint(text[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			} else if text[i+1] == c {
				i++
			}
		}
		plain = append(plain, c)
	}
	return slices.DeleteFunc(plain, func(c byte) bool { return c == '"' || c == ' ' })
}
