package machinetest

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// A state is all that one instruction may read or write: X0 to X7, NZCV, a gap, Q0 to Q7, and the
// window of memory into which X6 points.
const (
	stateFlags   = 64
	stateVectors = 80
	stateWindow  = stateVectors + 8*16
	stateSize    = stateWindow + 96
	statePointer = dataAddr + 32
)

const statesPerOpcode = 32

// TestAArch64OpcodesAgreeWithQEMU runs each opcode that the generator does not use, by itself.
func TestAArch64OpcodesAgreeWithQEMU(t *testing.T) {
	h := newHarness(t, &machine{
		name: "aarch64", emulator: "qemu-aarch64", emit: "aarch64-expand-pseudo", entry: textAddr, relocation: aarch64Relocation,
		args: []string{"-mtriple=aarch64", "-mattr=+v8.9a,+fullfp16,+sha3,+i8mm,+dotprod"},
	})
	h.cpu = "generic"
	random := rand.New(rand.NewPCG(*seed, 0))
	file, opcodes := &mir.File{Funcs: []*mir.Func{nil}}, 0
	var mustChange []bool // an immediate at its limit may make an instruction do nothing
	for _, s := range h.target.Shapes {
		// qemu 7 wrongly extends the sign of FCVTZSh's result.
		if s.Needs != "unselected" || strings.Contains(s.Text, "FCVTZSh") {
			continue
		}
		opcodes++
		for i, text := range slices.Compact([]string{instantiate(s.Text, false, random), instantiate(s.Text, true, random)}) {
			mustChange = append(mustChange, i == 0)
			f := mir.NewFunc(fmt.Sprint("f", len(file.Funcs)))
			f.Set("tracksRegLiveness", "false")
			f.Blocks = []*mir.Block{{Instrs: target.ParseShape(text + "\nRET undef $lr")}}
			file.Funcs = append(file.Funcs, f)
		}
	}
	subjects := file.Funcs[1:]
	var input []byte
	for i := range statesPerOpcode {
		input = append(input, randomState(i, random)...)
	}
	file.Funcs[0] = mir.NewFunc("driver")
	file.Funcs[0].Blocks = []*mir.Block{{Instrs: target.ParseShape(assembly(stateDriver(subjects, len(input))...))}}
	output := h.execute(file, input, len(subjects)*len(input))
	for i, f := range subjects {
		switch changed, err := agreeOnStates(h.target, f, input, output[i*len(input):]); {
		case err != nil:
			t.Errorf("%s: %v", f.Blocks[0].Instrs[0], err)
		case !changed && mustChange[i]:
			t.Errorf("%s: no run changed a defined bit", f.Blocks[0].Instrs[0])
		}
	}
	if opcodes < 1000 {
		t.Errorf("only %d opcodes have a shape to check", opcodes)
	}
	t.Logf("%d opcodes ran on %d states each", opcodes, statesPerOpcode)
}

var hole = regexp.MustCompile(`%\w+(:\w+)?|range\(.*?\)|oneof\(.*?\)`)

