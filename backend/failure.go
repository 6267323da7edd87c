package backend

import (
	"cmp"
	"fmt"
	"path"
	"regexp"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"mirfuzz/verdict"
)

// A Failure is a run of llc that did not end well.
type Failure struct {
	// Kind is Crash, Assertion, Fatal, Verifier, Hang, Invalid, or Inconclusive when Discard is set
	// or llc's output does not parse.
	Kind verdict.Kind
	// Pass is the name that this llc's -run-pass takes, or "" if no pass is known to be at fault.
	Pass string
	// Func is the function that llc was working on, or "".
	Func string
	// Line is the line of a syntax error, or 0. From Run it counts in the text that llc read, and
	// from Batch in the file that the function was parsed from.
	Line int
	// Title says in a line what went wrong, without the pass.
	Title string
	// Signature is the kind, the pass and the message with the noise removed. That of a crash ends
	// with where it happened, which in a stripped llc is an address that holds for that build only.
	Signature string
	// Family is Signature less the place of a crash. It is the same across builds and releases.
	Family string
	// Stderr is what llc printed, less the middle of a very long text.
	Stderr string
	// Discard says that llc ran out of registers, which is the input's fault and no bug.
	Discard bool
	// Signaled says that llc died of a signal, as opposed to exiting with a status.
	Signaled bool
	// Frames tells apart crashes with one Signature, by the two innermost frames. It holds for one build.
	Frames string

	message   string // the message in the signature
	site      string // where a crash happened
	passTitle string // what the log calls the pass
	started   bool   // a pass had started, so llc had accepted the input
	usage     bool   // llc refused the command line
	survived  bool   // llc reported an error and went on
}

// Refused reports whether the command line was refused, as for a target, a pass or an option that llc lacks.
func (f *Failure) Refused() bool { return f != nil && f.usage }

func (f *Failure) String() string {
	if f.Pass == "" {
		return fmt.Sprintf("%s: %s", f.Kind, f.Title)
	}
	return fmt.Sprintf("%s in %s: %s", f.Kind, f.Pass, f.Title)
}

// sign makes the signature, once the kind and the pass are settled.
func (f *Failure) sign() {
	f.Family = string(f.Kind) + ": " + f.message
	if f.Pass != "" && f.Kind.Failed() {
		f.Family = fmt.Sprintf("%s: %s: %s", f.Kind, CommonName(f.Pass), f.message)
	}
	f.Signature = f.Family
	if f.site != "" {
		f.Signature += " " + f.site
	}
}

// lineWith returns the first line of text that contains marker and what precedes that line, or "".
// A dump of a function can be megabytes, so patterns are matched against such lines only.
func lineWith(text, marker string) (line, before string) {
	i := strings.Index(text, marker)
	if i < 0 {
		return "", ""
	}
	start := strings.LastIndexByte(text[:i], '\n') + 1
	line, _, _ = strings.Cut(text[start:], "\n")
	return strings.TrimSpace(line), text[:start]
}

// lineFrom returns the rest of the first line of text that starts with prefix.
func lineFrom(text, prefix string) (rest string, ok bool) {
	if rest, ok = strings.CutPrefix(text, prefix); !ok {
		_, rest, ok = strings.Cut(text, "\n"+prefix)
	}
	rest, _, _ = strings.Cut(rest, "\n")
	return strings.TrimSpace(rest), ok
}

var usagePattern = regexp.MustCompile(`for the -\S+ option: .*|run-pass .* is not registered` +
	`|".*" pass is not registered|unknown (\w+ )*pass (name )?'.*|invalid (pipeline|use of).*|unable to get target .*|invalid target '.*` +
	`|No available targets .*|'.*' is not a recognized processor|Cannot stop compilation .*|\S+ and \S+ specified!` +
	`|run-pass cannot be used .*|invalid pass instance specifier .*|Can't find (start|stop) pass .*|Too many positional arguments` +
	`|run-pass is for .mir file only|cannot be used with .*passes`)

// usageError returns llc's complaint about its command line, or "". It comes before all else.
func usageError(stderr string) string {
	head := stderr[:min(len(stderr), 1000)]
	head, _, _ = strings.Cut(head, "# Machine code")
	head, _, _ = strings.Cut(head, "Stack dump:")
	if head == "" || syntaxError.MatchString(firstLine(head)) {
		return ""
	}
	// An unknown -passes is first taken for a group of -p, -a and so on.
	return cmp.Or(unknownOption.FindString(head), usagePattern.FindString(head))
}

