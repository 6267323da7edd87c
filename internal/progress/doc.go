// Package progress shows how a campaign is going: a bar on a terminal, and plain lines in a log.
//
// It only draws the Status that it is given, and keeps no clock. The bar is one line, cut to the
// terminal's width, so whatever else goes to that terminal must go through [Display.Note].
package progress
