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
func (m *machine) relocate(file *elf.File, image []byte, offsets []int) error {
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
		bits, ok := m.relocation(elf.R_TYPE64(r.Info), at, to)
		if !ok {
			return fmt.Errorf("cannot apply a relocation of type %d", elf.R_TYPE64(r.Info))
		}
		binary.LittleEndian.PutUint32(image[at:], binary.LittleEndian.Uint32(image[at:])|uint32(bits))
	}
	return nil
}
