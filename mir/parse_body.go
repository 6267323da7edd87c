package mir

import (
	"strconv"
	"strings"
)

// A brace says which braces of a bundle an instruction's source holds.
type brace uint8

const (
	opens brace = 1 << iota
	closes
)

// body parses the blocks between p.pos and p.end.
func (p *parser) body(f *Func) error {
	for line := range strings.Lines(p.text[p.pos:p.end]) {
		if !isBlankOrComment(line) {
			f.src.indent = indentOf(line)
			break
		}
	}
	p.dollar = false
	p.reserve()
	var b *Block
	var last *Instr
	lastStart, inBundle := 0, false
	for {
		lead := p.pos
		p.skipBodyComments()
		start := p.pos
		if p.skipSpace(); p.done() {
			if inBundle {
				return p.errorAt(lastStart, "the bundle has no closing '}'")
			}
			f.src.bodyTail = p.text[lead:p.end]
			markOldPhysRegs(f, p.dollar)
			return nil
		}
		switch {
		case p.at("bb."):
			if inBundle {
				return p.errorAt(p.pos, "expected '}' before the next block")
			}
			b = &Block{Lead: p.text[lead:start]}
			if err := p.blockHeader(b); err != nil {
				return p.blameComment(err)
			}
			b.src = p.text[start:p.pos]
			if f.Blocks = append(f.Blocks, b); len(f.Blocks) == 1 {
				f.src.first = p.text[lead:p.pos]
			}
		case b == nil:
			return p.errorAt(p.pos, "expected a block label, such as 'bb.0:'")
		case p.eat('}'):
			if !inBundle {
				return p.errorAt(p.pos-1, "'}' closes no bundle")
			}
			p.finishLine()
			inBundle, last.src, last.brace = false, p.text[lastStart:p.pos], last.brace|closes
		default:
			in := p.newInstr()
			in.Lead, in.Line, in.Bundled = p.text[lead:start], p.line, inBundle
			if err := p.instr(in); err != nil {
				return p.blameComment(err)
			}
			if p.eat('{') {
				if inBundle {
					return p.errorAt(p.pos-1, "bundles do not nest")
				}
				inBundle, in.brace = true, opens
			}
			p.finishLine()
			in.src = p.text[start:p.pos]
			b.Instrs = append(b.Instrs, in)
			last, lastStart = in, start
		}
	}
}

// atForeignComment reports whether the cursor is at a comment as YAML or C++ would write it.
func (p *parser) atForeignComment() bool { return p.peek() == '#' || p.peek() == '/' && p.at("//") }

// blameComment returns err or, if the parser stopped at another language's comment, an error that says so.
func (p *parser) blameComment(err error) error {
	if !p.atForeignComment() {
		return err
	}
	mark := "#"
	if p.peek() == '/' {
		mark = "//"
	}
	return p.errorAt(p.pos, "'%s' does not start a comment within a function's body; write ';' in its place", mark)
}

// reserve preallocates instructions and operands for the body at the cursor. It estimates one
// instruction for each line, and one operand for each line, comma and "=".
func (p *parser) reserve() {
	const most = 1 << 12
	text := p.text[p.pos:p.end]
	lines := strings.Count(text, "\n") - 3*strings.Count(text, "  bb.")/2
	p.instrs = make([]Instr, min(most, max(1, lines)))
	p.ops = make([]Operand, 0, min(most, 8+max(0, lines)+strings.Count(text, ",")+strings.Count(text, "=")))
}

func (p *parser) newInstr() *Instr {
	if len(p.instrs) == 0 {
		p.instrs = make([]Instr, min(128, 1+(p.end-p.pos)/32))
	}
	in := &p.instrs[0]
	p.instrs = p.instrs[1:]
	return in
}

// blockHeader parses a label and the successors and liveins lines after it.
func (p *parser) blockHeader(b *Block) error {
	p.pos += len("bb.")
	var ok bool
	if b.ID, ok = p.number(); !ok {
		return p.errorAt(p.pos, "expected the block's number")
	}
	if p.eat('.') {
		b.Name = p.word()
	}
	if p.skipSpace(); p.peek() == '(' {
		attrs, err := p.parenthesized()
		if err != nil {
			return err
		}
		b.Attrs = attrs
	}
	if p.skipSpace(); !p.eat(':') {
		return p.errorAt(p.pos, "expected ':' after the block's label")
	}
	for {
		p.finishLine()
		pos, line := p.pos, p.line
		p.skipBodyComments()
		p.skipSpace()
		var item func(*Block) error
		switch p.word() {
		case "successors":
			item, b.ListsSuccs = p.successor, true
		case "liveins":
			item = p.liveIn
		default:
			p.pos, p.line = pos, line
			return nil
		}
		if p.skipSpace(); !p.eat(':') {
			return p.errorAt(p.pos, "expected ':'")
		}
		for p.skipSpace(); !p.atLineEnd(); p.skipSpace() {
			if err := item(b); err != nil {
				return err
			}
			if p.skipSpace(); !p.eat(',') && !p.atLineEnd() {
				return p.errorAt(p.pos, "expected ',' or the end of the line")
			}
		}
	}
}

