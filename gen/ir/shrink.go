package ir

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// ParseFunc returns the function of a module that holds one generated function. Comments are dropped.
func ParseFunc(module string) (f Func, ok bool) {
	var text strings.Builder
	for line := range strings.Lines(module) {
		switch line = strings.TrimRight(line, "\r\n"); {
		case strings.HasPrefix(line, "declare "), generatedGlobal.MatchString(line):
			f.Declarations = append(f.Declarations, line)
		case withoutComment(line) != "":
			text.WriteString(line + "\n")
		}
	}
	parsed := parseBody(text.String())
	if parsed == nil || strings.Count(text.String(), "\n}\n") != 1 || !strings.HasSuffix(text.String(), "\n}\n") {
		return Func{}, false
	}
	f.Name, f.Text = parsed.name, text.String()
	return f, true
}

// Shrink returns the smallest function that it can make of a generated one, for which fails holds.
// No edit adds undefined behaviour; see [pinned]. Fails gets candidates with distinct names, the
// smallest first, and returns the index of the first that fails, or -1. If it returns an error, Shrink
// returns that, and the best so far.
func Shrink(f Func, fails func([]Func) (int, error)) (Func, error) {
	best := parseBody(f.Text)
	if best == nil {
		return f, nil
	}
	s := &shrinker{best: best, declarations: f.Declarations, fails: fails, refused: map[string]bool{}}
	var err error
	for progress := true; progress && err == nil; {
		// An edit that was refused is seldom right later, so it waits until no other is left.
		if progress, err = s.round(); !progress && err == nil && s.stale {
			clear(s.refused)
			s.stale, progress = false, true
		}
	}
	s.best.renumber()
	return s.finish(s.best, "f"), err
}

type shrinker struct {
	best         *body
	declarations []string
	fails        func([]Func) (int, error)
	// refused holds the edits that lost the failure, and stale says that some did so on an earlier best.
	refused map[string]bool
	stale   bool
}

// candidatesPerCall keeps a call of fails quick, since all after its answer are wasted.
const candidatesPerCall = 16

// round makes one edit, and reports whether it could.
func (s *shrinker) round() (bool, error) {
	type candidate struct {
		*body
		edit string
		size int
	}
	var candidates []candidate
	size, seen := s.best.size(), map[string]bool{}
	s.best.edits(func(name string, edit func(*body)) {
		if s.refused[name] {
			return
		}
		f := s.best.clone()
		edit(f)
		f.tidy()
		if text := f.String(); f.size() < size && !seen[text] {
			seen[text], candidates = true, append(candidates, candidate{f, name, f.size()})
		}
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.size, b.size) })
	for chunk := range slices.Chunk(candidates, candidatesPerCall) {
		funcs := make([]Func, len(chunk))
		for i, c := range chunk {
			funcs[i] = s.finish(c.body, fmt.Sprint("f", i))
		}
		first, err := s.fails(funcs)
		if err != nil {
			return false, err
		}
		for i, c := range chunk {
			if i == first {
				s.best, s.stale = c.body, len(s.refused) > 0
				return true, nil
			}
			s.refused[c.edit] = true
		}
	}
	return false, nil
}

// size is what Shrink makes less. An instruction counts for more than any of its parts.
func (f *body) size() int {
	size := len(f.head) + len(f.tail) + 10*len(f.params) + 100*len(f.blocks) + 2*strings.Count(strings.Join(f.params, ","), " ")
	for _, in := range f.all {
		size += 100 + len(localName.ReplaceAllString(in.text, "%")) + 3*strings.Count(in.text, "{")
	}
	return size
}

// finish names a function, and gives it the declarations that it needs.
func (s *shrinker) finish(f *body, name string) Func {
	f.name = name
	done := Func{Name: name, Text: f.String()}
	for _, line := range s.declarations {
		_, symbol, _ := strings.Cut(line, "@")
		symbol = "@" + symbol[:max(0, strings.IndexAny(symbol, "( "))]
		if slices.ContainsFunc([]string{"(", " ", ","}, func(after string) bool { return strings.Contains(done.Text, symbol+after) }) {
			done.Declarations = append(done.Declarations, line)
		}
	}
	if strings.Contains(done.Text, plainCallee+"(") && !slices.Contains(done.Declarations, plainDeclaration) {
		done.Declarations = append(done.Declarations, plainDeclaration)
	}
	return done
}

