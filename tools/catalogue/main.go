// Catalogue adds a test to the catalogue of LLVM's bugs, and writes its index. Run it in the module's root:
//
//	go run ./tools/catalogue [-f] [-upstream URL] NAME FILE SENTENCE
//
// FILE is a reduced test with its RUN line. With no arguments, only the index is written.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/google/renameio/v2"
)

const root = "catalogue"

func main() {
	force := flag.Bool("f", false, "replace the test of this name")
	upstream := flag.String("upstream", "", "the `URL` of a report of this bug")
	flag.Parse()
	if err := run(flag.Args(), *upstream, *force); err != nil {
		fmt.Fprintln(os.Stderr, "catalogue:", err)
		os.Exit(2)
	}
}

func run(args []string, upstream string, force bool) error {
	switch len(args) {
	case 0:
	case 3:
		if err := add(context.Background(), entry{name: args[0], sentence: args[2], upstream: upstream}, args[1], force); err != nil {
			return err
		}
	default:
		return errors.New("give a NAME, a FILE and a SENTENCE, or nothing")
	}
	entries, err := readEntries(root)
	if err != nil {
		return err
	}
	return renameio.WriteFile(filepath.Join(root, indexFile), []byte(index(entries)), 0o666)
}
