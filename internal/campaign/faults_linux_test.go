package campaign_test

import (
	"bytes"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"mirfuzz/corpus"
	"mirfuzz/internal/report"
	"mirfuzz/internal/testenv"
	"mirfuzz/verdict"
)

// descendants returns the command line of each process that the test started, or that those processes did.
func descendants(t *testing.T) (commands []string) {
	paths, err := filepath.Glob("/proc/[0-9]*")
	must(t, err)
	// A process inherits its environment, and only the test's own have this value.
	own := []byte(marker + "=" + workDir(t) + "\x00")
	for _, path := range paths {
		if env, _ := os.ReadFile(path + "/environ"); bytes.Contains(env, own) {
			command, _ := os.ReadFile(path + "/cmdline")
			commands = append(commands, strings.ReplaceAll(string(command), "\x00", " "))
		}
	}
	return commands
}

// noStrays waits until the test has no descendants left.
func noStrays(t *testing.T) {
	t.Helper()
	for deadline := time.Now().Add(10 * time.Second); len(descendants(t)) > 0; time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("stray processes: %q", descendants(t))
		}
	}
}

func TestABusyLLCDiesWithTheCampaign(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	p := fuzz(t, faulty(t, "while :; do :; done"), dir, tame, "--seed=1", "--count=1")
	awaitReport(t, dir, "the first save", func(*report.Report) bool { return true })
	await(t, "llc", func() bool {
		return slices.ContainsFunc(descendants(t), func(command string) bool { return strings.Contains(command, "-verify-coalescing") })
	})
	must(t, p.Process.Kill())
	p.ends(-1)
	noStrays(t)
}

// seeded returns the folder of a campaign that has a finding, and its report.
func seeded(t *testing.T) (string, *report.Report) {
	dir := t.TempDir()
	p := fuzz(t, testenv.LLC(t), dir, "--seed=1", "-j1")
	awaitReport(t, dir, "a finding", hasFinding)
	must(t, p.Process.Signal(os.Interrupt))
	p.ends(1)
	return dir, read(t, dir)
}

func TestFiftyKills(t *testing.T) {
	t.Parallel()
	dir, before := seeded(t)
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 50 {
		p := fuzz(t, testenv.LLC(t), dir, "-j2")
		// Every tenth run gets as far as counting a batch, however slow the machine.
		if i%10 == 0 {
			awaitReport(t, dir, "progress", func(r *report.Report) bool { return r.Functions > before.Functions })
		}
		time.Sleep(time.Duration(random.IntN(600)) * time.Millisecond)
		seen := read(t, dir)
		must(t, p.Process.Kill())
		p.ends(-1)
		noStrays(t)
		after := read(t, dir)
		keeps(t, before, seen)
		keeps(t, seen, after)
		before = after
	}

	c, err := corpus.Read(dir)
	must(t, err)
	distinct := 0
	for _, series := range c.State.Series {
		var state struct {
			Tracks  map[string]struct{ Done [][2]int }
			Lessons map[string]any
		}
		must(t, series.Scheduler.Get(&state))
		for _, track := range state.Tracks {
			for _, span := range track.Done {
				distinct += span[1] - span[0]
			}
		}
		if len(state.Lessons) == 0 {
			t.Error("nothing that feedback learned has survived")
		}
	}
	if distinct != before.Functions {
		t.Errorf("%d distinct functions were counted as %d", distinct, before.Functions)
	}
	t.Logf("%d functions, %d findings", before.Functions, len(before.Findings))
}

func TestRunawayLLC(t *testing.T) {
	t.Parallel()
	original, before := seeded(t)
	for name, fault := range map[string]string{
		"hangs":              "while :; do :; done",
		"eats memory":        "tail /dev/zero",
		"prints without end": "yes",
		"logs without end":   "yes >&2",
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			must(t, os.CopyFS(dir, os.DirFS(original)))
			p := fuzz(t, faulty(t, fault), dir, "--seed=2", "--count=1", "-j1")
			awaitReport(t, dir, "a hang", func(r *report.Report) bool {
				return slices.ContainsFunc(r.Findings, func(f report.Finding) bool { return f.Kind == verdict.Hang })
			})
			must(t, p.Process.Signal(os.Interrupt))
			p.ends(1).says(", each in")
			noStrays(t)
			keeps(t, before, read(t, dir))
		})
	}
}

func TestLLCVanishes(t *testing.T) {
	t.Parallel()
	dir, before := seeded(t)
	// The program goes as soon as it has been given a batch.
	llc := wrapper(t, `if grep -qs '^name: *f[0-9][0-9]$' "$file"; then case "$*" in *coalesc*) rm -f "$0";; esac; fi`)
	fuzz(t, llc, dir, "--seed=2", "--time=10s").ends(2).says("llc is gone")
	noStrays(t)
	keeps(t, before, read(t, dir))
}

func TestSecondCampaignIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	first := fuzz(t, testenv.LLC(t), dir, tame, "-j1")
	awaitReport(t, dir, "the first campaign", func(*report.Report) bool { return true })
	fuzz(t, testenv.LLC(t), dir).ends(2).says("in use by another campaign")
	must(t, first.Process.Signal(os.Interrupt))
	first.ends(0, 1, 3).says(" functions in ")
}

func TestFullDisk(t *testing.T) {
	t.Parallel()
	disk, after := t.TempDir(), t.TempDir()
	if out, err := exec.Command("unshare", "--map-root-user", "--mount", "mount", "-t", "tmpfs", "none", disk).CombinedOutput(); err != nil {
		t.Skipf("needs a mount namespace for a small disk: %v: %s", err, out)
	}
	dir, before := seeded(t)
	// There is room for the run to start, and to store a finding or two.
	const script = `from=$1 disk=$2 to=$3; shift 3
		mount -t tmpfs -o size=4m none "$disk" && cp -r "$from/." "$disk" || exit 99
		head -c 40k /dev/zero >"$disk/room"; cat /dev/zero >"$disk/filler" 2>/dev/null; rm "$disk/room"
		"$@"; status=$?
		cp -r "$disk/." "$to"; exit $status`
	p := startProgram(t, "unshare", slices.Concat(
		[]string{"--map-root-user", "--mount", "sh", "-c", script, "sh", dir, disk, after, mirfuzz}, fuzzArgs(testenv.LLC(t), disk))...)
	p.ends(2).says("no space left on device")
	p.says("each in")
	noStrays(t)
	keeps(t, before, read(t, after))
}
