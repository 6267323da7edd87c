package ir

import "slices"

// A scoped is a stack object between its lifetime markers. It holds one value, once it is filled.
type scoped struct {
	region
	typ
	filled bool
}

// lifetimeStep starts and ends the lives of stack objects in a random order, for stack colouring.
// Each is read just before its end, so that it shows if another has had its place.
func (b *builder) lifetimeStep() {
	var live, ended []*scoped
	end := func(i int) {
		if !live[i].filled {
			b.useScoped(live[i])
		}
		b.useScoped(live[i])
		b.mark("end", live[i])
		ended, live = append(ended, live[i]), slices.Delete(live, i, i+1)
	}
	for range 3 + b.ch.Intn(6) {
		switch choice := b.ch.Intn(8); {
		case len(live) == 0 || choice < 3:
			var o *scoped
			if len(ended) > 0 && b.oneIn(5) {
				o, ended = ended[0], ended[1:]
			} else {
				o = &scoped{typ: b.anyType()}
				o.region = b.alloca(max(o.typ.size()/8, pick(b, []int{8, 16, 32, 100})), 16)
			}
			b.mark("start", o)
			if o.filled, live = false, append(live, o); !b.oneIn(4) {
				b.useScoped(o)
			}
		case choice < 6:
			end(b.ch.Intn(len(live)))
		case choice == 6 && b.canNest() && b.may(diamonds, 1):
			o := pick(b, live)
			b.useScoped(o)
			b.ifThen(func() {
				b.useScoped(o)
				if b.oneIn(2) {
					b.lifetimeStep()
				}
			})
		default:
			b.steps(1)
		}
	}
	for len(live) > 0 {
		end(b.ch.Intn(len(live)))
	}
}

func (b *builder) mark(event string, o *scoped) {
	pointer := b.pointerTo("i8", o.space)
	name := "@llvm.lifetime." + event + "." + b.mangledPointer(o.space)
	b.declare("declare void " + name + "(i64, " + pointer + ")")
	b.line("call void %s(i64 -1, %s %s)", name, pointer, o.name)
}

// useScoped fills an object, or else reads it. A plain load would get the stored value during selection.
func (b *builder) useScoped(o *scoped) {
	if o.filled {
		b.observe(b.load("volatile ", o.typ, b.at(o.region, 0, o.typ)))
		return
	}
	o.filled = true
	b.store("", b.defined(o.typ), b.at(o.region, 0, o.typ))
}
