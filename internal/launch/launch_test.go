package launch

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func prepare(t *testing.T, environment ...string) *Run {
	t.Helper()
	run, err := Prepare([]string{"env", "A=1", "./bin/app", "a b", "$x"}, environment, "/opt/lib/libgoipm.so")
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func TestTheLibraryIsPreloadedOnceAndLast(t *testing.T) {
	run := prepare(t, "LD_PRELOAD=/old/libgoipm.so libasan.so:libm.so")
	if got := run.get("LD_PRELOAD"); got != "libasan.so:libm.so:/opt/lib/libgoipm.so" {
		t.Errorf("got %q", got)
	}
	if got := run.get(NamesVariable); got != "/env/A=1/app/" {
		t.Errorf("got %q", got)
	}
}

func TestAPathThatTheLoaderWouldSplitIsRefused(t *testing.T) {
	if _, err := Prepare([]string{"app"}, nil, "/a:b/libgoipm.so"); err == nil {
		t.Error("got no error")
	}
}

func TestLogsAreGroupedByJobAndThoseOfOtherRunsLeftOut(t *testing.T) {
	folder := t.TempDir()
	run := prepare(t, "IPM_LOGDIR="+folder)
	create := func(name string) string {
		path := filepath.Join(folder, name)
		if err := os.WriteFile(path, nil, 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	id := run.Settings.Run
	create("me.app.100.aa.1-other.ipm.xml")
	create("me.app.100.bb." + id + ".ipm.html")
	want := [][]string{
		{create("me.app.100.bb." + id + ".ipm.xml")},
		{create("me.app.100.cc." + id + ".rank0.ipm.xml.gz"), create("me.app.101.cc." + id + ".rank1.ipm.xml.gz")},
		{create("me.app.102.dd." + id + ".rank0.ipm.xml")},
	}
	if diff := cmp.Diff(want, run.Logs()); diff != "" {
		t.Error(diff)
	}
}
