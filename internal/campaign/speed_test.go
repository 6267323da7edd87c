package campaign

import (
	"bytes"
	"cmp"
	"flag"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/internal/cputime"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
	"mirfuzz/target"
)

var (
	benchTime      = flag.Duration("each", 5*time.Minute, "how long each campaign of BenchmarkSpeed runs")
	benchFrom      = flag.String("from", "", "a campaign's `folder` for BenchmarkSpeed to go on from, in place of one of its own")
	benchTarget    = flag.String("target", "", "the target of BenchmarkSpeed (default all)")
	benchPipelines = flag.String("pipelines", "", "the pipelines of BenchmarkSpeed, with commas between (default all)")
)

func findLLC(b *testing.B) *backend.LLC {
	llc, err := backend.Find(b.Context(), testenv.LLC(b))
	if err != nil {
		b.Fatal(err)
	}
	return llc
}

// A measured campaign is what it judged, and the time that took.
type measured struct {
	functions, failed, unverified, processes int
	own, llc, wall                           time.Duration
	bare                                     bareLLC
}

func (m measured) perCPUSecond() float64 { return float64(m.functions) / (m.own + m.llc).Seconds() }

func (m measured) report(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(m.perCPUSecond(), "funcs/CPU-s")
	b.ReportMetric(float64(m.functions)/m.wall.Seconds(), "funcs/s")
	b.ReportMetric(float64(m.own.Microseconds())/float64(m.functions), "own-µs/func")
	b.ReportMetric(float64(m.functions)/float64(m.processes), "funcs/llc")
	b.ReportMetric(100*float64(m.failed)/float64(m.functions), "%failed")
	b.ReportMetric(100*float64(m.unverified)/float64(m.functions), "%unverified")
	if m.bare.functions > 0 {
		rate := float64(m.bare.functions) / m.bare.spent.Seconds()
		b.ReportMetric(rate, "bare-funcs/CPU-s")
		b.ReportMetric(100*m.perCPUSecond()/rate, "%of-bare")
	}
}

// maskKnown does what --without would, for each pipeline. For each failure that has recurred there
// it masks the rarest feature that nearly all hits used, and failing that its culprits.
func maskKnown(b *testing.B, plan *Plan, state *corpus.State) {
	for _, series := range state.Series {
		var learned feedbackState
		must(b, series.Scheduler.Get(&learned))
		for _, p := range plan.pipelines {
			for _, key := range slices.Sorted(maps.Keys(learned.Signatures)) {
				stats := learned.Signatures[key]
				if _, here := stats.Chance[p.key]; !here {
					continue
				}
				always := slices.DeleteFunc(slices.Sorted(maps.Keys(stats.Used)), func(name string) bool {
					return float64(stats.Used[name]) < needed*float64(stats.Hits)
				})
				if len(always) == 0 {
					names, _ := stats.culprits()
					p.masked |= p.set(names...)
				} else if p.masked&p.set(always...) == 0 {
					p.masked |= p.set(slices.MinFunc(always, func(a, b string) int { return cmp.Compare(stats.Expected[a], stats.Expected[b]) }))
				}
			}
		}
	}
}

// measure runs a campaign in a folder.
func measure(b *testing.B, dir string, cfg Config, masked bool) measured {
	cfg.LLCs, cfg.Feedback, cfg.Target = []*backend.LLC{findLLC(b)}, true, *benchTarget
	if *benchPipelines != "" {
		cfg.Pipelines = strings.Split(*benchPipelines, ",")
	}
	plan, err := NewPlan(cfg)
	if err != nil {
		b.Fatal(err)
	}
	store, err := corpus.Open(dir)
	if err != nil {
		b.Fatal(err)
	}
	defer store.Close() //nolint:errcheck // the folder is a temporary one
	if masked {
		maskKnown(b, plan, store.State)
	}
	m := measured{bare: bareLLC{llc: findLLC(b)}}
	var aside struct{ own, llc, wall time.Duration }
	plan.counted = func(ran *batch, trials []*trial) {
		m.functions += len(trials)
		if ran.unverified {
			m.unverified += len(trials)
		}
		for _, trial := range trials {
			m.failed += len(trial.hits)
		}
		// A shared machine's speed drifts, so bare llc takes turns with the campaign. Only with one worker can its time be told apart.
		if cfg.Jobs == 1 && ran.turn%bareEvery == 0 && len(trials) > firstBatch && !ran.debug && ran.Form != target.IR {
			start := time.Now()
			own, llc := cputime.Own(), cputime.Children()
			m.bare.run(b, ran.track, trials)
			ownAfter, llcAfter := cputime.Own(), cputime.Children()
			aside.own, aside.llc, aside.wall = aside.own+ownAfter-own, aside.llc+llcAfter-llc, aside.wall+time.Since(start)
		}
	}
	own, llc := cputime.Own(), cputime.Children()
	start := time.Now()
	if _, err := Run(b.Context(), plan, store); err != nil {
		b.Fatal(err)
	}
	m.wall, m.processes = time.Since(start)-aside.wall, int(cfg.LLCs[0].Stats().Processes)
	m.own, m.llc = cputime.Own(), cputime.Children()
	m.own, m.llc = m.own-own-aside.own, m.llc-llc-aside.llc
	return m
}

