package aarch64

import (
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// signatureBits are those of a pointer that hold its signature.
const signatureBits = 0x7F << 48

// The keys, as pseudos number them.
const (
	keyIA = iota
	keyIB
	keyDA
	keyDB
)

// toggleSignature both signs and authenticates: it flips some bits that depend on the key and the
// modifier. So a pointer comes back only if both steps happen, and with the same key and modifier.
func toggleSignature(pointer, modifier word.Word, key int) word.Word {
	hash := word.Derived((modifier.Bits*4+uint64(key)+1)*0x9E37_79B9_7F4A_7C15>>9|1<<48, modifier)
	return pointer.Xor(hash.And(word.Known(signatureBits)))
}

// addAuthentication adds pointer authentication.
func addAuthentication(isa *target.ISA) {
	link, linkAndStack := []string{"$lr"}, []string{"$lr", "$sp"}
	returnAddress := func(x *target.Exec, key int) word.Word {
		return toggleSignature(x.Fixed("$lr", false).Word(), x.Fixed("$sp", false).Word(), key)
	}
	onLink := func(key int, names ...string) {
		isa.Define(target.Opcode{Reads: linkAndStack, Writes: link, Eval: func(x *target.Exec) { x.Fixed("$lr", true).SetWord(returnAddress(x, key)) }}, names...)
	}
	onLink(keyIA, "PAUTH_PROLOGUE", "PAUTH_EPILOGUE")
	for key, letter := range []string{keyIA: "A", keyIB: "B"} {
		onLink(key, "PACI"+letter+"SP", "AUTI"+letter+"SP", "PACI"+letter+"SPPC", "AUTI"+letter+"SPPCi")
		isa.Define(target.Opcode{Kind: target.Return, Reads: linkAndStack, Eval: func(x *target.Exec) { x.Dest = returnAddress(x, key) }},
			"RETA"+letter, "RETA"+letter+"SPPCi")
	}
	for key, letters := range []string{keyIA: "IA", keyIB: "IB", keyDA: "DA", keyDB: "DB"} {
		withZero := letters[:1] + "Z" + letters[1:]
		isa.Define(target.Opcode{Operands: 3, Eval: func(x *target.Exec) { x.Set(0, toggleSignature(x.Get(1), x.Get(2), key)) }}, "PAC"+letters, "AUT"+letters)
		isa.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) { x.Set(0, toggleSignature(x.Get(1), word.Known(0), key)) }}, "PAC"+withZero, "AUT"+withZero)
	}
	strip := word.Known(signatureBits).Not()
	isa.Define(target.Opcode{Operands: 2, Eval: func(x *target.Exec) { x.Set(0, x.Get(1).And(strip)) }}, "XPACI", "XPACD")
	isa.Define(target.Opcode{Reads: link, Writes: link, Eval: func(x *target.Exec) {
		x.Fixed("$lr", true).SetWord(x.Fixed("$lr", false).Word().And(strip))
	}}, "XPACLRI")
}
