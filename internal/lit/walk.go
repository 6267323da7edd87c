package lit

import (
	"io/fs"
	"path/filepath"
	"strings"
)

// Walk returns the MIR, IR and bitcode files under dir, in the order of their names. It passes over hidden
// files and folders, and follows links to files but not to folders. A folder that cannot be read
// is returned as if it were a file, for Load to say so.
func Walk(dir string) ([]string, error) {
	var paths []string
	root := dir + string(filepath.Separator) // which follows a link
	err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch ext := strings.ToLower(filepath.Ext(path)); {
		case path == root:
			return err
		case err != nil:
			paths = append(paths, path)
		case strings.HasPrefix(entry.Name(), "."):
			if entry.IsDir() {
				return fs.SkipDir
			}
		case !entry.IsDir() && (ext == ".mir" || ext == ".ll" || ext == ".bc"):
			paths = append(paths, path)
		}
		return nil
	})
	return paths, err
}

// Within reports whether path is dir or lies inside it. Neither need exist.
func Within(path, dir string) bool {
	rel, err := filepath.Rel(resolve(dir), resolve(path))
	return dir != "" && err == nil && filepath.IsLocal(rel)
}

// resolve returns an absolute path with no links, as far as it exists.
func resolve(path string) string {
	path, _ = filepath.Abs(path) // it fails only where the working folder has gone
	if real, err := filepath.EvalSymlinks(path); err == nil {
		return real
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolve(parent), filepath.Base(path))
	}
	return path
}
