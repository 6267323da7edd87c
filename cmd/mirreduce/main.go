// Mirreduce shrinks a MIR file on which llc fails to a test that is ready for review.
package main

import (
	"os"

	"mirfuzz/internal/cli"
)

func main() { os.Exit(cli.Mirreduce()) }
