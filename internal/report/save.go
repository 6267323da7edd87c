package report

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"mirfuzz/corpus"
	"mirfuzz/internal/userfile"
)

// pageNames are the places for the page in a campaign's folder, in the order in which they are tried.
var pageNames = []string{"report.html", "mirfuzz-report.html"}

// SavePage writes the HTML page into the campaign's folder, and returns its path. It replaces nothing
// but an earlier page that nobody has changed, and writes through no link, which a stranger may have put there.
func (r *Report) SavePage() (string, error) {
	for _, name := range pageNames {
		path := filepath.Join(r.Dir, name)
		if info, err := os.Lstat(path); errors.Is(err, fs.ErrNotExist) || err == nil && info.Mode().IsRegular() && isOurPage(path) {
			_, err := r.SavePageAs(path)
			return path, err
		}
	}
	return "", fmt.Errorf("mirfuzz did not write the %s in %s; name another file with 'mirfuzz report --html'", strings.Join(pageNames, " and "), r.Dir)
}

// SavePageAs writes the HTML page to a path that the user has named. If something else was there,
// backup names the copy that keeps it.
func (r *Report) SavePageAs(path string) (backup string, err error) {
	if corpus.Reserves(path) {
		return "", fmt.Errorf("%s belongs to a campaign; write the page to another file", path)
	}
	page, err := r.page()
	if err != nil {
		return "", err
	}
	text := []byte(page + seal(page))
	if isOurPage(path) {
		return "", userfile.Replace(path, text)
	}
	return userfile.Write(path, text)
}

const sealPrefix = "<!-- written by mirfuzz: "

// seal is a page's last line, which shows whether the rest has been edited.
func seal(page string) string { return sealPrefix + corpus.ID(page) + " -->\n" }

// unsealedPage matches the pages of the first release, which have no seal.
var unsealedPage = regexp.MustCompile(`(?s)^<!doctype html>\n.{0,300}\n<title>mirfuzz: [\d,]+ findings? in .*</script>\n</body>\n</html>\n$`)

// isOurPage reports whether a file is a page as mirfuzz wrote it.
func isOurPage(path string) bool {
	const maxPage = 1 << 28
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() > maxPage {
		return false
	}
	data, _ := os.ReadFile(path) // what cannot be read is not ours
	text := string(data)
	if i := strings.LastIndex(text, sealPrefix); i >= 0 {
		return text[i:] == seal(text[:i])
	}
	return unsealedPage.MatchString(text)
}
