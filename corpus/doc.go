// Package corpus keeps a campaign on disk: its findings, its counts, and the inputs worth mutating.
// [Read] gives a folder's findings, and [Open] locks the folder in order to add to it.
//
//	campaign.json         the State: every count, and what the scheduler needs in order to resume
//	findings/ID/          original.mir, reduced.mir, finding.json, and a symptom-*.mir for each other symptom
//	corpus/input-*.json   an Input
//	lock                  held by the one process that may write
//
// A file is replaced by renaming a complete one over it, and a finding's folder appears whole, so a
// reader needs no lock and a writer may be killed at any moment. The counts and the scheduler's state
// share one file. A campaign that dies therefore forgets its last few seconds as a whole, and runs
// those functions again without counting any twice.
//
// Counts are kept apart by the Series that made them. Merge keeps the later state of each series and
// the better test of each finding, so neither its order nor a repeat changes the result.
//
// A file that cannot be read is listed as a [Damage] and left alone. A test that someone has edited is
// never lost. A folder may come from a stranger, so no name or link in a finding leads out of that
// finding's folder. Its llc commands are only text here: check them before you run them.
//
// The lock is flock(2), which some network file systems honour only within one machine.
package corpus