const plainCallee, plainDeclaration = "@callee_void", "declare void @callee_void()"

// pinned returns the values that keep a generated function defined: those from which an address, a divisor, a
// shift amount, an index, a loop's test or an operand with a flag is computed. It follows operands as far
// as an instruction that bounds its result whatever they are, such as a mask.
func (f *body) pinned() map[string]bool {
	defs, pinned := map[string]*instr{}, map[string]bool{}
	for _, in := range f.all {
		defs[in.result] = in
	}
	var pin func(text string)
	pin = func(text string) {
		for _, name := range namesIn(text) {
			def := defs[name]
			if def == nil || pinned[name] {
				continue
			}
			pinned[name] = true
			if !slices.Contains([]string{"and", "shl", "lshr", "ashr", "zext"}, def.opcode()) || strings.HasPrefix(lastWord(def.text), "%") {
				pin(def.text)
			}
		}
	}
	for p, in := range f.all {
		switch opcode := in.opcode(); {
		case poisonFlag.MatchString(in.text), opcode == "getelementptr", opcode == "inttoptr":
			pin(in.text)
		case slices.Contains(binaryOpcodes[6:], opcode), opcode == "extractelement":
			pin(in.operands()[1])
		case opcode == "br" && slices.ContainsFunc(f.blocks[:p.block+1], func(b block) bool { return strings.Contains(in.text, "%"+b.label+",") }):
			pin(in.text)
		}
	}
	return pinned
}

// mayBePoison returns the values that may have poison in some lane.
func (f *body) mayBePoison() map[string]bool {
	poison := map[string]bool{}
	for changed := true; changed; {
		changed = false
		for _, in := range f.all {
			if !poison[in.result] && (poisonConstant.MatchString(in.text) || poisonFlag.MatchString(in.text) ||
				slices.ContainsFunc(namesIn(in.text), func(name string) bool { return poison[name] })) {
				poison[in.result], changed = true, true
			}
		}
	}
	return poison
}

var (
	poisonConstant  = regexp.MustCompile(`\b(poison|undef)\b`)
	namedRegister   = regexp.MustCompile(`,~\{[^}]*\}`)
	callOperands    = regexp.MustCompile(`@callee_\w+\(.*\)`)
	optionalWord    = regexp.MustCompile(` (nsw|nuw|exact|disjoint|nneg|volatile|zeroext|signext|inreg|noalias)\b|^tail | align 16 dereferenceable\(\d+\)|, !prof .*`)
	generatedGlobal = regexp.MustCompile(`^@(table|state) = dso_local `)
)

