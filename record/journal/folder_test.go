package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const ours, theirs = 0xabc, 0xdef

func traceAt(t *testing.T, folder string, cookie uint64, ranks ...int) string {
	t.Helper()
	if err := os.MkdirAll(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	for _, rank := range ranks {
		if err := os.WriteFile(filepath.Join(folder, FileName(rank)), AppendStart(nil, &About{Cookie: cookie, Rank: rank, Size: 8}), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func wantJournals(t *testing.T, top string, want ...string) {
	t.Helper()
	got, _ := filepath.Glob(filepath.Join(top, "*", "*"))
	for i := range got {
		got[i] = strings.TrimPrefix(got[i], top+"/")
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestATraceGetsTheNameOfItsLog(t *testing.T) {
	for log, want := range map[string]string{
		"app.ipm.xml": "app.ipm.trace", "app.ipm.xml.gz": "app.ipm.trace", "app.1.ipm.xml": "app.1.ipm.trace", "killed.xml": "killed.ipm.trace", "log": "log.ipm.trace",
	} {
		top := t.TempDir()
		log = filepath.Join(top, log)
		if err := NameAfter(log, traceAt(t, filepath.Join(top, FolderName(ours)), ours, 0), ours); err != nil {
			t.Error(err)
		}
		wantJournals(t, top, want+"/0.journal")
		if got := Find(log, FolderName(ours), ours); got != filepath.Join(top, want) {
			t.Errorf("found %s", got)
		}
	}
}

func TestAnotherRunsTraceIsNeitherReplacedNorTaken(t *testing.T) {
	top := t.TempDir()
	log := filepath.Join(top, "app.ipm.xml")
	traceAt(t, filepath.Join(top, "app.ipm.trace"), theirs, 1)
	if err := NameAfter(log, traceAt(t, filepath.Join(top, FolderName(ours)), ours, 0), ours); err != nil {
		t.Error(err)
	}
	wantJournals(t, top, "app.0000000000000abc.ipm.trace/0.journal", "app.ipm.trace/1.journal")
	if got := Find(log, FolderName(ours), ours); filepath.Base(got) != "app.0000000000000abc.ipm.trace" {
		t.Errorf("found %s", got)
	}
}

func TestRanksInSeveralFoldersMakeOneTrace(t *testing.T) {
	for range 20 {
		top := t.TempDir()
		var folders, want []string
		for rank, start := range []string{top, t.TempDir(), t.TempDir()} {
			folder := traceAt(t, filepath.Join(start, FolderName(ours)), ours, 2*rank, 2*rank+1)
			folders, want = append(folders, folder, folder), append(want, "app.ipm.trace/"+FileName(2*rank), "app.ipm.trace/"+FileName(2*rank+1))
		}
		var ranks sync.WaitGroup
		for _, folder := range folders {
			ranks.Go(func() {
				if err := NameAfter(filepath.Join(top, "app.ipm.xml"), folder, ours); err != nil {
					t.Error(err)
				}
			})
		}
		ranks.Wait()
		wantJournals(t, top, want...)
	}
}

func TestATraceThatCannotBeMovedStaysWholeAndIsFound(t *testing.T) {
	top := t.TempDir()
	folder := traceAt(t, filepath.Join(top, FolderName(ours)), ours, 0)
	if NameAfter(filepath.Join(top, "absent", "app.ipm.xml"), folder, ours) == nil {
		t.Error("there is no error")
	}
	wantJournals(t, top, FolderName(ours)+"/0.journal")
	// Release 0.1.0 left every trace so.
	if got := Find(filepath.Join(top, "app.ipm.xml"), FolderName(ours), ours); got != folder {
		t.Errorf("found %s", got)
	}
}

func TestARenamedLogFindsItsTrace(t *testing.T) {
	top := t.TempDir()
	traceAt(t, filepath.Join(top, "new.ipm.trace"), theirs, 0)
	folder := traceAt(t, filepath.Join(top, "old.ipm.trace"), ours, 0)
	if got := Find(filepath.Join(top, "new.ipm.xml"), FolderName(ours), ours); got != folder {
		t.Errorf("found %s", got)
	}
}
