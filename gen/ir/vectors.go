package ir

import (
	"fmt"
	"strings"
)

// laneStep extracts a lane, inserts one, or builds a vector lane by lane.
func (b *builder) laneStep() {
	switch b.ch.Intn(4) {
	case 0:
		x := b.vector()
		if b.oneIn(6) && x.lanes&(x.lanes-1) == 0 {
			x.used = true
			b.emit(x.element(), "extractelement %v, %v", x, b.binary("and", b.defined(i32), splat(i32, int64(x.lanes-1))))
			return
		}
		lane := b.ch.Intn(x.lanes)
		b.emit(x.element(), "extractelement %v, i32 %d", x, lane).poison = x.poison >> lane & 1
	case 1, 2:
		x := b.vector()
		b.insert(x, b.ch.Intn(x.lanes))
	default:
		t := pick(b, b.types[len(b.types)-2:])
		x := b.constant(t)
		if b.may(poisonLanes, 1) {
			x = b.poisonOf(t)
		}
		first := b.ch.Intn(t.lanes)
		for i := range 1 + b.ch.Intn(min(t.lanes, 3)) {
			x = b.insert(x, (first+i)%t.lanes)
		}
	}
}

func (b *builder) insert(x *value, lane int) *value {
	element := b.operand(x.element())
	v := b.emit(x.typ, "insertelement %v, %v, i32 %d", x, element, lane)
	v.poison = x.poison&^(1<<lane) | element.poison<<lane
	return v
}

func (b *builder) shuffleStep() {
	x := b.vector()
	y := b.other(x)
	if b.may(poisonLanes, 3) {
		y = b.poisonOf(x.typ)
	}
	t := x.typ
	if other := pick(b, b.vectors); other.bits == t.bits {
		t = other
	}
	start, kind := b.ch.Intn(2*x.lanes), b.ch.Intn(5)
	var poison laneSet
	mask := make([]string, t.lanes)
	for i := range mask {
		// A run of lanes, a splat, every other lane, lanes of each in turn, or any.
		lane := []int{start + i, start, start + 2*i, i/2 + i%2*x.lanes, 0}[kind] % (2 * x.lanes)
		if kind == 4 {
			lane = b.ch.Intn(2 * x.lanes)
		}
		mask[i] = fmt.Sprint("i32 ", lane)
		poison |= (x.poison | y.poison<<x.lanes) >> lane & 1 << i
		if b.may(poisonLanes, 4) {
			mask[i], poison = b.poisonOf(i32).String(), poison|1<<i
		}
	}
	b.emit(t, "shufflevector %v, %v, %v <%s>", x, y, t.withBits(32), strings.Join(mask, ", ")).poison = poison
}

func (b *builder) reductionStep() {
	x := b.vector()
	name := "llvm.vector.reduce." + pick(b, []string{"add", "or", "xor", "and", "umax", "smin"}) + "." + x.mangled()
	format, args := b.intrinsic(x.element().String(), name, x)
	b.emit(x.element(), format, args...)
}
