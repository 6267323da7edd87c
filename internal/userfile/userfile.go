// Package userfile writes to paths at which the user may keep something.
//
// A write is atomic, and follows symbolic links, which stay links. What it would overwrite is first
// copied to NAME.bak, or to NAME.bak2, NAME.bak3 and so on if that name is taken. A device or a pipe
// is written directly.
package userfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"syscall"

	"github.com/google/renameio/v2"
)

// Write makes data the content of path. If path held something else, backup names the copy that keeps
// it, and the caller should tell the user. There may be a backup even when the write fails.
func Write(path string, data []byte) (backup string, err error) {
	return (&File{Path: path}).Write(data)
}

// Replace is Write with no backup, for a file that the caller knows to hold nothing of the user's.
func Replace(path string, data []byte) error {
	_, err := write(path, data, func(string, fs.FileInfo) bool { return false })
	return err
}

// A File is an output that is written several times. What it wrote itself gets no backup, but an edit
// that was made between two writes does.
type File struct {
	Path string
	last []byte
}

// Write is like the function Write.
func (f *File) Write(data []byte) (backup string, err error) {
	backup, err = write(f.Path, data, func(path string, info fs.FileInfo) bool {
		return info.Size() > 0 && !holds(path, info, data) && !holds(path, info, f.last)
	})
	if err == nil {
		f.last = bytes.Clone(data)
	}
	return backup, err
}

func write(path string, data []byte, needsBackup func(string, fs.FileInfo) bool) (backup string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("cannot write %s: %w", path, cause(err))
		}
	}()
	info, err := os.Stat(path)
	exists := err == nil
	switch {
	case exists && !info.Mode().IsRegular():
		return "", os.WriteFile(path, data, 0o666) // a rename would replace the device or pipe
	case !exists && !errors.Is(err, fs.ErrNotExist):
		return "", err
	}
	file, err := followLinks(path)
	if err != nil {
		return "", err
	}
	if exists && needsBackup(file, info) {
		if backup, err = backUp(file, info.Mode().Perm()); err != nil {
			return "", fmt.Errorf("cannot keep a backup of it: %w", cause(err))
		}
	}
	dir, _ := filepath.Split(file)
	if dir, err = filepath.EvalSymlinks(dir + "."); err != nil {
		return backup, err
	}
	return backup, renameio.WriteFile(file, data, 0o666, renameio.WithTempDir(dir))
}

// cause drops the path from an error of package os, since it may be that of a temporary file.
func cause(err error) error {
	switch e := err.(type) { //nolint:errorlint // a wrapped error has been given its words already
	case *fs.PathError:
		return e.Err
	case *os.LinkError:
		return e.Err
	}
	return err
}

// followLinks returns the file that path leads to, which need not exist.
func followLinks(path string) (string, error) {
	const maxLinks = 40 // as in Linux
	for range maxLinks {
		next, err := os.Readlink(path)
		if err != nil {
			return path, nil //nolint:nilerr // it is not a link
		}
		if !filepath.IsAbs(next) {
			// Not filepath.Join, which would cancel ".." against a folder that is itself a link.
			dir, _ := filepath.Split(path)
			next = dir + next
		}
		path = next
	}
	return "", syscall.ELOOP
}

func holds(path string, info fs.FileInfo, data []byte) bool {
	if info.Size() != int64(len(data)) {
		return false
	}
	old, err := os.ReadFile(path)
	return err == nil && bytes.Equal(old, data)
}

// backUp copies a file to the first backup name that is free.
func backUp(path string, perm fs.FileMode) (string, error) {
	src, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = src.Close() }()
	for n, name := 2, path+".bak"; ; n, name = n+1, path+".bak"+strconv.Itoa(n) {
		dst, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, perm)
		if errors.Is(err, fs.ErrExist) {
			continue
		} else if err != nil {
			return "", err
		}
		_, err = io.Copy(dst, src)
		if err = errors.Join(err, dst.Sync(), dst.Close()); err != nil {
			_ = os.Remove(name)
			return "", err
		}
		return name, nil
	}
}
