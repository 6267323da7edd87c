package target

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// targets are those that have been registered.
var targets []*Target

// Register adds targets to those that [Named] and [All] know. Call it from an init function.
// Package target/all registers the ones that come with mirfuzz.
func Register(more ...*Target) { targets = append(targets, more...) }

// All returns the targets that [Register] was given. A campaign that names no target runs on these.
func All() []*Target { return slices.Clone(targets) }

// A deferred is a target that is made when it is first looked up.
type deferred struct {
	name   string
	arches []string
	load   func() *Target
}

var inferred []deferred

// RegisterInferred adds the target that [Infer] makes of t, which it does at the first lookup. One that
// [Register] was given comes first, if it has the same name or triple. Call it from an init function.
func RegisterInferred(t Target, snapshots func() []Snapshot) {
	inferred = append(inferred, deferred{t.Name, t.Arches, sync.OnceValue(func() *Target {
		t.Snapshots = snapshots()
		return Infer(t)
	})})
}

// Inferred returns the targets that [RegisterInferred] was given. That reads a snapshot of each.
func Inferred() (all []*Target) {
	for _, d := range inferred {
		all = append(all, d.load())
	}
	return all
}

// ErrNoBackend is the error of a fallback whose LLVM has no backend for the triple.
var ErrNoBackend = errors.New("no such backend")

type fallback struct {
	key      string
	describe func(triple string) (*Target, error)
}

type answer struct {
	target *Target
	err    error
}

// fallbacks holds the ways to get a target that nobody has registered, and what they gave for each architecture.
var fallbacks struct {
	sync.Mutex
	ways    []fallback
	answers map[string]answer
}

// SetFallback has [Named] and [ForTriple] call describe for a triple that no registered target has.
// A second call with the same key does nothing.
func SetFallback(key string, describe func(triple string) (*Target, error)) {
	fallbacks.Lock()
	defer fallbacks.Unlock()
	if slices.ContainsFunc(fallbacks.ways, func(f fallback) bool { return f.key == key }) {
		return
	}
	fallbacks.ways = append(fallbacks.ways, fallback{key, describe})
	for arch, a := range fallbacks.answers {
		if a.err != nil {
			delete(fallbacks.answers, arch)
		}
	}
}

func fallBack(triple string) (*Target, error) {
	fallbacks.Lock()
	defer fallbacks.Unlock()
	arch, _, _ := strings.Cut(triple, "-")
	a, ok := fallbacks.answers[arch]
	if ok {
		return a.target, a.err
	}
	if a.err = ErrNoBackend; arch == "" {
		return nil, a.err
	}
	for _, way := range fallbacks.ways {
		if t, err := way.describe(triple); err == nil {
			a = answer{t, nil}
			break
		} else if errors.Is(a.err, ErrNoBackend) {
			a.err = err
		}
	}
	if fallbacks.answers == nil {
		fallbacks.answers = map[string]answer{}
	}
	fallbacks.answers[arch] = a
	return a.target, a.err
}

// Named returns the target with this name, or the one that a triple or a value of -march selects.
func Named(name string) (*Target, error) {
	var names []string
	for _, t := range targets {
		if names = append(names, t.Name); strings.EqualFold(t.Name, name) {
			return t, nil
		}
	}
	for _, d := range inferred {
		if names = append(names, d.name); strings.EqualFold(d.name, name) {
			return d.load(), nil
		}
	}
	if d, ok := lookUp(name); ok {
		return d.load(), nil
	}
	t, err := fallBack(name)
	if errors.Is(err, ErrNoBackend) {
		err = fmt.Errorf("no tables for target %q; there are tables for %s", name, strings.Join(names, ", "))
	}
	return t, err
}

// ForTriple returns the target that a triple or a value of -march selects, or nil.
func ForTriple(triple string) *Target {
	if d, ok := lookUp(triple); ok {
		return d.load()
	}
	t, _ := fallBack(triple) // Named gives the reason
	return t
}

// Select returns the target with a name or, if that is empty, the one that a triple selects. The two
// differ: the name "powerpc" stands for the 64-bit target, and the triple for the 32-bit one.
func Select(name, triple string) (*Target, error) {
	if name != "" {
		return Named(name)
	}
	if t := ForTriple(triple); t != nil {
		return t, nil
	}
	return Named(triple)
}

// ArchesLike returns the Arches of the registered target that a triple selects. It reads no snapshot.
func ArchesLike(triple string) []string {
	d, _ := lookUp(triple)
	return d.arches
}

// lookUp returns the registered target that a triple selects.
func lookUp(triple string) (deferred, bool) {
	selects := func(arch string) bool {
		if start, ok := strings.CutSuffix(arch, "*"); ok {
			return strings.HasPrefix(triple, start)
		}
		rest, ok := strings.CutPrefix(triple, arch)
		return ok && (rest == "" || rest[0] == '-')
	}
	for _, t := range targets {
		if slices.ContainsFunc(t.Arches, selects) {
			return deferred{t.Name, t.Arches, func() *Target { return t }}, true
		}
	}
	for _, d := range inferred {
		if slices.ContainsFunc(d.arches, selects) {
			return d, true
		}
	}
	return deferred{}, false
}
