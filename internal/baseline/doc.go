// Package baseline compares a patched llc with the build that it was made from, its base.
//
// A [Pair] answers three questions, each costlier than the one before:
//
//   - [Pair.Compare]: on which functions do the two builds differ? Equal text needs no oracle.
//   - [Pair.Trace]: which pass is the first to differ?
//   - [Pair.Judge]: is a failure that only the patched build has a new bug, or an old one that the patch has moved?
//
// A [Tally] adds the answers up, and gives the evidence that only many functions can: a harmless patch
// moves an old bug off about as many functions as it moves it onto. A [Gate] does all of this for a user's own files.
//
// No test can tell a new bug from an old one that the base never shows on anything similar. That counts as a regression.
package baseline
