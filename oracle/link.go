package oracle

import (
	"fmt"
	"strconv"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// Where code and data lie. The global offset table follows the symbols.
const (
	returnAddress = 0x0700_0000
	blockBase     = 0x0800_0000
	blockStride   = 16
	tableBase     = 0x0A00_0000
	tableStride   = 1 << 16
	poolBase      = 0x0E00_0400
	poolStride    = 1 << 10
	symbolBase    = 0x1000_0000
	symbolStride  = 1 << 17
	// symbolOffset is where a symbol lies in its stretch. It is not at the start of a page.
	symbolOffset = 0x1400
	maxSymbols   = target.GOTOffset/symbolStride - 128
	gotBase      = symbolBase + target.GOTOffset
	gotEnd       = gotBase + maxSymbols*symbolStride
)

// A linker gives addresses to the symbols and the constants of both sides.
type linker struct {
	module  *mir.Module
	symbols []symbol
	pool    []constant
	numbers map[string]int // of a symbol by its name, and of a constant by "=" and its text
}

type symbol struct {
	name     string
	constant bool
}

// A constant is an entry of a constant pool. Equal ones share an address.
type constant struct {
	text  string
	value target.Value
	known bool // the value could be read from the text
	// read says that the input has read it.
	read bool
}

// A jumpTable has the indexes of its blocks.
type jumpTable struct {
	blocks   []int
	bytes    int  // of an entry
	relative bool // to the table's own address
}

func (l *linker) reset(module *mir.Module) {
	if l.numbers == nil {
		l.numbers = map[string]int{}
	}
	clear(l.numbers)
	l.module, l.symbols, l.pool = module, l.symbols[:0], l.pool[:0]
}

func (l *linker) symbol(name string) uint64 {
	n, ok := l.numbers[name]
	if !ok {
		n, l.numbers[name] = len(l.symbols), len(l.symbols)
		l.symbols = append(l.symbols, symbol{name, l.module != nil && l.module.Constants[name]})
	}
	return symbolBase + uint64(n)*symbolStride + symbolOffset
}

// symbolAt returns the symbol that an address lies in or near, or nil.
func (l *linker) symbolAt(addr uint64) *symbol {
	if n := (addr - symbolBase) / symbolStride; n < uint64(len(l.symbols)) {
		return &l.symbols[n]
	}
	return nil
}

func (l *linker) constant(text string) uint64 {
	n, ok := l.numbers["="+text]
	if !ok {
		n, l.numbers["="+text] = len(l.pool), len(l.pool)
		value, known := parseConstant(text)
		l.pool = append(l.pool, constant{text: text, value: value, known: known})
	}
	return poolBase + uint64(n)*poolStride
}

// link gives an address to each operand of p that names something other than a stack object.
func (l *linker) link(p *program) error {
	code := p.code
	for bi, b := range code.Blocks {
		p.blocks[bi].address = blockBase + uint64(bi)*blockStride
		if strings.Contains(b.Attrs, "address-taken") {
			name := b.Name
			if _, rest, ok := strings.Cut(b.Attrs, "%ir-block."); ok {
				name, _, _ = strings.Cut(rest, ",")
			}
			if name != "" && !strings.Contains(b.Attrs, "machine-block-address-taken") || strings.Contains(b.Attrs, "ir-block-address-taken") {
				p.blocks[bi].address = l.symbol("%ir-block." + name)
			}
		}
	}
	var names ownNames
	for _, b := range code.Blocks {
		for i := range b.Instrs {
			in := &b.Instrs[i]
			for k := range in.Operands {
				switch o := &in.Operands[k]; o.Kind {
				case mir.BlockRef:
					o.Address = p.blocks[p.index[int(o.Imm)]].address
				case mir.Global, mir.Symbol, mir.Other:
					p.nameless = p.nameless || strings.HasSuffix(o.Text, "<mcsymbol >") && in.NumDefs > 0
					if k > 0 || !in.IsAsm() {
						o.Address = l.address(p, o.Text, &names)
					}
				}
			}
		}
	}
	if len(l.symbols) > maxSymbols || len(p.tables) > (poolBase-tableBase)/tableStride {
		return fmt.Errorf("the function names more than %d symbols, or has too many jump tables", maxSymbols)
	}
	return names.err
}

// ownNames holds the addresses of a function's constants and jump tables, once an operand has named one.
type ownNames struct {
	addresses map[string]uint64
	err       error
}

// address returns what an operand stands for. Text that names nothing stands for its hash.
func (l *linker) address(p *program, text string, own *ownNames) uint64 {
	name, addend := text, int64(0)
	if strings.HasPrefix(name, "target-flags(") {
		_, name, _ = strings.Cut(name, ") ")
	}
	if at := max(strings.LastIndex(name, " + "), strings.LastIndex(name, " - ")); at > 0 {
		if n, err := strconv.ParseInt(strings.ReplaceAll(name[at:], " ", ""), 10, 64); err == nil {
			name, addend = name[:at], n
		}
	}
	var base uint64
	switch {
	case name == "":
	case strings.HasPrefix(name, "%const."), strings.HasPrefix(name, "%jump-table."):
		if own.addresses == nil {
			own.addresses, own.err = l.linkTables(p)
		}
		base = own.addresses[name]
	case strings.HasPrefix(name, "%bb."):
		number, _, _ := strings.Cut(name[len("%bb."):], ".")
		id, _ := strconv.Atoi(number) // llc has read it
		base = p.blocks[p.index[id]].address
	case strings.HasPrefix(name, "blockaddress("):
		function, block, _ := strings.Cut(strings.TrimSuffix(name[len("blockaddress("):], ")"), ", ")
		if mir.SymbolName(function) != p.code.Func.Name() {
			block += function
		}
		base = l.symbol(block)
	case name[0] == '@', name[0] == '&', name[0] == '$':
		base = l.symbol(mir.SymbolName(name))
	case strings.HasPrefix(name, "<mcsymbol "):
		base = l.symbol(mir.SymbolName("@" + strings.TrimSuffix(name[len("<mcsymbol "):], ">")))
	default:
		return keyOf(text) >> 33
	}
	return base + uint64(addend)
}

func (l *linker) linkTables(p *program) (map[string]uint64, error) {
	addresses := map[string]uint64{}
	constants, err := p.code.Func.Constants()
	if err != nil {
		return addresses, err
	}
	for _, c := range constants {
		addresses["%const."+strconv.Itoa(c.ID)] = l.constant(c.Value)
	}
	tables, err := p.code.Func.JumpTables()
	for i, t := range tables {
		addresses["%jump-table."+strconv.Itoa(t.ID)] = tableBase + uint64(i)*tableStride
		table := jumpTable{bytes: 4, relative: strings.HasPrefix(t.Kind, "label-difference")}
		if t.Kind == "block-address" {
			table.bytes = p.abi.PointerBytes
		} else if strings.Contains(t.Kind, "64") {
			table.bytes = 8
		}
		for _, id := range t.Blocks {
			table.blocks = append(table.blocks, p.index[id])
		}
		p.tables = append(p.tables, table)
	}
	return addresses, err
}

// isReadOnly reports whether an address is in a jump table, the constant pool or the global offset table.
func isReadOnly(addr uint64) bool {
	return tableBase <= addr && addr < symbolBase || gotBase <= addr && addr < gotEnd
}

// loadReadOnly reads such an address. What lies past a table or a constant is poison.
func (m *machine) loadReadOnly(addr uint64, into target.Value) {
	poison(into, int(addr))
	switch {
	case addr >= gotBase:
		// A stray pointer may lead here, so each byte is the same however it is read.
		for i := range into.Bits {
			at := addr + uint64(i)
			into.Bits[i], into.Poison[i] = byte((at&^7-target.GOTOffset)>>(8*(at%8))), 0
		}
	case addr >= poolBase:
		n, off := (addr-poolBase)/poolStride, int((addr-poolBase)%poolStride)
		if n >= uint64(len(m.c.linker.pool)) {
			return
		}
		c := &m.c.linker.pool[n]
		c.read = c.read || m.input
		switch {
		case c.known:
			into.Copy(c.value.Slice(off, len(into.Bits)))
		case !c.read: // only the output has it, so no value of the input's stands for it
			m.exec.Fault = "the constant '" + c.text + "' cannot be read"
		case !m.guess("the constant '"+c.text+"' cannot be read") || m.c.trustsOpaques:
			fill(into, addr)
		}
	default:
		table := addr &^ (tableStride - 1)
		if t := m.tableAt(table); t != nil && (addr-table)%uint64(t.bytes) == 0 && len(into.Bits) == t.bytes {
			entry := m.JumpTarget(table, word.Known((addr-table)/uint64(t.bytes)))
			if t.relative {
				entry = entry.Sub(word.Known(table))
			}
			into.SetWord(entry)
		}
	}
}

func (p *program) tableAt(addr uint64) *jumpTable {
	if n := (addr - tableBase) / tableStride; n < uint64(len(p.tables)) && addr%tableStride == 0 {
		return &p.tables[n]
	}
	return nil
}

func (s *step) readsJumpTable() bool { return strings.HasSuffix(s.in.Mem, "from jump-table)") }

// JumpTarget implements target.Memory.
func (m *machine) JumpTarget(table uint64, index word.Word) word.Word {
	t := m.tableAt(table)
	if m.tracer != nil {
		m.tracer.lookup = lookup{t, index.Bits}
	}
	if m.onLookup != nil {
		m.onLookup(index.Bits)
	}
	if t == nil || index.Bits >= uint64(len(t.blocks)) {
		return undecided
	}
	return word.Derived(m.blocks[t.blocks[index.Bits]].address, index)
}
