// Package corpus keeps a campaign on disk: its findings, its state, and the inputs worth mutating.
//
//	campaign.json         the State: every count, and which functions have been run
//	findings/ID/          original.mir, reduced.mir, finding.json, and a symptom-*.mir for each other symptom
//	corpus/input-*.json   an Input, unless the campaign keeps them elsewhere
//	lock                  held by the one process that may write
//
// A file is replaced by renaming a complete one over it, and a finding's folder appears whole, so a
// reader needs no lock and a writer may be killed at any moment. All counts live in one file with the
// record of what was run. A campaign that dies therefore forgets its last few seconds as a whole, and
// runs those functions again without counting any twice.
//
// Counts are kept apart by the Series that made them. Merge keeps the later state of each series and
// the better reproducer of each finding, so neither its order nor a repeat changes the result.
//
// The lock is flock(2), which some network file systems honour only within one machine.
package corpus
