package mir

import (
	"slices"
	"testing"
)

func isJump(in *Instr) bool { return in.Opcode == "JUMP" }

// loop has bb.1 and bb.2 in a cycle, and no path to bb.3.
const loop = `name: f
body: |
  bb.0:
    %0 = A
    %1 = A
  bb.1:
    USE %0
    IF %bb.4
  bb.2:
    %1 = A
    JUMP %bb.1
  bb.3:
  bb.4:
    USE %1
`

func TestSolveLiveness(t *testing.T) {
	f := mustParse(t, loop).Funcs[0]
	g := NewGraph(f, isJump)
	in, out := make([]uint, len(f.Blocks)), make([]uint, len(f.Blocks))
	g.Solver().Solve(Backward, g.All(Backward), func(b int) {
		in[b] = out[b]
		for _, instr := range slices.Backward(f.Blocks[b].Instrs) {
			for _, o := range instr.Ops {
				if n, ok := o.Number(); ok && o.IsDef() {
					in[b] &^= 1 << n
				} else if ok {
					in[b] |= 1 << n
				}
			}
		}
	}, func(from, to int) bool {
		was := out[to]
		out[to] |= in[from]
		return out[to] != was
	})
	if want := []uint{0b00, 0b11, 0b01, 0b10, 0b10}; !slices.Equal(in, want) {
		t.Errorf("live in: %02b, want %02b", in, want)
	}
}

func TestReachable(t *testing.T) {
	got := NewGraph(mustParse(t, loop).Funcs[0], isJump).Reachable(0)
	if want := []bool{true, true, true, false, true}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
