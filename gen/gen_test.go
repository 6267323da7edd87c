package gen

import (
	"flag"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mirfuzz/mir"
	"mirfuzz/oracle"
	"mirfuzz/target"
	"mirfuzz/verdict"
)

func TestMain(m *testing.M) {
	// The command line may still override these.
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "300", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

type rapidChoices struct{ *rapid.T }

func (r rapidChoices) Intn(n int) int { return rapid.IntRange(0, n-1).Draw(r.T, "choice") }

// eachForm runs a test for each form of each target, on the CPU that has the most.
func eachForm(t *testing.T, test func(*testing.T, *Generator)) {
	for _, tg := range target.All() {
		var seen target.Form
		for _, p := range tg.Pipelines {
			if seen&p.Form != 0 {
				continue
			}
			seen |= p.Form
			var best *Generator
			for _, cpu := range p.CPUs {
				if g := New(tg, p, cpu, nil); best == nil || len(g.classes) > len(best.classes) {
					best = g
				}
			}
			t.Run(tg.Name+"/"+p.Form.String(), func(t *testing.T) { test(t, best) })
		}
	}
}

// malformed returns what is wrong with a generated function, or "".
func malformed(g *Generator, f *mir.Func, on Set) string {
	file, err := mir.Parse("f.mir", f.String())
	if err != nil {
		return err.Error()
	}
	code := g.target.Resolve(file.Funcs[0])
	if problems := code.Lint(); len(problems) > 0 {
		return problems[0].String()
	}
	if reads := code.Undefined(false); len(reads) > 0 && on&(undefLanes|implicitSuper) == 0 {
		return reads[0].String()
	}
	if form := target.FormOf(f); form != g.form && code.HasVirtual {
		return "its form is " + form.String()
	}
	if r := oracle.Compare(code, code, oracle.Options{}); r.Verdict == verdict.Miscompile || strings.Contains(r.Uninterpreted, "no semantics") {
		return "against itself: " + r.Reason
	}
	return ""
}

func TestAnyChoicesAreWellFormed(t *testing.T) {
	eachForm(t, func(t *testing.T, g *Generator) {
		rapid.Check(t, func(t *rapid.T) {
			on := Set(rapid.Uint64().Draw(t, "features"))
			f, _ := g.Func("f", on, rapidChoices{t})
			if why := malformed(g, f, on); why != "" {
				t.Fatalf("%s\n%s", why, f)
			}
		})
	})
}

// TestEachFeature switches one feature on beside a swarm. It must get used, and break nothing.
func TestEachFeature(t *testing.T) {
	eachForm(t, func(t *testing.T, g *Generator) {
		for _, r := range g.rows {
			var used Set
			for i := uint64(0); i < 100 && g.usable&r.bit != 0; i++ {
				ch := Seeded(uint64(r.bit), i)
				on := g.Swarm(ch) | r.bit
				if r.bit&ordinaryFeatures != 0 {
					on |= ordinaryCode
				}
				if i >= 30 && used&r.bit != 0 {
					break
				}
				f, u := g.Func("f", on, ch)
				if why := malformed(g, f, on); why != "" {
					t.Fatalf("with %s: %s\n%s", r.name, why, f)
				}
				if used |= u; u&^on != 0 {
					t.Fatalf("used features %b, which are off\n%s", u&^on, f)
				}
			}
			if g.usable&r.bit&^used != 0 {
				t.Errorf("%s is never used", r.name)
			}
		}
	})
}

func anyOperand(has func(mir.Operand) bool) func(*mir.Instr) bool {
	return func(in *mir.Instr) bool { return slices.ContainsFunc(in.Ops, has) }
}

func opcodeIs(names ...string) func(*mir.Instr) bool {
	return func(in *mir.Instr) bool { return slices.Contains(names, in.Opcode) }
}

// marks tell from an instruction that a feature was used.
var marks = map[Set]func(*mir.Instr) bool{
	identityCopies: func(in *mir.Instr) bool {
		return in.Opcode == "COPY" && in.Ops[0].Text == in.Ops[1].Text && in.Ops[0].Sub == in.Ops[1].Sub
	},
	subregs:       anyOperand(func(o mir.Operand) bool { return o.IsUse() && o.Sub != "" }),
	partialDefs:   anyOperand(func(o mir.Operand) bool { return o.IsDef() && o.Sub != "" }),
	wideSubregs:   anyOperand(func(o mir.Operand) bool { return strings.Contains(o.Sub, "_sub") }),
	undefUses:     anyOperand(func(o mir.Operand) bool { return o.IsUse() && o.Kind == mir.Virt && o.Has(mir.Undef) }),
	tied:          anyOperand(func(o mir.Operand) bool { return o.Tied > 0 }),
	earlyClobber:  anyOperand(func(o mir.Operand) bool { return o.Has(mir.EarlyClobber) }),
	killFlags:     anyOperand(func(o mir.Operand) bool { return o.Has(mir.Killed) }),
	renamable:     anyOperand(func(o mir.Operand) bool { return o.Has(mir.Renamable) }),
	calls:         anyOperand(func(o mir.Operand) bool { return o.Kind == mir.RegMask }),
	implicitDef:   opcodeIs("IMPLICIT_DEF"),
	regSequence:   opcodeIs("REG_SEQUENCE"),
	insertExtract: opcodeIs("INSERT_SUBREG", "EXTRACT_SUBREG", "SUBREG_TO_REG"),
	bundles:       opcodeIs("BUNDLE"),
	debugValues:   opcodeIs("DBG_VALUE"),
}

func TestMaskedFeatureLeavesNoTrace(t *testing.T) {
	eachForm(t, func(t *testing.T, g *Generator) {
		for _, r := range g.rows {
			mark := marks[r.bit]
			for i := uint64(0); i < 80 && mark != nil && g.usable&r.bit != 0; i++ {
				f, _ := g.Func("f", ^r.bit&^(ordinaryCode*Set(i%2)), Seeded(2, i))
				for in := range f.Instrs {
					if mark(in) {
						t.Fatalf("without %s: %s", r.name, in)
					}
				}
			}
		}
	})
}

func TestSameSeedSameFunctions(t *testing.T) {
	eachForm(t, func(t *testing.T, g *Generator) {
		first := g.Sample(7, 50, 0).String()
		if g.Sample(7, 50, 0).String() != first || g.Sample(8, 50, 0).String() == first {
			t.Error("the functions do not depend on the seed alone")
		}
	})
}

func TestRowsAreInOrderOfTheirBits(t *testing.T) {
	for _, tg := range target.All() {
		for i, r := range rowsOf(tg) {
			if r.bit != 1<<i {
				t.Errorf("%s: row %d, %s, has bit %#x", tg.Name, i, r.name, r.bit)
			}
		}
	}
}

func TestTooManyFeaturesAreRefused(t *testing.T) {
	room := maxFeatures - len(commonRows())
	if rows := rowsOf(&target.Target{Features: make([]Feature, room)}); rows[len(rows)-1].bit != 1<<63 {
		t.Errorf("the last feature has bit %#x", rows[len(rows)-1].bit)
	}
	defer func() {
		if message, _ := recover().(string); !strings.Contains(message, "target big has 65 features") {
			t.Errorf("got %q", message)
		}
	}()
	rowsOf(&target.Target{Name: "big", Features: make([]Feature, room+1)})
}