func (p *parser) successor(b *Block) (err error) {
	var s Succ
	var ok bool
	if s.ID, ok = p.blockRef(); !ok {
		return p.errorAt(p.pos, "expected a block, such as '%%bb.1'")
	}
	if p.skipSpace(); p.peek() == '(' {
		s.Prob, err = p.parenthesized()
	}
	b.Succs = append(b.Succs, s)
	return err
}

func (p *parser) blockRef() (id int, ok bool) {
	if !p.at("%bb.") {
		return 0, false
	}
	p.pos += len("%bb.")
	if id, ok = p.number(); ok && p.eat('.') {
		p.word()
	}
	return id, ok
}

func (p *parser) liveIn(b *Block) error {
	start := p.pos
	if !p.eat('$') && !p.eat('%') || p.word() == "" {
		return p.errorAt(start, "expected a physical register")
	}
	l := LiveIn{Reg: p.text[start:p.pos]}
	p.dollar = p.dollar || l.Reg[0] == '$'
	if p.skipSpace(); p.eat(':') {
		p.skipSpace()
		l.Mask = p.word()
	}
	b.LiveIns = append(b.LiveIns, l)
	return nil
}

// markOldPhysRegs tells LLVM 6's physical registers from later releases' named virtual ones.
// Both are written %name, but a virtual register has a class or a type somewhere in its function.
func markOldPhysRegs(f *Func, dollar bool) {
	if dollar {
		return
	}
	var named []*Operand
	virtual := map[string]bool{}
	for in := range f.Instrs {
		for i := range in.Ops {
			if o := &in.Ops[i]; o.Kind == Virt && !isDigit(o.Text[1]) {
				named = append(named, o)
				virtual[o.Text] = virtual[o.Text] || o.Class != "" || o.Type != ""
			}
		}
	}
	for _, o := range named {
		switch {
		case virtual[o.Text]:
		case o.Text == "%noreg":
			o.Kind = NoReg
		default:
			o.Kind = Phys
		}
	}
}

func (p *parser) peek() byte {
	if p.pos < p.end {
		return p.text[p.pos]
	}
	return '\n'
}

func (p *parser) at(s string) bool { return strings.HasPrefix(p.text[p.pos:p.end], s) }

func (p *parser) eat(c byte) bool {
	if p.peek() != c {
		return false
	}
	p.pos++
	return true
}

func (p *parser) skipSpace() {
	for c := p.peek(); c == ' ' || c == '\t' || c == '\r'; c = p.peek() {
		p.pos++
	}
}

func (p *parser) atLineEnd() bool { c := p.peek(); return c == '\n' || c == ';' }

// finishLine moves to the next line if only space or a comment is left on this one.
func (p *parser) finishLine() {
	pos := p.pos
	if p.skipSpace(); !p.atLineEnd() {
		p.pos = pos
	} else if !p.done() {
		p.nextLine()
	}
}

// skipBodyComments moves past whole lines of space or comment, YAML's or MIR's.
func (p *parser) skipBodyComments() {
	for !p.done() {
		pos := p.pos
		if p.skipSpace(); !p.atLineEnd() && p.peek() != '#' {
			p.pos = pos
			return
		}
		p.nextLine()
	}
}

// regName reads a run of the characters of a register's name.
func (p *parser) regName() string { return p.span(&nameChars) }

// span reads a run of the characters in a set.
func (p *parser) span(set *[256]bool) string {
	text, n := p.text[min(p.pos, p.end):p.end], 0
	for n < len(text) && set[text[n]] {
		n++
	}
	p.pos += n
	return text[:n]
}

// word reads an identifier, which unlike a register's name may hold dots.
func (p *parser) word() string { return p.span(&wordChars) }

func (p *parser) number() (int, bool) {
	start := p.pos
	for isDigit(p.peek()) {
		p.pos++
	}
	n, err := strconv.ParseInt(p.text[start:p.pos], 10, 32)
	return int(n), err == nil
}

// parenthesized reads from a "(" to its ")" and returns what is between them.
func (p *parser) parenthesized() (string, error) {
	start := p.pos
	if err := p.skipGroup(); err != nil {
		return "", err
	}
	return p.text[start+1 : p.pos-1], nil
}

// skipGroup moves past the quoted string or bracketed group at the cursor.
func (p *parser) skipGroup() error {
	start, depth := p.pos, 0
	for {
		switch c := p.peek(); c {
		case '\n':
			return p.errorAt(start, "'%c' is not closed on its line", p.text[start])
		case '"', '`':
			quote := p.pos
			for p.pos++; p.peek() != c; p.pos++ {
				if p.peek() == '\n' {
					return p.errorAt(quote, "the string is not closed on its line")
				}
			}
		case '(', '<', '[', '{':
			depth++
		case ')', '>', ']', '}':
			depth--
		}
		if p.pos++; depth == 0 {
			return nil
		}
	}
}
