package backend

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"mirfuzz/mir"
)

// ErrUnsafe is the error for a case that might make llc run a program, load a library or use a file.
var ErrUnsafe = errors.New("not safe to take from a file")

type trustKey struct{}

// Trust returns a context in which llc may be given these options, whatever they do. Pass it only
// what the user typed, never what was read from a file.
func Trust(ctx context.Context, args []string) context.Context {
	return context.WithValue(ctx, trustKey{}, trusted(ctx).With(ParseCommand(args)...))
}

func trusted(ctx context.Context) Command {
	c, _ := ctx.Value(trustKey{}).(Command)
	return c
}

// Vet returns an [ErrUnsafe] if c has an option that is neither known to be safe nor trusted in ctx,
// or assembly that could read a file. c.File may be nil. An option that l does not have is no error here.
//
// Every method that runs llc makes this check itself, and gives an Invalid [Failure] instead.
func (l *LLC) Vet(ctx context.Context, c mir.Case) error {
	var input []byte
	if c.File != nil {
		input = c.File.Bytes()
	}
	v, err := l.vet(ctx, ParseCommand(c.Args), input)
	if err == nil && v.unsafe != "" {
		return unsafeError(v.unsafe)
	}
	return err
}

type unsafeError string

func (e unsafeError) Error() string { return string(e) }
func (unsafeError) Unwrap() error   { return ErrUnsafe }

// A vetting is the result of the check of one run.
type vetting struct {
	unsafe  string // why it must not run, or ""
	unknown string // llc's own words for an option that it does not have, or ""
	// byTrust says that it may run only because the user asked for it, and so may use the user's files.
	byTrust bool
}

func (l *LLC) vet(ctx context.Context, c Command, input []byte) (v vetting, err error) {
	b, err := l.current(ctx)
	if err != nil {
		return v, err
	}
	own := trusted(ctx)
	for _, o := range c {
		isOwn := slices.ContainsFunc(own, func(t Option) bool { return t.String() == o.String() })
		objection, err := b.objectTo(ctx, o)
		if err == nil && objection == "" && o.ChoosesPasses() {
			var byTrust bool
			objection, byTrust, err = b.objectToPasses(ctx, c, o)
			v.byTrust = v.byTrust || byTrust
		}
		switch {
		case err != nil:
			return v, err
		case objection == "":
		case isOwn:
			v.byTrust = true
		case objection == notAnOption:
			v.unknown = fmt.Sprintf("Unknown command line argument '%s'", o)
		default:
			v.unsafe = fmt.Sprintf("%s is not taken from a file, since %s; if you trust it, give it after '--'", Quote(o.String()), objection)
			return v, nil
		}
	}
	if directive := readingDirective(c, input); directive != "" {
		v.byTrust = true
		if !own.Has("I") {
			v.unsafe = fmt.Sprintf("the assembly has %s, with which it could read any file; if you trust it, give '-I .' after '--'", directive)
		}
	}
	return v, nil
}

// safeOptions are safe with any value of their kind, in every release. They are the strings that name no
// file, and a few common options that spare asking llc for its help.
var safeOptions = func() map[string]optionKind {
	kinds := map[string]optionKind{}
	for kind, names := range map[optionKind]string{
		takesText: `mtriple march mcpu mattr mtune target-abi x O M run-pass passes start-before start-after stop-before stop-after
			regalloc-npm debug-only debug-counter opt-disable opt-bisect print-before print-after print-machineinstrs filter-passes
			filter-print-funcs print-bfi-func-name print-bpi-func-name pass-remarks pass-remarks-missed pass-remarks-analysis
			pass-remarks-filter pass-remarks-format pass-remarks-hotness-threshold split-dwarf-file trap-func binutils-version
			stack-protector-guard stack-protector-guard-reg bbsections-cold-text-prefix break-anti-dependencies misched-only-func
			combiner-aa-only-func expandvp-override-evl-transform expandvp-override-mask-transform amdgpu-sched-strategy
			reserve-regs-for-regalloc sve-tail-folding x86-align-branch spirv-ext mips32-function-mask emscripten-cxx-exceptions-allowed`,
		takesNone:   `verify-machineinstrs verify-coalescing verify-regalloc simplify-mir print-after-all O0 O1 O2 O3`,
		takesListed: `debug-pass`,
	} {
		for name := range strings.FieldsSeq(names) {
			kinds[name] = kind
		}
	}
	return kinds
}()

