package execute

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"slices"

	"mirfuzz/target/linux"
)

const textAddress, pageSize = 0x400000, 1 << 16

// An image is the one segment that holds a program's code and constants.
type image struct {
	machine *linux.Machine
	bytes   []byte
	globals map[string]uint64
	// unlinked says, for each function that cannot be run, what it refers to.
	unlinked map[string]string
}

// An object is a file whose sections have their places in an image. One that is left out has address 0.
type object struct {
	*elf.File
	symbols   []elf.Symbol
	addresses []uint64
}

// link puts object files together. Of two symbols with one name, the later file's is taken.
// Hosts seldom have a linker for another CPU, and these programs need little of one.
func link(m *linux.Machine, files ...[]byte) (*image, error) {
	im := &image{machine: m, globals: map[string]uint64{}, unlinked: map[string]string{}}
	var objects []object
	for _, data := range files {
		o, err := im.add(data)
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	for _, o := range objects {
		for _, s := range o.Sections {
			if s.Type == elf.SHT_RELA && o.addresses[s.Info] != 0 {
				if err := im.relocate(o, s); err != nil {
					return nil, err
				}
			}
		}
	}
	return im, nil
}

func (im *image) add(data []byte) (o object, err error) {
	if o.File, err = elf.NewFile(bytes.NewReader(data)); err != nil {
		return o, err
	}
	if o.Machine != im.machine.ELF || o.Class != elf.ELFCLASS64 || o.Data != elf.ELFDATA2LSB {
		return o, fmt.Errorf("the code is not for %s", im.machine.Triple)
	}
	o.addresses = make([]uint64, len(o.Sections))
	for i, s := range o.Sections {
		// Nothing throws, so the tables for unwinding are needless.
		if s.Flags&elf.SHF_ALLOC == 0 || s.Type != elf.SHT_PROGBITS || s.Name == ".eh_frame" || s.Name == ".gcc_except_table" {
			continue
		}
		content, err := s.Data()
		if err != nil {
			return o, err
		}
		im.bytes = append(im.bytes, make([]byte, -len(im.bytes)&(int(min(max(s.Addralign, 1), pageSize))-1))...)
		o.addresses[i] = textAddress + uint64(len(im.bytes))
		im.bytes = append(im.bytes, content...)
	}
	o.symbols, err = o.Symbols()
	for _, s := range o.symbols {
		if address := o.addressOf(s); address != 0 && s.Name != "" {
			im.globals[s.Name] = address
		}
	}
	return o, err
}

// addressOf returns where the object's own symbol lies, or 0.
func (o object) addressOf(s elf.Symbol) uint64 {
	if int(s.Section) >= len(o.addresses) || o.addresses[s.Section] == 0 {
		return 0
	}
	return o.addresses[s.Section] + s.Value
}

func (im *image) relocate(o object, section *elf.Section) error {
	relocations := make([]elf.Rela64, section.Size/uint64(binary.Size(elf.Rela64{})))
	if err := binary.Read(section.Open(), binary.LittleEndian, relocations); err != nil {
		return err
	}
	for _, r := range relocations {
		at, to, name := o.addresses[section.Info]+r.Off, uint64(0), "an absolute address"
		if n := elf.R_SYM64(r.Info); n > 0 {
			symbol := o.symbols[n-1]
			if to, name = o.addressOf(symbol), symbol.Name; to == 0 {
				to = im.globals[name]
			}
		}
		if to != 0 && im.machine.Relocate(elf.R_TYPE64(r.Info), im.bytes[at-textAddress:], at, to+uint64(r.Addend)) {
			continue
		}
		within := func(s elf.Symbol) bool { return o.addressOf(s) <= at && at < o.addressOf(s)+s.Size }
		i := slices.IndexFunc(o.symbols, within)
		if i < 0 {
			return fmt.Errorf("%s cannot be linked", name)
		}
		im.unlinked[o.symbols[i].Name] = name
	}
	return nil
}

// executable returns a file that maps the image and the world.
func (im *image) executable() ([]byte, error) {
	head := struct {
		elf.Header64
		Text, World elf.Prog64
	}{
		elf.Header64{
			Ident: [16]byte{0x7F, 'E', 'L', 'F', byte(elf.ELFCLASS64), byte(elf.ELFDATA2LSB), byte(elf.EV_CURRENT)},
			Type:  uint16(elf.ET_EXEC), Machine: uint16(im.machine.ELF), Version: uint32(elf.EV_CURRENT),
			Entry: im.globals["_start"], Phoff: 64, Ehsize: 64, Phentsize: 56, Phnum: 2,
		},
		elf.Prog64{
			Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Off: pageSize, Vaddr: textAddress,
			Filesz: uint64(len(im.bytes)), Memsz: uint64(len(im.bytes)), Align: pageSize,
		},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_W), Vaddr: worldAddress, Filesz: worldSize, Memsz: worldSize, Align: pageSize},
	}
	file := make([]byte, pageSize)
	_, err := binary.Encode(file, binary.LittleEndian, head)
	return append(file, im.bytes...), err
}