// bareEvery says how many of a campaign's batches there are for each that bare llc gets too.
const bareEvery = 2

// bareLLC is how many of a campaign's functions llc alone has got through, and in how much CPU time.
type bareLLC struct {
	llc       *backend.LLC
	functions int
	spent     time.Duration
}

// run gives llc those of a batch's functions that it gets through with its verifiers on. It counts
// as if they came in batches of 1,000: a smaller one is charged only its share of a start-up.
func (bare *bareLLC) run(b *testing.B, t *track, trials []*trial) {
	const size = 1000
	c, err := bare.llc.Translate(b.Context(), mir.Case{File: fileOf(trials), Args: (&batch{track: t}).args()})
	must(b, err)
	run := func(set []int) (cpu time.Duration, ok bool) {
		cmd := exec.Command(bare.llc.Path, append(c.Args, "-x", "mir", "-o", os.DevNull, "-")...)
		cmd.Stdin = bytes.NewReader(backend.Subset(c.File, set).Bytes())
		ok = cmd.Run() == nil
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), ok
	}
	var set []int
	for i := range trials {
		set = append(set, i)
	}
	cpu, ok := run(set)
	if !ok {
		outcomes, err := bare.llc.Batch(b.Context(), c, backend.Limits{})
		must(b, err)
		set = slices.DeleteFunc(set, func(i int) bool { return outcomes[i].Failure != nil })
		if cpu, ok = run(set); !ok || len(set) == 0 {
			b.Logf("%s: llc fails on a batch of functions that it passed in other company", t.key)
			return
		}
	}
	if missing := size - len(set); missing > 0 {
		startUp, _ := run(set[:1])
		cpu -= startUp * time.Duration(missing) / size
	}
	bare.spent, bare.functions = bare.spent+cpu, bare.functions+len(set)
}

// BenchmarkSpeed measures campaigns against bare llc. Each goes on from a copy of one that has
// found and reduced the common failures, as a night's campaign has after its first minutes.
func BenchmarkSpeed(b *testing.B) {
	from := b.TempDir()
	if *benchFrom == "" {
		b.Run("young", func(b *testing.B) { measure(b, from, Config{Time: 2 * *benchTime, Jobs: 2}, false).report(b) })
	} else {
		must(b, os.CopyFS(from, os.DirFS(*benchFrom)))
	}
	// A resumed run starts with the reductions that the last one left, which are no part of its own speed.
	measure(b, from, Config{Count: 1, Jobs: 2}, false)
	resume := func(b *testing.B, jobs int, masked bool) measured {
		dir := b.TempDir()
		if err := os.CopyFS(dir, os.DirFS(from)); err != nil {
			b.Fatal(err)
		}
		m := measure(b, dir, Config{Time: *benchTime, Jobs: jobs}, masked)
		m.report(b)
		return m
	}
	var masked measured
	b.Run("masked", func(b *testing.B) { masked = resume(b, 1, true) })
	b.Run("two-workers", func(b *testing.B) {
		if m := resume(b, 2, true); masked.functions > 0 {
			b.ReportMetric(float64(m.functions)/m.wall.Seconds()/(float64(masked.functions)/masked.wall.Seconds()), "x-one-worker")
		}
	})
	b.Run("unmasked", func(b *testing.B) { resume(b, 1, false) })
}
