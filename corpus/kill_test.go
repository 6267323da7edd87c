package corpus

import (
	"bufio"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"
)

// TestWriteUntilKilled is the child of TestKillsInMidWrite. It prints each finding's ID once that is stored.
func TestWriteUntilKilled(t *testing.T) {
	dir := os.Getenv("CORPUS_TEST_DIR")
	if dir == "" {
		t.Skip("TestKillsInMidWrite runs it")
	}
	s := open(t, dir)
	for i := len(s.Findings); ; i++ {
		// Every other write replaces a finding that is there.
		for _, n := range []int{i, i / 2} {
			f := &Finding{ID: ID(fmt.Sprint(n)), Signature: "crash", Instructions: -i}
			must(t, s.Add(f, textOf(f.ID), textOf(f.ID)))
			fmt.Println(f.ID)
		}
		must(t, s.SaveState())
	}
}

func textOf(id string) string { return strings.Repeat(id, 1000) }

func TestKillsInMidWrite(t *testing.T) {
	dir, random := t.TempDir(), rand.New(rand.NewPCG(1, 1))
	stored := map[string]bool{}
	for range 50 {
		cmd := exec.Command(os.Args[0], "-test.run=^TestWriteUntilKilled$")
		cmd.Env = append(os.Environ(), "CORPUS_TEST_DIR="+dir)
		out, err := cmd.StdoutPipe()
		must(t, err)
		must(t, cmd.Start())
		lines := bufio.NewScanner(out)
		for first := true; lines.Scan(); first = false {
			if stored[lines.Text()] = true; first {
				time.Sleep(time.Duration(random.IntN(10_000)) * time.Microsecond)
				must(t, cmd.Process.Kill())
			}
		}
		if err := cmd.Wait(); err == nil || !strings.Contains(err.Error(), "killed") {
			t.Fatalf("the writer ended by itself: %v", err)
		}

		c, err := Read(dir)
		must(t, err)
		for id := range stored {
			if c.Findings[id] == nil {
				t.Fatalf("finding %s is lost", id)
			}
		}
		for id := range c.Findings {
			for _, name := range []string{Original, Reduced} {
				if text, err := c.Reproducer(id, name); err != nil || text != textOf(id) {
					t.Fatalf("%s of %s is damaged: %v", name, id, err)
				}
			}
		}
	}
}
