package machinetest

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"maps"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/cpu"

	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
	"mirfuzz/target/word"
)

// An X86 state is all that one instruction may read or write: a window of memory, YMM0 to YMM3,
// eight general registers, of which the last four point into the window, and EFLAGS.
const (
	x86Vectors   = 128
	x86General   = x86Vectors + 4*32
	x86Flags     = x86General + 8*8
	x86StateSize = x86Flags + 8
	x86States    = 32
)

var (
	x86AllRegisters   = strings.Fields("$ymm0 $ymm1 $ymm2 $ymm3 $rbx $rcx $rdx $rax $rsi $rdi $rbp $rsp")
	x86StateRegisters = x86AllRegisters[4:]
)

// x86NotRun matches what a process on x86-64 with AVX2 cannot run by itself: other extensions, 32-bit
// code, and pseudos that need a frame, a linker or a pass before allocation.
var x86NotRun = regexp.MustCompile(`_EVEX|^V(CVT|P?GATHER|P?SCATTER).*Z|^MOVBE..rr|_N[DF]|^C(CMP|TEST)|^BEXTRI|^VPDP|GF2P8|^P(USH|OP)P|^AVX512|^P(USH|OP)32|^LEAVE$|^REP_.*32|^LEA(16|32|64_8|64_16)r|` +
	`^CMOV_|^TLS_|^LOAD_STACK|^MOVPC|_ALLOCA_|^VASTART|ImmSExti8|^F(LD|NST)`)

// TestX86OpcodesAgreeWithTheHost runs each opcode by itself. Its operands come from LLVM's
// description, so the order and the kinds of those in the tables are checked too.
func TestX86OpcodesAgreeWithTheHost(t *testing.T) {
	h, random := newX86Harness(t), rand.New(rand.NewPCG(*seed, 0))
	programs := map[string][]string{}
	for _, name := range h.target.Semantics.Names() {
		desc := h.target.Description().Opcode(name)
		if desc == nil || h.target.Semantics.Lookup(name).Kind > target.Pseudo || x86NotRun.MatchString(name) {
			continue
		}
		if texts := x86Instances(name, desc, random); texts != nil {
			programs[name] = texts
		}
	}
	if len(programs) < 2000 {
		t.Errorf("only %d opcodes can run", len(programs))
	}
	x86Compare(h, programs, func(number int) []byte { return x86RandomState(number, random) })
}

// newX86Harness takes the llc that the target's newest description is of.
func newX86Harness(t *testing.T) *harness {
	if runtime.GOOS != "linux" || !cpu.X86.HasAVX2 || !cpu.X86.HasFMA || !cpu.X86.HasBMI2 {
		t.Skip("the host is not x86-64 Linux with AVX2")
	}
	x86, err := target.Named("x86")
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("LLC", testenv.Version(t, x86.Description().Release))
	h := newHarness(t, &machine{name: "x86", emit: "postrapseudos", entry: textAddr, relocation: x86Relocation, args: []string{"-mtriple=x86_64"}})
	h.cpu = "haswell"
	return h
}

// x86Compare runs the programs for each opcode on the machine and in the interpreter, from the same states.
func x86Compare(h *harness, programs map[string][]string, state func(number int) []byte) {
	var input []byte
	for i := range x86States {
		input = append(input, state(i)...)
	}
	file := &mir.File{Funcs: []*mir.Func{mir.NewFunc("driver")}}
	var subjects []*x86Subject
	for _, opcode := range slices.Sorted(maps.Keys(programs)) {
		for _, text := range programs[opcode] {
			f := mir.NewFunc(fmt.Sprint("f", len(subjects)))
			f.Set("tracksRegLiveness", "false")
			f.Blocks = []*mir.Block{{Instrs: target.ParseShape(text + "\nJMP64r $r14")}}
			s := &x86Subject{name: f.Name(), opcode: opcode, text: text}
			s.interpret(h.target, f, input)
			file.Funcs, subjects = append(file.Funcs, f), append(subjects, s)
		}
	}
	file.Funcs[0].Blocks = []*mir.Block{{Instrs: target.ParseShape(assembly(x86StateDriver(subjects)...))}}
	output := h.execute(file, input, len(subjects)*len(input))
	changed := map[string]bool{}
	for i, s := range subjects {
		did, err := s.compare(input, output[i*len(input):])
		if err != nil {
			h.Errorf("%s: %v", s.text, err)
		}
		changed[s.opcode] = changed[s.opcode] || did || err != nil
	}
	for name, did := range changed {
		if !did {
			h.Errorf("%s: no run changed a defined bit", name)
		}
	}
	h.Logf("%s: %d opcodes ran in %d programs on %d states", h.llc, len(changed), len(subjects), x86States)
}

