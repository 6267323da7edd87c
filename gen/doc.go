// Package gen turns a stream of choices into a well-formed MIR function.
//
// A function is built front to back, as nested diamonds and loops. For each byte of each register
// the builder knows whether it is undefined, defined on some paths, poison or a value, and it
// picks operands by that, so nothing has to be repaired afterwards. The same steps serve all four
// forms: the form decides only what a source and a destination may be. Real instructions come
// from the target's shapes.
//
// Each thing that the builder can do is a Feature, with a row in one table. A feature that is off
// leaves no trace in the function.
//
// Choice 0 is always the simplest, so a short or zeroed stream gives a small function.
package gen

import _ "mirfuzz/target/all" // registers the targets
