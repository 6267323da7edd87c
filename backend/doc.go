// Package backend finds llc, learns its dialect, runs it under limits and names its failures.
//
// [Find] returns an [LLC]. [LLC.Translate] respells a case for it, [LLC.Run] runs one process, and
// [LLC.Batch] judges every function of a case in as few processes as it can. An LLC is safe for
// concurrent use.
//
// # Dialects
//
// No table says what a release accepts. Each question (is this pass registered, is this key known,
// what is the number of this class) is put to llc itself when a case first raises it. The answer is
// kept in the user's cache under the size and time of the program, and for a wrapper script also
// of the program behind it. Both are checked again before each use, so llc may be rebuilt at any time.
// Tables say only what to try in place of a spelling that llc has refused.
//
// # Limits
//
// Time is CPU time, plus time for which llc sleeps, so a loaded machine makes no false hang.
// Translation does not add or remove an opcode's operands, but for S_ENDPGM's, $mode and the condition
// of X86's JCC_1. An inline-asm class number is translated only if its comment names the class.
// The package runs on Linux and macOS, and turns off core files for the whole process, since llc
// inherits that limit.
package backend
