package reduce

import (
	"strings"
	"sync"
	"unicode"
)

var unitCache sync.Map

// units guesses, from its name, which parts a physical register shares with others. Two registers
// are taken to overlap if they have a unit in common: $w3 and $x3, $al and $rax, $vgpr1 and
// $vgpr0_vgpr1.
func units(reg string) []string {
	if known, ok := unitCache.Load(reg); ok {
		return known.([]string)
	}
	var names []string
	for part := range strings.SplitSeq(reg[1:], "_") {
		if len(names) == 0 || strings.ContainsFunc(part, unicode.IsDigit) && !strings.HasSuffix(part, "lo16") && !strings.HasSuffix(part, "hi16") {
			names = append(names, "$"+unitOf(part))
		}
	}
	unitCache.Store(strings.Clone(reg), names)
	return names
}

func unitOf(name string) string {
	at := strings.IndexFunc(name, unicode.IsDigit)
	if at < 0 {
		if family, ok := namedFamilies[name]; ok {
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
	bankOfPrefix = families("r w x", "f b h s d q z v xmm ymm zmm vsl")
	// namedFamilies joins x86's registers that have no number.
	namedFamilies = families("rax eax ax al ah", "rbx ebx bx bl bh", "rcx ecx cx cl ch", "rdx edx dx dl dh",
		"rsi esi si sil", "rdi edi di dil", "rbp ebp bp bpl", "rsp esp spl")
)

// families maps each word of each list to the first of that list.
func families(lists ...string) map[string]string {
	first := map[string]string{}
	for _, list := range lists {
		words := strings.Fields(list)
		for _, word := range words {
			first[word] = words[0]
		}
	}
	return first
}
