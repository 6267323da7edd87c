package target

import "regexp"

// variant is what follows the operation in an opcode: "_F32_e64" in V_MAC_F32_e64, "Wrr" in ADDWrr, "32rr" in TEST32rr.
var variant = regexp.MustCompile(`(_[A-Z]?\d|\d|_?[WX]?[a-z]).*`)

// Operation returns an opcode's name without the part that gives its width, operands and encoding.
// Stored signatures contain the result, so it must stay the same for every opcode.
func Operation(opcode string) string { return variant.ReplaceAllString(opcode, "") }
