package oracle

import (
	"errors"

	"mirfuzz/target"
	"mirfuzz/verdict"
)

// Proves reports whether the prover alone finds that after refines before.
func Proves(before, after *target.Code, opts Options) bool {
	c := comparisons.Get().(*comparison)
	defer comparisons.Put(c)
	if c.load(before, after, opts, false) != nil {
		return false
	}
	_, ok := c.prove()
	return ok
}

// Tested is Compare without the prover.
func Tested(before, after *target.Code, opts Options) Result {
	c := comparisons.Get().(*comparison)
	defer comparisons.Put(c)
	for _, askFirst := range []bool{false, true} {
		if err := c.load(before, after, opts, askFirst); err != nil {
			return Result{Verdict: verdict.Inconclusive, Reason: err.Error()}
		}
		c.search.start(c)
		c.search.run()
		if _, again := errors.AsType[unmodelled](c.search.doubt); !again || c.search.mismatch != nil {
			break
		}
	}
	return c.result()
}
