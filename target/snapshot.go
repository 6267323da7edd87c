package target

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/binary"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"
)

// A Snapshot is the description of one release. It is read when it is first needed.
type Snapshot struct {
	Release int
	Load    func() *Description
}

// SnapshotFiles returns the paths, within a target's folder, of the two files that hold a release's
// description. The opcodes are apart because they take longer to read and are not always needed.
func SnapshotFiles(release int) (registers, opcodes string) {
	return fmt.Sprintf("llvm/%d.registers.gz", release), fmt.Sprintf("llvm/%d.opcodes.gz", release)
}

// EmbeddedSnapshots returns the snapshots that tools/describe has written to a target's folder,
// newest first. They are part of the program, so loading a damaged one panics.
func EmbeddedSnapshots(folder fs.FS) []Snapshot {
	paths, _ := fs.Glob(folder, "llvm/*.registers.gz") // only a bad pattern is an error
	snapshots := make([]Snapshot, len(paths))
	for i, path := range paths {
		var release int
		if _, err := fmt.Sscanf(path, "llvm/%d", &release); err != nil {
			panic(fmt.Sprintf("target: %s is not named after a release", path))
		}
		snapshots[i] = Snapshot{release, sync.OnceValue(func() *Description {
			registers, opcodes := SnapshotFiles(release)
			d := readSnapshot(folder, registers)
			d.opcodes = sync.OnceValue(func() map[string]string { return readSnapshot(folder, opcodes).opcodes() })
			if newest := snapshots[0]; newest.Release != release {
				d.base = newest.Load()
			}
			return d
		})}
	}
	slices.SortFunc(snapshots, func(a, b Snapshot) int { return b.Release - a.Release })
	return snapshots
}

func readSnapshot(folder fs.FS, path string) *Description {
	text, err := readGzip(folder, path)
	var d *Description
	if err == nil {
		d, err = parseDescription(path, text, false)
	}
	if err != nil {
		panic(fmt.Sprintf("target: an embedded snapshot is damaged or out of date; run tools/describe: %v", err))
	}
	return d
}

func readGzip(folder fs.FS, path string) (string, error) {
	packed, err := fs.ReadFile(folder, path)
	if err != nil {
		return "", err
	}
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return "", err
	}
	var text strings.Builder
	text.Grow(int(binary.LittleEndian.Uint32(packed[len(packed)-4:]))) // a gzip file ends in its text's size
	_, err = io.Copy(&text, r)
	return text.String(), err
}

// Description returns the description of the release that t stands for, or of the nearest one.
// Unless t comes from [Target.ForRelease], that is the newest.
func (t *Target) Description() *Description { return t.nearest[0].Load() }

// ForRelease returns the target as the llc with this major version has it. Registers lie where they
// do in t. Classes, subregister indices and opcodes come from the nearest snapshot that has them.
// A register mask and a lane mask have a sure meaning only if a snapshot is of this very release, or
// the two snapshots around it agree. For release 0, which is unknown, all of them must agree.
func (t *Target) ForRelease(major int) *Target {
	if view, ok := t.views.Load(major); ok {
		return view.(*Target)
	}
	view := *t
	view.release = newRelease(t.Snapshots, major)
	stored, _ := t.views.LoadOrStore(major, &view)
	return stored.(*Target)
}

// A release holds what depends on the llc that a Target stands for.
type release struct {
	// nearest has every snapshot, in the order in which names are looked up. possible has those that
	// the llc may agree with.
	nearest, possible []Snapshot

	classCache memo[*classInfo]
	maskCache  memo[*Mask]
	instrCache memo[*InstrDesc]
}

// newRelease takes snapshots that are sorted newest first.
func newRelease(snapshots []Snapshot, major int) *release {
	r := &release{nearest: slices.Clone(snapshots), possible: snapshots}
	if major == 0 {
		return r
	}
	distance := func(s Snapshot) int { return max(s.Release-major, major-s.Release) }
	slices.SortStableFunc(r.nearest, func(a, b Snapshot) int { return cmp.Compare(distance(a), distance(b)) })
	switch below := slices.IndexFunc(snapshots, func(s Snapshot) bool { return s.Release <= major }); {
	case below < 0:
	case below == 0 || snapshots[below].Release == major:
		r.possible = snapshots[below : below+1]
	default:
		r.possible = snapshots[below-1 : below+1]
	}
	return r
}
