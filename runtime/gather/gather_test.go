package gather_test

import (
	"bytes"
	"compress/gzip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"goipm/report/profile"
	"goipm/report/profile/profiletest"
	"goipm/runtime/config"
	"goipm/runtime/gather"
)

var writers = []string{"serial", "parallel"}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func stencil(t gather.Transport, settings config.Config) gather.Result {
	return gather.Run(t, profiletest.Stencil(t.Rank(), t.Size()), gather.Options{Config: settings})
}

func stencilJob(size int, settings config.Config) []gather.Result {
	return simulate(size, func(t gather.Transport) gather.Result { return stencil(t, settings) })
}

// loggedRanks reads a log with the standard library's parser.
func loggedRanks(t *testing.T, path string) []int {
	t.Helper()
	var log struct {
		Tasks []struct {
			Rank int `xml:"mpi_rank,attr"`
		} `xml:"task"`
	}
	decoder := xml.NewDecoder(bytes.NewReader(must(os.ReadFile(path))(t)))
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	if err := decoder.Decode(&log); err != nil {
		t.Fatal(err)
	}
	var ranks []int
	for _, task := range log.Tasks {
		ranks = append(ranks, task.Rank)
	}
	return ranks
}

func wantAllRanks(t *testing.T, path string, size int) {
	t.Helper()
	if got := loggedRanks(t, path); !slices.Equal(got, slices.Collect(profile.RankSet{{Last: size - 1}}.All())) {
		t.Errorf("the log has ranks %v, want 0 to %d in order", got, size-1)
	}
}

func wantFiles(t *testing.T, folder string, want ...string) {
	t.Helper()
	var got []string
	for _, entry := range must(os.ReadDir(folder))(t) {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Errorf("the folder holds %q, want %q", got, want)
	}
}

func wantMessage(t *testing.T, result gather.Result, words ...string) {
	t.Helper()
	for _, word := range words {
		if len(result.Messages) != 1 || !strings.Contains(result.Messages[0], word) {
			t.Errorf("got the messages %q, want one with %q", result.Messages, word)
		}
	}
}

func TestTheTreeGivesTheSummaryOfAddingInOrder(t *testing.T) {
	for _, size := range []int{1, 2, 3, 7, 8, 13, 130} {
		want, _ := profiletest.StencilJob(size)
		got := stencilJob(size, config.Config{Log: "none"})[0].Summary
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 1e-9), cmpopts.EquateEmpty()); diff != "" {
			t.Errorf("%d ranks:\n%s", size, diff)
		}
	}
}

func TestBothWritersGiveTheSameLog(t *testing.T) {
	for _, size := range []int{1, 2, 5, 16, 600} { // the last fills several blocks
		logs := map[string]string{}
		for _, writer := range writers {
			folder := t.TempDir()
			path := filepath.Join(folder, "job.ipm.xml")
			for rank, result := range stencilJob(size, config.Config{LogDir: folder, OutFile: "job", LogWriter: writer}) {
				if result.LogPath != path || !result.Saved || result.Root != (rank == 0) || len(result.Messages) > 0 {
					t.Fatalf("%s, rank %d of %d: got %+v", writer, rank, size, result)
				}
			}
			wantFiles(t, folder, "job.ipm.xml")
			wantAllRanks(t, path, size)
			logs[writer] = string(must(os.ReadFile(path))(t))
		}
		if logs["serial"] == logs["parallel"] {
			t.Errorf("%d ranks: the log does not name its writer", size)
		}
		if logs["serial"] != strings.ReplaceAll(logs["parallel"], `"parallel"`, `"serial"`) {
			t.Errorf("%d ranks: the logs differ in more than the writer's name", size)
		}
	}
}

// counting notes the size of each of a rank's writes.
type counting struct {
	gather.Transport
	writes *[]int
}

func (c counting) WriteAt(path string, offset int64, data []byte) error {
	*c.writes = append(*c.writes, len(data))
	return c.Transport.WriteAt(path, offset, data)
}

func TestAFewRanksWriteLargePieces(t *testing.T) {
	const size, each = 250, 8
	writes, folder := make([][]int, size), t.TempDir()
	root := simulate(size, func(t gather.Transport) gather.Result {
		return stencil(counting{t, &writes[t.Rank()]}, config.Config{LogDir: folder, LogWriter: "parallel"})
	})[0]
	wantAllRanks(t, root.LogPath, size)
	writes[0] = writes[0][:len(writes[0])-1] // the footer
	for rank, sizes := range writes {
		if want := rank%each == 0; want != (len(sizes) == 1) || len(sizes) > 1 {
			t.Errorf("rank %d wrote pieces of %v bytes; want one piece from every %dth rank", rank, sizes, each)
		}
	}
}

