package machinetest

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
)

// The program's one segment holds its code and constants, the window, the input and the output.
const (
	textAddr  = 0x400000
	dataAddr  = textAddr + 4<<20
	inputAddr = dataAddr + 0x1000
)

// A call is one run of a function, with where its tapes start.
type call struct {
	name          string
	input, output int
}

// link makes an executable of an object file, with the input tapes and room for the output.
func (m *machine) link(object, input []byte, outputSize int) ([]byte, error) {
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
			offsets[i] = (len(image) + 63) &^ 63
			image = append(image[:offsets[i]], data...)
		}
	}
	if len(image) > dataAddr-textAddr {
		return nil, fmt.Errorf("%d bytes of code do not fit", len(image))
	}
	if err := m.relocate(file, image, offsets); err != nil {
		return nil, err
	}
	image = append(image[:inputAddr-textAddr], input...)
	const page = 1 << 16
	header := elf.Header64{
		Ident: [16]byte{0x7F, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
		Type:  uint16(elf.ET_EXEC), Machine: uint16(file.Machine), Version: uint32(elf.EV_CURRENT),
		Entry: m.entry, Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 1,
	}
	segment := elf.Prog64{
		Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W | elf.PF_X), Off: page, Vaddr: textAddr,
		Filesz: uint64(len(image)), Memsz: uint64(len(image) + outputSize + page), Align: page,
	}
	var headers any = struct {
		elf.Header64
		elf.Prog64
	}{header, segment}
	if file.Class == elf.ELFCLASS32 {
		headers = narrowHeaders(header, segment)
	}
	head := make([]byte, page)
	if _, err := binary.Encode(head, binary.LittleEndian, headers); err != nil {
		return nil, err
	}
	return append(head, image...), nil
}

// narrowHeaders returns the headers in their 32-bit form.
func narrowHeaders(h elf.Header64, s elf.Prog64) any {
	h.Ident[elf.EI_CLASS] = byte(elf.ELFCLASS32)
	return struct {
		elf.Header32
		elf.Prog32
	}{
		elf.Header32{Ident: h.Ident, Type: h.Type, Machine: h.Machine, Version: h.Version, Entry: uint32(h.Entry), Phoff: 52, Ehsize: 52, Phentsize: 32, Phnum: 1},
		elf.Prog32{Type: s.Type, Flags: s.Flags, Off: uint32(s.Off), Vaddr: uint32(s.Vaddr), Filesz: uint32(s.Filesz), Memsz: uint32(s.Memsz), Align: uint32(s.Align)},
	}
}

// readRelocations returns those of a section in their 64-bit form.
func readRelocations(class elf.Class, section *elf.Section) ([]elf.Rela64, error) {
	wide := make([]elf.Rela64, section.Size/section.Entsize)
	if class == elf.ELFCLASS64 {
		return wide, binary.Read(section.Open(), binary.LittleEndian, wide)
	}
	narrow := make([]elf.Rela32, len(wide))
	err := binary.Read(section.Open(), binary.LittleEndian, narrow)
	for i, r := range narrow {
		wide[i] = elf.Rela64{Off: uint64(r.Off), Info: elf.R_INFO(elf.R_SYM32(r.Info), elf.R_TYPE32(r.Info)), Addend: int64(r.Addend)}
	}
	return wide, err
}

// relocate fills in the calls and the addresses of constants.
func (m *machine) relocate(file *elf.File, image []byte, offsets []int) error {
	symbols, err := file.Symbols()
	if err != nil {
		return err
	}
	section := file.Section(".rela.text")
	relocations, err := readRelocations(file.Class, section)
	if err != nil {
		return err
	}
	for _, r := range relocations {
		symbol := symbols[elf.R_SYM64(r.Info)-1]
		if symbol.Section == elf.SHN_UNDEF {
			return fmt.Errorf("nothing defines %s", symbol.Name)
		}
		at, to := offsets[section.Info]+int(r.Off), offsets[symbol.Section]+int(symbol.Value)+int(r.Addend)
		bits, ok := m.relocation(elf.R_TYPE64(r.Info), at, to)
		if !ok {
			return fmt.Errorf("cannot apply a relocation of type %d", elf.R_TYPE64(r.Info))
		}
		for i := 0; bits>>(8*i) != 0 && i < 8; i++ {
			image[at+i] |= byte(bits >> (8 * i))
		}
	}
	return nil
}
