package backend

import (
	"regexp"
	"strconv"
	"strings"
)

// A frame is one line of a backtrace.
type frame struct {
	module  string // "" if it is not given
	name    string // "" if it is not known
	address string // in hex
}

// frameFormats are the ways in which llc prints a frame.
var frameFormats = []*regexp.Regexp{
	// 4  libLLVM.so.22.1 0x00007f18123fcddc llvm::f(int) + 37
	regexp.MustCompile(`^\d+ +(?P<module>\S+) +0x(?P<address>\w+)(?: (?P<name>.*) \+ \d+)?$`),
	// /lib/libLLVM-13.so.1(_ZN4llvm1fEi+0x31)[0x7f44c09ee501]
	regexp.MustCompile(`^(?P<module>\S+?)(?:\((?P<name>\w*)\+0x\w+\))? ?\[0x(?P<address>\w+)\]$`),
	// #4 0x00007fb5b0093471 llvm::f(int) (/lib/libLLVM-8.so+0xa57974)
	regexp.MustCompile(`^#\d+ 0x(?P<address>\w+)(?: (?P<name>.*))? \((?P<module>\S+)\+0x\w+\)$`),
	// #4 0x00007fb5b0093471 llvm::f(int) File.cpp:12:3
	regexp.MustCompile(`^#\d+ 0x(?P<address>\w+) (?P<name>.*) (?P<module>\S+):\d+:\d+$`),
}

// backtrace returns the frames of llc's own code that led to a signal, innermost first, up to the pass manager.
func backtrace(stderr string) []frame {
	var frames []frame
	inHandler := true
	for line := range strings.Lines(stderr[max(0, len(stderr)-128<<10):]) {
		f, ok := parseFrame(strings.TrimSpace(line))
		switch {
		case !ok:
		case isSystem(f.module):
			inHandler = false // the C library's trampoline lies between the handler and what it interrupted
		case inHandler:
		case strings.Contains(f.name, "PassManager") || f.name == "MachineFunctionPass::runOnFunction" || f.name == "main":
			return frames
		default:
			frames = append(frames, f)
		}
	}
	return frames
}

func parseFrame(line string) (frame, bool) {
	if !strings.Contains(line, "0x") {
		return frame{}, false
	}
	for _, format := range frameFormats {
		if m := format.FindStringSubmatch(line); m != nil {
			part := func(name string) string { return m[format.SubexpIndex(name)] }
			return frame{part("module"), functionName(part("name")), part("address")}, true
		}
	}
	return frame{}, false
}

func isSystem(module string) bool {
	for _, library := range []string{"libc.so", "libc-", "libpthread", "libstdc++", "libc++", "libgcc", "libsystem_", "ld-musl", "linux-vdso", "sysdeps/", "malloc/"} {
		if strings.Contains(module, library) {
			return true
		}
	}
	return false
}

// crashSite says where a crash happened, from a backtrace that was not symbolized: the innermost
// function that means something or, if that has no exported name, its address within its page,
// which is the same from run to run.
func crashSite(stderr string) string {
	frames := backtrace(stderr)
	if len(frames) > 240 { // of the 256 that llc prints
		return "in endless recursion" // the stack may end in any of its functions
	}
	for _, f := range frames {
		if f.name == "" {
			return "at +0x" + f.address[max(0, len(f.address)-3):]
		}
		if meaningful(f.name) {
			return "in " + f.name
		}
	}
	return ""
}

// innermostFrames gives the function in which a crash happened and the place that called it.
func innermostFrames(stderr string) (key string) {
	frames := backtrace(stderr)
	for i := 0; i < min(2, len(frames)) && len(frames) <= 240; i++ {
		if f := frames[i]; i == 0 && meaningful(f.name) {
			key += f.name + " "
		} else {
			key += f.address[max(0, len(f.address)-3):] + " "
		}
	}
	return key
}

// helperPrefixes are the prefixes of functions in which a bug only surfaces.
var helperPrefixes = []string{
	"std::", "__", "sys::", "operator", "SmallVector", "SmallPtrSet", "DenseMap", "ArrayRef", "ilist", "simple_ilist", "function_ref",
	"report_fatal_error", "llvm_unreachable_internal", "mem", "free", "malloc", "abort", "raise", "gsignal",
}

func meaningful(name string) bool {
	for _, prefix := range helperPrefixes {
		if strings.HasPrefix(name, prefix) {
			return false
		}
	}
	return name != ""
}

// functionName cuts a C++ declaration or symbol down to a class and a name:
// "void llvm::A<T>::f(int) const" and "_ZN4llvm1A1fEi" are "A::f".
func functionName(decl string) string {
	if strings.HasPrefix(decl, "_Z") {
		return demangle(decl)
	}
	decl = strings.NewReplacer("(anonymous namespace)::", "", "(anonymous class)::", "", "{anonymous}::", "", "llvm::", "").Replace(decl)
	var name []byte
	depth := 0
	for i := 0; i < len(decl); i++ {
		if depth == 0 && strings.HasPrefix(decl[i:], "operator") {
			symbol, _, _ := strings.Cut(decl[min(len(decl), i+len("operator(")):], "(")
			return string(name) + decl[i:min(len(decl), i+len("operator("))] + symbol
		}
		switch c := decl[i]; {
		case c == '<':
			depth++
		case c == '>':
			depth--
		case depth > 0:
		case c == '(':
			return string(name)
		case c == ' ' || c == '*' || c == '&': // the end of a return type
			name = name[:0]
		default:
			name = append(name, c)
		}
	}
	return string(name)
}

// demangle returns the nested name at the start of an Itanium symbol, as far as it is plain identifiers.
func demangle(symbol string) string {
	rest := strings.TrimLeft(symbol[2:], "NKLZ")
	var parts []string
	if strings.HasPrefix(rest, "S") {
		parts, rest = append(parts, "std"), strings.TrimPrefix(rest, "St")
	}
	for {
		digits := len(rest) - len(strings.TrimLeft(rest, "0123456789"))
		n, err := strconv.Atoi(rest[:digits])
		if err != nil || n > len(rest)-digits {
			return strings.Join(parts, "::")
		}
		if part := rest[digits : digits+n]; part != "llvm" && part != "_GLOBAL__N_1" {
			parts = append(parts, part)
		}
		rest = rest[digits+n:]
		if len(parts) > 0 && !strings.Contains(symbol[:4], "N") { // not nested: the rest is its parameters
			return parts[0]
		}
	}
}