// diagnose reads how a process ended, and returns nil if it ended well.
// It leaves Pass and the signature to its caller, who knows the command.
func diagnose(e *exit) *Failure {
	if refusal := cmp.Or(e.refusal, usageError(e.stderr)); refusal != "" {
		return &Failure{Kind: verdict.Invalid, Title: refusal, message: refusal, usage: true, Stderr: abridge(e.stderr)}
	}
	if e.ok() && !strings.Contains(e.stderr, ": runtime error: ") && errorLine(e.stderr) == "" {
		return nil
	}
	f := &Failure{Stderr: abridge(e.stderr), Signaled: e.signal != 0}
	f.locate(e.stderr)
	for _, read := range readers {
		if read(f, e) {
			break
		}
	}
	if f.Title == "" {
		f.Title = f.message
	}
	return f
}

// readers each recognise one way to fail. The first that does decides, so causes come before their effects.
var readers = []func(*Failure, *exit) bool{
	readDiscard, readSyntaxError, readError, readVerifier, readLimit, readSanitizer, readAssertion, readUnreachable, readFatal, readExit,
}

var runningPass = regexp.MustCompile(`Running pass ['"](.*?)['"] on (function|module) ['"]@?(.*)['"]`)

// locate reads the pass and the function from a stack dump.
func (f *Failure) locate(stderr string) {
	_, dump, _ := strings.Cut(stderr, "Stack dump:")
	for line := range strings.Lines(dump) {
		if !strings.Contains(line, "Running pass ") {
			continue
		}
		m := runningPass.FindStringSubmatch(line)
		if m == nil {
			continue
		}
		f.started = true
		if !strings.HasSuffix(m[1], "Pass Manager") {
			f.passTitle = m[1]
		}
		if m[2] == "function" {
			f.Func = unquote(m[3])
		}
	}
}

