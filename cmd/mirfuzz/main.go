// Mirfuzz is a differential fuzzer for the machine passes of LLVM's llc.
package main

import (
	"os"

	"mirfuzz/internal/cli"
)

func main() { os.Exit(cli.Mirfuzz()) }
