package install

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func tree(t *testing.T, files ...string) string {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	for _, file := range files {
		path := filepath.Join(root, file)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return root
}

func TestLibraryIsFoundThroughALinkToTheCommand(t *testing.T) {
	root := tree(t, "bin/goipm", "lib/libgoipm.so")
	link := filepath.Join(t.TempDir(), "goipm")
	if err := os.Symlink(filepath.Join(root, "bin/goipm"), link); err != nil {
		t.Fatal(err)
	}
	if got, err := LibraryOf(link); err != nil || got != filepath.Join(root, "lib/libgoipm.so") {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestMissingLibraryNamesTheFolderAndTheRemedy(t *testing.T) {
	root := tree(t, "bin/goipm")
	_, err := LibraryOf(filepath.Join(root, "bin/goipm"))
	if err == nil || !strings.Contains(err.Error(), filepath.Join(root, "lib")) || !strings.Contains(err.Error(), "make") {
		t.Errorf("got %v", err)
	}
}
