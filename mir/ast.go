package mir

import (
	"slices"
	"strconv"
	"strings"
)

// A Case is a MIR file and llc's arguments for it, less the file's name and -o.
type Case struct {
	File *File
	Args []string
}

// A File is a MIR file.
type File struct {
	// Head is the comments and blank lines before the first document, RUN lines among them.
	Head string
	// IR is the LLVM IR document from its "--- |" line to its "..." line, or "" if there is none.
	IR    string
	Funcs []*Func
	// Tail is the comments and blank lines after the last document.
	Tail string
}

// Module returns the text of the IR section as a .ll file would have it.
func (file *File) Module() string {
	first, rest, _ := strings.Cut(file.IR, "\n")
	if !isIRStart(first) {
		return file.IR
	}
	var text strings.Builder
	margin := ""
	for line := range strings.Lines(rest) {
		if margin == "" && strings.TrimSpace(line) != "" {
			margin = indentOf(line)
		}
		if !isMarker(line) && line[0] != '#' {
			text.WriteString(strings.TrimPrefix(line, margin))
		}
	}
	return text.String()
}

// A Func is a machine function: one YAML document.
type Func struct {
	// Fields are the document's top-level keys in order, less "body".
	Fields []Field
	Blocks []*Block
	// Line is where the document starts in its file, or 0.
	Line int

	src *funcSource
}

// A Field is one top-level key of a function.
type Field struct {
	Key string
	// Text is the field's lines as written: the key, the value, and any comments up to the next key.
	Text string
}

// A Block is a basic block.
type Block struct {
	ID int
	// Name is the IR block's name: "entry" in "bb.0.entry".
	Name string
	// Attrs is what stands between the parentheses of the label: "align 4, address-taken".
	Attrs string
	// Succs is the successors line. Without one (ListsSuccs false) llc infers them; see NewGraph.
	Succs      []Succ
	ListsSuccs bool
	LiveIns    []LiveIn
	Instrs     []*Instr
	// Lead is the whole lines of comment or space before the label.
	Lead string

	src string // the lines of the label, successors and live-ins, with the comments between them
}

// A Succ is an entry of a successors line.
type Succ struct {
	ID   int
	Prob string // "0x40000000", or ""
}

// A LiveIn is an entry of a block's liveins line.
type LiveIn struct {
	Reg  string // "$vgpr0"
	Mask string // the lane mask, "0x3", or ""
}

// An Instr is an instruction.
type Instr struct {
	Opcode string
	// Flags are the words before the opcode: "frame-setup", "nuw nsw".
	Flags string
	// Ops are the operands. The first NumDefs stand left of the "=".
	Ops     []Operand
	NumDefs int
	// Mem is the memory operands, the text after "::".
	Mem string
	// Bundled says that the instruction is in one bundle with the instruction before it.
	Bundled bool
	// Line is the instruction's line in its file, or 0.
	Line int
	// Lead is the whole lines of comment or space before the instruction.
	Lead string

	src   string // the line as written, with the closing brace's lines if it ends a bundle
	brace brace  // what src does to a bundle
}

// Kind says what an operand is.
type Kind uint8

// The kinds of operand.
const (
	Other    Kind = iota // anything not listed below, kept as text
	Virt                 // %0, %name
	Phys                 // $vgpr0, and %vgpr0 in LLVM 6
	NoReg                // $noreg, _
	Imm                  // 42
	TypedImm             // i32 42
	BlockRef             // %bb.1
	Stack                // %stack.0, %fixed-stack.0
	SubIndex             // %subreg.sub0
	Symbol               // &"asm text", &memcpy
	Global               // @f
	RegMask              // csr_amdgpu, CustomRegMask($x19,$x20)
	Meta                 // !12, !DIExpression()
	Attr                 // what trails the operands proper: debug-location !7, pre-instr-symbol <...>
)

// Flags are the flags of a register operand.
type Flags uint16

// The flags of a register operand. Every operand left of the "=" has Def.
const (
	Def Flags = 1 << iota
	Implicit
	Internal
	Dead
	Killed
	Undef
	EarlyClobber
	Renamable
	DebugUse
)

// An Operand is one operand of an instruction.
type Operand struct {
	Kind  Kind
	Flags Flags
	// Tied is 1 + N for a use marked "(tied-def N)", else 0.
	Tied int16
	// Imm is the value of an Imm or TypedImm (its low 64 bits), or the number of a BlockRef or Stack.
	Imm int64
	// Text is a register's name with its sigil. For the other kinds it is the whole operand,
	// except that Imm and BlockRef print from Imm and have none.
	Text string
	// Sub, Class and Type are the parts of "%0.sub1:vgpr(s32)".
	Sub, Class, Type string
	// Comment is the text of a "/* ... */" after the operand.
	Comment string
}

