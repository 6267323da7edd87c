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
// The first hit of a signature is reduced, and then joins the finding of its cause: the first pass at
// fault and the shape of the reduced test (cause.go, shape.go). Later hits are counted under the finding
// whose shape they could have, and a few are reduced to look for another cause behind the first
// (sample.go). So counts are estimates. A run with a count, no time limit and no feedback reduces every
// miscompile, and gives each of llc's messages a finding, so that the seed alone decides the findings.
//
// One mutex guards the store and all that is learned. It is never held while llc runs.
package campaign
