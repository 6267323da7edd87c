// Package lit reads the llc commands that a file gives for itself, as LLVM's test runner lit would,
// and walks a folder of such tests.
//
// The commands come from RUN lines, with DEFINE, REDEFINE, %if, END. and continuations. A file with no
// such line may show its command in a comment or a crash log. No shell is started, so a command that
// reads another program's output is left out.
//
// Which of a file's options are safe to run is for package backend to say, when it starts llc.
//
// lit.cfg.py and lit.local.cfg are not read. So of lit's features only "asserts" is known for
// certain, and a test is left out only for a condition that holds whatever the others are.
//
// # RUN lines
//
// RUN lines are read as lit reads them, but no shell runs. A command counts if llc reads the file itself: as %s, %/s,
// "< %s" or "cat %s |".
//
//   - \ at the end of a line: The next line with the same keyword continues it.
//   - DEFINE:, REDEFINE:: Substituted once each, newest first. Substitutions from lit.local.cfg are unknown.
//   - "%if C %{ ... %} %else %{ ... %}": asserts holds if llc has assertions. true, *-registered-target and this
//     machine's system-* hold, and nothing else does.
//   - not, !, "not --crash": llc is expected to fail. Two of the first two cancel.
//   - END.: Nothing after it is read.
//   - -o, -x, options with %t, and those that name a second output, such as -pass-remarks-output: Dropped.
//
// An llc command that cannot be read, such as one with an open quote, is an error that gives its line. A file may have
// 1,000 commands of 64 KiB each and 1,000 definitions, and its substitutions may scan 16 MiB in all.
//
// # What a folder leaves out
//
// In a folder, a command is left out if lit would not expect it to work:
//
//   - "not llc", "not --crash llc", "llc ... || true", "XFAIL: *": The failure is what is tested, or is allowed.
//   - "UNSUPPORTED: true"; "REQUIRES: asserts" on an llc without them: lit would not run it. A condition counts only if
//     asserts, true and false decide it.
//   - An option that is not known to be safe; a RUN line that cannot be read: The reason names the option or the line.
//   - A target, pass or option that this llc lacks: llc refuses the command.
//   - llc reads %t, or the output of sed or another llc: It does not read the file itself.
//   - MIR with no machine function: There is nothing to judge.
//   - IR whose RUN lines do not run llc, or under ARGS that run passes on MIR: IR with no RUN line at all is checked if
//     it has a "target triple".
package lit