// unquote undoes the quoting of an IR name: "a\22b".
func unquote(name string) string {
	if len(name) < 2 || name[0] != '"' {
		return name
	}
	if plain, err := strconv.Unquote(strings.ReplaceAll(name, `\`, `\x`)); err == nil {
		return plain
	}
	return name
}

// errorLine returns the message of llc's first diagnostic of the rank "error", or "".
func errorLine(stderr string) string {
	if message, ok := lineFrom(stderr, "error: "); ok {
		return message
	}
	line, _ := lineWith(stderr, ": error: ")
	where, message, _ := strings.Cut(line, ": error: ")
	if i := strings.Index(where, stdinName); i >= 0 {
		return where[i:] + ": " + message
	}
	return strings.TrimPrefix(message, "error: ")
}

var (
	outOfRegisters = regexp.MustCompile(`ran out of registers|inline assembly requires more registers than available` +
		`|no registers from class available to allocate|register allocation failed`)
	syntaxError = regexp.MustCompile(`(?:YAML|<stdin>):(?:(\d+):\d+:)? (?:error: )?(.*)`)
	inFunction  = regexp.MustCompile(` ?\(in function: (.*)\)$|(?: ?\bin )?function '(.*?)'|in function (\S+) .*?\): `)
)

// nameIn takes the function from a message that names one, and returns the rest of the message.
func (f *Failure) nameIn(message string) string {
	m := inFunction.FindStringSubmatch(message)
	if m == nil {
		return message
	}
	f.Func = m[1] + m[2] + m[3]
	return strings.TrimSpace(strings.Replace(message, m[0], "", 1))
}

func readDiscard(f *Failure, e *exit) bool {
	message := errorLine(e.stderr)
	f.survived = message != ""
	if !f.survived {
		message, _ = lineFrom(e.stderr, "LLVM ERROR: ")
	}
	if f.message = outOfRegisters.FindString(message); f.message == "" {
		return false
	}
	if f.survived {
		f.Func, f.passTitle = "", "" // those of a stack dump are of something later
	}
	f.nameIn(message)
	f.Kind, f.Discard, f.started = verdict.Inconclusive, true, true
	return true
}

func readSyntaxError(f *Failure, e *exit) bool {
	m := syntaxError.FindStringSubmatch(errorLine(e.stderr))
	if m == nil || f.started {
		return false
	}
	f.Line, _ = strconv.Atoi(m[1]) // 0 if there is none
	f.nameIn(m[2])
	f.Kind, f.Title, f.message, f.survived = verdict.Invalid, m[2], m[2], false
	if f.Func != "" {
		f.message = strings.Replace(m[2], "'"+f.Func+"'", "F", 1)
	}
	return true
}

func readError(f *Failure, e *exit) bool {
	message := errorLine(e.stderr)
	if message == "" {
		return false
	}
	f.Func, f.passTitle = "", ""
	f.Title = f.nameIn(strings.TrimPrefix(message, "<unknown>:0:0: "))
	f.Kind, f.message = verdict.Fatal, denoise(f.Title)
	// The IR verifier has printed its complaint before this.
	if strings.Contains(message, "input module cannot be verified") || strings.Contains(message, "input module is broken") {
		f.Kind, f.Title, f.message, f.survived = verdict.Invalid, "the IR does not verify: "+firstLine(e.stderr), "broken IR", false
	}
	return true
}

var brokenAfter = regexp.MustCompile(`after pass "(.*)"`)

func readVerifier(f *Failure, e *exit) bool {
	line, before := lineWith(e.stderr, "*** Bad machine code: ")
	if line == "" {
		return false
	}
	_, f.Title, _ = strings.Cut(strings.TrimSuffix(line, " ***"), "*** Bad machine code: ")
	f.message = denoise(f.Title)
	if name, ok := lineFrom(e.stderr[len(before):], "- function:"); ok {
		f.Func = name
	}
	// A banner says which check this is. That of the input, as llc reads it, has none.
	banner := ""
	for line := range strings.Lines(before[:max(0, strings.LastIndex(before, "# Machine code for function "))]) {
		if rest, ok := strings.CutPrefix(line, "# "); ok && !strings.Contains(rest, "achine code for function") {
			banner = strings.TrimSpace(rest)
		}
	}
	if banner == "" && !f.started {
		f.Kind = verdict.Invalid
		return true
	}
	f.Kind, f.started = verdict.Verifier, true
	if m := brokenAfter.FindStringSubmatch(banner); m != nil {
		f.passTitle = m[1]
	} else if title, ok := strings.CutPrefix(banner, "After "); ok && f.passTitle == verifierTitle {
		f.passTitle = title
	} else if f.passTitle == "" {
		f.passTitle = ownBanner(banner)
	}
	if strings.HasPrefix(banner, "Before ") && banner != "Before post optimization" { // which is in the middle of greedy
		f.message += " (before the pass)"
	}
	return true
}

const verifierTitle = "Verify generated machine code"

// ownBanner returns the title of the pass behind a banner, for an llc that prints no stack dump.
func ownBanner(banner string) string {
	_, rest, _ := strings.Cut(banner, " ")
	if rest == "register coalescing" {
		return "Simple Register Coalescing"
	}
	if rest == "" || rest[0] < 'A' || rest[0] > 'Z' {
		return "" // a pass's own words: "After splitting live range around region"
	}
	return rest
}

func readLimit(f *Failure, e *exit) bool {
	f.message = e.over
	for _, marker := range []string{"LLVM ERROR: out of memory", "std::bad_alloc", "Allocation failed"} {
		if strings.Contains(e.stderr, marker) {
			f.message = overMemory
		}
	}
	if f.message == "" {
		return false
	}
	// A loop that allocates meets one limit or the other, by the speed of the machine.
	f.Kind, f.Title, f.message = verdict.Hang, f.message, overTime
	return true
}

var (
	sanitizerError = regexp.MustCompile(`(\w+Sanitizer): ([\w-]+)`)
	sanitizerFrame = regexp.MustCompile(`(?m)^ *#\d+ 0x\w+ in (.+) \S+$`)
)

func readSanitizer(f *Failure, e *exit) bool {
	line, before := lineWith(e.stderr, ": runtime error: ")
	if _, message, ok := strings.Cut(line, ": runtime error: "); ok {
		f.message = "UndefinedBehaviorSanitizer: " + denoise(message)
	} else {
		_, before = lineWith(e.stderr, "Sanitizer: ")
		line, _ = lineWith(e.stderr, "SUMMARY: ")
		if f.message = sanitizerError.FindString(line); f.message == "" {
			return false
		}
	}
	f.Kind = verdict.Assertion
	for _, m := range sanitizerFrame.FindAllStringSubmatch(e.stderr[len(before):], 20) {
		if name := functionName(m[1]); meaningful(name) {
			f.message += " in " + name
			break
		}
	}
	return true
}

// assertionPatterns are the wordings of the C libraries.
var assertionPatterns = []*regexp.Regexp{
	regexp.MustCompile(":\\d+: (?P<func>.*): Assertion [`'](?P<expr>.*)' failed"),          // glibc, libstdc++
	regexp.MustCompile(`Assertion failed: \((?P<expr>.*)\), function (?P<func>.*), file `), // macOS, the BSDs
	regexp.MustCompile(`Assertion failed: (?P<expr>.*) \(\S+: (?P<func>.*): \d+\)`),        // musl
}

func readAssertion(f *Failure, e *exit) bool {
	line, _ := lineWith(e.stderr, "Assertion ")
	for _, pattern := range assertionPatterns {
		if m := pattern.FindStringSubmatch(line); m != nil {
			// Only glibc gives the class.
			name := functionName(m[pattern.SubexpIndex("func")])
			name = name[strings.LastIndex(name, ":")+1:]
			f.Kind, f.message = verdict.Assertion, m[pattern.SubexpIndex("expr")]+" in "+name
			return true
		}
	}
	return false
}

func readUnreachable(f *Failure, e *exit) bool {
	line, before := lineWith(e.stderr, "UNREACHABLE executed")
	if line == "" {
		return false
	}
	before = strings.TrimSuffix(before, "\n")
	message := strings.TrimSpace(before[strings.LastIndexByte(before, '\n')+1:])
	_, file, _ := strings.Cut(line, " at ")
	file, _, _ = strings.Cut(path.Base(file), ":")
	f.Kind, f.message = verdict.Assertion, "UNREACHABLE: "+cmp.Or(denoise(message), file)
	return true
}

func readFatal(f *Failure, e *exit) bool {
	line, _ := lineWith(e.stderr, "LLVM ERROR: ")
	if line == "" {
		return false
	}
	_, message, _ := strings.Cut(line, "LLVM ERROR: ")
	f.Title = f.nameIn(message)
	f.Kind, f.message = verdict.Fatal, denoise(f.Title)
	f.started = f.started || strings.Contains(message, "(in function: ") // GlobalISel's words
	return true
}

func readExit(f *Failure, e *exit) bool {
	switch e.signal {
	case 0:
		f.Kind, f.message = verdict.Fatal, fmt.Sprintf("exit status %d", e.status)
		if line := firstLine(e.stderr); line != "" {
			f.Title, f.message = f.message+": "+line, f.message+": "+denoise(line)
		}
		return true
	case syscall.SIGBUS: // which of the two a bad pointer gives is chance
		f.message = "SIGSEGV"
	default:
		f.message = cmp.Or(unix.SignalName(e.signal), e.signal.String())
	}
	f.Kind, f.site = verdict.Crash, crashSite(e.stderr)
	f.Frames = innermostFrames(e.stderr)
	f.Title = strings.TrimSpace(f.message + " " + f.site)
	return true
}

// noise is what differs between two reports of one bug, and what stands in its place.
var noise = []struct {
	pattern *regexp.Regexp
	with    string
}{
	// An instruction comes down to its opcode.
	{regexp.MustCompile(`: (?:.*? = )?(?:[a-z-]+ )*(G_[A-Z0-9_]+)\b(?:.*?(intrinsic\(.*?\)))?.*`), ": $1 $2"},
	// A SelectionDAG node does too.
	{regexp.MustCompile(`: (?:t\d+|0x[0-9a-f]+): .*? = ([\w:]+).*`), ": $1"},
	{regexp.MustCompile(`(?:/[\w.+-]+){2,}(?::\d+)*`), "FILE"},
	{regexp.MustCompile(`%bb\.\d+[\w.]*|BB#\d+`), "BLOCK"},
	// Registers: %5, $vgpr0, and SGPR4_SGPR5 as the scavenger prints it.
	{regexp.MustCompile(`[%$][\w.]*\w`), "REG"},
	{regexp.MustCompile(`\w+ from class`), "REG from class"},
	{regexp.MustCompile(`@[\w.$]+|@".*?"`), "@F"},
	// Addresses, slot indexes and other numbers, but not those within a name.
	{regexp.MustCompile(`-?\b(?:0x[0-9a-fA-F]+|\d+[Berd]?)\b`), "N"},
}

func denoise(message string) string {
	message = message[:min(len(message), 1000)]
	for _, n := range noise {
		message = n.pattern.ReplaceAllString(message, n.with)
	}
	return strings.TrimSpace(message)
}

// abridge cuts a long log down to its start, its first verifier errors and its end.
func abridge(text string) string {
	const part = 16 << 10
	if len(text) <= 4*part {
		return text
	}
	const gap = "\n[...]\n"
	middle := ""
	if i := strings.Index(text[part:len(text)-part], "*** Bad machine code"); i >= 0 {
		middle = text[part+i:min(2*part+i, len(text)-part)] + gap
	}
	return text[:part] + gap + middle + text[len(text)-part:]
}
