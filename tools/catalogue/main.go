// Catalogue adds a test to the catalogue of LLVM's bugs, and writes its index. Run it in the module's root:
//
//	go run ./tools/catalogue [-f] [-upstream URL] [-same NAME] NAME FILE [SENTENCE]
//
// FILE is a reduced test with its RUN line, in MIR or in IR. A witness of the MIR test NAME needs no SENTENCE.
// With no arguments it only brings up to date the README, and the index that is built into mirfuzz. That runs llc on the
// tests that have changed, or with -all on every one. -score says how well the causes and the matches agree with the entries.
//
// A test that llc 22 gets through is tried on $LLC_ASSERTS. A witness of wrong code for X86 or AArch64 is refused
// unless a run shows it. "Fails on" lists the installed releases that fail in the same pass, and "Passes on" those that
// give right output. catalogue/variants.txtar holds further tests of the entries, for the index alone.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
)

const root = "catalogue"

func main() {
	force := flag.Bool("f", false, "replace the test of this name")
	upstream := flag.String("upstream", "", "the `URL` of a report of this bug")
	same := flag.String("same", "", "the `name` of the test that stands for its cause")
	all := flag.Bool("all", false, "run every test again for the index, as after a change to internal/cause")
	score := flag.Bool("score", false, "print how well the causes and the matches agree with the entries")
	flag.Parse()
	if err := run(flag.Args(), entry{upstream: *upstream, sameAs: *same}, *force, *all, *score); err != nil {
		fmt.Fprintln(os.Stderr, "catalogue:", err)
		os.Exit(2)
	}
}

func run(args []string, e entry, force, all, score bool) error {
	switch len(args) {
	case 0:
	case 2, 3:
		e.name, e.sentence = args[0], strings.Join(args[2:], "")
		if err := add(context.Background(), e, args[1], force); err != nil {
			return err
		}
	default:
		return errors.New("give a NAME, a FILE and a SENTENCE, or nothing")
	}
	entries, err := readEntries(root)
	if err != nil {
		return err
	}
	page, err := index(entries)
	if err != nil {
		return err
	}
	if err := renameio.WriteFile(filepath.Join(root, indexFile), []byte(page), 0o666); err != nil {
		return err
	}
	shipped, err := refresh(context.Background(), entries, all)
	if err == nil && score {
		fmt.Print(scoreOf(shipped))
	}
	return err
}
