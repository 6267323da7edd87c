// Reducebench measures mirreduce beside llvm-reduce and C-Vise, and prints Markdown tables.
//
//	reducebench [-mirreduce PATH] [peers] [scale] [all]
//
// "peers" compares the three tools on four real failures, "all" compares mirreduce's results with
// llvm-reduce's on every failure that llvm-reduce can read, and "scale" times generated functions of
// 10,000 and 100,000 instructions. The default is peers and scale. Real failures come from the folder
// that MIR_CASES names. Each tool gets one job.
package main
