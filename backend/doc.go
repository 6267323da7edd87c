// Package backend runs llc: it finds one, translates a case for it, runs it under limits and says how it failed.
//
// [Find] returns an [LLC]. [LLC.Translate] respells a case for it, [LLC.Run] runs one process, and
// [LLC.Batch] gives each function of a case its outcome, in as few processes as it can. An LLC is
// safe for concurrent use. [Command] is llc's options, and [LookupPass] what is known of a pass.
//
// # Files do not act
//
// A case's options often come from a file that a stranger wrote, and some of llc's options load a
// library, run a program or write a file. So every run is checked first, and only options that are
// known to be safe get through. Put the user's own options in the context with [Trust].
//
// # Failures and errors
//
// A [Failure] is something that llc did with its input. An error is trouble around llc, and says
// nothing about the input: llc is missing ([ErrGone]), it was killed from outside on every try
// ([ErrKilled]), or the context ended.
//
// # Dialects
//
// A dialect is what one build of llc reads. No table says what a release accepts. Each question (is this
// pass registered, is this key known, what is the number of this class) is put to llc itself when a case
// first raises it. The answer is kept in the user's cache under the size and time of the program, and
// for a wrapper script also of the program behind it. Both are checked again before each use, so llc may
// be rebuilt at any time. Tables say only what to try in place of a spelling that llc has refused.
//
// # Limits
//
// Time is CPU time, plus sleep beyond what a launcher needs, so neither a loaded machine nor a slow
// launcher makes a false hang. Translation changes an opcode's operands only as package respell lists,
// and an inline-asm class number only if its comment names the class. The check of options is no
// sandbox: an input that exploits a memory error in llc can do whatever llc can.
// The package runs on Linux and macOS.
package backend
