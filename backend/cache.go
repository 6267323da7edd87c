package backend

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"
)

// InstallDir returns the folder in which [Find] looks for NAME/bin/llc, beside the system's places.
func InstallDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "mirfuzz", "llvm"), err
}

// cacheFormat changes whenever a probe's question or the form of its answer does.
const cacheFormat = "v4"

// A cache holds one build's answers: in memory, and as a JSON file each in dir unless that is "".
// A cache that cannot be read or written only costs time, so its errors are dropped.
type cache struct {
	dir     string
	answers sync.Map     // a question's answer
	locks   sync.Map     // the mutex held while a question is probed
	kept    atomic.Int64 // how many answers have been put in memory
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:12])
}

// openCache opens the cache for one state of a program. If it is new, it replaces those of the
// program's earlier states, and any that has not grown for a month.
func openCache(program, state string) *cache {
	root, err := os.UserCacheDir()
	if err != nil {
		return &cache{}
	}
	root = filepath.Join(root, "mirfuzz", "probes", cacheFormat)
	prefix := digest(program) + "-"
	c := &cache{dir: filepath.Join(root, prefix+digest(state))}
	if _, err := os.Stat(c.dir); err == nil {
		return c
	}
	entries, _ := os.ReadDir(root)
	for _, e := range entries {
		info, err := e.Info()
		stale := err == nil && time.Since(info.ModTime()) > 30*24*time.Hour
		if dir := filepath.Join(root, e.Name()); dir != c.dir && (stale || strings.HasPrefix(e.Name(), prefix)) {
			_ = os.RemoveAll(dir)
		}
	}
	_ = os.MkdirAll(c.dir, 0o777)
	return c
}

// ask returns the answer to a question, from probe if it is new. The probe says whether its answer
// will hold for later runs too.
func ask[T any](c *cache, question string, probe func() (answer T, lasts bool, err error)) (T, error) {
	if answer, ok := c.answers.Load(question); ok {
		return answer.(T), nil
	}
	lock, _ := c.locks.LoadOrStore(question, new(sync.Mutex))
	lock.(*sync.Mutex).Lock()
	defer lock.(*sync.Mutex).Unlock()
	if answer, ok := recall[T](c, question); ok {
		return answer, nil
	}
	answer, lasts, err := probe()
	if err == nil {
		c.remember(question, answer, lasts)
	}
	return answer, err
}

func recall[T any](c *cache, question string) (answer T, ok bool) {
	if answer, ok := c.answers.Load(question); ok {
		return answer.(T), true
	}
	if c.dir == "" {
		return answer, false
	}
	data, err := os.ReadFile(filepath.Join(c.dir, digest(question)))
	if err != nil || json.Unmarshal(data, &answer) != nil {
		return answer, false
	}
	c.keep(question, answer)
	return answer, true
}

// maxAnswers bounds those in memory. A long campaign asks about ever new sets of options.
const maxAnswers = 1500

func (c *cache) keep(question string, answer any) {
	if c.kept.Add(1)%maxAnswers == 0 {
		c.answers.Clear()
		c.locks.Clear()
	}
	c.answers.Store(question, answer)
}

func (c *cache) remember(question string, answer any, lasts bool) {
	c.keep(question, answer)
	if !lasts || c.dir == "" {
		return
	}
	// No fsync: an answer torn by a power cut does not parse, and is probed again.
	f, err := os.CreateTemp(c.dir, "new")
	if err != nil {
		return
	}
	err = json.NewEncoder(f).Encode(answer)
	if f.Close() != nil || err != nil || os.Rename(f.Name(), filepath.Join(c.dir, digest(question))) != nil {
		_ = os.Remove(f.Name())
	}
}
