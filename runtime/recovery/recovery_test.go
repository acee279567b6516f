package recovery_test

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"goipm/record/statefile"
	"goipm/report/load"
	"goipm/report/profile"
	"goipm/runtime/recovery"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sample returns a rank's state file of format 1. It is from test/programs/fates.c, run as "ring" on 2 ranks and
// killed: each rank sent its neighbour 4 bytes, made 10 barriers, and then waited for the other in MPI_Recv.
func sample(t *testing.T, rank int) []byte {
	t.Helper()
	return unpacked(t, fmt.Sprint("format1-rank", rank))
}

func unpacked(t *testing.T, name string) []byte {
	t.Helper()
	packed, err := os.ReadFile("testdata/" + name + ".goipm-state.gz")
	check(t, err)
	unpacker, err := gzip.NewReader(bytes.NewReader(packed))
	check(t, err)
	content, err := io.ReadAll(unpacker)
	check(t, err)
	return content
}

func folderOf(t *testing.T, contents ...[]byte) string {
	t.Helper()
	folder := t.TempDir()
	for i, content := range contents {
		check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(i, recovery.Suffix)), content, 0o600))
	}
	return folder
}

func onlyJob(t *testing.T, folders ...string) *recovery.Job {
	t.Helper()
	jobs, problems := recovery.Find(folders)
	if len(jobs) != 1 || len(problems) > 0 {
		t.Fatalf("got %d jobs, and the problems %v", len(jobs), problems)
	}
	return jobs[0]
}

func write(t *testing.T, job *recovery.Job, log string, ended time.Time) *profile.Summary {
	t.Helper()
	_, _, err := recovery.Write(job, log, ended)
	check(t, err)
	return read(t, log)
}

func read(t *testing.T, log string) *profile.Summary {
	t.Helper()
	report, err := load.Report([]string{log}, load.Options{})
	check(t, err)
	return report.Summary
}

func wantRing(t *testing.T, s *profile.Summary) {
	t.Helper()
	if len(s.Rows) != 2 || s.Complete() || s.Calls["MPI_Barrier"].Count != 20 || s.Calls["MPI_Isend"].Sent != 8 || len(s.Pending) != 2 {
		t.Fatalf("got the rows %+v, and pending %+v", s.Rows, s.Pending)
	}
	for rank, p := range s.Pending {
		if p.Call != "MPI_Recv" || !slices.Equal(p.Peers, []int{1 - rank}) {
			t.Errorf("rank %d was in %+v", rank, p)
		}
	}
}

func TestStateOfFormat1IsRecovered(t *testing.T) {
	job := onlyJob(t, folderOf(t, sample(t, 1), sample(t, 0), sample(t, 1)))
	if job.Running() || job.Command != "./fates ring" || !job.Is("4711") || len(job.Files) != 2 {
		t.Errorf("got %+v", job)
	}
	wantRing(t, write(t, job, filepath.Join(t.TempDir(), "log.ipm.xml"), time.Time{}))
}

// The samples are of one rank, which was killed. It made 40 steps in the region "step", each with a message of 4 bytes to
// itself and a barrier, polled 100,000 times in "poll", and entered "quick" 100 times. That of format 1 had IPM_FLOW=1.
func TestStateOfEachFormatOpensWhole(t *testing.T) {
	for format, untimed := range map[byte]int64{1: 0, 2: 28323} {
		content := unpacked(t, fmt.Sprintf("format%d-steps", format))
		r, err := onlyJob(t, folderOf(t, content)).Files[0].Read(time.Time{})
		check(t, err)
		var got []string
		for _, region := range r.Regions[1:] {
			got = append(got, fmt.Sprint(region.Name, " ", region.Exits))
			for _, call := range region.Calls {
				got = append(got, fmt.Sprint(call.Name, " ", call.Count, call.Bytes, call.Untimed))
			}
		}
		slices.Sort(got)
		want := []string{
			"MPI_Barrier 40 0 0", fmt.Sprint("MPI_Iprobe 100000 0 ", untimed), "MPI_Irecv 40 160 0", "MPI_Send 40 160 0", "MPI_Wait 40 0 0",
			"poll 1", "quick 100", "step 40",
		}
		if content[4] != format || !slices.Equal(got, want) {
			t.Errorf("format %d: got version %d and %q, want %q", format, content[4], got, want)
		}
		if r.Loops.List[0].Iterations != 40 || r.Communicators.List[0].Count != 100160 || len(r.Intervals.List) < 100 ||
			len(r.Callers) != 2 || (r.Flow != nil) != (format == 1) {
			t.Errorf("format %d: got %+v", format, r)
		}
	}
}