func TestPartsLargerThanAPieceKeepTheirOrder(t *testing.T) {
	for _, writer := range writers {
		folder := t.TempDir()
		root := simulate(7, func(t gather.Transport) gather.Result {
			r := profiletest.Stencil(t.Rank(), t.Size())
			for range 8 {
				r.Warnings = append(r.Warnings, strings.Repeat("x", 120<<10))
			}
			return gather.Run(t, r, gather.Options{Config: config.Config{LogDir: folder, LogWriter: writer}})
		})[0]
		wantAllRanks(t, root.LogPath, 7)
	}
}

func TestEveryRankLearnsTheRootsValue(t *testing.T) {
	for rank, result := range simulate(11, func(t gather.Transport) gather.Result {
		return gather.Result{LogPath: gather.Share(t, fmt.Sprint("from ", t.Rank()))}
	}) {
		if result.LogPath != "from 0" {
			t.Errorf("rank %d got %q", rank, result.LogPath)
		}
	}
}

func TestACompressedLogUnpacksToThePlainOne(t *testing.T) {
	for _, writer := range writers {
		settings := config.Config{LogDir: t.TempDir(), LogWriter: writer}
		plain := stencilJob(5, settings)[0].LogPath
		settings.Gzip = true
		packed := stencilJob(5, settings)[0].LogPath
		unpacker := must(gzip.NewReader(bytes.NewReader(must(os.ReadFile(packed))(t))))(t)
		if packed != plain+".gz" || !bytes.Equal(must(io.ReadAll(unpacker))(t), must(os.ReadFile(plain))(t)) {
			t.Errorf("%s is not %s compressed", packed, plain)
		}
	}
}

func TestOnlyTheRootsSettingsCount(t *testing.T) {
	folder, other := t.TempDir(), t.TempDir()
	choices := []config.Config{
		{LogDir: folder, OutFile: "root", LogWriter: "parallel"},
		{Log: "none"},
		{LogDir: other, LogWriter: "serial", Gzip: true, Log: "terse"},
	}
	simulate(6, func(t gather.Transport) gather.Result { return stencil(t, choices[t.Rank()%len(choices)]) })
	wantAllRanks(t, filepath.Join(folder, "root.ipm.xml"), 6)
	wantFiles(t, other)
}

func TestTheJobSpansAllRanks(t *testing.T) {
	first := profiletest.Job(3).Start
	job := simulate(3, func(t gather.Transport) gather.Result {
		r := profiletest.Rank(t.Rank(), 3, 10)
		r.Host = fmt.Sprint("node", t.Rank()%2)
		r.Start, r.End = first.Add(-time.Duration(t.Rank())*time.Second), first.Add(time.Duration(20-t.Rank())*time.Second)
		return gather.Run(t, r, gather.Options{Config: config.Config{Log: "none"}})
	})[0].Summary.Job
	if job.Hosts != 2 || !job.Start.Equal(first.Add(-2*time.Second)) || !job.End.Equal(first.Add(20*time.Second)) {
		t.Errorf("got %d hosts from %v to %v", job.Hosts, job.Start, job.End)
	}
}

func TestEachMessageIsSaidOnce(t *testing.T) {
	got := simulate(9, func(t gather.Transport) gather.Result {
		return gather.Run(t, profiletest.Stencil(t.Rank(), 9), gather.Options{
			Config: config.Config{Log: "none"}, Messages: []string{"all", fmt.Sprint("third ", t.Rank()/3)},
		})
	})[0].Messages
	if want := []string{"all", "third 0", "third 1", "third 2"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNames(t *testing.T) {
	for want, c := range map[string]struct {
		settings   config.Config
		size       int
		executable string
	}{
		"user.app.1700000000.c00c1e.ipm.xml":       {size: 1, executable: "/bin/app"},
		"user.a_b__.1700000000.c00c1e.ipm.xml":     {size: 1, executable: "/bin/-a b\n\xff"},
		"user.app.1700000000.c00c1e.12-ab.ipm.xml": {config.Config{Run: "12-ab"}, 1, "app"},
		"user.app.1700000000.c00c1e.rank0.ipm.xml": {size: 2, executable: "app"},
		"mine.ipm.xml":        {config.Config{OutFile: "mine.ipm.xml"}, 1, "app"},
		"mine.xml.ipm.xml.gz": {config.Config{OutFile: "mine.xml", Gzip: true}, 1, "app"},
		"mine.rank0.ipm.xml":  {config.Config{OutFile: "mine.ipm.xml.gz"}, 2, "app"},
	} {
		c.settings.LogDir = t.TempDir()
		r := profiletest.Rank(0, c.size, 1)
		r.Job.Executable = c.executable
		gather.Run(nil, r, gather.Options{Config: c.settings})
		wantFiles(t, c.settings.LogDir, want)
	}
}

func TestAnEarlierLogIsKept(t *testing.T) {
	folder := t.TempDir()
	settings := config.Config{OutFile: filepath.Join(folder, "job"), LogDir: "ignored"}
	stencilJob(2, settings)
	wantMessage(t, stencilJob(3, settings)[0], "exists", "job.1.ipm.xml")
	wantAllRanks(t, filepath.Join(folder, "job.ipm.xml"), 2)
	wantAllRanks(t, filepath.Join(folder, "job.1.ipm.xml"), 3)
}

func TestTheUmaskDecidesWhoCanRead(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := stencilJob(2, config.Config{LogDir: t.TempDir()})[0].LogPath
	if mode := must(os.Stat(path))(t).Mode().Perm(); mode != 0o640 {
		t.Errorf("got mode %o, want 640", mode)
	}
}

func wantNoLog(t *testing.T, results []gather.Result, words ...string) {
	t.Helper()
	wantMessage(t, results[0], words...)
	if slices.ContainsFunc(results, func(r gather.Result) bool { return r.Saved || r.LogPath != "" }) {
		t.Error("a rank was told that the log is written")
	}
	if len(results[0].Summary.Rows) != len(results) {
		t.Error("the summary was lost with the log")
	}
}

func TestAFolderThatCannotBeWrittenIsNamed(t *testing.T) {
	for _, writer := range writers {
		wantNoLog(t, stencilJob(4, config.Config{LogDir: "/dev/null/logs", LogWriter: writer}), "/dev/null/logs", "not a directory")
	}
}

func TestALogPastTheFileSizeLimitIsNotAttempted(t *testing.T) {
	var before syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before); err != nil {
		t.Fatal(err)
	}
	for _, writer := range writers {
		folder := t.TempDir()
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: 300 << 10, Max: before.Max})
		results := stencilJob(600, config.Config{LogDir: folder, LogWriter: writer})
		_ = syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before)
		wantNoLog(t, results, "ulimit -f")
		wantFiles(t, folder)
	}
}

