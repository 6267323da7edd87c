package backend

import (
	"os"
	"path/filepath"
)

// InstallDir returns the folder in which [Find] looks for NAME/bin/llc, beside the system's places.
func InstallDir() (string, error) {
	dir, err := os.UserCacheDir()
	return filepath.Join(dir, "mirfuzz", "llvm"), err
}
