package triage

import (
	"context"
	"fmt"
	"strings"

	"mirfuzz/backend"
	"mirfuzz/mir"
	"mirfuzz/verdict"
)

// writeChecks turns a result into a regression test: one that passes on the fixed llc, with CHECK
// lines from its output.
func (s *reduction) writeChecks(ctx context.Context, result *Result) error {
	c, err := s.Fixed.Translate(ctx, result.Case)
	if err != nil {
		return err
	}
	c.File = withoutDirectives(c.File.Clone())
	if isModule(c.File) { // the CHECK lines need text
		c.Args = backend.ParseCommand(c.Args).Without("filetype").Args()
	}
	run, err := runCase(ctx, s.Fixed, c, s.Limits)
	if err != nil {
		return err
	}
	if run.Failure != nil {
		return &InputError{verdict.Invalid, fmt.Sprintf("the fixed llc, %v, cannot run the reduced case, so there are no CHECK lines: %s",
			s.Fixed, run.Failure.Title), run.Stderr}
	}
	if r, err := s.observe(ctx, c, !byOracle(s.want)); err != nil {
		return err
	} else if !s.same(r) {
		s.note("the test is spelled for %v, and %v does not read it as it is", s.Fixed, s.LLC)
	}
	prefix, fileCheck := checkPrefix(c.File)
	head := fmt.Sprintf("# RUN: llc %s -o - %%s | %s\n", runLineArgs(c.Args), fileCheck) + comment("Before the fix: "+describe(s.seen))
	if output, err := mir.Parse("llc's output", string(run.Output)); err == nil && len(output.Funcs) > 0 {
		for _, f := range c.File.Funcs {
			if after := output.Func(f.Name()); after != nil {
				head += placeChecks(f, mirChecks(after, prefix, byOracle(s.want)))
			}
		}
	} else {
		head += assemblyChecks(c.File, prefix, string(run.Output))
	}
	result.Case, result.Text = c, withHead(c.File, head)
	if s.want.Verdict == verdict.Assertion {
		s.note("without assertions, the test fails before the fix only if llc then crashes or prints other code")
	}
	return nil
}

// placeChecks puts CHECK lines in a function's body, as update_mir_test_checks.py does. It returns
// them as comments for the file's head if the function has no place for them.
func placeChecks(f *mir.Func, checks []string) (rest string) {
	switch {
	case len(f.Blocks) == 1 && len(f.Blocks[0].Instrs) > 0:
		f.Blocks[0].Instrs[0].Lead = "    ; " + strings.Join(checks, "\n    ; ") + "\n"
	case len(f.Blocks) > 0:
		f.Blocks[0].Lead = "  ; " + strings.Join(checks, "\n  ; ") + "\n"
		(&mir.File{Funcs: []*mir.Func{f}}).Respell()
	default:
		return "# " + checks[0] + "\n"
	}
	return ""
}

// mirChecks returns CHECK lines that match a function as llc printed it, whatever the numbers of
// its virtual registers. If strict is set, they allow no line before the first instruction either.
func mirChecks(f *mir.Func, prefix string, strict bool) []string {
	_, name, _ := strings.Cut(f.Field("name").Text, ":")
	checks := []string{prefix + "-LABEL: name: " + asPattern(strings.TrimSpace(name))}
	variables, taken := map[string]string{}, map[string]bool{}
	body := strings.TrimSpace(bodyText(f))
	if len(f.Blocks) == 1 && len(f.Blocks[0].Instrs) > 0 && !strict {
		_, body, _ = strings.Cut(body, "\n") // the label says nothing
	}
	for line := range strings.Lines(body) {
		line = strings.TrimSpace(line)
		pattern, directive := asPattern(line), prefix+"-NEXT: "
		if in, err := mir.ParseInstr(strings.TrimSuffix(line, " {")); err == nil {
			pattern = withVariables(line, in, variables, taken)
		} else if line == "" {
			pattern = "{{  $}}"
		}
		if len(checks) == 1 {
			directive = prefix + ": "
		}
		checks = append(checks, directive+mir.ReplaceAddresses(pattern, "<{{0x[0-9a-f]+}}>"))
	}
	return checks
}

// bodyText returns the blocks of a function as they were read.
func bodyText(f *mir.Func) string {
	_, body, _ := strings.Cut(f.String(), "\nbody:")
	_, body, _ = strings.Cut(body, "\n")
	body, _, _ = strings.Cut(body, "\n...")
	return body
}

// withVariables writes a virtual register as a variable of FileCheck's, named for the opcode that
// first defines it.
func withVariables(line string, in *mir.Instr, variables map[string]string, taken map[string]bool) string {
	var out strings.Builder
	for _, o := range in.Ops {
		if _, numbered := o.Number(); !numbered {
			continue
		}
		at := indexRegister(line, o.Text)
		if at < 0 {
			continue
		}
		out.WriteString(asPattern(line[:at]))
		line = line[at+len(o.Text):]
		switch name, known := variables[o.Text]; {
		case known:
			out.WriteString("[[" + name + "]]")
		case !o.Has(mir.Def):
			out.WriteString("{{%[0-9]+}}")
		default:
			name = variableName(in.Opcode, taken)
			variables[o.Text] = name
			out.WriteString("[[" + name + ":%[0-9]+]]")
		}
	}
	return out.String() + asPattern(line)
}

func indexRegister(line, reg string) int {
	for from := 0; ; {
		i := strings.Index(line[from:], reg)
		if i < 0 {
			return -1
		}
		if from += i + len(reg); from == len(line) || strings.ContainsRune(" .:,(", rune(line[from])) {
			return from - len(reg)
		}
	}
}

var variableStems = map[string]string{"IMPLICIT_DEF": "DEF", "CONSTANT": "C", "FCONSTANT": "C", "MERGE_VALUES": "MV", "UNMERGE_VALUES": "UV"}

func variableName(opcode string, taken map[string]bool) string {
	stem := strings.TrimPrefix(opcode, "G_")
	if short, ok := variableStems[stem]; ok {
		stem = short
	}
	if last := stem[len(stem)-1]; '0' <= last && last <= '9' {
		stem += "_"
	}
	name := stem
	for n := 1; taken[name]; n++ {
		name = fmt.Sprint(stem, n)
	}
	taken[name] = true
	return name
}

// assemblyChecks returns CHECK lines for the instructions of an assembly listing.
func assemblyChecks(file *mir.File, prefix, listing string) (checks string) {
	inFunc := false
	defines := func(name string) bool { return file.Func(name) != nil || strings.Contains(file.IR, "@"+name+"(") }
	for line := range strings.Lines(listing) {
		words := strings.Fields(line)
		if len(words) == 0 {
			continue
		}
		label, isLabel := strings.CutSuffix(words[0], ":")
		switch {
		case isLabel && (defines(label) || defines(strings.TrimPrefix(label, "_"))):
			checks, inFunc = checks+"# "+prefix+"-LABEL: "+asPattern(words[0])+"\n", true
		case inFunc && !isLabel && line[0] == '\t' && 'a' <= words[0][0] && words[0][0] <= 'z':
			checks += "# " + prefix + ": " + asPattern(strings.Join(words, " ")) + "\n"
		}
	}
	if checks == "" {
		return "# " + prefix + ": {{.}}\n"
	}
	return checks
}
