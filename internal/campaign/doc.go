// Package campaign is the loop of "mirfuzz run": make a batch of functions, judge it, store and reduce what fails.
//
// A [Plan] lists the tracks to fuzz. A track is a pipeline on one CPU, or one command on one of the
// user's files. [Run] starts workers, and each in turn takes a batch to search or a failure to reduce.
// They share six parts. Each guards its own state, and none holds a lock while llc runs.
//
//	source    makes a batch's functions and runs them     generated.go, mutants.go
//	schedule  picks the next batch and its size           schedule.go, pace.go
//	feedback  learns which functions are worth making     feedback.go, backoff.go
//	triager   turns failures into findings                triage.go, queue.go, sample.go, symptom.go
//	witnesser finds IR that reaches a finding, and runs it witnesses.go
//	storage   writes the campaign's folder                storage.go
//
// What is different about functions that start as LLVM IR is in programs.go and userprograms.go.
// In a run against a base, a patchTest takes the triager's place: see patch.go, regression.go and favourites.go.
//
// A function is named by the seed, its track and its number in that track, and draws its own random
// set of features. So without feedback it does not depend on the batch that it falls into, the number
// of workers or the shard. Feedback changes three things:
//
//   - Pipelines that find something get more time.
//   - Features that keep hitting a known signature are used less often: a little less in exploring batches, and
//     far less in avoiding batches, which take turns with them.
//   - Where llc's verifiers keep failing, avoiding batches run without them, and so need not avoid what only they
//     show. A function that fails there is run again with them.
//
// Functions are not kept and mutated. Mutants of those that did something new, by their output, by LLVM's statistics
// or by llc's line coverage, found no more than fresh functions do.
//
// The first hit of a signature is reduced, and then joins the finding of its cause: the first pass at
// fault and a trait of the reduced test (package cause, cause.go). One that looks like a further symptom of a
// finding waits for spare time (symptom.go). Later hits are counted under the finding
// whose trait they have, and a few are reduced as samples, to look for a second cause. So counts are
// estimates. A run with a count, no time limit and no feedback is exhaustive: it reduces every
// miscompile and gives each of llc's messages a finding, so that the seed alone decides the findings.
//
// # The user's files
//
// Each file and command gets an equal share of the time. The seed, the file's path within the folder, its command and
// the mutant's number decide a mutant. Mutants share an llc process, unless the function's IR has debug information,
// block addresses or comdats, or is over 4 KB. A function is first run as it stands, and is skipped in these cases:
//
//   - Its command has an option that a file may not give. It could run a program or write a file. The run names the
//     file and the option, which you may give after --.
//   - It fails without any mutation. The failure is not a mutant's. "mirfuzz check FILE -- -verify-machineinstrs" shows
//     it, with your ARGS if you gave any. If the passes fail in the same way on an empty function, it is not skipped,
//     and the failure is a finding.
//   - llc rejects it or its live intervals, or runs out of registers. Its mutants would fail in the same way.
//   - It has a class of tuples that its CPU does not allow, such as vreg_64 on gfx90a. Any spill of it is bad code.
//   - It has a statepoint that relocates pointers. A mutant might read the old pointer after it.
//   - No mutation applies. As a rule it is one block of physical registers on a target with no tables.
//
// A mutant's failure counts only if llc's verifier accepts the mutant, and the unmutated function passes in the same
// setting. GlobalISel giving up on a mutant is inconclusive, since a copy may rightly hide a pattern that it needs.
package campaign