func TestTheTimeOfTheKillLengthensThePendingCalls(t *testing.T) {
	job := onlyJob(t, folderOf(t, sample(t, 0), sample(t, 1)))
	s := write(t, job, filepath.Join(t.TempDir(), "log.ipm.xml"), job.End.Add(time.Hour))
	wantRing(t, s)
	for _, seconds := range []profile.Seconds{s.Wall(), s.Pending[0].For, s.Pending[1].For, s.Rows[0].MPI} {
		if seconds < 3599 || seconds > 3601 {
			t.Errorf("got %g s, want an hour", seconds)
		}
	}
}

func TestManyWritersAtOnceGiveOneLog(t *testing.T) {
	jobs := []*recovery.Job{onlyJob(t, folderOf(t, sample(t, 0))), onlyJob(t, folderOf(t, sample(t, 1)))}
	folder := t.TempDir()
	log := filepath.Join(folder, "log.ipm.xml.gz")
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if _, _, err := recovery.Write(jobs[i%2], log, time.Time{}); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	wantRing(t, read(t, log))
	if left, _ := os.ReadDir(folder); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestNoOtherFileIsReplaced(t *testing.T) {
	state := folderOf(t, sample(t, 0))
	job, folder := onlyJob(t, state), t.TempDir()
	other := filepath.Join(folder, "other.ipm.xml")
	write(t, job, other, time.Time{})
	text, err := os.ReadFile(other)
	check(t, err)
	check(t, os.WriteFile(other, bytes.ReplaceAll(text, []byte(job.Cookie), []byte("0123")), 0o600))
	for _, path := range []string{other, job.Files[0].Path, folder} {
		before, _ := os.ReadFile(path)
		_, _, err := recovery.Write(job, path, time.Time{})
		if after, _ := os.ReadFile(path); err == nil || !strings.Contains(err.Error(), path) || !bytes.Equal(before, after) {
			t.Errorf("%s: got the error %v, and it is unchanged: %v", path, err, bytes.Equal(before, after))
		}
	}
}

func TestALockedFileIsARunningRank(t *testing.T) {
	folder := folderOf(t, sample(t, 0))
	file, err := os.Open(onlyJob(t, folder).Files[0].Path)
	check(t, err)
	check(t, syscall.Flock(int(file.Fd()), syscall.LOCK_SH))
	if !onlyJob(t, folder).Running() {
		t.Error("the job is taken for ended")
	}
	check(t, file.Close())
}

func TestFilesThatAreNoStateAreNamedAndLeftOut(t *testing.T) {
	newer := sample(t, 1)
	binary.LittleEndian.PutUint32(newer[4:], 1000)
	folder := folderOf(t, sample(t, 0), nil, []byte("text"), newer)
	check(t, syscall.Mkfifo(filepath.Join(folder, "pipe"+recovery.Suffix), 0o600))
	jobs, problems := recovery.Find([]string{folder})
	if len(jobs) != 1 || len(problems) != 3 || !errors.Is(problems[0], statefile.ErrNotState) ||
		!strings.Contains(problems[2].Error(), "3"+recovery.Suffix) || !strings.Contains(problems[2].Error(), "newer goipm") {
		t.Errorf("got %d jobs, and the problems %v", len(jobs), problems)
	}
}

func TestADamagedFileCostsOnlyItsOwnRank(t *testing.T) {
	good, whole := sample(t, 0), sample(t, 1)
	var written []int
	for i, value := range whole {
		if value != 0 {
			written = append(written, i)
		}
	}
	random := rand.New(rand.NewPCG(1, 2))
	for trial := range 60 {
		damaged := bytes.Clone(whole)
		for range 8 {
			damaged[written[random.IntN(len(written))]] = byte(random.Uint32())
		}
		if trial%4 == 0 {
			damaged = damaged[:random.IntN(len(damaged))]
		}
		jobs, _ := recovery.Find([]string{folderOf(t, good, damaged)})
		job := jobs[slices.IndexFunc(jobs, func(job *recovery.Job) bool { return job.Files[0].Rank() == 0 })]
		if row := write(t, job, filepath.Join(t.TempDir(), "log.ipm.xml"), time.Time{}).Row(0); row == nil || row.Sent != 4 {
			t.Errorf("trial %d: rank 0 is %+v", trial, row)
		}
	}
}