// x86Instances returns some instructions with an opcode, or none if a state lacks its registers.
// The last has one register for all sources of a class.
func x86Instances(name string, desc *target.OpcodeDesc, random *rand.Rand) (texts []string) {
	for variant := range 4 {
		var ops []string
		defs, next := 0, map[bool]int{}
		for k := 0; k < len(desc.Operands); k++ {
			switch o := desc.Operands[k]; {
			case k+4 < len(desc.Operands) && desc.Operands[k+4].Class == "segment_reg":
				index := "$noreg"
				if class := desc.Operands[k+2].Class; strings.HasPrefix(class, "vr") {
					index = "$" + x86ClassRegisters[strings.TrimSuffix(class, "x")][3]
				}
				ops, k = append(ops, "$rsi, 1, "+index+", -32, $noreg"), k+4
			case o.Tied > 0:
				ops = append(ops, ops[o.Tied-1])
			case o.Class == "":
				ops = append(ops, strconv.Itoa(x86Immediate(name, variant, random)))
			default:
				class, _, _ := strings.Cut(o.Class, "_")
				names, general := x86ClassRegisters[class], class[0] == 'g'
				if names == nil || strings.HasPrefix(o.Class, "vr64") {
					return nil
				}
				if ops = append(ops, "$"+names[next[general]]); variant < 3 || strings.Contains(name, "GATHER") || o.Def && k == 0 && len(desc.Operands) > 1 && desc.Operands[1].Tied == 0 {
					next[general]++
				}
				if o.Def {
					defs++
				}
			}
		}
		ops = slices.Concat(ops, target.Each("implicit-def $#", strings.Join(desc.ImplicitDefs, " ")), target.Each("implicit $#", strings.Join(desc.ImplicitUses, " ")))
		text := name + " " + strings.Join(ops[defs:], ", ")
		if defs > 0 {
			text = strings.Join(ops[:defs], ", ") + " = " + text
		}
		if !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

var x86ClassRegisters = map[string][]string{
	"gr8": {"bl", "cl", "dl"}, "gr16": {"bx", "cx", "dx"}, "gr32": {"ebx", "ecx", "edx"}, "gr64": {"rbx", "rcx", "rdx"},
	"fr16": {"xmm1"}, "fr32": {"xmm1", "xmm2", "xmm3"}, "fr64": {"xmm1", "xmm2", "xmm3"},
	"vr128": {"xmm1", "xmm2", "xmm3", "xmm0"}, "vr256": {"ymm1", "ymm2", "ymm3", "ymm0"},
}

var (
	x86FourBits = regexp.MustCompile(`^SETCC|^CMOV|ROUND|^SH[LR]D`)
	x86Signed   = regexp.MustCompile(`^(LOCK_)?(AD[DC]|SUB|SBB|AND|X?OR|CMP|TEST|IMUL|MOV|PUSH)\d`)
)

// x86Immediate returns an immediate that LLVM may give an opcode.
func x86Immediate(name string, variant int, random *rand.Rand) int {
	switch {
	case strings.HasPrefix(name, "VCVTPS2PH"):
		return variant & 1 * 4
	case strings.HasPrefix(name, "CMPP") || strings.HasPrefix(name, "CMPS"):
		return random.IntN(8)
	case strings.HasPrefix(name, "VCMP"):
		return random.IntN(32)
	case x86FourBits.MatchString(name) || variant%2 == 0 || name == "MOV32ri64":
		return random.IntN(16)
	case x86Signed.MatchString(name):
		return random.IntN(256) - 128
	}
	return random.IntN(256)
}

// x86RandomState fills a state with integers or floats of one size, many of them special. Some states
// repeat one value, so that compares find equal ones, and some suit divisions and string moves.
func x86RandomState(number int, random *rand.Rand) []byte {
	state := target.NewValue(x86StateSize)
	size, floats := []int{1, 2, 4, 8, 4, 8, 4, 8}[number%8], number%8 >= 4
	for at := 0; at < x86StateSize; at += size {
		top := uint64(1) << (8*size - 1)
		w := word.Known([]uint64{0, 1, top, top - 1, ^uint64(0), random.Uint64N(70), -random.Uint64N(70), random.Uint64(), random.Uint64()}[random.IntN(9)])
		if floats && random.IntN(4) > 0 {
			w = word.FromFloat(float64(random.IntN(41)-20)/float64(random.IntN(5)), 8*size, true) // also infinities and NaNs
		}
		state.Slice(at, size).SetWord(w)
	}
	for at := 8; at < x86StateSize && number%16 == 3; at += 8 {
		copy(state.Bits[at:], state.Bits[:8])
	}
	set := func(register int, n uint64) { binary.LittleEndian.PutUint64(state.Bits[x86General+8*register:], n) }
	if number >= 24 {
		sign := -uint64(number & 1)
		set(1, random.Uint64N(4))
		set(2, sign)
		set(3, random.Uint64N(1<<(7*size))^sign)
		for at := 0; at < 32 && number >= 28; at += 4 + 4*(number&1) { // indexes for gathers
			state.Slice(x86Vectors+at, 8).Slice(0, 32-at).SetWord(word.Known(random.Uint64N(64) - 32))
		}
	}
	for i := range 4 {
		set(4+i, uint64(dataAddr+64+16*i))
	}
	set(8, random.Uint64()&0x8C5)
	return state.Bits
}

// An x86Subject is a few instructions, and what the interpreter makes of each state.
type x86Subject struct {
	name, opcode, text string
	// results are nil for the states on which it traps, breaks a promise or leaves the window.
	results [x86States]*target.Value
	fault   string
}

// An x86Window is the memory of a state.
type x86Window struct {
	target.Memory
	bytes target.Value
	left  bool
}

func (w *x86Window) at(addr uint64, size int) target.Value {
	if addr < dataAddr || addr > dataAddr+x86Vectors-uint64(size) {
		w.left, addr = true, dataAddr
	}
	return w.bytes.Slice(int(addr-dataAddr), size)
}

func (w *x86Window) Load(addr uint64, into target.Value)  { into.Copy(w.at(addr, len(into.Bits))) }
func (w *x86Window) Store(addr uint64, from target.Value) { w.at(addr, len(from.Bits)).Copy(from) }

// x86Place returns where a state has a register, or -1.
func x86Place(t *target.Target, o *target.Operand) int {
	for i, name := range x86AllRegisters {
		if whole := t.Phys(name).Spans; target.Overlap(whole, o.Loc.Spans) {
			return x86Vectors + 32*min(i, 4) + 8*max(i-4, 0) + o.Loc.Spans[0].Off - whole[0].Off
		}
	}
	return -1
}

// interpret runs f, but for its last instruction, on each state.
func (s *x86Subject) interpret(t *target.Target, f *mir.Func, input []byte) {
	code := t.Resolve(f)
	code, _ = target.Normalized(code, code)
	instrs := code.Blocks[0].Instrs
	for n := range x86States {
		state := target.NewValue(x86StateSize)
		copy(state.Bits, input[n*x86StateSize:])
		s.results[n] = &state
		others := map[string]target.Value{}
		for i := range instrs[:len(instrs)-1] {
			if instrs[i].Op == nil {
				s.fault = "no semantics for " + instrs[i].Opcode
				return
			}
			memory := &x86Window{bytes: state}
			x := &target.Exec{Instr: &instrs[i], Memory: memory}
			x86Step(t, x, state, others)
			if s.fault = cmp.Or(s.fault, x.Fault); x.Undefined != "" || x.Broken != "" || x.Fault != "" || memory.left {
				s.results[n] = nil
			}
		}
	}
}

// x86Step runs one instruction. Others holds the registers that a state lacks.
func x86Step(t *target.Target, x *target.Exec, state target.Value, others map[string]target.Value) {
	in, flags := x.Instr, state.Slice(x86Flags, 2)
	x.Values = make([]target.Value, len(in.Ops))
	places := make([]int, len(in.Ops))
	for i, o := range in.Operands {
		if o.Kind != mir.Phys {
			continue
		}
		x.Values[i], places[i] = target.NewValue(o.Loc.Size), x86Place(t, &o)
		switch v := x.Values[i]; {
		case o.IsDef():
			x86Poison(v)
		case o.Text == "$eflags":
			v.SetWord(flags.Word().Or(flags.Word().Shr(11).Shl(3)))
		case places[i] >= 0:
			v.Copy(state.Slice(places[i], o.Loc.Size))
		default:
			v.Copy(others[o.Text])
		}
	}
	in.Op.Eval(x)
	for i, o := range in.Operands {
		switch v := x.Values[i]; {
		case !o.IsDef():
		case o.Text == "$eflags":
			flags.SetWord(v.Word().And(word.Known(0xC5)).Or(v.Word().And(word.Known(8)).Shl(8)))
		case places[i] >= 0:
			if size := o.Loc.Size; size == 4 || size == 16 { // TestX86AgreesWithTheHost checks what is above
				x86Poison(state.Slice(places[i], 2*size))
			}
			state.Slice(places[i], o.Loc.Size).Copy(v)
		default:
			others[o.Text] = v
		}
	}
}

func x86Poison(v target.Value) {
	for i := range v.Poison {
		v.Poison[i] = 0xFF
	}
}

// compare checks the states that the machine left. It reports whether any run changed a defined bit.
func (s *x86Subject) compare(input, output []byte) (changed bool, err error) {
	if s.fault != "" {
		return false, fmt.Errorf("%s", s.fault)
	}
	for n, result := range s.results {
		if result == nil {
			continue
		}
		before, after := input[n*x86StateSize:][:x86StateSize], output[n*x86StateSize:][:x86StateSize]
		for i, b := range result.Bits {
			if (b^after[i])&^result.Poison[i] != 0 {
				return false, fmt.Errorf("byte %d differs\nbefore      %x\ninterpreter %x\nmachine     %x", i, before, result.Bits, after)
			}
			changed = changed || (b^before[i])&^result.Poison[i] != 0
		}
	}
	return changed, nil
}

// x86StateDriver runs each subject on the states for which it has a result, and writes the states that they leave.
// The stack pointer belongs to the state, so R14 and R15 hold the two return addresses.
func x86StateDriver(subjects []*x86Subject) []string {
	const inputSize = x86States * x86StateSize
	var lines []string
	add := func(format string, args ...any) { lines = append(lines, fmt.Sprintf(format, args...)) }
	add("movl $$%d, %%r9d", inputAddr+inputSize)
	for _, s := range subjects {
		states := uint32(0)
		for n, result := range s.results {
			if result != nil {
				states |= 1 << n
			}
		}
		add("movl $$%d, %%r12d; leaq %s(%%rip), %%r13; leaq 1f(%%rip), %%r15; jmp each; 1:", states, s.name)
	}
	add("movl $$1, %%eax; movl $$1, %%edi; movl $$%d, %%esi; movl $$%d, %%edx; syscall", inputAddr+inputSize, len(subjects)*inputSize)
	add("movl $$60, %%eax; movl $$0, %%edi; syscall")
	add("each: movl $$%d, %%r8d; leaq back(%%rip), %%r14; next: shrl %%r12d; jnc skip", inputAddr)
	for at := 0; at < x86Vectors; at += 32 {
		add("vmovups %d(%%r8), %%ymm4; vmovups %%ymm4, %d; vmovups %d(%%r8), %%ymm%d", at, dataAddr+at, x86Vectors+at, at/32)
	}
	add("leaq %d(%%r8), %%rsp; popfq", x86Flags)
	for i, name := range x86StateRegisters {
		add("movq %d(%%r8), %%%s", x86General+8*i, name[1:])
	}
	add("jmp *%%r13; back:")
	for i, name := range x86StateRegisters {
		add("movq %%%s, %d(%%r9)", name[1:], x86General+8*i)
	}
	add("leaq %d(%%r9), %%rsp; pushfq; andq $$0x8C5, (%%rsp)", x86Flags+8)
	for at := 0; at < x86Vectors; at += 32 {
		add("vmovups %d, %%ymm4; vmovups %%ymm4, %d(%%r9); vmovups %%ymm%d, %d(%%r9)", dataAddr+at, at, at/32, x86Vectors+at)
	}
	add("skip: addq $$%d, %%r8; addq $$%[1]d, %%r9; cmpq $$%d, %%r8; jne next; jmp *%%r15", x86StateSize, inputAddr+inputSize)
	return lines
}
