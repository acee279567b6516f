// Package golden compares a test's output with a file in testdata. With
// go test -update it writes the file instead, whose change is then reviewed.
package golden

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "write the golden files anew")

// Want returns the content of testdata/name, which -update first sets to got.
func Want(t *testing.T, name, got string) string {
	t.Helper()
	path := filepath.Join("testdata", name)
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(want)
}

// Equal fails the test unless got is the content of testdata/name.
func Equal(t *testing.T, name, got string) {
	t.Helper()
	if diff := cmp.Diff(Want(t, name, got), got); diff != "" {
		t.Errorf("testdata/%s differs (-want +got); if that is meant, run go test -update:\n%s", name, diff)
	}
}
