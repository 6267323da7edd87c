// Tablegen writes the tables that package target embeds, from LLVM's own descriptions.
//
//	LLVM_SRC=llvm-project/llvm go generate ./target
//
// It runs $LLVM_TBLGEN (default llvm-tblgen) with --dump-json on each backend that it is given.
// The format of a table is described in target/description.go.
package main

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

func main() {
	log.SetFlags(0)
	log.SetPrefix("tablegen: ")
	if len(os.Args) < 3 || os.Getenv("LLVM_SRC") == "" {
		log.Fatal("usage: LLVM_SRC=llvm-project/llvm [LLVM_TBLGEN=llvm-tblgen] tablegen OUTDIR BACKEND...")
	}
	for _, backend := range os.Args[2:] {
		if err := generate(os.Args[1], backend); err != nil {
			log.Fatalf("%s: %v", backend, err)
		}
	}
}

func generate(dir, backend string) error {
	db, err := dump(os.Getenv("LLVM_SRC"), backend)
	if err != nil {
		return err
	}
	text, err := db.table()
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	if _, err := w.Write([]byte(text)); err != nil {
		return err
	}
	path := filepath.Join(dir, strings.ToLower(backend)+".txt.gz")
	if err := errors.Join(w.Close(), os.WriteFile(path+".new", packed.Bytes(), 0o644)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// dump runs llvm-tblgen on a backend, and reads the records as they come.
func dump(src, backend string) (records, error) {
	program := os.Getenv("LLVM_TBLGEN")
	if program == "" {
		program = "llvm-tblgen"
	}
	dir := filepath.Join(src, "lib", "Target", backend)
	cmd := exec.Command(program, "--dump-json", "-I", filepath.Join(src, "include"), "-I", dir, filepath.Join(dir, backend+".td"))
	cmd.Stderr = os.Stderr
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	db, err := readRecords(out)
	if err != nil {
		_ = cmd.Process.Kill()
	}
	if err := errors.Join(err, cmd.Wait()); err != nil {
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return db, nil
}
