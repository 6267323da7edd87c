package ir

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mirfuzz/gen"
)

// A builder makes one function.
type builder struct {
	*Generator
	ch       gen.Choices
	on, used gen.Set

	// types are the few that the function mostly uses, so that one step's result suits the next.
	types []typ
	// result is the zero typ for a function that returns nothing.
	result typ
	// entry says that the function is a kernel or the like.
	entry bool

	params, declarations []string
	// prologue goes at the top of the first block, and lines follow it.
	prologue, lines []string
	block           string
	// args are in scope everywhere, and values are the results that dominate the place being built.
	args, values []*value
	// depth counts the branches and loops around that place, and fuel the steps that are left.
	depth, fuel int
	// counter is that of the innermost loop, or nil. It is at most 3.
	counter *value
	// selector is the argument that decides free conditions, and selections counts them.
	selector   *value
	selections int

	names, asms, written int
	objects              []region
	pressed              int
	unwinds              bool
}

const (
	maxDepth = 2
	maxSteps = 10
	// maxArgs is passed only for many-arguments, and for a value that nothing else can give.
	maxArgs = 5
)

func pick[T any](b *builder, from []T) T { return from[b.ch.Intn(len(from))] }

// oneIn is true once in n times, and never for choice 0.
func (b *builder) oneIn(n int) bool { return b.ch.Intn(n) == n-1 }

// may reports whether a feature is on and is to be used now, which it is once in n times.
func (b *builder) may(feature gen.Set, n int) bool {
	if b.on&feature == 0 || !b.oneIn(n) {
		return false
	}
	b.used |= feature
	return true
}

func (b *builder) function(name string) Func {
	b.block = "entry"
	b.chooseTypes()
	convention := ""
	if b.may(conventions, 1) {
		c := pick(b, b.facts.Conventions)
		convention, b.entry = c.Name+" ", c.Entry
	}
	result := "void"
	if !b.entry && !b.oneIn(4) {
		b.result = b.anyType()
		result = b.extension(b.result) + b.result.String()
	}
	if b.may(manyArguments, 2) {
		for range 7 + b.ch.Intn(5) {
			b.argument(b.anyType()).used = true
		}
	}
	b.fuel = 2 + b.ch.Intn(maxSteps)
	if b.may(longFunctions, 1) {
		b.fuel += maxSteps + b.ch.Intn(maxSteps)
	}
	b.steps(b.fuel)
	b.leave(0)

	header := fmt.Sprintf("define %s%s @%s(%s)%s {\nentry:\n", convention, result, name, strings.Join(b.params, ", "), b.attributes())
	return Func{Name: name, Text: header + strings.Join(slices.Concat(b.prologue, b.lines), "\n") + "\n}\n", Declarations: b.declarations}
}

func (b *builder) attributes() (text string) {
	if b.may(attributes, 1) {
		text = " " + pick(b, slices.Concat([]string{"optsize", "minsize optsize", `"frame-pointer"="all"`, "nounwind"}, b.facts.Attributes))
	}
	if b.unwinds {
		b.declare("declare i32 @__gxx_personality_v0(...)")
		if b.dialect.opaquePointers {
			return text + " personality ptr @__gxx_personality_v0"
		}
		return text + " personality i32 (...)* @__gxx_personality_v0"
	}
	return text
}

// steps takes up to n steps, each of a feature that is on.
func (b *builder) steps(n int) {
	total := 0
	for _, r := range b.rows {
		if b.on&r.bit != 0 {
			total += r.weight
		}
	}
	for ; n > 0 && b.fuel > 0 && total > 0; n-- {
		b.fuel--
		k := b.ch.Intn(total)
		for _, r := range b.rows {
			if b.on&r.bit == 0 {
				continue
			}
			if k -= r.weight; k < 0 {
				if b.on&guardedCalls != 0 && b.depth == 0 && r.bit&needsFrame != 0 {
					break // on every way, it would leave shrink-wrapping nothing to do
				}
				b.used |= r.bit | builtOn[r.bit]
				r.step(b)
				break
			}
		}
	}
}

const needsFrame = calls | allocas | invokes | clobbers | lifetimes

func (b *builder) line(format string, args ...any) {
	b.lines = append(b.lines, "  "+fmt.Sprintf(format, args...))
}

func (b *builder) newName() string {
	b.names++
	return "%v" + strconv.Itoa(b.names)
}

// local adds an instruction whose result no later step sees, and returns its name.
func (b *builder) local(format string, args ...any) string {
	name := b.newName()
	b.line("%s = %s", name, fmt.Sprintf(format, args...))
	return name
}

// emit adds an instruction. The values among args are its operands, and those of them with lanes
// like its own pass their poison on lane by lane.
func (b *builder) emit(t typ, format string, args ...any) *value {
	v := &value{typ: t}
	for _, arg := range args {
		operand, ok := arg.(*value)
		if bare, isBare := arg.(untyped); isBare {
			operand, ok = bare.value, true
		}
		if !ok {
			continue
		}
		operand.used = true
		if operand.lanes == t.lanes {
			v.poison |= operand.poison
		} else if operand.poison != 0 {
			v.poison = t.allLanes()
		}
	}
	v.name = b.local(format, args...)
	b.values = append(b.values, v)
	return v
}

// An untyped is an operand that is spelled without its type.
type untyped struct{ *value }

func (u untyped) String() string { return u.name }

func (b *builder) binary(opcode string, x, y *value) *value {
	return b.emit(x.typ, "%s %v, %v", opcode, x, untyped{y})
}

func (b *builder) declare(line string) {
	if !slices.Contains(b.declarations, line) {
		b.declarations = append(b.declarations, line)
	}
}

// intrinsic declares an intrinsic, and returns the format and the arguments of a call of it.
func (b *builder) intrinsic(result, name string, operands ...*value) (format string, args []any) {
	var types []string
	for _, v := range operands {
		types, args = append(types, v.typ.String()), append(args, v)
	}
	b.declare(fmt.Sprintf("declare %s @%s(%s)", result, name, strings.Join(types, ", ")))
	return fmt.Sprintf("call %s @%s(%s)", result, name, verbs(len(args))), args
}

// verbs returns the format of a list of n operands.
func verbs(n int) string { return strings.TrimSuffix(strings.Repeat("%v, ", n), ", ") }

// apply calls one of LLVM's intrinsics whose name ends in the type of its result and first operand.
func (b *builder) apply(name string, operands ...*value) *value {
	t := operands[0].typ
	format, args := b.intrinsic(t.String(), "llvm."+name+"."+t.mangled(), operands...)
	return b.emit(t, format, args...)
}
