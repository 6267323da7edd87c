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
//
// # Which options a file may give
//
// The kind of an option comes from that llc's own --help-hidden. For one that the help leaves out, it comes from what
// llc says of a wrong value.
//
//   - Flags, numbers and listed values. Taken: all others. Refused: Those whose name or description speaks of a viewer,
//     a graph or a file to write (-view-*, -x86-lvi-load-dot, -polly-*); -time-trace, -save-stats; -print-changed with
//     a value other than quiet; -help and -version, which compile nothing.
//   - Strings. Taken: Those known to name no file: the target's, the passes', -target-abi, -debug-only, -print-after, a
//     combiner's rules, and others in backend/safety.go. Refused: All others, such as -load, -exec-on-ir-change and
//     -ir-dump-directory; any value with a space, a quotation mark, a backslash, $ or &.
//   - -run-pass, -start-*, -stop-*. Taken: The passes that llc registers. Refused: dot-*, view-*.
//   - -passes=. Taken: Machine passes, and those that -run-pass knows. Refused: dot-*, view-*, and the rest of opt's,
//     such as insert-gcov-profiling.
//   - Other words. Taken: None. Refused: @file, a second input, grouped options such as -Wo=x.
//
// # What is translated
//
//   - Pass names: register-coalescer and simple-register-coalescing, and other renamed passes.
//   - -passes=: Becomes -run-pass= if this llc cannot run it.
//   - Instances: In -stop-after=virtregrewriter,2, a number past the last instance becomes the last.
//     virtregrewriter,last always means the last.
//   - Options: -opaque-pointers is renamed, added or dropped. -verify-*, -simplify-mir, -mcp-use-is-copy-instr,
//     -enable-subreg-liveness and -x86-cmov-converter-force-all are dropped where unknown.
//   - Header fields: An unknown key within a field is dropped. So is an unknown field that is false or empty, or is a
//     later addition such as isSSA. Any other is refused, so a typo is not lost.
//   - Inline-asm classes: The flag word gets this llc's number for the class in its comment, "/* reguse:VGPR_32 */",
//     else that of the class it was split from (GR32 for GR32_NOREX2), else none.
//   - Syntax: %exec and $exec, operand comments, "(load (s32))" and "(load 4)", stack-id.
//   - X86 jumps: "JCC_1 %bb.1, 4" is "JE_1 %bb.1" before llc 9.
//   - AMDGPU operands: That of S_ENDPGM, and "implicit $mode".
//
// Other changes to an opcode's operands are not translated, so such a file is invalid. A class number with no comment
// is left alone, and may mean another class on another release. llc 10 and older cannot read those comments, so a file
// written for them has none.
//
// # The working folder
//
// Each llc starts in an empty private folder, which is deleted when it ends. Relative paths in --llc, PATH,
// LD_LIBRARY_PATH, LD_PRELOAD, TMPDIR, LLVM_PROFILE_FILE and a sanitizer's options are made absolute. It starts in your
// own folder when you need that:
//
//   - The command has an option of yours that a file could not give, such as "-load ./pass.so" or -time-trace.
//   - It is a wrapper script that uses your folder. That is so if its text has $PWD, pwd, or a relative path that
//     starts at something in your folder (./log, ../bin/llc, build/bin/llc). It is also so if, in an empty folder,
//     --version fails or leaves a file.
//
// # Launchers and kills
//
// An llc that is stopped from outside is never a finding. The run is tried three times, and then the command stops with
// the cause. These count as a stop from outside, with their usual causes:
//
//   - SIGKILL, SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, or a status of 128 plus one of
//     these: A user, a job scheduler, or the kernel when memory is short.
//   - Status 124 or 125: timeout, docker.
//   - Status 255, unless llc has printed a stack dump or "LLVM ERROR": ssh.
//   - A minute of sleep with nothing to compile: A launcher that never starts llc.
//
// A launcher's wait is no hang. On top of its time limit, a run may sleep for twice the longest wait seen so far, and
// for at least 10 seconds until the first hang is confirmed. If it sleeps for longer, the same command runs on an empty
// input, and it is a hang only if that shows no longer wait. So a hang is also found when llc runs on another machine.
//
// # Signatures
//
// Failures with equal signatures are one symptom, and a campaign joins symptoms by their cause. A signature is the
// kind, the pass and a part that depends on the kind. It has no paths, line numbers, registers, blocks or names of the
// input's functions.
//
//   - assertion: An assertion, UNREACHABLE or a sanitizer's report. The part: The condition or message, and the C++
//     function where llc gives one.
//   - verifier: "Bad machine code" after a pass has started. The part: The first complaint.
//   - fatal: "LLVM ERROR" or error: from a pass. The part: The message, with an instruction cut down to its opcode.
//   - crash: Any other death by a signal. The part: The signal, and the innermost function that is not a container's or
//     the C library's.
//   - hang: A limit below. The part: Nothing more.
//
// Where the crashing function is not exported, the signature ends with the last digits of its address, as in "SIGSEGV
// at +0x4f6". That tells two crashes in a pass apart, but holds for one build only. "ran out of registers" is no
// failure: the function is discarded.
package backend
