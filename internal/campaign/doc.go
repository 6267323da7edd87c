// Package campaign is the loop of "mirfuzz run": generate a batch, judge it, store and reduce what fails.
//
// Each worker in turn takes a batch to search or a failure to reduce. Reduction gets at most half of
// the time while there is searching to do, and first call on the last stretch of a timed run.
//
// A function is named by the seed, its track (a pipeline on one CPU) and its number in that track, and
// draws its own random set of features. So without feedback it does not depend on the batch that it
// falls into, the number of workers or the shard. Feedback changes three things:
//
//   - features that keep hitting a known signature are turned down (lessons.go);
//   - functions that make a pass do something new are kept and mutated (pool.go);
//   - pipelines that turn things up get more time (schedule.go).
//
// A failure of llc's is grouped by its message. A miscompile has none, and is grouped by the first pass
// at fault and the shape of its reduced test (shape.go). Most are never reduced: one that could have
// the shape of a stored finding is counted there, and ever sparser samples of those are reduced to
// look for another bug behind the first. A miscompile's count is therefore an estimate, except in a run
// with a count, no time limit and no feedback, which reduces them all.
//
// One mutex guards the store and all that is learned. It is never held while llc runs.
package campaign
