package campaign

import (
	"bytes"
	"cmp"
	"flag"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"mirfuzz/backend"
	"mirfuzz/corpus"
	"mirfuzz/gen"
	"mirfuzz/internal/testenv"
	"mirfuzz/mir"
)

var (
	benchTime      = flag.Duration("each", 5*time.Minute, "how long each campaign of BenchmarkSpeed runs")
	benchFrom      = flag.String("from", "", "a campaign's `folder` for BenchmarkSpeed to go on from, in place of one of its own")
	benchTarget    = flag.String("target", "", "the target of BenchmarkSpeed (default all)")
	benchPipelines = flag.String("pipelines", "", "the pipelines of BenchmarkSpeed, with commas between (default all)")
)

// cpuTime is the CPU time of this process, and of the children that it has waited for.
func cpuTime(b *testing.B) (own, children time.Duration) {
	used := func(who int) time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(who, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return used(syscall.RUSAGE_SELF), used(syscall.RUSAGE_CHILDREN)
}

func findLLC(b *testing.B) *backend.LLC {
	llc, err := backend.Find(b.Context(), testenv.LLC(b))
	if err != nil {
		b.Fatal(err)
	}
	return llc
}

// A recipe is what it takes to generate a function again.
type recipe struct {
	set     gen.Set
	choices gen.Recording
}

// A measured campaign is what it judged, and the time that took.
type measured struct {
	functions, failed, unverified, processes int
	own, llc, wall                           time.Duration
	// survivors are the functions that llc got through.
	survivors map[*track][]recipe
	source    *generated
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
	m := measured{survivors: map[*track][]recipe{}, source: plan.source.(*generated)}
	plan.counted = func(ran *batch, trials []*trial) {
		t := ran.track
		if ran.unverified {
			m.unverified += len(trials)
		}
		m.functions += len(trials)
		for _, trial := range trials {
			if m.failed += len(trial.hits); trial.result.Failure == nil {
				m.survivors[t] = append(m.survivors[t], recipe{trial.allowed, slices.Clone(trial.choices)})
			}
		}
	}
	own, llc := cpuTime(b)
	start := time.Now()
	if _, err := Run(b.Context(), plan, store); err != nil {
		b.Fatal(err)
	}
	m.wall, m.processes = time.Since(start), int(cfg.LLCs[0].Stats().Processes)
	m.own, m.llc = cpuTime(b)
	m.own, m.llc = m.own-own, m.llc-llc
	return m
}

// bareLLC returns how many of a campaign's functions llc alone gets through in a CPU-second, with
// its verifiers and in batches of 1,000. A smaller batch is charged only its share of a start-up.
func bareLLC(b *testing.B, m measured) float64 {
	const size = 1000
	llc := findLLC(b)
	run := func(t *track, funcs []*mir.Func) time.Duration {
		c, err := llc.Translate(b.Context(), mir.Case{File: gen.File(funcs...), Args: (&batch{track: t}).args()})
		if err != nil {
			b.Fatal(err)
		}
		cmd := exec.Command(llc.Path, append(c.Args, "-x", "mir", "-o", os.DevNull, "-")...)
		cmd.Stdin = bytes.NewReader(c.File.Bytes())
		if err := cmd.Run(); err != nil {
			b.Logf("%s: llc fails on a batch of functions that it passed in other company: %v", t.key, err)
			return -1
		}
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
	var spent time.Duration
	functions := 0
	for t, recipes := range m.survivors {
		g, err := m.source.generator(b.Context(), t)
		must(b, err)
		for chunk := range slices.Chunk(recipes, size) {
			funcs := make([]*mir.Func, len(chunk))
			for i, r := range chunk {
				funcs[i], _ = g.Func("f"+strconv.Itoa(i), r.set, gen.Record(r.choices, gen.Bytes(nil)))
			}
			cpu := run(t, funcs)
			if cpu < 0 {
				continue
			}
			if missing := size - len(funcs); missing > 0 {
				cpu -= run(t, funcs[:1]) * time.Duration(missing) / size
			}
			spent, functions = spent+cpu, functions+len(funcs)
		}
	}
	return float64(functions) / spent.Seconds()
}

// BenchmarkSpeed measures campaigns against bare llc. Each goes on from a copy of one that has
// found and reduced the common failures, as a night's campaign has after its first minutes.
func BenchmarkSpeed(b *testing.B) {
	from := *benchFrom
	if from == "" {
		from = b.TempDir()
		b.Run("young", func(b *testing.B) { measure(b, from, Config{Time: 2 * *benchTime, Jobs: 2}, false).report(b) })
	}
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
	var bare float64
	b.Run("masked", func(b *testing.B) {
		masked = resume(b, 1, true)
		bare = bareLLC(b, masked)
		b.ReportMetric(bare, "bare-funcs/CPU-s")
		b.ReportMetric(100*masked.perCPUSecond()/bare, "%of-bare")
	})
	b.Run("two-workers", func(b *testing.B) {
		if m := resume(b, 2, true); masked.functions > 0 {
			b.ReportMetric(float64(m.functions)/m.wall.Seconds()/(float64(masked.functions)/masked.wall.Seconds()), "x-one-worker")
		}
	})
	b.Run("unmasked", func(b *testing.B) {
		if m := resume(b, 1, false); masked.functions > 0 {
			b.ReportMetric(100*m.perCPUSecond()/bare, "%of-bare")
		}
	})
}