// IsReg reports whether o is a virtual or a physical register.
func (o *Operand) IsReg() bool { return o.Kind == Virt || o.Kind == Phys }

// Has reports whether o has any of the flags.
func (o *Operand) Has(flags Flags) bool { return o.Flags&flags != 0 }

// IsDef reports whether o writes a register.
func (o *Operand) IsDef() bool { return o.IsReg() && o.Has(Def) }

// IsUse reports whether o is a register operand that is not a def, undef or not.
func (o *Operand) IsUse() bool { return o.IsReg() && !o.Has(Def) }

// Reads reports whether o needs its register to hold a value: it is a use, or a def of a
// subregister that keeps the other lanes, and is not undef.
func (o *Operand) Reads() bool {
	return o.IsReg() && !o.Has(Undef|DebugUse) && (!o.Has(Def) || o.Sub != "")
}

// Number returns the N of the virtual register %N.
func (o *Operand) Number() (n int, ok bool) {
	if o.Kind != Virt || len(o.Text) < 2 || !isDigit(o.Text[1]) {
		return 0, false
	}
	n, err := strconv.Atoi(o.Text[1:])
	return n, err == nil
}

// VirtName returns the name of virtual register n, "%n".
func VirtName(n int) string {
	if n < len(virtNames) {
		return virtNames[n]
	}
	return "%" + strconv.Itoa(n)
}

var virtNames = func() (names [512]string) {
	for i := range names {
		names[i] = "%" + strconv.Itoa(i)
	}
	return names
}()

// IsDebug reports whether in only carries debug information.
func (in *Instr) IsDebug() bool {
	return len(in.Opcode) > 4 && in.Opcode[:4] == "DBG_"
}

// HasDebug reports whether f has an instruction that only carries debug information.
func (f *Func) HasDebug() bool {
	return slices.ContainsFunc(f.Blocks, func(b *Block) bool { return slices.ContainsFunc(b.Instrs, (*Instr).IsDebug) })
}

// IsPHI reports whether in is a PHI or a G_PHI.
func (in *Instr) IsPHI() bool { return in.Opcode == "PHI" || in.Opcode == "G_PHI" }

// Clone returns a copy of in that shares nothing mutable with it.
func (in *Instr) Clone() *Instr {
	c := *in
	c.Ops = slices.Clone(in.Ops)
	return &c
}

// Clone returns a copy of b that shares nothing mutable with it.
func (b *Block) Clone() *Block {
	c := *b
	c.Succs, c.LiveIns = slices.Clone(b.Succs), slices.Clone(b.LiveIns)
	c.Instrs = make([]*Instr, len(b.Instrs))
	for i, in := range b.Instrs {
		c.Instrs[i] = in.Clone()
	}
	return &c
}

// Clone returns a copy of f that shares nothing mutable with it.
func (f *Func) Clone() *Func {
	c := *f
	c.Fields = slices.Clone(f.Fields)
	c.Blocks = make([]*Block, len(f.Blocks))
	for i, b := range f.Blocks {
		c.Blocks[i] = b.Clone()
	}
	return &c
}

// Clone returns a copy of file that shares nothing mutable with it.
func (file *File) Clone() *File {
	c := *file
	c.Funcs = make([]*Func, len(file.Funcs))
	for i, f := range file.Funcs {
		c.Funcs[i] = f.Clone()
	}
	return &c
}

// NumInstrs counts the instructions of f.
func (f *Func) NumInstrs() int {
	n := 0
	for _, b := range f.Blocks {
		n += len(b.Instrs)
	}
	return n
}

// NumInstrs counts the instructions of all functions.
func (file *File) NumInstrs() int {
	n := 0
	for _, f := range file.Funcs {
		n += f.NumInstrs()
	}
	return n
}

// Func returns the function with this name, or nil.
func (file *File) Func(name string) *Func {
	for _, f := range file.Funcs {
		if f.Name() == name {
			return f
		}
	}
	return nil
}

// Instrs yields the instructions of f in layout order. Use it with range.
func (f *Func) Instrs(yield func(*Instr) bool) {
	for _, b := range f.Blocks {
		for _, in := range b.Instrs {
			if !yield(in) {
				return
			}
		}
	}
}
