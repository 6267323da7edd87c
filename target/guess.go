package target

import (
	"strings"
	"sync"
	"unicode"

	"mirfuzz/mir"
)

// This file guesses from names, for the reducer, which also works on targets that have no description.
// A wrong guess costs it a candidate that llc rejects.

// jumps gives the unconditional branch that goes with a conditional one, by a prefix of its opcode.
var jumps = [][2]string{
	{"BCC", "B"}, {"BRC", "J"}, {"Bcc", "B"}, {"BEQ", "PseudoBR"}, {"BNE", "PseudoBR"}, {"BLT", "PseudoBR"}, {"BGE", "PseudoBR"},
}

// GuessJump returns the opcode of the unconditional branch of the target that has this branch, or "".
func GuessJump(branch *mir.Instr) string {
	for _, j := range jumps {
		if strings.HasPrefix(branch.Opcode, j[0]) {
			return j[1]
		}
	}
	return ""
}

// GuessCallFrame reports whether in sets up the frame of a call, or destroys it.
func GuessCallFrame(in *mir.Instr) (setup, destroy bool) {
	return strings.Contains(in.Opcode, "ADJCALLSTACKDOWN"), strings.Contains(in.Opcode, "ADJCALLSTACKUP")
}

var guessedUnits sync.Map

// guessUnits guesses, from its name, which parts a physical register shares with others. Two registers
// are taken to overlap if they have a unit in common: $w3 and $x3, $al and $rax, $vgpr1 and
// $vgpr0_vgpr1.
func guessUnits(reg string) []string {
	if known, ok := guessedUnits.Load(reg); ok {
		return known.([]string)
	}
	var names []string
	for part := range strings.SplitSeq(reg[1:], "_") {
		if len(names) == 0 || strings.ContainsFunc(part, unicode.IsDigit) && !strings.HasSuffix(part, "lo16") && !strings.HasSuffix(part, "hi16") {
			names = append(names, "$"+guessUnit(part))
		}
	}
	guessedUnits.Store(strings.Clone(reg), names)
	return names
}

func guessUnit(name string) string {
	at := strings.IndexFunc(name, unicode.IsDigit)
	if at < 0 {
		if family, ok := unnumberedAliases[name]; ok {
			return family
		}
		return name
	}
	prefix, number := name[:at], strings.TrimRightFunc(name[at:], unicode.IsLetter)
	if bank, ok := bankOfPrefix[prefix]; ok {
		prefix = bank
	}
	return prefix + number
}

var (
	// bankOfPrefix joins the letters that targets use for the widths of one numbered register.
	bankOfPrefix = toFirstWord("r w x", "f b h s d q z v xmm ymm zmm vsl")
	// unnumberedAliases joins x86's registers that have no number.
	unnumberedAliases = toFirstWord("rax eax ax al ah", "rbx ebx bx bl bh", "rcx ecx cx cl ch", "rdx edx dx dl dh",
		"rsi esi si sil", "rdi edi di dil", "rbp ebp bp bpl", "rsp esp spl")
)

// toFirstWord maps each word of each list to the first of that list.
func toFirstWord(lists ...string) map[string]string {
	first := map[string]string{}
	for _, list := range lists {
		words := strings.Fields(list)
		for _, word := range words {
			first[word] = words[0]
		}
	}
	return first
}
