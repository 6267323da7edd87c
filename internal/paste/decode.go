package paste

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mirfuzz/mir"
)

// Decode turns the bytes of a saved file into text. A byte order mark chooses between UTF-8 and
// UTF-16, and what editors and web pages put in the place of newlines, spaces and quotes is put back.
func Decode(name string, data []byte) (string, error) {
	if len(data) > mir.MaxSize {
		return "", fmt.Errorf("%s: the file is over the limit of %d MiB", name, mir.MaxSize>>20)
	}
	if IsBitcode(data) {
		return "", fmt.Errorf("%s: this is LLVM bitcode, not MIR; write MIR with 'llc -stop-before=PASS -o out.mir'", name)
	}
	for _, format := range binaryFormats {
		if bytes.HasPrefix(data[min(format.offset, len(data)):], []byte(format.magic)) {
			return "", fmt.Errorf("%s: %s", name, format.advice)
		}
	}
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return "", fmt.Errorf("%s: %w", name, err)
	}
	text := string(data)
	if i := strings.IndexByte(text, 0); i >= 0 {
		return "", errorAt(name, text, i, "a NUL byte: the file is binary, or UTF-16 with no byte order mark; save it as UTF-8")
	}
	return colour.ReplaceAllString(plainText.Replace(text), ""), nil
}

// IsBitcode reports whether data is LLVM bitcode, bare or in Apple's wrapper.
func IsBitcode(data []byte) bool {
	return bytes.HasPrefix(data, []byte("BC\xc0\xde")) || bytes.HasPrefix(data, []byte("\xde\xc0\x17\x0b"))
}

// binaryFormats are the files that come with bug reports and are no input as they stand.
var binaryFormats = []struct {
	offset        int
	magic, advice string
}{
	{0, "\x1f\x8b", "the file is compressed with gzip; unpack it with 'gunzip'"},
	{0, "\xfd7zXZ\x00", "the file is compressed with xz; unpack it with 'unxz'"},
	{0, "\x28\xb5\x2f\xfd", "the file is compressed with zstd; unpack it with 'unzstd'"},
	{4, "1AY&SY", "the file is compressed with bzip2; unpack it with 'bunzip2'"},
	{0, "\x04\x22\x4d\x18", "the file is compressed with lz4; unpack it with 'unlz4'"},
	{0, "PK\x03\x04", "the file is a compressed zip archive; unpack it with 'unzip'"},
	{0, "7z\xbc\xaf\x27\x1c", "the file is a compressed 7z archive; unpack it with '7z x'"},
	{257, "ustar\x00", "the file is a tar archive; unpack it with 'tar -xf'"},
	{257, "ustar  \x00", "the file is a tar archive; unpack it with 'tar -xf'"},
	{0, "\x7fELF", "this is an object file or a program; give the MIR or LLVM IR that it was compiled from"},
}

// colour is what a terminal's log has around highlighted text.
var colour = regexp.MustCompile("\x1b\\[[0-9;]*[mK]")

var plainText = strings.NewReplacer(
	"\r\r\n", "\n", "\r\n", "\n", "\r", "\n", "\u2028", "\n", "\x1a", "",
	"\u00a0", " ", "\u2002", " ", "\u2003", " ", "\u2007", " ", "\u2009", " ", "\u202f", " ", "\u3000", " ",
	"\u200b", "", "\u2060", "", "\ufeff", "",
	"\u2018", "'", "\u2019", "'", "\u201c", `"`, "\u201d", `"`, "\u2212", "-", "\n\u2026", "\n...",
)

// errorAt returns an error at a byte of text.
func errorAt(name, text string, pos int, msg string) error {
	before := text[:pos]
	return &mir.Error{File: name, Line: 1 + strings.Count(before, "\n"), Col: pos - strings.LastIndexByte(before, '\n'), Msg: msg}
}