// faulty fails at its writes, or garbles the summary that it sends.
type faulty struct {
	gather.Transport
	write  func() error
	garble bool
}

func (f *faulty) WriteAt(path string, offset int64, data []byte) error {
	return errors.Join(f.Transport.WriteAt(path, offset, data[:len(data)/2]), f.write())
}

func (f *faulty) Send(to int, data []byte) error {
	if f.garble {
		f.garble, data = false, data[:len(data)/2]
	}
	return f.Transport.Send(to, data)
}

func TestTheSerialWriterStepsInWhenAnyWriterFails(t *testing.T) {
	const size = 10
	for _, bad := range []int{0, 4, 8} {
		for _, failure := range []func() error{func() error { return errors.New("broken") }, func() error { panic("broken") }} {
			folder := t.TempDir()
			root := simulate(size, func(t gather.Transport) gather.Result {
				if t.Rank() == bad {
					t = &faulty{Transport: t, write: failure}
				}
				return stencil(t, config.Config{LogDir: folder, OutFile: "job", LogWriter: "parallel"})
			})[0]
			wantMessage(t, root, "broken", "serial")
			wantFiles(t, folder, "job.ipm.xml")
			wantAllRanks(t, root.LogPath, size)
		}
	}
}

func TestAGarbledSummaryLeavesTheLogWhole(t *testing.T) {
	folder := t.TempDir()
	root := simulate(7, func(t gather.Transport) gather.Result {
		return stencil(&faulty{Transport: t, garble: t.Rank() == 2}, config.Config{LogDir: folder})
	})[0]
	wantMessage(t, root, "missing from the summary")
	if missing := root.Summary.Missing().String(); missing != "2-3" {
		t.Errorf("ranks %s are missing, want rank 2 and its child", missing)
	}
	wantAllRanks(t, root.LogPath, 7)
}

func TestARankThatPanicsHoldsUpNoOther(t *testing.T) {
	for _, writer := range writers {
		folder := t.TempDir()
		results := simulate(5, func(t gather.Transport) gather.Result {
			r := profiletest.Stencil(t.Rank(), t.Size())
			if t.Rank() == 2 {
				r = nil
			}
			return gather.Run(t, r, gather.Options{Config: config.Config{LogDir: folder, LogWriter: writer}})
		})
		wantMessage(t, results[0], "internal error")
		if got := loggedRanks(t, results[0].LogPath); !slices.Equal(got, []int{0, 1, 3, 4}) {
			t.Errorf("%s: the log has ranks %v", writer, got)
		}
		if results[2].Saved || !results[3].Saved {
			t.Errorf("%s: only the rank that is not in the log should keep its state", writer)
		}
	}
}

func TestAPanicInConcludeCostsNoLog(t *testing.T) {
	result := gather.Run(nil, profiletest.Stencil(0, 1), gather.Options{
		Config: config.Config{LogDir: t.TempDir()}, Conclude: func(*profile.Summary) { panic("bad symbols") },
	})
	wantMessage(t, result, "bad symbols")
	wantAllRanks(t, result.LogPath, 1)
}
