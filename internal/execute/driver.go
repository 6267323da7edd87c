package execute

import (
	"fmt"
	"strings"

	"mirfuzz/target/linux"
)

// place spells a pointer into the world.
func place(offset int) string {
	return fmt.Sprintf("ptr inttoptr (i64 %d to ptr)", worldAddress+offset)
}

// padded returns the type in which a value is stored: an integer is widened to whole bytes.
func padded(typ string) string {
	if typ[0] == 'i' {
		return fmt.Sprint("i", 8*bytesOf(typ))
	}
	return typ
}

// load returns the instructions that give name the value at a pointer.
func load(name, typ, pointer string) string {
	if wide := padded(typ); wide != typ {
		return load(name+".wide", wide, pointer) + fmt.Sprintf("%s = trunc %s %s.wide to %s\n", name, wide, name, typ)
	}
	return fmt.Sprintf("%s = load %s, %s, align 1\n", name, typ, pointer)
}

func store(name, typ, pointer string) string {
	if wide := padded(typ); wide != typ {
		return fmt.Sprintf("%s.wide = zext %s %s to %s\n", name, typ, name, wide) + store(name+".wide", wide, pointer)
	}
	return fmt.Sprintf("store %s %s, %s, align 1\n", typ, name, pointer)
}

// list spells the parameters, which are also the arguments of a call, as %a0, %a1 and so on.
func (s signature) list() string {
	var params []string
	for i, p := range s.params {
		params = append(params, fmt.Sprintf("%s %s%%a%d", p.typ, p.attributes, i))
	}
	return strings.Join(params, ", ")
}

func callerName(index int) string { return fmt.Sprint("mirfuzz.call.", index) }

// caller defines a function that calls s with the world's arguments, and stores the result.
func caller(index int, s signature) string {
	text := fmt.Sprintf("define void @%s() noinline {\n", callerName(index))
	for i, p := range s.params {
		text += load(fmt.Sprint("%a", i), p.typ, place(argumentsAt+i*slotSize))
	}
	call := fmt.Sprintf("call %s %s(%s)\n", s.head, s.name, s.list())
	if s.result != "void" {
		call = "%r = " + call + store("%r", s.result, place(resultAt))
	}
	return text + call + "ret void\n}\n"
}

// callee defines a function that adds its index and its arguments to the log, and returns one of the world's answers.
func callee(index int, s signature) string {
	text := fmt.Sprintf("define %s %s(%s) {\n", s.head, s.name, s.list()) + load("%length", "i64", place(logLengthAt))
	text += fmt.Sprintf("%%at = and i64 %%length, %d\n%%record = getelementptr i8, %s, i64 %%at\n", logSize-1, place(logAt))
	text += fmt.Sprintf("store i64 %d, ptr %%record, align 1\n", index)
	size := 8
	for i, p := range s.params {
		text += fmt.Sprintf("%%p%d = getelementptr i8, ptr %%record, i64 %d\n", i, size) + store(fmt.Sprint("%a", i), p.typ, fmt.Sprintf("ptr %%p%d", i))
		size += (bytesOf(p.typ) + 7) &^ 7
	}
	text += fmt.Sprintf("%%longer = add i64 %%length, %d\n", size) + store("%longer", "i64", place(logLengthAt))
	if s.result == "void" {
		return text + "ret void\n}\n"
	}
	text += fmt.Sprintf("%%answer = getelementptr i8, %s, i64 %%at\n", place(answersAt)) + load("%r", s.result, "ptr %answer")
	return text + fmt.Sprintf("ret %s %%r\n}\n", s.result)
}

// driver returns the callers and the callees for a module's functions.
func driver(all []signature) string {
	var text strings.Builder
	for i, s := range all {
		switch {
		case !s.fits():
		case s.defined:
			fmt.Fprintf(&text, "declare %s %s(%s)\n%s", s.head, s.name, s.list(), caller(i, s))
		default:
			text.WriteString(callee(i, s))
		}
	}
	return text.String()
}

// mainFunction returns a main that serves each world on its standard input.
func mainFunction(m *linux.Machine, all []signature) string {
	var callers []string
	for i, s := range all {
		if s.defined && s.fits() {
			callers = append(callers, "ptr @"+callerName(i))
		} else {
			callers = append(callers, "ptr null")
		}
	}
	transfer := func(call, file int) string {
		return fmt.Sprintf("call i64 %s(i64 %d, i64 %d, i64 %d, i64 %d)", m.Syscall, call, file, worldAddress, worldSize)
	}
	return fmt.Sprintf(`module asm "%s"
@mirfuzz.callers = internal constant [%d x ptr] [%s]
define void @main() {
  br label %%next
next:
  %%read = %s
  %%more = icmp sgt i64 %%read, 0
  br i1 %%more, label %%serve, label %%done
serve:
  %%index = load i64, %s
  %%entry = getelementptr ptr, ptr @mirfuzz.callers, i64 %%index
  %%caller = load ptr, ptr %%entry
  call void %%caller()
  %s
  br label %%next
done:
  %s
  unreachable
}
`, m.Start, len(callers), strings.Join(callers, ", "), transfer(m.Read, 0), place(functionAt), transfer(m.Write, 1), transfer(m.Exit, 0))
}
