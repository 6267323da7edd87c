// Package paste recovers MIR and LLVM IR from text as people save and paste it: in UTF-8 or UTF-16,
// indented with tabs or not at all, in a Markdown fence or a quoted mail, with prose or a crash log
// around it, as a diff, or with a column of line numbers.
//
// Recovery never adds or removes a line, so an error names the line that the user sees. Where the
// text is ambiguous or incomplete, such as a diff of part of a function, the error says so.
package paste
