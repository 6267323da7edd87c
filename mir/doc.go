// Package mir reads, edits and writes LLVM's Machine IR, for every target and for LLVM 6 and later.
//
// It knows the syntax and the opcodes that all targets share, such as PHI and INLINEASM. What only
// a target knows, such as which instructions end a block, the caller passes in. What the package
// does not understand it keeps as text: a function's fields are their lines, and an operand of an
// unknown kind is its spelling. [Func.StackObjects], [Func.Constants], [Func.JumpTables] and
// [Instr.MemOperands] decode some of that text on request.
//
// Each parsed node remembers its source, and the printer uses that source for as long as it still
// means what the node holds. So a valid file prints back byte for byte, edits need no bookkeeping, and
// only the lines that were changed are written anew. [File.Tidy] puts a file in the shape of a test.
// [NewGraph] gives a function's control flow, and [Solver] solves dataflow problems on it.
//
// [Parse] is more lenient than llc. It does not know which opcodes, registers or classes exist, and
// it does not look into the IR section. It refuses text of more than [MaxSize] bytes, and does not
// recurse, so nesting costs nothing.
package mir
