// Package corpus keeps a campaign on disk: its findings and its counts.
// [Read] gives a folder's findings, and [Open] locks the folder in order to add to it.
//
//	campaign.json         the State: every count, and what the scheduler needs in order to resume
//	findings/ID/          original.mir, reduced.mir, finding.json, and a symptom-*.mir for each other symptom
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
//
// # Formats
//
// Each JSON file has a version, which is 1. A file of another version is treated as one that cannot be read. A finding
// of an earlier release keeps its ID and its signature. It gets today's cause when the campaign is resumed on an llc
// that has the bug. merge joins it with a newer finding of the same bug, under the older ID.
//
//   - findings/ID/original.mir: The function as it was generated. Its first line is a RUN line with llc's whole
//     command.
//   - findings/ID/reduced.mir: The reduced test, with its RUN line.
//   - findings/ID/witness.ll: IR that reaches the finding, with its RUN line, if any is known.
//   - findings/ID/symptom-*.mir: The reduced test of each other symptom.
//   - findings/ID/finding.json: id, cause, signature, kind, pass, title, count; the former_cause and other_ids that
//     another release gave it; when it was found; and of the test its pipeline, llc, args, shape (its trait), traits
//     (what it needs and has, and what the pass rewrites and makes) or until it is reduced a sketch, known_as (its line
//     for --known), releases, digest and original_digest (which show an edit), from_ir, witness (its text, and whether
//     it was executed), reason, stderr, input and output, and the verdicts of the others; and the same for each of its
//     other symptoms.
//   - campaign.json: For each seed and shard, and each copy of the folder, a series: which functions have been run, the
//     counts, the hits, what feedback has learned, and a timeline. Also the failures that wait for reduction.
//   - corpus/input-*.json: Generated functions that the first release kept. merge copies them, and nothing else reads them.
//   - report.html: The page, written by run, report and merge.
//   - lock: Held by the one process that may write, with flock.
//
// # Edited and damaged files
//
//   - report.html is yours, or you have edited it: It stays, and the page goes to mirfuzz-report.html.
//   - "report --html FILE": A file that a campaign stores is refused. Any other content is first copied to FILE.bak.
//   - You have edited a reduced test: It stays the test of its signature, in run and in merge, even if a smaller one
//     turns up.
//   - An edited test has to give way: it is unreduced or an original.mir, or two folders have different edits: It is
//     kept beside the new one as NAME.kept-*.mir, and the command says so. So is any replaced test whose finding.json
//     has no digest, which the first release did not write.
//   - A finding.json is missing or cannot be read: Each command names it and goes on. merge copies the folder to
//     findings/ID.damaged-*. A new hit is stored in findings/ID.2.
//   - A reduced.mir cannot be read: It is named and left alone. The finding stays in the report.
//   - campaign.json cannot be read: If it is no longer JSON, report, replay and merge name it, and take the findings
//     without counts. Otherwise, and always for run, the command stops with status 2 and changes nothing. Move the file
//     away to keep the findings and lose the counts.
package corpus
