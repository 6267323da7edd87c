package mir

import (
	"fmt"
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A MemOperand describes one access to memory. An instruction lists them after "::":
//
//	(volatile load (s32) from %ir.p + 4, align 2, addrspace 1, !tbaa !3)
type MemOperand struct {
	Load, Store                                       bool
	Volatile, NonTemporal, Dereferenceable, Invariant bool
	// TargetFlags are the target's own flags, without their quotes.
	TargetFlags []string
	// Ordering is "" unless the access is atomic: "unordered", "monotonic", "acquire", "release",
	// "acq_rel" or "seq_cst". A compare-and-swap also has a FailureOrdering.
	Ordering, FailureOrdering string
	SyncScope                 string
	// Type is "s32", "p0" or "<4 x s32>". It is "" if the size is unknown or, as before LLVM 13, a number of bytes.
	Type string
	// Value is what the address is based on, as written, or "" if that is unknown: "%ir.p", "@g",
	// "%stack.0", "%fixed-stack.1", "stack", "got", "jump-table", "constant-pool", "call-entry @f",
	// `custom "name"`, or a constant of IR in backquotes. Offset is added to it.
	Value  string
	Offset int64
	// Align is the alignment of the address, and BaseAlign that of Value. Each is 0 if it is not written; see Alignment.
	Align, BaseAlign uint64
	AddrSpace        int
	// These are metadata as written, such as "!3", or "".
	TBAA, AliasScope, NoAlias, Range string

	bytes uint64 // the size, if it is written as a number
}

var lowLevelType = regexp.MustCompile(`^(?:<(\d{1,9}) x )?([sp])(\d{1,9})>?$`)

// Size returns how many bytes are accessed, or 0 if that is unknown or depends on vscale.
// PointerBits gives the width of a pointer in an address space.
func (m *MemOperand) Size(pointerBits func(addrSpace int) int) uint64 {
	parts := lowLevelType.FindStringSubmatch(m.Type)
	if parts == nil {
		return m.bytes
	}
	count, _ := strconv.Atoi(parts[1]) // 0 for a scalar
	width, _ := strconv.Atoi(parts[3])
	if parts[2] == "p" {
		width = pointerBits(width)
	}
	return uint64(max(1, count)*width+7) / 8
}

// Alignment returns the alignment that llc takes the address to have. PointerBits is as for Size.
func (m *MemOperand) Alignment(pointerBits func(addrSpace int) int) uint64 {
	base := m.BaseAlign
	if base == 0 {
		base = m.Align
	}
	if base == 0 {
		base = 1 << bits.Len64(max(1, m.Size(pointerBits))-1)
	}
	return 1 << bits.TrailingZeros64(base|uint64(m.Offset))
}

// MemOperands parses in.Mem. The error is for a word that it does not know, which may matter.
func (in *Instr) MemOperands() ([]MemOperand, error) {
	var all []MemOperand
	p := &parser{text: in.Mem, end: len(in.Mem)}
	for p.skipSpace(); !p.done(); p.skipSpace() {
		var m MemOperand
		if !p.eat('(') || !p.memAccess(&m) || !p.memAddress(&m) || !p.memAttributes(&m) || !p.eat(')') {
			return nil, fmt.Errorf("cannot read the memory operand %s at column %d", in.Mem, p.pos+1)
		}
		all = append(all, m)
		p.skipSpace()
		p.eat(',')
	}
	return all, nil
}

var orderings = []string{"unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}

// memAccess reads a memory operand as far as its size.
func (p *parser) memAccess(m *MemOperand) bool {
	for {
		p.skipSpace()
		switch word := p.memWord(); {
		case word == "volatile":
			m.Volatile = true
		case word == "non-temporal":
			m.NonTemporal = true
		case word == "dereferenceable":
			m.Dereferenceable = true
		case word == "invariant":
			m.Invariant = true
		case word == "load":
			m.Load = true
		case word == "store":
			m.Store = true
		case word == "syncscope":
			p.skipSpace()
			m.SyncScope = strings.Trim(p.memWord(), `()"`)
		case slices.Contains(orderings, word) && m.Ordering == "":
			m.Ordering = word
		case slices.Contains(orderings, word):
			m.FailureOrdering = word
		case strings.HasPrefix(word, `"`):
			m.TargetFlags = append(m.TargetFlags, strings.Trim(word, `"`))
		case strings.HasPrefix(word, "("):
			m.Type = strings.Trim(word, "() ")
			return m.Load || m.Store
		default:
			size, err := strconv.ParseUint(word, 10, 64)
			if size != ^uint64(0) { // how LLVM 7 prints an unknown size
				m.bytes = size
			}
			return (err == nil || word == "unknown-size") && (m.Load || m.Store)
		}
	}
}

// memAddress reads "from VALUE + OFFSET", either part of which may be missing.
func (p *parser) memAddress(m *MemOperand) bool {
	if p.skipSpace(); p.at("from") || p.at("into") || p.at("on") {
		p.word()
		p.skipSpace()
		start := p.pos
		if word := p.memWord(); word == "call-entry" || word == "custom" {
			p.skipSpace()
			p.memWord()
		}
		if m.Value = p.text[start:p.pos]; m.Value == "unknown-address" {
			m.Value = ""
		}
	}
	p.skipSpace()
	sign := p.peek()
	if !p.eat('+') && !p.eat('-') {
		return true
	}
	p.skipSpace()
	var err error
	m.Offset, err = strconv.ParseInt(string(sign)+p.word(), 10, 64)
	return err == nil
}

// memAttributes reads the ", name value" pairs that end a memory operand.
func (p *parser) memAttributes(m *MemOperand) bool {
	for p.skipSpace(); p.eat(','); p.skipSpace() {
		p.skipSpace()
		name := p.memWord()
		p.skipSpace()
		value := p.memWord()
		var err error
		switch name {
		case "align":
			m.Align, err = strconv.ParseUint(value, 10, 64)
		case "basealign":
			m.BaseAlign, err = strconv.ParseUint(value, 10, 64)
		case "addrspace":
			m.AddrSpace, err = strconv.Atoi(value)
		case "!tbaa":
			m.TBAA = value
		case "!alias.scope":
			m.AliasScope = value
		case "!noalias":
			m.NoAlias = value
		case "!range":
			m.Range = value
		case "!noalias.addrspace": // only rules out address spaces, so it is safe to forget
		default:
			return false
		}
		if err != nil {
			return false
		}
	}
	return true
}

// memWord reads a group in parentheses, or else a word up to a space or a sign, whose quotes and brackets it keeps whole.
func (p *parser) memWord() string {
	start := p.pos
	for !p.done() {
		switch c := p.peek(); {
		case c <= ' ', c == ',', c == ')', c == '+', c == '(' && p.pos > start:
			return p.text[start:p.pos]
		case c == '(', c == '"', c == '`', c == '<', c == '{':
			if p.skipGroup() != nil {
				return ""
			}
			if c == '(' {
				return p.text[start:p.pos]
			}
		default:
			p.pos++
		}
	}
	return p.text[start:p.pos]
}