// instantiate gives a shape physical registers and immediates, which are at their limits or within them.
func instantiate(shape string, atLimits bool, random *rand.Rand) string {
	registers, next := map[string]string{"%p": "$x6"}, map[bool]int{}
	text := hole.ReplaceAllStringFunc(shape, func(hole string) string {
		var low, high int
		if _, err := fmt.Sscanf(hole, "range(%d, %d)", &low, &high); err == nil {
			if atLimits || high-low < 2 {
				return strconv.Itoa([]int{low, high}[random.IntN(2)])
			}
			return strconv.Itoa(low + 1 + random.IntN(high-low-1))
		}
		if list, ok := strings.CutPrefix(hole, "oneof("); ok {
			options := strings.Split(strings.TrimSuffix(list, ")"), " | ")
			return options[random.IntN(len(options))]
		}
		name, class, _ := strings.Cut(hole, ":")
		if registers[name] == "" {
			general := class[0] == 'w' || class[0] == 'x'
			number := next[general]
			if next[general] += len(class); general && number >= 6 {
				number++
			}
			registers[name] = "$" + target.TupleName(class[:1], number, len(class))
		}
		return registers[name]
	})
	var lines []string
	for line := range strings.SplitSeq(text, "\n") {
		// Which opcodes must list FPCR differs between releases, and any may.
		if line, _, _ = strings.Cut(line, " ::"); strings.Contains(line[strings.IndexByte(line, '=')+1:], "$") {
			line += ", implicit $fpcr"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

// randomState fills a state with integers or floats of one size, many of them special. Some states
// repeat one value, so that compares find equal ones.
func randomState(number int, random *rand.Rand) []byte {
	state := target.NewValue(stateSize)
	size, floats := []int{1, 2, 4, 8, 2, 4, 8, 8}[number%8], number%8 >= 4
	bits := 8 * size
	for at := 0; at < stateSize; at += size {
		top := uint64(1) << (bits - 1)
		w := word.Known([]uint64{0, 1, top, top - 1, ^uint64(0), random.Uint64N(70), -random.Uint64N(70), random.Uint64(), random.Uint64()}[random.IntN(9)])
		if floats {
			w = word.FromFloat(float64(random.IntN(41)-20)/float64(random.IntN(4)+number/8%2), bits, true) // also infinities and NaNs
			if random.IntN(4) == 0 {
				w = word.Known(random.Uint64())
			}
		}
		state.Slice(at, size).SetWord(w)
	}
	for at := 8; at < stateSize && number%16 == 7; at += 8 {
		copy(state.Bits[at:], state.Bits[:8])
	}
	binary.LittleEndian.PutUint64(state.Bits[6*8:], statePointer)
	binary.LittleEndian.PutUint64(state.Bits[stateFlags:], random.Uint64N(16)<<28)
	return state.Bits
}

// stateDriver calls each function on each state of the input, and writes the states that they leave.
func stateDriver(subjects []*mir.Func, inputSize int) []string {
	var lines []string
	set := func(reg string, n int) {
		lines = append(lines, fmt.Sprintf("movz %s, %d; movk %s, %d, lsl 16", reg, n&0xFFFF, reg, n>>16))
	}
	// move loads or stores the registers, and copies the window.
	move := func(op, tape, from, to string) {
		for i := 0; i < 8; i += 2 {
			lines = append(lines, fmt.Sprintf("%s x%d, x%d, [%s, %d]; %[1]s q%[2]d, q%[3]d, [%[4]s, %[6]d]", op, i, i+1, tape, 8*i, stateVectors+16*i))
		}
		for at := stateWindow; at < stateSize; at += 16 {
			lines = append(lines, fmt.Sprintf("ldr q16, [%s, %d]; str q16, [%s, %[2]d]", from, at, to))
		}
	}
	set("x27", inputAddr+inputSize)
	set("x26", dataAddr-stateWindow)
	for _, f := range subjects {
		lines = append(lines, "bl each; b "+f.Name())
	}
	set("x1", inputAddr+inputSize)
	set("x2", len(subjects)*inputSize)
	lines = append(lines, "mov x0, 1; mov x8, 64; svc 0", "mov x0, 0; mov x8, 93; svc 0", "each: mov x25, lr")
	set("x28", inputAddr)
	lines = append(lines, fmt.Sprint("mov x24, ", statesPerOpcode), "next:")
	move("ldp", "x28", "x28", "x26")
	lines = append(lines, fmt.Sprintf("ldr x9, [x28, %d]; msr nzcv, x9; blr x25; mrs x9, nzcv; str x9, [x27, %[1]d]", stateFlags))
	move("stp", "x27", "x26", "x27")
	return append(lines, fmt.Sprintf("add x28, x28, %d; add x27, x27, %[1]d; subs x24, x24, 1; b.ne next; add lr, x25, 4; br lr", stateSize))
}

// A window is the memory of a state.
type window struct {
	target.Memory
	bytes target.Value
}

func (w window) Load(addr uint64, into target.Value) {
	into.Copy(w.bytes.Slice(int(addr-dataAddr), len(into.Bits)))
}

func (w window) Store(addr uint64, from target.Value) {
	w.bytes.Slice(int(addr-dataAddr), len(from.Bits)).Copy(from)
}

// agreeOnStates interprets f on each state of the input. It reports whether any run changed a defined bit.
func agreeOnStates(t *target.Target, f *mir.Func, input, output []byte) (changed bool, err error) {
	instrs := t.Resolve(f).Blocks[0].Instrs
	for at := 0; at < len(input); at += stateSize {
		state := target.NewValue(stateSize)
		before, after := input[at:at+stateSize], output[at:at+stateSize]
		copy(state.Bits, before)
		for i := range instrs[:len(instrs)-1] {
			if fault := step(&instrs[i], state); fault != "" {
				return false, errors.New(fault)
			}
		}
		for i, b := range state.Bits {
			if gap := i >= stateFlags+8 && i < stateVectors; !gap && (b^after[i])&^state.Poison[i] != 0 {
				return false, fmt.Errorf("byte %d differs\nbefore      %x\ninterpreter %x\nmachine     %x", i, before, state.Bits, after)
			}
			changed = changed || (b^before[i])&^state.Poison[i] != 0
		}
	}
	return changed, nil
}

// step runs one instruction on a state.
func step(in *target.Instr, state target.Value) (fault string) {
	x := &target.Exec{Instr: in, Values: make([]target.Value, len(in.Ops)), Memory: window{bytes: state.Slice(stateWindow, stateSize)}}
	flags := state.Slice(stateFlags, 8)
	// eachRegister visits the bytes of each register of operand i, and those of the widest one that holds it.
	eachRegister := func(i int, visit func(value, whole target.Value)) {
		names := parts(in.Ops[i])
		for k, name := range names {
			size := len(x.Values[i].Bits) / len(names)
			n, err := strconv.Atoi(name[1:])
			whole := state.Slice(stateVectors+16*n, 16)
			if name[0] == 'w' || name[0] == 'x' {
				whole = state.Slice(8*n, 8)
			}
			if err == nil {
				visit(x.Values[i].Slice(k*size, size), whole)
			}
		}
	}
	for i, o := range in.Operands {
		if o.Kind != mir.Phys {
			continue
		}
		v := target.NewValue(o.Loc.Size)
		switch x.Values[i] = v; {
		case o.IsDef():
			for k := range v.Poison {
				v.Poison[k] = 0xFF
			}
		case o.Role == target.Status:
			v.SetWord(flags.Word().Shr(28))
		default:
			eachRegister(i, target.Value.Copy)
		}
	}
	in.Op.Eval(x)
	for i, o := range in.Operands {
		switch {
		case !o.IsDef():
		case o.Role == target.Status:
			flags.SetWord(x.Values[i].Word().Zext(4).Shl(28))
		default:
			eachRegister(i, func(value, whole target.Value) {
				whole.Zero()
				whole.Copy(value)
			})
		}
	}
	return x.Fault
}
