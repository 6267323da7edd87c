package mir

import (
	"regexp"
	"strconv"
	"strings"
)

var (
	// In a field, a physical register is a whole string: '$vgpr0'.
	quotedRegister = regexp.MustCompile(`(['"])[$%]([a-z]\w*['"])`)
	// Within a CFI operand or a register mask it is a whole word.
	bareRegister = regexp.MustCompile(`(^|[ (,])[$%]([a-z]\w*)([,)]|$)`)
	memoryType   = regexp.MustCompile(`\((?:<(\d+) x )?([sp])(\d+)>?\)`)
	address      = regexp.MustCompile(`<0x[0-9a-f]+>`)
)

// WithSigil returns the field with "$", or LLVM 6's "%", before each physical register.
func (field Field) WithSigil(sigil string) Field {
	if field.Key == "name" || field.Key == "constants" {
		return field
	}
	text := field.Text
	field.Text = quotedRegister.ReplaceAllStringFunc(text, func(quoted string) string {
		if strings.Contains(text, "virtual-reg: "+quoted) || sigil == "$" && field.Key == "registers" && strings.Contains(text, "flags:") {
			return quoted // a named virtual register
		}
		return quoted[:1] + sigil + quoted[2:]
	})
	return field
}

// TextWithSigil returns the text of a CFI operand or a register mask with this sigil before each register.
func (o *Operand) TextWithSigil(sigil string) string {
	text := o.Text
	for range 2 { // neighbours share a comma
		text = bareRegister.ReplaceAllString(text, "${1}"+strings.ReplaceAll(sigil, "$", "$$")+"${2}${3}")
	}
	return text
}

// MemInBytes returns the memory operands with sizes in place of types: (load (<2 x s32>)) is (load 8).
func (in *Instr) MemInBytes(pointerBits func(space int) int) string {
	return memoryType.ReplaceAllStringFunc(in.Mem, func(text string) string {
		m := memoryType.FindStringSubmatch(text)
		count, _ := strconv.Atoi(m[1]) // 0 for a scalar
		bits, _ := strconv.Atoi(m[3])
		if m[2] == "p" {
			bits = pointerBits(bits)
		}
		return strconv.Itoa((max(1, count)*bits + 7) / 8)
	})
}

// ReplaceAddresses replaces each "<0x...>" in a text. That is how llc prints metadata that has no
// number, and it differs from run to run.
func ReplaceAddresses(text, with string) string { return address.ReplaceAllLiteralString(text, with) }
