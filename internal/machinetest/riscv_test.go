package machinetest

import (
	"debug/elf"
	"fmt"
	"slices"
	"strings"
	"testing"

	"mirfuzz/target"
)

// A riscv is RV64 or RV32. X27 and X26 point into the input and the output tape, and X25 is for scratch.
type riscv struct {
	name, cpu string
	xlen      int
	// letter ends the opcodes that load and store a general register.
	letter string
}

func TestRISCVAgreesWithQEMU(t *testing.T) {
	for _, r := range []riscv{{"riscv", "sifive-u74", 64, "D"}, {"riscv32", "sifive-e76", 32, "W"}} {
		t.Run(r.name, func(t *testing.T) {
			arch := fmt.Sprint("riscv", r.xlen)
			h := newHarness(t, &machine{
				name: r.name, cpus: []string{r.cpu}, emulator: "qemu-" + arch,
				args: []string{"-mtriple=" + arch, "-mattr=+d,+zba,+zbb,+zbs,-c,+reserve-x25,+reserve-x26,+reserve-x27"},
				// A real vector register is longer than the interpreter's.
				without: []string{"vector-groups", "vector-tuples"},
				expand:  "riscv-expand-pseudo", emit: "branch-relaxation", normalizes: true,
				vector: "$x17", base: dataAddr,
				store:    fmt.Sprintf("$x16 = LUI %d\nS%s $x17, $x16, %%d", dataAddr>>12, r.letter),
				load:     fmt.Sprintf("$x16 = LUI %d\n$x17 = L%s $x16, %%d", dataAddr>>12, r.letter),
				transfer: r.transfer, driver: r.driver, entry: textAddr + 4, relocation: riscvRelocation,
			})
			if r.xlen == 64 { // LLVM spills a pair there as if its halves had 32 bits
				h.without = append(h.without, "pairs")
			}
			h.target = h.target.ForRelease(h.llc.Major)
			h.runnable = func(shapes []target.Shape) []target.Shape { return riscvRunnable(shapes, h.llc.Major) }
			used := map[string]bool{}
			for _, s := range h.runnable(h.target.Shapes) {
				for _, in := range target.ParseShape(s.Text) {
					used[in.Opcode] = true
				}
			}
			h.standIn = func(opcode string) string {
				if used[opcode] || h.target.Semantics.Lookup(opcode).Kind == target.Branch && opcode != "PseudoJump" {
					return opcode
				}
				return ""
			}
			h.run()
		})
	}
}

// riscvRunnable returns the shapes, with those that the generator does not use, in a form that cannot
// fault. It leaves out Zicond, which qemu has only since version 8.1.
func riscvRunnable(shapes []target.Shape, release int) (rows []target.Shape) {
	for _, s := range shapes {
		if strings.Contains(s.Text, "CZERO") {
			continue
		}
		if strings.Contains(s.Text, "CTZW") { // qemu 7 wrongly counts on into the high half
			s.Text = "%t:x = ADD_UW %a:x, $x0\n%d:x = CTZW %t"
		}
		if strings.Contains(s.Text, "AMO") && release < 22 {
			s.Text = strings.Replace(s.Text, "%a:x, %p:x", "%p:x, %a:x", 1)
		}
		if s.Needs == "unselected" {
			if s.Needs, s.Feature = "", "memory"; strings.Contains(s.Text, "LR_") {
				s.Text += " :: (load monotonic (s32))"
			} else {
				s.Text += " :: (load store monotonic (s32))"
			}
		}
		for _, hole := range []struct{ old, lines string }{
			{"%p:x", fmt.Sprintf("%%tp:x = ANDI %%zp:x, 8\n%%tb:x = LUI %d\n%%tc:x = ADDI %%tb, %d\n%%tq:x = ADD %%tp, %%tc", dataAddr>>12, pointerBase-dataAddr)},
			{"%f:xj", fmt.Sprintf("%%tq:xj = LUI %d", textAddr>>12)},
		} {
			if strings.Contains(s.Text, hole.old) {
				s.Text = hole.lines + "\n" + strings.Replace(s.Text, hole.old, "%tq", 1)
			}
		}
		// Few random values equal what is in memory, so a second shape expects what it has just loaded.
		if head, rest, ok := strings.Cut(s.Text, "early-clobber"); ok && strings.Contains(rest, "PseudoCmpXchg32") {
			same := s
			same.Text = head + "%tv:x = LW %tq, 0 :: (load (s32))\nearly-clobber" + strings.Replace(rest, "%a:x", "%tv", 1)
			rows = append(rows, same)
		}
		rows = append(rows, s)
	}
	return rows
}

func (r riscv) transfer(number int, uses, defs []string) string {
	move := func(verb, reg string) string {
		switch {
		case strings.HasSuffix(reg, "_f"):
			return "F" + verb + "W"
		case strings.HasSuffix(reg, "_d"):
			return "F" + verb + "D"
		}
		return verb + r.letter
	}
	high := (number + 0x800) >> 12
	text := fmt.Sprintf("$x25 = LUI %d\n$x25 = ADDI $x25, %d\n", high, number-high<<12)
	for _, reg := range slices.Concat([]string{"x25"}, uses) {
		text += fmt.Sprintf("%s $%s, $x26, 0\n$x26 = ADDI $x26, %d\n", move("S", reg), reg, slot)
	}
	for _, reg := range defs {
		text += fmt.Sprintf("$%s = %s $x27, 0\n$x27 = ADDI $x27, %d\n", reg, move("L", reg), slot)
	}
	return text
}

func (r riscv) driver(calls []call, addr, size int) []string {
	lines := []string{"j callee", "j start", fmt.Sprint("callee: li x25, ", callNumber), "sw x25, 0(x26)", fmt.Sprint("addi x26, x26, ", slot), "ret", "start:"}
	for _, c := range calls {
		lines = append(lines, fmt.Sprintf("li x27, %d; li x26, %d; call %s", inputAddr+c.input, addr+c.output, c.name))
	}
	return append(lines, fmt.Sprintf("li a0, 1; li a1, %d; li a2, %d; li a7, 64; ecall", addr, size), "li a0, 0; li a7, 93; ecall") // write and exit
}

// riscvRelocation fills in the AUIPC and the JALR of a call.
func riscvRelocation(kind uint32, at, to int) (bits int, ok bool) {
	distance := to - at
	return (distance+0x800)&0xFFFF_F000 | distance&0xFFF<<52, elf.R_RISCV(kind) == elf.R_RISCV_CALL_PLT || elf.R_RISCV(kind) == elf.R_RISCV_CALL
}