// edits shows each way to make f smaller to try. The name of an edit stays the same through others.
func (f *body) edits(try func(name string, edit func(*body))) {
	f.headerEdits(try)
	pinned, poison, uses := f.pinned(), f.mayBePoison(), f.uses()
	types := map[string]typ{}
	for _, param := range f.params {
		types[lastWord(param)], _ = typeAfterWords("of " + param)
	}
	allocas := map[string]bool{}
	for _, in := range f.all {
		types[in.result], _ = in.resultType()
		names := namesIn(in.text)
		allocas[in.result] = in.opcode() == "alloca" || in.opcode() == "bitcast" && len(names) == 1 && allocas[names[0]]
	}
	filled := map[string]bool{}
	for p, in := range f.all {
		id, names := cmp.Or(in.result, in.text), namesIn(in.text)
		if successors := f.blocks[p.block].successors(); p.index == len(f.blocks[p.block].instrs)-1 {
			f.terminatorEdits(p, successors, try)
		} else if in.isMarker() && len(names) == 1 {
			// An object's markers go together, and each of its lives starts with a store that fills it.
			filled[names[0]] = false
			try("no markers "+names[0], func(f *body) { f.dropMarkers(names[0]) })
		} else if fills := in.opcode() == "store" && len(names) > 0 && allocas[names[len(names)-1]] && !filled[names[len(names)-1]]; fills {
			// It keeps the loads from the alloca defined.
			if object := names[len(names)-1]; uses[object] > 1 || !strings.Contains(in.text, "ptr") {
				filled[object] = true
				continue
			}
			try("delete "+id, func(f *body) { f.remove(p) })
		} else if uses[in.result] == 0 && in.opcode() != "landingpad" {
			try("delete "+id, func(f *body) { f.remove(p) })
		}
		for _, pattern := range []*regexp.Regexp{optionalWord, namedRegister} {
			if pattern.MatchString(in.text) {
				try("plain "+id+pattern.String(), func(f *body) { f.at(p).text = pattern.ReplaceAllString(in.text, "") })
			}
		}
		if strings.Contains(in.text, "void @callee_") {
			try("no arguments "+id, func(f *body) { f.at(p).text = callOperands.ReplaceAllString(in.text, plainCallee+"()") })
		}
		t := types[in.result]
		if t == (typ{}) || pinned[in.result] {
			continue
		}
		try("argument "+id, func(f *body) {
			f.params = append(f.params, t.String()+" "+in.result)
			f.remove(p)
		})
		for _, name := range names {
			if types[name] == t && !poison[name] && in.opcode() != "phi" {
				try("bypass "+id+name, func(f *body) {
					f.remove(p)
					f.replace(map[string]string{in.result: name})
				})
			}
		}
		if len(f.blocks) == 1 && t.bits > 1 && !strings.Contains(f.head, "kernel") {
			try("return "+id, func(f *body) {
				f.head = f.withResult(t.String())
				f.blocks[0].instrs = append(f.blocks[0].instrs[:p.index+1], instr{text: "ret " + t.String() + " " + in.result})
			})
		}
	}
}

func (in *instr) isMarker() bool { return strings.Contains(in.text, "@llvm.lifetime.") }

func (f *body) dropMarkers(object string) {
	for i := range f.blocks {
		f.blocks[i].instrs = slices.DeleteFunc(f.blocks[i].instrs, func(in instr) bool { return in.isMarker() && slices.Contains(namesIn(in.text), object) })
	}
}

var resultInHead = regexp.MustCompile(`(zeroext |signext )?(void|i\d+|<\d+ x i\d+>) @$`)

// withResult returns f's head with another type of result.
func (f *body) withResult(result string) string {
	return resultInHead.ReplaceAllString(f.head, result+" @")
}

func (f *body) headerEdits(try func(name string, edit func(*body))) {
	try("void", func(f *body) {
		f.head = f.withResult("void")
		for _, in := range f.all {
			if in.opcode() == "ret" {
				in.text = "ret void"
			}
		}
	})
	try("convention", func(f *body) { f.head = "define " + resultInHead.FindString(f.head) })
	try("attributes", func(f *body) {
		_, personality, ok := strings.Cut(f.tail, " personality")
		if f.tail = " "; ok {
			f.tail = " personality" + personality
		}
	})
	try("extensions", func(f *body) {
		f.head = optionalWord.ReplaceAllString(f.head, "")
		for i, param := range f.params {
			f.params[i] = optionalWord.ReplaceAllString(param, "")
		}
	})
	uses := f.uses()
	unused := func(param string) bool { return uses[lastWord(param)] == 0 }
	try("parameters", func(f *body) { f.params = slices.DeleteFunc(f.params, unused) })
	for i, param := range f.params {
		if unused(param) {
			try("parameter "+param, func(f *body) { f.params = slices.Delete(f.params, i, i+1) })
		}
	}
}

// terminatorEdits makes a branch always go one way, but never back to the top of a loop.
func (f *body) terminatorEdits(p place, successors []string, try func(name string, edit func(*body))) {
	if f.at(p).opcode() == "invoke" {
		successors = successors[:1]
	}
	for _, label := range successors {
		if slices.ContainsFunc(f.blocks[p.block+1:], func(b block) bool { return "%"+b.label == label }) {
			try("jump "+f.blocks[p.block].label+label, func(f *body) { f.at(p).text = "br label " + label })
		}
	}
	if len(successors) > 0 && strings.HasSuffix(f.head, "void @") {
		try("leave "+f.blocks[p.block].label, func(f *body) { f.at(p).text = "ret void" })
	}
}
