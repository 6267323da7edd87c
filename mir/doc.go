// Package mir reads, edits and writes LLVM's Machine IR, for every target and for LLVM 6 and later.
//
// The tree knows the syntax and nothing of any target. What it does not understand it keeps as
// text: a function's fields are their lines, and an operand of an unknown kind is its spelling.
// Each parsed node remembers its source, and the printer uses that source for as long as it still
// means what the node holds. So a file prints back byte for byte, edits need no bookkeeping, and
// only the lines that were changed are written anew.
//
// [Parse] takes a file as llc does, and [Read] first recovers it from what it was pasted into. [Commands]
// reads its RUN lines, and [File.Tidy] puts it in the shape of a test.
//
// The parser is more lenient than llc. It does not know which opcodes, registers or classes
// exist, and it does not look into the IR section. It refuses text of more than MaxSize bytes,
// and does not recurse, so nesting costs nothing. Branches and returns are told by their names and operands.
package mir
