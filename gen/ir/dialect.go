package ir

// A dialect says what the IR of a release of LLVM has.
type dialect struct {
	release                                int
	freeze, poison, minMax, reductions     bool
	opaquePointers, disjointAndNonNegative bool
}

func dialectOf(release int) dialect {
	return dialect{
		release: release, freeze: release >= 10, poison: release >= 12, minMax: release >= 12, reductions: release >= 12,
		opaquePointers: release >= 15, disjointAndNonNegative: release >= 18,
	}
}

// has reports whether the release has what came with another.
func (d dialect) has(since int) bool { return d.release >= since }