// safeValues are the only values that are safe for some options. With others, these run diff or dot,
// read a list of functions, or run llvm-symbolizer.
var safeValues = map[string][]string{
	"print-changed":         {"", "quiet"},
	"basic-block-sections":  {"all", "labels", "none"},
	"disable-symbolication": {""},
}

// actingWords are the parts of a name that mark a flag, a number or a pass that writes a file or opens a viewer.
var actingWords = wordSet(`view viewbfi dot graphs polly gcov jscop`)

// actingOptions act although neither their kind nor their words show it.
var actingOptions = wordSet(`time-trace save-stats attributor-dump-dep-graph`)

// idleOptions make llc exit with status 0 and compile nothing, which would pass for success.
var idleOptions = wordSet(`h help help-hidden help-list help-list-hidden version print-pipeline-passes`)

func namesAction(name string) bool {
	parts := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return actingWords[part] })
}

var (
	optionName = regexp.MustCompile(`^\w[\w.+-]*$`)
	numbers    = regexp.MustCompile(`^[-+]?\.?\d[\da-fA-FxX.,+-]*$`)
	booleans   = wordSet(`0 1 true false True False TRUE FALSE`)
)

const (
	mayAct      = "it may make llc run a program, load a library or use a file"
	notAnOption = "llc has no such option"
)

// objectTo returns why an option is not safe, or "" if it is, or notAnOption if llc does not have it.
// It does not look at the passes that the option names.
func (b *build) objectTo(ctx context.Context, o Option) (string, error) {
	switch {
	case isResponseFile(o.Value):
		return "it makes llc read options from another file", nil
	case o.Name == "":
		return "it is no option, and llc would take it for its input", nil
	case idleOptions[o.Name], o.ChoosesTarget() && strings.HasSuffix(o.Value, "help"):
		return "llc would compile nothing", nil
	case !optionName.MatchString(o.Name), actingOptions[o.Name]:
		return mayAct, nil
	case strings.ContainsFunc(o.Value, func(r rune) bool { return r <= ' ' || strings.ContainsRune("$`&'\"\\", r) }):
		return "a wrapper script could take its value for more options or for a command", nil
	case safeValues[o.Name] != nil && slices.Contains(safeValues[o.Name], o.Value):
		return "", nil
	case safeValues[o.Name] != nil:
		return mayAct, nil
	}
	kind, known := safeOptions[o.Name]
	// Each GlobalISel combiner has these two.
	if strings.HasSuffix(o.Name, "-disable-rule") || strings.HasSuffix(o.Name, "-only-enable-rule") {
		kind, known = takesText, true
	}
	if !known {
		kinds, err := b.optionKinds(ctx)
		if err != nil {
			return "", err
		}
		if kind = kinds[o.Name]; kind == unlisted {
			if kind, err = b.hiddenKind(ctx, o.Name); err != nil {
				return "", err
			}
		}
	}
	switch {
	case kind == absent:
		return notAnOption, nil
	case !known && (kind == acts || kind == takesText || namesAction(o.Name)):
		return mayAct, nil
	case kind == unlisted:
		return "llc's --help-hidden does not say what it does", nil
	case kind == takesNone && len(o.words) > 1:
		return fmt.Sprintf("llc would take %s for its input", Quote(o.Value)), nil
	case kind == takesNone && o.Value != "" && !booleans[o.Value]:
		return "it is a flag, and its value is neither true nor false", nil
	case (kind == takesText || kind == takesNumber) && !o.HasValue:
		return "it has no value, and llc would take the next option for one", nil
	case kind == takesNumber && !numbers.MatchString(o.Value):
		return "its value is not a number", nil
	}
	return "", nil
}
