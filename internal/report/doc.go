// Package report turns a campaign's folder into what people and scripts read: a table, JSON, and one
// HTML page that needs no other file. It starts no llc: all that it shows is stored with each finding.
//
// A report on a running campaign shows its last save. A failure that waits for its first reduction is
// counted, but has no row.
package report
