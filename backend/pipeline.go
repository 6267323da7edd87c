package backend

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode"
)

// A pipeline is what llc makes of a command line.
type pipeline struct {
	// Refusal is llc's complaint if it refuses the command.
	Refusal string
	Steps   []step

	unsafe bool // the refusal is ours, and llc was not asked
}

// A step is a pass that llc schedules.
type step struct {
	Name  string // what -run-pass takes
	Title string // what a crash log calls it
	// Machine says that it is a machine pass, and does not call itself an analysis.
	Machine bool
}

// probeArgs are left out of a probe of the pipeline, which they do not change.
var probeArgs = []string{"debug-pass", "print-after-all", "print-before-all", "print-after", "print-before", "print-changed", "x"}

// pipeline has llc schedule the passes of c for an empty module, and list them.
func (l *LLC) pipeline(ctx context.Context, c Command) (pipeline, error) {
	b, err := l.current(ctx)
	if err != nil {
		return pipeline{}, err
	}
	c = c.Without(probeArgs...)
	// What is safe depends on ctx, so a refusal for that reason is not cached.
	v, err := l.vet(ctx, c, nil)
	if refusal := cmp.Or(v.unsafe, v.unknown); refusal != "" || err != nil {
		return pipeline{Refusal: refusal, unsafe: v.unsafe != ""}, err
	}
	lasts := !slices.ContainsFunc(c, Option.loadsMore) && !c.isMuchTuned()
	args := append(c.Args(), "-debug-pass=Structure", "-print-after-all")
	return ask(b.cache, "pipeline\x00"+strings.Join(args, "\x00"), func() (pipeline, bool, error) {
		e, err := l.runUnchecked(ctx, job{args: args, lang: MIR, inUserFolder: v.byTrust})
		if err != nil {
			return pipeline{}, false, err
		}
		if refusal := usageError(e.stderr); refusal != "" {
			return pipeline{Refusal: refusal}, lasts, nil
		}
		steps := parseStructure(e.stderr)
		return pipeline{Steps: steps}, lasts && (e.ok() || len(steps) > 0), nil
	})
}

// The pass that -print-after-all puts after each machine pass.
const printerName, printerTitle = "machineinstr-printer", "MachineFunction Printer"

// parseStructure reads -debug-pass=Structure, which lists the names of the passes and then their
// titles. The titles include pass managers and unregistered passes, which have no name.
func parseStructure(text string) []step {
	_, text, _ = strings.Cut(text, "Pass Arguments:")
	line, text, _ := strings.Cut(text, "\n")
	// Later lists are of the analyses that a module pass runs for itself.
	text, _, _ = strings.Cut(text, "Pass Arguments:")
	names := strings.Fields(strings.ReplaceAll(line, " -", " "))
	var titles []string
	for line := range strings.Lines(text) {
		if title := strings.TrimSpace(line); !strings.HasSuffix(title, "Pass Manager") {
			titles = append(titles, title)
		}
	}
	var steps []step
	for len(names) > 0 {
		// The printers are in both lists, and keep them in step.
		n, t := slices.Index(names, printerName), slices.Index(titles, printerTitle)
		if n < 0 || t < 0 {
			return append(steps, align(names, titles)...)
		}
		if steps = append(steps, align(names[:n], titles[:t])...); n > 0 && t > 0 {
			last := &steps[len(steps)-1]
			last.Title, last.Machine = titles[t-1], true
		}
		names, titles = names[n+1:], titles[t+1:]
	}
	return steps
}

// align gives each name a title, keeping the order of both and making them as alike as it can.
func align(names, titles []string) []step {
	// best[i][j] is the likeness of names[i:] to the best choice from titles[j:].
	best := make([][]float64, len(names)+1)
	for i := range best {
		best[i] = make([]float64, len(titles)+1)
	}
	paired := func(i, j int) float64 { return 1 + likeness(names[i], titles[j]) + best[i+1][j+1] }
	for i := range slices.Backward(names) {
		for j := range slices.Backward(titles) {
			best[i][j] = max(paired(i, j), best[i][j+1], best[i+1][j])
		}
	}
	steps := make([]step, len(names))
	j := 0
	for i, name := range names {
		steps[i].Name = name
		for j < len(titles) && best[i][j] != paired(i, j) && best[i][j] == best[i][j+1] {
			j++
		}
		if j < len(titles) && best[i][j] == paired(i, j) {
			steps[i].Title = titles[j]
			j++
		}
	}
	return steps
}

// likeness is the share of a name's pairs of letters that a title has too.
func likeness(name, title string) float64 {
	letters := func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}
	name, title = strings.Map(letters, name), strings.Map(letters, title)
	shared := 0
	for i := 0; i+2 <= len(name); i++ {
		if strings.Contains(title, name[i:i+2]) {
			shared++
		}
	}
	return float64(shared) / float64(max(1, len(name)-1))
}

// passName returns what -run-pass takes for the pass that a log of a run of c calls title.
// If the log names none and only one pass runs, it is that one.
func (l *LLC) passName(ctx context.Context, c Command, title string) (string, error) {
	listed := c.ListedPasses()
	if c.Has("passes") {
		if named := splitPipeline(title); len(listed) < 2 || len(named) != 1 || IsBookkeeping(named[0]) {
			if listed = slices.DeleteFunc(listed, IsBookkeeping); len(listed) == 1 {
				return CommonName(listed[0]), nil
			}
			return "", nil
		}
		// The title is a name, or a class: "RegisterCoalescerPass".
		best := slices.MaxFunc(listed, func(a, b string) int { return int(1000 * (likeness(a, title) - likeness(b, title))) })
		return CommonName(best), nil
	}
	if title == "" {
		if len(listed) == 1 && listed[0] != "none" {
			return listed[0], nil
		}
		return "", nil
	}
	commands := []Command{c}
	if c.isMuchTuned() { // the answer for a plainer one is likelier to be at hand
		commands = []Command{c.withoutTuning(), c}
	}
	for _, c := range commands {
		p, err := l.pipeline(ctx, c)
		if err != nil {
			return "", err
		}
		if i := slices.IndexFunc(p.Steps, func(s step) bool { return s.Title == title }); i >= 0 {
			return p.Steps[i].Name, nil
		}
	}
	// An unregistered pass, such as the assembly printer. One that has no title says "Unnamed pass: implement ...".
	title = strings.TrimSuffix(title, ": implement Pass::getPassName()")
	return strings.ToLower(strings.Join(strings.Fields(title), "-")), nil
}

// isMuchTuned reports whether a command is unlikely to come again. A campaign draws a new set of options for
// each batch, and would fill the disk with the answers for them.
func (c Command) isMuchTuned() bool { return len(c)-len(c.withoutTuning()) > 2 }

// withoutTuning returns the options that choose the target, the level, the selector, the passes and their verifiers.
func (c Command) withoutTuning() Command {
	return slices.DeleteFunc(slices.Clone(c), func(o Option) bool {
		return !o.ChoosesTarget() && !o.ChoosesPasses() && !o.IsLevel() && !o.loadsMore() && o.Name != "fast-isel" &&
			!strings.HasPrefix(o.Name, "global-isel") && !strings.HasPrefix(o.Name, "verify-")
	})
}
