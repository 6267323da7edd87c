package qemutest

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"strings"

	"mirfuzz/mir"
	"mirfuzz/target"
)

// The program's one segment holds its code and constants, the window, the input and the output.
const (
	textAddr  = 0x400000
	dataAddr  = textAddr + 4<<20
	inputAddr = dataAddr + 0x1000
	entry     = textAddr + 12 // after the stub
)

// A call is one run of a function, with where its tapes start.
type call struct {
	name          string
	input, output int
}

// driver returns the program's first function. It holds the stub, and then makes the calls and
// writes the output tapes, which take size bytes from addr, to stdout.
func driver(calls []call, addr, size int) *mir.Func {
	lines := []string{"callee: mov x26, " + fmt.Sprint(callNumber), "str x26, [x27], 16", "ret"}
	set := func(reg string, n int) {
		lines = append(lines, fmt.Sprintf("movz %s, %d; movk %s, %d, lsl 16", reg, n&0xFFFF, reg, n>>16))
	}
	for _, c := range calls {
		set("x28", inputAddr+c.input)
		set("x27", addr+c.output)
		lines = append(lines, "bl "+c.name)
	}
	set("x1", addr)
	set("x2", size)
	lines = append(lines, "mov x0, 1; mov x8, 64; svc 0", "mov x0, 0; mov x8, 93; svc 0") // write and exit
	f := mir.NewFunc("driver")
	f.Blocks = []*mir.Block{{Instrs: target.ParseShape(`INLINEASM &"` + strings.Join(lines, "; ") + `", 1`)}}
	return f
}

// link makes an executable of an object file, with the input tapes and room for the output.
func link(object, input []byte, outputSize int) ([]byte, error) {
	file, err := elf.NewFile(bytes.NewReader(object))
	if err != nil {
		return nil, err
	}
	image, offsets := make([]byte, 0, inputAddr-textAddr), make([]int, len(file.Sections))
	for i, s := range file.Sections {
		if s.Flags&elf.SHF_ALLOC != 0 {
			data, err := s.Data()
			if err != nil {
				return nil, err
			}
			offsets[i] = (len(image) + 15) &^ 15
			image = append(image[:offsets[i]], data...)
		}
	}
	if len(image) > dataAddr-textAddr {
		return nil, fmt.Errorf("%d bytes of code do not fit", len(image))
	}
	if err := relocate(file, image, offsets); err != nil {
		return nil, err
	}
	image = append(image[:inputAddr-textAddr], input...)
	const page = 1 << 16
	header := elf.Header64{
		Ident: [16]byte{0x7F, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_EXEC), Machine: uint16(elf.EM_AARCH64), Version: uint32(elf.EV_CURRENT),
		Entry: entry, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1,
	}
	segment := elf.Prog64{
		Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W | elf.PF_X), Off: page, Vaddr: textAddr,
		Filesz: uint64(len(image)), Memsz: uint64(len(image) + outputSize + page), Align: page,
	}
	head := make([]byte, page)
	if _, err := binary.Encode(head, binary.LittleEndian, struct {
		elf.Header64
		elf.Prog64
	}{header, segment}); err != nil {
		return nil, err
	}
	return append(head, image...), nil
}

// relocate fills in the calls and the addresses of constants.
func relocate(file *elf.File, image []byte, offsets []int) error {
	symbols, err := file.Symbols()
	if err != nil {
		return err
	}
	section := file.Section(".rela.text")
	relocations := make([]elf.Rela64, section.Size/24)
	if err := binary.Read(section.Open(), binary.LittleEndian, relocations); err != nil {
		return err
	}
	for _, r := range relocations {
		symbol := symbols[elf.R_SYM64(r.Info)-1]
		if symbol.Section == elf.SHN_UNDEF {
			return fmt.Errorf("nothing defines %s", symbol.Name)
		}
		at, to := offsets[section.Info]+int(r.Off), offsets[symbol.Section]+int(symbol.Value)+int(r.Addend)
		var bits int
		switch kind := elf.R_AARCH64(elf.R_TYPE64(r.Info)); kind {
		case elf.R_AARCH64_CALL26:
			bits = (to - at) >> 2 & (1<<26 - 1)
		case elf.R_AARCH64_ADR_PREL_PG_HI21:
			pages := to>>12 - at>>12
			bits = pages&3<<29 | pages>>2&(1<<19-1)<<5
		case elf.R_AARCH64_LDST64_ABS_LO12_NC:
			bits = to & 0xFFF >> 3 << 10
		case elf.R_AARCH64_LDST128_ABS_LO12_NC:
			bits = to & 0xFFF >> 4 << 10
		default:
			return fmt.Errorf("cannot apply %v", kind)
		}
		binary.LittleEndian.PutUint32(image[at:], binary.LittleEndian.Uint32(image[at:])|uint32(bits))
	}
	return nil
}
