package mir

import (
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// ParseInstr reads one instruction.
func ParseInstr(text string) (*Instr, error) {
	p := &parser{name: "instruction", text: text, end: len(text), line: 1}
	in := &Instr{}
	p.skipSpace()
	if err := p.instr(in); err != nil {
		return nil, err
	}
	return in, nil
}

// instr parses an instruction, up to the end of its line or a bundle's brace.
func (p *parser) instr(in *Instr) error {
	if cap(p.ops)-len(p.ops) < 8 {
		p.ops = make([]Operand, 0, min(512, 8+(p.end-p.pos)/16))
	}
	ops := p.ops[len(p.ops):]
	for p.atRegister() {
		ops = append(ops, Operand{Flags: Def})
		if err := p.register(&ops[len(ops)-1]); err != nil {
			return err
		}
		p.skipSpace()
		last := p.eat('=')
		if !last && !p.eat(',') {
			return p.errorAt(p.pos, "expected '=' after the registers that the instruction defines")
		}
		if p.skipSpace(); last {
			break
		}
	}
	in.NumDefs = len(ops)
	if err := p.opcode(in); err != nil {
		return err
	}
	for !p.atOperandsEnd() {
		ops = append(ops, Operand{})
		if err := p.operand(&ops[len(ops)-1], in.Opcode == "CFI_INSTRUCTION"); err != nil {
			return err
		}
		if p.skipSpace(); !p.eat(',') && !p.atOperandsEnd() {
			return p.errorAt(p.pos, "expected ',' before the next operand")
		}
		p.skipSpace()
	}
	in.Ops = slices.Clip(ops)
	if len(ops) <= cap(p.ops)-len(p.ops) {
		p.ops = p.ops[:len(p.ops)+len(ops)]
	} else {
		p.ops = nil
	}
	if p.at("::") {
		p.pos += 2
		p.skipSpace()
		var err error
		if in.Mem, err = p.rawText(false); err != nil {
			return err
		}
		if p.skipSpace(); in.Mem == "" || !p.atLineEnd() && p.peek() != '{' && p.peek() != '}' {
			return p.errorAt(p.pos, "expected a memory operand in parentheses")
		}
	}
	return nil
}

// opcode parses the flags before an opcode, and the opcode.
func (p *parser) opcode(in *Instr) error {
	for start := p.pos; ; {
		word := p.word()
		if word == "" || isDigit(word[0]) || word[0] == '-' || word[0] == '$' {
			return p.errorAt(p.pos-len(word), "expected an opcode")
		}
		end := p.pos
		if p.skipSpace(); !p.isInstrFlag(word) {
			in.Opcode = word
			return nil
		}
		in.Flags = p.text[start:end]
	}
}

var instrFlags = strings.Fields(`frame-setup frame-destroy nnan ninf nsz arcp contract afn reassoc nuw nsw
	exact nofpexcept fpexcept unpredictable noconvergent nneg disjoint nusw samesign inbounds`)

// isInstrFlag reports whether word, just read, is a flag. One that a later release adds is known
// by its place: a word in lower case, before another that starts with a capital.
func (p *parser) isInstrFlag(word string) bool {
	if word[0] < 'a' {
		return false
	}
	c := p.peek()
	return slices.Contains(instrFlags, word) ||
		word == strings.ToLower(word) && 'A' <= c && c <= 'Z' && !p.at("CustomRegMask")
}

func (p *parser) atOperandsEnd() bool {
	c := p.peek()
	return c == '\n' || c == ';' || c == '{' || c == '}' || c == ':' && p.at("::")
}

func regFlag(word string) Flags {
	switch word {
	case "implicit":
		return Implicit
	case "implicit-def":
		return Implicit | Def
	case "def":
		return Def
	case "dead":
		return Dead
	case "killed":
		return Killed
	case "undef":
		return Undef
	case "internal":
		return Internal
	case "early-clobber":
		return EarlyClobber
	case "debug-use":
		return DebugUse
	case "renamable":
		return Renamable
	}
	return 0
}

// notRegisters are the things other than registers that start with "%".
var notRegisters = []string{"%bb.", "%stack.", "%fixed-stack.", "%const.", "%jump-table.", "%subreg.", "%ir.", "%ir-block."}

func (p *parser) atRegister() bool {
	switch c := p.peek(); {
	case c == '$':
		return !p.at(`$"`) // a symbol in LLVM 6
	case c == '%':
		return p.pos+1 < p.end && isDigit(p.text[p.pos+1]) || !slices.ContainsFunc(notRegisters, p.at)
	case c < '_':
		return false
	}
	pos := p.pos
	word := p.word()
	p.pos = pos
	return word == "_" || regFlag(word) != 0
}

func (p *parser) register(o *Operand) error {
	for p.peek() >= 'a' {
		word := p.word()
		flag := regFlag(word)
		if flag == 0 {
			return p.errorAt(p.pos-len(word), "expected a register after its flags")
		}
		o.Flags |= flag
		p.skipSpace()
	}
	start := p.pos
	switch {
	case p.eat('_'):
		o.Kind = NoReg
	case p.eat('%') && p.regName() != "":
		o.Kind = Virt
	case p.eat('$') && p.regName() != "":
		o.Kind, p.dollar = Phys, true
	default:
		return p.errorAt(start, "expected a register")
	}
	if o.Text = p.text[start:p.pos]; o.Text == "$noreg" {
		o.Kind = NoReg
	}
	if p.eat('.') {
		if o.Sub = p.word(); o.Sub == "" {
			return p.errorAt(p.pos, "expected a subregister index after '.'")
		}
	}
	if p.skipSpace(); !p.at("::") && p.eat(':') {
		p.skipSpace()
		if o.Class = p.word(); o.Class == "" {
			return p.errorAt(p.pos, "expected a register class or bank after ':'")
		}
	}
	for p.skipSpace(); p.peek() == '('; p.skipSpace() {
		start := p.pos
		text, err := p.parenthesized()
		if err != nil {
			return err
		}
		index, tied := strings.CutPrefix(text, "tied-def")
		if !tied {
			o.Type = text
			continue
		}
		n, err := strconv.ParseUint(strings.TrimSpace(index), 10, 14)
		if err != nil {
			return p.errorAt(start, "expected an operand's number after 'tied-def'")
		}
		o.Tied = int16(n) + 1
	}
	return p.comment(o)
}

// comment reads a "/* ... */" after an operand, if there is one.
func (p *parser) comment(o *Operand) error {
	if p.skipSpace(); p.peek() != '/' || !p.at("/*") {
		return nil
	}
	text, _, ok := strings.Cut(p.peekLine()[2:], "*/")
	if !ok {
		return p.errorAt(p.pos, "the comment is not closed on its line")
	}
	o.Comment = strings.TrimSpace(text)
	p.pos += len(text) + 4
	return nil
}

// operand parses one operand. A CFI directive is one operand, commas and all.
func (p *parser) operand(o *Operand, cfi bool) error {
	if p.atRegister() {
		return p.register(o)
	}
	start := p.pos
	if id, ok := p.blockRef(); ok {
		o.Kind, o.Imm = BlockRef, int64(id)
		return p.comment(o)
	}
	p.pos = start
	for {
		text, err := p.rawText(true)
		if err != nil {
			return err
		}
		if text == "" {
			return p.errorAt(p.pos, "expected an operand")
		}
		end := p.pos
		if p.skipSpace(); cfi && p.eat(',') {
			if p.skipSpace(); !p.atOperandsEnd() && !isAttr(p.peekLine()) {
				continue
			}
		}
		p.pos = end
		classify(o, p.text[start:end])
		return p.comment(o)
	}
}

// rawText reads to the end of the operands or, if toComma, of this one, less trailing space.
func (p *parser) rawText(toComma bool) (string, error) {
	start, end := p.pos, p.pos
	for !p.atOperandsEnd() {
		c := p.peek()
		if c == ',' && toComma || c == '/' && p.at("/*") {
			break
		}
		switch {
		case c == '!' && p.at("!{"):
			p.pos++
			fallthrough
		case c == '"' || c == '`' || c == '(' || c == '<' || c == '[':
			if err := p.skipGroup(); err != nil {
				return "", err
			}
		case c == ')' || c == ']' || c == '=' || p.atForeignComment():
			return "", p.errorAt(p.pos, "unexpected '%c'", c)
		default:
			p.pos++
		}
		if c > ' ' {
			end = p.pos
		}
	}
	p.pos = end
	return p.text[start:end], nil
}

var attrWords = strings.Fields(`debug-location debug-instr-number pre-instr-symbol post-instr-symbol
	heap-alloc-marker pcsections mmra cfi-type deactivation-symbol`)

func isAttr(text string) bool {
	word, _, _ := strings.Cut(text, " ")
	return slices.Contains(attrWords, word)
}

// classify fills in an operand that is neither a register nor a block from its text.
func classify(o *Operand, text string) {
	if c := text[0]; isDigit(c) || c == '-' {
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			o.Kind, o.Imm = Imm, n
			return
		}
	}
	o.Text = text
	if strings.HasPrefix(text, "target-flags(") {
		_, rest, _ := strings.Cut(text, ")")
		if rest = strings.TrimSpace(rest); rest != "" && (rest[0] == '@' || rest[0] == '&') {
			text = rest
		}
	}
	word, rest, spaced := strings.Cut(text, " ")
	switch c := text[0]; {
	case c == '&' || c == '$':
		o.Kind = Symbol
	case c == '@':
		o.Kind = Global
	case c == '!':
		o.Kind = Meta
	case strings.HasPrefix(text, "%subreg."):
		o.Kind = SubIndex
	case strings.HasPrefix(text, "%stack."), strings.HasPrefix(text, "%fixed-stack."):
		_, id, _ := strings.Cut(word, ".")
		id, _, _ = strings.Cut(id, ".")
		if n, err := strconv.ParseInt(id, 10, 32); err == nil {
			o.Kind, o.Imm = Stack, n
		}
	case isAttr(text):
		o.Kind = Attr
	case spaced && c == 'i' && len(word) > 1 && isDigit(word[1]):
		if n, ok := parseTypedImm(strings.TrimSpace(rest)); ok {
			o.Kind, o.Imm = TypedImm, n
		}
	case strings.HasPrefix(text, "CustomRegMask"), !spaced && (strings.HasPrefix(text, "csr_") || text == word && strings.Contains(text, "csr") || strings.Contains(text, "_regmask")):
		o.Kind = RegMask
	}
}

// parseTypedImm returns the low 64 bits of an IR integer constant.
func parseTypedImm(text string) (int64, bool) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil {
		return n, true
	}
	switch {
	case text == "true":
		return 1, true
	case text == "false":
		return 0, true
	case len(text) > 1000:
		return 0, false
	}
	n, ok := new(big.Int).SetString(text, 10)
	if !ok {
		return 0, false
	}
	return int64(n.And(n, new(big.Int).SetUint64(1<<64-1)).Uint64()), true
}
