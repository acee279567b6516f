package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"goipm/internal/atomicfile"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFiles(t *testing.T, folder string, want map[string]string) {
	t.Helper()
	entries, err := os.ReadDir(folder)
	check(t, err)
	got := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(folder, entry.Name()))
		check(t, err)
		got[entry.Name()] = string(content)
	}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}

func TestClaimKeepsAnotherFileAndReplaceDoesNot(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	for _, create := range []func(string, fs.FileMode) (*atomicfile.File, error){atomicfile.Create, atomicfile.CreateNamed} {
		folder := t.TempDir()
		taken, free := filepath.Join(folder, "taken"), filepath.Join(folder, "free")
		check(t, os.WriteFile(taken, []byte("old"), 0o600))
		start := func(text string) *atomicfile.File {
			file, err := create(folder, 0o666)
			check(t, err)
			_, err = io.WriteString(file, text)
			check(t, err)
			return file
		}
		file := start("claimed")
		if err := file.Claim(taken); !errors.Is(err, fs.ErrExist) {
			t.Errorf("claiming a name that is taken: got %v", err)
		}
		check(t, file.Claim(free))
		file.Discard()
		start("dropped").Discard()
		wantFiles(t, folder, map[string]string{"taken": "old", "free": "claimed"})

		file = start("new")
		check(t, file.Replace(taken))
		file.Discard()
		wantFiles(t, folder, map[string]string{"taken": "new", "free": "claimed"})
		if info, err := os.Stat(taken); err != nil || info.Mode().Perm() != 0o640 {
			t.Errorf("got %v and %v, want mode 640", info, err)
		}
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	folder := t.TempDir()
	path, failure := filepath.Join(folder, "report"), errors.New("broken")
	for _, result := range []error{nil, failure} {
		err := atomicfile.Write(path, 0o666, func(out io.Writer) error {
			_, err := out.Write(make([]byte, map[error]int{nil: 1, failure: 1 << 16}[result]))
			return errors.Join(err, result)
		})
		if !errors.Is(err, result) {
			t.Errorf("got %v, want %v", err, result)
		}
		wantFiles(t, folder, map[string]string{"report": "\x00"})
	}
}

func TestErrorsNameNoHiddenPath(t *testing.T) {
	err := atomicfile.Write(filepath.Join(t.TempDir(), "missing", "report"), 0o666, nil)
	if err == nil || err.Error() != "no such file or directory" {
		t.Errorf("got %v", err)
	}
}

func TestOnlyAbandonedFilesAreClearedAway(t *testing.T) {
	folder, longAgo := t.TempDir(), time.Now().Add(-25*time.Hour)
	var paths []string
	for range 3 {
		file, err := atomicfile.CreateNamed(folder, 0o666)
		check(t, err)
		check(t, file.Close())
		paths = append(paths, file.Path())
	}
	old, dead, young, users := paths[0], paths[1], paths[2], filepath.Join(folder, "mesh.part")
	check(t, os.WriteFile(users, nil, 0o600))
	check(t, errors.Join(os.Chtimes(old, longAgo, longAgo), os.Chtimes(users, longAgo, longAgo)))
	atomicfile.RemoveAbandoned(dead)
	atomicfile.RemoveAbandoned(users)
	file, err := atomicfile.CreateNamed(folder, 0o666)
	check(t, err)
	file.Discard()
	wantFiles(t, folder, map[string]string{filepath.Base(young): "", "mesh.part": ""})
}
