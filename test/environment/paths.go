package environment

import (
	"fmt"
	"os"
	"path/filepath"
)

// Tool returns the path of a pinned tool, such as "kubectl" or "helm".
func Tool(name string) (string, error) {
	tools, err := toolsDir()
	if err != nil {
		return "", err
	}
	return existing(filepath.Join(tools, "bin", name), "make tools")
}

// Binary returns the path of one of the repository's own programs, such as "ebbtide-kwok".
func Binary(name string) (string, error) {
	root, err := RepositoryRoot()
	if err != nil {
		return "", err
	}
	return existing(filepath.Join(root, "bin", name), "make build")
}

// RepositoryRoot returns the top of the checkout that holds the working directory.
func RepositoryRoot() (string, error) {
	start, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for dir := start; ; dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "hack", "install-tools.sh")); err == nil {
			return dir, nil
		}
		if dir == filepath.Dir(dir) {
			return "", fmt.Errorf("%s is outside Ebbtide's repository: run this from a checkout", start)
		}
	}
}

func toolsDir() (string, error) {
	dir := os.Getenv("TOOLS_DIR")
	if filepath.IsAbs(dir) {
		return dir, nil
	}
	if dir == "" {
		dir = ".tools"
	}
	// Each package's tests run in their own folder, so a relative path starts where make does.
	root, err := RepositoryRoot()
	return filepath.Join(root, dir), err
}

func existing(path, remedy string) (string, error) {
	if _, err := os.Stat(path); err != nil {
		return "", fmt.Errorf("%w: run %q", err, remedy)
	}
	return path, nil
}
