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
package lit
